//! What cancels with no solver.

use crate::word::*;
use std::collections::HashMap;
use veq_terms::{Evaluator, KnownBits, Model, Terms};

#[test]
fn a_word_cut_into_bytes_and_joined_is_itself() {
    let (x, y, c, short) = (var(64), var(64), var(1), var(16));
    let choice = c.select(constant(64, 0x0102_0000_0304), 0x0102_0500_0604);
    let words = [
        x,
        !x,
        x + y,
        x & 0xffff_ff00_00ff,
        x >> 3,
        x << 12,
        x % 10,
        c.select(x, y),
        choice,
        short.to(64),
        short.sext(64),
        short.to(64) * 3,
        x.to(8).to(64) + y.to(8).to(64),
        x.rotate(5),
    ];
    for (index, word) in words.into_iter().enumerate() {
        let bytes = || (0..8).map(|byte| word.bits(8 * byte, 8));
        assert_eq!(
            bytes().reduce(|low, high| high.above(low)),
            Some(word),
            "word {index} upwards"
        );
        assert_eq!(
            bytes().rev().reduce(|high, low| high.above(low)),
            Some(word),
            "word {index} downwards"
        );
    }
    assert_eq!(x.unary(Terms::bswap).unary(Terms::bswap), x);
}

#[test]
fn sums_have_one_form() {
    let (a, b, c) = (var(64), var(64), var(64));
    assert_eq!((a + b) + c, a + (c + b));
    assert_eq!((a << 2) + a, a * 5);
    assert_eq!((a + 8 + b * 8) - (a + 8), b << 3);
    assert_eq!(!a + 1, constant(64, 0) - a);
    assert_eq!((a + 3).is(10), a.is(7));
}

#[test]
fn path_conditions_stay_small() {
    let (p, c, d, x) = (var(1) & var(1), var(1), var(1), var(32));
    assert_eq!((p & c) | (p & !c), p);
    assert_eq!((p & c & d) | (p & !c) | (p & c & !d), p);
    assert_eq!((c & d) | (c & !d), c);
    assert_eq!(c | (c & d), c);
    assert_eq!(p & c & d & !c, FALSE);
    assert_eq!(p & x.is(3) & x.is(4), FALSE);
    assert_eq!(x.below(5) & x.below(9), x.below(5));
    let (left, right) = (p & c, p & !c);
    assert_eq!(
        with(|terms| terms.split_common(left.0, right.0)),
        (p.0, c.0, (!c).0)
    );
}

#[test]
fn wide_arithmetic_on_narrow_values_is_narrow() {
    let (a, b) = (var(64), var(64));
    let (wide_a, wide_b) = (a.to(128), b.to(128));
    assert_eq!((wide_a + wide_b).to(64), a + b);
    assert_eq!((wide_a * wide_b).to(64), a * b);
    assert_eq!(wide_a.binary(Terms::slt, wide_b), a.below(b));
    assert_eq!(wide_a.binary(Terms::sdiv, 10), (a / 10).to(128));
    assert_eq!(wide_a.binary(Terms::umul_overflows, wide_b), FALSE);
    assert_eq!(
        a.sext(128).binary(Terms::ssub_overflows, b.sext(128)),
        FALSE
    );
}

#[test]
fn small_ranges_are_known() {
    let (x, c) = (var(64), var(1));
    let (index, far) = ((x % 3) * 8 + 16, c.select(x & 1, 1000));
    let clamped = x.binary(Terms::umin, 2);
    with(|terms| {
        assert_eq!(terms.range(index.0), (16, 32));
        assert_eq!(
            terms.known_bits(index.0),
            KnownBits {
                zeros: u128::from(!0x38u64),
                ones: 0
            }
        );
        assert_eq!(terms.possible_values(index.0, 3), Some(vec![16, 24, 32]));
        assert_eq!(terms.possible_values(index.0, 2), None);
        assert_eq!(terms.possible_values(far.0, 3), Some(vec![0, 1, 1000]));
        assert_eq!(terms.possible_values(clamped.0, 3), Some(vec![0, 1, 2]));
    });
}

#[test]
fn depth_needs_no_stack() {
    const STEPS: usize = 100_000;
    let (x, y) = (var(4), var(4));
    let deep = (0..STEPS).fold(x, |value, _| (value ^ y) + x);
    let expected = (0..STEPS).fold(3, |value, _| ((value ^ 6) + 3) & 15);
    let (goal, map) = (
        deep.is(expected) & x.is(3),
        HashMap::from([(x.0, constant(4, 3).0), (y.0, constant(4, 6).0)]),
    );
    let mut model = Model::new();
    model.set(x.0, 3);
    model.set(y.0, 6);
    with(|terms| {
        assert!(terms.size(&[deep.0]) >= 2 * STEPS);
        assert_eq!(terms.variables(&[deep.0]), [x.0, y.0]);
        assert!(Evaluator::new(model).holds(terms, goal.0));
        let folded = terms.substitute(&[deep.0], &map)[0];
        assert_eq!(terms.as_const(folded), Some(expected));
    });
}

#[test]
fn shared_choices_take_linear_work() {
    let (mut high, mut low) = ([var(8), var(8)], [var(8), var(8)]);
    for _ in 0..200 {
        let (c, d) = (var(1), var(1));
        [high, low] = [high, low].map(|[a, b]| [c.select(a, b), d.select(b, a)]);
    }
    let (joined, equal) = (high[0].above(low[0]), high[0].is(low[0]));
    assert_eq!((joined.width(), equal.width()), (16, 1));
    assert!(with(|terms| terms.len()) < 5000);
}
