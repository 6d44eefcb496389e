//! Evaluates `test`, `[ ]` and `[[ ]]` when their operands and the file system determine the
//! result.

use super::{
    evaluator::Interpreter,
    runtime::{ExitStatus, FileType, Runtime},
    variables::create_scalar,
};
use crate::{
    model::symbolic_string::{has_unknown, widen_to_unknown},
    shell::{pattern, syntax::Word},
    support::lazy_regex,
};

const MATCH_VARIABLE: &str = "BASH_REMATCH";

impl<W: Runtime> Interpreter<'_, W> {
    pub(super) fn evaluate_test(&mut self, words: &[String]) -> ExitStatus {
        let result = self.evaluate_test_expression(words);
        self.count_if_unknown(ExitStatus::from_result(result))
    }

    fn evaluate_test_expression(&mut self, words: &[String]) -> Option<bool> {
        // With three words or fewer, `-a` and `-o` are operands or unary operators.
        for (connective, short_circuit_value) in [("-o", true), ("-a", false)] {
            if words.len() > 3 && words[1..].iter().any(|word| word == connective) {
                if words.iter().any(|word| word == "(")
                    || words.split(|word| word == connective).any(<[_]>::is_empty)
                {
                    return None;
                }
                let results: Vec<_> = words
                    .split(|word| word == connective)
                    .map(|part| self.evaluate_test_expression(part))
                    .collect();
                return if results.contains(&Some(short_circuit_value)) {
                    Some(short_circuit_value)
                } else {
                    (!results.contains(&None)).then_some(!short_circuit_value)
                };
            }
        }
        match words {
            [not, rest @ ..] if not == "!" && (1..4).contains(&rest.len()) => {
                self.evaluate_test_expression(rest).map(|yes| !yes)
            }
            [] => Some(false),
            [text] => self.evaluate_unary_test("-n", text),
            [operator, operand] => self.evaluate_unary_test(operator, operand),
            [left, operator, right] => evaluate_binary_test(left, operator, right),
            _ => None,
        }
    }

    /// Counts a test as nondeterministic if `status` is unknown, and returns `status`.
    fn count_if_unknown(&mut self, status: ExitStatus) -> ExitStatus {
        if status == ExitStatus::Unknown {
            self.nondeterministic_count += 1;
        }
        status
    }

    pub(super) fn evaluate_extended_test(
        &mut self,
        operator: &str,
        operands: &[Word],
    ) -> ExitStatus {
        let texts = |interpreter: &mut Self| {
            operands.iter().map(|word| interpreter.expand_text(word)).collect::<Vec<_>>()
        };
        let result = match (operator, operands) {
            ("=" | "==" | "!=", [subject, glob]) => {
                let (subject, glob) = (self.expand_text(subject), self.expand_pattern(glob));
                (!has_unknown(&subject) && !has_unknown(&glob))
                    .then(|| pattern::matches_pattern(&glob, &subject) != (operator == "!="))
            }
            _ => match texts(self).as_slice() {
                [operand] => self.evaluate_unary_test(operator, operand),
                [subject, regex] if operator == "=~" => self.match_regex(subject, regex),
                [left, right] => evaluate_binary_test(left, operator, right),
                _ => None,
            },
        };
        self.count_if_unknown(ExitStatus::from_result(result))
    }

    /// Evaluates `[[ subject =~ regex ]]` and sets `BASH_REMATCH`.
    fn match_regex(&mut self, subject: &str, regex: &str) -> Option<bool> {
        self.state.variables.assign_values(
            MATCH_VARIABLE,
            create_scalar(widen_to_unknown(subject)),
            false,
        );
        // POSIX regular expressions have no `\d`, and C libraries differ in how they treat it.
        if has_unknown(subject) || has_unknown(regex) || regex.contains(r"\d") {
            return None;
        }
        // Cache the compiled regex: a loop uses the same one in each iteration.
        if self.regex.as_ref().is_none_or(|(source_text, _)| source_text != regex) {
            self.regex = Some((regex.into(), lazy_regex::compile_regex(regex, false).ok()?));
        }
        let found = self.regex.as_ref()?.1.captures(subject).ok()?;
        let groups = found.iter().flat_map(|found| found.iter());
        let groups = groups.map(|group| group.map_or("", |group| group.as_str()).to_owned());
        self.state.variables.assign_values(MATCH_VARIABLE, groups.collect(), false);
        Some(found.is_some())
    }

    fn evaluate_unary_test(&mut self, operator: &str, operand: &str) -> Option<bool> {
        if has_unknown(operand) {
            return None;
        }
        if let "-n" | "-z" = operator {
            return Some(operand.is_empty() == (operator == "-z"));
        }
        let (target, file_system) = (self.resolve_path(operand), self.runtime.get_file_system());
        let path = target
            .as_known()
            .filter(|path| !self.state.remote && !file_system.has_unknown_contents(path))?;
        let Some(kind) = file_system.get_file_type(path, !matches!(operator, "-L" | "-h")) else {
            // An unmodeled program earlier in the script may have created the file.
            return (!self.runtime.has_run_unmodeled_program()
                && !matches!(operator, "-t" | "-v" | "-o"))
            .then_some(false);
        };
        match operator {
            "-e" | "-a" | "-r" => Some(true),
            "-f" => Some(kind == FileType::File),
            "-d" => Some(kind == FileType::Directory),
            "-L" | "-h" => Some(kind == FileType::Symlink),
            "-s" => file_system
                .is_empty(path)
                .filter(|empty| !empty || !self.runtime.has_run_unmodeled_program())
                .map(|empty| !empty),
            _ => None,
        }
    }
}

fn evaluate_binary_test(left: &str, operator: &str, right: &str) -> Option<bool> {
    if has_unknown(left) || has_unknown(right) {
        return None;
    }
    let order = || Some(left.trim().parse::<i64>().ok()?.cmp(&right.trim().parse().ok()?));
    Some(match operator {
        "=" | "==" => left == right,
        "!=" => left != right,
        "-eq" => order()?.is_eq(),
        "-ne" => order()?.is_ne(),
        "-lt" => order()?.is_lt(),
        "-le" => order()?.is_le(),
        "-gt" => order()?.is_gt(),
        "-ge" => order()?.is_ge(),
        _ => return None,
    })
}
