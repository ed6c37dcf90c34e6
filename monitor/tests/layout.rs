//! The rules of the source's layout, which docs/internals/architecture.md explains.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree};

/// A module may import only those after it.
const LAYERS: [&str; 14] = [
    "cli",
    "commands",
    "app",
    "pipeline",
    "ui",
    "output",
    "recording",
    "wording",
    "lab",
    "mysql",
    "trace",
    "host",
    "analysis",
    "model",
];

/// Such as `["ui", "panels", "chart"]`.
type Segments = Vec<String>;

/// One file, without its tests.
#[derive(Default)]
struct Module {
    /// Each name that a `use` brings in, with the path that it stands for.
    imports: BTreeMap<String, Segments>,
    /// The paths in its code and its private imports. To re-export a name is not to depend on it.
    mentions: Vec<Segments>,
}

struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    fn read() -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.add(Vec::new());
        modules
    }

    fn add(&mut self, name: Segments) {
        let place = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(name.join("/"));
        let files = [place.with_extension("rs"), place.join("mod.rs"), place.join("main.rs")];
        let source = files.iter().find_map(|file| fs::read_to_string(file).ok());
        let file = syn::parse_file(&source.expect("a file for each module")).expect("valid Rust");
        let mut module = Module::default();
        for item in file.items {
            let tokens = item.to_token_stream();
            if tokens.to_string().starts_with("# [cfg (test)]") {
                continue;
            }
            match item {
                Item::Mod(child) if child.content.is_none() => {
                    self.add([&name[..], &[child.ident.to_string()]].concat())
                }
                Item::Use(import) => {
                    let is_private = matches!(import.vis, syn::Visibility::Inherited);
                    module.add_import(Vec::new(), import.tree, is_private);
                    continue;
                }
                _ => {}
            }
            module.add_paths_in(tokens);
        }
        self.0.insert(name, module);
    }

    /// The file that defines what `path` names in the module `from`; `None` for another crate's.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Segments> {
        let mut at = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                _ if self.0.contains_key(&child) && index + 1 < path.len() => at = child,
                name => {
                    return match self.0[&at].imports.get(name) {
                        Some(target) if target[0] != name => {
                            self.resolve(&at, &[target, &path[index + 1..]].concat())
                        }
                        _ if self.0.contains_key(&child) => Some(child),
                        _ => (index > 0).then_some(at),
                    };
                }
            }
        }
        Some(at)
    }

    fn dependencies(&self, name: &Segments) -> BTreeSet<Segments> {
        let used = self.0[name].mentions.iter().filter_map(|path| self.resolve(name, path));
        used.filter(|other| other != name).collect()
    }
}

impl Module {
    fn add_import(&mut self, mut path: Segments, tree: UseTree, is_private: bool) {
        let (original, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_import(path, *step.tree, is_private);
            }
            UseTree::Group(group) => {
                for tree in group.items {
                    self.add_import(path.clone(), tree, is_private);
                }
                return;
            }
            UseTree::Glob(_) => return self.mentions.push(path),
            UseTree::Name(leaf) => (leaf.ident, None),
            UseTree::Rename(leaf) => (leaf.ident, Some(leaf.rename.to_string())),
        };
        if original != "self" {
            path.push(original.to_string());
        }
        if is_private {
            self.mentions.push(path.clone());
        }
        self.imports.insert(alias.unwrap_or(path[path.len() - 1].clone()), path);
    }

    /// From tokens, since the syntax tree does not look inside macros.
    fn add_paths_in(&mut self, tokens: TokenStream) {
        let (mut paths, mut colons) = (Vec::<Segments>::new(), 0);
        for token in tokens {
            match (&token, paths.last_mut()) {
                (TokenTree::Ident(name), Some(path)) if colons == 2 => path.push(name.to_string()),
                (TokenTree::Ident(name), _) => paths.push(vec![name.to_string()]),
                (TokenTree::Group(group), _) => self.add_paths_in(group.stream()),
                _ => {}
            }
            colons = if token.to_string() == ":" { colons + 1 } else { 0 };
        }
        self.mentions.extend(paths.into_iter().filter(|path| path.len() > 1));
    }
}

#[test]
fn a_module_imports_only_those_below_it() {
    let source = Crate::read();
    let depth = |name: &Segments| {
        let layer = LAYERS.iter().position(|layer| *layer == name[0]);
        layer.unwrap_or_else(|| {
            panic!("add {} to LAYERS and to docs/internals/architecture.md", name[0])
        })
    };
    for name in source.0.keys().filter(|name| !name.is_empty()) {
        for other in source.dependencies(name) {
            assert!(!other.is_empty() && depth(&other) >= depth(name), "{name:?} uses {other:?}");
        }
    }
}

#[test]
fn no_command_imports_another() {
    let source = Crate::read();
    let command = |name: &Segments| name.get(1).filter(|_| name[0] == "commands").cloned();
    let is_of_a_command = |name: &&Segments| command(name).is_some_and(|name| name != "shared");
    for name in source.0.keys().filter(|name| command(name).is_some()) {
        for other in source.dependencies(name).iter().filter(is_of_a_command) {
            assert_eq!(command(other), command(name), "{name:?} uses {other:?}");
        }
    }
}

/// Takes away the files that depend on none of the rest, or on which none depends, until only
/// circles are left.
#[test]
fn no_files_import_each_other_in_a_circle() {
    let source = Crate::read();
    let mut left: BTreeMap<_, _> =
        source.0.keys().map(|name| (name.clone(), source.dependencies(name))).collect();
    assert!(left.values().map(BTreeSet::len).sum::<usize>() > left.len(), "imports went unseen");
    loop {
        let before = left.clone();
        left.retain(|name, uses| {
            uses.iter().any(|other| before.contains_key(other))
                && before.values().any(|uses| uses.contains(name))
        });
        if left.len() == before.len() {
            break;
        }
    }
    let circles: Vec<_> = left.keys().map(|name| name.join("::")).collect();
    assert!(circles.is_empty(), "{circles:?}");
}
