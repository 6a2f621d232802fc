//! Hashes tokens, less what cannot matter, and sorts attributes by how far they reach.

use crate::Digest;
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};

/// The attributes that have no bearing on the expanded code.
const IGNORED: [&str; 22] = [
    "allow",
    "cfg",
    "cfg_attr",
    "clippy",
    "deny",
    "deprecated",
    "diagnostic",
    "doc",
    "expect",
    "forbid",
    "macro_export",
    "macro_use",
    "must_use",
    "path",
    "prelude_import",
    "recursion_limit",
    "rust_analyzer",
    "rustfmt",
    "type_length_limit",
    "warn",
    "crate_name",
    "crate_type",
];

/// The attributes that bear only on the code which uses their item. Others may export a symbol,
/// run at load time or replace the allocator.
const LOCAL: [&str; 13] = [
    "automatically_derived",
    "cold",
    "coverage",
    "inline",
    "instruction_set",
    "link_name",
    "optimize",
    "rustc_align",
    "target_feature",
    "thread_local",
    "track_caller",
    "verifier",
    "verus",
];

const BEFORE_PATHS: [&str; 7] = ["as", "const", "dyn", "for", "impl", "mut", "where"];

pub fn digest(syntax: &impl ToTokens) -> Digest {
    let mut text = String::new();
    write(syntax.to_token_stream(), false, &mut text);
    Digest::of(&text)
}

/// The hash of a declaration, less what only decides which code compiles: visibility, the names of
/// lifetimes and `dyn`.
pub fn essence(syntax: &impl ToTokens) -> Digest {
    let tokens = syntax.to_token_stream();
    // Types that differ only in a bound lifetime can have different impls.
    let has_binder =
        ["fn (", "for <", "Fn (", "FnMut (", "FnOnce ("].map(|it| tokens.to_string().contains(it));
    digest(&without_trivia(tokens, has_binder.contains(&true)))
}

fn without_trivia(tokens: TokenStream, keeps_lifetimes: bool) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Ident(word) if word == "pub" => _ = tokens.next_if(is_restriction),
            TokenTree::Ident(word)
                if word == "dyn" && matches!(tokens.peek(), Some(TokenTree::Ident(_))) => {}
            // An attribute's or a constant's own tokens stay as they are.
            TokenTree::Group(group)
                if kept
                    .last()
                    .is_none_or(|last| !is(last, '#') && !is(last, '=')) =>
            {
                let inner = without_trivia(group.stream(), keeps_lifetimes);
                kept.push(proc_macro2::Group::new(group.delimiter(), inner).into());
            }
            _ if is(&token, '\'')
                && !keeps_lifetimes
                && tokens.next_if(is_named_lifetime).is_some() =>
            {
                if kept.last().is_some_and(|last| is(last, '<')) {
                    tokens.next_if(|next| is(next, ','));
                    if tokens.next_if(|next| is(next, '>')).is_some() {
                        kept.pop();
                    }
                }
            }
            token => kept.push(token),
        }
    }
    kept.into_iter().collect()
}

/// The tokens with only the last segment of each plain path. A constant's own tokens stay as they are.
pub fn without_modules(tokens: TokenStream) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_joint = matches!(&token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
        let is_after_name = !kept.last().is_some_and(|last| is(last, '>'));
        if is(&token, ':')
            && is_joint
            && is_after_name
            && tokens.next_if(|it| is(it, ':')).is_some()
        {
            // A keyword may come before a path that starts with `::`.
            kept.pop_if(|last| matches!(last, TokenTree::Ident(it) if !BEFORE_PATHS.iter().any(|word| it == word)));
        } else {
            kept.push(token);
        }
    }
    kept.into_iter().collect()
}

