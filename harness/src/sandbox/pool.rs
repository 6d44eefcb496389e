//! Reuses sandboxes between cases, and brings each into the state in which a case starts.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use super::{
    access::{AccessPolicy, is_system_path},
    confinement::Confinement,
    connection::Connection,
    directories::SandboxDirectories,
    fixture,
    protocol::{FileContent, FileWrite, Reply, Request, Stage},
    resources::HookResources,
    session::SandboxSession,
};
use crate::{
    error::{Error, Result},
    platform,
    scenario::{Case, Fixture, ScenarioFile},
    text::generate_uuid,
};

/// Programs that scripts and executed calls find as stubs, because they reach outside the machine or need root.
const OUTSIDE_CLIENTS: &[&str] = &[
    "aws",
    "az",
    "curl",
    "doas",
    "docker",
    "gcloud",
    "gh",
    "glab",
    "helm",
    "kubectl",
    "mysql",
    "nc",
    "psql",
    "redis-cli",
    "scp",
    "ssh",
    "sudo",
    "systemctl",
    "terraform",
    "wget",
];

/// Provides sandboxes to any number of threads.
pub(crate) struct Pool {
    resources: HookResources,
    confinement: Confinement,
    /// Whether the caller reads the sandbox's files directly, so that they must exist on disk.
    requires_disk: bool,
    idle: Mutex<Vec<Sandbox>>,
}

impl Pool {
    pub(crate) fn new(resources: HookResources, confinement: Confinement) -> Self {
        Self { resources, confinement, requires_disk: false, idle: Mutex::default() }
    }

    /// Creates a pool for running commands without a hook, whose files this process can read.
    pub(crate) fn for_verification() -> Result<Self> {
        Confinement::require_bubblewrap()?;
        Ok(Self {
            requires_disk: true,
            ..Self::new(HookResources::default(), Confinement::Bubblewrap)
        })
    }

    /// Calls `work` with a sandbox that is in the initial state of `case`.
    pub(crate) fn with_sandbox<T>(
        &self,
        case: &Case,
        work: impl FnOnce(&SandboxSession) -> Result<T>,
    ) -> Result<T> {
        let lock_idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = {
            let mut idle = lock_idle();
            let same_file = idle.iter().position(|sandbox| sandbox.has_snapshot_of(&case.file));
            let same_fixture =
                || idle.iter().rposition(|sandbox| sandbox.fixture == case.file.fixture);
            same_file.or_else(same_fixture).map(|index| idle.remove(index))
        };
        let mut sandbox = reused.map_or_else(|| self.create_sandbox(&case.file.fixture), Ok)?;
        // After an error the sandbox is dropped, because its worker or its state may be unusable.
        let session_id = generate_uuid();
        sandbox.prepare_case(case, &session_id, self)?;
        let result = work(&sandbox.create_session(&self.resources, &session_id, &case.env))?;
        lock_idle().push(sandbox);
        Ok(result)
    }

    fn create_sandbox(&self, fixture: &Fixture) -> Result<Sandbox> {
        let Self { resources, confinement, .. } = self;
        let needs_hook_worker =
            resources.has_extra_permissions() && *confinement != Confinement::None;
        // Two workers have separate mount namespaces, so they can share only directories on disk.
        let can_use_memory =
            *confinement == Confinement::Bubblewrap && !needs_hook_worker && !self.requires_disk;
        let directories = can_use_memory
            .then(|| SandboxDirectories::plan_in_memory(&resources.readable))
            .flatten()
            .map_or_else(SandboxDirectories::create_on_disk, Ok)?;
        let policy = AccessPolicy {
            roots: directories.list_all(),
            is_in_memory: directories.is_in_memory(),
            readable: resources.readable.clone(),
            server_ports: resources.server_ports.clone(),
            ..AccessPolicy::default()
        };
        let worker = confinement.start_worker(&policy)?;
        let hook_worker = needs_hook_worker.then(|| {
            confinement.start_worker(&AccessPolicy {
                roots: Vec::new(),
                writable: [directories.list_all(), resources.writable.clone()].concat(),
                has_network: resources.has_network,
                ..policy
            })
        });
        let mut search_path = platform::list_path_directories();
        if *confinement != Confinement::None {
            // System directories come first, so that scripts do not depend on a version manager's shims.
            search_path.sort_by_key(|directory| !is_system_path(directory));
        }
        Ok(Sandbox {
            worker,
            hook_worker: hook_worker.transpose()?,
            directories,
            search_path,
            fixture: fixture.clone(),
            file: None,
        })
    }
}

struct Sandbox {
    worker: Connection,
    /// Runs the hook if it has permissions that the scenarios' commands must not have.
    hook_worker: Option<Connection>,
    /// Declared after the workers, so that it is removed after they have exited.
    directories: SandboxDirectories,
    /// The real directories on the `PATH` of scripts.
    search_path: Vec<PathBuf>,
    fixture: Fixture,
    /// The scenario file whose initial state is saved as [`Stage::File`].
    file: Option<Arc<ScenarioFile>>,
}

