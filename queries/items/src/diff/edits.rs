//! Finds where, and under which conditions, two versions of an item differ.

use super::condition::{Condition, Options};
use super::findings::Reason;
use super::item::{Item, Segment};
use super::tokens::{Point, hash_of};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use veq_core::Side;

#[derive(Default)]
pub struct Edits {
    /// Whether the code that is compiled differs.
    pub is_active: bool,
    /// What differs, and the compiled code does not show.
    pub hidden: Vec<(Side, Point, Reason)>,
}

pub fn edits(items: [&Item; 2], options: [&Options; 2]) -> Edits {
    let is_active = |condition: &Condition| options.iter().all(|it| condition.holds(it));
    let segments = items.map(|item| &item.contents.segments[..]);
    let active =
        segments.map(|all| Vec::from_iter(all.iter().filter(|it| is_active(&it.condition))));
    let mut edits = Edits {
        is_active: hashes(&active[0]) != hashes(&active[1]),
        hidden: Vec::new(),
    };
    let [old, new] = items.map(|item| item.condition.clone());
    if old != new && !(old.implies(&new) && new.implies(&old)) {
        let reason = Reason::Condition([old, new]);
        edits.hidden.push((Side::New, items[1].start, reason));
        return edits;
    }
    // Equivalent conditions must not tell segments apart.
    let condition_of = |side: usize, segment: &Segment| match &segment.condition {
        condition if *condition == items[side].condition => new.clone(),
        condition => condition.clone(),
    };

    let anchors = anchors(&active);
    let mut groups: BTreeMap<Condition, [Vec<(u64, Point)>; 2]> = BTreeMap::new();
    for side in 0..2 {
        // An inactive segment has moved if other unchanged segments are before it.
        let mut before = 0u64;
        for segment in segments[side] {
            if !is_active(&segment.condition) {
                let group = groups.entry(condition_of(side, segment)).or_default();
                group[side].push((hash_of(&(segment.hash, before)), segment.start));
            } else if anchors.contains_key(&segment.hash) {
                before = before.wrapping_add(segment.hash);
            }
        }
    }
    for (condition, [old, new]) in groups {
        let pairs = old.iter().zip(&new);
        let same = pairs.take_while(|(old, new)| old.0 == new.0).count();
        let (side, start) = match (old.get(same), new.get(same)) {
            (_, Some(&(_, start))) => (Side::New, start),
            (Some(&(_, start)), None) => (Side::Old, start),
            (None, None) => continue,
        };
        edits
            .hidden
            .push((side, start, Reason::Inactive(condition)));
    }

    let mut moved = active[1].iter().filter_map(|it| anchors.get(&it.hash));
    let moved = moved.find(|[old, new]| condition_of(0, old) != condition_of(1, new));
    if let Some([old, new]) = moved {
        let reason = Reason::Condition([old.condition.clone(), new.condition.clone()]);
        edits.hidden.push((Side::New, new.start, reason));
    } else if edits.hidden.is_empty() {
        edits.hidden.extend(regrouped(&active, &condition_of));
    }
    edits
}

fn hashes(segments: &[&Segment]) -> Vec<u64> {
    segments.iter().map(|segment| segment.hash).collect()
}

/// The segments that each side has exactly once, by their hashes.
fn anchors<'a>(sides: &[Vec<&'a Segment>; 2]) -> HashMap<u64, [&'a Segment; 2]> {
    let [old, new] = sides.each_ref().map(|segments| {
        let mut found: HashMap<u64, Option<&Segment>> = HashMap::new();
        for segment in segments {
            let entry = found.entry(segment.hash).and_modify(|only| *only = None);
            entry.or_insert(Some(segment));
        }
        found
    });
    let both = |(hash, old): (u64, Option<_>)| Some((hash, [old?, (*new.get(&hash)?)?]));
    old.into_iter().filter_map(both).collect()
}

/// An active condition of one side alone is harmless only if its code came or went with it.
fn regrouped(
    active: &[Vec<&Segment>; 2],
    condition_of: &dyn Fn(usize, &Segment) -> Condition,
) -> Option<(Side, Point, Reason)> {
    let conditions = [0, 1].map(|side| {
        let segments = active[side].iter();
        BTreeSet::from_iter(segments.map(|segment| condition_of(side, segment)))
    });
    let [(old, old_rest), (new, new_rest)] = [0, 1].map(|side| {
        let is_lone = |it: &&Segment| !conditions[1 - side].contains(&condition_of(side, it));
        active[side].iter().copied().partition::<Vec<_>, _>(is_lone)
    });
    if (old.is_empty() || new.is_empty()) && hashes(&old_rest) == hashes(&new_rest) {
        return None;
    }
    let (side, first) = match (old.first(), new.first()) {
        (_, Some(first)) => (Side::New, first),
        (first, None) => (Side::Old, first?),
    };
    let condition = |lone: &[&Segment]| {
        let first = lone.first();
        first.map_or(Condition::always(), |first| first.condition.clone())
    };
    let reason = Reason::Condition([condition(&old), condition(&new)]);
    Some((side, first.start, reason))
}
