//! The changes between two inventories, and what each of them reaches.
//!
//! The two graphs are laid over each other by their vertices' keys. Whatever has a path, on either
//! side, to a vertex that differs may have changed. All else is the same code for every generic
//! argument. Each walk visits an edge at most a fixed number of times.

mod impls;
mod proofs;
mod subject;

pub use proofs::{Equivalence, Goal, Proofs};
pub use subject::{Owner, Subject};

use crate::Digest;
use crate::inventory::{Inventory, Item, Kind};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use subject::Index;

/// The most causes that are kept for one vertex.
const CAUSE_LIMIT: usize = 16;

/// A vertex of either side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VertexId(usize);

pub struct Changes<'a> {
    sides: [&'a Inventory; 2],
    indices: [Index<'a>; 2],
    /// For each side, the place of each of its vertices here.
    ids: [Vec<VertexId>; 2],
    vertices: Vec<Joined<'a>>,
}

#[derive(Default)]
struct Joined<'a> {
    key: Digest,
    /// Its index on each side.
    on: [Option<usize>; 2],
    label: Option<&'a str>,
    edges: Vec<VertexId>,
    users: Vec<VertexId>,
    /// Whether its own text differs.
    is_edited: bool,
    /// The changes that it reaches. One more than the limit means that there may be others.
    causes: Vec<VertexId>,
    /// Whether it reaches code that can learn the position of a call.
    reads_positions: bool,
    /// Whether it reaches code in a file that differs, if only in a comment.
    has_moved: bool,
}

/// How the changes bear on one pair.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    /// The items that the pair may be. There is more than one only among namesakes.
    pub own: Vec<VertexId>,
    /// Those and all else that a call starts from.
    pub roots: Vec<VertexId>,
    pub is_edited: bool,
    pub is_changed: bool,
    /// Whether it is changed only through its causes.
    pub is_by_causes_alone: bool,
    /// The changes that it reaches.
    pub causes: BTreeSet<VertexId>,
    /// Whether those are all.
    pub has_all_causes: bool,
}

/// The vertices that some others reach.
pub struct Reached(Vec<bool>);

impl<'a> Changes<'a> {
    pub fn new(sides: [&'a Inventory; 2]) -> Self {
        let mut changes = Changes {
            sides,
            indices: sides.map(Index::new),
            ids: Default::default(),
            vertices: Vec::new(),
        };
        changes.join();
        let all = || (0..changes.vertices.len()).map(VertexId);
        let edited: Vec<_> = all().filter(|id| changes.text_differs(*id)).collect();
        let others: Vec<_> = all().filter(|id| changes.meaning_differs(*id)).collect();
        let moved: Vec<_> = all().filter(|id| changes.place_differs(*id)).collect();
        for id in edited {
            changes.vertices[id.0].is_edited = true;
            changes.spread(id);
        }
        // MIR differs wherever a changed type is used. That is no further cause, but an import may be.
        let imports_differ = sides[0].imports != sides[1].imports;
        for id in others {
            let vertex = &changes.vertices[id.0];
            if vertex.causes.is_empty()
                || imports_differ && vertex.label.is_some() && !vertex.is_edited
            {
                changes.spread(id);
            }
        }
        changes.mark(moved, |vertex| &mut vertex.has_moved);
        let positions = changes.id(0, sides[0].positions);
        changes.mark(vec![positions], |vertex| &mut vertex.reads_positions);
        changes
    }

    fn id(&self, side: usize, vertex: u32) -> VertexId {
        self.ids[side][vertex as usize]
    }

    fn join(&mut self) {
        let mut by_key = FxHashMap::default();
        for (side, inventory) in self.sides.into_iter().enumerate() {
            for (index, vertex) in inventory.vertices.iter().enumerate() {
                let id = *by_key
                    .entry(vertex.key)
                    .or_insert(VertexId(self.vertices.len()));
                if id.0 == self.vertices.len() {
                    self.vertices.push(Joined {
                        key: vertex.key,
                        label: vertex.label.as_deref(),
                        ..Joined::default()
                    });
                }
                self.vertices[id.0].on[side] = Some(index);
                self.ids[side].push(id);
            }
            for (index, vertex) in inventory.vertices.iter().enumerate() {
                let from = self.ids[side][index];
                for &to in &vertex.edges {
                    let to = self.id(side, to);
                    self.vertices[from.0].edges.push(to);
                    self.vertices[to.0].users.push(from);
                }
            }
            for item in &inventory.items {
                let id = self.id(side, item.vertex);
                self.vertices[id.0].label = Some(&item.label);
            }
        }
    }

    /// A part of a vertex on each side. A set of items that one side lacks is empty there.
    fn parts<T: Default>(
        &self,
        id: VertexId,
        part: impl Fn(usize, &crate::inventory::Vertex) -> T,
    ) -> [T; 2] {
        [0, 1].map(|side| match self.vertices[id.0].on[side] {
            Some(index) => part(side, &self.sides[side].vertices[index]),
            None => T::default(),
        })
    }

    fn text_differs(&self, id: VertexId) -> bool {
        let [old, new] = self.parts(id, |_, vertex| vertex.text);
        old != new
    }

    fn meaning_differs(&self, id: VertexId) -> bool {
        let [old, new] = self.parts(id, |side, vertex| {
            let mut edges: Vec<_> = vertex.edges.iter().map(|to| self.id(side, *to)).collect();
            edges.sort();
            (vertex.meaning, edges)
        });
        old != new
    }

    fn place_differs(&self, id: VertexId) -> bool {
        let [old, new] = self.parts(id, |_, vertex| vertex.place);
        old != new
    }

    /// Adds a cause to all that reaches it. The users of a full vertex are full too.
    fn spread(&mut self, cause: VertexId) {
        let mut pending = vec![cause];
        while let Some(id) = pending.pop() {
            let vertex = &mut self.vertices[id.0];
            if vertex.causes.len() <= CAUSE_LIMIT && vertex.causes.last() != Some(&cause) {
                vertex.causes.push(cause);
                pending.extend(&vertex.users);
            }
        }
    }

    /// Sets a flag on all that reaches some vertices.
    fn mark(
        &mut self,
        mut pending: Vec<VertexId>,
        flag: for<'v> fn(&'v mut Joined<'a>) -> &'v mut bool,
    ) {
        while let Some(id) = pending.pop() {
            let vertex = &mut self.vertices[id.0];
            if !std::mem::replace(flag(vertex), true) {
                pending.extend(&vertex.users);
            }
        }
    }

    /// `None` if either side has no such item, so that nothing is known.
    pub fn effect(&self, subjects: [&Subject; 2]) -> Option<Effect> {
        let [old, new] = [0, 1].map(|side| {
            let found = self.indices[side].find(subjects[side])?;
            let ids = |vertices: Vec<u32>| {
                BTreeSet::from_iter(vertices.into_iter().map(|it| self.id(side, it)))
            };
            Some((ids(found.own), ids(found.roots)))
        });
        let (old, new) = (old?, new?);
        let is_same_item = old.0 == new.0;
        let own: Vec<_> = old.0.union(&new.0).copied().collect();
        let roots: Vec<_> = old.1.union(&new.1).chain(&own).copied().collect();
        let vertices = || roots.iter().map(|id| &self.vertices[id.0]);
        let causes: BTreeSet<_> = vertices()
            .flat_map(|vertex| vertex.causes.clone())
            .collect();
        let sees_a_move =
            vertices().any(|it| it.reads_positions) && vertices().any(|it| it.has_moved);
        Some(Effect {
            is_edited: !is_same_item || own.iter().any(|id| self.vertices[id.0].is_edited),
            is_changed: !is_same_item || sees_a_move || !causes.is_empty(),
            is_by_causes_alone: is_same_item && !sees_a_move,
            has_all_causes: !sees_a_move
                && vertices().all(|vertex| vertex.causes.len() <= CAUSE_LIMIT),
            causes,
            own,
            roots,
        })
    }

    /// What people call a vertex, unless it is only a set of items.
    pub fn label(&self, id: VertexId) -> Option<&'a str> {
        self.vertices[id.0].label
    }

