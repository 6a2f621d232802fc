//! `requires` and `ensures`: puts a function's contract around its body.

use super::proc_macro::{Delimiter, Group, TokenStream, TokenTree};
use super::tokens::*;
use super::{error, mark};
use std::hash::{DefaultHasher, Hash, Hasher};

pub enum Clause {
    Requires(TokenStream),
    Ensures(TokenStream),
}

/// The first clause's macro takes the function's other clauses too.
pub fn expand(first: Clause, item: TokenStream) -> TokenStream {
    let (identity, tokens) = (identity(&item), list(item));
    let (mut rest, mut clauses, mut kept) = (&tokens[..], vec![first], TokenStream::new());
    for (index, attribute) in take_attributes(&mut rest).iter().enumerate() {
        let requires = arguments_of(attribute, "requires").map(Clause::Requires);
        match requires.or_else(|| arguments_of(attribute, "ensures").map(Clause::Ensures)) {
            Some(clause) => clauses.push(clause),
            None => kept.extend(stream(&tokens[2 * index..][..2])),
        }
    }
    let Some((body, signature)) = rest.split_last().filter(|(body, _)| !is(body, ";")) else {
        return error("a contract needs a function with a body");
    };
    let qualifiers = before(signature, "fn");
    let marked = [
        mark("contract", &identity.to_string()),
        kept,
        stream(signature),
    ]
    .into_iter();
    // Checks cannot run at compile time, and an async body does not run when it is called.
    if qualifiers
        .iter()
        .any(|it| is(it, "const") || is(it, "async"))
    {
        let refusal = code("::kani::lacks::contracts_of_const_or_async_functions();");
        return marked
            .chain([braced([refusal, body.clone().into()])])
            .collect();
    }

    let mut entry = code(&format!(
        "let __kani_is_target = ::kani::contract::enter({identity});"
    ));
    let (mut exit, mut remembered) = (TokenStream::new(), Vec::new());
    for clause in clauses {
        match clause {
            Clause::Requires(condition) => entry.extend(check(
                "require",
                "__kani_is_target",
                format!("the precondition `{condition}` is false"),
                condition,
            )),
            Clause::Ensures(closure) => exit.extend(check(
                "ensure",
                "&__kani_result",
                format!("the postcondition `{closure}` is false"),
                without_old(closure, &mut remembered),
            )),
        }
    }
    for (index, value) in remembered.into_iter().enumerate() {
        entry.extend([code(&format!("let __kani_old{index} =")), value, code(";")]);
    }
    let call = [
        code("let __kani_result = ::kani::contract::run"),
        parenthesised([code("||"), result_type(signature), body.clone().into()]),
        code(";"),
    ];
    let body = [entry].into_iter().chain(call);
    let body = braced(body.chain([exit, code("__kani_result")]));
    marked.chain([body]).collect()
}

/// Never 0 or 1, which `kani::contract` keeps for itself.
fn identity(item: &TokenStream) -> u64 {
    let mut hasher = DefaultHasher::new();
    item.to_string().hash(&mut hasher);
    hasher.finish() | 2
}

/// The call stands at the clause, so that a violation is shown there.
fn check(function: &str, first: &str, message: String, clause: TokenStream) -> TokenStream {
    let span = clause.clone().into_iter().next().map(|token| token.span());
    let arguments = [
        code(&format!("{first},")),
        clause,
        code(&format!(", {message:?}")),
    ];
    let call = code(&format!("::kani::contract::{function}"))
        .into_iter()
        .chain(parenthesised(arguments));
    let placed = call.map(|mut token| {
        token.set_span(span.map_or(token.span(), |span| token.span().located_at(span)));
        token
    });
    placed.chain(code(";")).collect()
}

/// `-> Type`, or nothing where a closure cannot name it.
fn result_type(signature: &[TokenTree]) -> TokenStream {
    let name = before(signature, "fn").len();
    let parameters = find(&signature[name..], |token| {
        group(token, Delimiter::Parenthesis).is_some()
    });
    let arrow = before(
        &signature[name + parameters.map_or(0, |at| at + 1)..],
        "where",
    );
    match arrow.iter().any(|token| is(token, "impl")) {
        true => TokenStream::new(),
        false => stream(arrow),
    }
}

/// Replaces each `old(value)` with a variable.
fn without_old(clause: TokenStream, remembered: &mut Vec<TokenStream>) -> TokenStream {
    let mut rewritten: Vec<TokenTree> = Vec::new();
    for token in clause {
        let TokenTree::Group(inner) = &token else {
            rewritten.push(token);
            continue;
        };
        let is_member = match &rewritten[..] {
            [.., first, second, _] if is(first, ":") => is(second, ":"),
            [.., first, second, _] => is(second, ".") && !is(first, "."),
            _ => false,
        };
        let is_call = inner.delimiter() == Delimiter::Parenthesis && !is_member;
        if rewritten
            .pop_if(|last| is_call && is(last, "old"))
            .is_some()
        {
            rewritten.extend(code(&format!("__kani_old{}", remembered.len())));
            remembered.push(inner.stream());
        } else {
            let mut copy = Group::new(inner.delimiter(), without_old(inner.stream(), remembered));
            copy.set_span(inner.span());
            rewritten.push(copy.into());
        }
    }
    rewritten.into_iter().collect()
}
