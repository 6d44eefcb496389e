//! Lowers a word such as `NAME=value` to an [`Assignment`].

use rable::Node;

use super::{
    Lowerer,
    source_text::{get_source_text, mark_tilde, parse_words, take_name},
};
use crate::shell::syntax::{Assignment, AssignmentValue, Word, WordPart};

impl Lowerer {
    pub(super) fn lower_assignment(self, node: Node) -> Assignment {
        let (left, right) = get_source_text(&node).split_once('=').unwrap_or_default();
        let name = left.split(['[', '+']).next().unwrap_or_default().to_owned();
        let append = left.ends_with('+');
        let value = if let Some((index, value)) =
            self.split_subscript(&get_source_text(&node)[name.len()..])
        {
            AssignmentValue::Element(index, value)
        } else if let Some(list) = right.strip_circumfix('(', ')') {
            AssignmentValue::Array(match parse_words(list) {
                Some(words) => {
                    words.into_iter().map(|node| self.descend().lower_array_element(node)).collect()
                }
                None => {
                    vec![
                        (None, self.descend().parse_quoted_text(list)),
                        (None, vec![WordPart::Unknown]),
                    ]
                }
            })
        } else {
            let mut word = self.lower_word_without_tilde(node);
            take_name(&mut word);
            mark_tilde(&mut word);
            AssignmentValue::Scalar(word)
        };
        Assignment { name, append, value }
    }

    fn lower_array_element(self, node: Node) -> (Option<Word>, Word) {
        self.split_subscript(get_source_text(&node))
            .map_or_else(|| (None, self.lower_word(node)), |(index, value)| (Some(index), value))
    }

    /// Parses `[index]=value` into the index and the value.
    fn split_subscript(self, text: &str) -> Option<(Word, Word)> {
        let text = text.strip_prefix('[')?;
        let (index, value) = text.split_once("]=").or_else(|| text.split_once("]+="))?;
        let mut value = self.descend().parse_unquoted_text(value);
        mark_tilde(&mut value);
        Some((self.descend().parse_unquoted_text(index), value))
    }
}
