//! The two sides on one path.

use crate::facts::Facts;
use crate::machine::{Machine, Runner};
use crate::stop::{Flow, Stop};
use crate::thread::{Frame, Instance, Slot, Thread};
use crate::value::{Location, Root, SlotId, Step, Value};
use std::rc::Rc;
use veq_mir::Kind;
use veq_terms::Term;

#[derive(Clone)]
pub struct Pair<'a> {
    pub threads: [Thread<'a>; 2],
    /// `None` for a side that can run.
    pub stops: [Option<Stop>; 2],
    pub facts: Facts,
    /// The cuts that the path has come through.
    pub cuts: Vec<usize>,
    /// How many iterations one side has started while the other stood still.
    pub lone_iterations: u32,
}

impl<'a> Pair<'a> {
    /// Both sides at the start of bodies of one signature, with any arguments and any heap.
    pub fn start(machine: &mut Machine<'a>, bodies: [Rc<Instance<'a>>; 2]) -> Flow<Pair<'a>> {
        let mut arguments = Vec::new();
        let mut targets = Vec::new();
        let may_alias = machine.question.has_unsafe && machine.question.sees.pins;
        let Instance { body, bindings, .. } = &*bodies[0];
        let is_root = machine.arguments.is_empty();
        for (local, ty) in (1..).zip(&body.locals[1..=body.parameters]) {
            let ty = ty.substitute(bindings);
            let unknown = machine.algebra.fresh();
            let name = body.names.iter().find(|it| is_root && it.0 == local);
            machine.arguments.extend(name.map(|it| (unknown, &*it.1)));
            let token = Value::Token(unknown);
            // Nothing may write to its target during the call.
            if ty.kind() == (Kind::Reference { mutable: false }) {
                arguments.push(Value::Shared(machine.algebra.frozen(unknown)));
                continue;
            }
            if ty.kind() != (Kind::Reference { mutable: true }) || may_alias {
                arguments.push(token);
                continue;
            }
            let mut location = Location::new(Root::Slot(SlotId {
                frame: 0,
                local: targets.len(),
            }));
            if matches!(ty.arguments()[0].kind(), Kind::Slice | Kind::Str) {
                location.steps.push(Step::Range {
                    start: machine.algebra.word(0),
                    length: machine.algebra.length(&token)?,
                });
            }
            arguments.push(Value::Unique(Rc::new(location)));
            targets.push(Slot {
                address: Some(machine.algebra.fresh()),
                ..Slot::holding(token)
            });
        }
        let heap = machine.algebra.fresh();
        let threads = [0, 1].map(|side| {
            let frame = Frame::new(bodies[side].clone(), arguments.clone());
            let outside = Frame {
                slots: Rc::new(targets.clone()),
                ..frame.clone()
            };
            Thread::new(side, vec![outside, frame], heap)
        });
        Ok(Pair {
            threads,
            stops: [None, None],
            facts: Facts::default(),
            cuts: Vec::new(),
            lone_iterations: 0,
        })
    }

    pub fn runner<'r>(&'r mut self, machine: &'r mut Machine<'a>, side: usize) -> Runner<'r, 'a> {
        Runner {
            machine,
            thread: &mut self.threads[side],
            facts: &mut self.facts,
        }
    }

    /// Whether the new side has followed no raw pointer that the old side has not, nor after more of
    /// its locals had died.
    pub fn are_accesses_covered(&self, machine: &mut Machine<'a>) -> bool {
        let [old, new] = &self.threads;
        new.accesses.iter().all(|access| {
            let allowed = old.accesses.iter().filter(|it| {
                (it.is_write || !access.is_write) && is_subset(&access.deaths, &it.deaths)
            });
            let terms = &mut machine.algebra.terms;
            let cases = Vec::from_iter(allowed.map(|it| terms.eq(it.pointer, access.pointer)));
            let is_among = terms.any(cases);
            machine.implies(&self.facts, is_among)
        })
    }

    /// The same, and whether all that is alive on the old side is on the new. If so, both start anew.
    pub fn settle(&mut self, machine: &mut Machine<'a>) -> bool {
        if !is_subset(&self.threads[1].deaths, &self.threads[0].deaths)
            || !self.are_accesses_covered(machine)
        {
            return false;
        }
        let [old, new] = &mut self.threads;
        old.deaths.retain(|address| !new.deaths.contains(address));
        new.deaths.clear();
        old.accesses.clear();
        new.accesses.clear();
        true
    }
}

fn is_subset(some: &[Term], all: &[Term]) -> bool {
    some.iter().all(|it| all.contains(it))
}
