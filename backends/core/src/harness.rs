//! What a backend is asked to check: entry points, their shapes, and the precondition.
//!
//! Every entry point has the signature `veq_runtime::Entry` and the same symbol on both sides,
//! except those of clauses, which only the new side has. A [`Case`] is run like this:
//!
//! 1. If there is a receiver, each side builds it: its entry point with `Request::Run` reads
//!    [`Receiver::input`] and returns the receiver's address.
//! 2. For each step, the new side checks the clauses. Each side then runs the call with
//!    `Request::Run` and its receiver's address, which reads [`Call::input`] and writes
//!    [`Call::output`].
//! 3. After a call that [`Call::mutates`], the receiver's entry point with `Request::Observe`
//!    writes [`Receiver::state`].
//!
//! The sides agree on a step if both write equal values, or both panic, which ends the case. If
//! both panic while building, the case is no input at all. If both panic while observing, there is
//! no evidence either way.

use crate::Side;
use crate::render;
use crate::shape::{ShapeId, Shapes};
use crate::value::Value;
use crate::verdict::Counterexample;
use crate::work::Budget;
use serde::{Deserialize, Serialize};

/// One pair of functions, or the call sequences of one type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Harness {
    pub name: String,
    pub shapes: Shapes,
    /// For methods that take `&self` or `&mut self`. Any other `self` is an ordinary parameter.
    pub receiver: Option<Receiver>,
    /// Exactly one, unless this harness is for sequences.
    pub calls: Vec<Call>,
    /// Whether a case may have any number of steps, rather than one.
    pub sequences: bool,
    /// Whether either side can print, so that what it prints is part of its outcome.
    pub prints: bool,
    /// Whether either side can reach a randomly seeded hasher.
    pub hash_seeds: bool,
    /// If there is one, only the new side is run, and it writes no outcome.
    pub claim: Option<Claim>,
}

/// What one side says of itself: that no input makes it fail.
///
/// A panic in the call, an abort and undefined behaviour violate the claim. A panic while building
/// means that the case is no input, and one while observing leaves the claim undecided.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// Whether the call draws its values as it runs. Its one argument is then a list of 64-bit
    /// words, one for each draw.
    pub draws: bool,
    /// Whether the claim is instead that some run panics, and that none fails in another way.
    pub must_panic: bool,
    /// The iterations that a loop is followed for at the least.
    pub iterations: u64,
    /// The places of the covers that the code has, whether or not a run reaches them.
    pub covers: Vec<String>,
    /// Whether a run changes statics, so that each needs a process of its own.
    pub uses_statics: bool,
    /// Why a part of the claim is not checked.
    pub unchecked: Option<String>,
}

impl Claim {
    /// The labels of the facts that list the covers that no run meets, and those that are undecided.
    pub const COVER_FACTS: [&str; 2] = ["unsatisfiable", "undecided"];
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receiver {
    pub entry: String,
    pub input: ShapeId,
    /// `None` if the two sides' states cannot be compared. Only sequences are checked without it.
    pub state: Option<ShapeId>,
    /// Whether the functions that build it answer for private fields that they leave unlike. Otherwise
    /// those may be another representation of one value, on which a method must still agree.
    pub blames_private_fields: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// The function's last path segment.
    pub name: String,
    pub entry: String,
    /// A name for each field of `input`.
    pub parameters: Vec<String>,
    /// A record with one field for each parameter, the receiver aside.
    pub input: ShapeId,
    /// A record: the returned value, then for each parameter what the caller sees of it after the
    /// call, which is `()` unless it can change.
    pub output: ShapeId,
    /// Whether the call can change the receiver.
    pub mutates: bool,
    /// In the order written. A later clause may be undecided where an earlier one is false.
    pub clauses: Vec<Clause>,
}

/// One clause of a precondition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clause {
    pub text: String,
    /// The entry point, or why the clause could not be translated.
    ///
    /// It takes the same receiver and input root as the call, but reads only the parameters in
    /// `uses`, so natively it is given just those. It returns 1 if the clause holds and 0 if not.
    /// It panics if the value is unspecified: the clause is then *undecided*, as an untranslated
    /// one always is. An undecided input is never a counterexample, yet a proof must cover it.
    pub entry: Result<String, String>,
    pub uses_receiver: bool,
    /// Indices into [`Call::parameters`], ascending.
    pub uses: Vec<usize>,
    /// Whether it has a quantifier or recursion.
    pub costly: bool,
    /// For a clause on the receiver alone: the calls whose postcondition promises it.
    ///
    /// Straight after such a call, and until another one mutates the receiver, the clause is taken
    /// to hold and is not checked. Otherwise a call that breaks a hidden invariant would make every
    /// later call inadmissible, and so hide its own fault.
    pub promised_by: Vec<usize>,
}

