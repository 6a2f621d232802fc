//! Whether a pair's two methods are in impls for the same thing. Pairs are made by name, and a name
//! does not always say which impl it is from.

use super::{Changes, Effect, VertexId};
use crate::inventory::Denotation;
use rustc_hash::FxHashSet;

impl<'a> Changes<'a> {
    /// Whether each call of the old side's method of this name still leads to the pair's.
    pub fn keeps_its_impl(&self, effect: &Effect, name: &str) -> bool {
        let [old, new] = [0, 1].map(|side| {
            let own = effect.own.iter();
            FxHashSet::from_iter(own.flat_map(|id| self.denotations(side, *id, name)))
        });
        let is_same = |it: &Denotation<VertexId>| {
            new.contains(it) && it.computed.iter().all(|id| !self.is_changed(*id))
        };
        old.iter().filter(|it| !is_same(it)).all(|before| {
            let is_redefined = |after: &Denotation<VertexId>| {
                (after.names, after.definitions) != (before.names, before.definitions)
                    || !after.computed.is_empty()
                    || after.reorders(before)
            };
            let reads_as_before = || new.iter().filter(|it| it.written == before.written);
            let heirs = self.heirs(before, name);
            before.computed.is_empty()
                && !reads_as_before().any(is_redefined)
                && heirs.len() <= 1
                && heirs.iter().all(|id| effect.own.contains(id))
        })
    }

    /// A member of this name for each impl of the new side that may be for what an old one was.
    fn heirs(&self, before: &Denotation<VertexId>, name: &str) -> Vec<VertexId> {
        let members = self.indices[1].members_named(name);
        let members = FxHashSet::from_iter(members.map(|vertex| self.id(1, vertex)));
        let mut heirs = Vec::new();
        for id in members {
            let impls = self.denotations(1, id, name);
            let impls = impls.filter(|it| it.names == before.names || !it.computed.is_empty());
            heirs.extend(impls.map(|_| id));
        }
        heirs
    }

    fn denotations(
        &self,
        side: usize,
        id: VertexId,
        name: &str,
    ) -> impl Iterator<Item = Denotation<VertexId>> {
        let index = self.vertices[id.0].on[side].into_iter();
        let all = index.flat_map(move |index| &self.sides[side].vertices[index].denotations);
        all.filter(move |it| it.0 == name)
            .map(move |it| it.1.map(|vertex| self.id(side, *vertex)))
    }
}
