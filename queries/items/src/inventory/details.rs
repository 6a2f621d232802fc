//! What a proof over MIR needs to know of an item's syntax.

use super::tokens::{digest, is_ignored};
use super::uses::unraw;
use crate::Digest;
use crate::words::words;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use veq_mir::{Owner, Variants};

/// The attributes that only steer the optimiser.
const HINTS: [&str; 4] = ["automatically_derived", "cold", "inline", "coverage"];

#[derive(Debug, Default)]
pub struct Details {
    /// The hash of what MIR does not show of a value: its attributes, its ABI and the like.
    pub header: Digest,
    /// The names of its type and const parameters.
    pub generics: Vec<String>,
    /// For a method that takes `self`, how it does.
    pub receiver: Option<Owner>,
    /// For a type or a trait, the hash of its parameters' defaults.
    pub defaults: Digest,
    pub nested: Vec<Nested>,
    pub has_unsafe: bool,
    /// Whether its body does nothing but give `*self`.
    pub returns_self: bool,
    pub is_union: bool,
    /// Whether its fields are numbers, or references.
    pub is_flat: bool,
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
    pub tokens: Digest,
    pub role: Role,
}

#[derive(Debug, PartialEq)]
pub enum Role {
    /// A function of which MIR shows all, with its generic parameters.
    Function {
        generics: Vec<String>,
        is_const: bool,
    },
    /// A constant of plain data, which can lead to no code.
    Data,
    /// A struct, an enum or a union, with the words in it.
    Type(Vec<String>),
    Other,
}

impl Details {
    /// Notes what the nested item that was added last is, unless it is a member of another.
    fn set_role(&mut self, role: Role) {
        if let Some(nested) = self.nested.last_mut().filter(|it| it.name.is_some()) {
            nested.role = role;
        }
    }

    pub fn of_nested_function(
        &mut self,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
    ) {
        let mut own = Details::default();
        own.of_function(attributes, signature);
        if own.header == digest(&TokenStream::new()) {
            self.set_role(Role::Function {
                generics: own.generics,
                is_const: signature.constness.is_some(),
            });
        }
    }

    pub fn of_nested_constant(&mut self, of_type: &syn::Type) {
        if is_data(of_type) {
            self.set_role(Role::Data);
        }
    }

    pub fn of_nested_type(&mut self, item: &syn::Item) {
        let text = item.to_token_stream().to_string();
        self.set_role(Role::Type(words(&text).map(String::from).collect()));
    }

    /// The nested functions and constants that a proof compares as it goes, as nothing else nested
    /// can use them.
    pub fn compared(&self) -> impl Iterator<Item = &Nested> {
        let is_value = |it: &&Nested| matches!(it.role, Role::Function { .. } | Role::Data);
        let values = move || self.nested.iter().filter(is_value);
        let is_possible = self.nested.iter().all(|it| match &it.role {
            Role::Type(words) => !values()
                .flat_map(|it| &it.name)
                .any(|it| words.contains(it)),
            role => *role != Role::Other,
        });
        values().filter(move |_| is_possible)
    }

    pub fn of_function(&mut self, attributes: &[syn::Attribute], signature: &syn::Signature) {
        let syn::Signature {
            asyncness,
            unsafety,
            abi,
            variadic,
            ..
        } = signature;
        let constants = signature.generics.const_params().map(|it| &it.ty);
        self.set_header(
            attributes,
            quote::quote!(#asyncness #unsafety #abi #variadic #(#constants)*),
        );
        self.generics = names(&signature.generics);
        let receiver = signature.receiver().filter(|it| it.colon_token.is_none());
        self.receiver = receiver.map(|it| match it.reference {
            Some(_) => Owner::BorrowedReceiver,
            None => Owner::Receiver,
        });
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
        self.is_flat = is_flat(item);
        self.generics = names(generics);
        self.defaults = defaults(generics);
    }
}

impl Nested {
    pub fn generics(&self) -> &[String] {
        match &self.role {
            Role::Function { generics, .. } => generics,
            _ => &[],
        }
    }

    /// Whether it may be used while a constant is evaluated.
    pub fn is_const(&self) -> bool {
        matches!(
            self.role,
            Role::Data | Role::Function { is_const: true, .. }
        )
    }
}

fn is_flat(item: &syn::Item) -> bool {
    let is_flat = |it: &syn::Field| matches!(it.ty, syn::Type::Reference(_)) || is_data(&it.ty);
    match item {
        syn::Item::Struct(it) => it.fields.iter().all(is_flat),
        syn::Item::Enum(it) => it.variants.iter().flat_map(|it| &it.fields).all(is_flat),
        _ => false,
    }
}

fn is_data(of_type: &syn::Type) -> bool {
    match of_type {
        syn::Type::Array(it) => is_data(&it.elem),
        syn::Type::Slice(it) => is_data(&it.elem),
        syn::Type::Reference(it) => is_data(&it.elem),
        syn::Type::Tuple(it) => it.elems.iter().all(is_data),
        _ => veq_mir::Type::primitive(&of_type.to_token_stream().to_string()).is_some(),
    }
}

pub fn returns_self(body: &syn::Block) -> bool {
    // Derives declare locals to check the fields' bounds.
    let is_idle = |it: &&syn::Stmt| matches!(it, syn::Stmt::Local(local) if local.init.is_none());
    let rest = Vec::from_iter(body.stmts.iter().skip_while(is_idle));
    matches!(rest[..], [syn::Stmt::Expr(result, None)] if *result == syn::parse_quote!(*self))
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
    // Derives write this for the variants that they have ruled out.
    let is_derived =
        |it: &TokenTree| it.to_string().replace(' ', "") == "{::core::intrinsics::unreachable()}";
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_unsafe = match token {
            TokenTree::Group(group) => has_unsafe(group.stream()),
            TokenTree::Ident(word) => word == "unsafe" && tokens.next_if(is_derived).is_none(),
            TokenTree::Punct(_) | TokenTree::Literal(_) => false,
        };
        if is_unsafe {
            return true;
        }
    }
    false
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
