//! Turns a successful attempt into a [`Lemma`].

use super::attempt::{Attempt, Run};
use super::layout::cells_of;
use crate::machine::{Machine, Watched};
use crate::statement::{Behaviour, Lemma, Parameter, Returned, Target};
use crate::word::{Base, Word};
use std::collections::BTreeSet;
use veq_ir::Program;
use veq_solvers::Answer;
use veq_terms::{Evaluator, Term};

/// The conflicts that go into one question about what a pair can do.
const EFFORT: u64 = 30_000;
/// A pair that can do more things than this gets a lemma that does not list them.
const MAX_VALUATIONS: usize = 48;
/// The largest result that comes back through a buffer, in bytes.
const MAX_BUFFER: u64 = 128;

/// By side, the calls that do all that the entry point's own call does.
pub fn targets(attempt: &mut Attempt, programs: [&Program; 2]) -> Option<[Vec<Target>; 2]> {
    let [old, new] = [0, 1].map(|side| {
        let run = &attempt.sides[side];
        let whole = run
            .calls
            .iter()
            .take_while(|call| does_everything(run, call));
        let targets = whole.map_while(|call| {
            target(
                &mut attempt.machine,
                programs[side],
                call,
                run.receiver,
                &attempt.variables,
            )
        });
        Some(Vec::from_iter(targets)).filter(|targets| !targets.is_empty())
    });
    Some([old?, new?])
}

fn does_everything(run: &Run, call: &Watched) -> bool {
    let (Some((results, after)), Some((outer_results, outer))) = (&call.after, &run.calls[0].after)
    else {
        return false;
    };
    let is_same = |a: Option<&crate::memory::Object>, b: Option<&crate::memory::Object>| {
        a.zip(b).is_none_or(|(a, b)| a.is_same(b))
    };
    let states = [0, 1].map(|moment| run.states.as_ref().map(|states| &states[moment]));
    (call.before.panics, after.panics, results) == (0, run.panics, outer_results)
        && is_same(call.before.receiver.as_ref(), states[0])
        && is_same(after.receiver.as_ref(), states[1])
        && call.arguments.first().map(|first| first.base)
            == run.calls[0].arguments.first().map(|first| first.base)
        && is_same(after.first.as_ref(), outer.first.as_ref())
}

/// `None` if the call has a pointer to anything but the receiver or a buffer for its results.
pub fn target(
    machine: &mut Machine,
    program: &Program,
    call: &Watched,
    receiver: Option<Word>,
    variables: &[Term],
) -> Option<Target> {
    let (mut parameters, mut numbers) = (Vec::new(), Vec::new());
    for (position, &argument) in call.arguments.iter().enumerate() {
        let facts = program
            .signature(call.symbol)
            .ok()?
            .parameters
            .first()
            .map(|first| &first.1);
        parameters.push(
            match facts.and_then(|facts| facts.sret).filter(|_| position == 0) {
                Some(size @ ..=MAX_BUFFER) if machine.terms.as_const(argument.bits) == Some(0) => {
                    Parameter::Buffer {
                        size,
                        align: argument.base.align(),
                    }
                }
                _ if Some(argument) == receiver && !parameters.contains(&Parameter::Receiver) => {
                    Parameter::Receiver
                }
                _ if argument.base == Base::NONE => {
                    numbers.push(argument);
                    Parameter::Number
                }
                _ => return None,
            },
        );
    }
    let terms = &machine.terms;
    let source = |&variable: &Term| {
        let holds = |number: &Word| {
            terms.width(number.bits) >= terms.width(variable)
                && terms.variables(&[number.bits]) == [variable]
        };
        numbers.iter().position(holds)
    };
    let roots: Vec<Term> = numbers
        .iter()
        .flat_map(|number| [number.bits, number.undefined])
        .collect();
    // An application could be to one of this proof's tokens, which mean other states elsewhere.
    (roots
        .iter()
        .all(|&root| terms.outermost_applications(root).is_empty()))
    .then_some(())?;
    let symbol = program.symbol(call.symbol).name.to_string();
    (program.lookup(&symbol) == Some(call.symbol)).then_some(Target {
        symbol,
        parameters,
        numbers: terms.export(variables, &roots)?,
        sources: variables.iter().map(source).collect(),
    })
}

