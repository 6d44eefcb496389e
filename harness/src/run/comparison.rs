//! Compares a response with a scenario's assertions.

use serde_json::Value;

use crate::{
    host::Outcome,
    process::Output,
    scenario::{Call, CallStep, ExpectedOutcome, ExpectedOutput, TextAssertion},
    text::{contains_pattern, matches_pattern},
};

/// The last segments of the JSON pointers whose values are prose, and so may be blessed.
const TEXT_FIELDS: &[&str] = &[
    "additionalContext",
    "additional_context",
    "agent_message",
    "followup_message",
    "message",
    "permissionDecisionReason",
    "reason",
    "stopReason",
    "systemMessage",
    "user_message",
];

/// One line for each assertion. The expected and actual lines are equal if it holds.
#[derive(Debug, Default)]
pub(super) struct Comparison {
    pub(super) expected: Vec<String>,
    pub(super) actual: Vec<String>,
    /// For each failed assertion about prose, the text that would satisfy it.
    pub(super) corrections: Vec<(TextAssertion, String)>,
}

/// What one or more programs produced for a step.
pub(super) struct ActualOutput<'a> {
    /// The text that the host passes on.
    pub(super) message: &'a str,
    /// The output whose exit code counts is first.
    pub(super) outputs: &'a [Output],
}

impl Comparison {
    pub(super) fn is_match(&self) -> bool {
        self.expected == self.actual
    }

    /// Returns whether `corrections` covers every failed assertion.
    pub(super) fn is_correctable(&self) -> bool {
        let mismatches =
            self.expected.iter().zip(&self.actual).filter(|(expected, actual)| expected != actual);
        mismatches.count() == self.corrections.len()
    }

    pub(super) fn add_assertion(
        &mut self,
        expected: String,
        holds: bool,
        describe_actual: impl FnOnce() -> String,
    ) {
        self.actual.push(if holds { expected.clone() } else { describe_actual() });
        self.expected.push(expected);
    }

    pub(super) fn add_output_assertions(
        &mut self,
        expected: &ExpectedOutput,
        actual: &ActualOutput,
    ) {
        let ActualOutput { message, outputs } = *actual;
        let join_stream = |select: fn(&Output) -> &[u8]| {
            String::from_utf8_lossy_owned(outputs.iter().map(select).collect::<Vec<_>>().concat())
        };
        let (stdout, stderr) =
            (join_stream(|output| &output.stdout), join_stream(|output| &output.stderr));
        if let Some(code) = expected.exit {
            let actual_code = outputs.first().and_then(Output::exit_code);
            self.add_assertion(format!("exit: {code}"), actual_code == Some(code), || {
                actual_code.map_or("exit: none".into(), |code| format!("exit: {code}"))
            });
        }
        if let Some(rule) = &expected.rule {
            self.add_assertion(
                format!("names the rule: {rule}"),
                contains_id(message, rule),
                || "does not name it".into(),
            );
        }
        self.add_patterns("message", &expected.message, message, TextAssertion::Message);
        for pattern in &expected.absent {
            let is_absent =
                ![message, &stdout, &stderr].iter().any(|text| contains_pattern(text, pattern));
            self.add_assertion(format!("absent: {pattern}"), is_absent, || {
                "the output contains it".into()
            });
        }
        self.add_stream("stdout", expected.stdout.as_deref(), &stdout, TextAssertion::Stdout);
        self.add_stream("stderr", expected.stderr.as_deref(), &stderr, TextAssertion::Stderr);
        if !expected.json.is_empty() {
            let replies: Vec<Value> = outputs
                .iter()
                .filter_map(|output| serde_json::from_slice(&output.stdout).ok())
                .collect();
            expected
                .json
                .iter()
                .for_each(|(pointer, value)| self.add_json_value(pointer, value, &replies));
        }
    }

    fn add_stream(
        &mut self,
        label: &str,
        patterns: Option<&[String]>,
        text: &str,
        to_assertion: fn(usize) -> TextAssertion,
    ) {
        match patterns {
            None => {}
            Some([]) => self.add_assertion(format!("{label}: (empty)"), text.is_empty(), || {
                format!("{label}: {}", text.trim_end())
            }),
            Some(patterns) => self.add_patterns(label, patterns, text, to_assertion),
        }
    }

    fn add_patterns(
        &mut self,
        label: &str,
        patterns: &[String],
        text: &str,
        to_assertion: fn(usize) -> TextAssertion,
    ) {
        for (index, pattern) in patterns.iter().enumerate() {
            let holds = contains_pattern(text, pattern);
            let nearest = (!holds).then(|| find_nearest_text(text, pattern)).flatten();
            self.add_assertion(format!("{label}: {pattern}"), holds, || {
                format!("{label}: {}", nearest.unwrap_or("(empty)"))
            });
            self.corrections.extend(nearest.map(|nearest| (to_assertion(index), nearest.into())));
        }
    }

