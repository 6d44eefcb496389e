//! Hookrail's built-in rules. Denials, `hookrail explain` and the documentation all render these
//! records.

use crate::RequirementId;

/// One kind of hazard and Hookrail's decision for it.
#[derive(Debug)]
pub struct Rule {
    /// The id of the rule.
    pub id: RuleId,
    /// The id as it appears in denials and config files.
    pub name: &'static str,
    /// The requirement that the rule implements.
    pub requirement: RequirementId,
    /// The effect of a denied command, as a predicate that follows the command text.
    pub does: &'static str,
    /// The reason why that effect is harmful.
    pub why: &'static str,
    /// A safe alternative to the denied command.
    pub safer: &'static str,
    decisions: [Decision; 3],
    /// The profiles in which the rule also denies a call that has no impact.
    pub in_any_state: &'static [Profile],
    /// Examples of commands that the rule denies.
    pub stops: &'static [&'static str],
    /// Examples of similar commands that pass.
    pub passes: &'static [&'static str],
}

impl Rule {
    /// Returns the decision under `profile` for a hazard with certain impact.
    pub fn get_decision(&self, profile: Profile) -> Decision {
        self.decisions[profile as usize]
    }
}

/// The outcome for a call, ordered from least to most strict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Decision {
    /// The hook has no finding. The host's own permissions still apply.
    Pass,
    /// The call runs, and the user sees a warning.
    Warn,
    /// The host prompts the user.
    Ask,
    /// The call does not run.
    Deny,
}

crate::named!(Decision { Pass => "pass", Warn => "warn", Ask => "ask", Deny => "deny" });

/// A set of default decisions, ordered from least to most strict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Profile {
    /// Also passes the eight destructive git commands when nothing would be lost.
    Relaxed,
    /// The default profile.
    #[default]
    Standard,
    /// Also denies any recursive `rm`, any mention of a secret file, and any command that cannot be
    /// resolved.
    Strict,
}

crate::named!(Profile { Relaxed => "relaxed", Standard => "standard", Strict => "strict" });

include!(concat!(env!("OUT_DIR"), "/rules.rs"));

impl RuleId {
    /// Returns the rule with this id.
    pub fn get_rule(self) -> &'static Rule {
        &RULES[self as usize]
    }

    /// Returns the id whose name is `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        RULES.iter().find(|rule| rule.name == name).map(|rule| rule.id)
    }
}

impl std::fmt::Display for RuleId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.get_rule().name)
    }
}
