//! Detects which confinement mechanism works on this machine.

use std::{fmt, sync::LazyLock};

use serde::{Deserialize, Serialize};

use super::{
    access::{AccessPolicy, is_system_path},
    connection::Connection,
};
use crate::{
    error::{Error, Result},
    platform,
};

/// The mechanism that confines the hook and the scenarios' commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confinement {
    /// Separate mount, PID and network namespaces.
    Bubblewrap,
    /// Landlock's restrictions on files, ports and signals.
    Landlock,
    /// Programs run with the user's full permissions.
    None,
}

/// Why bubblewrap cannot be used, or `None` if it can.
static BUBBLEWRAP_ERROR: LazyLock<Option<String>> = LazyLock::new(|| {
    Connection::open_bubblewrap(&AccessPolicy::default()).err().map(|cause| cause.to_string())
});

static HAS_LANDLOCK: LazyLock<bool> =
    LazyLock::new(|| Connection::open_landlock(&AccessPolicy::default()).is_ok());

impl Confinement {
    /// The message that a run without confinement prints.
    pub const UNCONFINED_WARNING: &str =
        "running unconfined: the hook and the scenarios' scripts have all of your permissions";

    /// Returns the strongest mechanism that works on this machine.
    pub fn detect() -> Self {
        if BUBBLEWRAP_ERROR.is_none() {
            Self::Bubblewrap
        } else if *HAS_LANDLOCK {
            Self::Landlock
        } else {
            Self::None
        }
    }

    /// Fails unless bubblewrap works. Landlock is not sufficient for destructive commands, because
    /// it does not restrict `chmod` and `chown`.
    pub(crate) fn require_bubblewrap() -> Result<()> {
        BUBBLEWRAP_ERROR.clone().map_or(Ok(()), |cause| Err(Error::Unconfined(cause)))
    }

    /// Returns whether `program` is installed in a system directory, which every sandbox can read.
    pub(crate) fn has_program(program: &str) -> bool {
        let mut directories = platform::list_path_directories();
        directories.retain(|directory| is_system_path(directory));
        let file = platform::find_program(program, directories);
        file.and_then(|file| file.canonicalize().ok()).is_some_and(|file| is_system_path(&file))
    }

    /// Starts a worker under this mechanism.
    pub(super) fn start_worker(self, policy: &AccessPolicy) -> Result<Connection> {
        let result = match self {
            Self::Bubblewrap => Connection::open_bubblewrap(policy),
            Self::Landlock => Connection::open_landlock(policy),
            Self::None => Ok(Connection::open_unconfined(policy)),
        };
        result.map_err(|cause| Error::Sandbox(format!("cannot start the sandbox: {cause}")))
    }
}

impl fmt::Display for Confinement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "Landlock",
            Self::None => "none",
        })
    }
}
