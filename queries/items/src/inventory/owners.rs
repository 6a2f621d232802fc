//! Gives each body in MIR to the item that it belongs to.
//!
//! MIR names an impl by a source position, which the expanded source does not have, and which all
//! the impls of one macro share. But both list bodies in the same order. If their names ever
//! disagree with that, a body goes to every item of its name instead.

use super::Kind;
use super::declarations::Declarations;
use super::scopes::ItemId;
use crate::mir::Body;
use rustc_hash::{FxHashMap, FxHashSet};

/// For each body, its owners. One with none may bear on anything. Also says whether the order held.
pub fn owners(declarations: &Declarations, bodies: &[Body]) -> (Vec<Vec<ItemId>>, bool) {
    let names: Vec<_> = (0..declarations.items.len())
        .map(|item| declarations.mir_name(item))
        .collect();
    let mut by_name: FxHashMap<&[&str], Vec<ItemId>> = FxHashMap::default();
    for (item, name) in names.iter().enumerate() {
        by_name.entry(name).or_default().push(item);
    }
    let named = |name: &[&str]| by_name.get(name).cloned().unwrap_or_default();
    let Some(mut owners) = in_order(declarations, &names, bodies) else {
        let every = |body: &Body| {
            (1..=body.name.len())
                .flat_map(|end| named(&body.name[..end]))
                .collect()
        };
        return (bodies.iter().map(every).collect(), false);
    };

    // What is left are constructors, and the anonymous constants of types and headers.
    let mut spans: FxHashMap<ItemId, FxHashSet<&str>> = FxHashMap::default();
    for (body, owners) in bodies.iter().zip(&owners) {
        for parent in owners
            .iter()
            .filter_map(|item| declarations.items[*item].parent)
        {
            spans.entry(parent).or_default().extend(body.spans.first());
        }
    }
    for (body, owners) in bodies
        .iter()
        .zip(&mut owners)
        .filter(|(_, owners)| owners.is_empty())
    {
        let is_elsewhere = |item: ItemId| {
            let block = declarations.items[item].parent.unwrap_or(item);
            let known = spans
                .get(&block)
                .filter(|_| declarations.items[block].kind == Kind::Impl);
            known
                .zip(body.spans.first())
                .is_some_and(|(known, span)| !known.contains(span))
        };
        *owners = (1..=body.name.len())
            .flat_map(|end| named(&body.name[..end]))
            .collect();
        owners.retain(|item| !is_elsewhere(*item));
    }
    (owners, true)
}

/// The owners of the bodies of functions, constants and statics, and of those inside them.
fn in_order(
    declarations: &Declarations,
    names: &[Vec<&str>],
    bodies: &[Body],
) -> Option<Vec<Vec<ItemId>>> {
    let items = declarations.items.iter().enumerate();
    let mut expected = items
        .filter(|(_, item)| item.has_body)
        .map(|(item, _)| item)
        .peekable();
    // What seems to be in `fn a` may be in a module or a type of that name.
    let mut namespaces = FxHashSet::default();
    for (item, name) in declarations.items.iter().zip(names) {
        let longest = name.len() - usize::from(item.has_body);
        namespaces.extend((1..=longest).map(|end| &name[..end]));
    }
    let mut current: Option<(ItemId, &Body)> = None;
    let mut owners = Vec::new();
    for body in bodies {
        let outer = current.filter(|(_, outer)| body.is_within(outer));
        let inside = outer.filter(|(_, outer)| body.name.len() > outer.name.len());
        let Some(next) = expected.next_if(|next| names[*next] == body.name) else {
            let outer = outer.filter(|(_, outer)| !namespaces.contains(&outer.name[..]));
            owners.push(Vec::from_iter(outer.map(|(item, _)| item)));
            continue;
        };
        // `a::b` is in either `fn a` or `mod a`, and the order cannot tell which.
        if inside.is_some() {
            return None;
        }
        current = Some((next, body));
        owners.push(vec![next]);
    }
    expected.peek().is_none().then_some(owners)
}
