//! Answers questions about summaries, with equalities put in and products hidden where that helps.

use crate::machine::Machine;
use rustc_hash::{FxHashMap, FxHashSet};
use veq_core::Budget;
use veq_terms::{Answer, Evaluator, Relation, Term, Terms};

/// The conflicts for a question with its products, before it is asked without them.
const BRIEF_EFFORT: u64 = 3_000;
/// The conflicts for a question that a proof may do without.
const EFFORT: u64 = 30_000;

/// Whether some conditions can hold together with some facts.
pub fn decide(
    machine: &mut Machine,
    facts: &[Term],
    conditions: &[Term],
    budget: &Budget,
) -> Answer {
    let (facts, conditions) = put_in_equalities(&mut machine.terms, facts, conditions);
    ask(machine, &[facts, conditions].concat(), None, budget)
}

/// As [`decide`], with a limited effort.
pub fn attempt(
    machine: &mut Machine,
    facts: &[Term],
    conditions: &[Term],
    budget: &Budget,
) -> Answer {
    let (facts, conditions) = put_in_equalities(&mut machine.terms, facts, conditions);
    ask(machine, &[facts, conditions].concat(), Some(EFFORT), budget)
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
    let mut holds = vec![true; goals.len()];
    let mut pending = vec![(0..goals.len(), EFFORT)];
    // One goal that is too hard must not take the others with it.
    while let Some((part, effort)) = pending.pop() {
        let all = machine.terms.all(goals[part.clone()].iter().copied());
        let conditions = [&facts[..], &[machine.terms.not(all)]].concat();
        match ask(machine, &conditions, Some(effort), budget) {
            Answer::Unsat => {}
            Answer::Sat(model) => {
                let mut model = Evaluator::new(model);
                for (holds, &goal) in holds.iter_mut().zip(&goals) {
                    *holds &= model.holds(&machine.terms, goal);
                }
                return holds.contains(&false).then_some(holds);
            }
            Answer::Unknown(_) if budget.is_spent() => return None,
            Answer::Unknown(_) if part.len() == 1 => holds[part.start] = false,
            Answer::Unknown(_) => pending.extend(part.rev().map(|at| (at..at + 1, EFFORT / 3))),
        }
    }
    Some(holds)
}

fn ask(machine: &mut Machine, conditions: &[Term], effort: Option<u64>, budget: &Budget) -> Answer {
    let start = std::time::Instant::now();
    let answer = ask2(machine, conditions, effort, budget);
    super::debug!(
        "    {} terms: {} in {:?}",
        machine.terms.size(conditions),
        match &answer {
            Answer::Sat(_) => "sat",
            Answer::Unsat => "unsat",
            _ => "unknown",
        },
        start.elapsed()
    );
    answer
}

fn ask2(
    machine: &mut Machine,
    conditions: &[Term],
    effort: Option<u64>,
    budget: &Budget,
) -> Answer {
    let (terms, oracle) = (&mut machine.terms, &mut machine.oracle);
    let Some(opaque) = terms.without_products(conditions) else {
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
