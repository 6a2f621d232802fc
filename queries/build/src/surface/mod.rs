//! What the compiler says of a side's items: which are public, and which types can change behind `&`.
//!
//! Where it says nothing, an item is public if it is declared `pub`, and a type can change.

pub mod rustdoc;

mod resolve;
mod visibility;

pub use resolve::{resolution, resolution_key};

use crate::source::{Source, source};
use std::collections::HashMap;
use veq_core::Side;
use veq_db::{Comparison, Db, Fallible};
use veq_items::api::{Api, Reach};
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::Static;

#[derive(Debug, Default, PartialEq)]
pub struct Surface {
    /// The side's functions, each with its real visibility.
    pub functions: Vec<Function>,
    pub public: Reach,
    /// Why the compiler was asked in vain, if it was.
    pub obstacle: Option<String>,
    /// By a type's own name, whether all the types of that name are frozen.
    frozen: HashMap<String, bool>,
    /// By a static's own name, whether all the statics of that name are written once.
    written_once: HashMap<String, bool>,
}

#[salsa::tracked]
pub fn surface(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<Surface> {
    let source = source(db, comparison, side).as_ref()?;
    if has_only_functions(source) {
        return Ok(Surface::new(source, None));
    }
    Ok(match resolution(db, comparison, side).as_ref()? {
        Ok(api) => Surface::new(source, Some(api)),
        Err(why) => Surface {
            obstacle: Some(why.clone()),
            ..Surface::new(source, None)
        },
    })
}

pub fn surfaces(db: &dyn Db, comparison: Comparison) -> Fallible<[&Surface; 2]> {
    let old = surface(db, comparison, Side::Old).as_ref()?;
    let new = surface(db, comparison, Side::New).as_ref()?;
    Ok([old, new])
}

/// Whether the side is one module of functions and constants, of which `pub` tells all.
pub fn has_only_functions(source: &Source) -> bool {
    let items = &source.items;
    let [root] = &items.modules[..] else {
        return false;
    };
    root.imports.iter().all(|import| !import.public)
        && !items.has_other_exports
        && items.types.is_empty()
        && items.traits.is_empty()
        && items.impls.is_empty()
        && items.enclosed.is_empty()
        && items.derived.is_empty()
        && items.statics.is_empty()
}

impl Surface {
    fn new(source: &Source, api: Option<&Api>) -> Surface {
        let mut surface = Surface {
            functions: source.functions.clone(),
            public: api.map(Reach::of).unwrap_or_default(),
            ..Surface::default()
        };
        visibility::resolve(&mut surface.functions, api, &surface.public);
        let frozen = api.map(Api::frozen_types).unwrap_or_default();
        // The value of an associated type is filed under a module with no name.
        let types = source.items.types.iter();
        for declared in types.filter(|declared| !declared.path[0].is_empty()) {
            let all = surface.frozen.entry(declared.name().into());
            *all.or_insert(true) &= frozen.contains(&declared.path);
        }
        for (index, declared @ Static { path, .. }) in source.items.statics.iter().enumerate() {
            let held = api.and_then(|api| resolve::type_of_static(api, index, declared));
            let all = surface.written_once.entry(path[path.len() - 1].clone());
            *all.or_insert(true) &=
                !declared.is_mutable && held.is_some_and(|held| held.is_written_once(&frozen));
        }
        surface
    }

    /// Whether no value of the named type can change behind a shared reference, given that none of
    /// its generic arguments can. `None` if the side declares no such type.
    pub fn is_frozen(&self, name: &str) -> Option<bool> {
        self.frozen.get(name).copied()
    }

    /// Whether each of the side's statics of this name is written once, and is plain data from then on.
    pub fn is_written_once(&self, name: &str) -> bool {
        self.written_once.get(name) == Some(&true)
    }
}
