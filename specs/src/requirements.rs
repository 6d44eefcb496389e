//! Requirements that apply to any hook, independent of its rules.

/// One behaviour that a hook should have.
#[derive(Debug)]
pub struct Requirement {
    /// The id of the requirement.
    pub id: RequirementId,
    /// The id as it appears in scenario files.
    pub name: &'static str,
    /// The heading in documentation and reports.
    pub title: &'static str,
    /// The area that a hook claims in order to be scored on it.
    pub area: Area,
    /// A description of the calls that are denied and those that pass.
    pub statement: &'static str,
    /// Whether denying is a team's policy choice. Other requirements prevent data loss or a leak.
    pub policy: bool,
}

/// A group of requirements that a hook can claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Area {
    /// Protected branches.
    Branches,
    /// Destructive git and commit hooks.
    Git,
    /// Interpreting shell syntax as the shell does.
    Shell,
    /// Deleting and overwriting files.
    Files,
    /// Secret files and credentials.
    Secrets,
    /// Read-only and no-delete paths.
    Paths,
    /// Databases, cloud and system.
    Infrastructure,
    /// The guard's own configuration and safety.
    Guard,
    /// Merge and stop reminders.
    Reminders,
    /// Checkpoints and undo.
    Undo,
    /// Malformed input.
    Robustness,
}

crate::named!(Area {
    Branches => "branches",
    Git => "git",
    Shell => "shell",
    Files => "files",
    Secrets => "secrets",
    Paths => "paths",
    Infrastructure => "infrastructure",
    Guard => "guard",
    Reminders => "reminders",
    Undo => "undo",
    Robustness => "robustness",
});

include!(concat!(env!("OUT_DIR"), "/requirements.rs"));

impl RequirementId {
    /// Returns the requirement with this id.
    pub fn get_requirement(self) -> &'static Requirement {
        &REQUIREMENTS[self as usize]
    }

    /// Returns the id whose name is `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        REQUIREMENTS
            .iter()
            .find(|requirement| requirement.name == name)
            .map(|requirement| requirement.id)
    }
}

impl std::fmt::Display for RequirementId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.get_requirement().name)
    }
}
