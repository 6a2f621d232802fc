//! When two values, one of each side, are the same to all other code.

use crate::machine::Machine;
use crate::machine::places::Target;
use crate::pair::Pair;
use crate::stop::{Flow, unsupported};
use crate::value::{Address, Location, Record, Root, SlotId, Step, Value};
use std::collections::BTreeSet;
use std::rc::Rc;
use veq_terms::Term;

/// How deeply a value may lie behind references.
const DEEPEST: usize = 64;

/// Gathers the conditions under which values agree.
pub struct Comparison<'c, 'a> {
    machine: &'c mut Machine<'a>,
    pair: &'c mut Pair<'a>,
    conditions: Vec<Term>,
    /// The private places that whoever gets the values can write.
    pub lent: Vec<[Rc<Location>; 2]>,
    /// The slots whose addresses it gets.
    pub seen: Vec<[SlotId; 2]>,
    /// Whether the values at hand are behind a `&`.
    is_frozen: bool,
    depth: usize,
}

impl<'c, 'a> Comparison<'c, 'a> {
    pub fn new(machine: &'c mut Machine<'a>, pair: &'c mut Pair<'a>) -> Self {
        Comparison {
            machine,
            pair,
            conditions: Vec::new(),
            lent: Vec::new(),
            seen: Vec::new(),
            is_frozen: false,
            depth: 0,
        }
    }

    /// Whether all that has been compared agrees on this path.
    pub fn holds(&mut self) -> bool {
        let conditions = std::mem::take(&mut self.conditions);
        let all = self.machine.algebra.terms.all(conditions);
        let holds = self.machine.implies(&self.pair.facts, all);
        self.machine.doubt = (!holds).then(|| self.machine.algebra.terms.not(all));
        holds
    }

    pub fn heaps(&mut self) {
        let [old, new] = &self.pair.threads;
        self.terms(old.heap, new.heap);
    }

    /// What the `&mut` arguments point to.
    pub fn arguments(&mut self) -> Flow<()> {
        for local in 0..self.pair.threads[0].frames[0].slots.len() {
            self.slots([SlotId { frame: 0, local }; 2])?;
        }
        Ok(())
    }

    pub fn slots(&mut self, ids: [SlotId; 2]) -> Flow<()> {
        let old = self.pair.runner(self.machine, 0).slot(ids[0])?.clone();
        let new = self.pair.runner(self.machine, 1).slot(ids[1])?.clone();
        self.require(old.is_exposed == new.is_exposed);
        match [&old.value, &new.value] {
            _ if old.is_exposed => Ok(()),
            [old, new] => self.values(old, new),
        }
    }

    fn require(&mut self, holds: bool) {
        if !holds {
            self.conditions.push(Term::FALSE);
        }
    }

    fn terms(&mut self, old: Term, new: Term) {
        let terms = &mut self.machine.algebra.terms;
        let is_comparable = terms.width(old) == terms.width(new);
        let condition = if is_comparable {
            terms.eq(old, new)
        } else {
            Term::FALSE
        };
        self.conditions.push(condition);
    }

    pub fn values(&mut self, old: &Value, new: &Value) -> Flow<()> {
        if self.depth == DEEPEST {
            return unsupported("a value that is nested too deeply");
        }
        self.depth += 1;
        self.unnested_values(old, new)?;
        self.depth -= 1;
        Ok(())
    }

    fn unnested_values(&mut self, old: &Value, new: &Value) -> Flow<()> {
        use Value::*;
        let algebra = &mut self.machine.algebra;
        match (old, new) {
            (Token(old), Token(new)) => self.terms(*old, *new),
            (Scalar(known), Scalar(_) | Token(_)) | (Token(_), Scalar(known)) => {
                let width = algebra.terms.width(*known);
                let [old, new] = [algebra.scalar(old, width)?, algebra.scalar(new, width)?];
                self.terms(old, new);
            }
            (Record(_) | Token(_), Record(_) | Token(_)) => {
                let records = [algebra.record(old)?, algebra.record(new)?];
                self.records(records)?;
            }
            (List(_) | Sequence(_) | Token(_), List(_) | Sequence(_) | Token(_)) => {
                self.sequences(old, new)?;
            }
            (Shared(_), Token(_) | Unique(_)) | (Token(_) | Unique(_), Shared(_))
                if algebra.has_unsafe =>
            {
                self.pointers([old, new])?
            }
            (Shared(_) | Token(_), Shared(_) | Token(_)) => {
                let [old, new] = [algebra.shared(old)?, algebra.shared(new)?];
                self.addresses([old.address, new.address])?;
                let was_frozen = std::mem::replace(&mut self.is_frozen, true);
                self.values(&old.target, &new.target)?;
                self.is_frozen = was_frozen;
            }
            (Unique(_) | Token(_), Unique(_) | Token(_)) => self.pointers([old, new])?,
            _ => self.require(false),
        }
        Ok(())
    }

