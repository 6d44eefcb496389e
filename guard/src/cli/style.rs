//! ANSI styles. Print the results with `anstream`, which strips them for a pipe and under
//! `NO_COLOR`.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

fn apply_style(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Formats `text` in green.
pub fn format_success(text: impl Display) -> String {
    apply_style(AnsiColor::Green.on_default(), text)
}

/// Formats `text` in yellow.
pub fn format_warning(text: impl Display) -> String {
    apply_style(AnsiColor::Yellow.on_default(), text)
}

/// Formats `text` in red, for an error or a denial.
pub fn format_error(text: impl Display) -> String {
    apply_style(AnsiColor::Red.on_default(), text)
}

/// Formats `text` in bold, for a heading or an id.
pub fn format_bold(text: impl Display) -> String {
    apply_style(Style::new().bold(), text)
}
