//! Guesses from the signatures what a pair's outcome holds beyond plain data, so that only those entry
//! points get the code for it. The [gate](crate::task::scope) sees a pointer that is missed here.

use crate::entries::Extras;
use crate::matching::Pair;
use std::collections::HashSet;
use veq_build::surface::Surface;
use veq_items::syntax::definitions::Definitions;
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::{ItemPath, Items, Mentions, Type};
use veq_items::words::words;

/// std's pointers that are not written with `&`.
const POINTERS: [&str; 3] = ["Rc", "Arc", "Cow"];

pub struct Outlook<'a> {
    pub definitions: [Definitions<'a>; 2],
    /// The names of the types that hold a pointer themselves.
    pointers: HashSet<&'a str>,
    /// The names of the types that implement `Drop`.
    guards: HashSet<&'a str>,
    /// The public paths of the errors that both sides have.
    errors: Vec<&'a ItemPath>,
}

impl<'a> Outlook<'a> {
    pub fn new(items: [&'a Items; 2], surfaces: [&'a Surface; 2]) -> Self {
        let types = items.iter().flat_map(|items| &items.types);
        let borrowers = types
            .filter(|declared| may_borrow(declared))
            .map(Type::name);
        let [old_errors, new_errors] = [0, 1].map(|side| {
            let errors = implementors(items[side], "Error");
            let types = items[side].types.iter();
            let types = types.filter(|it| errors.contains(it.name()) && it.is_data());
            let plain = types.filter(|it| it.generics.declaration.is_empty());
            let paths = plain.filter_map(|it| surfaces[side].public.type_paths.get(&it.path));
            paths.collect::<Vec<_>>()
        });
        let mut errors = old_errors;
        errors.retain(|path| new_errors.contains(path));
        errors.sort();
        Outlook {
            definitions: items.map(Definitions::new),
            pointers: borrowers.chain(POINTERS).collect(),
            guards: items
                .iter()
                .flat_map(|it| implementors(it, "Drop"))
                .collect(),
            errors,
        }
    }

    pub fn extras(&self, pair: &Pair) -> Extras<'a> {
        let lazy = pair.lazy();
        let mut extras = Extras {
            has_places: lazy.has_iterator(),
            lazy,
            ..Extras::default()
        };
        for (function, definitions) in pair.functions.iter().zip(&self.definitions) {
            let reached = definitions.reach(&function.signature.mentions);
            extras.has_places |= writes_reference(function) || !reached.is_disjoint(&self.pointers);
            let may_hold_error = reached.contains("Error") || reached.contains("Result");
            if may_hold_error && !function.is_formatting() {
                extras.errors.clone_from(&self.errors);
            }
            if !self.guards.is_empty() {
                let returned = returned_names(function);
                extras.may_be_kept |= !definitions.reach(&returned).is_disjoint(&self.guards);
            }
        }
        extras
    }
}

/// Whether a type has a lifetime or a reference of its own.
pub fn may_borrow(declared: &Type) -> bool {
    let codes = declared.held_codes();
    codes.iter().any(|code| code.contains(['&', '\'']))
}

/// Whether the signature shows a reference in the result, or behind another one.
fn writes_reference(function: &Function) -> bool {
    let signature = &function.signature;
    let is_nested = |code: &String| code.contains("mut") && code.matches('&').count() > 1;
    signature.result.code.contains(['&', '\''])
        || signature.argument_types.iter().any(is_nested)
        || function.instantiation.iter().any(|it| it.contains('&'))
}

pub fn returned_names(function: &Function) -> Mentions {
    let mut returned = Mentions::default();
    let written = words(&function.signature.result.code);
    returned.names.extend(written.map(String::from));
    if returned.names.contains("Self") {
        let owner = function.definition().and_then(|path| path.last());
        returned.names.extend(owner.cloned());
    }
    returned
}

fn implementors<'a>(items: &'a Items, trait_name: &str) -> HashSet<&'a str> {
    let impls = items.impls.iter().chain(&items.derived).filter(|block| {
        let written = block.trait_name.as_ref().and_then(|name| name.head.last());
        written.is_some_and(|name| name == trait_name)
    });
    let names = impls.filter_map(|block| block.self_type.head.last());
    names.map(String::as_str).collect()
}
