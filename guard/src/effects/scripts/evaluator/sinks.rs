//! The calls through which data leaves a script: output, child processes, env files and HTTP requests.

use hookspec_specs::{RuleId, languages::Function};

use super::Evaluator;
use crate::{
    effects::{
        Effect,
        scripts::{
            language::Language,
            value::{Arguments, TaintSource, Value, ValueKind},
        },
        spec_driven,
    },
    model::symbolic_string::{SymbolicString, has_unknown, is_tainted},
    shell::interpreter::{ChildCommand, ChildProcess, SymbolicPath},
};

/// The steps that starting a process counts as, since the shell interpreter then evaluates it.
const STEPS_PER_PROCESS: usize = 50;

impl Evaluator<'_> {
    pub(super) fn print_arguments(&mut self, arguments: &Arguments) {
        let is_file = |value: &Value| matches!(value.kind, ValueKind::File(_));
        if !arguments.find_option(&["file"]).is_some_and(is_file) {
            arguments
                .positional
                .iter()
                .filter(|it| !is_file(it))
                .for_each(|it| self.print_value(it));
        }
    }

    pub fn print_value(&mut self, value: &Value) {
        let mut text = value.to_text();
        for source in &value.taint {
            self.step_count += STEPS_PER_PROCESS;
            self.effects.push(match &**source {
                TaintSource::Stdin => {
                    text += &self.context.read_stdin().unwrap_or_default();
                    continue;
                }
                TaintSource::File(path) | TaintSource::Field(path) => Effect::Print(path.clone()),
                TaintSource::Variable(name) => Effect::PrintVariable(name.clone()),
                TaintSource::Output(process) => Effect::Launch(process.clone()),
            });
        }
        // The shell may have expanded a secret into the code or piped it to stdin.
        if is_tainted(&text) {
            self.effects.push(Effect::Output(text));
        }
    }

    pub(super) fn start_process(&mut self, function: Function, arguments: &Arguments) -> Value {
        self.step_count += STEPS_PER_PROCESS;
        let command =
            arguments.find_option(&["args"]).cloned().unwrap_or_else(|| arguments.get_argument(0));
        let is_word = |value: &&Value| {
            self.language != Language::Python
                && matches!(
                    value.kind,
                    ValueKind::String(_) | ValueKind::Path(_) | ValueKind::List(_)
                )
        };
        let more_words = arguments.positional.iter().skip(1).filter(is_word);
        let words: Vec<_> =
            [&command].into_iter().chain(more_words).flat_map(Value::as_items).collect();
        let (printing, capturing) = match words[..] {
            [Value { kind: ValueKind::String(text), .. }] => (
                ChildCommand::Script(text.to_string(), Vec::new()),
                ChildCommand::Script(format!("output=$({text}\n)"), Vec::new()),
            ),
            [_, _, ..] => {
                let words: Vec<_> =
                    words.iter().map(|word| SymbolicString::new(word.to_text())).collect();
                (
                    ChildCommand::Words(words.clone()),
                    ChildCommand::Script("output=$(\"$@\")".into(), words),
                )
            }
            _ => return Value::new_unknown(),
        };
        let directory = arguments
            .find_option(&["cwd", "chdir"])
            .filter(|it| !matches!(it.kind, ValueKind::Null));
        let cwd = Some(self.resolve_path(&directory.map_or(".".into(), Value::to_text)));
        let printing = ChildProcess { cwd: cwd.clone(), ..ChildProcess::new(printing) };
        let is_captured = match function {
            Function::Capture => arguments
                .find_option(&["stdio"])
                .is_none_or(|it| it.as_literal() != Some("inherit")),
            _ => arguments.find_option(&["capture_output", "stdout"]).is_some(),
        };
        if !is_captured {
            self.effects.push(Effect::Launch(printing));
            return Value::new_unknown();
        }
        self.record_read(&command);
        self.effects.push(Effect::Launch(ChildProcess { cwd, ..ChildProcess::new(capturing) }));
        Value::new_unknown().with_sources([TaintSource::Output(printing)])
    }

    pub(super) fn load_env_file(&mut self, function: Function, arguments: &Arguments) -> Value {
        let file = arguments.find_option(&["path", "dotenv_path"]).or(arguments.positional.first());
        let file = file.filter(|it| !matches!(it.kind, ValueKind::Map(_))).cloned();
        let file = file.unwrap_or_else(|| Value::from_text(".env"));
        if function == Function::LoadEnvFile {
            let paths = self.resolve_known_paths(&file).into_iter().map(SymbolicPath::Known);
            self.effects.extend(paths.map(Effect::LoadVariables));
            // Python's loader returns only whether it found the file.
            if self.language == Language::Python {
                return Value::new_unknown();
            }
        }
        self.read_file(&file).with_kind(ValueKind::Table)
    }

    pub(super) fn send_request(&mut self, default_method: &str, arguments: &Arguments) {
        let method =
            arguments.find_option(&["method"]).map_or(default_method.into(), Value::to_text);
        let named =
            ["data", "body", "files", "json", "content"].map(|name| arguments.find_option(&[name]));
        let positional =
            arguments.positional.get(1).filter(|it| !matches!(it.kind, ValueKind::Map(_)));
        let mut text = String::new();
        for body in named.into_iter().chain([positional]).flatten() {
            text += &body.to_text();
            self.effects.extend(body.taint.iter().filter_map(|source| match &**source {
                TaintSource::File(path) => Some(Effect::Send(path.clone())),
                _ => None,
            }));
        }
        let url = arguments.get_argument(0).to_text();
        let effects = spec_driven::compute_request_effects(
            &method,
            &url,
            &text,
            self.invocation,
            self.context,
        );
        let is_per_record =
            self.iteration.as_ref().is_some_and(|it| it.is_unbounded) && has_unknown(&url);
        if effects.is_empty()
            && is_per_record
            && method.eq_ignore_ascii_case("DELETE")
            && spec_driven::is_remote_url(&url)
        {
            self.effects
                .push(spec_driven::build_violation(RuleId::DeleteCloudResource, [url.as_str()]));
        }
        self.effects.extend(effects);
    }
}
