//! Answers questions about summaries: as integers, which suits indices, and failing that as bits.

use crate::machine::Machine;
use rustc_hash::{FxHashMap, FxHashSet};
use veq_core::work::Budget;
use veq_solvers::Answer;
use veq_terms::{Evaluator, Relation, Term, Terms};

/// The conflicts for a question as integers.
const INTEGER_EFFORT: u64 = 6_000;
/// The conflicts for a question as bits, before it is taken apart or its products are hidden.
const BRIEF_EFFORT: u64 = 2_000;
/// The conflicts for a question that a proof may do without.
const EFFORT: u64 = 20_000;

/// Whether some conditions can hold together with some facts, if a limited effort shows it.
pub fn attempt(
    machine: &mut Machine,
    facts: &[Term],
    conditions: &[Term],
    budget: &Budget,
) -> Answer {
    let question = question(&mut machine.terms, facts, conditions);
    match as_integers(machine, &question, budget) {
        Answer::Unknown(_) => as_bits(machine, &question, Some(BRIEF_EFFORT), budget),
        answer => answer,
    }
}

/// Conditions that can hold together if some others and some facts can.
pub fn question(terms: &mut Terms, facts: &[Term], conditions: &[Term]) -> Vec<Term> {
    let (facts, conditions) = put_in_equalities(terms, facts, conditions);
    [facts, conditions].concat()
}

/// Says of each goal whether it may follow from the facts. If all may, they do. `None` if the budget
/// is spent.
pub fn sift(
    machine: &mut Machine,
    facts: &[Term],
    goals: &[Term],
    budget: &Budget,
) -> Option<Vec<bool>> {
    let (facts, goals) = put_in_equalities(&mut machine.terms, facts, goals);
    let mut open = Vec::from_iter(goals.iter().copied().filter(|&goal| goal != Term::TRUE));
    // Each method gets the goals that are left, together or one at a time.
    let methods = [
        (None, true),
        (Some(BRIEF_EFFORT / 4), true),
        (None, false),
        (Some(EFFORT), true),
        (Some(EFFORT / 2), false),
    ];
    for (effort, together) in methods {
        let parts = Vec::from_iter(
            open.chunks(if together { usize::MAX } else { 1 })
                .map(<[Term]>::to_vec),
        );
        open.clear();
        for part in parts {
            let all = machine.terms.all(part.iter().copied());
            let conditions = [&facts[..], &[machine.terms.not(all)]].concat();
            let answer = match effort {
                None => as_integers(machine, &conditions, budget),
                Some(_) => as_bits(machine, &conditions, effort, budget),
            };
            match answer {
                Answer::Unsat => {}
                Answer::Sat(model) => {
                    let mut model = Evaluator::new(model);
                    let holds =
                        Vec::from_iter(goals.iter().map(|&goal| model.holds(&machine.terms, goal)));
                    return holds.contains(&false).then_some(holds);
                }
                Answer::Unknown(_) if budget.is_spent() => return None,
                Answer::Unknown(_) => open.extend(part),
            }
        }
    }
    Some(goals.iter().map(|goal| !open.contains(goal)).collect())
}

pub fn as_integers(machine: &mut Machine, conditions: &[Term], budget: &Budget) -> Answer {
    (machine.oracle).decide_as_integers(&machine.terms, conditions, INTEGER_EFFORT, budget)
}

pub fn as_bits(
    machine: &mut Machine,
    conditions: &[Term],
    effort: Option<u64>,
    budget: &Budget,
) -> Answer {
    let (terms, oracle) = (&mut machine.terms, &mut machine.oracle);
    let is_brief = effort.is_some_and(|effort| effort <= BRIEF_EFFORT);
    let Some(opaque) = terms.without_products(conditions).filter(|_| !is_brief) else {
        return oracle.decide(terms, conditions, effort, budget);
    };
    match oracle.decide(terms, conditions, Some(BRIEF_EFFORT), budget) {
        Answer::Unknown(_)
            if oracle.decide(terms, &opaque, Some(EFFORT), budget) == Answer::Unsat =>
        {
            Answer::Unsat
        }
        Answer::Unknown(_) => oracle.decide(terms, conditions, effort, budget),
        answer => answer,
    }
}

/// Replaces each application that a fact equates with another term, so that equal computations
/// become one term.
fn put_in_equalities(terms: &mut Terms, facts: &[Term], others: &[Term]) -> (Vec<Term>, Vec<Term>) {
    let (mut facts, mut others) = (terms.conjuncts(facts), others.to_vec());
    let (mut keys, mut values) = (Vec::new(), Vec::new());
    loop {
        let map = equalities(terms, &facts);
        if map.is_empty() {
            break;
        }
        let mut all = terms.substitute(&[&facts[..], &others, &values].concat(), &map);
        values = all.split_off(facts.len() + others.len());
        others = all.split_off(facts.len());
        facts = terms.conjuncts(&all);
        keys.extend(map.keys());
        values.extend(map.values());
    }
    // Another application of the function may have equal arguments.
    let subterms = terms.subterms(&[&facts[..], &others].concat(), |_| false);
    let names = FxHashSet::from_iter(subterms.iter().filter_map(|&term| terms.label(term)));
    let is_needed =
        |&(key, _): &(Term, Term)| terms.label(key).is_some_and(|name| names.contains(name));
    let kept = Vec::from_iter(keys.into_iter().zip(values).filter(is_needed));
    facts.extend(kept.into_iter().map(|(key, value)| terms.eq(key, value)));
    (facts, others)
}

/// Replacements that the facts justify, of which none has another's key in it.
fn equalities(terms: &Terms, facts: &[Term]) -> FxHashMap<Term, Term> {
    let (mut map, mut used) = (FxHashMap::default(), FxHashSet::default());
    for &fact in facts {
        let Some((Relation::Equal, a, b)) = terms.as_comparison(fact) else {
            continue;
        };
        for (key, value) in [(a.max(b), a.min(b)), (a.min(b), a.max(b))] {
            if terms.arguments(key).is_empty() || used.contains(&key) || map.contains_key(&key) {
                continue;
            }
            let parts = terms.subterms(&[&[value], terms.arguments(key)].concat(), |_| false);
            if parts
                .iter()
                .all(|part| *part != key && !map.contains_key(part))
            {
                map.insert(key, value);
                used.extend(parts);
                break;
            }
        }
    }
    map
}
