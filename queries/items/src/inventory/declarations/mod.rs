//! The items in a side's expanded source, their scopes, and the paths that they use.
//!
//! An item is what stands in a module, an impl or a trait. Whatever is declared in its body is a
//! part of it.

mod imports;
mod members;

use super::Kind;
use super::details::{self, Details, Nested, Role};
use super::scopes::{Binding, ItemId, Path, ROOT, Scope, ScopeId, Target};
use super::tokens::{digest, essence, is_far_reaching, is_ignored, with_own_name};
use super::uses::{Context, Use, path_of, unraw};
use crate::Digest;
use crate::mir::IMPL;
use quote::ToTokens;
use rustc_hash::{FxHashMap, FxHashSet};
use syn::visit::Visit;

#[derive(Debug, Default)]
pub struct Declarations {
    pub items: Vec<Declared>,
    pub impls: Vec<Impl>,
    pub scopes: Vec<Scope>,
    /// The hashes of what may bear on any code, such as the crate's attributes.
    pub global: Vec<Digest>,
    /// The hashes of the imports, each with its module.
    pub imports: Vec<Digest>,
    /// The names that follow an `as` in some import.
    pub renames: FxHashSet<String>,
    /// The names of all generic parameters. MIR writes one just as it does an item at the root.
    pub parameters: FxHashSet<String>,
    /// For each name that is declared in some constants called `_`, those constants.
    pub anonymous: FxHashMap<String, Vec<ItemId>>,
    /// The names that an `extern crate` gives away from the root. All of MIR may then write that
    /// crate's items by a path through the module or function that it stands in.
    pub inner_crates: FxHashSet<String>,
    /// Whether the crate turns on an unstable feature, after which less is known of std.
    pub is_unstable: bool,
}

#[derive(Debug)]
pub struct Declared {
    /// Names it on both sides.
    pub key: Digest,
    pub kind: Kind,
    pub name: String,
    /// For people.
    pub label: String,
    pub scope: ScopeId,
    /// The impl or trait that it is in.
    pub parent: Option<ItemId>,
    pub tokens: Digest,
    pub uses: Vec<Use>,
    /// Whether MIR has a body of its name.
    pub has_body: bool,
    /// Whether code can get its result without naming the result's type.
    pub hides_result: bool,
    /// Whether it may bear on code that never names it.
    pub is_global: bool,
    /// Whether it is in an `extern` block.
    pub is_foreign: bool,
    /// For an alias, the path that it stands for.
    pub head: Option<Path>,
    pub details: Details,
}

#[derive(Debug)]
pub struct Impl {
    /// Its header, or else the item in whose body it is.
    pub item: ItemId,
    pub scope: ScopeId,
    pub of_trait: Option<Path>,
    pub has_trait_arguments: bool,
    /// The path of its type, if that is nominal and no parameter.
    pub head: Option<Path>,
    /// The paths in its type and in the trait's arguments.
    pub header: Vec<Use>,
    pub trait_use: Option<Use>,
    /// The names of its type and const parameters.
    pub parameters: Vec<String>,
    /// Each with whether it is a type.
    pub members: Vec<(String, ItemId, bool)>,
}

/// Where an item is declared.
#[derive(Clone, Copy)]
pub struct Place {
    pub scope: ScopeId,
    /// The item in whose body it is.
    pub within: Option<ItemId>,
}

impl Declarations {
    pub fn of(file: &syn::File) -> Declarations {
        let mut all = Declarations {
            scopes: vec![Scope::default()],
            ..Declarations::default()
        };
        for attribute in file.attrs.iter().filter(|it| !is_ignored(it)) {
            match features(attribute) {
                Some(features) if features.iter().all(|name| is_harmless_feature(name)) => {}
                features => {
                    all.is_unstable |= features.is_some();
                    all.global.push(digest(attribute));
                }
            }
        }
        let place = Place {
            scope: ROOT,
            within: None,
        };
        file.items.iter().for_each(|item| all.item(item, place));
        all
    }

    /// The item's path as MIR writes it.
    pub fn mir_name(&self, item: ItemId) -> Vec<&str> {
        let item = &self.items[item];
        let module = self.scopes[item.scope].module.iter();
        let parent = item.parent.map(|parent| &self.items[parent].name);
        module
            .chain(parent)
            .chain([&item.name])
            .map(String::as_str)
            .collect()
    }