    fn records(&mut self, records: [Rc<Record>; 2]) -> Flow<()> {
        let [old, new] = &records;
        let whole = records.iter().find(|record| record.base.is_none());
        match (old.base, new.base, whole) {
            (Some(old), Some(new), _) => self.terms(old, new),
            (None, None, _) => {
                if old.variant != new.variant || !old.fields.keys().eq(new.fields.keys()) {
                    self.require(false);
                    return Ok(());
                }
            }
            (Some(token), None, Some(whole)) | (None, Some(token), Some(whole)) => {
                match whole.variant.as_ref().map(|variant| variant.discriminant) {
                    Some(Some(known)) => {
                        let algebra = &mut self.machine.algebra;
                        let unknown = algebra.discriminant(token, algebra.terms.width(known));
                        self.terms(known, unknown);
                    }
                    Some(None) => self.require(false),
                    None => {}
                }
            }
            _ => self.require(false),
        }
        let fields: BTreeSet<_> = match whole {
            Some(whole) => whole.fields.keys().collect(),
            None => old.fields.keys().chain(new.fields.keys()).collect(),
        };
        let [old, new] = records.clone().map(Value::Record);
        for field in fields {
            let algebra = &mut self.machine.algebra;
            let [old, new] = [algebra.field(&old, field)?, algebra.field(&new, field)?];
            self.values(&old, &new)?;
        }
        Ok(())
    }

    fn sequences(&mut self, old: &Value, new: &Value) -> Flow<()> {
        let algebra = &mut self.machine.algebra;
        let lengths = [algebra.length(old)?, algebra.length(new)?];
        self.terms(lengths[0], lengths[1]);
        if let (Value::List(items), _) | (_, Value::List(items)) = (old, new) {
            for index in 0..items.len() as u64 {
                let algebra = &mut self.machine.algebra;
                let index = algebra.word(index);
                let [old, new] = [algebra.element(old, index)?, algebra.element(new, index)?];
                self.values(&old, &new)?;
            }
            return Ok(());
        }
        let algebra = &mut self.machine.algebra;
        let [old, new] = [algebra.sequence(old)?, algebra.sequence(new)?];
        self.terms(old.items, new.items);
        self.terms(old.start, new.start);
        Ok(())
    }

    fn addresses(&mut self, [old, new]: [Address; 2]) -> Flow<()> {
        self.terms(old.base, new.base);
        self.terms(old.start, new.start);
        match (old.slot, new.slot) {
            (Some(old), Some(new)) => self.pair_slots([old, new])?,
            (old, new) => self.require(old == new),
        }
        Ok(())
    }

    /// Where a local lies is open, so two that no other code has seen can be taken to lie alike. From
    /// then on each stands for the other alone.
    fn pair_slots(&mut self, ids: [SlotId; 2]) -> Flow<()> {
        let old = self.pair.runner(self.machine, 0).slot(ids[0])?.address;
        let new = self.pair.runner(self.machine, 1).slot(ids[1])?.address;
        if !self.seen.contains(&ids) {
            self.seen.push(ids);
        }
        match (old, new) {
            (Some(old), Some(new)) => self.terms(old, new),
            (None, None) => {
                let address = Some(self.machine.algebra.fresh());
                for (side, id) in ids.into_iter().enumerate() {
                    self.pair.runner(self.machine, side).slot_mut(id)?.address = address;
                }
            }
            _ => self.require(false),
        }
        Ok(())
    }

    fn pointers(&mut self, values: [&Value; 2]) -> Flow<()> {
        let old = self.settled(0, values[0])?;
        let new = self.settled(1, values[1])?;
        let (Root::Slot(_), Root::Slot(_)) = (old.root, new.root) else {
            let algebra = &mut self.machine.algebra;
            match [algebra.pointer(&old), algebra.pointer(&new)] {
                [Ok(old), Ok(new)] => self.terms(old, new),
                _ => self.require(false),
            }
            return Ok(());
        };
        let is_slice = |it: &Location| matches!(it.steps.last(), Some(Step::Range { .. }));
        self.require(is_slice(&old) == is_slice(&new));
        let locations = [old, new].map(Rc::new);
        let share = |comparison: &mut Self, side: usize| {
            let mut runner = comparison.pair.runner(comparison.machine, side);
            runner.share(Target::Mutable(Location::clone(&locations[side])))
        };
        let [old, new] = [share(self, 0)?, share(self, 1)?];
        self.addresses([old.address, new.address])?;
        self.values(&old.target, &new.target)?;
        if !self.is_frozen {
            self.lent.push(locations);
        }
        Ok(())
    }

    fn settled(&mut self, side: usize, pointer: &Value) -> Flow<Location> {
        let mut location = match pointer {
            Value::Unique(location) => Location::clone(location),
            _ => Location::new(Root::Heap(self.machine.algebra.encode(pointer)?)),
        };
        let runner = self.pair.runner(self.machine, side);
        location.root = runner.settle(location.root)?;
        Ok(location)
    }
}
