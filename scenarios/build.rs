//! Lists every `.toml` file under `suite/` and `levels/`, so that a new scenario needs no registration.

use std::{env, fmt::Write, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    write_file_table("suite")?;
    write_file_table("levels")
}

/// Writes `DIRECTORY_NAME.rs`, a slice of the path and contents of each file under `directory_name`.
fn write_file_table(directory_name: &str) -> io::Result<()> {
    println!("cargo::rerun-if-changed={directory_name}");
    let get_directory = |name| PathBuf::from(env::var_os(name).expect("cargo sets this"));
    let root = get_directory("CARGO_MANIFEST_DIR").join(directory_name);
    let mut table = String::from("&[\n");
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            let name = path.strip_prefix(&root).expect("the entry is under the root");
            let name = name.to_string_lossy().replace('\\', "/");
            writeln!(table, "({name:?}, include_bytes!({path:?})),")
                .expect("writing to a String cannot fail");
        }
    }
    fs::write(get_directory("OUT_DIR").join(format!("{directory_name}.rs")), table + "]")
}
