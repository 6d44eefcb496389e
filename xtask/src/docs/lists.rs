//! Renders `docs/lists.md`, the page of build artifacts, scratch locations and credential names.

use hookspec_specs::lists::{NameList, Protection, TOKEN_FORMATS, artifacts, credentials, scratch};

use super::markdown::{self, render_code_list, render_header, render_row};

/// The heading, introduction and lists of each section.
static SECTIONS: [(&str, &str, &[&NameList]); 3] = [
    (
        "Build artifacts",
        "Deleting or overwriting the project's build output, caches and logs passes. Being ignored by git is not \
         sufficient, since env files, databases and data directories are ignored too. Native executables without an \
         extension, rotated logs and ignored directories whose name ends in `cache` also count.",
        artifacts::ALL,
    ),
    (
        "Scratch locations",
        "Files in these locations may be deleted or overwritten. A repository in a temporary directory is still a project.",
        scratch::ALL,
    ),
    (
        "Credentials",
        "A name is split into lower-case words at punctuation and at case changes, so `DB_PASSWORD`, `--db-password` and \
         `dbPassword` are equivalent. [Secrets](secrets.md) describes how these lists are used.",
        credentials::ALL,
    ),
];

pub fn render_page() -> String {
    let mut page =
        markdown::render_title("Built-in lists", "specs/paths and specs/credentials.toml");
    page += "The names by which Hookrail recognizes disposable files and credentials.\n";
    for (heading, introduction, lists) in SECTIONS {
        page +=
            &format!("\n## {heading}\n\n{introduction}\n\n{}", render_header(&["List", "Entries"]));
        for list in lists {
            page +=
                &render_row([list.description, &render_code_list(&Vec::from_iter(list.iter()))]);
        }
    }
    page += "\n## Token formats\n\nEvery format is masked in messages and in the log.\n\n";
    page += &render_header(&[
        "Token",
        "Prefixes",
        "Minimum length",
        "Kept out of git",
        "Redacted from output",
    ]);
    for format in TOKEN_FORMATS {
        let format_flag = |protection| if format.protection >= protection { "yes" } else { "no" };
        page += &render_row([
            format.name,
            &render_code_list(format.prefixes),
            &format.min_length.to_string(),
            format_flag(Protection::Block),
            format_flag(Protection::Redact),
        ]);
    }
    page
}