    pub fn item(&mut self, item: &syn::Item, place: Place) {
        use syn::Item;
        match item {
            Item::Fn(it) => {
                let id = self.value(Kind::Function, &it.sig.ident, &it.vis, it, place);
                self.function(id, place, &it.attrs, &it.sig, Some(&it.block));
            }
            Item::Const(it) => {
                let id = self.value(Kind::Constant, &it.ident, &it.vis, it, place);
                if place.within.is_some() {
                    self.items[id].details.of_nested_constant(&it.ty);
                }
                self.constant(id, place, &it.attrs, &it.ty, Some(&it.expr));
                if it.ident == "_" && place.within.is_none() {
                    self.name_by_impl(id);
                }
            }
            Item::Static(it) => {
                let id = self.value(Kind::Static, &it.ident, &it.vis, it, place);
                self.constant(id, place, &it.attrs, &it.ty, Some(&it.expr));
                if place.within.is_none() {
                    self.items[id].details.set_header(&it.attrs, &it.mutability);
                }
            }
            Item::Struct(it) => self.data(&it.ident, &it.vis, item, place),
            Item::Enum(it) => self.data(&it.ident, &it.vis, item, place),
            Item::Union(it) => self.data(&it.ident, &it.vis, item, place),
            Item::Type(it) => self.alias(it, place),
            Item::Trait(it) => self.declare_trait(it, place),
            Item::Impl(it) => self.declare_impl(it, place),
            Item::Mod(it) => self.module(it, place),
            Item::ForeignMod(it) => self.foreign(it, place),
            Item::Use(it)
                if it
                    .attrs
                    .iter()
                    .any(|it| it.path().is_ident("prelude_import")) => {}
            Item::Use(it) => {
                let module = &self.scopes[place.scope].module;
                self.imports.push(Digest::of(&(module, digest(it))));
                let prefix = Path {
                    is_absolute: it.leading_colon.is_some(),
                    segments: Vec::new(),
                };
                self.import(&it.tree, prefix, place.scope, digest(&it.vis));
            }
            Item::ExternCrate(it) => self.extern_crate(it, place),
            // Its uses have been expanded.
            Item::Macro(it) if it.mac.path.is_ident("macro_rules") => {}
            _ => self.unread(item, place),
        }
    }

    /// Such as `global_asm!`, or syntax that syn does not know.
    fn unread(&mut self, syntax: &impl ToTokens, place: Place) {
        let id = self.add(Kind::Unread, "_".into(), syntax, place, None);
        self.items[id].is_global = true;
    }

    /// A new item, or else the one that it is a part of.
    fn add(
        &mut self,
        kind: Kind,
        name: String,
        syntax: &impl ToTokens,
        place: Place,
        parent: Option<ItemId>,
    ) -> ItemId {
        if let Some(item) = place.within {
            let name = Some(name).filter(|name| parent.is_none() && name != IMPL && name != "_");
            self.items[item].details.nested.push(Nested {
                name,
                tokens: match kind {
                    Kind::Function | Kind::Constant | Kind::Static => digest(syntax),
                    _ => essence(syntax),
                },
                role: Role::Other,
            });
            return item;
        }
        let has_code = matches!(kind, Kind::Function | Kind::Constant | Kind::Static);
        let module = &self.scopes[place.scope].module;
        let parent_item = parent.map(|parent| &self.items[parent]);
        let label = match parent_item {
            Some(parent) => format!("{}::{name}", parent.label),
            None => [module, std::slice::from_ref(&name)].concat().join("::"),
        };
        self.items.push(Declared {
            key: Digest::of(&(module, parent_item.map(|it| it.key), kind, &name)),
            kind,
            name,
            label,
            scope: place.scope,
            parent,
            tokens: match kind {
                Kind::Type | Kind::Alias | Kind::Trait | Kind::Impl => essence(syntax),
                _ => digest(syntax),
            },
            uses: Vec::new(),
            has_body: false,
            hides_result: false,
            is_global: false,
            is_foreign: false,
            head: None,
            details: Details {
                has_unsafe: has_code && details::has_unsafe(syntax.to_token_stream()),
                ..Details::default()
            },
        });
        self.items.len() - 1
    }

