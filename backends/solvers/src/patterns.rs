//! Input patterns for simulation: guesses, and all that there are.

use crate::circuit::Cone;
use crate::sat::Outcome;
use crate::{Limit, Reason};
use rustc_hash::FxHashSet;
use veq_core::work::prover::Unit;
use veq_terms::value::Random;

/// Sets the inputs to 64 random patterns. The style cycles through those that programs branch on.
pub(crate) fn scatter(cone: &Cone, style: usize, random: &mut Random, values: &mut [u64]) {
    let mut word = 0;
    for &input in &cone.inputs {
        let position = cone.significance(input);
        let (even, rare) = (random.word(), random.word() & random.word() & random.word());
        word = match style % 6 {
            // Small numbers, of up to 0, 1, 2, ... 7 bits.
            0 => even & u64::MAX.checked_shl(8 * (position + 1)).unwrap_or(0),
            1 => even,
            2 => rare & even,
            3 => !(rare & even),
            // Long runs, which make carries travel.
            4 => word ^ rare,
            _ => even & u64::MAX.checked_shl(position).unwrap_or(0),
        };
        values[input] = word;
    }
}

/// Sets the inputs to one pattern, and to 63 that differ from it in a bit or two.
pub(crate) fn surround(
    cone: &Cone,
    centre: &FxHashSet<usize>,
    random: &mut Random,
    values: &mut [u64],
) {
    for &input in &cone.inputs {
        values[input] = u64::from(centre.contains(&cone.nodes[input])).wrapping_neg();
    }
    for flip in (1..64).chain(40..64) {
        if let Some(choice) = (random.word() as usize).checked_rem(cone.inputs.len()) {
            values[cone.inputs[choice]] ^= 1 << flip;
        }
    }
}

/// Simulates, and returns the first pattern in which all roots hold.
pub(crate) fn witness(cone: &Cone, values: &mut [u64], limit: &Limit) -> Outcome {
    limit.count(Unit::SimulatedGate, cone.gates.len());
    match cone.simulate(values) {
        0 => Outcome::Open,
        hits => Outcome::sat(cone, |input| {
            values[input] >> hits.trailing_zeros() & 1 == 1
        }),
    }
}

/// Tries every pattern, if that takes at most `work` gate evaluations.
pub(crate) fn exhaust(cone: &Cone, work: u64, limit: &Limit) -> Result<Outcome, Reason> {
    // The first six inputs vary within a word, and the others from word to word.
    let (inner, outer) = cone.inputs.split_at(cone.inputs.len().min(6));
    if outer.len() > 32 || (cone.gates.len() as u64) << outer.len() > work {
        return Ok(Outcome::Open);
    }
    let mut values = vec![0; cone.gates.len()];
    for (index, &input) in inner.iter().enumerate() {
        values[input] = (u64::MAX / ((1 << (1 << index)) + 1)) << (1 << index);
    }
    for count in 0..1u64 << outer.len() {
        for (index, &input) in outer.iter().enumerate() {
            values[input] = (count >> index & 1).wrapping_neg();
        }
        if let found @ Outcome::Sat(_) = witness(cone, &mut values, limit) {
            return Ok(found);
        }
        if count % 32 == 31 {
            limit.check()?;
        }
    }
    Ok(Outcome::Unsat)
}
