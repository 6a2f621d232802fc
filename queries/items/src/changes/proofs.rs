//! Carries the proofs of changed functions to all that rests on them.
//!
//! A proof takes whatever it does not look into to be the same on both sides, itself included. Each
//! call then stands against a call, so proofs that lean on each other hold together, by induction on
//! the depth of calls. They fall as soon as one thing that they lean on is not proved.

use super::{Changes, Effect, Joined, VertexId};
use crate::Digest;
use crate::inventory::{Inventory, Item};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeSet, VecDeque};

/// How often one item is tried again after a callee has lost its proof.
const MOST_ATTEMPTS: u32 = 4;

/// Two items that are to be proved to do the same.
pub struct Goal<'a> {
    /// Their indices in the inventories.
    pub items: [usize; 2],
    /// The hash of all that they reach, on both sides.
    pub contents: Digest,
    /// The names of the functions and constants among that which have changed and are not proved.
    pub unshared: &'a BTreeSet<String>,
    /// Whether unsafe code or a raw pointer of its own crate must be reckoned with.
    pub has_unsafe: bool,
}

/// What a proof of a [`Goal`] rests on.
pub trait Equivalence {
    /// Why there is none.
    type Obstacle: From<String>;

    /// Whether a function or a constant of this name may have been taken to be the same.
    fn assumes(&self, name: &str) -> bool;
    /// The items of a side whose bodies were run.
    fn inlined(&self, side: usize) -> Vec<usize>;
    /// Whether no caller can tell the two apart, even one that outlives a panic.
    fn serves_callers(&self) -> bool;
}

pub struct Proofs<P: Equivalence> {
    proofs: FxHashMap<VertexId, P>,
    /// Why each of the others that were tried has none.
    obstacles: FxHashMap<VertexId, P::Obstacle>,
    /// For each vertex, whether its users may see a change.
    is_open: Vec<bool>,
}

struct Search<'c, 'a, P: Equivalence> {
    changes: &'c Changes<'a>,
    found: Proofs<P>,
    /// The vertices that can be proved, each with its items.
    provable: FxHashMap<VertexId, [usize; 2]>,
    differs: Vec<bool>,
    /// They run only where a proof has looked into them.
    additions: FxHashSet<VertexId>,
    /// For each vertex, the proofs that have leant on it.
    leaning: FxHashMap<VertexId, Vec<VertexId>>,
    premises: FxHashMap<VertexId, FxHashSet<VertexId>>,
    queue: VecDeque<VertexId>,
    queued: FxHashSet<VertexId>,
    attempts: FxHashMap<VertexId, u32>,
}

impl<P: Equivalence> Proofs<P> {
    /// Whether no change that a pair reaches can be seen through it.
    pub fn cover(&self, effect: &Effect) -> bool {
        let is_closed = |id: &VertexId| {
            !self.is_open[id.0] || effect.own == [*id] && self.proofs.contains_key(id)
        };
        effect.is_by_causes_alone && effect.roots.iter().all(is_closed)
    }

    /// Whether every change that it reaches is proved.
    pub fn cover_causes(&self, effect: &Effect) -> bool {
        effect.has_all_causes && effect.causes.iter().all(|id| !self.is_open[id.0])
    }

    /// Those of a pair's own items, and of the changes that it reaches.
    pub fn behind(&self, effect: &Effect) -> impl Iterator<Item = &P> {
        let ids = effect.own.iter().chain(&effect.causes);
        ids.filter_map(|id| self.proofs.get(id))
    }

    pub fn all(&self) -> impl Iterator<Item = &P> {
        self.proofs.values()
    }

    pub fn obstacle(&self, effect: &Effect) -> Option<&P::Obstacle> {
        let mut own = effect.own.iter();
        own.find_map(|id| self.obstacles.get(id))
    }
}

