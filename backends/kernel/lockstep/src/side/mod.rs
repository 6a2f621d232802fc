//! One side's code, and the items that its closures are in.

mod nested;
mod paths;

pub(crate) use paths::Signature;

use rustc_hash::FxHashMap;
use veq_mir::{Bindings, BodyId, Definition, Definitions, Program, Type};

pub struct Side {
    pub(crate) program: Program,
    pub(crate) definitions: Definitions,
    by_name: FxHashMap<String, Vec<usize>>,
}

impl Side {
    pub fn new(program: Program, definitions: Definitions) -> Side {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, definition) in definitions.values.iter().enumerate() {
            let named = by_name.entry(definition.name.clone()).or_default();
            named.push(index);
        }
        Side {
            program,
            definitions,
            by_name,
        }
    }

    /// That of an item of the side's inventory.
    pub(crate) fn definition(&self, item: usize) -> Option<&Definition> {
        let values = &self.definitions.values;
        let found = values.binary_search_by_key(&item, |it| it.item).ok()?;
        Some(&values[found])
    }

    /// The item whose body a closure's follows, and whose name it starts with.
    pub(crate) fn item_around(&self, closure: BodyId) -> Option<usize> {
        let values = &self.definitions.values;
        let before = values.partition_point(|it| self.program.at_offset(it.offset) < Some(closure));
        let definition = values.get(before.checked_sub(1)?)?;
        let outer = self
            .program
            .name(self.program.at_offset(definition.offset)?);
        let rest = self.program.name(closure).strip_prefix(outer)?;
        rest.starts_with("::").then_some(definition.item)
    }

    /// Whether only closures and async blocks lie between a body and an item.
    pub(crate) fn is_directly_in(&self, body: BodyId, item: usize) -> bool {
        let outer = self
            .definition(item)
            .and_then(|it| self.program.at_offset(it.offset));
        let rest = outer.and_then(|it| self.program.name(body).strip_prefix(self.program.name(it)));
        self.item_around(body) == Some(item)
            && rest.is_some_and(|it| it.split("::").skip(1).all(|it| it.starts_with("{closure#")))
    }

    pub(crate) fn defines(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub(crate) fn closure(&self, closure: &Type) -> Option<(BodyId, Bindings)> {
        let bodies = self.program.closures(closure).iter();
        let mut fitting = bodies.filter_map(|(pattern, body)| {
            let mut bindings = Bindings::new();
            let is_variable = |ty: &Type| !self.definitions.types.contains_key(ty.name());
            let fits = pattern.unify(closure, &is_variable, &mut bindings);
            fits.then_some((*body, bindings))
        });
        let only = fitting.next()?;
        fitting.next().is_none().then_some(only)
    }
}