/// A struct, an enum or a union with its own name for `Self`, and no mark on its default variant.
pub fn with_own_name(item: &syn::Item) -> syn::Item {
    struct Namer(syn::Type);
    impl VisitMut for Namer {
        fn visit_type_mut(&mut self, of_type: &mut syn::Type) {
            match of_type {
                syn::Type::Path(it) if it.qself.is_none() && it.path.is_ident("Self") => {
                    *of_type = self.0.clone();
                }
                _ => visit_mut::visit_type_mut(self, of_type),
            }
        }

        fn visit_variant_mut(&mut self, variant: &mut syn::Variant) {
            variant.attrs.retain(|it| !it.path().is_ident("default"));
            visit_mut::visit_variant_mut(self, variant);
        }
    }
    let mut named = item.clone();
    if let syn::Item::Struct(syn::ItemStruct {
        ident, generics, ..
    })
    | syn::Item::Enum(syn::ItemEnum {
        ident, generics, ..
    })
    | syn::Item::Union(syn::ItemUnion {
        ident, generics, ..
    }) = item
    {
        let (_, arguments, _) = generics.split_for_impl();
        Namer(syn::parse_quote!(#ident #arguments)).visit_item_mut(&mut named);
    }
    named
}

/// The `(crate)` of `pub(crate)`, and not the type of a tuple's field.
fn is_restriction(token: &TokenTree) -> bool {
    let TokenTree::Group(group) = token else {
        return false;
    };
    let text = group.stream().to_string();
    group.delimiter() == Delimiter::Parenthesis
        && (["crate", "self", "super"].contains(&text.as_str()) || text.starts_with("in "))
}

fn is_named_lifetime(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Ident(name) if name != "static")
}

pub fn is_ignored(attribute: &syn::Attribute) -> bool {
    is_among(attribute, &IGNORED)
}

/// Whether an attribute of a function, a static or a module may bear on code that never names it.
pub fn is_far_reaching(attribute: &syn::Attribute) -> bool {
    !is_ignored(attribute) && !is_among(attribute, &LOCAL)
}

fn is_among(attribute: &syn::Attribute, names: &[&str]) -> bool {
    let first = attribute.path().segments.first();
    first.is_some_and(|first| names.iter().any(|name| first.ident == name))
}

/// Whether tokens that syn has not parsed may hold an impl or an attribute.
pub fn may_declare(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => may_declare(group.stream()),
        TokenTree::Ident(name) => name == "impl",
        TokenTree::Punct(mark) => mark.as_char() == '#',
        TokenTree::Literal(_) => false,
    })
}

/// rustfmt adds and removes the braces of an arm or a closure, and with them an arm's comma. MIR
/// shows whatever difference those make.
fn write(tokens: TokenStream, is_braced: bool, text: &mut String) {
    use std::fmt::Write;
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        if let Some(length) = ignored_attribute(&tokens[at..]) {
            at += length;
            continue;
        }
        let is_last = at + 1 == tokens.len();
        match token {
            TokenTree::Group(group) => {
                let is_brace = group.delimiter() == Delimiter::Brace;
                let is_optional = is_brace && is_arm_or_closure(&tokens[..at]);
                let [open, close] = match group.delimiter() {
                    _ if is_optional => ["", ""],
                    Delimiter::Parenthesis => ["(", ")"],
                    Delimiter::Bracket => ["[", "]"],
                    Delimiter::Brace | Delimiter::None => ["{", "}"],
                };
                *text += open;
                write(group.stream(), is_brace, text);
                *text += close;
            }
            // That of `(T,)` makes a tuple.
            _ if is(token, ',') && (is_braced || is_last && has_comma(&tokens[..at])) => {}
            _ if is(token, ';') && is_braced && is_last && ends_in_jump(&tokens[..at]) => {}
            _ => _ = write!(text, "{token} "),
        }
        at += 1;
    }
}

/// Whether the last statement is a `return`, `break` or `continue`, whose `;` is optional.
fn ends_in_jump(tokens: &[TokenTree]) -> bool {
    let statement = tokens.rsplit(|token| is(token, ';')).next();
    match statement.and_then(<[_]>::first) {
        Some(TokenTree::Ident(word)) => word == "return" || word == "break" || word == "continue",
        _ => false,
    }
}

fn has_comma(tokens: &[TokenTree]) -> bool {
    // One in `(Map<K, V>,)` does not count.
    let mut before = tokens
        .iter()
        .take_while(|token| !is(token, '<') && !is(token, '|'));
    before.any(|token| is(token, ','))
}

fn is_arm_or_closure(before: &[TokenTree]) -> bool {
    match before {
        [.., last] if is(last, '|') => true,
        [.., equals, last] => is(equals, '=') && is(last, '>'),
        _ => false,
    }
}

/// How many tokens it has, if they start with one.
fn ignored_attribute(tokens: &[TokenTree]) -> Option<usize> {
    let (group, length) = match tokens {
        [hash, ..] if !is(hash, '#') => return None,
        [_, TokenTree::Group(group), ..] => (group, 2),
        [_, bang, TokenTree::Group(group), ..] if is(bang, '!') => (group, 3),
        _ => return None,
    };
    match group.stream().into_iter().next()? {
        TokenTree::Ident(first) if IGNORED.iter().any(|name| first == name) => Some(length),
        _ => None,
    }
}

fn is(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == mark)
}
