use vstd::prelude::*;

verus! {
pub uninterp spec fn is_valid(a: u32) -> bool;

pub fn unclear(a: u32) -> bool
    requires is_valid(a),
{ true }

pub unsafe fn unchecked(a: u32) -> u32
    requires a > 0, is_valid(a),
{ a }
}
