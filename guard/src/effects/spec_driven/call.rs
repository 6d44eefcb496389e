//! An invocation of a program that has a spec, resolved to the spec of its innermost subcommand.

use hookspec_specs::{
    Grammar, Style,
    programs::{self, ProgramSpec},
};

use crate::{
    effects::{Effect, ProgramContext, options::Options},
    model::symbolic_string::SymbolicString,
    shell::interpreter::Invocation,
};

/// Maximum nesting depth of subcommand specs.
pub(super) const MAX_SUBCOMMAND_DEPTH: usize = 4;

/// A program's arguments, parsed with the grammar of its spec.
pub(super) struct Call<'a> {
    pub spec: &'static ProgramSpec,
    pub invocation: &'a Invocation,
    pub context: &'a dyn ProgramContext,
    /// The options given before the subcommand, or before a wrapper's own operands.
    outer: Vec<Options>,
    options: Options,
}

impl<'a> Call<'a> {
    pub fn new(
        mut spec: &'static ProgramSpec,
        invocation: &'a Invocation,
        context: &'a dyn ProgramContext,
    ) -> Self {
        let mut outer = Vec::new();
        let mut args = invocation.args.as_slice();
        while spec.has_subcommands && outer.len() < MAX_SUBCOMMAND_DEPTH {
            let before = Options::parse(&Grammar { style: Style::Leading, ..spec.grammar }, args);
            let Some((subcommand, words)) = find_subcommand(spec, &before) else { break };
            args = &args[args.len() - before.operands.len() + words..];
            spec = subcommand;
            outer.push(before);
        }
        let mut options = Options::parse(&spec.grammar, args);
        // Options may follow a wrapper's own operands, as in `ssh host -t top` and `flock file -c make`.
        if let Some(wrapper) = spec.wrapper.as_ref().filter(|wrapper| wrapper.skip > 0) {
            let rest = options.operands.get(wrapper.skip..).unwrap_or_default();
            let after = Options::parse(&spec.grammar, rest);
            outer.push(std::mem::replace(&mut options, after));
        }
        Self { spec, invocation, context, outer, options }
    }

    /// Creates the call that represents an HTTP request. `body` is the value of its option `--data`.
    pub fn from_request(
        spec: &'static ProgramSpec,
        operands: Vec<SymbolicString>,
        body: &str,
        invocation: &'a Invocation,
        context: &'a dyn ProgramContext,
    ) -> Self {
        let mut options =
            Options::parse(&spec.grammar, &[SymbolicString::new(format!("--data={body}"))]);
        options.operands = operands;
        Self { spec, invocation, context, outer: Vec::new(), options }
    }

    pub fn operands(&self) -> &[SymbolicString] {
        &self.options.operands
    }

    /// Returns the operands after `--`, if it is present.
    pub fn get_operands_after_separator(&self) -> Option<&[SymbolicString]> {
        self.operands().get(self.options.separator?..)
    }

    /// Returns the operand that a wrapper skips, and the unparsed arguments after it.
    pub fn split_skipped_operand(&self) -> Option<(&SymbolicString, &[SymbolicString])> {
        self.outer.last()?.operands.split_first()
    }

    /// Reads the file that `word` names. Returns `None` for a remote invocation.
    pub fn read_file(&self, word: &SymbolicString) -> Option<String> {
        if self.invocation.remote {
            None
        } else {
            self.context.read_file(&self.invocation.resolve_path(word))
        }
    }

    /// Returns the effect of uploading the file `word`, where `-` is stdin.
    pub fn build_send_effect(&self, word: &SymbolicString) -> Option<Effect> {
        match word.as_symbolic() {
            "" => None,
            "-" => Some(Effect::SendInput),
            _ => Some(Effect::Send(self.invocation.resolve_path(word))),
        }
    }

    fn iter_option_levels(&self) -> impl Iterator<Item = &Options> {
        self.outer.iter().chain([&self.options])
    }

    /// Whether one of `names` is present and not disabled by its value, as in `--dry-run=none`.
    pub fn has_option(&self, names: &[&str]) -> bool {
        let is_off = |value: &SymbolicString| {
            ["false", "none", "0"].iter().any(|off| value.as_symbolic().eq_ignore_ascii_case(off))
        };
        self.iter_option_levels().any(|options| {
            names
                .iter()
                .any(|name| options.has(name) && !options.get_value(name).is_some_and(is_off))
        })
    }

    pub fn is_dry_run(&self) -> bool {
        self.has_option(&["--dry-run", "--dryrun", "-dry-run"])
    }

    /// Returns every value of the options in `names`.
    pub fn get_values<'b>(
        &'b self,
        names: &'b [&'b str],
    ) -> impl Iterator<Item = &'b SymbolicString> {
        self.iter_option_levels()
            .flat_map(move |options| names.iter().flat_map(move |name| options.get_values(name)))
    }

    /// Whether the call only requests help or the version.
    pub fn is_help_request(&self) -> bool {
        let args = &self.invocation.args;
        // A program in which `-h` means "host" or "halt" lists it in its grammar.
        let short_help = args.iter().any(|word| word.equals_literal("-h"))
            && self.has_option(&["-h"])
            && !self.spec.grammar.options.iter().any(|option| option.names.contains(&"-h"));
        short_help
            || self.has_option(&["--help", "-help"])
            || matches!(args.as_slice(), [only] if only.equals_literal("--version"))
            || self.spec.wrapper.is_none()
                && args.first().is_some_and(|first| first.equals_literal("help"))
    }

    /// Formats the command name and its first `count` operands.
    pub fn format_command(&self, count: usize) -> String {
        let operands = self.operands()[..count].iter().filter_map(SymbolicString::as_literal);
        [self.spec.name].into_iter().chain(operands).collect::<Vec<_>>().join(" ")
    }
}

/// Returns the spec of the subcommand that the first operands name, and the number of those
/// operands.
fn find_subcommand(spec: &ProgramSpec, options: &Options) -> Option<(&'static ProgramSpec, usize)> {
    let name = format!("{} {}", spec.name, options.get_operand(0)?);
    let longer =
        options.get_operand(1).and_then(|next| programs::find_program(&format!("{name} {next}")));
    longer.map(|found| (found, 2)).or_else(|| Some((programs::find_program(&name)?, 1)))
}
