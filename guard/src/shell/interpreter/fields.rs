//! Accumulates the fields that one word expands to.

use crate::shell::pattern;

#[derive(Default)]
pub(super) struct Fields {
    pub completed: Vec<Field>,
    pub current: Option<Field>,
    /// Whether whitespace ended the last field. A following separator such as `,` then adds no
    /// empty field.
    after_whitespace: bool,
}

#[derive(Default)]
pub(super) struct Field {
    pub text: String,
    /// The text with its quoted characters escaped. Set once the field contains an unquoted
    /// wildcard.
    pub glob: Option<String>,
}

impl Field {
    /// Converts the field to a pattern in which quoted characters are literal.
    pub fn into_pattern(self) -> String {
        self.glob.unwrap_or_else(|| {
            let mut escaped = String::new();
            pattern::push_escaped(&mut escaped, &self.text);
            escaped
        })
    }
}

impl Fields {
    pub fn push_text(&mut self, text: &str, quoted: bool) {
        if text.is_empty() && !quoted {
            return;
        }
        self.after_whitespace = false;
        let field = self.current.get_or_insert_default();
        if field.glob.is_none() && !quoted && text.contains(['*', '?', '[', '(']) {
            pattern::push_escaped(field.glob.insert(String::new()), &field.text);
        }
        match &mut field.glob {
            Some(glob) if quoted => pattern::push_escaped(glob, text),
            Some(glob) => glob.push_str(text),
            None => {}
        }
        field.text.push_str(text);
    }

    pub fn end_field(&mut self) {
        self.completed.extend(self.current.take());
    }

    /// Appends the unquoted `value`, splitting it at `separators`.
    pub fn push_split(&mut self, value: &str, separators: &str) {
        for piece in value.split_inclusive(|c| separators.contains(c)) {
            let separator = piece.chars().next_back().filter(|c| separators.contains(*c));
            self.push_text(&piece[..piece.len() - separator.map_or(0, char::len_utf8)], false);
            match separator {
                None => continue,
                Some(' ' | '\t' | '\n') => self.after_whitespace |= self.current.is_some(),
                Some(_) if self.after_whitespace => self.after_whitespace = false,
                Some(_) => self.push_text("", true),
            }
            self.end_field();
        }
    }
}