/// The results that the sides share, if they give them in the same form. One that either side
/// leaves undefined is undefined.
pub fn results(attempt: &mut Attempt, targets: &[Vec<Target>; 2]) -> Option<Vec<Word>> {
    let machine = &mut attempt.machine;
    let [old, new] = attempt
        .sides
        .each_ref()
        .map(|run| run.calls[0].after.as_ref());
    let returns = [old?, new?];
    let buffers = targets
        .each_ref()
        .map(|targets| match targets[0].parameters.first() {
            Some(&Parameter::Buffer { size, .. }) => Some(size as usize),
            _ => None,
        });
    let [old, new] = match buffers {
        [None, None] => returns.map(|(results, _)| results.clone()),
        [Some(size), Some(other)]
            if size == other && returns.iter().all(|(results, _)| results.is_empty()) =>
        {
            let objects = [returns[0].1.first.as_ref()?, returns[1].1.first.as_ref()?];
            let mut edges = BTreeSet::from_iter((0..size).step_by(16).chain([size]));
            for object in objects {
                let cells = cells_of(machine, object, size)?.into_iter();
                edges.extend(cells.flat_map(|(offset, word)| {
                    [offset, offset + machine.terms.width(word.bits) as usize / 8]
                }));
            }
            objects.map(|object| {
                let cell = |(&first, &end): (&usize, &usize)| {
                    let mut bytes = Vec::new();
                    object.read(first, end - first, &mut bytes);
                    machine.compose(&bytes)
                };
                edges.iter().zip(edges.iter().skip(1)).map(cell).collect()
            })
        }
        _ => return None,
    };
    let (mut shared, mut unequal) = (Vec::new(), Vec::new());
    for (&old, &new) in old.iter().zip(&new) {
        let width = machine.terms.width(old.bits);
        (width <= 128
            && width == machine.terms.width(new.bits)
            && [old.base, new.base] == [Base::NONE; 2])
            .then_some(())?;
        let either = [old, new].map(|word| machine.any_undefined(word));
        let (undefined, differs) = (
            machine.terms.any(either),
            machine.terms.ne(old.bits, new.bits),
        );
        unequal.push(machine.terms.ite(undefined, Term::FALSE, differs));
        shared.push(Word { undefined, ..old });
    }
    let differs = [
        machine.terms.not(attempt.panics),
        machine.terms.any(unequal),
        // This is proved already, and is most of the way.
        machine.terms.not(attempt.unequal),
    ];
    (old.len() == new.len() && attempt.ask(&differs, None) == Answer::Unsat).then_some(shared)
}

/// What a lemma knows of results before it has seen any.
pub fn unseen(widths: impl Iterator<Item = u32>) -> Vec<Returned> {
    widths
        .map(|width| Returned {
            width,
            greatest: 0,
            may_be_undefined: false,
        })
        .collect()
}

pub fn may_panic(attempt: &mut Attempt) -> bool {
    attempt.ask(&[attempt.panics], Some(EFFORT)) != Answer::Unsat
}

/// Weakens a lemma until it admits all that the pair does.
pub fn widen(attempt: &mut Attempt, lemma: &mut Lemma, behaviour: &Behaviour) {
    let atoms = behaviour.atoms(&mut attempt.machine.terms);
    // A result is often below the limit that a precondition sets for an argument.
    let limits: Vec<u128> = lemma
        .requires
        .constants()
        .flat_map(|limit| [limit.saturating_sub(1), limit])
        .collect();
    loop {
        let admitted = lemma.admits(&mut attempt.machine.terms, behaviour);
        let escapes = attempt.machine.terms.not(admitted);
        let (answer, terms) = (
            attempt.ask(&[escapes], Some(EFFORT)),
            &attempt.machine.terms,
        );
        let mut model = match answer {
            Answer::Unsat if lemma.valuations.is_some() => return,
            Answer::Sat(model)
                if lemma
                    .valuations
                    .as_ref()
                    .is_some_and(|known| known.len() < MAX_VALUATIONS) =>
            {
                Evaluator::new(model)
            }
            _ => break,
        };
        let valuation = atoms.iter().rfold(0, |higher, &atom| {
            higher << 1 | u64::from(model.holds(terms, atom))
        });
        if let Some(known) = &mut lemma.valuations
            && let Err(place) = known.binary_search(&valuation)
        {
            known.insert(place, valuation);
        }
        if model.holds(terms, behaviour.panics) {
            lemma.may_panic = true;
            continue;
        }
        for (word, returned) in behaviour.results.iter().zip(&mut lemma.results) {
            let value = model.eval(terms, word.bits);
            if model.holds(terms, word.undefined) {
                returned.may_be_undefined = true;
            } else if value > returned.greatest {
                let all_ones = u128::MAX >> value.leading_zeros();
                returned.greatest = limits
                    .iter()
                    .copied()
                    .filter(|&limit| limit >= value)
                    .fold(all_ones, u128::min);
            }
        }
    }
    let mut is_possible = |condition| attempt.ask(&[condition], Some(EFFORT)) != Answer::Unsat;
    (lemma.valuations, lemma.may_panic) = (None, is_possible(behaviour.panics));
    for (word, returned) in behaviour.results.iter().zip(&mut lemma.results) {
        (returned.greatest, returned.may_be_undefined) = (
            u128::MAX >> (128 - returned.width),
            is_possible(word.undefined),
        );
    }
}
