//! Hashes a file less the code inside its functions.
//!
//! An edit that keeps this hash changes neither the items that macros make nor the parts of the
//! harness that rustc rejects, so neither has to be found out again.

use super::tokens::{apart, braces, is, split_items};
use proc_macro2::{TokenStream, TokenTree};
use veq_core::Key;

/// With one of these in its signature, a function's body bears on types or constants elsewhere.
const LEAKING: [&str; 3] = ["async", "const", "impl"];
/// With one of these in it, a body may declare something.
const DECLARING: [&str; 10] = [
    "enum",
    "extern",
    "fn",
    "impl",
    "macro_rules",
    "mod",
    "static",
    "struct",
    "trait",
    "use",
];
/// The attributes that are surely not macros.
const INERT: [&str; 8] = [
    "allow",
    "cfg",
    "cold",
    "deprecated",
    "doc",
    "inline",
    "must_use",
    "track_caller",
];

/// The text must have been parsed, which limits its nesting. `has_macros` says whether any
/// attribute could be a procedural macro, which would see the bodies.
pub fn skeleton(text: &str, has_macros: bool) -> Key {
    apart(|| {
        let Ok(tokens) = text.parse() else {
            return Key::of_bytes(text.as_bytes());
        };
        let mut kept = String::new();
        items(tokens, has_macros, &mut kept);
        Key::of("skeleton", &kept)
    })
}

fn items(tokens: TokenStream, has_macros: bool, kept: &mut String) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for item in split_items(&tokens) {
        let header = &item[..item.len() - 1];
        let has = |words: &[&str]| header.iter().any(|token| is_any(token, words));
        let is_call = header.iter().rev().take(2).any(|token| is(token, "!"));
        let is_value = has(&["="]) && has(&["const", "static", "type"]);
        let is_open = !is_call && !is_value && (!has_macros || has_only_inert_attributes(header));
        let is_function = header
            .windows(2)
            .any(|pair| is(&pair[0], "fn") && matches!(pair[1], TokenTree::Ident(_)));
        keep(header, kept);
        match item.last().and_then(braces).filter(|_| is_open) {
            Some(body) if is_function && !has(&LEAKING) && !declares(body.stream()) => {
                macro_calls(body.stream(), kept)
            }
            Some(body) if !is_function && has(&["impl", "mod", "trait"]) => {
                items(body.stream(), has_macros, kept)
            }
            _ => keep(&item[header.len()..], kept),
        }
        kept.push('\0');
    }
}

fn has_only_inert_attributes(header: &[TokenTree]) -> bool {
    header.windows(2).all(|pair| match &pair[1] {
        TokenTree::Group(attribute) if is(&pair[0], "#") => {
            let name = attribute.stream().into_iter().next();
            name.is_some_and(|name| is_any(&name, &INERT))
        }
        _ => true,
    })
}

fn declares(tokens: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    // A `cfg` can turn a macro call on or off.
    let is_active = || {
        let mut calls = String::new();
        macro_calls(tokens.iter().cloned().collect(), &mut calls);
        calls.contains('!') || !has_only_inert_attributes(&tokens)
    };
    tokens.iter().any(|token| is(token, "#")) && is_active()
        || tokens.iter().any(|token| match token {
            TokenTree::Group(group) => declares(group.stream()),
            token => is_any(token, &DECLARING),
        })
}

/// Keeps each attribute, and each macro call with its whole path.
fn macro_calls(tokens: TokenStream, kept: &mut String) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            continue;
        };
        match &tokens[..index] {
            [before @ .., name @ TokenTree::Ident(_), mark]
                if is(mark, "!") && !is_any(name, &["if", "while", "return"]) =>
            {
                let in_path =
                    |token: &&TokenTree| is(token, ":") || matches!(token, TokenTree::Ident(_));
                let length = before.iter().rev().take_while(in_path).count();
                keep(&tokens[before.len() - length..=index], kept);
            }
            [.., mark] if is(mark, "#") => keep(&tokens[index..=index], kept),
            [.., hash, mark] if is(hash, "#") && is(mark, "!") => {
                keep(&tokens[index - 1..=index], kept)
            }
            _ => macro_calls(group.stream(), kept),
        }
    }
}

fn keep(tokens: &[TokenTree], kept: &mut String) {
    *kept += &tokens.iter().cloned().collect::<TokenStream>().to_string();
    kept.push(' ');
}

fn is_any(token: &TokenTree, words: &[&str]) -> bool {
    words.iter().any(|word| is(token, word))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_edit_that_stays_inside_a_function_keeps_it() {
        let changes = |text: &str| {
            super::skeleton(text, true) != super::skeleton(&text.replace('1', "2"), true)
        };
        for text in [
            "fn f() -> u8 { m!(0); 1 }",
            "fn f() -> u8 { m!(0); { #[cfg(a)] return 1; } }",
            "mod m { impl S { #[inline] fn f() { if !(a == 1) {} } } }",
        ] {
            assert!(!changes(text), "{text}");
        }
        for text in [
            "fn f(a: [u8; 1]) {}",
            "fn f() { { m!(1) } }",
            "fn f() { a1::m!() }",
            "fn f() { #[cfg(a1)] g(); }",
            "fn f() { #[cfg(a)] g(1); m!() }",
            "fn f() { #[made] g(1); }",
            "fn f() { #![made] g(1); }",
            "fn f() { impl T for S1 {} }",
            "fn f() -> impl Sized { S1 }",
            "const fn f() -> usize { 1 }",
            "const F: fn() -> u8 = { g1 };",
            "struct S { a: fn([u8; 1]) }",
            "#[made] impl S { fn f() -> u8 { 1 } }",
            "m! { fn f() -> u8 { 1 } }",
            "macro_rules! m { () => { fn f() -> u8 { 1 } } }",
        ] {
            assert!(changes(text), "{text}");
        }
    }
}
