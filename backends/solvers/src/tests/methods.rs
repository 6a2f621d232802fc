//! Each method alone against the reference, and the reader of outside solvers' replies.

use super::{pool::Pool, seeds};
use crate::circuit::{Blaster, Cone, Graph, Lit};
use crate::goal::Goal;
use crate::patterns::exhaust;
use crate::sat::{Allowance, Outcome, Sat};
use crate::search::persevere;
use crate::sweep::{Merged, Sweep};
use crate::{Answer, Limit, Method, Reason, Solver, Statistics, bdd, reply};
use veq_terms::value::Random;
use veq_terms::{Model, Term, Terms};

/// Some booleans, and whether the reference has a row in which they all hold.
fn query(pool: &mut Pool) -> (Vec<Term>, bool) {
    let chosen = [(); 3].map(|()| pool.pick(Some(1)));
    let holds = |row: usize| {
        chosen
            .iter()
            .all(|&item| pool.items[item].column[row].bit(0))
    };
    (
        chosen.map(|item| pool.items[item].term).into(),
        (0..pool.items[0].column.len()).any(holds),
    )
}

/// Case splitting, with no turn for the methods that would settle a small query first.
fn advance(graph: &mut Graph, roots: &[Lit], allowance: &mut Allowance) -> Result<Outcome, Reason> {
    let Some(mut goal) = Goal::new(graph, roots, &allowance.limit)? else {
        return Ok(Outcome::Unsat);
    };
    loop {
        match goal.advance(graph, 2, allowance)? {
            Outcome::Open => {}
            settled => return Ok(settled),
        }
    }
}

#[test]
fn every_method_agrees_with_the_reference() {
    let (limit, mut statistics, mut satisfiable) =
        (Limit::default(), Statistics::default(), [0; 2]);
    let mut allowance = Allowance {
        limit,
        conflicts: u64::MAX,
        statistics: &mut statistics,
    };
    for seed in seeds(150) {
        let (mut pool, mut blaster, mut sat, mut solver) = (
            Pool::new(&[4, 4, 1], seed),
            Blaster::default(),
            Sat::new(),
            Solver::new(),
        );
        for _ in 0..8 {
            (0..8).for_each(|_| pool.grow());
            let (assumptions, expected) = query(&mut pool);
            satisfiable[usize::from(expected)] += 1;
            let answer = solver.check(Method::Bits, &pool.terms, &assumptions, &limit);
            assert!(if expected {
                matches!(answer, Answer::Sat(_))
            } else {
                answer == Answer::Unsat
            });

            let roots = blaster.blast(&pool.terms, &assumptions, &limit).unwrap();
            let cone = Cone::new(&mut blaster.graph, &roots, &limit).unwrap();
            let outcomes = [
                advance(&mut blaster.graph, &roots, &mut allowance),
                persevere(
                    &mut blaster.graph,
                    &roots,
                    &mut Merged::default(),
                    &mut allowance,
                ),
                exhaust(&cone, u64::MAX, &limit),
                bdd::decide(&cone, 1 << 20, &limit),
                sat.solve(&blaster.graph, &cone, &roots, u64::MAX, &mut allowance),
            ];
            for outcome in outcomes {
                match outcome.unwrap() {
                    Outcome::Sat(inputs) => {
                        let mut values = vec![0; cone.gates.len()];
                        cone.inputs.iter().for_each(|&input| {
                            values[input] = inputs.contains(&cone.nodes[input]).into()
                        });
                        assert!(
                            expected && cone.simulate(&mut values) & 1 == 1,
                            "seed {seed}"
                        );
                    }
                    Outcome::Unsat => assert!(!expected, "seed {seed}"),
                    Outcome::Open => panic!("seed {seed} stayed open"),
                }
            }
        }
    }
    assert!(
        satisfiable.iter().all(|&count| count > 100),
        "{satisfiable:?}"
    );
}

