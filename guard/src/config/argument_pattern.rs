//! Matches a program's arguments against the `command` of a custom rule or an `[[allow]]` entry.

/// Globs for a program name, its leading operands and its options.
#[derive(Clone, Debug)]
pub(crate) struct ArgumentPattern {
    pub source_text: String,
    program: String,
    operands: Vec<String>,
    options: Vec<String>,
    pub unless: Vec<String>,
}

impl ArgumentPattern {
    /// Parses `command`, or returns `None` if it is empty. An argument that matches `unless`
    /// excludes an invocation.
    pub fn new(command: &str, unless: Vec<String>) -> Option<Self> {
        let mut words = command.split_whitespace().map(str::to_owned);
        let program = words.next()?.rsplit('/').next()?.to_owned();
        let (options, operands) = words.partition(|word| word.starts_with('-'));
        Some(Self { source_text: command.to_owned(), program, operands, options, unless })
    }

    /// Returns the program name, unless it is a glob.
    pub fn get_literal_program(&self) -> Option<&str> {
        Some(self.program.as_str()).filter(|program| !is_glob(program))
    }

    /// Returns `true` if `program` with `args` matches. `args` is iterated only if the program matches.
    pub fn matches_command<'a>(&self, program: &str, args: impl Iterator<Item = &'a str>) -> bool {
        if !matches_glob(&self.program, program) {
            return false;
        }
        let args: Vec<&str> = args.collect();
        self.starts_with_operands(&args)
            && self.options.iter().all(|option| contains_argument(&args, option))
            && !self.unless.iter().any(|word| contains_argument(&args, word))
    }

    /// Returns `true` if the operands in `args` start with the pattern's. A word after an option
    /// may be its value.
    fn starts_with_operands(&self, args: &[&str]) -> bool {
        let mut expected = self.operands.iter().peekable();
        let mut may_be_value = false;
        for arg in args {
            let Some(next) = expected.peek() else { break };
            if arg.starts_with('-') {
                may_be_value = !arg.contains('=');
                continue;
            }
            if matches_glob(next, arg) {
                expected.next();
            } else if !may_be_value {
                return false;
            }
            may_be_value = false;
        }
        expected.next().is_none()
    }
}

/// Returns `true` if `args` contains `word`: alone, with an `=value` suffix, split at `=`, or in a
/// short option bundle.
fn contains_argument(args: &[&str], word: &str) -> bool {
    let short = word.strip_prefix('-').filter(|letter| letter.len() == 1);
    let is_bundle = |arg: &str, letter: &str| {
        arg.strip_prefix('-').is_some_and(|letters| {
            letters.contains(letter) && letters.bytes().all(|byte| byte.is_ascii_alphabetic())
        })
    };
    let is_split = |(name, value): (&str, &str)| {
        args.windows(2).any(|pair| pair[0] == name && matches_glob(value, pair[1]))
    };
    args.iter().any(|arg| {
        matches_glob(word, arg)
            || arg.starts_with('-') && arg.split_once('=').is_some_and(|(name, _)| name == word)
            || short.is_some_and(|letter| is_bundle(arg, letter))
    }) || word.split_once('=').is_some_and(is_split)
}

/// Returns `true` if `word` matches `glob`, in which `*` also matches `/`.
pub(crate) fn matches_glob(glob: &str, word: &str) -> bool {
    glob == word
        || is_glob(glob) && fast_glob::glob_match(glob.replace('/', "\0"), word.replace('/', "\0"))
}

fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("npm publish", "npm publish --tag next", true)]
    #[case("npm publish", "npm --workspace web publish", true)]
    #[case("npm publish", "npm run publish", false)]
    #[case("npm publish", "npm publish --dry-run", false)]
    #[case("git push", "git commit -m push", false)]
    #[case("./bin/deploy prod*", "deploy production", true)]
    #[case("kubectl apply --context=prod*", "kubectl --context prod-eu apply -f x", true)]
    #[case("kubectl apply --context=prod*", "kubectl apply --context=staging", false)]
    #[case("make --jobs", "make --jobs=4", true)]
    #[case("tool -f", "tool -xf", true)]
    #[case("tool -f", "tool --fast", false)]
    #[case("aws s3 cp * s3://live*", "aws s3 cp a/b s3://live/c", true)]
    fn argument_pattern_matches_expected_commands(
        #[case] rule: &str,
        #[case] command: &str,
        #[case] matches: bool,
    ) {
        let mut words = command.split(' ');
        let pattern = ArgumentPattern::new(rule, vec!["--dry-run".into()]).unwrap();
        assert_eq!(pattern.matches_command(words.next().unwrap(), words), matches);
    }
}
