//! Finds the impls and statics of a module, those inside functions and constants too.
//!
//! The harness goes at the end of a module, so what a block declares is restated in the module's terms.

use super::cfg::{Cfg, find};
use super::items::{Import, Static};
use super::parse::{attributes_of, imports};
use super::summaries::name;
use super::{guards, summaries as summary};
use std::collections::HashMap;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Item, ItemImpl};

/// What an import that starts with one of these means is the same in every edition.
const ROOTS: [&str; 6] = ["crate", "self", "super", "std", "core", "alloc"];

#[derive(Default)]
pub struct Found {
    pub impls: Vec<Inner>,
    pub statics: Vec<Static>,
}

/// An impl inside a block.
pub struct Inner {
    pub item: ItemImpl,
    /// What [`guards`] knows its methods by.
    pub scope: Vec<String>,
    /// Whether all but its bodies means the same at the end of the module.
    pub is_nameable: bool,
    pub is_derived: bool,
}

pub fn search(item: &Item, module: &[String], cfg: &Cfg) -> Found {
    let mut finder = Finder {
        cfg,
        module,
        scope: module.into(),
        blocks: Vec::new(),
        is_derived: false,
        found: Found::default(),
    };
    finder.visit_item(item);
    finder.found
}

/// What a block declares and imports.
#[derive(Default)]
struct Block {
    names: HashMap<String, Local>,
    /// Whether any other name may also mean something else inside it, as it may after a glob.
    hides_any: bool,
}

enum Local {
    /// A type or trait. Even if it is `pub`, other crates have no path to it.
    Private,
    /// An empty first name stands for a leading `::`.
    Import(Vec<String>),
    Value,
    Other,
}

struct Finder<'a> {
    cfg: &'a Cfg,
    module: &'a [String],
    scope: Vec<String>,
    /// The innermost is last.
    blocks: Vec<Block>,
    is_derived: bool,
    found: Found,
}

impl Finder<'_> {
    fn block<'i>(&self, items: impl Iterator<Item = &'i Item>) -> Block {
        let mut block = Block::default();
        let mut found = Vec::new();
        for item in items.filter(|item| self.cfg.attributes(attributes_of(item)).is_some()) {
            let (identifier, local) = match item {
                Item::Struct(it) => (&it.ident, Local::Private),
                Item::Enum(it) => (&it.ident, Local::Private),
                Item::Union(it) => (&it.ident, Local::Private),
                Item::Trait(it) => (&it.ident, Local::Private),
                Item::Type(it) => (&it.ident, Local::Other),
                Item::Mod(it) => (&it.ident, Local::Other),
                Item::Const(it) => (&it.ident, Local::Value),
                Item::Static(it) => (&it.ident, Local::Value),
                Item::Fn(it) => (&it.sig.ident, Local::Value),
                Item::ExternCrate(it) => {
                    let renamed = it.rename.as_ref().map(|(_, renamed)| renamed);
                    let path = vec![String::new(), name(&it.ident)];
                    (renamed.unwrap_or(&it.ident), Local::Import(path))
                }
                Item::Use(it) => {
                    imports(&it.tree, false, &mut Vec::new(), &mut found);
                    continue;
                }
                _ => continue,
            };
            block.add(name(identifier), local);
        }
        for Import { name, path, .. } in found {
            let is_rooted = path.first().is_some_and(|it| ROOTS.contains(&it.as_str()));
            match name {
                None => block.hides_any = true,
                Some(name) if is_rooted || self.module.is_empty() => {
                    block.add(name, Local::Import(path))
                }
                Some(name) => block.add(name, Local::Other),
            }
        }
        block
    }

    fn add_impl(&mut self, written: &ItemImpl) {
        let (mut item, mut restater) = (written.clone(), Restater::new(&self.blocks));
        restater.declare(&item.generics);
        restater.visit_type_mut(&mut item.self_ty);
        if let Some((_, path, _)) = &mut item.trait_ {
            restater.visit_path_mut(path);
        }
        // Only the block's own code can call its methods, and so answers for them.
        if restater.is_private {
            return;
        }
        restater.visit_generics_mut(&mut item.generics);
        for member in &mut item.items {
            restater.visit_impl_item_mut(member);
        }
        self.found.impls.push(Inner {
            item,
            scope: self.scope.clone(),
            is_nameable: restater.is_nameable,
            is_derived: self.is_derived,
        });
    }

    fn inside(&mut self, name: String, visit: impl FnOnce(&mut Self)) {
        self.scope.push(name);
        visit(self);
        self.scope.pop();
    }

    fn function(&mut self, written: &syn::Signature, visit: impl FnOnce(&mut Self)) {
        self.inside(guards::function_scope(&name(&written.ident)), visit);
    }
}

