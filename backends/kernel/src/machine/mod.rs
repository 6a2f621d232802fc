//! The symbolic executor.
//!
//! It runs one path at a time, always the one that is furthest behind in the innermost call, and
//! merges paths where they meet. A path that cannot go on leaves an [`Event`]. An input's fate is
//! the first event whose condition it meets; whatever is computed for it afterwards means nothing.

mod access;
mod arithmetic;
mod arrays;
mod builtins;
mod bytes;
mod calls;
mod claims;
mod events;
mod flow;
mod guide;
mod handle;
mod hooks;
mod image;
mod lemmas;
mod library;
mod loops;
mod merge;
mod places;
mod pointers;
mod pure;
mod step;
pub mod summary;
mod watch;

pub(crate) use bytes::run_length;
pub use events::{Bound, End, Event};
pub use guide::{Branch, Guide};
pub(crate) use lemmas::{Scope, Usable};
pub(crate) use watch::{Watch, Watched};

use crate::Settings;
use crate::code::{Code, Pc};
use crate::input::Input;
use crate::memory::{self, Memory};
use crate::oracle::Oracle;
use crate::output::Outputs;
use crate::paths::{Guard, Paths};
use crate::word::{Base, Word};
use flow::{Fork, Parked};
use image::Image;
use std::rc::Rc;
use veq_core::work::Budget;
use veq_core::work::prover::{FORMULA_TERMS, Unit};
use veq_core::{Shapes, Side};
use veq_ir::Program;
use veq_runtime::Stage;
use veq_terms::{Model, Term, Terms};

/// Why the current path does not go on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stop {
    /// It has ended or been set aside, and the others go on.
    Ended,
    /// The whole run is given up.
    Halted(Halt),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Halt {
    Time,
    Size,
    /// Some input goes past a bound, and [`Limits::must_finish`] is set.
    Unbounded,
}

pub type Step<T = ()> = Result<T, Stop>;

/// How the machine treats what the input does not fix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Addresses are unknown, and loops are bounded.
    Symbolic,
    /// As `Symbolic`, but a call that cannot be followed may return anything.
    Approximate,
    /// Objects have fixed addresses, and a loop runs until it ends or its state repeats.
    Concrete,
}

#[derive(Clone)]
pub(crate) struct Limits {
    /// The most iterations or recursive calls that may depend on the input.
    pub iterations: u64,
    /// Whether to give up as soon as an input needs more.
    pub must_finish: bool,
    /// The most terms in the arena.
    pub terms: usize,
    /// The most operations.
    pub steps: u64,
    pub memory_bytes: usize,
    pub budget: Budget,
}

pub struct Machine<'a> {
    pub(crate) terms: Terms,
    pub(crate) oracle: Oracle<'a>,
    pub(crate) paths: Paths,
    pub(crate) limits: Limits,
    pub(crate) mode: Mode,
    pub(crate) input: Input,
    pub(crate) outputs: Outputs<'a>,
    pub(crate) memory: Memory,
    pub(crate) events: Vec<Event>,
    /// What is true of every real layout of memory.
    pub(crate) axioms: Vec<Term>,
    /// The last word whose trailing zeros were counted.
    last_scanned: Option<Term>,
    /// An input that goes past a bound.
    pub(crate) overrun: Option<Model>,
    /// The operations run so far, with large ones counted several times.
    pub(crate) steps: u64,
    /// The most iterations that have depended on the input in one run of a loop.
    pub(crate) longest_loop: u64,
    /// With one, only the path of its input is run.
    pub(crate) guide: Option<Guide>,
    /// Whether objects may have arrays for contents.
    pub(crate) uses_arrays: bool,
    pub(crate) summaries: summary::Summaries,
    pub(crate) lemmas: lemmas::Lemmas,
    pub(crate) watch: Option<Watch>,
    next_poll: u64,
    /// How many of the steps have been charged for.
    counted_steps: u64,
    image: Image<'a>,
    other_image: Image<'a>,
    side: Side,
    stage: Stage,
    registers: Vec<Word>,
    spare_registers: Vec<Vec<Word>>,
    frames: Vec<Frame>,
    /// The operation under way in the innermost frame.
    pc: Pc,
    serial: u32,
    /// How many paths have been parked.
    parkings: u64,
    /// How many calls have been skipped in approximate mode.
    skips: u32,
    /// The last guard that was found to be possible.
    possible: Guard,
    pointers: pointers::Tables,
    /// An undefined byte.
    blank: Word,
}

/// A call under way.
struct Frame {
    code: Rc<Code>,
    /// While it waits for a callee: its call, and its registers.
    pc: Pc,
    registers: Vec<Word>,
    /// Its other paths, the next to run last.
    parked: Vec<Parked>,
    fork: Option<Fork>,
    loops: Vec<loops::Activation>,
    stack_base: usize,
    entry: Guard,
    /// How many calls of the same function below it depend on the input.
    recursion: u64,
}

/// The operations between two looks at the limits.
const POLL_INTERVAL: u64 = 8192;
/// The most calls that one entry point skips in approximate mode.
const MAX_SKIPS: u32 = 500;

