//! The readers of what a harness writes, which the code under test can overwrite.

use veq_core::{Shape, Shapes, Value};
use veq_mutation::{Rng, damaged, seeds};
use veq_runtime::describe::Tag;

fn stream(numbers: &[usize]) -> Vec<u8> {
    let bytes = |&number| (number as u64).to_le_bytes();
    numbers.iter().flat_map(bytes).collect()
}

/// The description of `enum T { A, B(Vec<T>, [u64; 2]) }` as input, and of text as output.
fn description() -> Vec<usize> {
    use Tag::*;
    let (record, field) = (|fields| [Record as usize, 0, 0, fields], [0, 0]);
    let parts: [&[usize]; 8] = [
        &[Named as usize, Choice as usize, 2],
        &record(0),
        &record(2),
        &field,
        &[List as usize, 1, Again as usize, 0],
        &field,
        &[Array as usize, 2, Integer as usize, 64, 0, 0],
        &[Text as usize],
    ];
    parts.concat()
}

#[test]
fn mutated_descriptions_and_values_never_panic() {
    let mut decoded = 0;
    for seed in seeds(20_000) {
        let random = &mut Rng::with_seed(seed);
        let mut samples = [description(), vec![1, 2, 0, 1, 0, 3, 4, 5, 6]];
        for _ in 0..random.u8(..3) {
            let numbers = &mut samples[random.usize(..2)];
            let at = random.usize(..numbers.len());
            numbers[at] = random.usize(..15);
        }
        let [description, value] = samples.map(|numbers| match random.u8(..3) {
            0 => damaged(&stream(&numbers), &[], random),
            _ => stream(&numbers),
        });
        let mut shapes = Shapes::default();
        let Some(input) = shapes.add_description(&description).map(|it| it.input) else {
            continue;
        };
        if let Some(found) = Value::decode(&shapes, input, &value) {
            let mut again = Vec::new();
            found.encode(&shapes, input, &mut again);
            assert_eq!(Value::decode(&shapes, input, &again), Some(found));
            decoded += 1;
        }
    }
    assert!(decoded > 2000, "only {decoded} were read");
}

#[test]
fn elements_that_take_no_bytes_are_limited_in_all() {
    let mut shapes = Shapes::default();
    let mut element = shapes.add(Shape::Bool);
    let [_, flat, nested] = [0, 1 << 20, 1 << 20].map(|length| {
        element = shapes.add(Shape::Array { element, length });
        element
    });
    assert!(Value::decode(&shapes, flat, &[]).is_some());
    assert_eq!(Value::decode(&shapes, nested, &[]), None);
}
