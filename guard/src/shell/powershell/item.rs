//! The pipeline item `$_` and its properties.

use super::argument::{Part, Text};

/// The bash expansion for `$_`.
pub(super) const ITEM: &str = "\"$ps__\"";

/// Translates the property `name` of the file `$_`.
pub(super) fn translate_property(name: &str) -> Option<Text> {
    let bash = match name.to_lowercase().as_str() {
        "fullname" | "path" => ITEM,
        "name" => "\"${ps__##*/}\"",
        "extension" => "\".${ps__##*.}\"",
        _ => return None,
    };
    Some(Text { parts: vec![Part::Expansion(bash.into())], is_bare: false })
}

/// Returns whether `text` is `$_` or one of its properties.
pub(super) fn is_item(text: &Text) -> bool {
    matches!(&text.parts[..], [Part::Expansion(bash)] if bash.contains("ps__"))
}
