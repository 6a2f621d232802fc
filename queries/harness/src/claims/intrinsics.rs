//! Finds the unchecked intrinsics whose undefined behaviour the compiler may erase.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::parse::Parser;
use veq_build::source::Source;
use veq_items::syntax::cfg::Cfg;
use veq_items::syntax::tokens;
use veq_items::syntax::tokens::apart;
use veq_kani::folded::{FOLDED, MODULES, NO_PLAIN_CALL};

/// One that a side uses other than by a plain call in a Kani harness, which the harness's macro keeps.
pub fn erasable(source: &Source, cfg: &Cfg) -> Option<String> {
    if !source.has_intrinsics {
        return None;
    }
    let mut texts = source.files.values().flat_map(|file| str::from_utf8(file));
    texts.find_map(|text| apart(|| search(active(text.parse().ok()?, true, cfg), Place::Code)))
}

/// The tokens less what a `cfg` surely turns off. A macro may give its own meaning to one in its input.
fn active(stream: TokenStream, is_block: bool, cfg: &Cfg) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    let mut is_off = false;
    for token in stream {
        if is_off {
            is_off = !(tokens::is(&token, ";")
                || tokens::is(&token, ",")
                || tokens::braces(&token).is_some());
            continue;
        }
        let TokenTree::Group(group) = &token else {
            kept.push(token);
            continue;
        };
        if let Some(mark) = kept.last().filter(|it| tokens::is(it, "#")) {
            let attribute = TokenStream::from_iter([mark.clone(), token.clone()]);
            let attributes = syn::Attribute::parse_outer.parse2(attribute);
            // One on a parameter may end with no mark at all.
            let starts_item = match &kept[..kept.len() - 1] {
                [] => is_block,
                [.., before] => tokens::is(before, ";") || tokens::braces(before).is_some(),
            };
            is_off = starts_item && attributes.is_ok_and(|it| cfg.attributes(&it).is_none());
        }
        let is_of_macro = kept.iter().rev().take(2).any(|it| tokens::is(it, "!"));
        kept.push(match is_of_macro {
            true => token,
            false => Group::new(
                group.delimiter(),
                active(group.stream(), tokens::braces(&token).is_some(), cfg),
            )
            .into(),
        });
    }
    kept.into_iter().collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Code,
    Import,
    Harness,
}

fn search(tokens: TokenStream, outer: Place) -> Option<String> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is = |index: usize, text: &str| tokens.get(index).is_some_and(|it| it.to_string() == text);
    let (mut place, mut harness_follows) = (outer, false);
    tokens.iter().enumerate().find_map(|(index, token)| {
        match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
                let attribute = group.stream().to_string().replace(' ', "");
                harness_follows |= attribute.starts_with("kani::proof");
                return search(group.stream(), place);
            }
            TokenTree::Group(group) => {
                let is_body = group.delimiter() == Delimiter::Brace;
                let is_harness = is_body && std::mem::take(&mut harness_follows);
                return search(
                    group.stream(),
                    if is_harness { Place::Harness } else { place },
                );
            }
            TokenTree::Ident(word) if word == "use" && !is(index + 1, "<") => place = Place::Import,
            TokenTree::Punct(mark) if mark.as_char() == ';' => place = outer,
            TokenTree::Ident(name) if FOLDED.iter().any(|it| name == it) => {
                let before = index.wrapping_sub(1);
                let is_method = is(before, ".") && !is(before.wrapping_sub(1), ".");
                let mut start = index;
                while start >= 3 && MODULES.iter().any(|it| is(start - 3, it)) && is(start - 1, ":")
                {
                    start -= 3;
                }
                let is_called = matches!(tokens.get(index + 1), Some(TokenTree::Group(_)))
                    && !NO_PLAIN_CALL.iter().any(|it| is(start.wrapping_sub(1), it));
                let is_harmless = match place {
                    Place::Import => !is(index + 1, "as"),
                    _ => is_method || is(before, "fn") || place == Place::Harness && is_called,
                };
                return (!is_harmless).then(|| name.to_string());
            }
            _ => {}
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_item_or_statement_that_is_off_is_skipped() {
        let is_found = |text: &str| {
            let tokens = active(text.parse().unwrap(), true, &Cfg(Default::default()));
            search(tokens, Place::Code).is_some()
        };
        assert!(!is_found(
            "fn f() {} #[cfg(a)] macro_rules! m { () => { unchecked_add(x, 1) } }"
        ));
        for text in [
            "fn g<#[cfg(a)] T>(x: u8) { unchecked_add(x, 1) }",
            "fn g() { let h = |#[cfg(a)] y| unchecked_add(x, 1); }",
            "fn g() { #[cfg(a)] h(); unchecked_add(x, 1) }",
            "m! { #[cfg(a)] { unchecked_add(x, 1) } }",
        ] {
            assert!(is_found(text), "{text}");
        }
    }
}
