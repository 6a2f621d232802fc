//! The one gate between a harness and a proof: how much of a pair does the harness cover?
//!
//! Each codec declares whether it builds every value and observes all that a caller can. What a value
//! has beyond its contents is a [`Facet`]. The gate keeps a facet in the harness where the code may
//! tell it, and narrows the scope where the harness then does not cover all its states.

use crate::code::EntryCode;
use crate::code::containers::Tells;
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};
use veq_build::piece::Role;
use veq_core::{Facet, Facets, Harness, Overlap, Shape, ShapeId, Shapes, Verdict};

/// How much of a pair a harness covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Scope {
    /// What it covers where that is not all, as (label, text). With any, nothing about it is a proof.
    pub limits: Vec<(String, String)>,
    /// The bounds within which it builds every input.
    pub bounds: BTreeMap<String, u64>,
    /// Whether callers can see something in an outcome that it does not observe.
    pub misses_outcomes: bool,
    /// Why the sides may well differ where no run of the harness can show it.
    pub doubt: Option<String>,
}

/// What the gate must know beside the compiled code.
pub struct Circumstances {
    /// Whether the harness builds its input twice, and the copies must not share.
    pub builds_twice: bool,
    /// Whether its one call takes `&self`.
    pub shares_receiver: bool,
    /// Whether a side's source makes raw pointers.
    pub has_raw_pointers: bool,
}

/// What both sides' entry points say of themselves.
#[derive(Default)]
struct Survey {
    inputs: Overlap,
    outputs: Overlap,
    tells: Tells,
    receiver_has_cells: bool,
    /// What each side's calls do with atomics and locks.
    synchronisation: [u64; 2],
}

impl Scope {
    pub fn is_partial(&self) -> bool {
        !self.limits.is_empty()
    }

    /// What a backend's verdict on the harness says of the pair.
    pub fn weigh(&self, verdict: Verdict) -> Verdict {
        let mut bounds = match verdict {
            Verdict::Proved | Verdict::Bounded { .. } if self.is_partial() => {
                return Verdict::unknown("the harness covers only a part of the pair");
            }
            Verdict::Proved if !self.bounds.is_empty() => BTreeMap::new(),
            Verdict::Bounded { bounds } => bounds,
            _ => return verdict,
        };
        bounds.extend(self.bounds.clone());
        Verdict::Bounded { bounds }
    }

    /// `text` starts with its label, as in `with made-up closures`.
    pub(super) fn limit(&mut self, text: &str) {
        let (label, rest) = text.split_once(' ').unwrap_or((text, ""));
        let limit = (label.to_string(), rest.to_string());
        if !self.limits.contains(&limit) {
            self.limits.push(limit);
        }
    }

    /// Takes in the scopes of a harness's codecs, and leaves in it only the facets that it needs.
    /// Fails if it cannot be run.
    pub(super) fn narrow(
        &mut self,
        harness: &mut Harness,
        entries: &[Vec<EntryCode>; 2],
        circumstances: &Circumstances,
    ) -> Result<(), String> {
        // Its input is only a list of the words that it draws.
        if harness.draws() {
            harness.shapes.keep_facets(Facets::default());
            return Ok(());
        }
        let survey = self.survey(harness, entries)?;
        self.weigh_call_sites(harness, entries);
        let mut kept = Facets::default();
        self.keep_hidden_state(harness, &survey, circumstances, &mut kept);
        self.keep_aliases(harness, &survey, circumstances, &mut kept);
        if circumstances.builds_twice {
            kept.remove(Facet::Owners);
            kept.remove(Facet::CellAlias);
        }
        // A clause would read another value than an argument that is the receiver.
        let mut clauses = harness.calls.iter().flat_map(|call| &call.clauses);
        if circumstances.shares_receiver && clauses.any(|clause| !clause.uses.is_empty()) {
            kept.remove(Facet::Alias);
            kept.remove(Facet::CellAlias);
        }
        if harness.claim.is_none() {
            self.keep_outcomes(&survey, &mut kept)?;
            self.weigh_threads(harness, &survey);
            // A hash table drops its items in an order of its own.
            if !harness.hash_seeds {
                survey.outputs.keep(Facet::DropOrder, &mut kept);
            }
        }
        harness.shapes.keep_facets(kept);
        Ok(())
    }

