use vstd::prelude::*;

verus! {
pub uninterp spec fn is_valid(a: u32) -> bool;

pub fn unclear(a: u32) -> bool
    requires is_valid(a),
{ true }
}
