//! Keeps the calls of unchecked intrinsics in the compiled code.

use super::proc_macro::{Delimiter, Group, TokenStream, TokenTree};
use super::tokens::{code, is, list, parenthesised, stream};

include!("../folded.rs");

/// Hides the first argument and the result of each call of one that is [`FOLDED`].
pub fn keep_calls(tokens: TokenStream) -> TokenStream {
    let mut rewritten: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            rewritten.push(token);
            continue;
        };
        let inside = list(keep_calls(group.stream()));
        let regroup = |inside: TokenStream| {
            let mut copy = Group::new(group.delimiter(), inside);
            copy.set_span(group.span());
            TokenTree::from(copy)
        };
        let is_call = group.delimiter() == Delimiter::Parenthesis && !inside.is_empty();
        let Some(start) = path_start(&rewritten).filter(|_| is_call) else {
            rewritten.push(regroup(stream(&inside)));
            continue;
        };
        let (first, rest) = inside.split_at(first_length(&inside));
        let mut call = rewritten.split_off(start);
        call.push(regroup(opaque(first).chain(stream(rest)).collect()));
        rewritten.extend(opaque(&call));
    }
    rewritten.into_iter().collect()
}

fn opaque(value: &[TokenTree]) -> impl Iterator<Item = TokenTree> + use<> {
    code("::kani::hooks::opaque")
        .into_iter()
        .chain(parenthesised([stream(value)]))
}

/// Where the path starts, if the tokens end with a plain one to such an intrinsic.
fn path_start(tokens: &[TokenTree]) -> Option<usize> {
    let (name, mut before) = tokens.split_last()?;
    FOLDED.iter().find(|it| is(name, it))?;
    while let [rest @ .., module, first, second] = before
        && MODULES.iter().any(|it| is(module, it))
        && is(first, ":")
        && is(second, ":")
    {
        before = rest;
    }
    let is_other = |last: &TokenTree| NO_PLAIN_CALL.iter().any(|it| is(last, it));
    (!before.last().is_some_and(is_other)).then_some(before.len())
}

/// In an expression, only `::<` opens angle brackets.
fn first_length(arguments: &[TokenTree]) -> usize {
    let (mut depth, mut follows_colon) = (0_usize, false);
    let comma = arguments.iter().position(|token| {
        depth += usize::from(is(token, "<") && (follows_colon || depth > 0));
        depth = depth.saturating_sub(is(token, ">").into());
        follows_colon = is(token, ":");
        depth == 0 && is(token, ",")
    });
    comma.unwrap_or(arguments.len())
}