#[test]
fn integers_agree_with_the_reference() {
    let mut answers = [0; 3];
    for seed in seeds(400) {
        let mut pool = Pool::new(&[4, 4, 1], seed);
        for _ in 0..8 {
            (0..8).for_each(|_| pool.grow());
            let (assumptions, expected) = query(&mut pool);
            let answer = Solver::new().check(
                Method::Integers,
                &pool.terms,
                &assumptions,
                &Limit::default(),
            );
            let kind = match answer {
                Answer::Unsat => 0,
                Answer::Sat(_) => 1,
                Answer::Unknown(_) => 2,
            };
            assert_ne!(kind, usize::from(!expected), "seed {seed}");
            answers[kind] += 1;
        }
    }
    assert!(answers[0].min(answers[1]) > 4 * answers[2], "{answers:?}");
}

/// The facts are chosen to hold in a model, so they must not be refuted.
#[test]
fn integers_keep_the_models_of_wide_indices() {
    let (mut random, mut found) = (Random(1), 0);
    for _ in seeds(600) {
        let (mut terms, mut model) = (Terms::new(), Model::new());
        let width = [16, 64, 64, 128][random.word() as usize % 4];
        let edgy = |random: &mut Random| {
            let power = 1u128 << (random.word() % u64::from(width));
            [0, 1, power, power << 1][random.word() as usize % 4]
                .wrapping_add(u128::from(random.word() % 5))
                .wrapping_sub(2)
        };
        let mut pool = Vec::from_iter((0..3).map(|_| terms.var("x", width)));
        pool.iter()
            .for_each(|&variable| model.set(variable, edgy(&mut random)));
        let mut facts = Vec::new();
        for _ in 0..10 {
            let [a, b, c] = [(); 3].map(|()| pool[random.word() as usize % pool.len()]);
            let (constant, bits) = (
                terms.constant(width, edgy(&mut random)),
                1 + random.word() as u32 % (width - 1),
            );
            let (low, small) = (
                terms.extract(a, 0, bits),
                terms.constant(width, (1 + bits % 8).into()),
            );
            let tests = [
                terms.ult(a, b),
                terms.slt(b, c),
                terms.eq(a, c),
                terms.ult(c, constant),
                terms.extract(b, bits, 1),
            ];
            let test = tests[random.word() as usize % tests.len()];
            let holds = Term::from(model.eval(&terms, test) == 1);
            facts.push(terms.eq(test, holds));
            let high = terms.extract(b, bits, width - bits);
            pool.push(match random.word() % 19 {
                0 => terms.add(a, b),
                1 => terms.sub(a, b),
                2 => terms.add(a, constant),
                3 => terms.zext(low, width),
                4 => terms.sext(low, width),
                5 => terms.mul(a, small),
                6 => terms.udiv(a, small),
                7 => terms.urem(a, small),
                8 => terms.and(a, constant),
                9 => terms.apply("f", &[a], width),
                10 => terms.zext(high, width),
                11 => terms.concat(high, low),
                12 => terms.not(a),
                13 => terms.udiv(a, constant),
                14 => terms.urem(a, constant),
                15 => terms.udiv(a, b),
                16 => terms.urem(a, b),
                17 => terms.lshr(a, b),
                _ => terms.ite(test, b, c),
            });
        }
        let answer = Solver::new().check(
            Method::Integers,
            &terms,
            &facts,
            &Limit {
                conflicts: Some(500),
                ..Limit::default()
            },
        );
        assert_ne!(
            answer,
            Answer::Unsat,
            "{}",
            crate::to_smtlib(&terms, &facts)
        );
        found += usize::from(matches!(answer, Answer::Sat(_)));
    }
    assert!(found > 300, "{found}");
}

#[test]
fn integers_refute_what_only_divisibility_does() {
    let mut terms = Terms::new();
    let [x, y] = ["x", "y"].map(|name| {
        let narrow = terms.var(name, 58);
        terms.zext(narrow, 64)
    });
    let (offset, three, six) = (
        terms.var("offset", 64),
        terms.constant(64, 3),
        terms.constant(64, 6),
    );
    let (start, other) = (terms.mul(x, three), terms.mul(y, six));
    let end = terms.add(start, three);
    let facts = [
        terms.ult(start, offset),
        terms.ult(offset, end),
        terms.eq(offset, other),
    ];
    assert_eq!(
        Solver::new().check(Method::Integers, &terms, &facts, &Limit::default()),
        Answer::Unsat
    );
}

