//! What compiled code does with std's containers, beyond using their contents.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// std's containers, each with what it has beyond its contents.
const CONTAINERS: [(&str, Hidden); 9] = [
    ("alloc::vec::Vec", ROOM),
    ("alloc::string::String", ROOM),
    ("alloc::collections::vec_deque::VecDeque", ROOM),
    ("alloc::collections::binary_heap::BinaryHeap", ROOM),
    ("std::collections::hash::map::HashMap", ROOM),
    ("std::collections::hash::set::HashSet", ROOM),
    ("alloc::rc::Rc", OWNERS),
    ("alloc::sync::Arc", OWNERS),
    ("core::cell::RefCell", BORROWS),
];

struct Hidden {
    /// The methods that show it.
    methods: &'static [&'static str],
    /// The inputs that the harness builds.
    covered: &'static str,
}

const ROOM: Hidden = Hidden {
    methods: &[
        "capacity",
        "spare_capacity_mut",
        "as_slices",
        "as_mut_slices",
    ],
    covered: "containers with no spare room",
};
const OWNERS: Hidden = Hidden {
    methods: &[
        "strong_count",
        "weak_count",
        "get_mut",
        "try_unwrap",
        "into_inner",
    ],
    covered: "containers with no other owner",
};
/// Nearly every use of a cell shows a caller's borrow, if only by a panic. The harness itself borrows
/// each cell that it observes, which takes in all that a caller can still reach.
const BORROWS: Hidden = Hidden {
    methods: &[
        "borrow",
        "borrow_mut",
        "try_borrow",
        "try_borrow_mut",
        "try_borrow_unguarded",
    ],
    covered: "cells that are not already borrowed",
};

/// What one entry point does with [`CONTAINERS`], by their indices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Containers {
    /// Those that it builds from its input.
    built: BTreeSet<usize>,
    /// Those that it asks for more than their contents.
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
                let (_, hidden) = &CONTAINERS[index];
                inspected.extend(hidden.methods.contains(&method).then_some(index));
            }
        }
        Containers { built, inspected }
    }
}

/// The inputs that are covered, if these entry points of one side may ask a container from their
/// input for more than its contents.
pub fn covered<'a>(entries: impl Iterator<Item = &'a Containers> + Clone) -> Vec<&'static str> {
    let built = entries.clone().flat_map(|each| &each.built);
    let built: BTreeSet<usize> = built.copied().collect();
    let asked = entries.flat_map(|each| each.inspected.intersection(&built));
    asked.map(|&index| CONTAINERS[index].1.covered).collect()
}
