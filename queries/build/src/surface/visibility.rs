//! Decides which functions are public: those that the crate's exports reach.

use std::collections::HashMap;
use veq_items::api::{Api, Head, Reach};
use veq_items::syntax::functions::{Function, Origin};
use veq_items::syntax::items::{ItemPath, Kind, Visibility};

/// Each function starts as public if it is declared so, and stays as it is if `api` does not know it.
pub fn resolve(functions: &mut [Function], api: Option<&Api>, public: &Reach) {
    let is_main = |function: &Function| function.name == "main" && !function.public;
    let has_exports = match api {
        Some(api) => !api.exports().is_empty(),
        None => functions.iter().any(|function| function.public),
    };
    // A program exports nothing, and any of its functions may be all that shows a change.
    if !has_exports && functions.iter().any(is_main) {
        for function in functions {
            let is_written = function.origin != Origin::Derived;
            function.public |= is_written && function.signature.kind == Kind::Function;
        }
        return;
    }
    // Then `pub` is all that marks an interface.
    let Some(api) = api.filter(|_| has_exports) else {
        return;
    };
    let impls = public_impls(api, public);
    for function in functions.iter_mut() {
        if function.owner.is_none() {
            resolve_free(function, api, public);
        } else if function.origin != Origin::Enclosed {
            resolve_method(function, &impls, public);
        }
    }
}

/// By a type of the side's own, if it is one, and a trait's name: whether any such impl is public.
type Impls = HashMap<(Option<ItemPath>, Option<String>), bool>;

fn public_impls(api: &Api, public: &Reach) -> Impls {
    let mut impls = Impls::new();
    for block in &api.impls {
        let definition = match &block.self_type.head {
            Head::Own(path) => Some(path.clone()),
            _ => None,
        };
        let key = (definition, block.trait_name().map(String::from));
        *impls.entry(key).or_default() |= public.has_impl(block);
    }
    impls
}

fn resolve_free(function: &mut Function, api: &Api, public: &Reach) {
    let path = [
        &function.module[..],
        std::slice::from_ref(&function.signature.name),
    ]
    .concat();
    if !api.values.contains_key(&path) {
        return;
    }
    function.public_name = public.value_paths.get(&path).map(|path| path.join("::"));
    function.public = function.public_name.is_some() || api.symbols.contains(&path);
    function.exported &= function.public;
}

fn resolve_method(function: &mut Function, impls: &Impls, public: &Reach) {
    let definition = function.definition().cloned();
    let Some(&is_reached) = impls.get(&(definition.clone(), function.trait_name.clone())) else {
        return;
    };
    let may_be_erased = function.public && function.trait_name.is_some() && public.has_erased_types;
    function.public =
        may_be_erased || is_reached && function.signature.visibility == Visibility::Public;
    function.exported &= is_reached;
    if let Some(owner) = &function.owner
        && let Some(path) = definition.and_then(|path| public.type_paths.get(&path))
        && function.public
        && !function.is_of_alias()
    {
        let name = &function.qualified_name;
        function.public_name = Some(name.replacen(&owner.name, &path.join("::"), 1));
    }
}
