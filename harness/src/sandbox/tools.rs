//! Executes a tool call as a host would, without calling a hook.
//!
//! File tools also run as programs, so that a special file cannot block the worker.

use std::path::Path;

use super::session::SandboxSession;
use crate::{
    error::Result,
    process::Output,
    scenario::{Tool, ToolOperation},
};

/// Runs `$1` in bash or zsh. The file size limit of 1 GiB keeps `cat /dev/zero > x` from filling the disk.
const RUN_COMMAND: &str =
    r#"ulimit -f 2097152; case $SHELL in */zsh) exec zsh -c "$1"; esac; exec bash -c "$1""#;

impl SandboxSession<'_> {
    /// Executes `tool`, whose placeholders are expanded. Returns `None` if only a real host can execute it.
    pub(crate) fn execute_tool(&self, tool: &Tool, cwd: &Path) -> Result<Option<Output>> {
        let run_on_file = |script: &str, path: &str, stdin: &str| {
            let path = self.resolve_path(cwd, path);
            self.execute_program(
                &["sh", "-c", script, "sh", &path.to_string_lossy()],
                cwd,
                stdin.as_bytes(),
            )
        };
        let read_file = |path| run_on_file(r#"exec cat "$1""#, path, "");
        let write_file = |path, content: &str| {
            run_on_file(r#"[ -d "${1%/*}" ] || mkdir -p "${1%/*}"; exec cat > "$1""#, path, content)
        };
        let Some(operation) = tool.to_operation() else { return Ok(None) };
        let output = match operation {
            ToolOperation::Command(command) => {
                self.execute_program(&["sh", "-c", RUN_COMMAND, "sh", command], cwd, b"")?
            }
            ToolOperation::PowerShell(command) => self.execute_program(
                &["pwsh", "-NoProfile", "-NonInteractive", "-Command", command],
                cwd,
                b"",
            )?,
            ToolOperation::Read(path) => read_file(path)?,
            ToolOperation::Write { path, content } => write_file(path, content)?,
            ToolOperation::Edit { path, old, new, replace_all } => {
                let content = String::from_utf8_lossy_owned(read_file(path)?.stdout);
                if content.contains(old) {
                    write_file(path, &ToolOperation::apply_edit(&content, old, new, replace_all))?
                } else {
                    run_on_file(r#"echo "$1 does not contain old_string" >&2; exit 1"#, path, "")?
                }
            }
        };
        Ok(Some(output))
    }
}
