//! The simulated standard input.

use std::rc::Rc;

/// The contents of standard input and the read position.
#[derive(Clone)]
pub(super) struct Input {
    text: Rc<String>,
    offset: usize,
    /// Whether the text is a here-document. In other input, both newline and NUL terminate a
    /// record.
    is_heredoc: bool,
}

impl Input {
    pub fn new(text: String) -> Self {
        Self { text: text.into(), offset: 0, is_heredoc: false }
    }

    pub fn from_heredoc(text: String) -> Self {
        Self { is_heredoc: true, ..Self::new(text) }
    }

    pub fn get_unread(&self) -> &str {
        &self.text[self.offset..]
    }

    /// Consumes the text up to the next `end`. Returns it, and whether the delimiter was present.
    pub fn read_record(&mut self, end: char) -> Option<(String, bool)> {
        let end =
            if matches!(end, '\0' | '\n') && !self.is_heredoc { ['\0', '\n'] } else { [end; 2] };
        let record = self.get_unread().split_inclusive(end).next()?.to_owned();
        self.offset += record.len();
        Some(record.strip_suffix(end).map_or((record.clone(), false), |text| (text.into(), true)))
    }
}