    fn bind(&mut self, scope: ScopeId, name: String, binding: Binding, visibility: Digest) {
        if name != "_" {
            let bindings = self.scopes[scope].names.entry(name).or_default();
            bindings.push((binding, visibility));
        }
    }

    fn declare(
        &mut self,
        name: &syn::Ident,
        target: Target,
        visibility: &syn::Visibility,
        place: Place,
    ) {
        if let Some(item) = place.within
            && self.items[item].name == "_"
            && !matches!(target, Target::Outside(_))
        {
            self.anonymous.entry(unraw(name)).or_default().push(item);
        }
        self.bind(
            place.scope,
            unraw(name),
            Binding::Declared(target),
            digest(visibility),
        );
    }

    fn value(
        &mut self,
        kind: Kind,
        name: &syn::Ident,
        visibility: &syn::Visibility,
        syntax: &impl ToTokens,
        place: Place,
    ) -> ItemId {
        let id = self.add(kind, unraw(name), syntax, place, None);
        self.declare(name, Target::Value(id), visibility, place);
        id
    }

    fn declare_type(
        &mut self,
        kind: Kind,
        name: &syn::Ident,
        visibility: &syn::Visibility,
        syntax: &impl ToTokens,
        place: Place,
    ) -> ItemId {
        let id = self.add(kind, unraw(name), syntax, place, None);
        let target = match (place.within, kind) {
            (None, _) => Target::Type(id),
            (Some(_), Kind::Alias) => Target::NestedAlias,
            (Some(_), _) => Target::Nested,
        };
        self.declare(name, target, visibility, place);
        id
    }

    /// Derives put their impls in constants that are all called `_`.
    fn name_by_impl(&mut self, id: ItemId) {
        let own = self.impls.iter().rev().take_while(|block| block.item == id);
        let Some(block) = own.last() else {
            return;
        };
        let names = [&block.head, &block.of_trait]
            .map(|path| path.as_ref().and_then(|it| it.segments.last()));
        let item = &mut self.items[id];
        item.key = Digest::of(&(item.key, names));
        if let [Some(own), Some(of_trait)] = names {
            item.label = format!("<{own} as {of_trait}>");
        }
    }

    fn function(
        &mut self,
        id: ItemId,
        place: Place,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
        body: Option<&syn::Block>,
    ) {
        match place.within {
            None => self.items[id].details.of_function(attributes, signature),
            Some(_) => self.items[id]
                .details
                .of_nested_function(attributes, signature),
        }
        self.items[id].details.returns_self |=
            place.within.is_none() && body.is_some_and(details::returns_self);
        let parent = self.items[id].parent;
        let is_in_trait = parent.is_some_and(|parent| self.items[parent].kind == Kind::Trait);
        let context = match (is_in_trait, body) {
            (true, _) => Context::TraitSignature,
            (false, Some(_)) => Context::Signature,
            (false, None) => Context::Type,
        };
        let mut walker = self.walker(id, place.scope, context);
        walker.visit_signature(signature);
        walker.context = Context::Expression;
        body.iter().for_each(|body| walker.visit_block(body));
        self.items[id].has_body |= body.is_some() && place.within.is_none();
        self.items[id].hides_result |= signature.asyncness.is_some();
        self.items[id].is_global |= attributes.iter().any(is_far_reaching);
    }

    fn constant(
        &mut self,
        id: ItemId,
        place: Place,
        attributes: &[syn::Attribute],
        of_type: &syn::Type,
        value: Option<&syn::Expr>,
    ) {
        if place.within.is_none() {
            self.items[id].details.set_header(attributes, "");
        }
        let mut walker = self.walker(id, place.scope, Context::Type);
        walker.visit_type(of_type);
        value.iter().for_each(|value| walker.visit_expr(value));
        let item = &mut self.items[id];
        item.has_body |= value.is_some() && place.within.is_none();
        // A constant pointer can become a trait object in a statement that does not name its type.
        item.hides_result |= !matches!(of_type, syn::Type::Path(it) if it.path.segments.iter().all(|it| it.arguments.is_none()));
        item.is_global |= attributes.iter().any(is_far_reaching);
    }

