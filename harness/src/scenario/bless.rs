//! Rewrites expected text in scenario files. Everything else in a file stays byte for byte.

use std::{collections::BTreeMap, fs, ops::Range, path::Path};

use serde::Deserialize;
use toml::Spanned;

use crate::{
    error::{Error, PathContext, Result},
    source_file::SourceFile,
};

/// Identifies one expected string of a step.
#[derive(Clone, Debug)]
pub(crate) enum TextAssertion {
    Message(usize),
    Stdout(usize),
    Stderr(usize),
    Json(String),
}

/// A replacement for one expected string.
#[derive(Debug)]
pub(crate) struct Correction {
    /// The scenario file's path.
    pub(crate) location: String,
    pub(crate) case_name: String,
    pub(crate) step_index: usize,
    pub(crate) assertion: TextAssertion,
    pub(crate) text: String,
}

/// The positions of the expected strings in a file, a case or a step.
#[derive(Default, Deserialize)]
#[serde(default)]
struct TextSpans {
    name: String,
    case: Vec<TextSpans>,
    step: Vec<TextSpans>,
    message: Vec<Spanned<String>>,
    stdout: Vec<Spanned<String>>,
    stderr: Vec<Spanned<String>>,
    json: BTreeMap<String, Spanned<toml::Value>>,
}

impl TextSpans {
    fn find_span(&self, correction: &Correction) -> Option<Range<usize>> {
        let case = self.case.iter().find(|case| case.name == correction.case_name)?;
        let step = case.step.get(correction.step_index).unwrap_or(case);
        match &correction.assertion {
            TextAssertion::Message(index) => step.message.get(*index).map(Spanned::span),
            TextAssertion::Stdout(index) => step.stdout.get(*index).map(Spanned::span),
            TextAssertion::Stderr(index) => step.stderr.get(*index).map(Spanned::span),
            TextAssertion::Json(pointer) => step.json.get(pointer).map(Spanned::span),
        }
    }
}

/// Applies `corrections` to their files, and returns the paths of those files.
pub(crate) fn write_corrections(corrections: &[Correction]) -> Result<Vec<String>> {
    let mut by_file: BTreeMap<&str, Vec<&Correction>> = BTreeMap::new();
    for correction in corrections {
        by_file.entry(&correction.location).or_default().push(correction);
    }
    for (location, corrections) in &by_file {
        rewrite_file(Path::new(location), corrections)?;
    }
    Ok(by_file.into_keys().map(String::from).collect())
}

fn rewrite_file(path: &Path, corrections: &[&Correction]) -> Result<()> {
    // The original text is edited, so that a byte order mark and CRLF line endings are preserved.
    let mut text = fs::read_to_string(path).with_path(path)?;
    let source = SourceFile::new(path.display().to_string(), text.as_bytes())?;
    let changed_error =
        || Error::from(source.diagnose_at(0, "cannot bless: the file changed during the run"));
    let spans: TextSpans = toml::from_str(&text).map_err(|_| changed_error())?;
    let edits =
        corrections.iter().map(|correction| Some((spans.find_span(correction)?, &correction.text)));
    let mut edits = edits.collect::<Option<Vec<_>>>().ok_or_else(changed_error)?;
    edits.sort_by_key(|(span, _)| span.start);
    for (span, replacement) in edits.into_iter().rev() {
        // A JSON string is a valid single-line TOML string, except that TOML also escapes DEL.
        let quoted =
            serde_json::Value::from(replacement.as_str()).to_string().replace('\x7f', "\\u007f");
        text.replace_range(span, &quoted);
    }
    fs::write(path, text).with_path(path)
}
