//! Markdown helpers shared by the generated pages.

pub use hookspec::docs::markdown::*;

/// The link targets of the pages in `docs/`.
pub const LINKS: LinkTargets = LinkTargets {
    scenario_directory: "../scenarios/suite",
    rules_page: "rules.md",
    requirements_page: "requirements.md",
};

/// Renders the heading `title`, after a comment that names the `source` of the generated page.
pub fn render_title(title: &str, source: &str) -> String {
    format!("<!-- Written by `cargo xtask docs` from {source}. -->\n\n# {title}\n\n")
}
