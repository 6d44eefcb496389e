//! The project, configuration and caller of a checkpoint subcommand.

use std::path::PathBuf;

use anyhow::Context;

use crate::{
    checkpoint::store::Store,
    config::Config,
    git::repository::Repository,
    host::agent_environment,
    model::checkpoint_settings::CheckpointSettings,
    session::{
        change_log::SessionKey,
        projects,
        undo::{Caller, History},
    },
    support::environment::Environment,
};

const SAVE_FAILURE: &str = "cannot save the current state, so nothing was changed";

pub(super) struct CommandContext<'c> {
    pub env: &'c Environment,
    pub cwd: PathBuf,
    /// The canonical root of the project.
    pub root: PathBuf,
    pub config: Config,
}

impl<'c> CommandContext<'c> {
    pub fn new(env: &'c Environment) -> anyhow::Result<Self> {
        // After a call has deleted the working directory, the shell still knows its path.
        let cwd = std::env::current_dir()
            .ok()
            .or_else(|| env.var("PWD").map(PathBuf::from).filter(|it| it.is_absolute()));
        let cwd =
            cwd.context("the working directory does not exist; change to the project's root")?;
        Ok(Self {
            env,
            root: projects::find_project_root(env, &cwd),
            config: Config::load(env, &cwd),
            cwd,
        })
    }

    pub fn get_settings(&self) -> &CheckpointSettings {
        self.config.checkpoint_settings()
    }

    /// Opens the project's store. A directory outside git gets one only from a hook event.
    pub fn open_store(&self) -> anyhow::Result<Option<Store>> {
        let store = match Repository::from_root(&self.root) {
            Some(_) => {
                projects::open_project_store(self.env, self.get_settings(), &self.root).map(Some)
            }
            None => Store::find_by_root(self.env, &self.root),
        };
        store.with_context(|| format!("cannot open the checkpoints of {}", self.root.display()))
    }

    /// Observes the project and the stores that it links to, and reads their history. If
    /// `ends_calls` is true, later changes no longer belong to calls without a post-tool event.
    pub fn observe_history(&self, ends_calls: bool) -> anyhow::Result<Option<History>> {
        let mut history = self.observe_project(ends_calls)?;
        if let Some(history) = &mut history {
            history
                .add_linked_stores(self.env, self.get_settings(), ends_calls)
                .context(SAVE_FAILURE)?;
        }
        Ok(history)
    }

    /// Like [`Self::observe_history`], without the linked stores.
    pub fn observe_project(&self, ends_calls: bool) -> anyhow::Result<Option<History>> {
        let caller = Caller {
            is_agent: agent_environment::has_agent_variable(self.env),
            session: agent_environment::find_agent_session(self.env)
                .map(|session| SessionKey::new(Some(&session))),
        };
        let observe_store = |store| {
            History::observe_store(self.env, self.get_settings(), store, caller, ends_calls)
        };
        self.open_store()?.map(observe_store).transpose().context(SAVE_FAILURE)
    }
}