impl<'a> Changes<'a> {
    /// Proves what can be proved of the changes. `prove` says what stood in its way.
    pub fn prove<P: Equivalence>(
        &self,
        mut prove: impl FnMut(&Goal) -> Result<P, P::Obstacle>,
    ) -> Proofs<P> {
        let all = || (0..self.vertices.len()).map(VertexId);
        let additions = self.harmless_additions();
        let mut search = Search {
            changes: self,
            found: Proofs {
                proofs: FxHashMap::default(),
                obstacles: FxHashMap::default(),
                is_open: vec![false; self.vertices.len()],
            },
            provable: self.provable(),
            differs: Vec::from_iter(all().map(|id| self.differs(id, &additions))),
            additions,
            leaning: FxHashMap::default(),
            premises: FxHashMap::default(),
            queue: VecDeque::new(),
            queued: FxHashSet::default(),
            attempts: FxHashMap::default(),
        };
        let changed = all().filter(|id| search.differs[id.0]);
        let (provable, others): (Vec<_>, Vec<_>) =
            changed.partition(|id| search.provable.contains_key(id));
        search.queued.extend(&provable);
        search.queue.extend(provable);
        others.into_iter().for_each(|id| search.open(id));

        let items = self.items(0).chain(self.items(1));
        let with_unsafe = items.filter(|it| it.0.has_unsafe).map(|it| it.1);
        let reaches_unsafe = self.closure(with_unsafe, |vertex| &vertex.users);
        let callers = reaches_unsafe.iter().copied();
        let serves_unsafe = self.closure(callers, |vertex| &vertex.edges);
        let digest = |id: VertexId| {
            let parts = self.parts(id, |_, vertex| (vertex.text, vertex.meaning));
            Digest::of(&(self.vertices[id.0].key, parts))
        };
        let digests = Vec::from_iter(all().map(digest));
        while let Some(id) = search.queue.pop_front() {
            search.queued.remove(&id);
            let reached = self.closure([id].into_iter(), |vertex| &vertex.edges);
            let reached = || reached.iter().copied();
            let contents = Digest::of(&BTreeSet::from_iter(reached().map(|id| digests[id.0])));
            let open = reached().filter(|id| search.found.is_open[id.0]);
            let unshared =
                BTreeSet::from_iter(open.filter_map(|id| Some(self.called_as(id)?.into())));
            let mut attempt = |has_unsafe| match search.changed_surroundings(id) {
                Some(obstacle) => Err(obstacle.into()),
                None => prove(&Goal {
                    items: search.provable[&id],
                    contents,
                    unshared: &unshared,
                    has_unsafe,
                }),
            };
            // A caller with unsafe code can see more of a safe function than others can.
            let mut suits_callers = true;
            let mut proof = attempt(serves_unsafe.contains(&id));
            if proof.is_err() && serves_unsafe.contains(&id) && !reaches_unsafe.contains(&id) {
                suits_callers = false;
                proof = attempt(false);
            }
            if let Err(obstacle) = proof.and_then(|proof| search.admit(id, proof, suits_callers)) {
                search.found.obstacles.insert(id, obstacle);
                search.open(id);
            }
        }
        search.found
    }

    /// The new impls that old code cannot notice, and their members.
    fn harmless_additions(&self) -> FxHashSet<VertexId> {
        let new = &self.sides[1].items;
        let is_new = |item: &Item| self.vertices[self.id(1, item.vertex).0].on[0].is_none();
        let is_added = |item: &Item| {
            let header = item.parent.map_or(item, |parent| &new[parent]);
            // An item in a member's body may be an impl of any other trait.
            header.is_harmless_addition && is_new(header) && !item.has_nested_items
        };
        self.items(1)
            .filter(|it| is_added(it.0))
            .map(|it| it.1)
            .collect()
    }

    fn differs(&self, id: VertexId, additions: &FxHashSet<VertexId>) -> bool {
        let is_edition = id == self.id(0, self.sides[0].global) && self.differ_only_in_edition();
        let [old, new] = self.parts(id, |side, vertex| {
            let edges = vertex.edges.iter().map(|to| self.id(side, *to));
            let edges = BTreeSet::from_iter(edges.filter(|to| !additions.contains(to)));
            let text = if is_edition {
                Digest::default()
            } else {
                vertex.text
            };
            (text, vertex.meaning, edges)
        });
        old != new && !additions.contains(&id)
    }

    /// Whether the crate's settings do. MIR shows all that an edition means, but for the paths of 2015
    /// outside bodies.
    fn differ_only_in_edition(&self) -> bool {
        let [old, new] = self.sides.map(|it| (it.flags, it.attributes));
        let has_2015 = self.sides.iter().any(|it| it.edition == "2015");
        let is_readable =
            |it: &&Inventory| it.definitions.is_some() && !(has_2015 && it.has_ambiguous_paths);
        old == new && self.sides.iter().all(is_readable)
    }

    /// The vertices that are one item on each side, of which MIR shows all that differs.
    fn provable(&self) -> FxHashMap<VertexId, [usize; 2]> {
        let mut items: FxHashMap<VertexId, [Vec<usize>; 2]> = FxHashMap::default();
        for side in 0..2 {
            for (index, (_, id)) in self.items(side).enumerate() {
                items.entry(id).or_default()[side].push(index);
            }
        }
        let is_global_reader = self.vertices[self.id(0, self.sides[0].global).0].reads_positions;
        let pair = |(id, [old, new]): (VertexId, [Vec<usize>; 2])| {
            let (&[old], &[new]) = (&old[..], &new[..]) else {
                return None;
            };
            let rest =
                [&self.sides[0].items[old], &self.sides[1].items[new]].map(|it| it.outside_body);
            let reads_positions = is_global_reader || self.vertices[id.0].reads_positions;
            (rest[0].is_some() && rest[0] == rest[1] && !reads_positions)
                .then_some((id, [old, new]))
        };
        items.into_iter().filter_map(pair).collect()
    }

