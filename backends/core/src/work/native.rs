//! What native test runs are charged, and how a search shares its budget.

use super::Work;
use std::time::Duration;

// What the compiled sides count for themselves.

/// One basic block of each kind of library.
pub const QUICK_BLOCK: Work = Work::from_nanos(2);
pub const OPTIMISED_BLOCK: Work = Work::from_nanos(2);
pub const INSTRUMENTED_BLOCK: Work = Work::from_nanos(3);
pub const ALLOCATION: Work = Work::from_nanos(20);
/// 1,024 bytes that are copied, filled or compared.
pub const KIBIBYTE: Work = Work::from_nanos(100);

// What veq does around a call.

/// Drawing a case: in `pbt`, and with the fuzzer's mutations and its look at the coverage.
pub const ROUND: Work = Work::from_nanos(400);
pub const GUIDED_ROUND: Work = Work::from_nanos(1200);
/// Each number, list, record and variant in that case.
pub const VALUE: Work = Work::from_nanos(20);
pub const GUIDED_VALUE: Work = Work::from_nanos(30);
/// Each byte of a case, whenever it is drawn or repaired.
pub const CASE_BYTE: Work = Work::from_nanos(1);
/// Entering a side, and each byte that goes in or comes out.
pub const ENTRY: Work = Work::from_nanos(150);
pub const ENTRY_BYTE: Work = Work::from_nanos(1);
pub const PANIC: Work = Work::from_micros(4);
/// Collecting what one call printed.
pub const CAPTURE: Work = Work::from_micros(2);
/// Starting and ending a sandbox, and one exchange of messages with it.
pub const SANDBOX: Work = Work::from_micros(700);
pub const MESSAGE: Work = Work::from_micros(30);

// The limits of one call.

/// What any call is given at first, and once many have run out.
pub const LEAST_CALL: Work = Work::from_millis(10);
pub const HURRIED_CALL: Work = Work::from_millis(2);
/// How many typical cases a call may cost: in a burst, and in a full run.
pub const BURST_CALL_FACTOR: u64 = 50;
pub const CALL_FACTOR: u64 = 400;
/// The most that a call gets in a search, while none has finished.
pub const LONGEST_FIRST_CALL: Work = Work::from_millis(2000);
/// The most that a call gets before it is said not to finish: 2^32 simple steps, optimised.
pub const LONGEST_CALL: Work = Work::from_millis(10_000);
/// What a replayed call gets, and then on optimised code.
pub const REPLAYED_CALLS: [Work; 2] = [Work::from_millis(250), Work::from_millis(2000)];
/// The least that a clause gets when a single case is examined.
pub const EXAMINED_CLAUSE: Work = Work::from_millis(1000);
/// What an invariant gets before the optimised libraries are built, and the least after that.
pub const QUICK_INVARIANT: Work = Work::from_millis(50);
pub const OPTIMISED_INVARIANT: Work = Work::from_millis(5000);

// The last resorts, for code whose work is not counted, such as assembly or a wait for a lock.

/// A call is stopped after this much CPU time in which it has counted nothing. If it does count,
/// it gets this many times its limit, if that is more.
pub const LEAST_CPU_TIME: Duration = Duration::from_secs(1);
pub const CPU_TIME_FACTOR: u32 = 10;
/// A call is stopped when it has been seen asleep for this long, or for its limit if that is more.
pub const LONGEST_SLEEP: Duration = Duration::from_secs(2);
/// A job fails when its sandboxes have run or slept for this many times its budget, and this long.
pub const JOB_TIME_FACTOR: u32 = 20;
pub const JOB_TIME_GRACE: Duration = Duration::from_secs(60);

// The shares of a search.

pub const BURST: Work = Work::from_millis(15);
/// For finding a first case that can be compared: in a burst, and in a full run.
pub const BURST_PATIENCE: Work = Work::from_millis(30);
pub const PATIENCE: Work = Work::from_millis(300);
/// For going through a modest domain in which no case that was drawn could be compared.
pub const LAST_ENUMERATION: Work = Work::from_millis(500);
/// For finding a counterexample once something else speaks against the pair.
pub const AFTER_SUSPICION: Work = Work::from_millis(500);
/// Within this, a search of sequences goes on to as many sequences as it needs calls.
pub const SEQUENCES: Work = Work::from_millis(250);
/// With this much left to do, the optimised libraries repay their build.
pub const WORTH_OPTIMISING: Work = Work::from_millis(1000);
/// For moving one input into the precondition.
pub const REPAIR: Work = Work::from_millis(10);
/// For the invariants of a whole run, shared out between its cases.
pub const INVARIANT_ALLOWANCE: Work = Work::from_millis(250);
/// The most for invariants, where each serves only a few cases.
pub const INVARIANT_LIMIT: Work = Work::from_millis(12_000);
/// A cheaper invariant is checked for every case.
pub const COSTLY_INVARIANT: Work = Work::from_micros(400);
/// Past the budget: for ending the current case, and for confirming what was found.
pub const LAST_CASE: Work = Work::from_millis(50);
pub const OVERTIME: Work = Work::from_millis(5000);
/// The least and the most for shrinking one case.
pub const LEAST_SHRINKING: Work = Work::from_millis(500);
pub const MOST_SHRINKING: Work = Work::from_millis(3000);
/// When no input meets the precondition, the solver and a second run each get this part again.
pub const SOLVED_INPUTS_PARTS: u64 = 2;

// The shares of the scales of input, for each unit of a scale's weight.

/// What a scale earns with each case: in `pbt`, and in a search that has no number of cases.
pub const WAGE: Work = Work::from_micros(4);
pub const LEAN_WAGE: Work = Work::from_nanos(100);
/// What a scale starts with.
pub const ADVANCE: Work = Work::from_millis(4);
/// The longest lists cost milliseconds, and it takes a few dozen to see their patterns.
pub const ADVANCE_FOR_LONGEST: Work = Work::from_millis(50);

// The shares of the fuzzer.

/// Its patience is this part of its budget, up to an ordinary `--timeout`.
pub const PATIENCE_PARTS: u64 = 25;
pub const ORDINARY_TIMEOUT: Duration = Duration::from_secs(15);
/// Past that, the part grows with the square of `--timeout`, up to this many ordinary ones.
pub const MOST_GENEROSITY: f64 = 5.0;
/// A search whose coverage keeps growing ends after this many times its patience.
pub const MOST_PATIENCE: u64 = 5;
/// The solver is asked after a stall of this part of the patience, or at most this long.
pub const STALL_PARTS: u64 = 3;
pub const LONGEST_STALL: Work = Work::from_millis(1000);
/// The solver gets the patience once, or this often without the prover, within this part of all.
pub const LONE_SOLVER_FACTOR: u64 = 4;
pub const SOLVER_PARTS: u64 = 3;
/// The most that the solver gets at a time.
pub const SOLVER_TURN: Work = Work::from_millis(2000);
/// The survey of lines gets this part of the budget again, and this part of the patience.
pub const SURVEY_PARTS: u64 = 4;
pub const SURVEY_PATIENCE_PARTS: u64 = 8;
pub const LONGEST_SURVEY_PATIENCE: Work = Work::from_millis(100);

/// The time that an idle core takes for this much work.
pub fn nominal_time(work: Work) -> Duration {
    Duration::from_nanos(work.as_nanos())
}