    fn data(
        &mut self,
        name: &syn::Ident,
        visibility: &syn::Visibility,
        item: &syn::Item,
        place: Place,
    ) {
        let item = &with_own_name(item);
        let id = self.declare_type(Kind::Type, name, visibility, item, place);
        match place.within {
            None => self.items[id].details.of_type(item),
            Some(_) => self.items[id].details.of_nested_type(item),
        }
        let first = self.items[id].uses.len();
        syn::visit::visit_item(&mut self.walker(id, place.scope, Context::Type), item);
        for used in &mut self.items[id].uses[first..] {
            if let Some(first) = used.path.segments.first_mut().filter(|it| *it == "Self") {
                *first = unraw(name);
            }
        }
    }

    fn alias(&mut self, alias: &syn::ItemType, place: Place) {
        let id = self.declare_type(Kind::Alias, &alias.ident, &alias.vis, alias, place);
        self.walker(id, place.scope, Context::Exposed)
            .visit_item_type(alias);
        if place.within.is_none() {
            self.items[id].head = head(&alias.ty, &alias.generics);
            self.items[id].details.generics = details::names(&alias.generics);
        }
    }

    fn module(&mut self, module: &syn::ItemMod, place: Place) {
        let path = [
            &self.scopes[place.scope].module[..],
            &[unraw(&module.ident)],
        ]
        .concat();
        for attribute in module.attrs.iter().filter(|it| is_far_reaching(it)) {
            self.global.push(Digest::of(&(&path, digest(attribute))));
        }
        let scope = self.scopes.len();
        self.scopes.push(Scope {
            parent: Some(place.scope),
            module: path,
            ..Scope::default()
        });
        self.declare(&module.ident, Target::Module(scope), &module.vis, place);
        for item in module.content.iter().flat_map(|(_, items)| items) {
            self.item(item, Place { scope, ..place });
        }
    }

    fn foreign(&mut self, block: &syn::ItemForeignMod, place: Place) {
        // The libraries that it links to may define any symbol.
        let attributes = block.attrs.iter().filter(|it| is_far_reaching(it));
        self.global.extend(attributes.map(digest));
        let abi = &block.abi;
        for item in &block.items {
            let syntax = quote::quote!(#abi #item);
            let id = match item {
                syn::ForeignItem::Fn(it) => {
                    self.value(Kind::Function, &it.sig.ident, &it.vis, &syntax, place)
                }
                syn::ForeignItem::Static(it) => {
                    self.value(Kind::Static, &it.ident, &it.vis, &syntax, place)
                }
                syn::ForeignItem::Type(it) => {
                    self.declare_type(Kind::Type, &it.ident, &it.vis, &syntax, place)
                }
                _ => {
                    self.unread(item, place);
                    continue;
                }
            };
            self.items[id].is_foreign = true;
            self.walker(id, place.scope, Context::Type)
                .visit_foreign_item(item);
        }
    }
}

/// The path of a type that is one, perhaps behind references, and is not a parameter.
fn head(of_type: &syn::Type, generics: &syn::Generics) -> Option<Path> {
    match of_type {
        syn::Type::Reference(it) => head(&it.elem, generics),
        syn::Type::Paren(it) => head(&it.elem, generics),
        syn::Type::Path(it) if it.qself.is_none() => {
            let first = &it.path.segments.first()?.ident;
            if generics
                .type_params()
                .any(|parameter| parameter.ident == *first)
            {
                return None;
            }
            Some(path_of(&it.path))
        }
        _ => None,
    }
}

/// The names in a `#![feature(..)]`.
fn features(attribute: &syn::Attribute) -> Option<Vec<String>> {
    let list = attribute.meta.require_list().ok()?;
    if !list.path.is_ident("feature") {
        return None;
    }
    let names = list
        .tokens
        .clone()
        .into_iter()
        .map(|token| token.to_string());
    Some(names.filter(|name| name != ",").collect())
}

/// rustc adds the first to every expansion.
fn is_harmless_feature(name: &str) -> bool {
    ["prelude_import", "doc_cfg", "doc_auto_cfg"].contains(&name)
}
