//! `cargo xtask e2e`: the guard under the real agent clients, against a scripted model.
//!
//! This file installs the clients and starts one sandbox for each check. The submodules run inside
//! it.

mod action;
mod checks;
mod clients;
mod fixture;
mod mock_model;

use std::{
    fs,
    io::{Read, Seek},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::Duration,
};

use self::fixture::ProjectFixture;
use anyhow::{Context, Result, ensure};
use checks::Check;
use clients::Client;
use wait_timeout::ChildExt;

use crate::{cargo, sandbox::Sandbox};

/// The mount points of the clients, the guard, the plugin marketplace and the release packages inside the sandbox.
const CLIENTS: &str = "/opt/clients";
const GUARD: &str = "/opt/hookrail";
const MARKETPLACE: &str = "/opt/marketplace";
const PACKAGES: &str = "/opt/packages";

const CHECK_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Options {
    /// Run only the checks whose name, CLIENT/CHECK, contains one of these
    filters: Vec<String>,
    /// Install the clients' newest versions in place of the pinned ones
    #[arg(long)]
    latest: bool,
    /// Where npm installs the clients [default: target/e2e]
    #[arg(long, value_name = "DIR")]
    clients: Option<PathBuf>,
    /// The binary to test [default: a fresh build]
    #[arg(long, value_name = "FILE")]
    hookrail: Option<PathBuf>,
    /// Also check the packages that .ci/assemble wrote to this directory
    #[arg(long, value_name = "DIR")]
    packages: Option<PathBuf>,
    /// Run this one check in the sandbox
    #[arg(long, hide = true)]
    inside: Option<String>,
}

/// One check under one client.
struct ClientCheck {
    name: String,
    client: &'static dyn Client,
    check: &'static Check,
}

pub fn run_task(options: &Options) -> Result<()> {
    let mut client_checks =
        list_client_checks(options.packages.is_some() || options.inside.is_some());
    if let Some(name) = &options.inside {
        let client_check = client_checks
            .iter()
            .find(|client_check| client_check.name == *name)
            .context("no such check")?;
        return (client_check.check.run)(&ProjectFixture::new(client_check.client)?);
    }
    let filters = &options.filters;
    client_checks.retain(|client_check| {
        filters.is_empty() || filters.iter().any(|f| client_check.name.contains(f))
    });
    ensure!(!client_checks.is_empty(), "no check's name contains {}", filters.join(" or "));

    let sandbox = Sandbox::new()?;
    let hookrail = options.hookrail.clone().map_or_else(|| cargo::build_hookrail("dev"), Ok)?;
    let clients = options.clients.clone().map_or_else(|| cargo::get_output_directory("e2e"), Ok)?;
    for client in clients::ALL {
        if client_checks.iter().any(|client_check| client_check.client.label() == client.label()) {
            let version = install_client(*client, &clients, options.latest)?;
            println!("{} {version}", client.package().name);
        }
    }
    let mut sandbox = sandbox
        .mount_read_only(&clients, CLIENTS)
        .mount_read_only(&hookrail, GUARD)
        .prepend_to_path(fixture::PROGRAMS);
    for relative_path in [".claude-plugin", "guard/plugin"] {
        sandbox = sandbox.mount_read_only(
            &crate::get_workspace_root().join(relative_path),
            Path::new(MARKETPLACE).join(relative_path),
        );
    }

    if let Some(packages) = &options.packages {
        sandbox = sandbox.mount_read_only(packages, PACKAGES);
    }

    let failed = run_in_parallel(&sandbox, &client_checks)?;
    ensure!(failed == 0, "{failed} of {} checks failed", client_checks.len());
    println!("{} checks passed", client_checks.len());
    Ok(())
}

/// Runs `client_checks` on one thread for each core, prints each result, and returns the failure count.
fn run_in_parallel(sandbox: &Sandbox, client_checks: &[ClientCheck]) -> Result<usize> {
    let (next_index, failure_count) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let run_worker = || {
        while let Some(client_check) = client_checks.get(next_index.fetch_add(1, Relaxed)) {
            match run_in_sandbox(sandbox, client_check) {
                Ok(()) => println!("ok      {}", client_check.name),
                Err(cause) => {
                    failure_count.fetch_add(1, Relaxed);
                    let log = hookspec::escape_control_characters(&cause.to_string());
                    println!("FAILED  {}\n{log}", client_check.name);
                }
            }
        }
    };
    let thread_count = thread::available_parallelism()?.get();
    thread::scope(|scope| (0..thread_count).for_each(|_| drop(scope.spawn(run_worker))));
    Ok(failure_count.into_inner())
}

fn list_client_checks(has_packages: bool) -> Vec<ClientCheck> {
    let list_for_client = |&client: &&'static dyn Client| {
        checks::list_checks(client, has_packages).map(move |check| ClientCheck {
            name: format!("{}/{}", client.label(), check.name),
            client,
            check,
        })
    };
    clients::ALL.iter().flat_map(list_for_client).collect()
}

/// Installs `client` in `directory` with install scripts disabled, and returns the installed
/// version.
fn install_client(client: &dyn Client, directory: &Path, latest: bool) -> Result<String> {
    let package = client.package();
    let read_installed_version = || {
        let manifest = directory.join("node_modules").join(package.name).join("package.json");
        let manifest: serde_json::Value = serde_json::from_slice(&fs::read(manifest).ok()?).ok()?;
        manifest["version"].as_str().map(String::from)
    };
    let expected_version = if latest { "latest" } else { package.version };
    if read_installed_version().as_deref() != Some(expected_version) {
        let status = Command::new("npm")
            .args(["install", "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund"])
            .arg("--prefix")
            .arg(directory)
            .arg(format!("{}@{expected_version}", package.name))
            .status()
            .context("this task needs npm on PATH")?;
        ensure!(status.success(), "npm could not install {}@{expected_version}", package.name);
    }
    read_installed_version().with_context(|| format!("npm did not install {}", package.name))
}

/// Runs `client_check` in `sandbox`. On failure, the error contains the output of the check.
fn run_in_sandbox(sandbox: &Sandbox, client_check: &ClientCheck) -> Result<()> {
    let mut log = tempfile::tempfile()?;
    let mut child = sandbox
        .build_xtask_command("e2e")?
        .args(["--inside", &client_check.name])
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?)
        .spawn()
        .context("cannot start bubblewrap")?;
    let status = child.wait_timeout(CHECK_TIMEOUT)?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let mut output = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut output)?;
    let output = String::from_utf8_lossy(&output);
    let status = status.with_context(|| format!("{output}It ran for over {CHECK_TIMEOUT:?}."))?;
    ensure!(status.success(), "{output}");
    Ok(())
}
