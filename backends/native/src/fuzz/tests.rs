//! Properties of the fuzzer's mutations, over random shapes.

use super::Entry;
use super::havoc::Havoc;
use super::mutate::Mutation;
use crate::domain::Domain;
use crate::generate::Generator;
use crate::tests::{case, draw, harness, random_harness, settings};
use veq_core::{Shape, Shapes, Value};

#[test]
fn mutants_fit_their_shapes() {
    let settings = settings();
    for seed in veq_mutation::seeds(400) {
        let mut harness = random_harness(seed);
        harness.sequences = seed % 2 == 0;
        let domain = Domain::new(&harness.shapes);
        if domain.size(harness.calls[0].input).is_none() {
            continue;
        }
        let mut generator = Generator::new(&domain, &settings);
        generator.reseed(seed, 0);
        let mut havoc = Havoc::new(&settings.texts).unwrap();
        let comparisons = vec![
            ([0, 0xd800], 4),
            ([1, u64::MAX], 8),
            ([0xff, b'a'.into()], 1),
        ];
        let entry = |case| Entry::new(case, comparisons.clone());
        let mut corpus = [0; 3].map(|_| entry(draw(&harness, &mut generator)));
        for round in 0..24 {
            let mutation = Mutation {
                harness: &harness,
                donor: &corpus[corpus.len() - 1].case,
                parent: &corpus[round % 3],
                havoc: &mut havoc,
                may_leap: true,
                generator: &mut generator,
            };
            let case = mutation.run();
            assert!(
                harness.admits(&case) && !case.steps.is_empty(),
                "seed {seed}"
            );
            havoc.learn(&case);
            corpus[round % 2] = entry(case);
        }
    }
}

#[test]
fn a_compared_numeral_is_replaced_by_the_other_operand() {
    let (mut shapes, settings) = (Shapes::default(), settings());
    let text = shapes.add(Shape::Text);
    let harness = harness(shapes, text);
    let domain = Domain::new(&harness.shapes);
    let (mut generator, mut havoc) = (Generator::new(&domain, &settings), Havoc::new(&[]).unwrap());
    let corpus = [Entry::new(
        case(Value::Bytes("port=80;".into())),
        vec![([80, 48_611], 2)],
    )];
    let mut mutants = std::iter::repeat_with(|| {
        let mutation = Mutation {
            harness: &harness,
            donor: &corpus[corpus.len() - 1].case,
            parent: &corpus[0],
            havoc: &mut havoc,
            may_leap: true,
            generator: &mut generator,
        };
        mutation.run()
    })
    .take(2000);
    let wanted = case(Value::Bytes("port=48611;".into()));
    assert!(mutants.any(|mutant| mutant == wanted));
}