impl<'a> Machine<'a> {
    pub fn new(
        programs: [&'a Program; 2],
        shapes: &'a Shapes,
        settings: &'a Settings,
        budget: &Budget,
    ) -> Machine<'a> {
        let mut terms = Terms::new();
        terms.charge_to(budget);
        Machine {
            blank: Word::undefined(terms.zero(8)),
            terms,
            oracle: Oracle::new(settings),
            paths: Paths::new(),
            limits: Limits::new(settings.memory_limit, budget),
            mode: Mode::Symbolic,
            input: Input::default(),
            outputs: Outputs::new(shapes),
            memory: Memory::default(),
            events: Vec::new(),
            axioms: Vec::new(),
            last_scanned: None,
            overrun: None,
            steps: 0,
            longest_loop: 0,
            guide: None,
            uses_arrays: false,
            summaries: Default::default(),
            lemmas: Default::default(),
            watch: None,
            next_poll: 0,
            counted_steps: 0,
            image: Image::new(programs[0]),
            other_image: Image::new(programs[1]),
            side: Side::Old,
            stage: Stage::Building,
            registers: Vec::new(),
            spare_registers: Vec::new(),
            frames: Vec::new(),
            pc: 0,
            serial: Base::FIRST_SERIAL,
            parkings: 0,
            skips: 0,
            possible: Guard::ROOT,
            pointers: pointers::Tables::default(),
        }
    }

    /// Starts a run of one side, with empty memory, on the inputs that meet `assumed`.
    pub(crate) fn begin(&mut self, side: Side, assumed: &[Term]) {
        if side != self.side {
            std::mem::swap(&mut self.image, &mut self.other_image);
        }
        (self.side, self.memory, self.pointers) =
            (side, Memory::default(), pointers::Tables::default());
        self.events.clear();
        self.paths.enter(&mut self.terms, Guard::ROOT);
        assumed.iter().for_each(|&condition| self.know(condition));
    }

    /// Calls an entry point. `None` means that no input returns from it.
    pub(crate) fn enter(&mut self, entry: &str, arguments: &[Word]) -> Result<Option<Word>, Halt> {
        self.frames.clear();
        self.image.forget_calls();
        (self.stage, self.next_poll, self.skips) = (Stage::Building, 0, 0);
        let guard = self.paths.current();
        self.limits.budget.count(Unit::Run, 1);
        let result = self.call_entry(entry, arguments);
        self.count_steps();
        self.paths.enter(&mut self.terms, guard);
        match result {
            Ok(word) => Ok(Some(word)),
            Err(Stop::Ended) => Ok(None),
            Err(Stop::Halted(halt)) => Err(halt),
        }
    }

    /// Leaves the inputs that fail a condition out of the current path. They must have stopped, or
    /// be of no interest.
    pub(crate) fn know(&mut self, condition: Term) {
        let guard = self
            .paths
            .child(&mut self.terms, self.paths.current(), condition, false);
        self.paths.enter(&mut self.terms, guard);
    }

    /// A 64-bit constant.
    #[inline]
    pub(crate) fn number(&mut self, value: u64) -> Term {
        self.terms.constant(64, value.into())
    }

    /// Counts work, and gives up if a limit is reached.
    #[inline(always)]
    fn spend(&mut self, steps: usize) -> Step {
        self.steps += steps as u64;
        if self.steps < self.next_poll {
            Ok(())
        } else {
            self.poll()
        }
    }

    fn count_steps(&mut self) {
        let uncounted = self.steps - self.counted_steps;
        self.limits.budget.count(Unit::Step, uncounted);
        self.counted_steps = self.steps;
    }

    fn poll(&mut self) -> Step {
        self.count_steps();
        self.next_poll = self.steps + POLL_INTERVAL;
        let parts = [
            self.terms.memory_bytes(),
            self.paths.memory_bytes(),
            self.oracle.memory_bytes(),
            self.pointers.memory_bytes(),
            memory::held_bytes(),
        ];
        let bytes =
            parts.iter().sum::<usize>() + self.memory.heap.len() * size_of::<memory::Object>();
        if self.limits.budget.is_spent() {
            Err(Stop::Halted(Halt::Time))
        } else if self.terms.len() > self.limits.terms
            || self.steps > self.limits.steps
            || bytes > self.limits.memory_bytes / 2
        {
            Err(Stop::Halted(Halt::Size))
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a call is under way")
    }

    fn is_optimised(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.code.optimised)
    }
}

impl std::fmt::Display for Halt {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Halt::Time => "the prover ran out of time",
            Halt::Size => "the problem is too large for the prover's budget",
            Halt::Unbounded => "a loop has no end in sight",
        })
    }
}

impl Limits {
    fn new(memory_bytes: usize, budget: &Budget) -> Limits {
        Limits {
            iterations: u64::MAX,
            must_finish: false,
            terms: usize::MAX,
            steps: u64::MAX,
            memory_bytes,
            budget: budget.clone(),
        }
    }

    /// Allows as many more terms as a solver could deal with with the budget that is left.
    pub fn allow_work(&mut self, terms: usize) {
        self.terms = terms.saturating_add(FORMULA_TERMS.within(self.budget.remaining()));
    }

    /// The most bytes in a copy, or before an access, whose number depends on the input.
    pub fn bytes(&self) -> u64 {
        self.iterations.saturating_mul(16).min(4096)
    }
}
