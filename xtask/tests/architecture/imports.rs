//! Enforces the import table of `docs/architecture.md`.

use crate::{import_graph::ImportGraph, sources::read_source_files};

/// Each module of the guard, and the modules that it may import besides itself and `support`. The
/// longest matching name applies.
#[rustfmt::skip]
const ALLOWED_IMPORTS: &[(&str, &str)] = &[
    ("support", ""),
    ("model", ""),
    ("git", ""),
    ("shell", "model"),
    ("effects", "model shell"),
    ("host", "model"),
    ("config", "model git host"),
    ("checkpoint", "model git"),
    ("session", "model git checkpoint"),
    ("policy", "model config shell"),
    ("analysis::queries", "model git config session"),
    ("analysis::simulation", "model git shell effects config session analysis::queries"),
    ("analysis::rules", "model git shell effects config host analysis::queries analysis::simulation"),
    ("analysis", "model git shell effects host config session policy"),
    ("judge", "analysis"),
    ("hook", "model git shell effects host config checkpoint session policy analysis judge"),
    ("cli", "model git shell effects host config checkpoint session policy analysis judge hook"),
];

/// Modules of the guard, and a path that each must not name.
#[rustfmt::skip]
const FORBIDDEN_PATHS: &[(&str, &str)] = &[
    ("model", "std::fs"), ("shell", "std::fs"), ("effects", "std::fs"), ("policy", "std::fs"),
    ("analysis", "std::process"),
    ("host", "hookspec_specs::RuleId"),
    ("analysis::queries", "hookspec_specs::RuleId"),
    // The simulation stores the hazards that the rules return, and cannot create one without an impact.
    ("analysis::simulation", "crate::model::hazard::Impact"),
];

fn build_graph(source_directory: &str) -> ImportGraph {
    ImportGraph::new(source_directory, &read_source_files(source_directory))
}

/// Returns whether `path` is `ancestor` or is inside it.
fn is_within(path: &[String], ancestor: &str) -> bool {
    let ancestor: Vec<&str> = ancestor.split("::").collect();
    path.get(..ancestor.len()).is_some_and(|prefix| prefix == ancestor)
}

#[test]
fn guard_modules_follow_import_table() {
    let graph = build_graph("guard/src");
    let mut violations = Vec::new();
    for (name, module) in graph.modules.iter().filter(|(name, _)| !name.is_empty()) {
        let rows = ALLOWED_IMPORTS.iter().filter(|(layer, _)| is_within(name, layer));
        let Some((layer, allowed)) = rows.max_by_key(|(layer, _)| layer.len()) else {
            violations.push(format!("{} has no row in ALLOWED_IMPORTS", module.file_path));
            continue;
        };
        for target in graph.list_imports(name) {
            let mut allowed = allowed.split_whitespace().chain([*layer, "support"]);
            if !allowed.any(|allowed| is_within(&target, allowed)) {
                violations.push(format!("{} imports {}", module.file_path, target.join("::")));
            }
        }
    }
    assert!(violations.is_empty(), "\n{}", violations.join("\n"));
}

#[test]
fn guard_modules_name_no_forbidden_path() {
    let mut violations = Vec::new();
    for (name, module) in &build_graph("guard/src").modules {
        for path in &module.paths {
            // Each `gix_*` library is part of the git implementation.
            let is_git_library = path[0] == "git2" || path[0].starts_with("gix_");
            let mut forbidden = FORBIDDEN_PATHS.iter().filter(|(layer, _)| is_within(name, layer));
            if is_git_library && !is_within(name, "git")
                || forbidden.any(|(_, forbidden)| is_within(path, forbidden))
            {
                violations.push(format!("{} names {}", module.file_path, path.join("::")));
            }
        }
    }
    violations.dedup();
    assert!(violations.is_empty(), "\n{}", violations.join("\n"));
}

#[test]
fn files_have_no_import_cycle() {
    let graphs =
        ["guard/src", "harness/src", "specs/src", "specs/build", "xtask/src"].map(build_graph);
    let cycles: Vec<String> =
        graphs.iter().flat_map(ImportGraph::find_cycles).map(|cycle| cycle.join(" ")).collect();
    assert!(
        cycles.is_empty(),
        "these groups of files import one another:\n{}",
        cycles.join("\n\n")
    );
}
