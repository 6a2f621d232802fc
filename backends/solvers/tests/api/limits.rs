//! Giving up, and going on afterwards.

use crate::check;
use crate::word::*;
use veq_core::Cancel;
use veq_core::work::{Budget, Work};
use veq_solvers::{Answer, Limit, Reason, Solver};

/// Factors for the prime 2^89 - 1.
fn hard() -> Word {
    (var(60).to(128) * var(60).to(128)).is((1 << 89) - 1)
}

fn budget(work: Work) -> Budget {
    Budget::new(work, Cancel::default())
}

#[test]
fn a_query_is_cut_short_at_the_same_point_each_time() {
    let hard = hard();
    let allowed = Work::from_millis(300);
    let run = || {
        let budget = budget(allowed);
        let limit = Limit {
            budget: Some(&budget),
            ..Limit::default()
        };
        let mut solver = Solver::new();
        assert_eq!(
            check(&mut solver, hard, &limit),
            Answer::Unknown(Reason::Budget)
        );
        (budget.spent(), solver.statistics().conflicts)
    };
    let (spent, conflicts) = run();
    assert!(conflicts > 0);
    assert!((allowed..allowed * 2).contains(&spent), "{spent}");
    assert_eq!(run(), (spent, conflicts));
}

#[test]
fn each_limit_gives_its_reason_and_leaves_the_solver_usable() {
    let (hard, x, none, mut solver) = (hard(), var(32), Limit::default(), Solver::new());
    let small = budget(Work::from_millis(50));
    let cancelled = budget(Work::MAX);
    cancelled.cancel.cancel();
    let limits = [
        (
            Limit {
                budget: Some(&small),
                ..none
            },
            Reason::Budget,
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
                budget: Some(&cancelled),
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
fn blasting_is_charged() {
    let huge = (0..10_000).fold(var(128), |product, _| product * var(128));
    let mut solver = Solver::new();
    let small = budget(Work::from_millis(5));
    let limit = Limit {
        budget: Some(&small),
        ..Limit::default()
    };
    assert_eq!(
        check(&mut solver, huge.is(1), &limit),
        Answer::Unknown(Reason::Budget)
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

#[test]
fn depth_needs_no_stack() {
    const STEPS: usize = 100_000;
    let (x, y) = (var(4), var(4));
    let deep = (0..STEPS).fold(x, |value, _| (value ^ y) + x);
    let expected = (0..STEPS).fold(3, |value, _| ((value ^ 6) + 3) & 15);
    let goal = deep.is(expected) & x.is(3);
    assert!(with(|terms| veq_solvers::to_smtlib(terms, &[goal.0])).len() > STEPS);
    let answer = check(&mut Solver::new(), goal, &Limit::default());
    assert!(matches!(answer, Answer::Sat(_)));
}
