//! Small helpers for writing Rust.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use std::collections::HashSet;
use veq_items::words::unraw;

/// The most fields of a tuple for which std and the codecs have impls.
const LONGEST_TUPLE: usize = 12;

/// Gives out identifiers, each once.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn without(taken: &[&str]) -> Names {
        Names(taken.iter().map(|name| name.to_string()).collect())
    }

    /// An identifier that is as close to the text as it can be.
    pub fn fresh(&mut self, text: &str) -> String {
        let text = unraw(text).replace("::", "___");
        let is_kept = |character: char| syn::parse_str::<Ident>(&format!("a{character}a")).is_ok();
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !is_kept(it));
        let mut stem = words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("_");
        if stem == "gen" || syn::parse_str::<Ident>(&stem).is_err() {
            stem.insert_str(0, "the_");
        }
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let mut candidates = std::iter::once(stem.clone()).chain(numbered);
        candidates
            .find(|name| self.0.insert(name.clone()))
            .unwrap_or_default()
    }
}

pub fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// Code that veq wrote itself.
pub fn tokens(code: impl std::fmt::Display) -> TokenStream {
    code.to_string().parse().unwrap_or_default()
}

/// A tuple of types, values or patterns. A long one is nested, which changes no encoding.
pub fn tuple(parts: &[TokenStream]) -> TokenStream {
    if parts.len() <= LONGEST_TUPLE {
        return quote!((#(#parts,)*));
    }
    tuple(&parts.chunks(LONGEST_TUPLE).map(tuple).collect::<Vec<_>>())
}

/// The same, but one part stands alone.
pub fn group(parts: &[TokenStream]) -> TokenStream {
    match parts {
        [only] => only.clone(),
        _ => tuple(parts),
    }
}

/// Text for a doc comment, on one line.
pub fn doc(text: &str) -> String {
    // rustc refuses the marks that reorder text.
    let reorders = |it| matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let words = text.split(|it: char| it.is_whitespace() || it.is_control() || reorders(it));
    let words = words.filter(|word| !word.is_empty());
    words.fold(String::new(), |line, word| line + " " + word)
}

/// Formats items, with a blank line after each. Code that syn cannot read is left as it is.
pub fn pretty(code: impl std::fmt::Display) -> String {
    let code = code.to_string();
    let Ok(mut file) = syn::parse_file(&code) else {
        return code + "\n";
    };
    let print = |attrs, items| {
        let shebang = None;
        prettyplease::unparse(&syn::File {
            shebang,
            attrs,
            items,
        })
    };
    let is_short = |item: &syn::Item| matches!(item, syn::Item::Use(_) | syn::Item::Mod(_));
    let runs = file
        .items
        .chunk_by(|a, b| is_short(a) && std::mem::discriminant(a) == std::mem::discriminant(b));
    let lengths: Vec<usize> = runs.map(<[_]>::len).collect();
    let (mut parts, mut items) = (vec![print(file.attrs, Vec::new())], file.items.drain(..));
    for length in lengths {
        parts.push(print(Vec::new(), items.by_ref().take(length).collect()));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// A file with the functions of `changes` in place of its own, and their other items added.
pub fn overlay(file: &str, changes: &str) -> String {
    let (Ok(mut file), Ok(changes)) = (syn::parse_file(file), syn::parse_file(changes)) else {
        return file.into();
    };
    let name = |item: &syn::Item| match item {
        syn::Item::Fn(function) => Some(function.sig.ident.clone()),
        _ => None,
    };
    let replaced: Vec<Ident> = changes.items.iter().filter_map(name).collect();
    file.items
        .retain(|item| name(item).is_none_or(|name| !replaced.contains(&name)));
    file.items.extend(changes.items);
    pretty(quote!(#file))
}
