//! Keeps the calls of unchecked intrinsics in the compiled code.

use super::proc_macro::{Delimiter, Group, TokenStream, TokenTree};
use super::tokens::{code, is, list, parenthesised, stream};

include!("../folded.rs");

/// Hides the first argument of each call of one that is [`FOLDED`].
pub fn keep_calls(tokens: TokenStream) -> TokenStream {
    let mut rewritten: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            rewritten.push(token);
            continue;
        };
        let mut latest = rewritten.iter().rev();
        let is_call = group.delimiter() == Delimiter::Parenthesis
            && (latest.next()).is_some_and(|name| FOLDED.iter().any(|it| is(name, it)))
            && !latest.next().is_some_and(|it| is(it, "fn"))
            && !group.stream().is_empty();
        let mut inside = keep_calls(group.stream());
        if is_call {
            let arguments = list(inside);
            let (first, rest) = arguments.split_at(first_length(&arguments));
            let call = [
                code("::kani::hooks::opaque"),
                parenthesised([stream(first)]),
                stream(rest),
            ];
            inside = call.into_iter().collect();
        }
        let mut copy = Group::new(group.delimiter(), inside);
        copy.set_span(group.span());
        rewritten.push(copy.into());
    }
    rewritten.into_iter().collect()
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
