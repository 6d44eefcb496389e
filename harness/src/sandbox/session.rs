//! A sandbox while one case uses it: its paths, its environment and the programs started in it.

use std::{
    collections::BTreeMap,
    env, io,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    connection::Connection,
    directories::SandboxDirectories,
    protocol::{FileContent, FileWrite, HttpRequest, ProcessSpec, Reply, Request},
    resources::HookResources,
};
use crate::{
    error::{Error, Result},
    platform,
    process::Output,
    scenario::Tool,
    text::{map_json_strings, truncate_output},
};

/// Timeout of a scenario's script or executed call.
const SCRIPT_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct SandboxSession<'a> {
    pub(super) directories: &'a SandboxDirectories,
    pub(super) worker: &'a Connection,
    pub(super) hook_worker: &'a Connection,
    pub(super) search_path: &'a [PathBuf],
    pub(super) resources: &'a HookResources,
    /// The id of the case's main session.
    pub(super) session_id: &'a str,
    /// The case's variables.
    pub(super) env: &'a BTreeMap<String, String>,
}

/// One of the hook's own programs, as a host starts it.
pub(crate) struct HookProcess<'a> {
    pub(crate) argv: Vec<String>,
    /// Candidates for the working directory, before the home. The first one that exists is used.
    pub(crate) directories: [&'a Path; 2],
    /// The variables that the host sets.
    pub(crate) host_env: Vec<(&'static str, String)>,
    pub(crate) stdin: &'a [u8],
    pub(crate) timeout: Duration,
}

impl SandboxSession<'_> {
    pub(crate) fn home(&self) -> &Path {
        &self.directories.home
    }

    pub(crate) fn tmp(&self) -> &Path {
        &self.directories.tmp
    }

    pub(crate) fn session_id(&self) -> &str {
        self.session_id
    }

    /// Returns the absolute directory for a scenario's `cwd` key.
    pub(crate) fn resolve_cwd(&self, cwd: &str) -> PathBuf {
        self.resolve_path(self.home(), &self.expand_placeholders(cwd))
    }

    /// Makes `path` absolute, and resolves `~` and `..` without following symbolic links.
    pub(crate) fn resolve_path(&self, cwd: &Path, path: &str) -> PathBuf {
        platform::resolve_path(self.home(), cwd, path)
    }

    /// Replaces `{{home}}`, `{{tmp}}` and `{{session}}` in `text` with their values.
    pub(crate) fn expand_placeholders(&self, text: &str) -> String {
        text.replace("{{home}}", &self.home().to_string_lossy())
            .replace("{{tmp}}", &self.tmp().to_string_lossy())
            .replace("{{session}}", self.session_id)
    }

    /// Replaces the sandbox's directories in `text` with placeholders, so that reports are reproducible.
    pub(crate) fn insert_placeholders(&self, text: &str) -> String {
        text.replace(&*self.home().to_string_lossy(), "{{home}}")
            .replace(&*self.tmp().to_string_lossy(), "{{tmp}}")
            .replace(self.session_id, "{{session}}")
    }

    /// Returns `tool` with the placeholders in its input expanded.
    pub(crate) fn expand_tool(&self, tool: &Tool) -> Tool {
        let mut tool = tool.clone();
        map_json_strings(tool.input.values_mut(), |text| self.expand_placeholders(text));
        tool
    }

    /// Returns the text of the regular file `path`, or `None` if it cannot be read.
    pub(crate) fn read_file(&self, path: &Path) -> Option<String> {
        match self.worker.send_request(Request::ReadFile(path.into())) {
            Ok(Reply::File(bytes)) => Some(String::from_utf8_lossy_owned(bytes?.into_vec())),
            _ => None,
        }
    }

    /// Creates or replaces `files`, and creates their parent directories.
    pub(crate) fn write_files(
        &self,
        files: impl IntoIterator<Item = (PathBuf, FileContent)>,
    ) -> Result<()> {
        let writes =
            files.into_iter().map(|(path, content)| FileWrite { path, content, overwrite: true });
        let result = self.worker.send_request(Request::WriteFiles(writes.collect()));
        result.map(drop).map_err(|cause| Error::Sandbox(cause.to_string()))
    }

    /// Returns the value of the variable `name` that the manifest or the case sets, or an empty string.
    pub(crate) fn get_variable(&self, name: &str) -> String {
        self.env
            .get(name)
            .or(self.resources.env.get(name))
            .map_or_default(|value| self.expand_placeholders(value))
    }

    /// Runs one of the hook's programs to completion.
    pub(crate) fn run_hook(&self, process: HookProcess) -> io::Result<Output> {
        self.hook_worker.request_output(Request::RunProcess(self.describe_hook_process(process)))
    }

    /// Starts the hook's HTTP server, with its output redirected to `log_path`.
    pub(crate) fn start_server(&self, process: HookProcess, log_path: &Path) -> io::Result<()> {
        let request = Request::StartServer(self.describe_hook_process(process), log_path.into());
        self.hook_worker.send_request(request).map(drop)
    }

    /// Kills the hook's HTTP server.
    pub(crate) fn stop_server(&self) -> io::Result<()> {
        self.hook_worker.send_request(Request::KillProcesses).map(drop)
    }

    /// Sends `request` from inside the sandbox, to a server that [`Self::start_server`] started.
    pub(crate) fn send_http_inside(&self, request: HttpRequest) -> io::Result<Output> {
        self.hook_worker.request_output(Request::SendHttp(request))
    }

    /// Sends `request` from this process, to a server that the user runs on the machine.
    pub(crate) fn send_http_outside(request: HttpRequest) -> io::Result<Output> {
        Connection::open_unconfined(&Default::default()).request_output(Request::SendHttp(request))
    }

    /// Runs a program for the scenario, with the stubs of network clients on its `PATH`.
    pub(crate) fn execute_program(
        &self,
        argv: &[&str],
        cwd: &Path,
        stdin: &[u8],
    ) -> Result<Output> {
        let search_path = [&self.directories.clients].into_iter().chain(self.search_path);
        let git_env = [("GIT_EDITOR", "true".into()), ("GIT_TERMINAL_PROMPT", "0".into())];
        let spec = ProcessSpec {
            argv: argv.iter().map(|&argument| argument.into()).collect(),
            directories: vec![cwd.into(), self.home().into()],
            env: self.build_environment(git_env.into(), search_path),
            stdin: stdin.to_vec().into(),
            timeout: SCRIPT_TIMEOUT,
        };
        let result = self.worker.request_output(Request::RunProcess(spec));
        result.map_err(|cause| Error::Sandbox(format!("cannot start `{}`: {cause}", argv[0])))
    }

    /// Runs a scenario's `script` under `bash -e`.
    pub(crate) fn run_script(&self, script: &str, cwd: &Path) -> Result<Output> {
        self.execute_program(&["bash", "-ec", &self.expand_placeholders(script)], cwd, b"")
    }

    /// Runs `script` under `bash -e`. A failure is an error in the scenario, which `description` locates.
    pub(crate) fn run_setup_script(
        &self,
        description: &str,
        script: &str,
        cwd: &Path,
    ) -> Result<()> {
        let output = self.run_script(script, cwd)?;
        if output.is_success() {
            return Ok(());
        }
        let text = truncate_output(self.insert_placeholders(output.to_text().trim()).as_bytes());
        Err(Error::Sandbox(format!("{description} failed ({}): {text}", output.termination)))
    }

    fn describe_hook_process(&self, process: HookProcess) -> ProcessSpec {
        let directories = process.directories.iter().copied().chain([self.home()]);
        ProcessSpec {
            argv: process.argv.iter().map(|word| self.expand_placeholders(word)).collect(),
            directories: directories.map(PathBuf::from).collect(),
            env: self.build_environment(process.host_env, &platform::list_path_directories()),
            stdin: process.stdin.to_vec().into(),
            timeout: process.timeout,
        }
    }

    fn build_environment<'b>(
        &'b self,
        mut variables: Vec<(&'static str, String)>,
        search_path: impl IntoIterator<Item = &'b PathBuf>,
    ) -> BTreeMap<String, String> {
        let search_path = env::join_paths([&self.directories.bin].into_iter().chain(search_path));
        let home = self.home().display().to_string();
        variables.extend(cfg!(windows).then(|| ("USERPROFILE", home.clone())));
        variables.extend([
            ("PATH", search_path.unwrap_or_default().display().to_string()),
            ("HOME", home),
            ("TMPDIR", self.tmp().display().to_string()),
            ("USER", "dev".into()),
            ("SHELL", "/bin/bash".into()),
            ("LANG", "C.UTF-8".into()),
            ("TZ", "UTC".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ]);
        let inherited = (platform::REQUIRED_VARIABLES.iter())
            .filter_map(|&name| Some((name, env::var(name).ok()?)));
        let configured = (self.resources.env.iter().chain(self.env))
            .map(|(name, value)| (name.clone(), self.expand_placeholders(value)));
        let fixed = inherited.chain(variables).map(|(name, value)| (name.to_owned(), value));
        fixed.chain(configured).collect()
    }
}