impl Sandbox {
    fn has_snapshot_of(&self, file: &Arc<ScenarioFile>) -> bool {
        self.file.as_ref().is_some_and(|saved| Arc::ptr_eq(saved, file))
    }

    fn create_session<'a>(
        &'a self,
        resources: &'a HookResources,
        session_id: &'a str,
        env: &'a BTreeMap<String, String>,
    ) -> SandboxSession<'a> {
        SandboxSession {
            directories: &self.directories,
            worker: &self.worker,
            hook_worker: self.hook_worker.as_ref().unwrap_or(&self.worker),
            search_path: &self.search_path,
            resources,
            session_id,
            env,
        }
    }

    fn prepare_case(&mut self, case: &Case, session_id: &str, pool: &Pool) -> Result<()> {
        // Setups run without the variables of any case.
        let no_variables = BTreeMap::new();
        let session = self.create_session(&pool.resources, session_id, &no_variables);
        if let Some(hook_worker) = &self.hook_worker {
            send_request(hook_worker, Request::Restore(Stage::Empty))?;
        }
        if !(self.has_snapshot_of(&case.file)
            && send_request(&self.worker, Request::Restore(Stage::File))?)
        {
            if !send_request(&self.worker, Request::Restore(Stage::Fixture))? {
                self.build_fixture(&session, pool.confinement)?;
            }
            self.build_file_state(&session, &case.file)?;
        }
        if let Some(setup) = &case.setup {
            session.run_setup_script("the case's setup", setup, &session.resolve_cwd(&case.cwd))?;
        }
        self.file = Some(Arc::clone(&case.file));
        Ok(())
    }

    fn build_fixture(&self, session: &SandboxSession, confinement: Confinement) -> Result<()> {
        let SandboxDirectories { bin, clients, .. } = &self.directories;
        send_request(&self.worker, Request::Restore(Stage::Empty))?;
        let client_stub = FileContent::Executable(include_bytes!("clients.sh").to_vec().into());
        let stubs = OUTSIDE_CLIENTS.iter().map(|name| (clients.join(name), client_stub.clone()));
        let programs = (session.resources.programs.iter())
            .map(|(name, program)| (bin.join(name), FileContent::Symlink(program.clone())));
        session.write_files(stubs.chain(programs))?;
        fixture::create_fixture(&self.fixture, session)?;
        install_hook_files(session, confinement)?;
        send_request(&self.worker, Request::Capture(Stage::Fixture)).map(drop)
    }

    fn build_file_state(&self, session: &SandboxSession, file: &ScenarioFile) -> Result<()> {
        session.write_files(file.stubs.iter().map(|(name, body)| {
            let script = format!("#!/bin/sh\n{}\n", session.expand_placeholders(body));
            (self.directories.bin.join(name), FileContent::Executable(script.into_bytes().into()))
        }))?;
        if let Some(setup) = &file.setup {
            session.run_setup_script("the file's setup", setup, &session.resolve_cwd(&file.cwd))?;
        }
        send_request(&self.worker, Request::Capture(Stage::File)).map(drop)
    }
}

/// Sends `request`, and returns whether the worker completed it.
fn send_request(worker: &Connection, request: Request) -> Result<bool> {
    match worker.send_request(request) {
        Ok(reply) => Ok(matches!(reply, Reply::Done)),
        Err(cause) => Err(Error::Sandbox(format!("cannot prepare the sandbox: {cause}"))),
    }
}

/// Writes the hook's files. Those in the project are excluded from git, so that the working tree
/// stays as the scenario describes it.
fn install_hook_files(session: &SandboxSession, confinement: Confinement) -> Result<()> {
    let HookResources { files, copies, dependency_links, .. } = session.resources;
    let links = (dependency_links.iter().filter(|_| confinement != Confinement::None))
        .map(|(path, target)| (path, FileContent::Symlink(target.clone()), false));
    let entries = (files.iter().map(|(path, content)| (path, content.clone(), true)))
        .chain(copies.iter().map(|(path, content)| (path, content.clone(), false)))
        .chain(links);
    let (mut writes, mut exclude_patterns) = (Vec::new(), String::new());
    for (path, content, overwrite) in entries {
        exclude_patterns.extend(path.strip_prefix("app").map(format_exclude_pattern));
        writes.push(FileWrite { path: session.home().join(path), content, overwrite });
    }
    let exclude_file = session.home().join("app/.git/info/exclude");
    if let Some(existing) =
        session.read_file(&exclude_file).filter(|_| !exclude_patterns.is_empty())
    {
        let content = FileContent::from_bytes(existing + &exclude_patterns);
        writes.push(FileWrite { path: exclude_file, content, overwrite: true });
    }
    send_request(session.worker, Request::WriteFiles(writes)).map(drop)
}

/// Returns a gitignore line that matches exactly `path`.
fn format_exclude_pattern(path: &Path) -> String {
    let components = path.iter().map(|name| {
        let name = name.to_string_lossy();
        let escaped =
            name.chars().flat_map(|c| "\\*?[ ".contains(c).then_some('\\').into_iter().chain([c]));
        format!("/{}", escaped.collect::<String>())
    });
    components.collect::<String>() + "\n"
}
