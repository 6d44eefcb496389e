//! Enforces an access policy with Landlock, where bubblewrap cannot create namespaces.
//!
//! Landlock does not restrict `chmod`, `chown` or timestamps, and it filters network traffic by
//! port instead of by address. Each restriction applies only if the kernel supports it.

use std::io;

use landlock::{
    ABI, Access, AccessFs, AccessNet, NetPort, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, RulesetStatus, Scope, path_beneath_rules,
};

use super::access::{AccessPolicy, SYSTEM_DIRECTORIES};

const LATEST_ABI: ABI = ABI::V10;
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// Restricts this process and its future children to `policy`.
pub(super) fn restrict_process(policy: &AccessPolicy) -> io::Result<()> {
    match apply_ruleset(policy).map_err(io::Error::other)? {
        RulesetStatus::NotEnforced => Err(io::Error::other("the kernel does not support Landlock")),
        _ => Ok(()),
    }
}

fn apply_ruleset(policy: &AccessPolicy) -> Result<RulesetStatus, RulesetError> {
    let (read, all) = (AccessFs::from_read(LATEST_ABI), AccessFs::from_all(LATEST_ABI));
    let mut ruleset = Ruleset::default().handle_access(all)?.scope(Scope::from_all(LATEST_ABI))?;
    if !policy.has_network {
        ruleset = ruleset.handle_access(AccessNet::from_all(LATEST_ABI))?;
    }
    let mut ruleset = ruleset
        .create()?
        // Listing a directory reveals only names, and programs list the ancestors of their files.
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(SYSTEM_DIRECTORIES.iter().chain(&["/proc", "/sys"]), read))?
        .add_rules(path_beneath_rules(&policy.readable, read))?
        .add_rules(path_beneath_rules(DEVICES, all))?
        .add_rules(path_beneath_rules(policy.roots.iter().chain(&policy.writable), all))?;
    for &port in policy.server_ports.iter().filter(|_| !policy.has_network) {
        ruleset =
            ruleset.add_rule(NetPort::new(port, AccessNet::BindTcp | AccessNet::ConnectTcp))?;
    }
    Ok(ruleset.restrict_self()?.ruleset)
}