    /// The vertices to which some steps lead from these.
    fn closure(
        &self,
        start: impl Iterator<Item = VertexId>,
        next: for<'v> fn(&'v Joined<'a>) -> &'v Vec<VertexId>,
    ) -> FxHashSet<VertexId> {
        let mut pending = Vec::from_iter(start);
        let mut reached = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(next(&self.vertices[id.0]));
            }
        }
        reached
    }

    /// The name by which alone code gets to a vertex.
    fn called_as(&self, id: VertexId) -> Option<&'a str> {
        let on = self.vertices[id.0].on.iter().zip(self.sides);
        let mut vertices = on.filter_map(|(index, side)| Some(&side.vertices[(*index)?]));
        vertices.next()?.called_as.as_deref()
    }

    fn describe(&self, id: VertexId) -> String {
        let mut reached = std::iter::once(&id).chain(&self.vertices[id.0].causes);
        let label = reached.find_map(|id| self.label(*id));
        format!(
            "it rests on {}, which has changed",
            label.unwrap_or("an impl")
        )
    }
}

impl<P: Equivalence> Search<'_, '_, P> {
    /// A type or an impl that has changed, which no proof can look into.
    fn changed_surroundings(&self, id: VertexId) -> Option<String> {
        let mut edges = self.changes.vertices[id.0].edges.iter();
        let is_in_the_way =
            |to: &&VertexId| self.found.is_open[to.0] && self.changes.called_as(**to).is_none();
        Some(self.changes.describe(*edges.find(is_in_the_way)?))
    }

    fn admit(&mut self, id: VertexId, proof: P, suits_callers: bool) -> Result<(), P::Obstacle> {
        let changes = self.changes;
        let mut premises = FxHashSet::default();
        let mut unseen = FxHashSet::default();
        for (side, inventory) in changes.sides.iter().enumerate() {
            for item in proof.inlined(side) {
                let item = &inventory.items[item];
                unseen.extend(item.nested_uses.iter().map(String::as_str));
                // An impl's header says nothing that the MIR of its member does not.
                let header = item.parent.map(|parent| inventory.items[parent].vertex);
                let header = header.filter(|_| changes.id(side, item.vertex) != id);
                let edges = inventory.vertices[item.vertex as usize].edges.iter();
                let edges = edges.filter(|to| Some(**to) != header);
                premises.extend(edges.map(|to| changes.id(side, *to)));
            }
        }
        premises.retain(|to| {
            changes
                .called_as(*to)
                .is_none_or(|name| proof.assumes(name) || unseen.contains(name))
        });
        if let Some(open) = premises.iter().filter(|to| self.found.is_open[to.0]).min() {
            return Err(changes.describe(*open).into());
        }
        for premise in &premises {
            self.leaning.entry(*premise).or_default().push(id);
        }
        let serves_callers = suits_callers && proof.serves_callers();
        self.premises.insert(id, premises);
        self.found.proofs.insert(id, proof);
        if !serves_callers {
            self.open(id);
        }
        Ok(())
    }

    /// Notes that the users of a vertex may see a change, and follows that up.
    fn open(&mut self, first: VertexId) {
        let changes = self.changes;
        // Each with whether it is a changed or a proved item, or a name for one.
        let is_cause = self.differs[first.0] || self.found.proofs.contains_key(&first);
        let mut pending = vec![(first, is_cause)];
        while let Some((id, is_cause)) = pending.pop() {
            if std::mem::replace(&mut self.found.is_open[id.0], true) {
                continue;
            }
            let name = changes.called_as(id);
            let leaning = self.leaning.remove(&id).unwrap_or_default().into_iter();
            let leaning = leaning.filter(|user| self.premises[user].contains(&id));
            let mut users = Vec::from_iter(leaning.filter(|it| self.found.proofs.contains_key(it)));
            users
                .iter()
                .for_each(|user| _ = self.found.proofs.remove(user));
            let unproved = changes.vertices[id.0].users.iter();
            users.extend(unproved.filter(|user| !self.found.proofs.contains_key(user)));
            users.sort();
            users.dedup();
            for user in users {
                if self.queued.contains(&user)
                    || self.found.is_open[user.0]
                    || self.additions.contains(&user)
                {
                    continue;
                }
                // A caller may be proved by looking into what has changed.
                let is_worth_trying = name.is_some() && (is_cause || self.differs[user.0]);
                let attempts = self.attempts.entry(user).or_default();
                if is_worth_trying && self.provable.contains_key(&user) && *attempts < MOST_ATTEMPTS
                {
                    *attempts += 1;
                    self.queued.insert(user);
                    self.queue.push_back(user);
                } else {
                    let is_name = changes.label(user).is_none();
                    pending.push((user, self.differs[user.0] || is_cause && is_name));
                }
            }
        }
    }
}
