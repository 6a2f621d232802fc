//! Float arithmetic, uninterpreted and exact.

use veq_solvers::{Answer, Limit, Method, Solver};
use veq_terms::{Evaluator, FloatOp, Terms};

#[test]
fn an_exact_check_knows_arithmetic_but_not_which_nan() {
    let (mut terms, mut solver, limit) = (Terms::new(), Solver::new(), Limit::default());
    let x = terms.var("x", 32);
    let [one, sum] = [1f32, 1234.5].map(|value| terms.constant(32, value.to_bits().into()));
    let next = terms.float_arithmetic(FloatOp::Add, &[x, one]);

    let falls = terms.float_lt(next, x);
    assert!(matches!(
        solver.check(Method::Bits, &terms, &[falls], &limit),
        Answer::Sat(_)
    ));
    assert_eq!(
        solver.check(Method::Exact, &terms, &[falls], &limit),
        Answer::Unsat
    );

    let mut solve = |terms: &Terms, goal| match solver.check(Method::Exact, terms, &[goal], &limit)
    {
        Answer::Sat(model) => f32::from_bits(Evaluator::new(model).eval(terms, x) as u32),
        other => panic!("{other:?}"),
    };
    let reaches = terms.eq(next, sum);
    assert_eq!(solve(&terms, reaches), 1233.5);
    let rare_nan = terms.constant(32, 0xff80_1234);
    let is_rare_nan = terms.eq(next, rare_nan);
    assert!(solve(&terms, is_rare_nan).is_nan());
}