    fn survey(
        &mut self,
        harness: &Harness,
        entries: &[Vec<EntryCode>; 2],
    ) -> Result<Survey, String> {
        let mut survey = Survey::default();
        for entry in entries.iter().flatten() {
            survey.tells = survey.tells.or(entry.tells);
        }
        survey.synchronisation = entries.each_ref().map(|side| {
            let calls = side.iter().filter(|it| matches!(it.role, Role::Call(_)));
            calls
                .fold(Tells::default(), |all, it| all.or(it.tells))
                .synchronisation
        });
        let is_changed = harness.calls.iter().any(|call| call.mutates);
        let has_state = harness
            .receiver
            .as_ref()
            .is_some_and(|it| it.state.is_some());
        let [olds, news] = entries.each_ref().map(|side| {
            let described = side
                .iter()
                .filter(|it| !matches!(it.role, Role::Clause(..)));
            BTreeMap::from_iter(described.map(|entry| (&entry.role, entry)))
        });
        for (role, old) in olds {
            let mut shapes = Shapes::default();
            let mut read = |entry: Option<&EntryCode>| {
                let (bytes, result) = entry?.description.as_ref().ok()?;
                Some((shapes.add_description(bytes)?, *result != 0))
            };
            let both = read(Some(old)).zip(read(news.get(role).copied()));
            let Some(((old, is_old_frozen), (new, is_new_frozen))) = both else {
                return Err("veq cannot read the shapes of its types".into());
            };
            let is_receiver = matches!(role, Role::Receiver(_));
            survey.receiver_has_cells |= is_receiver && !(is_old_frozen && is_new_frozen);
            shapes.overlap(old.input, new.input, &mut survey.inputs);
            for limit in old.input_limits.iter().chain(&new.input_limits) {
                self.limit(limit);
            }
            if harness.claim.is_some() || is_receiver && !(is_changed && has_state) {
                continue;
            }
            shapes.overlap(old.output, new.output, &mut survey.outputs);
            for limit in old.output_limits.iter().chain(&new.output_limits) {
                self.miss(limit);
            }
        }
        Ok(survey)
    }

    /// What an input has beyond its contents, if the code may tell.
    fn keep_hidden_state(
        &mut self,
        harness: &Harness,
        survey: &Survey,
        circumstances: &Circumstances,
        kept: &mut Facets,
    ) {
        let Survey { inputs, tells, .. } = survey;
        if tells.room {
            if inputs.keep(Facet::Room, kept) {
                self.bounds.insert("spare capacity".into(), u8::MAX.into());
            }
            if inputs.keep(Facet::Wrap, kept) {
                self.limit("on some layouts of its deques");
            }
            let is_unbuilt = |facet| inputs.has(facet) && !kept.contains(facet);
            if [Facet::Room, Facet::Wrap, Facet::FixedRoom]
                .into_iter()
                .any(is_unbuilt)
            {
                self.limit("on containers with no spare room");
            }
        }
        if inputs.has(Facet::Owners) && (tells.owners || inputs.has(Facet::Watched)) {
            if inputs.keep(Facet::Owners, kept) {
                self.limit("with a few other owners");
            } else {
                self.limit("on containers with no other owner");
            }
        }
        if inputs.has(Facet::Borrowed) && tells.borrows {
            // Only a leak leaves a cell borrowed that the call has to itself.
            if are_cells_shared(harness, circumstances) && inputs.keep(Facet::Borrowed, kept) {
                self.limit("with a few borrows of its cells");
            } else {
                self.limit("on cells that are not already borrowed");
            }
        }
    }

    /// Pointers that lead to one place. In a sequence an earlier call may have changed that place.
    fn keep_aliases(
        &mut self,
        harness: &Harness,
        survey: &Survey,
        circumstances: &Circumstances,
        kept: &mut Facets,
    ) {
        if harness.sequences {
            return;
        }
        let Survey { inputs, tells, .. } = survey;
        let cells = occurrences(harness, Facet::CellAlias) + usize::from(survey.receiver_has_cells);
        if inputs.has(Facet::CellAlias) && (cells > 1 || inputs.lone.contains(Facet::CellAlias)) {
            if inputs.keep(Facet::CellAlias, kept) {
                self.limit("with a few cells that its arguments share");
            } else {
                self.limit("with arguments that share no cell");
            }
        }
        // The prover takes every address to be unknown, so these only help testing.
        let pointers = [Facet::Alias, Facet::CellAlias, Facet::Owners];
        let count: usize = pointers.iter().map(|&it| occurrences(harness, it)).sum();
        let has_several = count + usize::from(harness.receiver.is_some()) > 1;
        if tells.addresses || circumstances.has_raw_pointers && has_several {
            for facet in pointers {
                inputs.keep(facet, kept);
            }
        }
    }

