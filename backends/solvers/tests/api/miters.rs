//! Pairs of circuits that are hard to tell apart. Each is decided within a number of conflicts;
//! `--nocapture` shows the work.

use crate::check;
use crate::word::*;
use veq_solvers::{Answer, Limit, Solver};
use veq_terms::Terms;

#[track_caller]
fn decide(condition: Word) -> Answer {
    let mut solver = Solver::new();
    let answer = check(
        &mut solver,
        condition,
        &Limit {
            conflicts: Some(200_000),
            ..Limit::default()
        },
    );
    println!(
        "line {}: {:?}",
        std::panic::Location::caller().line(),
        solver.statistics()
    );
    answer
}

#[track_caller]
fn same(a: Word, b: Word) {
    assert_eq!(decide(!a.is(b)), Answer::Unsat);
}

#[track_caller]
fn possible(condition: Word) {
    match decide(condition) {
        Answer::Sat(model) => assert_eq!(with(|terms| model.eval(terms, condition.0)), 1),
        answer => panic!("{answer:?}"),
    }
}

fn bytes(count: usize) -> Vec<Word> {
    (0..count).map(|_| var(8)).collect()
}

/// Runs a loop of up to `steps` turns until the first word is 0, and gives the second.
fn until_zero(
    mut x: Word,
    mut state: Word,
    steps: u32,
    step: impl Fn(Word, Word) -> (Word, Word),
) -> Word {
    let (mut result, mut running) = (state, TRUE);
    for _ in 0..steps {
        running = running & !x.is(0);
        (x, state) = step(x, state);
        result = running.select(state, result);
    }
    result
}

#[test]
fn counting_bits() {
    let x = var(32);
    let pairs = x - ((x >> 1) & 0x5555_5555);
    let nibbles = (pairs & 0x3333_3333) + ((pairs >> 2) & 0x3333_3333);
    let parallel = (((nibbles + (nibbles >> 4)) & 0x0f0f_0f0f) * 0x0101_0101) >> 24;
    same(
        parallel,
        until_zero(x, constant(32, 0), 32, |x, n| (x >> 1, n + (x & 1))),
    );
    same(
        x.unary(Terms::ctpop),
        until_zero(x, constant(32, 0), 32, |x, n| (x & (x - 1), n + 1)),
    );
}

#[test]
fn parity() {
    let x = var(16);
    let folded = x ^ (x >> 8);
    let table = constant(16, 0x6996) >> ((folded ^ (folded >> 4)) & 0xf);
    same(
        table.to(1),
        until_zero(x, FALSE, 16, |x, odd| (x & (x - 1), !odd)),
    );
}

#[test]
fn interleaving_bits() {
    let x = var(16);
    let steps = [
        (8, 0x00ff_00ff),
        (4, 0x0f0f_0f0f),
        (2, 0x3333_3333),
        (1, 0x5555_5555),
    ];
    let spread = steps
        .into_iter()
        .fold(x.to(32), |v, (shift, mask)| (v | v << shift) & mask);
    same(
        spread,
        (0..16).fold(constant(32, 0), |z, i| z | ((x.to(32) >> i) & 1) << (2 * i)),
    );
}

#[test]
fn long_multiplication() {
    let (a, b, low) = (var(64), var(64), 0xffff_ffff);
    let (a0, a1, b0, b1) = (a & low, a >> 32, b & low, b >> 32);
    let t = a1 * b0 + ((a0 * b0) >> 32);
    let u = a0 * b1 + (t & low);
    let (high, wide) = (a1 * b1 + (t >> 32) + (u >> 32), a.to(128) * b.to(128));
    same(high.bits(8, 8), wide.bits(72, 8));
    same(high, wide.bits(64, 64));
    same((u << 32) | ((a0 * b0) & low), a * b);
    same(high.above((u << 32) | ((a0 * b0) & low)), wide);
    possible(!(a1 * b1 + (t >> 32)).is(wide.bits(64, 64)));
}

#[test]
fn ring_laws() {
    let (a, b, c) = (var(64), var(64), var(64));
    same((a + b) * c, a * c + b * c);
    same((a * b) * c, a * (b * c));
    same((a + b) * (a - b), a * a - b * b);
    same(a / b * b + a % b, a);
    same(a - a / 10 * 10, a % 10);
}

#[test]
fn division_by_constants() {
    let x = var(32);
    same((x / 60) / 60, x / 3600);
    same((x % 100) % 10, x % 10);
    same(x / 10, ((x.to(64) * 0xcccc_cccd) >> 35).to(32));
    let remainder = (x.binary(Terms::srem, 8) + 8).binary(Terms::srem, 8);
    same(x & 7, remainder);
    possible(!x.binary(Terms::sdiv, 8).is(x.binary(Terms::ashr, 3)));
}

