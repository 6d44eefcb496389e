//! Translates the condition of an `if` or a `Where-Object` to a bash command whose exit status is
//! its result.

use super::{
    Command,
    argument::{Argument, Text},
    item,
};

/// A bash command whose exit status is unknown to the interpreter.
pub(super) const UNKNOWN_TEST: &str = "test -t 1";

/// Translates `if (…) {…} elseif (…) {…} else {…}`. An `else` on a new line is parsed as a separate
/// statement.
pub(super) fn translate_if(command: &Command) -> Option<String> {
    let (mut bash, mut rest) = (String::new(), &command.arguments[..]);
    loop {
        let word = rest.first().and_then(Argument::as_literal).map(str::to_lowercase);
        match (word.as_deref(), rest) {
            (Some("if" | "elseif"), [_, test, Argument::Block(body), more @ ..]) => {
                let keyword = if bash.is_empty() { "if" } else { "elif" };
                bash += &format!("{keyword} {}; then {body}\n", translate_operand(test));
                rest = more;
            }
            (Some("else"), [_, Argument::Block(body)]) if !bash.is_empty() => {
                return Some(format!("{bash}else {body}\nfi"));
            }
            (_, []) => return Some(bash + "fi"),
            _ => return None,
        }
    }
}

/// Translates `command` to a bash test, or returns `None` if it is not a supported condition.
pub(super) fn translate_condition(command: &Command) -> Option<String> {
    translate_expression(&command.arguments)
}

/// Translates `Where-Object Name -eq value`, in which `$_.` is implicit.
pub(super) fn translate_property_test(arguments: &[Argument]) -> String {
    let test = || {
        let [property, operator, value] = arguments else { return None };
        translate_comparison(&item::translate_property(property.as_literal()?)?, operator, value)
    };
    test().unwrap_or(UNKNOWN_TEST.into())
}

/// Translates `argument` to a test. An unsupported condition is still evaluated for its side
/// effects.
pub(super) fn translate_operand(argument: &Argument) -> String {
    match argument {
        Argument::Test(test) => format!("{{ {test}; }}"),
        _ => format!(
            "{{ {{ {}\n}} > /dev/null; {UNKNOWN_TEST}; }}",
            argument.as_script().unwrap_or(":")
        ),
    }
}

fn translate_expression(arguments: &[Argument]) -> Option<String> {
    let is = |argument: &Argument, word: &str| {
        argument.is_bare()
            && argument.as_literal().is_some_and(|text| text.eq_ignore_ascii_case(word))
    };
    let first = arguments.first()?;
    if let [constant] = arguments
        && (is(constant, "true") || is(constant, "false"))
    {
        return constant.as_literal().map(str::to_lowercase);
    }
    if first.is_command() && !["-not", "!", "test-path"].iter().any(|word| is(first, word)) {
        return None;
    }
    let side = |arguments: &[Argument]| {
        let unknown = || arguments.iter().map(translate_operand).collect::<Vec<_>>().join("; ");
        format!("{{ {}; }}", translate_expression(arguments).unwrap_or_else(unknown))
    };
    // `-and` and `-or` have equal precedence and are left-associative, as in bash.
    if let Some(index) = arguments.iter().position(|it| is(it, "-and") || is(it, "-or")) {
        let starts = arguments.iter().filter(|it| is(it, "-and") || is(it, "-or"));
        let operators = starts.map(|it| if is(it, "-and") { " && " } else { " || " });
        let sides = arguments[index + 1..].split(|it| is(it, "-and") || is(it, "-or"));
        let sides: Vec<_> = [&arguments[..index]].into_iter().chain(sides).collect();
        let joined = sides.iter().zip([""].into_iter().chain(operators));
        let is_complete = sides.iter().all(|side| !side.is_empty());
        return is_complete
            .then(|| joined.map(|(it, operator)| operator.to_owned() + &side(it)).collect());
    }
    match arguments {
        [Argument::Test(test)] => Some(test.clone()),
        [not, test] if is(not, "-not") || is(not, "!") => {
            Some(format!("! {}", translate_operand(test)))
        }
        [test, named @ .., path]
            if is(test, "test-path")
                && named.iter().all(|name| is(name, "-path") || is(name, "-literalpath")) =>
        {
            let [path] = &path.to_bash_paths()[..] else { return None };
            // A prefix longer than a drive letter names a provider, such as the registry.
            let is_plain =
                !path.contains(['*', '?']) && path.find(':').is_none_or(|colon| colon == 2);
            is_plain.then(|| format!("test -e {path}"))
        }
        // Only `$_` is compared, because other variables may change in unmodeled ways.
        [Argument::Values(left), operator, right]
            if let [left] = &left[..]
                && item::is_item(left) =>
        {
            translate_comparison(left, operator, right)
        }
        _ => None,
    }
}

/// Translates a comparison, which is case-insensitive in PowerShell.
fn translate_comparison(left: &Text, operator: &Argument, right: &Argument) -> Option<String> {
    let operator = operator.as_literal()?.to_lowercase();
    let (is_negated, test) = match operator.as_str() {
        "-eq" | "-in" => (false, r#"== "${ps_right,,}""#),
        "-ne" | "-notin" => (true, r#"== "${ps_right,,}""#),
        "-like" => (false, "== ${ps_right,,}"),
        "-notlike" => (true, "== ${ps_right,,}"),
        "-match" => (false, "=~ (?i)$ps_right"),
        "-notmatch" => (true, "=~ (?i)$ps_right"),
        _ => return None,
    };
    let compare = |right: &Text| {
        format!("{{ ps_right={}; [[ ${{ps_left,,}} {test} ]]; }}", right.to_bash_word(false, false))
    };
    let any = right.to_texts().iter().map(compare).collect::<Vec<_>>().join(" || ");
    let not = if is_negated { "! " } else { "" };
    Some(format!("{not}{{ ps_left={}; {any}; }}", left.to_bash_word(false, false)))
}
