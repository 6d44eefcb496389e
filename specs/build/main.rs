//! Compiles the TOML specs into static tables, so that the hook parses none of them when it starts.

mod files;
mod grammars;
mod languages;
mod lists;
mod paths;
mod programs;
mod requirements;
mod rules;
mod tools;

use std::{env, fs, path::Path};

fn main() {
    let output_directory = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    let tables = [
        ("requirements.rs", requirements::generate_table()),
        ("rules.rs", rules::generate_table()),
        ("paths.rs", paths::generate_table()),
        ("lists.rs", lists::generate_lists()),
        ("grammars.rs", grammars::generate_grammars()),
        ("languages.rs", languages::generate_languages()),
        ("tools.rs", tools::generate_tools()),
        ("programs.rs", programs::generate_programs()),
    ];
    for (name, code) in tables {
        fs::write(Path::new(&output_directory).join(name), code).expect("OUT_DIR is writable");
    }
}
