//! Each operator alone: folded, evaluated, analysed and blasted.

use super::pool::Pool;
use super::reference::OPERATORS;
use crate::Terms;
use crate::circuit::{Gate, Graph, Lit};

#[test]
fn operators_agree_with_the_reference_on_all_small_values() {
    for (operator, width) in OPERATORS
        .iter()
        .flat_map(|operator| (1..=5).map(move |width| (operator, width)))
    {
        let mut pool = Pool::new(&[width, width], 0);
        pool.apply(operator, 0, 1);
        pool.check_circuits();

        let mut pool = Pool::new(&[width], 0);
        let constants = (0..1u32 << width).map(|value| pool.constant(width, value.into()));
        let operands: Vec<usize> = constants.chain([0]).collect();
        for &a in &operands {
            for &b in operands.iter().filter(|&&b| width < 5 || a == 0 || b == 0) {
                pool.apply(operator, a, b);
            }
        }
        pool.check_circuits();
    }
}

#[test]
fn operators_agree_with_the_reference_at_real_widths() {
    for width in [8, 24, 32, 64, 65, 128, 129, 256] {
        let mut pool = Pool::new(&[width, width], width.into());
        for operator in OPERATORS {
            pool.apply(operator, 0, 1);
        }
        pool.check_circuits();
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

#[test]
fn a_gates_clauses_allow_exactly_its_output() {
    let [a, b, c, out] = [1, 2, 3, 4].map(Lit::of);
    for row in 0..16 {
        let value = |lit: Lit| (row << 1 >> lit.node() & 1 == 1) != lit.is_negated();
        let [x, y, z] = [a, !b, c].map(value);
        let gates = [
            (Gate::False, false),
            (Gate::And([a, !b]), x && y),
            (Gate::Xor([a, !b]), x != y),
            (Gate::Mux([a, !b, c]), if x { y } else { z }),
            (
                Gate::Majority([a, !b, c]),
                u8::from(x) + u8::from(y) + u8::from(z) >= 2,
            ),
        ];
        for (gate, expected) in gates {
            let mut allowed = true;
            gate.clauses(out, |clause| allowed &= clause.iter().copied().any(value));
            assert_eq!(allowed, value(out) == expected, "{gate:?}");
        }
    }
}

#[test]
fn simplified_gates_keep_their_truth_tables() {
    let mut graph = Graph::default();
    let mut tables = std::collections::BTreeMap::from([(Lit::FALSE, 0), (Lit::TRUE, 0xff)]);
    for table in [0xaau8, 0xcc, 0xf0] {
        let input = graph.add(Gate::Input(0));
        tables.extend([(input, table), (!input, !table)]);
    }
    for _ in 0..2 {
        let known: Vec<(Lit, u8)> = tables.iter().map(|(&lit, &table)| (lit, table)).collect();
        for (&(a, x), &(b, y)) in known.iter().flat_map(|a| known.iter().map(move |b| (a, b))) {
            let triples = known[..8].iter().flat_map(|&(c, z)| {
                [
                    (Gate::Mux([a, b, c]), x & y | !x & z),
                    (Gate::Majority([a, b, c]), x & y | x & z | y & z),
                ]
            });
            for (gate, table) in
                triples.chain([(Gate::And([a, b]), x & y), (Gate::Xor([a, b]), x ^ y)])
            {
                let lit = graph.add(gate);
                assert_eq!(*tables.entry(lit).or_insert(table), table, "{gate:?}");
                assert_eq!(*tables.entry(!lit).or_insert(!table), !table, "{gate:?}");
            }
        }
    }
}
