//! The loops that quantifiers become.

use crate::hooks::{beyond_limit, expect, step, unspecified};
use crate::int::Int;
use crate::sequence::{Seq, Sequence, at_offset, from_vec};
use crate::value::Value;

/// A quantified integer's magnitude is below two to this power.
pub const QUANTIFIED_BITS: u32 = 66;

/// Whether `holds` is true from `low` to `high`, both included.
#[inline]
pub fn all_between(low: i128, high: i128, mut holds: impl FnMut(i128) -> bool) -> bool {
    // Saturated bounds keep their order, or become equal.
    if low > high {
        return true;
    }
    let mut at = quantified(Int::new(low));
    expect(high.wrapping_sub(low) as u128);
    // The step limit ends the loop long before it can leave the range.
    while at <= high {
        step();
        if !holds(at) {
            return false;
        }
        at = at.wrapping_add(1);
    }
    true
}

/// Whether `holds` is true of every element.
#[inline]
pub fn all_in<S: Sequence>(elements: S, mut holds: impl FnMut(S::Item) -> bool) -> bool {
    let mut at = 0;
    while at < elements.length() {
        step();
        if !holds(at_offset(elements, at)) {
            return false;
        }
        at += 1;
    }
    true
}

/// A value for a quantified integer, with room to count up from it.
#[inline]
pub fn quantified(value: Int) -> i128 {
    const LIMIT: i128 = 1 << (QUANTIFIED_BITS - 1);
    const NEGATIVE_LIMIT: i128 = -LIMIT;
    match value.saturated() {
        small @ NEGATIVE_LIMIT..LIMIT => small,
        _ => beyond_limit("a quantified integer of more than 65 bits"),
    }
}

/// The values that `search` offers.
pub fn collect<T: Value>(search: impl FnOnce(&mut dyn FnMut(T) -> bool) -> bool) -> Seq<T> {
    let mut found = Vec::new();
    search(&mut |value| {
        found.push(value);
        size_of_val(&found[..]) <= crate::HEAP_LIMIT || beyond_limit("too much memory")
    });
    from_vec(found)
}

/// The only witness. Verus does not say which of several `choose` gives.
pub fn choose<T: Value>(witnesses: Seq<T>) -> T {
    if witnesses.length() == 0 {
        return unspecified("choose with no witness");
    }
    let first = at_offset(witnesses, 0);
    if all_in(witnesses, |other| other.equal(first)) {
        first
    } else {
        unspecified("choose with several witnesses")
    }
}

/// `Seq::filter`.
pub fn filter<S: Sequence>(elements: S, keep: crate::Function<(S::Item,), bool>) -> Seq<S::Item> {
    collect(|offer| all_in(elements, |element| !keep.call((element,)) || offer(element)))
}
