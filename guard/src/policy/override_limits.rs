//! Limits which decisions a project's config files and git-safe exceptions can relax.

use hookspec_specs::{Area, RuleId};

use crate::{
    config::layer::{Layer, OverrideScope, can_project_relax},
    model::hazard::Hazard,
};

/// Returns whether `layer` may give `hazard` a less strict decision than the preceding layers.
pub(super) fn may_relax(layer: &Layer, hazard: &Hazard) -> bool {
    match (&layer.override_scope, &hazard.location) {
        (OverrideScope::Everywhere, _) => true,
        (OverrideScope::Nowhere, _) => false,
        _ if !can_project_relax(hazard.rule) => false,
        (scope, Some(location)) => scope.contains_path(location),
        // A database or a deployment has no path. A file whose path is unknown may be outside the
        // project.
        (_, None) => matches!(
            hazard.rule.get_rule().requirement.get_requirement().area,
            Area::Infrastructure | Area::Reminders | Area::Git | Area::Branches
        ),
    }
}

/// Returns whether a git-safe exception overrides `rule`. Allowing a force push does not allow a
/// push to `main`.
pub(super) fn can_git_safe_override(rule: RuleId) -> bool {
    !matches!(
        rule,
        RuleId::ForcePushToProtectedBranch
            | RuleId::PushToProtectedBranch
            | RuleId::CommitOnProtectedBranch
            | RuleId::TamperWithGuard
    )
}
