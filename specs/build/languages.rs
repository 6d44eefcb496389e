//! Compiles `languages/`: one `LanguageSpec` for each file, and the method tables that all languages share.

use std::{collections::BTreeMap, fmt::Write};

use serde::Deserialize;

use crate::files;

/// Names, grouped by the value that they map to.
type NameGroups = BTreeMap<String, Vec<String>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Language {
    interpreters: Vec<String>,
    npm_interpreters: Vec<String>,
    argument_readers: Vec<String>,
    module_aliases: NameGroups,
    globals: NameGroups,
    functions: NameGroups,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Methods {
    path: NameGroups,
    value: NameGroups,
    taint: NameGroups,
    database: NameGroups,
}

pub fn generate_languages() -> String {
    let mut code = String::new();
    for (name, language) in files::read_spec_files::<Language>("languages") {
        let _ = writeln!(
            code,
            "/// The spec in `languages/{name}.toml`.\npub static {}: LanguageSpec = LanguageSpec {{ interpreters: &{:?}, \
             npm_interpreters: &{:?}, argument_readers: &{:?}, module_aliases: {}, globals: {}, functions: {} }};",
            name.to_uppercase(),
            language.interpreters,
            language.npm_interpreters,
            language.argument_readers,
            generate_table(&language.module_aliases, |module| format!("{module:?}")),
            generate_enum_table(&language.globals, "Global"),
            generate_enum_table(&language.functions, "Function"),
        );
    }
    for (_, methods) in files::read_spec_files::<Methods>("languages/shared") {
        for (name, enum_name, groups) in [
            ("path", "Function", &methods.path),
            ("value", "ValueMethod", &methods.value),
            ("taint", "TaintMethod", &methods.taint),
            ("database", "DatabaseMethod", &methods.database),
        ] {
            let _ = writeln!(
                code,
                "/// The methods in the table `[{name}]`.\npub static {}_METHODS: NameTable<{enum_name}> = {};",
                name.to_uppercase(),
                generate_enum_table(groups, enum_name),
            );
        }
    }
    code
}

fn generate_enum_table(groups: &NameGroups, enum_name: &str) -> String {
    generate_table(groups, |key| format!("{enum_name}::{}", files::to_variant_name(key)))
}

/// Generates a `NameTable` expression. `format_value` converts a key of `groups` to a Rust expression.
fn generate_table(groups: &NameGroups, format_value: impl Fn(&str) -> String) -> String {
    let mut entries = BTreeMap::new();
    for (key, names) in groups {
        for name in names {
            assert!(entries.insert(name, format_value(key)).is_none(), "`{name}` is listed twice");
        }
    }
    let entries: String =
        entries.iter().map(|(name, value)| format!("({name:?}, {value}),")).collect();
    format!("NameTable(&[{entries}])")
}
