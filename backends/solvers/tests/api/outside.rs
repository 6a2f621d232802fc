//! Real outside solvers, and DIMACS, held against the built-in solver.

use crate::check;
use crate::word::*;
use std::io::Write;
use std::process::Command;
use veq_core::work::Work;
use veq_solvers::{Answer, Limit, Method, OutsideSolver, Reason, Role, Solver, to_dimacs};
use veq_terms::Terms;

const CONFIRMS: Role = Role::Confirms(Work::from_millis(60_000));

fn outside(program: &str, role: Role) -> Solver {
    Solver::with(Some(OutsideSolver::new(program.into(), Vec::new(), role)))
}

/// Queries with every kind of node, and whether each is satisfiable.
fn queries() -> Vec<(Word, bool)> {
    let (a, b, wide) = (var(6), var(6), var(200));
    let odd = Word(with(|terms| terms.var("é |\n(assert false)", 6)));
    let nullary = Word(with(|terms| terms.apply("k\n)", &[], 6)));
    let mut queries = vec![
        ((a * b).is(35) & a.below(b) & odd.is(nullary + 1), true),
        (wide.bits(190, 10).is(999) & wide.to(8).is(a.sext(8)), true),
        (!call("f", &[a, b]).is(call("f", &[b, a])), true),
        (
            !a.below(b) & !b.below(a) & !call("f", &[a]).is(call("f", &[b])),
            false,
        ),
        (a.look_up(&[5, 9, 2, 7, 3], 4).is(3), true),
        (a.look_up(&[5, 9, 2, 7], 4).is(0) & a.below(4), false),
        (!a.look_up(&[5, 9, 2, 7, 3], 4).is(0) & !a.below(5), false),
    ];
    let operators = [
        Terms::and,
        Terms::xor,
        Terms::add,
        Terms::sub,
        Terms::udiv,
        Terms::urem,
        Terms::shl,
        Terms::lshr,
        Terms::ashr,
        Terms::smin,
        Terms::umax,
        Terms::concat,
    ];
    let disagrees = operators.into_iter().flat_map(|build| {
        [(45, 3), (45, 0), (7, 50)].map(|(x, y)| {
            a.is(x) & b.is(y) & !a.binary(build, b).is(constant(6, x).binary(build, y))
        })
    });
    queries.push((disagrees.fold(FALSE, |any, next| any | next), false));
    queries
}

fn run(program: &str, suffix: &str, input: &str) -> Result<String, String> {
    let mut file = tempfile::Builder::new().suffix(suffix).tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    let output = Command::new(program)
        .arg(file.path())
        .output()
        .map_err(|error| error.to_string())?;
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn is_installed(program: &str) -> bool {
    let is_installed = Command::new(program).arg("--version").output().is_ok();
    if !is_installed {
        // Written directly, since the test runner hides `eprintln!`.
        let message = format!("skipped: {program} is not installed\n");
        std::io::stderr().write_all(message.as_bytes()).unwrap();
    }
    is_installed
}

fn agrees(mut solver: Solver) {
    for (index, (query, satisfiable)) in queries().into_iter().enumerate() {
        match check(&mut solver, query, &Limit::default()) {
            Answer::Sat(model) => {
                assert!(satisfiable && with(|terms| model.eval(terms, query.0)) == 1)
            }
            answer => assert!(
                !satisfiable && answer == Answer::Unsat,
                "query {index}: {answer:?}"
            ),
        }
    }
}

#[test]
fn built_in() {
    agrees(Solver::new());
}

#[test]
fn z3_and_cvc5() {
    for program in ["z3", "cvc5"]
        .into_iter()
        .filter(|program| is_installed(program))
    {
        agrees(outside(program, Role::Replaces));
        let second = OutsideSolver::new(program.into(), Vec::new(), CONFIRMS);
        agrees(Solver::with(Some(second.clone())));
        assert_eq!(
            (second.confirmed() > 0, second.has_disputed()),
            (true, false)
        );
    }
}

#[test]
fn dimacs() {
    if is_installed("z3") {
        for (query, satisfiable) in queries() {
            let clauses = with(|terms| to_dimacs(terms, &[query.0], &Limit::default())).unwrap();
            let output = run("z3", ".dimacs", &clauses).unwrap().to_lowercase();
            assert!(
                output.contains("sat") && output.contains("unsat") != satisfiable,
                "{output}"
            );
        }
    }
}

#[test]
fn a_failing_program_gives_unknown() {
    let mut solver = outside("no-such-solver", Role::Replaces);
    let answer = check(&mut solver, var(1), &Limit::default());
    assert!(matches!(answer, Answer::Unknown(Reason::Failed(_))));
}

#[test]
fn no_method_refutes_what_is_not_confirmed() {
    let (a, b, c) = (var(8), var(8), var(8));
    let cycle = a.below(b) & b.below(c) & c.below(a);
    for method in [Method::Bits, Method::Exact, Method::Integers] {
        let ask = |mut solver: Solver| {
            with(|terms| solver.check(method, terms, &[cycle.0], &Limit::default()))
        };
        assert_eq!(ask(Solver::new()), Answer::Unsat);
        let unconfirmed = ask(outside("no-such-solver", CONFIRMS));
        assert!(matches!(unconfirmed, Answer::Unknown(_)), "{method:?}");
    }
}
