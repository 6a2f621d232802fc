//! What a caller shares with the value behind a pointer that it is given.

use super::compare::{Comparison, pointee};
use super::{Head, Type};

#[derive(Clone, Copy, PartialEq)]
enum Hold {
    Alone,
    Borrowed,
    Counted,
    Writable,
}

impl Comparison<'_> {
    /// Whether a write through a result of the old type, or to what it points to, is seen in the same
    /// places with one of the new type.
    pub(super) fn share_alike(&self, types: [&Type; 2]) -> bool {
        let holds = types.map(hold);
        let is_frozen = |side: usize| types[side].is_frozen(&self.frozen[side]);
        let is_constant = !holds.contains(&Hold::Writable) && is_frozen(0) && is_frozen(1);
        if holds[0] != holds[1] && !is_constant {
            return false;
        }
        let [(old_head, old_parts), (new_head, new_parts)] = types.map(pointee);
        let mut parts = old_parts.iter().zip(new_parts);
        old_head != new_head || parts.all(|(before, after)| self.share_alike([before, after]))
    }
}

fn hold(pointer: &Type) -> Hold {
    match (&pointer.head, pointer.std_name(), pointer.parts.first()) {
        (Head::MutableReference, ..) => Hold::Writable,
        (Head::Reference, ..) | (_, Some("Cow"), _) => Hold::Borrowed,
        (_, Some("Rc" | "Arc"), _) => Hold::Counted,
        (_, Some("Box"), Some(inner)) => hold(inner),
        _ => Hold::Alone,
    }
}
