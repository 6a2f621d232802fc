//! Finds the pairs that can tell the harness's inputs from a caller's.
//!
//! The harness builds each argument apart from the others, with no spare room and no other owner.
//! Where that matters it covers only some inputs, so nothing about it is a proof.

use super::interface::takes_mut;
use crate::compile::EntryCode;
use crate::matching::Pair;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use veq_core::{Harness, Shape};

/// std's containers, each with the methods that show more of it than its contents.
const CONTAINERS: [(&str, &[&str]); 8] = [
    ("alloc::vec::Vec", ROOM),
    ("alloc::string::String", ROOM),
    ("alloc::collections::vec_deque::VecDeque", ROOM),
    ("alloc::collections::binary_heap::BinaryHeap", ROOM),
    ("std::collections::hash::map::HashMap", ROOM),
    ("std::collections::hash::set::HashSet", ROOM),
    ("alloc::rc::Rc", OWNERS),
    ("alloc::sync::Arc", OWNERS),
];
const ROOM: &[&str] = &[
    "capacity",
    "spare_capacity_mut",
    "as_slices",
    "as_mut_slices",
];
const OWNERS: &[&str] = &[
    "strong_count",
    "weak_count",
    "get_mut",
    "try_unwrap",
    "into_inner",
];

/// What one entry point does with [`CONTAINERS`], by their indices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Containers {
    /// Those that it builds from its input.
    built: BTreeSet<usize>,
    /// Those whose spare room or other owners it asks about.
    inspected: BTreeSet<usize>,
}

impl Containers {
    /// From the demangled names of what a side's and the harness's functions call.
    pub fn of<'a>(callees: impl Iterator<Item = &'a str>) -> Containers {
        let (mut built, mut inspected) = (BTreeSet::new(), BTreeSet::new());
        for (owner, method) in callees.filter_map(|name| name.rsplit_once("::")) {
            // An impl is named `<Type as Trait>`, `module::<impl Trait for Type>` or `Type`.
            let owner = owner.split_once(" for ").map_or(owner, |(_, owner)| owner);
            let path = owner.trim_start_matches('<').split(['<', '>', ' ']).next();
            if let Some(index) = CONTAINERS.iter().position(|&(name, _)| path == Some(name)) {
                built.extend((method == "veq_decode").then_some(index));
                inspected.extend(CONTAINERS[index].1.contains(&method).then_some(index));
            }
        }
        Containers { built, inspected }
    }
}

/// Whether some code may ask a container from the input about its spare room or other owners.
pub fn inspects_containers(entries: &[EntryCode]) -> bool {
    let all = || entries.iter().map(|entry| &entry.containers);
    let built: BTreeSet<usize> = all().flat_map(|each| &each.built).copied().collect();
    all().any(|each| !each.inspected.is_disjoint(&built))
}

/// Whether a caller can pass one cell through two of the parameters.
pub fn may_share_cells(pair: &Pair, harness: &Harness) -> bool {
    let (call, shapes) = (&harness.calls[0], &harness.shapes);
    let types = pair.functions[0].signature.argument_types.iter().rev();
    // A shared reference is observed after the call just when it can change.
    let is_cell = |(written, after): &(&String, &veq_core::Field)| {
        let is_unit =
            matches!(&shapes[after.shape], Shape::Record { fields, .. } if fields.is_empty());
        !is_unit && !written.starts_with("& 'static mut ") && !written.starts_with("& mut ")
    };
    let parameters = types.zip(shapes.fields(call.output)[1..].iter().rev());
    parameters.filter(is_cell).count() + usize::from(call.mutates && !takes_mut(pair)) > 1
}
