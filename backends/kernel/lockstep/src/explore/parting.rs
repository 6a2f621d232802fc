//! Where an attempt failed, for the next attempt and for people. No proof rests on this.

use crate::Obstacle;
use crate::facts::Facts;
use crate::machine::Machine;
use crate::pair::Pair;
use crate::stop::{Event, Stop};
use crate::thread::{Frame, Source};
use std::cell::Cell;
use veq_mir::{Spot, Type};
use veq_terms::Term;

/// How many of a path's last branches are named.
const MOST_CONDITIONS: usize = 3;
const LONGEST_CONDITION: usize = 60;

#[derive(Default)]
pub struct Parting {
    pub reason: String,
    spots: Option<Box<[Spot; 2]>>,
    pub is_unowned: bool,
    /// Whether a side was in one of its own functions that only the policy had it look into.
    pub is_astray: bool,
    /// The calls that the sides had stopped at.
    pub events: Vec<Event>,
    /// The calls of std that were being looked into where a side could not go on, innermost first.
    pub entered: Vec<Type>,
    facts: Box<Facts>,
}

impl Parting {
    pub fn new(stop: &Stop) -> Parting {
        Parting {
            reason: match stop {
                Stop::Unsupported(what) => format!("it does not model {what}"),
                Stop::Parted(how) => (*how).into(),
                _ => "it loses track of a reference".into(),
            },
            is_unowned: matches!(stop, Stop::Unowned),
            ..Parting::default()
        }
    }

    pub fn on(machine: &Machine, pair: &Pair, stop: &Stop) -> Parting {
        let mut parting = Parting::new(stop);
        let [old, new] = &pair.threads;
        parting.spots = old.spot.zip(new.spot).map(|it| Box::new(it.into()));
        *parting.facts = pair.facts.clone();
        if let Some(doubt) = machine.doubt.filter(|it| *it != Term::TRUE) {
            parting.facts.branch(&machine.algebra.terms, doubt);
        }
        let is_own = |frame: &&Frame| matches!(frame.instance.source, Source::Side(_));
        for (thread, stop) in pair.threads.iter().zip(&pair.stops) {
            let mut callees = thread
                .frames
                .iter()
                .filter(is_own)
                .flat_map(|it| &it.callee);
            parting.is_astray |= callees.any(|it| machine.policy.expanded.contains(it.name()));
            match stop {
                Some(Stop::Event(event)) => parting.events.push(event.clone()),
                Some(Stop::Unsupported(_) | Stop::Unowned) => {
                    let library = thread.frames.iter().rev().take_while(|it| !is_own(it));
                    (parting.entered).extend(library.filter_map(|it| it.callee.clone()));
                }
                _ => {}
            }
        }
        parting
    }

    pub fn describe(&self, machine: &mut Machine) -> Obstacle {
        let terms = &machine.algebra.terms;
        let name = |term| name(machine, term);
        let texts = self.facts.branches().iter().rev().filter_map(|fact| {
            let is_named = Cell::new(true);
            let text = terms.show(*fact, &|term| {
                let found = name(term);
                is_named.set(is_named.get() && found.is_some());
                found
            });
            is_named.get().then_some(text)
        });
        let texts = texts.filter(|it| it.len() <= LONGEST_CONDITION);
        let mut conditions = Vec::from_iter(texts.take(MOST_CONDITIONS));
        conditions.reverse();

        let all = terms.subterms(self.facts.branches(), |_| false).into_iter();
        let is_number = |it: &Term| matches!(terms.label(*it), Some("bits" | "length"));
        let inputs = Vec::from_iter(all.filter(is_number).filter(|it| name(*it).is_some()));
        Obstacle {
            reason: self.reason.clone(),
            spots: self.spots.as_deref().copied(),
            conditions,
            hints: machine.oracle.example(terms, &self.facts, &inputs),
        }
    }
}

/// An argument, or a part of one, as the source would write it.
fn name(machine: &Machine, term: Term) -> Option<String> {
    if let Some((_, name)) = machine.arguments.iter().find(|it| it.0 == term) {
        return Some((*name).into());
    }
    let terms = &machine.algebra.terms;
    let (label, parts) = (terms.label(term)?, terms.arguments(term));
    let whole = name(machine, *parts.first()?)?;
    match (label, parts) {
        ("bits" | "target" | "contents", _) => Some(whole),
        ("length", _) => Some(format!("{whole}.len()")),
        ("discriminant", _) => Some(format!("discriminant({whole})")),
        ("select", [_, index]) => Some(format!("{whole}[{}]", terms.as_const(*index)?)),
        _ => Some(format!("{whole}.{}", label.strip_prefix("field ")?)),
    }
}
