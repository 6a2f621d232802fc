//! Traits and impls, and the items in them.

use super::{Declarations, Impl, Place, head};
use crate::inventory::scopes::Path;
use crate::inventory::tokens::{essence, without_modules};
use crate::inventory::uses::{Context, path_of, unraw};
use crate::inventory::{Kind, details};
use crate::mir::IMPL;
use quote::ToTokens;
use syn::visit::Visit;

impl Declarations {
    pub(super) fn declare_trait(&mut self, declared: &syn::ItemTrait, place: Place) {
        let syn::ItemTrait {
            attrs,
            vis,
            unsafety,
            auto_token,
            ident,
            generics,
            supertraits,
            ..
        } = declared;
        let bounds = &generics.where_clause;
        let header = quote::quote!(#(#attrs)* #vis #unsafety #auto_token #ident #generics: #supertraits #bounds);
        let id = self.declare_type(Kind::Trait, ident, vis, &header, place);
        if place.within.is_none() {
            self.items[id].details.generics =
                [vec!["Self".into()], details::names(generics)].concat();
            self.items[id].details.defaults = details::defaults(generics);
        }
        let mut walker = self.walker(id, place.scope, Context::Type);
        walker.visit_generics(generics);
        supertraits
            .iter()
            .for_each(|bound| walker.visit_type_param_bound(bound));
        for item in &declared.items {
            let mut add = |kind, name| self.add(kind, unraw(name), item, place, Some(id));
            match item {
                syn::TraitItem::Fn(it) => {
                    let member = add(Kind::Function, &it.sig.ident);
                    if it.default.is_none() && place.within.is_none() {
                        self.items[member].tokens = essence(it);
                    }
                    self.function(member, place, &it.attrs, &it.sig, it.default.as_ref());
                }
                syn::TraitItem::Const(it) => {
                    let member = add(Kind::Constant, &it.ident);
                    let value = it.default.as_ref().map(|(_, value)| value);
                    self.constant(member, place, &it.attrs, &it.ty, value);
                }
                syn::TraitItem::Type(it) => {
                    let member = add(Kind::Alias, &it.ident);
                    self.walker(member, place.scope, Context::Exposed)
                        .visit_trait_item_type(it);
                }
                _ => self.unread(item, place),
            }
        }
    }

    pub(super) fn declare_impl(&mut self, block: &syn::ItemImpl, place: Place) {
        let syn::ItemImpl {
            attrs,
            defaultness,
            unsafety,
            generics,
            self_ty,
            ..
        } = block;
        let negation = block.trait_.as_ref().map(|(negation, ..)| negation);
        let of_trait = block.trait_.as_ref().map(|(_, path, _)| path);
        let bounds = &generics.where_clause;
        let attrs = attrs
            .iter()
            .filter(|it| !it.path().is_ident("automatically_derived"));
        let types =
            without_modules(quote::quote!(#generics #negation #of_trait for #self_ty #bounds));
        let header = quote::quote!(#(#attrs)* #defaultness #unsafety #types);
        let id = self.add(Kind::Impl, IMPL.into(), &header, place, None);
        let mut found = Impl {
            item: id,
            scope: place.scope,
            of_trait: of_trait.map(path_of),
            has_trait_arguments: of_trait
                .is_some_and(|path| path.segments.iter().any(|it| !it.arguments.is_none())),
            head: head(self_ty, generics),
            header: Vec::new(),
            trait_use: None,
            parameters: details::names(generics),
            members: Vec::new(),
        };
        if place.within.is_none() {
            let item = &mut self.items[id];
            item.label = label(&found, self_ty);
            item.details.of_impl(block);
        }

        let first = self.items[id].uses.len();
        let mut walker = self.walker(id, place.scope, Context::Type);
        walker.visit_type(self_ty);
        walker.context = Context::Exposed;
        for segment in of_trait.iter().flat_map(|path| &path.segments) {
            walker.visit_path_arguments(&segment.arguments);
        }
        found.header = self.items[id].uses[first..].to_vec();
        let mut walker = self.walker(id, place.scope, Context::Signature);
        of_trait.iter().for_each(|path| walker.visit_path(path));
        walker.visit_generics(generics);
        let after_header = self.items[id].uses.get(first + found.header.len());
        found.trait_use = of_trait.and(after_header.cloned());

        for item in &block.items {
            let (kind, name) = match item {
                syn::ImplItem::Fn(it) => (Kind::Function, unraw(&it.sig.ident)),
                syn::ImplItem::Const(it) => (Kind::Constant, unraw(&it.ident)),
                syn::ImplItem::Type(it) => (Kind::Alias, unraw(&it.ident)),
                _ => {
                    self.unread(item, place);
                    continue;
                }
            };
            let member = self.add(kind, name.clone(), item, place, Some(id));
            found.members.push((name, member, kind == Kind::Alias));
            match item {
                syn::ImplItem::Fn(it) => {
                    self.function(member, place, &it.attrs, &it.sig, Some(&it.block))
                }
                syn::ImplItem::Const(it) => {
                    self.constant(member, place, &it.attrs, &it.ty, Some(&it.expr))
                }
                _ => self
                    .walker(member, place.scope, Context::Exposed)
                    .visit_impl_item(item),
            }
        }
        self.impls.push(found);
    }
}

fn label(block: &Impl, own: &syn::Type) -> String {
    let last = |path: &Option<Path>| path.as_ref()?.segments.last().cloned();
    let own = last(&block.head).unwrap_or_else(|| own.to_token_stream().to_string());
    match last(&block.of_trait) {
        Some(of_trait) => format!("<{own} as {of_trait}>"),
        None => own,
    }
}
