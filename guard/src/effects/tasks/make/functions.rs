//! The text functions of GNU make that depend only on their arguments.

/// Splits `text` at each `separator` outside parentheses and braces.
pub(super) fn split_top_level(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    text.split(move |c| {
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && c == separator
    })
}

/// Returns the part of `word` that the `%` of `pattern` matches.
pub(super) fn match_stem<'a>(pattern: &str, word: &'a str) -> Option<&'a str> {
    match pattern.split_once('%') {
        Some((prefix, suffix)) => word.strip_prefix(prefix)?.strip_suffix(suffix),
        None => (pattern == word).then_some(""),
    }
}

/// Applies `map` to each word of `text`, and joins the results with spaces.
pub(super) fn map_words(text: &str, map: impl FnMut(&str) -> Option<String>) -> String {
    text.split_whitespace().filter_map(map).collect::<Vec<_>>().join(" ")
}

/// Evaluates the function `name` on expanded `arguments`. Returns `None` if it is not modeled.
pub(super) fn apply_text_function(name: &str, arguments: &[&str]) -> Option<String> {
    let find_file_name = |word: &str| word.rfind('/').map_or(0, |offset| offset + 1);
    let find_suffix = |word: &str| word.rfind('.').filter(|offset| *offset >= find_file_name(word));
    Some(match (name, arguments) {
        ("subst", [from, to, text]) if !from.is_empty() && to.len() < 4096 => {
            text.replace(from, to)
        }
        ("patsubst", [pattern, replacement, text]) => map_words(text, |word| {
            let stem = match_stem(pattern.trim(), word);
            Some(stem.map_or(word.into(), |stem| replacement.replacen('%', stem, 1)))
        }),
        ("strip", [text]) => map_words(text, |word| Some(word.into())),
        ("sort", [text]) => {
            let words: std::collections::BTreeSet<&str> = text.split_whitespace().collect();
            Vec::from_iter(words).join(" ")
        }
        ("findstring", [needle, text]) => if text.contains(needle) { needle } else { "" }.into(),
        ("filter" | "filter-out", [patterns, text]) => map_words(text, |word| {
            let is_match =
                patterns.split_whitespace().any(|pattern| match_stem(pattern, word).is_some());
            (is_match == (name == "filter")).then(|| word.into())
        }),
        ("word", [number, text]) => {
            let index = number.trim().parse::<usize>().ok()?.checked_sub(1)?;
            text.split_whitespace().nth(index).unwrap_or_default().into()
        }
        ("wordlist", [first, last, text]) => {
            let (first, last) = (first.trim().parse::<usize>().ok()?, last.trim().parse().ok()?);
            text.split_whitespace()
                .take(last)
                .skip(first.checked_sub(1)?)
                .collect::<Vec<_>>()
                .join(" ")
        }
        ("words", [text]) => text.split_whitespace().count().to_string(),
        ("firstword", [text]) => text.split_whitespace().next().unwrap_or_default().into(),
        ("lastword", [text]) => text.split_whitespace().next_back().unwrap_or_default().into(),
        ("dir", [text]) => map_words(text, |word| {
            Some(if word.contains('/') { &word[..find_file_name(word)] } else { "./" }.into())
        }),
        ("notdir", [text]) => map_words(text, |word| Some(word[find_file_name(word)..].into())),
        ("suffix", [text]) => map_words(text, |word| Some(word[find_suffix(word)?..].into())),
        ("basename", [text]) => {
            map_words(text, |word| Some(word[..find_suffix(word).unwrap_or(word.len())].into()))
        }
        ("addprefix", [prefix, text]) => map_words(text, |word| Some(format!("{prefix}{word}"))),
        ("addsuffix", [suffix, text]) => map_words(text, |word| Some(format!("{word}{suffix}"))),
        ("or", _) => arguments
            .iter()
            .map(|text| text.trim())
            .find(|text| !text.is_empty())
            .unwrap_or_default()
            .into(),
        _ => return None,
    })
}
