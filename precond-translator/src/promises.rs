//! The conjuncts of clauses as text, to tell when a postcondition restates a precondition.

use crate::syntax::{mentions, printed};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use verus_syn::{BinOp, Block, Expr, Stmt};

/// What a precondition demands of the state on entry.
pub(crate) fn demanded(clause: &Expr) -> BTreeSet<String> {
    conjuncts(clause)
        .into_iter()
        .map(|conjunct| unwrapped(conjunct.to_token_stream(), "old").to_string())
        .collect()
}

/// What a postcondition promises of the final state, whichever branch it takes.
pub(crate) fn promised(clause: &Expr) -> BTreeSet<String> {
    let in_common = |branches: Vec<&Expr>| {
        branches
            .into_iter()
            .map(promised)
            .reduce(|left, right| &left & &right)
            .unwrap_or_default()
    };
    let mut promises = BTreeSet::new();
    for conjunct in conjuncts(clause) {
        match conjunct {
            Expr::Match(choice) => promises.extend(in_common(
                choice.arms.iter().map(|arm| &*arm.body).collect(),
            )),
            Expr::If(choice) => {
                if let (Some(then), Some((_, otherwise))) =
                    (only_expression(&choice.then_branch), &choice.else_branch)
                {
                    promises.extend(in_common(vec![then, otherwise]));
                }
            }
            _ => {}
        }
        if !mentions(conjunct, "old") {
            promises.insert(printed(&unwrapped(conjunct.to_token_stream(), "final")));
        }
    }
    promises
}

fn conjuncts(clause: &Expr) -> Vec<&Expr> {
    match clause {
        Expr::Paren(inner) => conjuncts(&inner.expr),
        Expr::Block(block) => only_expression(&block.block).map_or(vec![clause], conjuncts),
        Expr::BigAnd(all) => all
            .exprs
            .iter()
            .flat_map(|each| conjuncts(&each.expr))
            .collect(),
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
            [conjuncts(&both.left), conjuncts(&both.right)].concat()
        }
        _ => vec![clause],
    }
}

fn only_expression(block: &Block) -> Option<&Expr> {
    match &block.stmts[..] {
        [Stmt::Expr(only, None)] => Some(only),
        _ => None,
    }
}

/// Replaces each `wrapper(x)` with `x`.
fn unwrapped(tokens: TokenStream, wrapper: &str) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let mut output = TokenStream::new();
    while let Some(token) = tokens.next() {
        let wraps = matches!(&token, TokenTree::Ident(word) if word == wrapper);
        match (
            tokens.next_if(|next| wraps && matches!(next, TokenTree::Group(_))),
            token,
        ) {
            (Some(TokenTree::Group(argument)), _) => output.extend(argument.stream()),
            (_, TokenTree::Group(group)) => {
                Group::new(group.delimiter(), unwrapped(group.stream(), wrapper))
                    .to_tokens(&mut output)
            }
            (_, other) => other.to_tokens(&mut output),
        }
    }
    output
}
