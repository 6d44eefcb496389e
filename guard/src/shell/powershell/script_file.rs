//! Binds the arguments of a `.ps1` file to its `param(…)` block.

use super::parser::Parser;

/// One entry of a `param(…)` block.
struct Parameter<'a> {
    name: &'a str,
    /// The default value, as PowerShell text.
    default: Option<&'a str>,
    is_switch: bool,
}

/// Translates the script `text`, which is in `directory` and is called with `arguments`, to bash.
pub fn translate_script_file(text: &str, directory: &str, arguments: &[&str]) -> String {
    let (parameters, body) = split_parameter_block(text).unwrap_or((Vec::new(), text));
    let mut values: Vec<Option<&str>> = vec![None; parameters.len()];
    let mut positional = Vec::new();
    let mut words = arguments.iter().copied();
    while let Some(word) = words.next() {
        let prefix = word.strip_prefix('-').map(str::to_lowercase);
        let is_named = |parameter: &Parameter| {
            prefix.as_ref().is_some_and(|prefix| parameter.name.to_lowercase().starts_with(prefix))
        };
        match parameters.iter().position(is_named) {
            Some(index) if parameters[index].is_switch => values[index] = Some(word),
            Some(index) => values[index] = words.next(),
            None => positional.push(word),
        }
    }
    let mut prelude = format!("$PSScriptRoot = {}\n", quote_literal(directory));
    let (mut positional, mut switches) = (positional.into_iter(), Vec::new());
    for (parameter, value) in parameters.iter().zip(values) {
        if parameter.is_switch {
            switches.push((parameter.name.to_lowercase(), value.is_some()));
        } else if let Some(value) = value
            .or_else(|| positional.next())
            .map(quote_literal)
            .or(parameter.default.map(Into::into))
        {
            prelude += &format!("${} = {value}\n", parameter.name);
        }
    }
    let rest: Vec<String> = positional.map(quote_literal).collect();
    let mut body = body.to_owned();
    for (index, value) in rest.iter().enumerate() {
        prelude += &format!("$args_{index} = {value}\n");
        body = body.replace(&format!("$args[{index}]"), &format!("$args_{index}"));
    }
    if !rest.is_empty() {
        prelude += &format!("$args = {}\n", rest.join(", "));
    }
    let script = prelude + &body;
    let mut parser = Parser::new(&script, 0);
    parser.switches.extend(switches);
    parser.parse_script(None)
}

fn quote_literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// Returns the parameters of the script `text` and the text after their block.
fn split_parameter_block(text: &str) -> Option<(Vec<Parameter<'_>>, &str)> {
    let lowercase = text.to_ascii_lowercase();
    let mut offsets = lowercase.match_indices("param").map(|(offset, _)| offset);
    // The script's own block precedes every brace; a later one belongs to a function.
    let block = offsets.find_map(|offset| {
        let preceding = text[..offset].rsplit("#>").next()?;
        let is_first =
            preceding.lines().all(|line| line.trim_start().starts_with('#') || !line.contains('{'));
        text[offset + "param".len()..].trim_start().strip_prefix('(').filter(|_| is_first)
    })?;
    let (block, body) = block.split_once(create_top_level_matcher(')'))?;
    let parameters = block.split(create_top_level_matcher(',')).filter_map(|entry| {
        let (attributes, declaration) = entry.split_once(create_top_level_matcher('$'))?;
        let name = declaration.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        let default = declaration.split_once('=').map(|(_, default)| default.trim());
        Some(Parameter { name, default, is_switch: attributes.to_lowercase().contains("[switch]") })
    });
    Some((parameters.collect(), body))
}

/// Returns a stateful predicate that matches `delimiter` outside brackets and parentheses.
fn create_top_level_matcher(delimiter: char) -> impl FnMut(char) -> bool {
    let mut depth = 0_usize;
    move |c| {
        let is_match = depth == 0 && c == delimiter;
        depth = (depth + usize::from(c == '(' || c == '['))
            .saturating_sub(usize::from(c == ')' || c == ']'));
        is_match
    }
}
