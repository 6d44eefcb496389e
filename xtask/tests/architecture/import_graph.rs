//! Computes which file of a crate imports from which other file. Test code is excluded.

use std::collections::{BTreeMap, BTreeSet};

use syn::{Attribute, Item, ItemMod, ItemUse, UseTree, visit::Visit};

use crate::sources::SourceFile;

/// The segments of a path. For a module, they are relative to the crate root.
pub type Segments = Vec<String>;

/// The paths that one file names, in `use` declarations and in code.
#[derive(Default)]
pub struct Module {
    pub file_path: String,
    pub paths: Vec<Segments>,
    /// The path behind each name that a `use` declaration binds.
    bindings: BTreeMap<String, Segments>,
}

/// The modules of one crate that have their own file.
pub struct ImportGraph {
    pub modules: BTreeMap<Segments, Module>,
}

impl ImportGraph {
    /// Parses `files`, which are the files under `source_directory`.
    pub fn new(source_directory: &str, files: &[SourceFile]) -> Self {
        let mut modules = BTreeMap::new();
        for file in files {
            let relative_path = &file.path[source_directory.len() + 1..file.path.len() - 3];
            let mut name: Segments = relative_path.split('/').map(String::from).collect();
            name.pop_if(|stem| ["mod", "lib", "main"].contains(&stem.as_str()));
            if !name.iter().any(|segment| segment == "tests" || segment.starts_with("test_")) {
                let module: &mut Module = modules.entry(name).or_default();
                module.file_path.clone_from(&file.path);
                module.visit_file(&syn::parse_file(&file.text).expect(&file.path));
            }
        }
        Self { modules }
    }

    /// Returns the modules that define the items that the module `name` imports.
    pub fn list_imports(&self, name: &Segments) -> BTreeSet<Segments> {
        let paths = self.modules[name].paths.iter();
        paths.filter_map(|path| self.resolve_path(name, path)).filter(|it| it != name).collect()
    }

    /// Returns the module that defines `path` as named in `scope`, following re-exports. Returns
    /// `None` for an item of another crate and for a local item.
    fn resolve_path(&self, scope: &Segments, path: &[String]) -> Option<Segments> {
        let mut current = scope.clone();
        for (index, segment) in path.iter().enumerate() {
            let child = [current.as_slice(), std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => current.clear(),
                "super" => drop(current.pop()),
                "self" => {}
                _ if self.modules.contains_key(&child) => current = child,
                _ => {
                    let binding = self.modules.get(&current)?.bindings.get(segment);
                    return match binding.filter(|target| target[0] != *segment) {
                        Some(target) => {
                            self.resolve_path(&current, &[target, &path[index + 1..]].concat())
                        }
                        None => (index > 0).then_some(current),
                    };
                }
            }
        }
        Some(current)
    }

    /// Returns each group of files that import one another. Imports between a module and its own
    /// submodules are ignored.
    pub fn find_cycles(&self) -> Vec<Vec<&str>> {
        let list_edges = |name: &Segments| {
            let mut targets = self.list_imports(name);
            targets.retain(|target| !target.starts_with(name) && !name.starts_with(target));
            targets
        };
        let edges: BTreeMap<_, _> = self.modules.keys().map(|it| (it, list_edges(it))).collect();
        let find_reachable = |start| {
            let (mut reachable, mut stack) = (BTreeSet::new(), vec![start]);
            while let Some(name) = stack.pop() {
                stack.extend(edges[name].iter().filter(|&target| reachable.insert(target)));
            }
            reachable
        };
        let reachable: BTreeMap<_, _> = edges.keys().map(|&it| (it, find_reachable(it))).collect();
        let find_component = |(name, targets): (&&Segments, &BTreeSet<&Segments>)| {
            let members = targets.iter().filter(|target| reachable[*target].contains(name));
            members.map(|member| self.modules[*member].file_path.as_str()).collect::<Vec<_>>()
        };
        let components: BTreeSet<_> = reachable.iter().map(find_component).collect();
        components.into_iter().filter(|component| !component.is_empty()).collect()
    }
}

impl Module {
    fn add_use_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let extend = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
        let (path, alias) = match tree {
            UseTree::Path(path) => return self.add_use_tree(&extend(&path.ident), &path.tree),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|item| self.add_use_tree(prefix, item));
            }
            UseTree::Glob(_) => return self.paths.push(prefix.to_vec()),
            UseTree::Name(name) if name.ident == "self" => (prefix.to_vec(), None),
            UseTree::Name(name) => (extend(&name.ident), None),
            UseTree::Rename(rename) => (extend(&rename.ident), Some(rename.rename.to_string())),
        };
        self.bindings.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(ItemMod { attrs, .. }) | Item::Use(ItemUse { attrs, .. })
                if attrs.iter().any(is_test_attribute) => {}
            // `super` in an inline module means this file, so only its other paths count.
            Item::Mod(inline) => {
                let mut inner = Module::default();
                inner.visit_item_mod(inline);
                self.paths.extend(inner.paths.into_iter().filter(|path| path[0] != "super"));
            }
            Item::Use(declaration) => self.add_use_tree(&[], &declaration.tree),
            _ => syn::visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }
}

fn is_test_attribute(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg")
        && attribute.parse_args::<syn::Ident>().is_ok_and(|predicate| predicate == "test")
}

#[test]
fn find_cycles_follows_reexports_and_ignores_submodules() {
    let files = [
        ("lib", "pub use self::right::Right;"),
        ("left", "use crate::Right;"),
        ("right", "fn call_left() { super::left::run_left(); }"),
        ("parent/mod", "use self::child::Child;"),
        ("parent/child", "use super::Parent; #[cfg(test)] use crate::left::Left;"),
    ]
    .map(|(name, text)| SourceFile { path: format!("src/{name}.rs"), text: text.into() });
    let graph = ImportGraph::new("src", &files);
    assert_eq!(graph.find_cycles(), [["src/left.rs", "src/right.rs"]]);
}