    /// Names some vertices in any run, and changes with their own text.
    pub fn key(&self, ids: &[VertexId]) -> Digest {
        let keys = ids.iter().map(|id| {
            (
                self.vertices[id.0].key,
                self.parts(*id, |_, vertex| vertex.text),
            )
        });
        Digest::of(&keys.collect::<BTreeSet<_>>())
    }

    /// Each item of a side, with its vertex.
    pub fn items(&self, side: usize) -> impl Iterator<Item = (&'a Item, VertexId)> {
        let items = self.sides[side].items.iter();
        items.map(move |item| (item, self.id(side, item.vertex)))
    }

    /// Whether a vertex's own text differs, or only one side has it.
    pub fn is_edited(&self, id: VertexId) -> bool {
        self.vertices[id.0].is_edited
    }

    /// Whether a vertex reaches a change, other than of source positions.
    pub fn is_changed(&self, id: VertexId) -> bool {
        !self.vertices[id.0].causes.is_empty()
    }

    /// The names of the functions whose compiled code may differ, or `None` if any code may.
    pub fn changed_functions(&self) -> Option<BTreeSet<&'a str>> {
        if self.is_changed(self.id(0, self.sides[0].global)) {
            return None;
        }
        let may_differ = |id: VertexId| self.is_changed(id) || self.vertices[id.0].reads_positions;
        let items = self.items(0).chain(self.items(1));
        let changed = items.filter(|(item, id)| item.kind == Kind::Function && may_differ(*id));
        Some(changed.map(|(item, _)| item.name.as_str()).collect())
    }

    pub fn nothing_reached(&self) -> Reached {
        Reached(vec![false; self.vertices.len()])
    }

    /// Adds all that these reach on either side.
    pub fn reach(&self, roots: &[VertexId], reached: &mut Reached) {
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut reached.0[id.0], true) {
                pending.extend(&self.vertices[id.0].edges);
            }
        }
    }

    /// The old side's type of this path.
    pub fn old_type(&self, path: &[String]) -> Option<VertexId> {
        let item = self.indices[0].type_at(path)?;
        Some(self.id(0, self.sides[0].items[item].vertex))
    }
}

impl Reached {
    pub fn contains(&self, id: VertexId) -> bool {
        self.0[id.0]
    }
}
