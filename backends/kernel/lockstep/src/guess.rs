//! Guesses a state that includes two others. It needs no trust, as its answer is checked.

use crate::facts::Facts;
use crate::machine::{Effort, Machine};
use crate::value::TOKEN;
use rustc_hash::{FxHashMap, FxHashSet};
use veq_terms::Term;

/// With more numbers that change, no relation between two of them is tried.
const MOST_RELATED: usize = 12;

pub struct Guess {
    pub leaves: Vec<Term>,
    pub variables: Vec<Term>,
    pub facts: Facts,
}

/// A variable, and what it stands for in the earlier state and in the later one.
#[derive(Clone, Copy)]
struct Class {
    variable: Term,
    values: [Term; 2],
}

/// `leaves` has each term of the earlier state beside that of the later one.
pub fn generalise(
    machine: &mut Machine,
    facts: [&Facts; 2],
    earlier_variables: &[Term],
    leaves: &[(Term, Term)],
) -> Guess {
    let mut classes: Vec<Class> = Vec::new();
    let mut general = Vec::new();
    for &(a, b) in leaves {
        if a == b {
            general.push(a);
            continue;
        }
        let class = classes.iter().find(|class| class.values == [a, b]);
        let class = class.copied().or_else(|| {
            let mut alike = classes.iter().copied().filter(|class| class.values[0] == a);
            alike.find(|class| {
                let is_equal = machine.algebra.terms.eq(class.values[1], b);
                machine.implies(facts[1], is_equal)
            })
        });
        let class = class.unwrap_or_else(|| {
            let terms = &mut machine.algebra.terms;
            let class = Class {
                variable: terms.var("any", terms.width(a)),
                values: [a, b],
            };
            classes.push(class);
            class
        });
        general.push(class.variable);
    }

    let mut candidates = Vec::from(facts[0].all());
    candidates.extend(renamed(machine, &classes, facts));
    candidates.extend(relations(machine, &classes, &general));
    let mut seen = FxHashSet::default();
    candidates.retain(|candidate| seen.insert(*candidate));
    for (state, facts) in facts.into_iter().enumerate() {
        let values = FxHashMap::from_iter(classes.iter().map(|it| (it.variable, it.values[state])));
        let instances = machine.algebra.terms.substitute(&candidates, &values);
        let mut instances = instances.into_iter();
        candidates.retain(|_| {
            instances
                .next()
                .is_some_and(|it| machine.seems_to_imply(facts, it))
        });
    }

    let mut variables = Vec::from_iter(classes.iter().map(|class| class.variable));
    variables.extend(earlier_variables.iter().filter(|it| general.contains(it)));
    Guess {
        facts: relevant(machine, &candidates, &general),
        leaves: general,
        variables,
    }
}

/// What each state knows of its values, said of the variables.
fn renamed(machine: &mut Machine, classes: &[Class], facts: [&Facts; 2]) -> Vec<Term> {
    let terms = &mut machine.algebra.terms;
    let mut candidates = Vec::new();
    for (state, facts) in facts.into_iter().enumerate() {
        let named = classes
            .iter()
            .filter(|it| !terms.is_const(it.values[state]));
        let names = FxHashMap::from_iter(named.rev().map(|it| (it.values[state], it.variable)));
        let renamed = terms.substitute(facts.all(), &names);
        let pairs = renamed.into_iter().zip(facts.all());
        candidates.extend(pairs.filter(|(new, old)| new != *old).map(|(new, _)| new));
        // One value may be a function of the others.
        for class in classes {
            let mut others = names.clone();
            others.remove(&class.values[state]);
            let definition = terms.substitute(&[class.values[state]], &others)[0];
            if definition != class.values[state] {
                candidates.push(terms.eq(class.variable, definition));
            }
        }
    }
    candidates
}

/// Counters that move together or against each other, and their bounds.
fn relations(machine: &mut Machine, classes: &[Class], leaves: &[Term]) -> Vec<Term> {
    let terms = &mut machine.algebra.terms;
    // A token is as wide as a `u32`, but is never computed.
    let is_number = |term: Term| {
        let width = terms.width(term);
        width > 1
            && (width != TOKEN || terms.label(term).is_none() || terms.label(term) == Some("bits"))
    };
    let numbers = classes
        .iter()
        .filter(|it| it.values.iter().any(|it| is_number(*it)));
    let numbers = Vec::from_iter(numbers.copied());
    let mut fixed = Vec::from_iter(leaves.iter().copied().filter(|it| !terms.is_const(*it)));
    fixed.sort();
    fixed.dedup();
    let mut candidates = Vec::new();
    if numbers.len() > MOST_RELATED {
        return candidates;
    }
    for (index, a) in numbers.iter().enumerate() {
        let width = terms.width(a.variable);
        for b in &numbers[..index] {
            let narrow = width.min(terms.width(b.variable));
            let [x, x0, y, y0] = [a.variable, a.values[0], b.variable, b.values[0]]
                .map(|term| terms.resize(term, narrow));
            let [difference, first] = [terms.sub(x, y), terms.sub(x0, y0)];
            candidates.push(terms.eq(difference, first));
            let [sum, first] = [terms.add(x, y), terms.add(x0, y0)];
            candidates.push(terms.eq(sum, first));
        }
        if machine.policy.effort == Effort::Bounds {
            let bounds = fixed.iter().copied().chain([a.values[0]]);
            let bounds = Vec::from_iter(bounds.filter(|it| terms.width(*it) == width));
            for bound in bounds {
                candidates.extend([terms.ule(a.variable, bound), terms.ule(bound, a.variable)]);
                candidates.extend([terms.sle(a.variable, bound), terms.sle(bound, a.variable)]);
            }
        }
    }
    candidates
}

/// The facts that say something of the state. Others would only keep paths apart.
fn relevant(machine: &mut Machine, candidates: &[Term], leaves: &[Term]) -> Facts {
    let terms = &machine.algebra.terms;
    let present = FxHashSet::from_iter(terms.variables(leaves));
    let mut facts = Facts::default();
    for &fact in candidates {
        if terms
            .variables(&[fact])
            .iter()
            .all(|it| present.contains(it))
        {
            facts.add(terms, fact);
        }
    }
    facts
}
