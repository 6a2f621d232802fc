//! Drops guesses until the rest hold at first and are kept by every iteration.

use super::invariants::Invariants;
use super::loops::Point;
use super::query::{Query, Round};
use super::solve;
use crate::machine::Machine;
use veq_core::work::Budget;
use veq_solvers::Answer;
use veq_terms::{Evaluator, Relation, Term};

impl Invariants {
    /// Proves what it can of a group and of those inside it. `None` if the budget is spent.
    pub(super) fn establish(
        &mut self,
        machine: &mut Machine,
        group: usize,
        budget: &Budget,
    ) -> Option<()> {
        let depth = self.loops.nests[self.groups[group].owner].len();
        self.allow(group, None);
        self.prune(machine, group, Self::base_case, budget)?;
        loop {
            self.allow(group, None);
            self.groups[group].usable = Some(depth);
            let children = self.children(group);
            for &child in &children {
                self.establish(machine, child, budget)?;
            }
            // What was proved of the inner loops may rest on a claim that has now gone.
            if !self.prune(machine, group, Self::step_case, budget)? || children.is_empty() {
                break;
            }
        }
        if depth == 1 {
            self.condense(machine, group, budget);
        }
        self.allow(group, Some(depth - 1));
        Some(())
    }

    /// Drops the claims that plainly follow from others, for the sake of later questions and of readers.
    fn condense(&mut self, machine: &mut Machine, group: usize, budget: &Budget) {
        (self.children(group).into_iter()).for_each(|child| self.condense(machine, child, budget));
        let (entered, terms) = (
            self.loops.all[self.groups[group].owner].entered,
            &machine.terms,
        );
        let mut rest = std::mem::take(&mut self.groups[group].claims);
        // An equality lets terms be replaced, and says more than the inequalities that follow from it.
        rest.sort_by_cached_key(|claim| {
            let is_equality =
                matches!(terms.as_comparison(claim.term), Some((Relation::Equal, ..)));
            (
                !claim.triggers.is_empty(),
                !is_equality,
                terms.size(&[claim.term]),
            )
        });
        let (mut facts, kept) = (
            [&self.assumed[..], &[entered]].concat(),
            &mut self.groups[group].claims,
        );
        while !rest.is_empty() {
            let all = machine.terms.all(rest.iter().map(|claim| claim.term));
            let conditions = [&facts[..], &[machine.terms.not(all)]].concat();
            let mut model = match solve::as_integers(machine, &conditions, budget) {
                Answer::Unsat => return,
                Answer::Sat(model) => Evaluator::new(model),
                Answer::Unknown(_) => return kept.append(&mut rest),
            };
            let needed = rest
                .iter()
                .position(|claim| !model.holds(&machine.terms, claim.term));
            let claim = rest.remove(needed.unwrap_or(0));
            facts.push(claim.term);
            kept.push(claim);
        }
    }

    fn children(&self, group: usize) -> Vec<usize> {
        let all = 0..self.groups.len();
        all.filter(|&other| self.groups[other].parent == Some(group))
            .collect()
    }

    fn allow(&mut self, group: usize, usable: Option<usize>) {
        self.groups[group].usable = usable;
        (self.children(group).into_iter()).for_each(|child| self.allow(child, usable));
    }

    /// Drops the claims that may fail at the iteration that `case` gives. Says whether any did.
    fn prune(
        &mut self,
        machine: &mut Machine,
        group: usize,
        case: fn(&Self, &mut Query, usize) -> Point,
        budget: &Budget,
    ) -> Option<bool> {
        let before = self.groups[group].claims.len();

        while !self.groups[group].claims.is_empty() {
            let mut query = Query::new(self, machine);
            let point = case(self, &mut query, group);
            let claims = Vec::from_iter(self.groups[group].claims.iter().map(|claim| claim.term));
            let goals = query.claims_at(&self.groups[group], &point, &claims, None);
            let facts = query.close(&goals, &[Round::Plain]);
            let mut holds = solve::sift(machine, &facts, &goals, budget)?.into_iter();
            (self.groups[group].claims).retain(|_| holds.next() == Some(true));
            if self.groups[group].claims.len() == goals.len() {
                break;
            }
        }
        Some(self.groups[group].claims.len() < before)
    }

    /// Sets the scene for the first iteration.
    fn base_case(&self, query: &mut Query, group: usize) -> Point {
        let (group, zero) = (&self.groups[group], query.terms().zero(64));
        let first = self.loops.generic(group.owner).split().0.then(zero);
        query.assume_reached(&first);
        if let Some(alignment) = &group.alignment {
            let follower = alignment.follower_at(&self.loops, query.terms(), &first);
            let start = follower.split().0.then(zero);
            query.assume_reached(&start);
            match alignment.linear() {
                Some((_, shift)) => query.assume_steps(&start, shift),
                None => query.assume_outright(&follower),
            }
        }
        first
    }

    /// Sets the scene for any iteration that has a successor, and gives that.
    fn step_case(&self, query: &mut Query, group: usize) -> Point {
        let group = &self.groups[group];
        let point = self.loops.generic(group.owner);
        query.assume_steps(&point, 1);
        let (terms, number) = (query.terms(), point.split().1);
        let greatest = self.loops.greatest_count(terms, group.owner);
        let (is_below, next): (Term, _) = (terms.ne(number, greatest), point.advanced(terms, 1));
        query.assume(is_below);
        if let Some(alignment) = &group.alignment {
            let [now, then] =
                [&point, &next].map(|at| alignment.follower_at(&self.loops, query.terms(), at));
            match alignment.linear() {
                Some((span, _)) => query.assume_steps(&now, span),
                None => query.assume_outright(&then),
            }
        }
        next
    }
}
