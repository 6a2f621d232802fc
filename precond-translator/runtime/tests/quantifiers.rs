//! A quantifier that is too wide to finish is given up early, but can still answer early.

use precond_runtime::{all_between, begin};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The answer, if there is one, and how many instances were tried.
fn all_below(bound: i128, high: i128) -> (Option<bool>, i128) {
    let mut tried = 0;
    begin();
    let answer = catch_unwind(AssertUnwindSafe(|| {
        all_between(1, high, |at| {
            tried += 1;
            at < bound
        })
    }));
    (answer.ok(), tried)
}

#[test]
fn only_a_range_past_the_limit_is_cut_short() {
    assert_eq!(all_below(i128::MAX, 1 << 40), (None, 1 << 20));
    assert_eq!(all_below(1000, i128::MAX), (Some(false), 1000));
    assert_eq!(all_below(i128::MAX, 1 << 21), (Some(true), 1 << 21));
}
