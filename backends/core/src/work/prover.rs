//! What the prover and its solvers are charged, and how a proof shares its budget.
//!
//! `docs/prover.md` says how the costs were fitted.

use super::{Share, Work};

/// A thing that the prover counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The executor starts on an input or an entry point.
    Run,
    /// An operation is prepared for the executor.
    LoweredOp,
    /// The executor runs an operation. Large ones count several times.
    Step,
    /// The lockstep proof runs a statement of MIR.
    MirStep,
    /// A term is asked for, whether or not it exists already.
    TermLookup,
    /// Rewrite rules are tried on a term.
    Rewrite,
    NewTerm,
    /// A walk over terms passes one.
    VisitedTerm,
    EvaluatedTerm,
    Query,
    /// Bit-blasting makes a gate, or a bit of a term.
    BlastedGate,
    /// A gate is copied into a cone.
    ConeGate,
    /// A gate is made again on other operands.
    RebuiltGate,
    /// A gate is evaluated on 64 patterns.
    SimulatedGate,
    /// Sweeping sorts a gate into its class.
    ClassifiedGate,
    /// Sweeping tries to merge two gates.
    Comparison,
    DiagramStep,
    /// What a step costs more in a large diagram: see [`DIAGRAM_CACHE`].
    DiagramMiss,
    /// A CaDiCaL instance is made.
    SatSolver,
    SatClause,
    /// CaDiCaL is called, for each variable that it has.
    SatVariable,
    /// CaDiCaL's own count of the memory that its search reads.
    SatTick,
    /// What a tick costs more in a large formula: see [`SAT_CACHE`].
    SatMiss,
    SatConflict,
    /// CaDiCaL asks whether to stop, which it also does while it simplifies.
    SatPoll,
    /// A term is translated to integer arithmetic.
    IntegerTerm,
    /// The integer solver assigns a literal.
    IntegerLiteral,
    /// The simplex method computes an entry of a row.
    SimplexEntry,
}

impl Unit {
    pub const fn cost(self) -> Work {
        Work::from_nanos(match self {
            Unit::Run => 3000,
            Unit::LoweredOp => 200,
            Unit::Step => 14,
            Unit::MirStep => 400,
            Unit::TermLookup => 80,
            Unit::Rewrite => 50,
            Unit::NewTerm => 50,
            Unit::VisitedTerm => 40,
            Unit::EvaluatedTerm => 40,
            Unit::Query => 1500,
            Unit::BlastedGate => 35,
            Unit::ConeGate => 14,
            Unit::RebuiltGate => 50,
            Unit::SimulatedGate => 2,
            Unit::ClassifiedGate => 1,
            Unit::Comparison => 2000,
            Unit::DiagramStep => 55,
            Unit::DiagramMiss => 130,
            Unit::SatSolver => 20_000,
            Unit::SatClause => 210,
            Unit::SatVariable => 2,
            Unit::SatTick => 9,
            Unit::SatMiss => 34,
            Unit::SatConflict => 1700,
            Unit::SatPoll => 350,
            Unit::IntegerTerm => 400,
            Unit::IntegerLiteral => 130,
            Unit::SimplexEntry => 40,
        })
    }
}

/// The size of a solver's data at which every access is taken to miss the processor's caches.
#[derive(Clone, Copy, Debug)]
pub struct Cache(usize);

/// In CaDiCaL's variables.
pub const SAT_CACHE: Cache = Cache(1 << 16);
/// In a diagram's nodes.
pub const DIAGRAM_CACHE: Cache = Cache(1 << 19);

impl Cache {
    /// How many of some accesses to data of this size miss.
    pub fn misses(self, accesses: usize, size: usize) -> usize {
        accesses.saturating_mul(size.min(self.0)) / self.0
    }
}

/// The least that a run of an outside solver is charged, as its CPU time is read in coarse ticks.
pub const OUTSIDE_QUERY: Work = Work::from_millis(5);

// The weights by which the stages that apply to a function divide its `--timeout`.

pub const BURST_WEIGHT: u32 = 2;
pub const PROVER_WEIGHT: u32 = 12;
/// Random testing and fuzzing halve this when both apply.
pub const TESTING_WEIGHT: u32 = 6;

// Shares of the prover's budget.

/// The proof of one lemma, and again its statement. Each has a budget of its own.
pub const LEMMA: Share = Share::new(1, 2);
/// The search for a receiver's layout, as a share of a lemma's budget.
pub const LAYOUT: Share = Share::new(2, 1);
/// The bounded proof of sequences of calls, which seldom ends.
pub const SEQUENCES: Share = Share::new(1, 12);
/// The proof, when the rest is kept for finding an input that meets the precondition.
pub const PROOF_BEFORE_WITNESS: Share = Share::new(9, 10);
/// The check for vacuity, when there is no proof that needs such an input.
pub const VACUITY: Share = Share::new(1, 16);
/// The search for a loop that never ends. It comes on top of a budget that is spent.
pub const OVERTIME: Share = Share::new(1, 4);

// Deepening, as shares of what is left when it starts.

/// A level of bounds beyond the first useful one: a second, with the default budget.
pub const FURTHER_LEVEL: Share = Share::new(1, 8);
/// A level beyond an ample one.
pub const TRIFLING_LEVEL: Share = Share::new(1, 128);
/// A second try with loops cut short, after following them to their ends cost too much.
pub const RETRY_WITH_CUTS: Share = Share::new(3, 16);
/// The search for a fault in sequences of two calls, and in one such sequence.
pub const HUNT: Share = Share::new(1, 4);
pub const HUNTED_SEQUENCE: Share = Share::new(1, 64);

// Shares of what is left at the time.

/// Building a formula. One that takes more will not be solved in the rest.
pub const FORMULA: Share = Share::new(3, 8);
pub const INDUCTION: Share = Share::new(1, 2);
/// Running both sides with their loops summarised, within induction.
pub const LOOP_SUMMARIES: Share = Share::new(1, 3);
/// Finding inputs on which to look for a loop that never ends.
pub const REPEAT_INPUTS: Share = Share::new(1, 4);
/// Finding inputs that meet every clause, before the costly ones are left out.
pub const ALL_CLAUSES: Share = Share::new(3, 4);
/// Following one of the fuzzer's inputs, or solving for one of its branches.
pub const CONCOLIC_STEP: Share = Share::new(1, 2);

/// The proof of one function over any state. It comes before `--timeout` is divided.
pub const LOCKSTEP: Work = Work::from_millis(1000);

/// Looking for undefined behaviour behind a difference, which is reported anyway.
pub const UNDEFINED_BEHIND: Work = Work::from_millis(2000);

/// How many terms a budget admits: a few, and one more for each so much work that is left.
#[derive(Clone, Copy, Debug)]
pub struct TermLimit {
    least: usize,
    each: Work,
}

/// A formula with more terms is given up while it is built.
pub const FORMULA_TERMS: TermLimit = TermLimit {
    least: 50_000,
    each: Work::from_micros(5),
};
/// A query with more terms is not tried.
pub const QUERY_TERMS: TermLimit = TermLimit {
    least: 30_000,
    each: Work::from_nanos(55_555),
};

impl TermLimit {
    pub fn within(self, work: Work) -> usize {
        let more = usize::try_from(work.ratio(self.each)).unwrap_or(usize::MAX);
        self.least.saturating_add(more)
    }
}
