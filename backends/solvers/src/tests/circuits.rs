//! Circuits against the reference.

use super::pool::Pool;
use super::reference::OPERATORS;
use super::seeds;
use crate::Limit;
use crate::circuit::{Blaster, Cone, Gate, Graph, Lit};
use veq_terms::value::mask;

impl Pool {
    /// Simulates each item's circuit on every row.
    fn check_circuits(&self) {
        let (mut blaster, limit) = (Blaster::default(), Limit::default());
        let roots = blaster.blast(&self.terms, &self.roots(), &limit).unwrap();
        let cone = Cone::new(&mut blaster.graph, &roots, &limit).unwrap();
        let bits: Vec<(usize, u32)> = self
            .items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| (0..item.width).map(move |bit| (index, bit)))
            .collect();
        for first in (0..self.rows.len()).step_by(64) {
            let rows = (self.rows.len() - first).min(64);
            let expected = |(index, bit): (usize, u32)| {
                (0..rows)
                    .map(|row| {
                        u64::from(self.items[index].column[first + row].bit(bit.into())) << row
                    })
                    .sum::<u64>()
            };
            let mut values = vec![0; cone.gates.len()];
            for (root, &place) in cone
                .roots
                .iter()
                .zip(&bits)
                .filter(|(_, place)| place.0 < self.widths.len())
            {
                values[root.node()] = expected(place);
            }
            cone.simulate(&mut values);
            for (root, &place) in cone.roots.iter().zip(&bits) {
                let actual = if root.is_negated() {
                    !values[root.node()]
                } else {
                    values[root.node()]
                };
                assert_eq!(
                    actual & mask(rows as u32).as_u64(),
                    expected(place),
                    "circuit of {place:?} in {:?}",
                    self.log
                );
            }
        }
    }
}

#[test]
fn each_operator_is_blasted_rightly() {
    for operator in OPERATORS {
        for width in [1, 2, 3, 4, 5, 8, 24, 32, 64, 65, 128, 129, 256] {
            let mut pool = Pool::new(&[width, width], width.into());
            pool.apply(operator, 0, 1);
            let small = if width <= 5 { 1u32 << width } else { 0 };
            for value in 0..small {
                let constant = pool.constant(width, value.into());
                pool.apply(operator, 0, constant);
                pool.apply(operator, constant, 0);
            }
            pool.check_circuits();
        }
    }
}

#[test]
fn random_expressions_are_blasted_rightly() {
    let small: [&[u32]; 4] = [&[2, 2, 1], &[3, 3], &[4, 2], &[5, 1]];
    let real: [&[u32]; 4] = [&[8, 32, 1], &[64, 64, 8], &[32, 16, 16, 1], &[128, 64]];
    for (shapes, count) in [(small, 1500), (real, 150)] {
        for seed in seeds(count) {
            let mut pool = Pool::new(shapes[seed as usize % shapes.len()], seed);
            (0..50).for_each(|_| pool.grow());
            pool.check_circuits();
        }
    }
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
