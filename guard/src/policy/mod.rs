//! Converts hazards and the configuration into a verdict.
//!
//! Performs no I/O. Only custom rules inspect the arguments of a command.

mod allow_entries;
mod custom;
mod matching;
mod override_limits;
mod trace;

use hookspec_specs::{Decision, Profile, Rule, RuleId};

use self::allow_entries::FindingSource;
pub use self::{
    matching::MatchContext,
    trace::{CallTrace, format_invocation},
};
use crate::{
    config::{
        Config,
        layer::{Layer, can_project_relax},
    },
    model::{
        hazard::{Hazard, Impact},
        request::Call,
        verdict::{Finding, RuleRef, Verdict},
    },
};

/// Evaluates each of `hazards` under `config`. A hazard that passes produces no finding.
pub fn decide_verdict(config: &Config, hazards: Vec<Hazard>) -> Verdict {
    let findings = hazards
        .into_iter()
        .filter_map(|hazard| evaluate_hazard(config, hazard, FindingSource::Unknown));
    Verdict { findings: findings.collect() }
}

/// Evaluates the `hazards` of `call` like [`decide_verdict`], and also matches custom rules and `[[allow]]` entries against `trace`.
pub fn decide_call(
    config: &Config,
    call: &Call,
    trace: &CallTrace,
    hazards: Vec<Hazard>,
) -> Verdict {
    let context = MatchContext::new(call, trace);
    let findings = hazards
        .into_iter()
        .filter_map(|hazard| evaluate_hazard(config, hazard, FindingSource::Call(&context)));
    Verdict { findings: findings.chain(custom::evaluate_custom_rules(config, &context)).collect() }
}

/// Returns whether `rule` can produce a finding under `config`. If not, the analysis skips its
/// queries.
pub fn is_rule_active(config: &Config, rule: RuleId) -> bool {
    let rule = rule.get_rule();
    let outside = EffectiveRuleSettings::from_layers(config, rule, |layer| {
        layer.override_scope.is_everywhere()
    });
    [EffectiveRuleSettings::for_project(config, rule), outside]
        .iter()
        .any(|settings| settings.decide_impact(rule, Impact::Certain) != Decision::Pass)
}

fn evaluate_hazard(config: &Config, hazard: Hazard, source: FindingSource) -> Option<Finding> {
    let rule = hazard.rule.get_rule();
    let may_relax = |layer: &Layer| override_limits::may_relax(layer, &hazard);
    let decision = EffectiveRuleSettings::from_layers(config, rule, may_relax)
        .decide_impact(rule, hazard.impact);
    if decision == Decision::Pass {
        return None;
    }
    let mut finding = Finding::from_hazard(hazard.clone(), config.resolve_ask(decision));
    if finding.is_syntax_error() {
        // Only the agent can correct its command, so the user is not asked.
        finding.decision = if decision == Decision::Ask { Decision::Deny } else { decision };
    }
    if let (FindingSource::Call(context), None) = (source, &finding.location) {
        let traced =
            context.trace.invocations.iter().find(|it| *it.command_text == finding.command_text);
        finding.directory = traced.and_then(|it| it.invocation.cwd.clone());
    }
    if allow_entries::is_finding_allowed(config, &finding, source, may_relax) {
        return None;
    }
    let allowed = config
        .layers()
        .iter()
        .filter(|layer| override_limits::can_git_safe_override(hazard.rule) && may_relax(layer))
        .flat_map(|layer| layer.allowed_operations.iter().map(move |allowed| (layer, allowed)))
        .filter(|(_, allowed)| Some(allowed.operation) == hazard.operation)
        .min_by_key(|(_, allowed)| allowed.bare_line);
    let Some((layer, allowed)) = allowed else {
        return Some(finding);
    };
    // git-safe ignores a line without `allow:`, so its author may rely on the denial that the line
    // now overrides.
    let line = allowed.bare_line?;
    let rule = RuleRef::Custom {
        name: "git-safe".into(),
        reason: format!("{}:{line} allows `{}`, so it runs.", layer.source.display(), allowed.name),
        alternative: Some(format!(
            "Put `allow:` before that line to end this note, or delete it to stop `{}`.",
            allowed.name
        )),
    };
    Some(Finding { rule, decision: Decision::Warn, ..finding })
}

/// The settings of one rule after all configuration layers are applied.
#[derive(Clone, Copy, Default)]
pub(crate) struct EffectiveRuleSettings<'a> {
    profile: Profile,
    /// The decision that a layer set for this rule by id. It takes precedence over the profile.
    pub explicit_decision: Option<(Decision, &'a Layer)>,
}

impl<'a> EffectiveRuleSettings<'a> {
    /// Applies each layer in order. A less strict setting applies only if `may_relax` accepts its
    /// layer.
    fn from_layers(config: &'a Config, rule: &Rule, may_relax: impl Fn(&Layer) -> bool) -> Self {
        let mut settings = Self::default();
        for layer in config.layers() {
            if let Some(profile) = layer.profile
                && (profile >= settings.profile || may_relax(layer))
            {
                settings.profile = profile;
            }
            if let Some(decision) = layer.get_decision(rule.id)
                && (decision >= settings.decide_impact(rule, Impact::Certain) || may_relax(layer))
            {
                settings.explicit_decision = Some((decision, layer));
            }
        }
        settings
    }

    /// Returns the settings of `rule` for hazards inside the project.
    pub fn for_project(config: &'a Config, rule: &Rule) -> Self {
        Self::from_layers(config, rule, |layer| {
            layer.override_scope.is_everywhere()
                || layer.override_scope.is_anywhere() && can_project_relax(rule.id)
        })
    }

    pub fn decide_impact(self, rule: &Rule, impact: Impact) -> Decision {
        let decision = self
            .explicit_decision
            .map_or(rule.get_decision(self.profile), |(decision, _)| decision);
        match impact {
            _ if rule.in_any_state.contains(&self.profile) => decision,
            Impact::Certain => decision,
            Impact::Possible if self.profile == Profile::Strict => decision,
            Impact::Possible => decision.min(Decision::Ask),
            Impact::None => Decision::Pass,
        }
    }
}
