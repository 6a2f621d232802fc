//! What a proof over MIR needs to know of an item's syntax.

use super::tokens::{digest, is_ignored};
use super::uses::unraw;
use crate::Digest;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use veq_mir::Variants;

/// The attributes that only steer the optimiser.
const HINTS: [&str; 4] = ["automatically_derived", "cold", "inline", "coverage"];

#[derive(Debug, Default)]
pub struct Details {
    /// The hash of what MIR does not show of a value: its attributes, its ABI and the like.
    pub header: Digest,
    /// The names of its type and const parameters.
    pub generics: Vec<String>,
    /// For a type or a trait, the hash of their defaults.
    pub defaults: Digest,
    pub nested: Vec<Nested>,
    pub has_unsafe: bool,
    pub is_union: bool,
    pub is_derived: bool,
    pub variants: Option<Variants>,
    /// For an impl of a type that is written as a path: each argument, if it is a parameter.
    pub own_arguments: Option<Vec<Option<String>>>,
}

/// An item in another's body.
#[derive(Debug)]
pub struct Nested {
    /// There is none for an impl, or for a member of one.
    pub name: Option<String>,
    /// Whether it is a struct, an enum or a union.
    pub is_type: bool,
    /// Whether it is a constant number, which can lead to no code.
    pub is_number: bool,
    pub tokens: Digest,
    /// For a function that only running code can call and of which MIR shows all: its parameters.
    pub plain_generics: Option<Vec<String>>,
}

impl Details {
    /// Notes the signature of the nested item that was added last.
    pub fn of_nested_function(
        &mut self,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
    ) {
        let mut own = Details::default();
        own.of_function(attributes, signature);
        let is_plain = own.header == digest(&TokenStream::new()) && signature.constness.is_none();
        if let Some(nested) = self
            .nested
            .last_mut()
            .filter(|it| is_plain && it.name.is_some())
        {
            nested.plain_generics = Some(own.generics);
        }
    }

    pub fn of_nested_constant(&mut self, of_type: &syn::Type) {
        let ty = veq_mir::Type::primitive(&of_type.to_token_stream().to_string());
        if let Some(nested) = self.nested.last_mut() {
            nested.is_number = nested.name.is_some() && ty.is_some();
        }
    }

    /// The nested functions that a proof compares as it goes, as nothing else nested can call them.
    pub fn compared(&self) -> impl Iterator<Item = (&str, &[String])> {
        let is_passive = |it: &Nested| it.plain_generics.is_some() || it.is_number;
        let is_possible = self.nested.iter().all(is_passive);
        let nested = self.nested.iter().filter(move |_| is_possible);
        nested.filter_map(|it| Some((it.name.as_deref()?, it.plain_generics.as_deref()?)))
    }

    pub fn of_function(&mut self, attributes: &[syn::Attribute], signature: &syn::Signature) {
        let syn::Signature {
            asyncness,
            unsafety,
            abi,
            variadic,
            ..
        } = signature;
        self.set_header(
            attributes,
            quote::quote!(#asyncness #unsafety #abi #variadic),
        );
        self.generics = names(&signature.generics);
    }

    pub fn set_header(&mut self, attributes: &[syn::Attribute], rest: impl ToTokens) {
        let is_hint = |it: &syn::Attribute| HINTS.iter().any(|hint| it.path().is_ident(hint));
        let kept = attributes
            .iter()
            .filter(|it| !is_ignored(it) && !is_hint(it));
        self.header = digest(&quote::quote!(#(#kept)* #rest));
    }

    pub fn of_impl(&mut self, block: &syn::ItemImpl) {
        self.generics = names(&block.generics);
        self.is_derived = block
            .attrs
            .iter()
            .any(|it| it.path().is_ident("automatically_derived"));
        let syn::Type::Path(syn::TypePath { qself: None, path }) = &*block.self_ty else {
            return;
        };
        let mut arguments = Vec::new();
        if let Some(syn::PathArguments::AngleBracketed(written)) =
            path.segments.last().map(|it| &it.arguments)
        {
            for argument in &written.args {
                if !matches!(argument, syn::GenericArgument::Lifetime(_)) {
                    let name = argument.to_token_stream().to_string();
                    let is_new = !arguments.contains(&Some(name.clone()));
                    arguments.push(Some(name).filter(|it| is_new && self.generics.contains(it)));
                }
            }
        }
        self.own_arguments = Some(arguments);
    }

    pub fn of_type(&mut self, item: &syn::Item) {
        let generics = match item {
            syn::Item::Struct(it) => &it.generics,
            syn::Item::Union(it) => {
                self.is_union = true;
                &it.generics
            }
            syn::Item::Enum(it) => {
                self.variants = variants(it);
                &it.generics
            }
            _ => return,
        };
        self.generics = names(generics);
        self.defaults = defaults(generics);
    }
}

pub fn defaults(generics: &syn::Generics) -> Digest {
    let types = generics.type_params().map(|it| digest(&it.default));
    let constants = generics.const_params().map(|it| digest(&it.default));
    Digest::of(&Vec::from_iter(types.chain(constants)))
}

pub fn names(generics: &syn::Generics) -> Vec<String> {
    let name = |parameter: &syn::GenericParam| match parameter {
        syn::GenericParam::Type(it) => Some(unraw(&it.ident)),
        syn::GenericParam::Const(it) => Some(unraw(&it.ident)),
        syn::GenericParam::Lifetime(_) => None,
    };
    generics.params.iter().filter_map(name).collect()
}

pub fn has_unsafe(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => has_unsafe(group.stream()),
        TokenTree::Ident(word) => word == "unsafe",
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}

/// `None` unless each discriminant is a literal or follows the one before.
fn variants(item: &syn::ItemEnum) -> Option<Variants> {
    let mut bits = usize::BITS;
    for attribute in item.attrs.iter().filter(|it| it.path().is_ident("repr")) {
        for token in attribute.meta.require_list().ok()?.tokens.clone() {
            let integer = veq_mir::Type::primitive(&token.to_string());
            bits = integer.and_then(|it| it.bits()).unwrap_or(bits);
        }
    }
    let mut discriminants: Vec<(String, i128)> = Vec::new();
    for variant in &item.variants {
        let discriminant = match (&variant.discriminant, discriminants.last()) {
            (Some((_, written)), _) => literal(written)?,
            (None, Some((_, previous))) => previous.checked_add(1)?,
            (None, None) => 0,
        };
        discriminants.push((unraw(&variant.ident), discriminant));
    }
    Some(Variants {
        bits,
        discriminants,
    })
}

fn literal(expression: &syn::Expr) -> Option<i128> {
    match expression {
        syn::Expr::Lit(it) => match &it.lit {
            syn::Lit::Int(number) => number.base10_parse().ok(),
            syn::Lit::Byte(byte) => Some(byte.value().into()),
            _ => None,
        },
        syn::Expr::Unary(it) if matches!(it.op, syn::UnOp::Neg(_)) => Some(-literal(&it.expr)?),
        _ => None,
    }
}
