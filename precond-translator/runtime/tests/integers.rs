//! `Int` against num-bigint, and the hooks.

use num_bigint::BigInt;
use num_traits::Euclid;
use precond_runtime::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Up to five words and a sign, mostly near the edges of `i64` and `i128`.
fn number() -> impl Strategy<Value = (Int, BigInt)> {
    let edges = vec![
        0,
        1,
        2,
        u64::MAX,
        u64::MAX - 1,
        1 << 63,
        (1 << 63) - 1,
        1 << 32,
    ];
    let word = prop_oneof![3 => prop::sample::select(edges), 1 => any::<u64>()];
    (prop::collection::vec(word, 0..=5), any::<bool>()).prop_map(|(words, negative)| {
        let magnitude = words
            .iter()
            .fold(BigInt::ZERO, |high, &low| (high << 64) + low);
        let ours = words.iter().fold(Int::new(0), |high, &low| {
            high.times(Int::new(1 << 64)).plus(low.to_int())
        });
        if negative {
            (Int::new(0).minus(ours), -magnitude)
        } else {
            (ours, magnitude)
        }
    })
}

/// Reads an `Int` a word at a time, checking each step against what is expected.
fn assert_same(mut ours: Int, mut expected: BigInt) {
    loop {
        let saturated = expected.clone().clamp(i128::MIN.into(), i128::MAX.into());
        assert_eq!(BigInt::from(ours.saturated()), saturated);
        assert_eq!(
            BigInt::from(u128::truncate(ours)),
            expected.rem_euclid(&(BigInt::from(1) << 128))
        );
        if saturated == expected {
            return assert_eq!(BigInt::from(ours.small()), expected);
        }
        (ours, expected) = (ours.quotient(Int::new(1 << 64)), expected >> 64);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn arithmetic_is_exact((left, a) in number(), (right, b) in number()) {
        assert_same(left.plus(right), &a + &b);
        assert_same(left.minus(right), &a - &b);
        assert_same(left.times(right), &a * &b);
        if b != BigInt::ZERO {
            assert_same(left.quotient(right), a.div_euclid(&b));
            assert_same(left.remainder(right), a.rem_euclid(&b));
        }
        let ours = [left.relates::<0>(right), left.relates::<1>(right), left.relates::<2>(right), left.relates::<3>(right), left.relates::<4>(right), left.relates::<5>(right)];
        prop_assert_eq!(ours, [a < b, a <= b, a == b, a != b, a >= b, a > b]);
    }
}

#[test]
fn the_least_i128_divided_by_minus_one_is_big() {
    assert_same(
        Int::new(i128::MIN).quotient(Int::new(-1)),
        -BigInt::from(i128::MIN),
    );
}

#[test]
fn the_last_comparison_is_read_once() {
    begin();
    assert!(!u128::MAX.to_int().compare::<1>(Int::new(7)));
    let mut last = [0; 3];
    // SAFETY: `last` is valid for a write.
    assert!(unsafe { veq_last_comparison(&mut last) && !veq_last_comparison(&mut last) });
    assert_eq!(last, [i128::MAX, 7, 1]);
}

#[test]
fn a_loop_past_the_limit_panics_and_the_next_check_starts_afresh() {
    begin();
    assert!(std::panic::catch_unwind(|| all_between(0, i128::MAX, |_| true)).is_err());
    begin();
    assert!(all_between(0, 9, |_| true));
}