#[test]
fn limbs() {
    let (a0, a1, b0, b1, n) = (var(64), var(64), var(64), var(64), var(64));
    let (a, b, low, middle) = (a1.above(a0), b1.above(b0), a0 + b0, a1 + b1);
    let high = middle + low.below(a0).to(64);
    same(
        (middle.below(a1) | high.below(middle)).above(high.above(low)),
        a.binary(Terms::uadd_overflows, b).above(a + b),
    );
    let near = ((a1 << n) | (a0 >> (constant(64, 64) - n))).above(a0 << n);
    let far = n
        .below(128)
        .select((a0 << (n - 64)).above(constant(64, 0)), 0);
    same(
        n.is(0).select(a, n.below(64).select(near, far)),
        a << n.to(128),
    );
}

#[test]
fn saturation_and_alignment() {
    let (a, b, address) = (var(32), var(32), var(64));
    let overflows = ((a ^ (a + b)) & (b ^ (a + b))).binary(Terms::slt, 0);
    same(
        overflows.select(a.binary(Terms::ashr, 31) ^ 0x7fff_ffff, a + b),
        a.binary(Terms::sadd_sat, b),
    );
    let rest = address % 4096;
    same(
        (address + 4095) & !4095,
        rest.is(0)
            .select(address, address + (constant(64, 4096) - rest)),
    );
}

#[test]
fn checksum_by_table() {
    let shift = |crc: u8, _| (crc << 1) ^ ((crc >> 7) * 7);
    let table: Vec<u128> = (0..=255)
        .map(|byte| (0..8).fold(byte, shift).into())
        .collect();
    let (data, zero) = (bytes(32), constant(8, 0));
    let bitwise = |crc: Word, &byte| {
        (0..8).fold(crc ^ byte, |crc, _| {
            (crc & 0x80).is(0).select(crc << 1, (crc << 1) ^ 7)
        })
    };
    same(
        data.iter()
            .fold(zero, |crc, &byte| (crc ^ byte).look_up(&table, 8)),
        data.iter().fold(zero, bitwise),
    );
}

#[test]
fn sum_in_lanes() {
    let (data, zero) = (bytes(1000), constant(8, 0));
    let lanes = (0..4).map(|lane| {
        data[lane..]
            .iter()
            .step_by(4)
            .fold(zero, |sum, &byte| sum + byte)
    });
    same(
        lanes.fold(zero, |sum, lane| sum + lane),
        data.iter().fold(zero, |sum, &byte| sum + byte),
    );
}

#[test]
fn needles() {
    let (left, right) = (var(64), var(64));
    possible(
        ((left << 2) + left + 0x3c6e_f372_fe94_f82b).is(right.rotate(23) ^ 0x510e_527f_ade6_82d1),
    );
    possible(
        (left ^ (left << 13) ^ 0x4d59_5df4_d0f3_3173)
            .rotate(45)
            .is(1 << 63),
    );

    let h = var(32) + 0x7f4a_7c15;
    let h = (h ^ (h >> 15)) * 0x2c1b_3c6d;
    let h = (h ^ (h >> 12)) + 0x6b43_a9b5;
    possible((h ^ (h >> 16)).is(0));

    let name = bytes(8);
    let digest = name.iter().fold(constant(32, 0x1d0f_52a7), |sum, byte| {
        (sum.rotate(5) + byte.to(32)) ^ (sum >> 2)
    });
    possible(digest.is(var(32)) & name[2].above(name[3]).is(1472));

    let hash = |name: &[Word]| {
        name.iter()
            .fold(constant(32, 7919), |h, byte| (h << 5) + h + byte.to(32))
    };
    let word = b"manifest".map(|byte| constant(8, byte.into()));
    possible(
        hash(&name).is(hash(&word))
            & !name
                .iter()
                .zip(word)
                .fold(TRUE, |all, (a, b)| all & a.is(b)),
    );
}

/// Each round differs in form alone, and feeds a multiplier that no solver sees through.
#[test]
fn similar_chains() {
    let (x, key) = (var(32), var(32));
    let chain = |mix: &dyn Fn(Word) -> Word, finish: &dyn Fn(Word) -> Word| {
        (0..12).fold(x, |h, _| finish(mix(h)))
    };
    let (old, new) = (|h: Word| h ^ key, |h: Word| (h | key) - (h & key));
    let multiply = |h: Word| (h * key).rotate(13);
    same(chain(&old, &multiply), chain(&new, &multiply));
    let opaque = |h: Word| (call("f", &[h, key]) * key).rotate(13);
    same(chain(&old, &opaque), chain(&new, &opaque));
}

