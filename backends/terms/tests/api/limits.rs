//! Giving up, and going on afterwards.

use crate::word::*;
use std::cell::Cell;
use std::time::Instant;
use veq_terms::{Answer, Limit, Reason, Solver};

/// Factors for the prime 2^89 - 1.
fn hard() -> Word {
    (var(60).to(128) * var(60).to(128)).is((1 << 89) - 1)
}

#[test]
fn each_limit_gives_its_reason_and_leaves_the_solver_usable() {
    let (hard, x, none, mut solver) = (hard(), var(32), Limit::default(), Solver::new());
    let polls = Cell::new(0);
    let cancelled = || polls.replace(polls.get() + 1) > 300;
    let limits = [
        (
            Limit {
                deadline: Some(Instant::now()),
                ..none
            },
            Reason::Deadline,
        ),
        (
            Limit {
                memory_bytes: Some(100_000),
                ..none
            },
            Reason::Memory,
        ),
        (
            Limit {
                memory_bytes: Some(2_000_000),
                ..none
            },
            Reason::Memory,
        ),
        (
            Limit {
                conflicts: Some(1000),
                ..none
            },
            Reason::Conflicts,
        ),
        (
            Limit {
                cancelled: Some(&cancelled),
                ..none
            },
            Reason::Cancelled,
        ),
    ];
    for (limit, reason) in limits {
        assert_eq!(check(&mut solver, hard, &limit), Answer::Unknown(reason));
        assert_eq!(
            check(&mut solver, (x & (x - 1)).below(x) & x.is(0), &none),
            Answer::Unsat
        );
        assert!(matches!(
            check(&mut solver, (x ^ (x >> 3)).is(123_456_789), &none),
            Answer::Sat(_)
        ));
    }
    let statistics = solver.statistics();
    assert_eq!(
        (statistics.queries, statistics.sat, statistics.unsat),
        (15, 5, 5)
    );
}

#[test]
fn blasting_can_be_cancelled() {
    let huge = (0..10_000).fold(var(128), |product, _| product * var(128));
    let (polls, mut solver) = (Cell::new(0), Solver::new());
    let cancelled = || polls.replace(polls.get() + 1) > 3;
    let limit = Limit {
        cancelled: Some(&cancelled),
        ..Limit::default()
    };
    assert_eq!(
        check(&mut solver, huge.is(1), &limit),
        Answer::Unknown(Reason::Cancelled)
    );
    assert_eq!(solver.statistics().solver_calls, 0);
}

#[test]
fn a_loops_feasibility_checks_share_one_solver() {
    let (start, end, mut solver) = (var(64), var(64), Solver::new());
    let mut path = end.below(201) & start.below(end);
    for turn in 0.. {
        path = path & (start + turn).below(end);
        let answer = check(&mut solver, path, &Limit::default());
        if !matches!(answer, Answer::Sat(_)) {
            assert_eq!((answer, turn), (Answer::Unsat, 200));
            break;
        }
    }
    println!("{:?}", solver.statistics());
}
