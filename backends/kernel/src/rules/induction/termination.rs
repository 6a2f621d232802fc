//! Shows that loops end, or that the sides keep going on the same inputs.

use super::invariants::Invariants;
use super::loops::Loops;
use super::query::{Query, Round};
use super::solve;
use crate::machine::Machine;
use crate::machine::summary::Kind;
use veq_core::Side;
use veq_core::work::Budget;
use veq_solvers::Answer;
use veq_terms::{Term, Terms};

/// The most variables whose differences are tried as measures.
const MAX_PAIRED: usize = 4;

impl Invariants {
    /// Whether a loop's last iteration really is the last.
    pub(super) fn terminates(&self, machine: &mut Machine, id: usize, budget: &Budget) -> bool {
        let goes_on = [self.loops.all[id].entered, self.loops.all[id].continues];
        let facts = Query::new(self, machine).close(&goes_on, &[Round::Plain]);
        solve::attempt(machine, &facts, &goes_on, budget) == Answer::Unsat
            || self.has_measure(machine, id, budget)
    }

    /// The loops of the sides themselves that have not been shown to end.
    pub(super) fn open_loops(&self) -> impl Iterator<Item = usize> {
        (0..self.ends.len()).filter(|&id| !self.ends[id] && !self.loops.all[id].is_clause)
    }

    /// Whether one side goes round a loop 2^64 times just when the other does.
    pub(super) fn end_together(&self, machine: &mut Machine, budget: &Budget) -> bool {
        let (terms, mut endless) = (&mut machine.terms, [Term::FALSE; 2]);
        for summary in self.open_loops().map(|id| &self.loops.all[id]) {
            if terms.width(summary.leaf) < 64 {
                return false;
            }
            let goes_on = terms.and(summary.entered, summary.continues);
            endless[summary.side as usize] = terms.or(endless[summary.side as usize], goes_on);
        }
        let differs = terms.xor(endless[Side::Old as usize], endless[Side::New as usize]);
        self.check(machine, &[differs], budget) == Answer::Unsat
    }

    /// Whether some number that is within the greatest count falls in every iteration.
    fn has_measure(&self, machine: &mut Machine, id: usize, budget: &Budget) -> bool {
        let number = self.loops.generic(id).split().1;
        let point = self.loops.last(id).split().0.then(number);
        let falls = progress(&self.loops, &mut machine.terms, id);
        let mut goals = self.loops.all_at(&mut machine.terms, &point, &falls, &[]);
        let continues = (self.loops).at(&mut machine.terms, &point, self.loops.all[id].continues);
        let mut query = Query::new(self, machine);
        query.assume_reached(&point);
        query.assume(continues);
        let facts = query.close(&goals, &[Round::Plain]);
        while !goals.is_empty()
            && let Some(holds) = solve::sift(machine, &facts, &goals, budget)
        {
            if !holds.contains(&false) {
                return true;
            }
            let mut holds = holds.into_iter();
            goals.retain(|_| holds.next() == Some(true));
        }
        false
    }
}

/// Conditions, of which none can hold in more iterations in a row than the greatest count.
fn progress(loops: &Loops, terms: &mut Terms, id: usize) -> Vec<Term> {
    let variables = loops.all[id].variables.iter().filter(|variable| {
        !matches!(variable.kind, Kind::Array { .. }) && terms.width(variable.current) > 1
    });
    let mut measures = Vec::from_iter(
        variables.map(|variable| [variable.initial, variable.current, variable.next]),
    );
    let paired = measures[..measures.len().min(MAX_PAIRED)].to_vec();
    for (position, a) in paired.iter().enumerate() {
        for b in &paired[..position] {
            if terms.width(a[0]) == terms.width(b[0]) {
                measures.push([0, 1, 2].map(|at| terms.sub(a[at], b[at])));
            }
        }
    }
    let (greatest, mut conditions) = (loops.greatest_count(terms, id), Vec::new());
    for [initial, current, next] in measures {
        // The way from the first value grows, whether the number is signed or not.
        let upwards = [current, next].map(|value| terms.sub(value, initial));
        let downwards = [current, next].map(|value| terms.sub(initial, value));
        for [less, more] in [[current, next], [next, current], upwards, downwards] {
            let width = terms.width(more).max(64);
            let (wide, greatest) = (terms.zext(more, width), terms.zext(greatest, width));
            let both = [terms.ult(less, more), terms.ule(wide, greatest)];
            conditions.push(terms.all(both));
        }
    }
    conditions
}
