//! Proofs that lean on other pairs, in place of following their calls. See `docs/lemmas.md`.
//!
//! | Module | Job |
//! |---|---|
//! | `survey`, `layout` | A receiver's states on both sides, with its parts opaque |
//! | `pair`, `recursion`, `attempt` | The proof of one pair |
//! | `whole` | The same with nothing opaque, for a step that makes its receiver anew |
//! | `distil` | Its lemma |
//! | `sequences`, `relation` | Every sequence of calls |
//! | `stored`, `records` | Stored proofs and layouts, and their keys |
//! | `questions` | The solver's stored answers |

mod attempt;
mod distil;
mod layout;
mod pair;
mod questions;
mod records;
mod recursion;
mod relation;
mod sequences;
mod stored;
mod survey;
mod whole;

pub use pair::{Choices, Found, Pair};
pub use records::Store;
pub use relation::{CellRanges, Conjecture, Guess};
pub use stored::{Part, ProvedPair, Question, States, Unproved};

use crate::Settings;
use crate::input::{Extent, Input, Widths};
use crate::machine::{Halt, Machine, Watch};
use crate::statement::Lemma;
use crate::trace::{Plan, Trace};
use crate::word::Word;
use veq_core::work::{Budget, Work};
use veq_core::{Harness, Shapes, Side};
use veq_ir::{Program, SymbolId};
use veq_solvers::Answer;
use veq_terms::Term;

/// A loop that depends on the input for longer is not unrolled.
const MOST_ITERATIONS: u64 = 80;

/// Why there is no proof. None of these says that the sides differ.
pub enum Failure {
    /// The solver has an input, which comes to these lemmas and may be spurious.
    Refuted(Vec<Used>),
    /// Some input comes to a call that its lemma does not cover.
    Uncovered,
    /// A loop has no end in sight.
    Unbounded,
    Open(String),
}

/// A lemma that stood for a call.
pub struct Used {
    pub name: String,
    pub mutates: bool,
    pub takes_arguments: bool,
}

/// Two programs, and where their proofs are kept. What one context proves is for those programs alone.
#[derive(Clone)]
pub struct Context<'a> {
    pub programs: [&'a Program; 2],
    pub settings: &'a Settings,
    pub store: &'a dyn Store,
    pub budget: Budget,
}

impl<'a> Context<'a> {
    /// The same with a new budget.
    pub fn with_work(&self, work: Work) -> Context<'a> {
        Context {
            budget: Budget::new(work, self.budget.cancel.clone()),
            ..self.clone()
        }
    }

    /// Whether something other than the code and the budget may have ended the work. What is found is
    /// then neither remembered nor stored.
    pub fn is_cut_short(&self) -> bool {
        self.budget.cancel.is_cancelled() || !self.settings.is_repeatable()
    }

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

impl Failure {
    fn reason(self) -> String {
        match self {
            Failure::Refuted(_) | Failure::Uncovered => "the sides may differ".into(),
            Failure::Unbounded => Halt::Unbounded.to_string(),
            Failure::Open(reason) => reason,
        }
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
