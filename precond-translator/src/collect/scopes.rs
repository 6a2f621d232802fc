//! The names that each module declares and imports, and who can see them.

use super::Collector;
use crate::Module;
use crate::names::Namespace;
use crate::program::{Binding, Definition, Glob, in_library};
use crate::syntax::{name, segments};
use proc_macro2::{TokenStream, TokenTree};
use verus_syn::{Attribute, Item, UseTree, Visibility};

impl Collector<'_> {
    pub(super) fn define(&mut self, module: &Module, name: String, definition: Definition) {
        let binding = self.binding(definition);
        let scope = self.program.scopes.entry(module.clone()).or_default();
        let names = if self.borrowing {
            &mut scope.borrowed
        } else {
            &mut scope.declared
        };
        let all = names.entry(name).or_default();
        // Two modules of one name share a scope, so their items would mix.
        if all.iter().any(|other| other.target == binding.target) {
            all.push(Binding {
                target: Definition::Foreign,
                ..binding
            });
        } else {
            all.push(binding);
        }
    }

    pub(super) fn import(&mut self, module: &Module, mut path: Vec<String>, tree: &UseTree) {
        let (imported, alias) = match tree {
            UseTree::Path(step) => {
                path.push(name(&step.ident));
                return self.import(module, path, &step.tree);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(module, path.clone(), tree));
            }
            UseTree::Glob(_) => {
                let binding = self.binding(self.program.globs.len());
                self.program.globs.push(Glob {
                    module: module.clone(),
                    path,
                    source: None,
                });
                let scope = self.program.scopes.entry(module.clone()).or_default();
                return scope.globs.push(binding);
            }
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(name(&leaf.rename))),
        };
        if imported != "self" {
            path.push(name(imported));
        }
        if let Some(alias) = alias.or(path.last().cloned()) {
            let binding = self.binding(path);
            let scope = self.program.scopes.entry(module.clone()).or_default();
            scope.imports.entry(alias).or_default().push(binding);
        }
    }

    /// Notes what a macro's input seems to declare, lest a glob or the library supply those names.
    pub(super) fn note_unread_names(&mut self, module: &Module, tokens: TokenStream) {
        let mut previous = String::new();
        for token in tokens {
            let before = std::mem::take(&mut previous);
            match token {
                TokenTree::Group(group) => self.note_unread_names(module, group.stream()),
                TokenTree::Ident(word) => {
                    previous = name(&word);
                    let namespace = match before.as_str() {
                        "const" | "static" | "ref" | "fn" => Namespace::Values,
                        "struct" | "enum" | "type" | "trait" | "mod" => Namespace::Types,
                        _ => continue,
                    };
                    let scope = self.program.scopes.entry(module.clone()).or_default();
                    scope.unread.insert((previous.clone(), namespace));
                }
                _ => {}
            }
        }
    }

    fn binding<T>(&self, target: T) -> Binding<T> {
        Binding {
            target,
            visible: self.visible.clone(),
            conditions: self.conditions.clone(),
        }
    }
}

pub(crate) fn header(item: &Item) -> (Vec<Attribute>, &Visibility) {
    let (attributes, visibility) = match item {
        Item::Const(item) => (&item.attrs, &item.vis),
        Item::Enum(item) => (&item.attrs, &item.vis),
        Item::Fn(item) => (&item.attrs, &item.vis),
        Item::Mod(item) => (&item.attrs, &item.vis),
        Item::Static(item) => (&item.attrs, &item.vis),
        Item::Struct(item) => (&item.attrs, &item.vis),
        Item::Trait(item) => (&item.attrs, &item.vis),
        Item::Type(item) => (&item.attrs, &item.vis),
        Item::Use(item) => (&item.attrs, &item.vis),
        Item::Impl(item) => (&item.attrs, &Visibility::Inherited),
        Item::Macro(item) => (&item.attrs, &Visibility::Inherited),
        _ => return (Vec::new(), &Visibility::Inherited),
    };
    (attributes.clone(), visibility)
}

/// The module inside which an item of `module` can be seen.
pub(super) fn visible(module: &Module, visibility: &Visibility) -> Module {
    let path = match visibility {
        _ if in_library(module) => return Vec::new(),
        Visibility::Public(_) => return Vec::new(),
        Visibility::Inherited => return module.clone(),
        Visibility::Restricted(restricted) => segments(&restricted.path),
    };
    let mut inside = module.clone();
    for step in path {
        match step.as_str() {
            "crate" => inside.clear(),
            "self" => {}
            "super" => drop(inside.pop()),
            _ => inside.push(step),
        }
    }
    inside
}
