//! Checks the source tree against `docs/architecture.md`: imports, cycles and vocabulary.

mod import_graph;
mod imports;
mod sources;
mod vocabulary;