impl Block {
    /// A type and a value can share a name.
    fn add(&mut self, name: String, local: Local) {
        let joined = match (self.names.remove(&name), local) {
            (None, local) => local,
            (Some(Local::Private), Local::Value) | (Some(Local::Value), Local::Private) => {
                Local::Private
            }
            _ => Local::Other,
        };
        self.names.insert(name, joined);
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_block(&mut self, block: &syn::Block) {
        let items = block.stmts.iter().filter_map(|statement| match statement {
            syn::Stmt::Item(item) => Some(item),
            _ => None,
        });
        self.blocks.push(self.block(items));
        visit::visit_block(self, block);
        self.blocks.pop();
    }

    fn visit_item(&mut self, item: &Item) {
        let Some(attributes) = self.cfg.attributes(attributes_of(item)) else {
            return;
        };
        let outer = self.is_derived;
        self.is_derived |= find(&attributes, "automatically_derived").is_some();
        visit::visit_item(self, item);
        self.is_derived = outer;
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        // One that is in no block is searched as a module of its own.
        if self.blocks.is_empty() {
            return;
        }
        self.blocks.push(Block {
            hides_any: true,
            ..self.block(item.content.iter().flat_map(|(_, items)| items))
        });
        self.inside(name(&item.ident), |it| visit::visit_item_mod(it, item));
        self.blocks.pop();
    }

    fn visit_item_impl(&mut self, item: &ItemImpl) {
        self.inside(guards::impl_scope(item), |finder| {
            if !finder.blocks.is_empty() {
                finder.add_impl(item);
            }
            visit::visit_item_impl(finder, item);
        });
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        self.inside(name(&item.ident), |it| visit::visit_item_trait(it, item));
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.function(&item.sig, |it| visit::visit_item_fn(it, item));
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.function(&item.sig, |it| visit::visit_impl_item_fn(it, item));
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        self.function(&item.sig, |it| visit::visit_trait_item_fn(it, item));
    }

    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        let (mut held, mut restater) = (item.ty.clone(), Restater::new(&self.blocks));
        restater.visit_type_mut(&mut held);
        self.found.statics.push(Static {
            path: [self.module, &[name(&item.ident)]].concat(),
            is_mutable: matches!(item.mutability, syn::StaticMutability::Mut(_)),
            is_in_block: !self.blocks.is_empty(),
            type_code: restater.is_nameable.then(|| summary::code(&held)),
        });
        visit::visit_item_static(self, item);
    }
}

/// Spells out the names that blocks import, and notes those that cannot be.
struct Restater<'a> {
    blocks: &'a [Block],
    parameters: Vec<String>,
    is_nameable: bool,
    /// Whether a type that it has seen holds a [`Local::Private`].
    is_private: bool,
}

impl<'a> Restater<'a> {
    fn new(blocks: &'a [Block]) -> Self {
        Restater {
            blocks,
            parameters: Vec::new(),
            is_nameable: true,
            is_private: false,
        }
    }

    fn declare(&mut self, generics: &syn::Generics) {
        self.parameters.extend(summary::parameter_names(generics));
    }

    /// `Local::Other` also stands for a name that may be hidden.
    fn meaning(&self, name: &str) -> Option<&'a Local> {
        if ["crate", "Self"].contains(&name) {
            return None;
        }
        let of = |block: &'a Block| {
            let declared = block.names.get(name);
            declared.or(block.hides_any.then_some(&Local::Other))
        };
        self.blocks.iter().rev().find_map(of)
    }

    /// A type does not hold what it is only computed from.
    fn computed(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.is_private;
        visit(self);
        self.is_private = outer;
    }
}

impl VisitMut for Restater<'_> {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        let first = path.segments.first().map(|first| name(&first.ident));
        let first =
            first.filter(|it| path.leading_colon.is_none() && !self.parameters.contains(it));
        match first.and_then(|first| self.meaning(&first)) {
            None => {}
            Some(Local::Import(target)) if self.meaning(&target[0]).is_none() => {
                let Ok(mut whole) = syn::parse_str::<syn::Path>(&target.join("::")) else {
                    self.is_nameable = false;
                    return;
                };
                let mut written = std::mem::take(&mut path.segments).into_iter();
                if let Some((last, first)) = whole.segments.last_mut().zip(written.next()) {
                    last.arguments = first.arguments;
                }
                whole.segments.extend(written);
                *path = whole;
            }
            Some(local) => {
                self.is_private |= matches!(local, Local::Private);
                self.is_nameable = false;
            }
        }
    }

    fn visit_type_path_mut(&mut self, written: &mut syn::TypePath) {
        let Some(owner) = &mut written.qself else {
            return self.visit_path_mut(&mut written.path);
        };
        let length = written.path.segments.len();
        self.computed(|restater| {
            restater.visit_type_mut(&mut owner.ty);
            restater.visit_path_mut(&mut written.path);
        });
        owner.position += written.path.segments.len() - length;
    }

    fn visit_expr_mut(&mut self, value: &mut syn::Expr) {
        // Its paths are only looked at, as an import that it needs is rare.
        let mut copy = value.clone();
        self.computed(|restater| visit_mut::visit_expr_mut(restater, &mut copy));
        self.is_nameable &= copy == *value;
    }

    fn visit_impl_item_mut(&mut self, member: &mut syn::ImplItem) {
        let outer = self.parameters.len();
        match member {
            syn::ImplItem::Fn(method) => {
                self.declare(&method.sig.generics);
                self.visit_signature_mut(&mut method.sig);
            }
            syn::ImplItem::Const(value) => self.visit_type_mut(&mut value.ty),
            syn::ImplItem::Type(value) => {
                self.declare(&value.generics);
                self.visit_type_mut(&mut value.ty);
            }
            _ => {}
        }
        self.parameters.truncate(outer);
    }

    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
