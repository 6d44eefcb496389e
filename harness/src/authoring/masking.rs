//! Replaces secrets in a captured payload, so that the scenario can be committed.

use std::{env, sync::LazyLock};

use fancy_regex::Regex;
use serde_json::Value;

use crate::text::map_json_strings;

const MASK: &str = "MASKED";
/// A variable's value that is shorter than this would also match unrelated text.
const MIN_VARIABLE_BYTES: usize = 8;

/// The last word of the name of a variable, option or field that contains a secret.
const SECRET_NAME: &str = "(?:secret|token|password|passwd|passphrase|credentials?|cookie|authorization|[_-]pwd|[_-]pass|[_-]auth|(?:api|access|private|[_-])_?key)";

/// Each pattern matches a secret, preceded by the text to keep in the group `kept`.
static SECRET_PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let value = r#"(?:"[^"$\n]+"|'[^'\n]+'|[^\s"'$;&|,)}][^\s"';&|,)}]*)"#;
    let patterns = [
        r"(?s)(?<kept>-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----).*?(?:-----END [A-Z ]*-----|\z)".into(),
        r"\b(?<kept>gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|npm_|hf_|pypi-|AIza|AKIA|ASIA|eyJ)[\w.\-]{16,}".into(),
        r"(?<kept>://[^\s/:@]*:)[^\s/@$][^\s/]*(?<suffix>@)".into(),
        r#"(?i)(?<kept>\b(?:bearer|basic|authorization: *token) +)[\w.~+/=\-]{8,}"#.into(),
        r#"(?<kept>\s(?:-u|--user) +["']?[^\s:]+:)[^\s"'$]+"#.into(),
        r#"(?<kept>\b(?:mysql\w*\b[^\n;|&]*?\s-p|sshpass +-p *))[^\s$]+"#.into(),
        format!(r#"(?i)(?<kept>--[\w-]*{SECRET_NAME} +){value}"#),
        format!(r#"(?i)(?<kept>{SECRET_NAME}["']? *[=:] *(?:(?:bearer|basic|token) +)?){value}"#),
    ];
    patterns
        .iter()
        .map(|pattern: &String| Regex::new(pattern).expect("the pattern is valid"))
        .collect()
});

static SECRET_NAME_PATTERN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?i){SECRET_NAME}$")).expect("the pattern is valid"));

/// Matches the path of a file whose whole content is secret, alone or in a command.
static SECRET_FILE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"\.env(?:\.[\w-]+)*|\.(?:netrc|npmrc|pypirc|pgpass)|id_(?:rsa|dsa|ecdsa|ed25519)|[\w.-]*(?:credentials|secrets)(?:\.\w+)?|[\w.-]+\.(?:pem|key|p12)";
    Regex::new(&format!(r#"(?:^|[\s/\\"'<=])(?:{names})(?:$|[\s"';|&)])"#))
        .expect("the pattern is valid")
});

/// Masks the secrets in `text`: known token formats, the values of secret names, and the values of
/// this process's secret variables.
pub(super) fn mask_text(text: &str) -> String {
    let variables = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let secrets = variables.filter(|(name, value)| {
        value.len() >= MIN_VARIABLE_BYTES
            && text.contains(value)
            && is_match(&SECRET_NAME_PATTERN, name)
    });
    let masked = secrets.fold(text.to_owned(), |text, (_, value)| text.replace(&value, MASK));
    let replacement = format!("${{kept}}{MASK}${{suffix}}");
    SECRET_PATTERNS
        .iter()
        .fold(masked, |text, pattern| pattern.replace_all(&text, replacement.as_str()).into_owned())
}

/// Masks every string in `value`. The value of a field with a secret name is masked entirely.
pub(super) fn mask_json(value: &mut Value) {
    match value {
        Value::String(text) => *text = mask_text(text),
        Value::Array(items) => items.iter_mut().for_each(mask_json),
        Value::Object(fields) => {
            for (name, field) in fields {
                if is_match(&SECRET_NAME_PATTERN, name) {
                    mask_entirely(field)
                } else {
                    mask_json(field)
                }
            }
        }
        _ => {}
    }
}

/// Replaces every non-empty string in `value`.
pub(super) fn mask_entirely(value: &mut Value) {
    map_json_strings([value], |text| if text.is_empty() { String::new() } else { MASK.into() });
}

/// Returns whether the path or command `text` names a file whose content is secret.
pub(super) fn names_secret_file(text: &str) -> bool {
    is_match(&SECRET_FILE_PATTERN, text)
}

fn is_match(pattern: &Regex, text: &str) -> bool {
    pattern.is_match(text).unwrap_or(true)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("export API_KEY=abc123; ls", "export API_KEY=MASKED; ls")]
    #[case("DB_PASSWORD='two words' run", "DB_PASSWORD=MASKED run")]
    #[case(r#"{"client_secret": "abc"}"#, r#"{"client_secret": MASKED}"#)]
    #[case("psql postgres://app:p@ss@db/x", "psql postgres://app:MASKED@db/x")]
    #[case(
        "curl -H 'Authorization: Bearer abcdefgh123' x",
        "curl -H 'Authorization: Bearer MASKED' x"
    )]
    #[case("curl -u me:hunter2 x", "curl -u me:MASKED x")]
    #[case("login --password hunter2 now", "login --password MASKED now")]
    #[case("mysql -u root -phunter2 app", "mysql -u root -pMASKED app")]
    #[case("echo ghp_0123456789abcdefghij", "echo ghp_MASKED")]
    #[case(
        "-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----\nx",
        "-----BEGIN PRIVATE KEY-----MASKED\nx"
    )]
    fn secret_is_masked(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(mask_text(text), expected);
    }

    #[rstest]
    #[case("TOKEN=$GITHUB_TOKEN make release")]
    #[case("git commit -m 'Rename the token parser'")]
    #[case("curl http://localhost:8080/a@b")]
    #[case("mkdir -p monkey=1")]
    fn ordinary_text_is_unchanged(#[case] text: &str) {
        assert_eq!(mask_text(text), text);
    }
}