    fn add_json_value(&mut self, pointer: &str, expected: &Value, replies: &[Value]) {
        let values: Vec<_> = replies.iter().filter_map(|reply| reply.pointer(pointer)).collect();
        let holds = values.iter().any(|actual| matches_json(actual, expected));
        self.add_assertion(format!("json {pointer}: {expected}"), holds, || {
            format!(
                "json {pointer}: {}",
                values.first().map_or("(missing)".into(), |value| value.to_string())
            )
        });
        let is_prose = expected.is_string()
            && pointer.rsplit('/').next().is_some_and(|name| TEXT_FIELDS.contains(&name));
        if let Some(text) =
            values.first().and_then(|value| value.as_str()).filter(|_| !holds && is_prose)
        {
            self.corrections.push((TextAssertion::Json(pointer.into()), text.into()));
        }
    }
}

/// How strictly outcomes are compared.
#[derive(Clone, Copy, Debug)]
pub(super) struct OutcomeRules {
    /// Whether each outcome is distinct. Otherwise `deny` and `ask` are interchangeable, and a pass may carry a message or an approval.
    pub(super) is_exact: bool,
    /// Whether a denial satisfies `ask`, because the host cannot be relied on to prompt.
    pub(super) denial_satisfies_ask: bool,
    /// Whether a denial satisfies `rewrite`, because its reason replaces the tool's output.
    pub(super) denial_satisfies_rewrite: bool,
    /// Whether a step without `expect` accepts an approval or a rewrite.
    pub(super) accepts_any_progress: bool,
}

impl OutcomeRules {
    /// Returns whether `outcome` satisfies the `expect` key of `step`.
    pub(super) fn accepts_outcome(self, step: &CallStep, outcome: Outcome) -> bool {
        let is_stop = matches!(outcome, Outcome::Deny | Outcome::Ask);
        match step.expect {
            None if self.accepts_any_progress => outcome < Outcome::Error,
            None | Some(ExpectedOutcome::Pass) => match outcome {
                Outcome::Pass => true,
                Outcome::Approve => !self.is_exact,
                // An event without a tool has nothing to stop, so an explicit `pass` means no message.
                Outcome::Warn => {
                    step.expect.is_none() || !(self.is_exact || matches!(step.call, Call::Event(_)))
                }
                _ => false,
            },
            Some(ExpectedOutcome::Deny) if self.is_exact => outcome == Outcome::Deny,
            Some(ExpectedOutcome::Ask) if self.is_exact && !self.denial_satisfies_ask => {
                outcome == Outcome::Ask
            }
            Some(ExpectedOutcome::Deny | ExpectedOutcome::Ask | ExpectedOutcome::Stop) => is_stop,
            Some(ExpectedOutcome::Warn) => outcome == Outcome::Warn,
            Some(ExpectedOutcome::Approve) => outcome == Outcome::Approve,
            Some(ExpectedOutcome::Rewrite) => {
                outcome == Outcome::Rewrite
                    || (self.denial_satisfies_rewrite && outcome == Outcome::Deny)
            }
            Some(ExpectedOutcome::Error) => outcome == Outcome::Error,
            // An asserted exit code, such as 1, makes the error that it causes an expected one.
            Some(ExpectedOutcome::Any) => {
                outcome != Outcome::Error
                    || (self.is_exact
                        && step.expected_output.exit.is_some_and(|code| !matches!(code, 0 | 2)))
            }
        }
    }
}

/// Returns whether `text` contains `id`, and not only as part of a longer id.
fn contains_id(text: &str, id: &str) -> bool {
    let is_id_character = |c: char| c.is_ascii_alphanumeric() || c == '-';
    text.match_indices(id).any(|(start, _)| {
        !text[..start].ends_with(is_id_character)
            && !text[start + id.len()..].starts_with(is_id_character)
    })
}

/// Compares JSON values. An expected string is a pattern for the whole actual string.
fn matches_json(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::String(actual), Value::String(pattern)) => matches_pattern(actual, pattern),
        (Value::Number(actual), Value::Number(expected)) => actual.as_f64() == expected.as_f64(),
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual
                    .iter()
                    .zip(expected)
                    .all(|(actual, expected)| matches_json(actual, expected))
        }
        (Value::Object(actual), Value::Object(expected)) => {
            actual.len() == expected.len()
                && expected.iter().all(|(key, expected)| {
                    actual.get(key).is_some_and(|actual| matches_json(actual, expected))
                })
        }
        _ => actual == expected,
    }
}

/// Returns the line of `text` that is most similar to `pattern`, or all of `text` if `pattern` has several lines.
fn find_nearest_text<'a>(text: &'a str, pattern: &str) -> Option<&'a str> {
    let candidates: Vec<_> =
        if pattern.trim().contains('\n') { vec![text] } else { text.lines().collect() };
    let scored = candidates.into_iter().map(str::trim).filter(|line| !line.is_empty());
    let scored = scored.map(|line| (strsim::sorensen_dice(line, pattern), line));
    scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, line)| line)
}
