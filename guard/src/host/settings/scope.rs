//! The scopes at which a host reads settings.

/// The audience of a settings file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One user, in every project.
    User,
    /// Everyone who works on a project. The file is committed.
    Project,
    /// One user, in one project.
    Local,
    /// Every user of the machine. Only an administrator can write the file.
    Managed,
}

impl Scope {
    /// Every scope, from lowest to highest precedence.
    pub const ALL: [Self; 4] = [Self::User, Self::Project, Self::Local, Self::Managed];

    /// Returns the command-line flag that selects the scope, with a leading space.
    pub fn to_cli_flag(self) -> &'static str {
        match self {
            Self::User => "",
            Self::Project => " --project",
            Self::Local => " --local",
            Self::Managed => " --managed",
        }
    }

    /// Returns `true` if the file is inside the project directory.
    pub fn is_in_project(self) -> bool {
        matches!(self, Self::Project | Self::Local)
    }
}
