//! Replaces the bookkeeping of the specification's runtime, which a prover need not follow.

#[inline(always)]
pub unsafe fn veq_spec_work(_: u8, _: *mut u8, _: usize, _: usize) {}

#[inline(always)]
pub fn veq_compared(_: i128, _: i128, _: u8) {}

pub unsafe fn veq_last_comparison(_: *mut [i128; 3]) -> bool {
    false
}