/// Sets a range of bits in 32 cells, by a loop over bits and by a mask for each cell.
#[test]
fn many_cells() {
    let (start, end, mut differs) = (var(64), var(64), FALSE);
    for base in (0..32).map(|cell| 16 * cell) {
        let cell = var(16);
        let is_inside = |bit: u128| !constant(64, bit).below(start) & constant(64, bit).below(end);
        let by_bits = (0..16).fold(cell, |cell, bit| {
            is_inside(base + bit).select(cell | 1 << bit, cell)
        });
        let up_to = |bound: Word| {
            (constant(32, 1)
                << bound
                    .binary(Terms::usub_sat, base)
                    .binary(Terms::umin, 16)
                    .to(32))
                - 1
        };
        differs = differs | !by_bits.is(cell | (up_to(end) & !up_to(start)).to(16));
    }
    same(differs, FALSE);
}

/// Clears a range of bits one at a time, at an index that is symbolic, and by masks.
#[test]
fn symbolic_stores() {
    let (start, end) = (var(64), var(64));
    let before: Vec<Word> = (0..8).map(|_| var(16)).collect();
    let mut cells = before.clone();
    for turn in 0..128 {
        let at = start + turn;
        for (index, cell) in (0..).zip(&mut cells) {
            let cleared = *cell & !(constant(16, 1) << (at % 16).to(16));
            *cell = (at.below(end) & (at / 16).is(index)).select(cleared, *cell);
        }
    }
    let differs = (0..)
        .zip(before)
        .zip(cells)
        .fold(FALSE, |differs, ((index, before), after)| {
            let up_to = |bound: Word| {
                (constant(32, 1)
                    << bound
                        .binary(Terms::usub_sat, 16 * index)
                        .binary(Terms::umin, 16)
                        .to(32))
                    - 1
            };
            differs | !after.is(before & !(up_to(end) & !up_to(start)).to(16))
        });
    same(start.below(end) & end.below(129) & differs, FALSE);
}

/// The order of the input makes no difference.
#[test]
fn sorting() {
    let data: Vec<Word> = (0..4).map(|_| var(16)).collect();
    let sort = |mut data: Vec<Word>| {
        for at in (1..data.len()).flat_map(|end| (0..end).rev()) {
            let (a, b) = (data[at], data[at + 1]);
            (data[at], data[at + 1]) = (b.below(a).select(b, a), b.below(a).select(a, b));
        }
        data.into_iter().reduce(Word::above).unwrap()
    };
    same(sort(data.iter().rev().copied().collect()), sort(data));
}

/// Functions of two bits have 256 meanings, so each query can be answered by trying them all.
#[test]
fn congruence_agrees_with_enumeration() {
    let (a, b, mut solver, mut answers) = (var(2), var(2), Solver::new(), [0; 2]);
    let mut state = 1u64;
    let mut below = |end: usize| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (state >> 33) as usize % end
    };
    for _ in 0..300 {
        let steps: Vec<[usize; 3]> = (2..9)
            .map(|known| [below(4), below(known), below(known)])
            .collect();
        let tests = [(); 4].map(|()| (below(9), below(9), below(2) == 0));
        let mut words = vec![a, b];
        for &[kind, x, y] in &steps {
            words.push(if kind == 0 {
                words[x] + words[y]
            } else {
                call("f", &[words[x]])
            });
        }
        let query = tests.iter().fold(TRUE, |all, &(x, y, equal)| {
            all & words[x].is(words[y]).is(u128::from(equal))
        });
        let expected = (0..1 << 12).any(|row: usize| {
            let mut values = vec![row >> 8 & 3, row >> 10];
            for &[kind, x, y] in &steps {
                values.push(
                    3 & if kind == 0 {
                        values[x] + values[y]
                    } else {
                        row >> (2 * values[x])
                    },
                );
            }
            tests
                .iter()
                .all(|&(x, y, equal)| (values[x] == values[y]) == equal)
        });
        match check(&mut solver, query, &Limit::default()) {
            Answer::Sat(model) => {
                assert!(expected && with(|terms| model.eval(terms, query.0)) == 1)
            }
            answer => assert!(!expected && answer == Answer::Unsat, "{answer:?}"),
        }
        answers[usize::from(expected)] += 1;
    }
    assert!(answers.iter().all(|&count| count > 50), "{answers:?}");
}

#[test]
fn functions_are_congruent_and_no_more() {
    let (a, b, c) = (var(32), var(32), var(32));
    let f = |x, y| call("f", &[x, y]);
    same(a.is(b) & !f(f(a, c), a).is(f(f(b, c), b)), FALSE);
    possible(!f(a, b).is(f(b, a)));
    possible(!f(a, b).is(call("g", &[a, b])));
    possible(a.is(b + 1) & f(a, c).is(7) & f(b, c).is(8) & f(b + 1, a).is(9));
}