/// One input to a harness.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    pub receiver: Option<Value>,
    pub steps: Vec<Step>,
}

impl Case {
    /// Stands for an input that is not kept, as it holds a secret.
    pub const WITHHELD: Case = Case {
        receiver: None,
        steps: Vec::new(),
    };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Step {
    /// An index into [`Harness::calls`].
    pub call: usize,
    pub arguments: Vec<Value>,
}

/// Runs a case on the compiled code, for a backend that cannot do so itself.
pub trait Replay {
    fn replay(&mut self, case: &Case, budget: &Budget) -> Replayed;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Replayed {
    /// The case meets the whole precondition, and the sides agree.
    Same,
    /// The sides differ on this case; the counterexample may be a shrunk one.
    Different(Counterexample),
    /// A clause is false: indices of the step, and of the clause in that step's call.
    Excluded { step: usize, clause: usize },
    /// The case meets the precondition, and only `side` fails to finish. `other` is the outcome of
    /// the side that does.
    Unfinished { side: Side, other: String },
    /// Something speaks against the pair, such as a difference on an input that a clause might exclude.
    Suspect(String),
    /// No evidence either way, for this reason.
    Undecided(String),
}

impl Harness {
    /// The sides that are run.
    pub fn sides(&self) -> &'static [Side] {
        &Side::BOTH[usize::from(self.claim.is_some())..]
    }

    /// Whether the input is drawn as the call runs.
    pub fn draws(&self) -> bool {
        self.claim.as_ref().is_some_and(|claim| claim.draws)
    }

    /// Whether a case, perhaps stored before an edit, is a valid input.
    pub fn admits(&self, case: &Case) -> bool {
        let receiver_fits = match (&self.receiver, &case.receiver) {
            (Some(receiver), Some(value)) => value.fits(&self.shapes, receiver.input),
            (receiver, value) => receiver.is_none() && value.is_none(),
        };
        let step_fits = |step: &Step| {
            let arguments = Value::Parts(step.arguments.clone());
            self.calls
                .get(step.call)
                .is_some_and(|call| arguments.fits(&self.shapes, call.input))
        };
        receiver_fits
            && (self.sequences || case.steps.len() == 1)
            && case.steps.iter().all(step_fits)
    }

    /// The case as (name, value): by parameter, or for sequences by step.
    pub fn show_input(&self, case: &Case) -> Vec<(String, String)> {
        let mut shown = Vec::new();
        if let (Some(receiver), Some(value)) = (&self.receiver, &case.receiver) {
            shown.push((
                "self".into(),
                render::value(&self.shapes, receiver.input, value),
            ));
        }
        for (number, step) in (1..).zip(&case.steps) {
            let call = &self.calls[step.call];
            let arguments = self.shapes.fields(call.input).iter().zip(&step.arguments);
            let arguments =
                arguments.map(|(field, value)| render::value(&self.shapes, field.shape, value));
            if self.sequences {
                let arguments = arguments.collect::<Vec<_>>().join(", ");
                shown.push((
                    format!("call {number}"),
                    format!("{}({arguments})", call.name),
                ));
            } else {
                shown.extend(call.parameters.iter().cloned().zip(arguments));
            }
        }
        shown
    }
}
