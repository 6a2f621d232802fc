//! Just enough parsing of token streams, as the macros have no dependencies.

use super::proc_macro::{Delimiter, Group, Spacing, TokenStream, TokenTree};

pub fn code(text: &str) -> TokenStream {
    text.parse().expect("generated code has balanced brackets")
}

pub fn braced(parts: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    TokenTree::from(Group::new(Delimiter::Brace, parts.into_iter().collect())).into()
}

pub fn parenthesised(parts: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let group = Group::new(Delimiter::Parenthesis, parts.into_iter().collect());
    TokenTree::from(group).into()
}

pub fn stream(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

pub fn list(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

/// Whether a token is this word or mark.
pub fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

pub fn group(token: &TokenTree, delimiter: Delimiter) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group.stream()),
        _ => None,
    }
}

/// Takes the attributes off the front, and gives what is inside the brackets of each.
pub fn take_attributes(tokens: &mut &[TokenTree]) -> Vec<Vec<TokenTree>> {
    let mut attributes = Vec::new();
    while let [hash, brackets, rest @ ..] = tokens
        && is(hash, "#")
        && let Some(inside) = group(brackets, Delimiter::Bracket)
    {
        attributes.push(list(inside));
        *tokens = rest;
    }
    attributes
}

/// The arguments of an attribute with this name, which may follow `kani::`.
pub fn arguments_of(attribute: &[TokenTree], name: &str) -> Option<TokenStream> {
    let (arguments, path) = attribute.split_last()?;
    let path: String = path.iter().map(ToString::to_string).collect();
    let path = path.trim_start_matches("::").trim_start_matches("kani::");
    group(arguments, Delimiter::Parenthesis).filter(|_| path == name)
}

/// The place of the first token that is wanted and is in no angle brackets. A closing bracket is
/// outside them.
pub fn find(tokens: &[TokenTree], is_wanted: impl Fn(&TokenTree) -> bool) -> Option<usize> {
    let (mut depth, mut is_arrow) = (0_usize, false);
    tokens.iter().position(|token| {
        if is(token, "<") {
            depth += 1;
        } else if is(token, ">") && !is_arrow {
            depth = depth.saturating_sub(1);
        }
        is_arrow = matches!(token, TokenTree::Punct(mark) if *mark == '-' && mark.spacing() == Spacing::Joint);
        depth == 0 && is_wanted(token)
    })
}

/// What comes before that token, or else everything.
pub fn before<'a>(tokens: &'a [TokenTree], text: &str) -> &'a [TokenTree] {
    &tokens[..find(tokens, |token| is(token, text)).unwrap_or(tokens.len())]
}

/// Splits fields or generic parameters at their commas.
pub fn split(mut tokens: &[TokenTree]) -> Vec<&[TokenTree]> {
    let mut parts = Vec::new();
    while !tokens.is_empty() {
        let part = before(tokens, ",");
        parts.push(part);
        tokens = tokens.get(part.len() + 1..).unwrap_or_default();
    }
    parts
}
