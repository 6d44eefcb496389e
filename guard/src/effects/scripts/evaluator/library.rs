//! The library functions that `specs/languages/` lists.

use hookspec_specs::languages::Function;

use super::{ENVIRONMENT_PREFIX, Evaluator};
use crate::{
    effects::{
        TransferKind, WriteMode,
        scripts::{
            language::Language,
            value::{Arguments, TaintSource, Value, ValueKind},
        },
    },
    model::symbolic_string::{UNKNOWN, has_unknown, replace_unknown},
    shell::interpreter::FileType,
};

/// Prefix of the symbol that represents a client for an AWS service. The service's name follows.
pub(super) const AWS_CLIENT_PREFIX: &str = "boto3:";

impl Evaluator<'_> {
    pub(super) fn call_library_function(
        &mut self,
        function: Function,
        arguments: &Arguments,
    ) -> Value {
        let result = self.apply_function(function, arguments);
        // Node passes a callback the error and the result. Ruby passes a block only the result.
        let error = (self.language == Language::Javascript).then(Value::new_unknown);
        let passed = match function {
            Function::Open | Function::Read | Function::ListDirectory | Function::Capture => {
                result.clone()
            }
            _ => Value::new_unknown(),
        };
        if !matches!(function, Function::Print | Function::Convert | Function::Collect) {
            self.call_callbacks(
                arguments,
                &Arguments::from_values(error.into_iter().chain([passed])),
            );
        }
        result
    }

    fn apply_function(&mut self, function: Function, arguments: &Arguments) -> Value {
        let (first, second) = (arguments.get_argument(0), arguments.get_argument(1));
        let rest = arguments.positional.get(1..).unwrap_or_default();
        let get_flag = |name| arguments.find_option(&[name]).map(Value::is_true);
        match function {
            Function::Delete => self.delete_paths(arguments, get_flag("recursive") == Some(true)),
            Function::DeleteTree => self.delete_paths(arguments, true),
            Function::Open => {
                let mode = arguments.find_option(&["mode"]).or(rest.first());
                return self.open_file(&first, &mode.map_or("r".into(), Value::to_text));
            }
            Function::Read => return self.read_file(&first),
            Function::Write => {
                let flag = arguments
                    .find_option(&["flag", "flags", "mode"])
                    .map_or_default(Value::to_text);
                let mode = match flag.as_str() {
                    _ if flag.starts_with('a')
                        || arguments.get_argument(2).as_symbol() == Some("FILE_APPEND") =>
                    {
                        WriteMode::Append
                    }
                    "wx" => WriteMode::Create,
                    _ => WriteMode::Replace,
                };
                self.write_file(&first, mode, rest.first());
            }
            Function::Append => self.write_file(&first, WriteMode::Append, rest.first()),
            Function::ChangeAttributes => self.write_file(&first, WriteMode::Attributes, None),
            Function::Move => self.transfer_paths(TransferKind::Move, arguments, true, true),
            Function::Copy => self.transfer_paths(TransferKind::Copy, arguments, true, true),
            Function::CopyTree => self.transfer_paths(
                TransferKind::Copy,
                arguments,
                false,
                get_flag("force") != Some(false),
            ),
            Function::CopyToNewTree => {
                self.transfer_paths(
                    TransferKind::Copy,
                    arguments,
                    false,
                    get_flag("dirs_exist_ok") == Some(true),
                );
            }
            Function::ChangeDirectory => self.cwd = self.resolve_known_paths(&first).pop(),
            Function::Exists => return self.test_file_type(&first, None),
            Function::IsFile => return self.test_file_type(&first, Some(FileType::File)),
            Function::IsDirectory => return self.test_file_type(&first, Some(FileType::Directory)),
            Function::Run | Function::Capture => return self.start_process(function, arguments),
            Function::Evaluate if self.is_within_limits() => {
                if let ValueKind::String(code) = &first.kind {
                    return self.evaluate_source(code);
                }
            }
            Function::Print => self.print_arguments(arguments),
            Function::Convert => return arguments.merge_taint(),
            Function::Parse => return arguments.merge_taint().with_kind(ValueKind::Table),
            Function::Collect | Function::Enumerate if self.is_map(&first) => {}
            Function::Enumerate if let ValueKind::List(items) = &first.kind => {
                return Value::from_items(
                    items
                        .iter()
                        .map(|item| Value::from_items([Value::new_unknown(), item.clone()])),
                );
            }
            Function::Identity | Function::Collect | Function::Enumerate => return first,
            Function::Length => return first.get_length(),
            Function::CreatePath if arguments.positional.is_empty() => {
                return Value::from_text(".").into_path();
            }
            Function::CreatePath | Function::Stat => {
                return rest
                    .iter()
                    .fold(first, |path, child| path.resolve_child(child))
                    .into_path();
            }
            Function::ResolvePath => {
                return rest.iter().fold(first, |path, child| path.resolve_child(child));
            }
            Function::JoinPath => {
                let separator = Value::from_text("/");
                return rest.iter().fold(first, |path, child| {
                    path.concatenate_with(&separator).concatenate_with(child)
                });
            }
            Function::ParentPath => return self.get_parent_path(&first),
            Function::BaseName if rest.is_empty() => {
                return self.get_attribute(&first.into_path(), "name");
            }
            Function::ExpandHome => return first.with_text(&self.expand_home(&first.to_text())),
            Function::HomeDirectory => return self.build_directory_value(&self.expand_home("~")),
            Function::WorkingDirectory => {
                return self.build_directory_value(&super::files::format_path(self.cwd.as_deref()));
            }
            Function::Glob => {
                return Value::from_items(self.expand_glob(&self.expand_home(&first.to_text())));
            }
            Function::GlobChildren | Function::GlobDescendants => {
                let directory = if function == Function::GlobChildren {
                    first
                } else {
                    first.resolve_child(&Value::from_text("**"))
                };
                let pattern = directory.resolve_child(&if rest.is_empty() {
                    Value::from_text("*")
                } else {
                    second
                });
                return Value::from_items(
                    self.expand_glob(&pattern.to_text()).into_iter().map(Value::into_path),
                );
            }
            Function::ListDirectory
                if rest.iter().all(|it| !matches!(it.kind, ValueKind::Map(_))) =>
            {
                return Value::from_items(self.list_directory(&first));
            }
            Function::Walk => return self.walk_directory(&first),
            Function::GetVariable => return self.get_environment_variable(&first.to_text()),
            Function::LoadEnvFile | Function::ReadEnvFile => {
                return self.load_env_file(function, arguments);
            }
            Function::Import => return self.import_module(&first),
            Function::HttpDelete => self.send_request("DELETE", arguments),
            Function::HttpRequest => self.send_request("POST", arguments),
            // The pattern captures what follows `NAME=`.
            Function::SearchRegex
                if ["=(", "=.", "=\\S"].iter().any(|it| first.to_text().contains(it)) =>
            {
                return second.widen_to_unknown().with_kind(ValueKind::Lines);
            }
            Function::CreateAwsClient if arguments.find_option(&["endpoint_url"]).is_none() => {
                return Value::from_symbol(&format!("{AWS_CLIENT_PREFIX}{}", first.to_text()));
            }
            Function::OpenDatabase => self.open_database(arguments),
            Function::Exit
            | Function::Evaluate
            | Function::BaseName
            | Function::ListDirectory
            | Function::SearchRegex
            | Function::CreateAwsClient => {}
        }
        Value::new_unknown()
    }

    fn import_module(&mut self, specifier: &Value) -> Value {
        let text = specifier.to_text();
        if text.ends_with(".json") {
            return self.read_file(specifier);
        }
        if text == "dotenv/config" {
            return self.load_env_file(Function::LoadEnvFile, &Arguments::default());
        }
        let name = text.trim_prefix("node:");
        Value::from_symbol(self.language.get_spec().module_aliases.get(name).unwrap_or(name))
    }

    /// Returns `directory` as a path object in Python, and as a string elsewhere.
    fn build_directory_value(&self, directory: &str) -> Value {
        let value = Value::from_text(directory);
        if self.language == Language::Python { value.into_path() } else { value }
    }

    fn expand_home(&self, path: &str) -> String {
        let rest = ["~", "$HOME", "${HOME}"].iter().find_map(|home| path.strip_prefix(home));
        match rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => self.get_environment_variable("HOME").to_text() + rest,
            None => path.into(),
        }
    }

    pub(super) fn get_environment_variable(&self, name: &str) -> Value {
        if has_unknown(name) {
            return Value::new_unknown();
        }
        if let Some(assigned) = self.scopes.get_variable(&format!("{ENVIRONMENT_PREFIX}{name}")) {
            return assigned.clone();
        }
        // The taint source identifies a secret, so its marker would report it twice.
        let unknown = UNKNOWN.to_string();
        let text =
            self.context.get_variable(name).map(|it| replace_unknown(it.as_symbolic(), &unknown));
        Value::from_text(text.unwrap_or(unknown))
            .with_sources([TaintSource::Variable(Some(name.into()))])
    }
}
