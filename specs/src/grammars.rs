//! Option grammars, with which one parser distinguishes flags, values and operands for all
//! programs.

/// A program's options. Unlisted options are parsed as flags without a value.
#[derive(Debug)]
pub struct Grammar {
    /// The option syntax.
    pub style: Style,
    /// The options that take a value or that a rule queries.
    pub options: &'static [OptionSpec],
}

/// The option syntax of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Anywhere before `--`. Short options bundle, and long ones can be abbreviated.
    Gnu,
    /// Like `Gnu`, but the first operand ends the options, as in `sudo` and `env`.
    Leading,
    /// Like `Gnu`, with no abbreviations.
    Exact,
    /// Each option is a whole word with one dash or two, as in `terraform`.
    SingleDash,
}

/// One option.
#[derive(Debug)]
pub struct OptionSpec {
    /// The option's names, including their dashes.
    pub names: &'static [&'static str],
    /// Whether the option takes a value.
    pub value: Value,
}

/// Whether an option takes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// The option is a flag.
    None,
    /// The value is attached, or else is the next argument.
    Required,
    /// The value is optional and must be attached.
    Attached,
}

include!(concat!(env!("OUT_DIR"), "/grammars.rs"));
