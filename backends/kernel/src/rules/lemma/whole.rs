//! Proves that a step takes each state that the constructor builds to another, byte by byte.

use super::layout::follow_fields;
use super::survey::{Built, build};
use super::{Context, Failure, fixed_input, is_impossible};
use crate::agreement::{PANIC, joined_disagreements};
use crate::input::Widths;
use crate::machine::Machine;
use crate::memory::Object;
use crate::precondition::translated;
use crate::trace::{Plan, Trace};
use crate::word::{Base, Word};
use rustc_hash::FxHashMap;
use veq_core::{Harness, Side};
use veq_terms::Term;

/// Assumes the clauses that are cheap to follow. Says whether the step or the constructor may panic.
pub fn keeps_built_states(context: &Context, harness: &Harness) -> Result<bool, Failure> {
    // Equal bytes stand for the getters, which agree on all that the constructor builds.
    let mut unobserved = harness.clone();
    if let Some(receiver) = &mut unobserved.receiver {
        receiver.state = None;
    }
    let machine = &mut context.machine(&harness.shapes);
    let built = build(machine, harness, false)?;
    machine.input = fixed_input(machine, harness, &[0], &Widths::default())?;
    let mut assumed = [&machine.input.valid[..], &[built.valid]].concat();
    let clauses = translated(harness, false);
    let mut run = |side| {
        let plan = Plan {
            side,
            assumed: &assumed,
            clauses: if side == Side::New { &clauses } else { &[] },
            finishes: true,
        };
        let trace = Trace::on(machine, &unobserved, &plan, |it| built.place(it, side))?;
        assumed.extend(trace.admissions.iter().map(|admission| admission.possibly));
        let after = trace
            .receiver
            .and_then(|it| machine.object(it.base).cloned());
        Ok::<_, Failure>((trace, after.ok_or("the step loses its receiver")?))
    };
    let (new, new_state) = run(Side::New)?;
    let (old, old_state) = run(Side::Old)?;

    let panics = old.ends(&mut machine.terms, |end| *end == PANIC);
    let mut faults = joined_disagreements(machine, &[old, new], &[PANIC]);
    let is_built =
        is_built(machine, &built, [old_state, new_state]).ok_or("its state cannot be read")?;
    let is_kept = machine.terms.or(panics, is_built);
    faults.push(machine.terms.not(is_kept));
    if !faults
        .into_iter()
        .all(|fault| is_impossible(machine, &assumed, fault))
    {
        return Err("the step may leave the constructor's states".into());
    }
    Ok(!built.is_total || !is_impossible(machine, &assumed, panics))
}

/// The inputs for which the constructor builds both states, from arguments that are guessed.
fn is_built(machine: &mut Machine, built: &Built, states: [Object; 2]) -> Option<Term> {
    let mut pairs = Vec::new();
    let mut bytes = Vec::new();
    for (cells, state) in built.cells.iter().zip(&states) {
        for &(offset, before) in cells {
            bytes.clear();
            state.read(
                offset,
                machine.terms.width(before.bits) as usize / 8,
                &mut bytes,
            );
            if state.array.is_some() || bytes.iter().any(|byte| byte.word.base != Base::NONE) {
                return None;
            }
            pairs.push((before, machine.compose(&bytes)));
        }
    }
    let arguments = follow_fields(&mut machine.terms, &built.variables, &pairs);
    let renaming = FxHashMap::from_iter(built.variables.iter().copied().zip(arguments));
    let words = pairs
        .iter()
        .flat_map(|(before, _)| [before.bits, before.undefined]);
    let roots = Vec::from_iter([built.valid].into_iter().chain(words));
    let expected = machine.terms.substitute(&roots, &renaming);
    let mut holds = vec![expected[0]];
    for (&(_, found), word) in pairs.iter().zip(expected[1..].chunks(2)) {
        holds.push(machine.refines(found, Word::number(word[0], word[1])));
    }
    Some(machine.terms.all(holds))
}
