//! `cargo xtask damage-control FILE`: regenerates the digests by which the guard recognizes the
//! default entries of damage-control's `patterns.yaml`.
//!
//! That file has no licence that allows a copy, so the guard stores only a digest of each entry.

use std::{collections::BTreeMap, fmt::Write, fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_saphyr::Spanned;
use sha2::{Digest, Sha256};

const OUTPUT_FILE: &str = "guard/src/config/compat/damage_control/upstream_defaults.rs";
const TABLE_START: &str = "const DIGESTS: &[u64] = &[\n";
const TABLE_END: &str = "];\n";

/// Patterns that contain one of these stay in force, since no built-in rule replaces them.
const RETAINED_PATTERNS: [&str; 2] = [r"777\b", r"docker\s+rmi"];

/// Options of `cargo xtask damage-control`.
#[derive(clap::Args)]
pub struct Options {
    /// The unmodified patterns.yaml of damage-control
    file: PathBuf,
    /// Fail if the committed table differs, instead of rewriting it
    #[arg(long)]
    check: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PatternsFile {
    bash_tool_patterns: Vec<Spanned<Pattern>>,
    zero_access_paths: Vec<Spanned<String>>,
    read_only_paths: Vec<Spanned<String>>,
    no_delete_paths: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
struct Pattern {
    pattern: String,
    #[serde(default)]
    ask: bool,
}

pub fn run_task(options: &Options) -> Result<()> {
    let input = options.file.display();
    let yaml = fs::read_to_string(&options.file).with_context(|| format!("cannot read {input}"))?;
    let table = render_table(&yaml).with_context(|| format!("cannot parse {input}"))?;
    let output_path = crate::get_workspace_root().join(OUTPUT_FILE);
    let source = fs::read_to_string(&output_path).context(OUTPUT_FILE)?;
    let (prefix, rest) = source.split_once(TABLE_START).context("DIGESTS is not defined")?;
    let (committed_table, suffix) = rest.split_once(TABLE_END).context("DIGESTS has no end")?;
    if options.check {
        ensure!(committed_table == table, "{OUTPUT_FILE} does not match {input}");
        println!("{} digests match {input}", table.lines().count());
    } else {
        fs::write(output_path, [prefix, TABLE_START, &table, TABLE_END, suffix].concat())?;
    }
    Ok(())
}

/// Returns one Rust line for each entry of `yaml`, sorted by digest, with its kind and line number.
fn render_table(yaml: &str) -> Result<String> {
    let file: PatternsFile = serde_saphyr::from_str(yaml)?;
    let mut entries = Vec::new();
    for Spanned { value, referenced, .. } in file.bash_tool_patterns {
        if !RETAINED_PATTERNS.iter().any(|text| value.pattern.contains(text)) {
            entries.push((if value.ask { "ask" } else { "deny" }, value.pattern, referenced));
        }
    }
    for (kind, paths) in [
        ("zeroAccessPaths", file.zero_access_paths),
        ("readOnlyPaths", file.read_only_paths),
        ("noDeletePaths", file.no_delete_paths),
    ] {
        entries.extend(paths.into_iter().map(|path| (kind, path.value, path.referenced)));
    }
    let mut rows = BTreeMap::new();
    for (kind, text, location) in entries {
        let hash = Sha256::digest(format!("{kind} {text}"));
        rows.insert(u64::from_be_bytes(hash[..8].try_into()?), (kind, location.line()));
    }
    let mut table = String::new();
    for (digest, (kind, line_number)) in rows {
        writeln!(table, "    {digest:#018x}, // line {line_number}: {kind}")?;
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn table_has_digest_and_line_of_each_replaced_entry() {
        let yaml = "bashToolPatterns:\n  - pattern: ship\n    ask: true\n  - pattern: chmod 777\\b\n\
                    zeroAccessPaths: []\nreadOnlyPaths: []\nnoDeletePaths: []\n";
        // From `printf 'ask ship' | sha256sum`.
        assert_eq!(render_table(yaml).unwrap(), "    0x306b8496cc8010b4, // line 2: ask\n");
    }
}