    fn keep_outcomes(&mut self, survey: &Survey, kept: &mut Facets) -> Result<(), String> {
        let Survey {
            inputs, outputs, ..
        } = survey;
        outputs.keep(Facet::Counts, kept);
        if inputs.has(Facet::Watched) {
            let has_owners = kept.contains(Facet::Owners) || !inputs.has(Facet::Owners);
            if !(has_owners
                && inputs.keep(Facet::Watched, kept)
                && outputs.keep(Facet::Changes, kept))
            {
                return Err(
                    "an input can change behind a pointer that is not of one kind on both sides; \
                    compare a wrapper function that takes and returns plain data"
                        .into(),
                );
            }
            self.limit("on pointers inside its input");
        }
        // A side that returns a copy has no place to compare.
        let are_alike =
            !outputs.lone.contains(Facet::Pointer) && !inputs.lone.contains(Facet::Owners);
        let has_places = are_alike && outputs.keep(Facet::Places, kept);
        if outputs.common.contains(Facet::Pointer) && !has_places {
            self.miss("without the places that it points to");
        }
        Ok(())
    }

    /// Other threads may use the cells that an input shares, and the harness has none.
    fn weigh_threads(&mut self, harness: &Harness, survey: &Survey) {
        let shares_cells = survey.receiver_has_cells && harness.receiver.is_some()
            || survey.inputs.has(Facet::CellAlias)
            || survey.inputs.has(Facet::Watched);
        let [old, new] = survey.synchronisation;
        if !shares_cells || [old, new] == [0; 2] {
            return;
        }
        self.miss("on one thread");
        if old != new {
            self.doubt = Some("the sides use other atomic operations or locks, which one thread cannot tell apart; if that is meant, list the function under `skip` in workflow.toml".into());
        }
    }

    /// The caller's position is an input of a `#[track_caller]` function, and the harness has only one.
    fn weigh_call_sites(&mut self, harness: &Harness, entries: &[Vec<EntryCode>; 2]) {
        let [old, new] = entries.each_ref().map(|side| {
            let calls = side.iter().filter(|it| matches!(it.role, Role::Call(_)));
            Vec::from_iter(calls.filter(|it| it.reads_call_site).map(|it| it.key))
        });
        if old.is_empty() && new.is_empty() {
            return;
        }
        self.miss("from one call site");
        if old != new && harness.claim.is_none() {
            self.doubt = Some("it can read its caller's position through `#[track_caller]`, and veq calls it from only one place; if the change is meant, list the function under `skip` in workflow.toml".into());
        }
    }

    fn miss(&mut self, text: &str) {
        self.limit(text);
        self.misses_outcomes = true;
    }
}

/// How many of a facet's records one input may hold: 0, 1, or 2 for more.
fn occurrences(harness: &Harness, facet: Facet) -> usize {
    let shapes = &harness.shapes;
    let has_facet = |id| (shapes.reachable(id).iter()).any(|&it| shapes.facet(it) == Some(facet));
    let mut pending = input_roots(harness);
    let mut seen = HashSet::new();
    let mut count = 0;
    while let Some(id) = pending.pop() {
        if !has_facet(id) {
            continue;
        }
        if !seen.insert(id) || matches!(shapes[id], Shape::List { .. } | Shape::Array { .. }) {
            return 2;
        }
        count += usize::from(shapes.facet(id) == Some(facet));
        pending.extend(shapes[id].parts());
    }
    count.min(2)
}

/// Whether each `RefCell` in the input lies behind a shared pointer.
fn are_cells_shared(harness: &Harness, circumstances: &Circumstances) -> bool {
    let shapes = &harness.shapes;
    let mut pending: Vec<ShapeId> = harness.calls.iter().map(|call| call.input).collect();
    if !circumstances.shares_receiver {
        pending.extend(harness.receiver.iter().map(|receiver| receiver.input));
    }
    let mut seen = HashSet::new();
    while let Some(id) = pending.pop() {
        match shapes.facet(id) {
            Some(Facet::Borrowed) => return false,
            Some(Facet::CellAlias | Facet::Owners) => {}
            _ => pending.extend(shapes[id].parts().into_iter().filter(|&it| seen.insert(it))),
        }
    }
    true
}

fn input_roots(harness: &Harness) -> Vec<ShapeId> {
    let calls = harness.calls.iter().map(|call| call.input);
    calls
        .chain(harness.receiver.iter().map(|it| it.input))
        .collect()
}
