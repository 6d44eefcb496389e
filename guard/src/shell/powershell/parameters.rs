//! Binds the arguments of a cmdlet to its parameters by name, abbreviation or position.

use super::{Command, argument::Argument};

/// The modeled parameters, and whether each takes a value. An abbreviation selects the first name
/// with that prefix.
const PARAMETERS: [(&str, bool); 36] = [
    ("path", true),
    ("literalpath", true),
    ("file", false),
    ("filepath", true),
    ("destination", true),
    ("destinationpath", true),
    ("directory", false),
    ("newname", true),
    ("name", true),
    ("value", true),
    ("recurse", false),
    ("force", false),
    ("filter", true),
    ("include", true),
    ("exclude", true),
    ("whatif", false),
    ("append", false),
    ("noclobber", false),
    ("pattern", true),
    ("quiet", false),
    ("itemtype", true),
    ("type", true),
    ("encoding", true),
    ("erroraction", true),
    ("ea", true),
    ("inputobject", true),
    ("totalcount", true),
    ("tail", true),
    ("head", true),
    ("context", true),
    ("argumentlist", true),
    ("command", true),
    ("uri", true),
    ("method", true),
    ("childpath", true),
    ("headers", true),
];

/// The arguments of a cmdlet, split into named and positional ones.
pub(super) struct BoundParameters<'a> {
    pub named: Vec<(&'static str, Option<&'a Argument>)>,
    pub positional: std::vec::IntoIter<&'a Argument>,
}

impl<'a> BoundParameters<'a> {
    pub fn new(command: &'a Command) -> Self {
        let (mut named, mut positional) = (Vec::new(), Vec::new());
        let mut arguments = command.arguments.iter().skip(1);
        while let Some(argument) = arguments.next() {
            let Some(source_text) = argument
                .as_literal()
                .filter(|_| argument.is_bare())
                .and_then(|text| text.strip_prefix('-'))
            else {
                positional.push(argument);
                continue;
            };
            let source_text = source_text.to_lowercase();
            let (source_text, switch) = source_text.split_once(':').unwrap_or((&source_text, ""));
            // On Linux and macOS, `rm` is the external program, so accept its flags.
            let source_text = match source_text {
                "rf" | "fr" => "recurse",
                "f" => "force",
                other => other,
            };
            let found = PARAMETERS
                .iter()
                .find(|(name, _)| !source_text.is_empty() && name.starts_with(source_text));
            if let Some(&(name, takes_value)) = found.filter(|_| switch != "false") {
                named.push((
                    name,
                    if takes_value && switch.is_empty() { arguments.next() } else { None },
                ));
            }
        }
        Self { named, positional: positional.into_iter() }
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        self.named.iter().any(|(parameter, _)| *parameter == name)
    }

    pub fn get_argument(&self, names: &[&str]) -> Option<&'a Argument> {
        self.named.iter().find(|(parameter, _)| names.contains(parameter))?.1
    }

    /// Returns the argument of one of `names`, or else consumes the next positional argument.
    pub fn take_argument(&mut self, names: &[&str]) -> Option<&'a Argument> {
        self.get_argument(names).or_else(|| self.positional.next())
    }

    pub fn take_path(&mut self) -> Option<String> {
        if let Some(literal) = self.get_argument(&["literalpath"]) {
            return Some(
                literal
                    .to_texts()
                    .iter()
                    .map(|text| text.to_bash_word(true, false) + " ")
                    .collect(),
            );
        }
        self.take_argument(&["path", "filepath"]).map(join_bash_paths)
    }

    /// Builds a `find` command for the entries of `directory` that match the filter parameters.
    pub fn build_find_command(&self, directory: &str) -> String {
        let depth = if self.has_parameter("recurse") { "" } else { "-maxdepth 1" };
        let names = |filters: &[&str]| {
            let tests = self
                .get_argument(filters)?
                .to_texts()
                .into_iter()
                .map(|text| format!("-iname {}", text.to_bash_word(false, false)));
            Some(format!("'(' {} ')'", tests.collect::<Vec<_>>().join(" -o ")))
        };
        let included = names(&["filter", "include"]).unwrap_or_default();
        let excluded = names(&["exclude"]).map_or_default(|tests| format!("'!' {tests}"));
        // A file operand or a wildcard match is itself listed, so it gets no `-mindepth`.
        let min_depth = if directory.contains('*') {
            String::new()
        } else {
            format!("$(test -f {directory} || echo -mindepth 1)")
        };
        let kind = [("file", "-type f"), ("directory", "-type d")]
            .iter()
            .find(|(name, _)| self.has_parameter(name))
            .map_or("", |(_, test)| test);
        format!("find {directory} {min_depth} {depth} {kind}  {included} {excluded}")
    }
}

pub(super) fn join_bash_paths(argument: &Argument) -> String {
    argument.to_bash_paths().join(" ")
}
