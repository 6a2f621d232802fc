//! `requires` and `ensures`: puts a function's contract around its body.

use super::proc_macro::{Delimiter, Group, Spacing, TokenStream, TokenTree};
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
    // The body changes copies of its `mut` parameters, so that `ensures` sees what the caller passed.
    let copies = mutable_parameters(signature);
    let body = match copies.is_empty() {
        true => body.clone().into(),
        false => braced([copies, body.clone().into()]),
    };
    let call = [
        code("let __kani_result = ::kani::contract::run"),
        parenthesised([code("||"), result_type(signature), body]),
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

/// What is between a signature's parentheses, and what follows them.
fn parameters(signature: &[TokenTree]) -> (Vec<TokenTree>, &[TokenTree]) {
    let inside = |token: &TokenTree| group(token, Delimiter::Parenthesis);
    let rest = &signature[before(signature, "fn").len()..];
    match find(rest, |token| inside(token).is_some()) {
        Some(at) => (list(inside(&rest[at]).unwrap_or_default()), &rest[at + 1..]),
        None => (Vec::new(), rest),
    }
}

/// `let mut name = name;` for each `mut` binding among the parameters, but for `self`.
fn mutable_parameters(signature: &[TokenTree]) -> TokenStream {
    let mut statements = TokenStream::new();
    for whole in split(&parameters(signature).0) {
        let mut parameter = whole;
        let attributes = stream(&whole[..2 * take_attributes(&mut parameter).len()]);
        let is_colon = |at: usize| parameter.get(at).is_some_and(|token| is(token, ":"));
        let is_joined = |at: usize| match &parameter[at] {
            TokenTree::Punct(mark) => mark.spacing() == Spacing::Joint && is_colon(at + 1),
            _ => false,
        };
        // The pattern ends at the first colon that is no part of `::`.
        let mut end = 0;
        while end < parameter.len() && (!is_colon(end) || is_joined(end)) {
            end += 1 + usize::from(is_colon(end));
        }
        for name in mutable_bindings(&parameter[..end]) {
            let copy = [code("let mut"), name.clone(), code("="), name, code(";")];
            statements.extend([attributes.clone()].into_iter().chain(copy));
        }
    }
    statements
}

fn mutable_bindings(pattern: &[TokenTree]) -> Vec<TokenStream> {
    let bindings = (0..pattern.len()).flat_map(|end| match &pattern[..=end] {
        [.., TokenTree::Group(inner)] => mutable_bindings(&list(inner.stream())),
        [.., first, _, _] if is(first, "&") || is(first, "ref") => Vec::new(),
        [.., word, name @ TokenTree::Ident(_)] if is(word, "mut") && !is(name, "self") => {
            vec![name.clone().into()]
        }
        _ => Vec::new(),
    });
    bindings.collect()
}

/// `-> Type`, or nothing where a closure cannot name it.
fn result_type(signature: &[TokenTree]) -> TokenStream {
    let arrow = before(parameters(signature).1, "where");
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
