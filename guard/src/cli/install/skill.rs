//! Installs the plugin's undo skill as `hookrail-undo`, so that the prompt "undo" works without the
//! plugin.

use std::{fs, path::Path};

use super::change::FileChange;
use crate::{
    host::{
        Host,
        settings::{
            program::{PROGRAM_NAME, Program},
            scope::Scope,
        },
    },
    support::{environment::Environment, files},
};

const PLUGIN_SKILL: &str = include_str!("../../../plugin/skills/undo/SKILL.md");
const FILE: &str = "skills/hookrail-undo/SKILL.md";

/// Returns the change that writes the skill, or deletes it if `program` is `None`. Only the user and
/// project scopes have skills.
pub fn plan_change(
    env: &Environment,
    host: Host,
    scope: Scope,
    project: &Path,
    program: Option<&Program>,
) -> Option<FileChange> {
    let path = host.settings().get_directory(env, scope, project)?.join(FILE);
    let old = files::read_bytes(&path).ok().map(String::from_utf8_lossy_owned);
    Some(FileChange {
        path,
        old,
        new: program.map(|it| render_skill(it, scope)),
        is_original: false,
    })
}

/// Removes the parent directories of the skill file `path` if they are empty.
pub fn remove_empty_directories(path: &Path) {
    let directories = path.ancestors().skip(1).take(FILE.matches('/').count());
    directories.for_each(|directory| drop(fs::remove_dir(directory)));
}

fn render_skill(program: &Program, scope: Scope) -> String {
    let text = PLUGIN_SKILL.replacen("name: undo", "name: hookrail-undo", 1);
    if program.is_on_path() {
        return text;
    }
    let path = match scope {
        Scope::Project => "~/.local/share/hookrail/bin/hookrail",
        _ => program.get_command_name(scope),
    };
    format!("{text}- If `{PROGRAM_NAME}` is not on PATH, run it as `{path}`.\n")
}
