//! Finds the pairs that can tell the harness's inputs from a caller's.
//!
//! The harness builds each argument apart from the others, with no spare room, other owner or borrow.
//! Where that matters it covers only some inputs, so nothing about it is a proof.

use super::interface::takes_mut;
use crate::code::EntryCode;
use crate::code::containers::covered;
use crate::matching::Pair;
use std::collections::BTreeSet;
use veq_core::{Harness, Shape};

/// The inputs that are covered, if a side may ask a container from its input for more than its contents.
pub fn unseen(sides: &[Vec<EntryCode>; 2]) -> Option<String> {
    let on_side = |entries: &Vec<EntryCode>| covered(entries.iter().map(|entry| &entry.containers));
    let covered: BTreeSet<&str> = sides.iter().flat_map(on_side).collect();
    (!covered.is_empty()).then(|| Vec::from_iter(covered).join(" and "))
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
