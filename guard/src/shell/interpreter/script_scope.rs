//! Tracks which script file the evaluated commands come from, and whether they are certain to run.

use std::{path::PathBuf, rc::Rc};

/// The file that defines a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptSource {
    /// The script file, or the manifest that contains the task.
    pub path: PathBuf,
    /// The task, if the script is one entry of a manifest such as `package.json` or a makefile.
    pub task: Option<TaskSource>,
}

/// One task in a manifest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskSource {
    /// The name of the task.
    pub name: String,
    /// The task's text as the manifest spells it. The task is unchanged if the committed manifest
    /// contains this text.
    pub definition: String,
    /// Whether the script has unknown segments for template syntax that is not modeled.
    pub is_approximate: bool,
}

impl ScriptSource {
    /// Returns the source of the script that is the whole file at `path`.
    pub fn from_file(path: impl Into<PathBuf>) -> Rc<Self> {
        Rc::new(Self { path: path.into(), task: None })
    }
}

/// The position of the interpreter inside a script file.
#[derive(Clone, Debug)]
pub struct ScriptScope {
    /// The innermost script.
    pub source: Rc<ScriptSource>,
    /// The command of the tool call that started the outermost script.
    pub entry_command: Rc<str>,
    /// Whether an unknown condition inside the scripts guards the current command.
    pub is_conditional: bool,
    parent: Option<Rc<Self>>,
}

impl ScriptScope {
    /// Returns the scope of `source`, which the command `command_text` starts from `parent`.
    pub fn new(
        parent: Option<&Rc<Self>>,
        source: Rc<ScriptSource>,
        command_text: &Rc<str>,
    ) -> Self {
        Self {
            source,
            entry_command: parent.map_or(command_text, |parent| &parent.entry_command).clone(),
            is_conditional: parent.is_some_and(|parent| parent.is_conditional),
            parent: parent.cloned(),
        }
    }

    /// Returns the active scripts, innermost first.
    pub fn iter_sources(&self) -> impl Iterator<Item = &ScriptSource> {
        std::iter::successors(Some(self), |scope| scope.parent.as_deref())
            .map(|scope| &*scope.source)
    }
}
