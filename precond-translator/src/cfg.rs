//! `cfg`s. We know those that Verus itself sets, and assume nothing of the others.

use crate::syntax::last_name;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::BTreeSet;
use verus_syn::{Attribute, Meta};

/// The predicates of unknown value that must all hold for something to exist, as text.
pub(crate) type Conditions = BTreeSet<String>;

/// What these attributes ask for, or `None` if Verus never sees what carries them.
pub(crate) fn conditions(attributes: &[Attribute]) -> Option<Conditions> {
    let is_never = |predicate: &TokenStream| value(predicate) == Some(false);
    (!predicates(attributes).iter().any(is_never)).then(|| unknown(attributes))
}

pub(crate) fn unknown(attributes: &[Attribute]) -> Conditions {
    let predicates = predicates(attributes);
    let unknown = predicates.iter().filter(|it| value(it).is_none());
    unknown.map(dense).collect()
}

pub(crate) fn always(attributes: &[Attribute]) -> bool {
    conditions(attributes).is_some_and(|conditions| conditions.is_empty())
}

/// Whether one of these predicates is another's negation, so that one of them holds.
pub(crate) fn has_opposites(predicates: &[String]) -> bool {
    let negates = |it: &String| predicates.contains(&format!("not({it})"));
    predicates.iter().any(negates)
}

/// Whether a `cfg` may remove some part of this syntax.
pub(crate) fn varies(syntax: &impl ToTokens) -> bool {
    let mut after_hash = false;
    syntax.to_token_stream().into_iter().any(|token| {
        let is_hash = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '#'
            || (after_hash && mark.as_char() == '!'));
        match (std::mem::replace(&mut after_hash, is_hash), token) {
            (true, TokenTree::Group(group)) => {
                verus_syn::parse2(group.stream()).is_ok_and(|meta| {
                    predicates_of(&meta)
                        .iter()
                        .any(|it| value(it) != Some(true))
                })
            }
            (_, TokenTree::Group(group)) => varies(&group.stream()),
            _ => false,
        }
    })
}

/// The predicate and the attributes of a `cfg_attr`.
pub(crate) fn conditional_attributes(meta: &Meta) -> Option<(TokenStream, Vec<Meta>)> {
    let list = meta.require_list().ok();
    let list = list.filter(|list| last_name(&list.path) == "cfg_attr")?;
    let mut parts = split(list.tokens.clone()).into_iter();
    let predicate = parts.next()?;
    let inner = parts.filter_map(|part| verus_syn::parse2(part).ok());
    Some((predicate, inner.collect()))
}

pub(crate) fn value(predicate: &TokenStream) -> Option<bool> {
    match &predicate.clone().into_iter().collect::<Vec<_>>()[..] {
        [TokenTree::Ident(word)] => match word.to_string().as_str() {
            "true" | "verus_keep_ghost" | "verus_only" => Some(true),
            "false" | "test" => Some(false),
            _ => None,
        },
        [TokenTree::Ident(operator), TokenTree::Group(operands)] => {
            let values: Vec<_> = split(operands.stream()).iter().map(value).collect();
            let decided_by = |decisive| match values.contains(&Some(decisive)) {
                true => Some(decisive),
                false => (!values.contains(&None)).then_some(!decisive),
            };
            match (operator.to_string().as_str(), &values[..]) {
                ("not", [only]) => only.map(|holds| !holds),
                ("all", _) => decided_by(false),
                ("any", _) => decided_by(true),
                _ => None,
            }
        }
        _ => None,
    }
}

/// A predicate as text that does not depend on its spacing.
fn dense(predicate: &TokenStream) -> String {
    let text = |token| match token {
        TokenTree::Group(group) => format!("({})", dense(&group.stream())),
        other => other.to_string(),
    };
    predicate.clone().into_iter().map(text).collect()
}

fn predicates(attributes: &[Attribute]) -> Vec<TokenStream> {
    let each = attributes.iter().map(|it| predicates_of(&it.meta));
    each.flatten().collect()
}

fn predicates_of(meta: &Meta) -> Vec<TokenStream> {
    match (meta, conditional_attributes(meta)) {
        (_, Some((outer, attributes))) => {
            let inner = attributes.iter().flat_map(predicates_of);
            inner.map(|it| quote!(any(not(#outer), #it))).collect()
        }
        (Meta::List(list), _) if list.path.is_ident("cfg") => split(list.tokens.clone()),
        _ => Vec::new(),
    }
}

fn split(list: TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<_> = list.into_iter().collect();
    tokens
        .split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','))
        .filter(|part| !part.is_empty())
        .map(|part| part.iter().cloned().collect())
        .collect()
}