#[test]
fn sweeping_keeps_every_function() {
    let (limit, mut statistics, mut merges) = (Limit::default(), Statistics::default(), 0);
    let mut allowance = Allowance {
        limit,
        conflicts: u64::MAX,
        statistics: &mut statistics,
    };
    for seed in seeds(60) {
        let (mut pool, mut blaster, mut merged) = (
            Pool::new(&[8, 8, 1], seed),
            Blaster::default(),
            Merged::default(),
        );
        (0..30).for_each(|_| pool.grow());
        // The false root keeps the sweep from stopping at a model.
        let mut roots = blaster.blast(&pool.terms, &pool.roots(), &limit).unwrap();
        roots.push(Lit::FALSE);
        let (graph, mut differs) = (&mut blaster.graph, Lit::FALSE);
        let cone = Cone::new(graph, &roots, &limit).unwrap();
        let mut sweep = Sweep::new(&cone, 1 + seed);
        while sweep.roots(&cone).is_none() {
            assert!(matches!(
                sweep.advance(graph, &cone, &mut merged, 50, &mut allowance),
                Ok(Outcome::Open)
            ));
        }
        for (before, after) in roots.into_iter().zip(sweep.roots(&cone).unwrap()) {
            let differ = graph.xor(before, after);
            differs = graph.or(differs, differ);
        }
        let miter = Cone::new(graph, &[differs], &limit).unwrap();
        assert!(
            matches!(exhaust(&miter, u64::MAX, &limit), Ok(Outcome::Unsat)),
            "seed {seed}"
        );
        merges += merged.len();
    }
    assert!(merges > 500, "only {merges} merges");
}

const REPLIES: [&str; 3] = [
    "sat\n((t0 #x2a)\n (t1 #b1))\n",
    "\u{feff}success\r\n; a comment\r\nsat\r\n(\r\n  (|t0| (_ bv42 8))\r\n  (t1 (_ bv1 1))\r\n)\r\n",
    "sat\n((t1 #b1) (t0 #b00101010))",
];

fn question() -> (Terms, [Term; 2], Term) {
    let mut terms = Terms::new();
    let (x, flag, answer) = (
        terms.var("x", 8),
        terms.var("flag", 1),
        terms.constant(8, 42),
    );
    let is_answer = terms.eq(x, answer);
    (terms, [is_answer, flag], x)
}

#[test]
fn replies_are_read_and_checked() {
    let (terms, assumptions, x) = question();
    let read = |output| reply::read_model(&terms, &assumptions, output);
    for output in REPLIES {
        assert_eq!(read(output).unwrap().unwrap().eval(&terms, x), 42);
    }
    assert_eq!(read("unsat\n(error \"no model\")\n"), Ok(None));
    let failures = [
        ("", "no answer"),
        ("unknown", "gave up"),
        ("\n(error \"bad sort\")\nunsat", "line 2"),
        ("unsatisfiable", "not an answer"),
        ("sat\n((t0 #x2a))", "no value for t1"),
        ("sat\n((t0 #x2b) (t1 #b1))", "does not satisfy"),
        ("sat\n((t0 #x2a)\n(t1 true))", "line 3"),
    ];
    for (output, cause) in failures {
        assert!(read(output).unwrap_err().contains(cause), "{output}");
    }
}

#[test]
fn mutated_replies_never_give_a_wrong_answer() {
    let (terms, assumptions, x) = question();
    let long = "f".repeat(70);
    let pieces = [
        "(", ")", "#x", "#b", "_", "bv", "-", "+", "é", "\n", " ", "0", "un", "|", "\0", "", &long,
    ];
    for seed in seeds(30_000) {
        let output = veq_mutation::damaged_text(&REPLIES, &pieces, seed);
        match reply::read_model(&terms, &assumptions, &output) {
            Ok(Some(model)) => assert_eq!(model.eval(&terms, x), 42),
            Ok(None) => assert!(output.contains("unsat")),
            Err(message) => assert!(!message.is_empty()),
        }
    }
}
