//! Proofs that lean on other pairs, in place of following their calls. See `docs/lemmas.md`.
//!
//! | Module | Job |
//! |---|---|
//! | `library` | Each pair's proof, made at most once |
//! | `ranking`, `calls` | Which pairs a pair may lean on |
//! | `records` | The keys of stored proofs |
//! | `questions` | The solver's stored answers |
//! | `survey`, `layout` | A receiver's states on both sides, with its parts opaque |
//! | `search`, `recursion`, `attempt` | The proof of one pair |
//! | `distil` | Its lemma |
//! | `relation` | Sequences of calls that leave the layout |

mod attempt;
mod calls;
mod distil;
mod layout;
mod library;
mod questions;
mod ranking;
mod records;
mod recursion;
mod relation;
mod search;
mod survey;

pub use library::{Library, Proof};
pub use records::Store;

use crate::Settings;
use crate::input::{Extent, Input, Widths};
use crate::machine::{Halt, Machine, Watch};
use crate::statement::Lemma;
use crate::trace::{Plan, Trace};
use crate::word::Word;
use std::sync::Arc;
use veq_core::work::Budget;
use veq_core::{Harness, Shapes, Side};
use veq_ir::{Program, SymbolId};
use veq_solvers::Answer;
use veq_terms::Term;

/// A loop that depends on the input for longer is not unrolled.
const MOST_ITERATIONS: u64 = 80;

/// Why there is no proof. None of these says that the sides differ.
pub enum Failure {
    /// The solver has an input, which comes to these lemmas and may be spurious.
    Refuted(Vec<Arc<Lemma>>),
    /// Some input comes to a call that its lemma does not cover.
    Uncovered,
    /// A loop has no end in sight.
    Unbounded,
    Open(String),
}

/// What makes a machine.
#[derive(Clone)]
pub struct Bench<'a> {
    programs: [&'a Program; 2],
    settings: &'a Settings,
    store: &'a dyn Store,
    budget: Budget,
}

impl<'a> Bench<'a> {
    fn machine(&self, shapes: &'a Shapes) -> Machine<'a> {
        let mut machine = Machine::new(self.programs, shapes, self.settings, &self.budget);
        (machine.limits.iterations, machine.limits.must_finish) = (MOST_ITERATIONS, true);
        machine
    }

    /// The functions that a lemma is about, each with its index among that side's targets.
    fn targets(&self, lemma: &Lemma) -> Vec<(Side, SymbolId, usize)> {
        let of_side = |side: Side| {
            let targets = lemma.targets[side as usize].iter().enumerate();
            targets.filter_map(move |(index, target)| {
                Some((
                    side,
                    self.programs[side as usize].lookup(&target.symbol)?,
                    index,
                ))
            })
        };
        Side::BOTH.into_iter().flat_map(of_side).collect()
    }
}

impl From<&str> for Failure {
    fn from(reason: &str) -> Failure {
        Failure::Open(reason.into())
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Failure {
        match halt {
            Halt::Unbounded => Failure::Unbounded,
            _ => Failure::Open(halt.to_string()),
        }
    }
}

/// Every argument of some calls or, with no call, of the constructor.
fn fixed_input(
    machine: &mut Machine,
    harness: &Harness,
    calls: &[usize],
    widths: &Widths,
) -> Result<Input, Failure> {
    let extent = Extent {
        calls,
        has_receiver: calls.is_empty(),
        lengths: Some(&|_| 0),
        depth: 1,
        widths,
    };
    let input = Input::symbolic(harness, &extent, &mut machine.terms);
    input
        .filter(|input| input.lengths.is_empty() && !input.is_shallow)
        .ok_or_else(|| "its input has no fixed size".into())
}

/// Whether no input that meets `assumed` can meet a condition.
fn is_impossible(machine: &mut Machine, assumed: &[Term], condition: Term) -> bool {
    let conditions = [assumed, &machine.axioms, &[condition]].concat();
    (machine.oracle).decide(&machine.terms, &conditions, None, &machine.limits.budget)
        == Answer::Unsat
}

/// The one result of a method that takes nothing, on the receiver that `stand_in` makes.
fn observation<'a>(
    machine: &mut Machine<'a>,
    harness: &'a Harness,
    side: Side,
    stand_in: impl FnOnce(&mut Machine) -> Word,
) -> Result<Term, Failure> {
    machine.input = fixed_input(machine, harness, &[0], &Widths::default())?;
    (machine.outputs, machine.watch) = (
        crate::output::Outputs::new(&harness.shapes),
        Some(Watch::new(&harness.calls[0].entry)),
    );
    let trace = Trace::on(machine, harness, &Plan::whole(side), stand_in)?;
    let stops = trace.ends(&mut machine.terms, |_| true);
    let is_total = is_impossible(machine, &[], stops);
    let call = machine
        .watch
        .take()
        .and_then(|watch| watch.calls.into_iter().next());
    match call
        .and_then(|call| call.after)
        .as_ref()
        .map(|after| &after.0[..])
    {
        Some(&[only]) if is_total && only.base == crate::word::Base::NONE => Ok(only.bits),
        _ => Err("an observer cannot be followed".into()),
    }
}
