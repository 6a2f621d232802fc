//! Each operator alone: folded, evaluated and analysed.

use super::pool::Pool;
use super::reference::OPERATORS;
use crate::Terms;

#[test]
fn operators_agree_with_the_reference_on_all_small_values() {
    for (operator, width) in OPERATORS
        .iter()
        .flat_map(|operator| (1..=5).map(move |width| (operator, width)))
    {
        let mut pool = Pool::new(&[width, width], 0);
        pool.apply(operator, 0, 1);

        let mut pool = Pool::new(&[width], 0);
        let constants = (0..1u32 << width).map(|value| pool.constant(width, value.into()));
        let operands: Vec<usize> = constants.chain([0]).collect();
        for &a in &operands {
            for &b in operands.iter().filter(|&&b| width < 5 || a == 0 || b == 0) {
                pool.apply(operator, a, b);
            }
        }
    }
}

#[test]
fn operators_agree_with_the_reference_at_real_widths() {
    for width in [8, 24, 32, 64, 65, 128, 129, 256] {
        let mut pool = Pool::new(&[width, width], width.into());
        for operator in OPERATORS {
            pool.apply(operator, 0, 1);
        }
        (0..8).for_each(|_| pool.check_substitution());
    }
}

#[test]
fn bytes_swap() {
    let mut terms = Terms::new();
    let word = terms.constant(32, 0x1122_3344);
    let swapped = terms.bswap(word);
    assert_eq!(terms.as_const(swapped), Some(0x4433_2211));
}
