//! Properties of generation, mutation, enumeration and shrinking, over random shapes.

use crate::Settings;
use crate::domain::Domain;
use crate::generate::{Generator, Scale};
use crate::node::{Node, weight};
use crate::shrink::shrink;
use std::collections::HashSet;
use veq_core::work::Work;
use veq_core::{Call, Case, Field, Harness, Shape, ShapeId, Shapes, Step, Style, Value};

#[test]
fn drawn_mutated_and_shrunk_cases_fit_their_shapes() {
    let settings = settings();
    for seed in veq_mutation::seeds(400) {
        let harness = random_harness(seed);
        let domain = Domain::new(&harness.shapes);
        if domain.size(harness.calls[0].input).is_none() {
            continue;
        }
        let mut generator = Generator::new(&domain, &settings);
        let scales = [
            (3, 0, 3),
            (9, 0, 20),
            (128, 0, 6),
            (128, 0, 300),
            (128, 1025, 1100),
        ];
        for (bits, shortest, longest) in scales {
            generator.reseed(seed, longest as u64);
            generator.scale = Scale {
                bits,
                shortest,
                longest,
            };
            let mut case = draw(&harness, &mut generator);
            assert!(harness.admits(&case), "seed {seed}: {case:?}");
            for _ in 0..8 {
                let roots = Node::roots(&harness, &case);
                generator.mutate(&mut case, roots.clone());
                let nodes = Node::with_insides(roots, &harness.shapes, &case);
                if let Some(node) = generator
                    .pick(&nodes)
                    .filter(|node| node.number(&harness.shapes, &case).is_some())
                {
                    let number = generator.between(-3..=12);
                    generator.set_number(&mut case, node, number);
                }
                assert!(harness.admits(&case), "seed {seed}: {case:?}");
            }
            let least = weight(&case) / 3;
            if least < 300 {
                let shrunk = shrunk(&harness, case, |case| {
                    assert!(harness.admits(case), "seed {seed}: {case:?}");
                    weight(case) >= least
                });
                assert!(weight(&shrunk) >= least);
            }
        }
    }
}

#[test]
fn an_enumeration_has_each_case_once() {
    let mut enumerated = 0;
    for seed in veq_mutation::seeds(400) {
        let harness = random_harness(seed);
        let domain = Domain::new(&harness.shapes);
        let count = domain.count_cases(&harness);
        if (1..2000).contains(&count) {
            let cases: HashSet<Case> = (0..count)
                .map(|index| domain.nth_case(&harness, index))
                .collect();
            assert_eq!(cases.len() as u64, count, "seed {seed}");
            assert!(cases.iter().all(|case| harness.admits(case)), "seed {seed}");
            let settings = settings();
            let mut generator = Generator::new(&domain, &settings);
            assert!(
                (0..50).all(|_| cases.contains(&draw(&harness, &mut generator))),
                "seed {seed}"
            );
            enumerated += 1;
        }
    }
    assert!(enumerated > 10);
}

#[test]
fn a_large_bitmap_is_sometimes_empty_but_for_its_last_bit() {
    let (harness, settings) = (bitmap(), settings());
    let domain = Domain::new(&harness.shapes);
    let mut generator = Generator::new(&domain, &settings);
    assert!((0..2000).any(|_| draw(&harness, &mut generator) == last_bit()));
}

#[test]
fn a_large_bitmap_shrinks_in_few_attempts() {
    let mut attempts = 0;
    let full = case(Value::Bytes(vec![0xff; 1 << 17]));
    let shrunk = shrunk(&bitmap(), full, |case| {
        attempts += 1;
        matches!(&case.steps[0].arguments[0], Value::Bytes(bytes) if bytes[(1 << 17) - 1] >= 0x80)
    });
    assert!(shrunk == last_bit() && attempts < 200, "{attempts}");
}

pub fn settings() -> Settings {
    Settings {
        cases: 1,
        seed: 7,
        case_limit: Work::ZERO,
        numbers: vec![0, 10, 0xd800, 1 << 127, u128::MAX],
        texts: vec![Vec::new(), "größe".into(), vec![0xff, 0]],
        first: Vec::new(),
        burst: false,
    }
}

fn shrunk(harness: &Harness, case: Case, mut keeps: impl FnMut(&Case) -> bool) -> Case {
    shrink(
        harness,
        &Domain::new(&harness.shapes),
        case,
        3,
        &|| false,
        &mut keeps,
    )
}

pub fn draw(harness: &Harness, generator: &mut Generator) -> Case {
    case(generator.value(harness.shapes.part(harness.calls[0].input, 0)))
}

pub fn case(argument: Value) -> Case {
    Case {
        receiver: None,
        steps: vec![Step {
            call: 0,
            arguments: vec![argument],
        }],
    }
}

fn last_bit() -> Case {
    case(Value::Bytes(
        [&vec![0; (1 << 17) - 1][..], &[0x80]].concat(),
    ))
}

fn bitmap() -> Harness {
    let mut shapes = Shapes::default();
    let element = shapes.add(Shape::Integer {
        bits: 16,
        signed: false,
        nonzero: false,
    });
    let words = shapes.add(Shape::Array {
        element,
        length: 1 << 16,
    });
    harness(shapes, words)
}

/// Any part may be any shape, so there are recursive ones, and ones without values.
pub fn random_harness(seed: u64) -> Harness {
    const COUNT: u32 = 6;
    let (none, settings) = (Shapes::default(), settings());
    let domain = Domain::new(&none);
    let mut random = Generator::new(&domain, &settings);
    random.reseed(seed, 0);
    let mut shapes = Shapes::default();
    let ids: Vec<ShapeId> = (0..COUNT).map(|_| shapes.add(Shape::Bool)).collect();
    for &id in &ids {
        let mut parts = || {
            (0..random.below(4))
                .map(|_| ids[random.below(ids.len())])
                .collect::<Vec<_>>()
        };
        let records = [parts(), parts(), parts()];
        let element = ids[random.below(ids.len())];
        shapes[id] = match random.below(12) {
            0..3 => Shape::Integer {
                bits: 8 << random.below(5),
                signed: random.chance(50),
                nonzero: random.chance(20),
            },
            3 => [Shape::Bool, Shape::Char, Shape::Text][random.below(3)].clone(),
            4 => Shape::Float {
                bits: 32 << random.below(2),
            },
            5 => Shape::Array {
                element,
                length: random.below(4),
            },
            6 | 7 => Shape::List {
                element,
                unordered: false,
            },
            8 => record(&records[0]),
            _ => Shape::Choice {
                variants: records[..random.below(4)]
                    .iter()
                    .map(|parts| shapes.add(record(parts)))
                    .collect(),
            },
        };
    }
    harness(shapes, ids[0])
}

fn record(parts: &[ShapeId]) -> Shape {
    let field = |&shape| Field {
        name: String::new(),
        private: false,
        shape,
    };
    Shape::Record {
        name: String::new(),
        style: Style::Tuple,
        fields: parts.iter().map(field).collect(),
    }
}

pub fn harness(mut shapes: Shapes, parameter: ShapeId) -> Harness {
    let input = shapes.add(record(&[parameter]));
    let call = Call {
        name: "f".into(),
        entry: "f".into(),
        parameters: vec!["x".into()],
        input,
        output: input,
        mutates: false,
        clauses: Vec::new(),
    };
    Harness {
        name: "f".into(),
        shapes,
        receiver: None,
        calls: vec![call],
        sequences: false,
        prints: false,
        hash_seeds: false,
        claim: None,
    }
}
