//! Clauses, a trail of assignments, and learning from conflicts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A boolean variable, or its negation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Literal(u32);

pub struct Clauses {
    /// The literals that are true, in the order of their assignment.
    pub trail: Vec<Literal>,
    /// Whether the clauses contradict each other.
    pub is_refuted: bool,
    /// The assignments that have not yet been charged for.
    pub uncounted: usize,
    /// The first two literals of each are watched.
    clauses: Vec<Vec<Literal>>,
    watches: Vec<Vec<u32>>,
    variables: Vec<Variable>,
    /// Where each decision is on the trail.
    decisions: Vec<usize>,
    propagated: usize,
    /// The variable that was last in a conflict comes first. Some entries are stale.
    queue: BinaryHeap<(u64, Reverse<u32>)>,
    conflicts: u64,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    value: Option<bool>,
    /// Its last value.
    phase: bool,
    level: usize,
    /// The clause that implied it.
    reason: u32,
    last_conflict: u64,
    is_queued: bool,
}

impl Literal {
    pub const TRUE: Literal = Literal(0);
    pub const FALSE: Literal = Literal(1);

    pub fn variable(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    /// Itself if `holds`, and else its negation.
    pub fn with(self, holds: bool) -> Literal {
        Literal(self.0 ^ u32::from(!holds))
    }
}

impl std::ops::Not for Literal {
    type Output = Literal;

    fn not(self) -> Literal {
        self.with(false)
    }
}

impl Clauses {
    pub fn new() -> Clauses {
        let mut clauses = Clauses {
            trail: Vec::new(),
            is_refuted: false,
            uncounted: 0,
            clauses: Vec::new(),
            watches: Vec::new(),
            variables: Vec::new(),
            decisions: Vec::new(),
            propagated: 0,
            queue: BinaryHeap::new(),
            conflicts: 0,
        };
        let truth = clauses.fresh();
        clauses.assign(truth, 0);
        clauses
    }

    pub fn fresh(&mut self) -> Literal {
        let index = self.variables.len();
        self.variables.push(Variable::default());
        self.watches.extend([Vec::new(), Vec::new()]);
        self.enqueue(index);
        Literal(2 * index as u32)
    }

    pub fn value(&self, literal: Literal) -> Option<bool> {
        let value = self.variables[literal.variable()].value?;
        Some(value == literal.is_positive())
    }

    /// Adds a clause. No decision may stand.
    pub fn add(&mut self, literals: &[Literal]) {
        debug_assert!(self.decisions.is_empty());
        let mut open = Vec::from_iter(
            literals
                .iter()
                .copied()
                .filter(|&it| self.value(it) != Some(false)),
        );
        open.sort_unstable();
        open.dedup();
        match open[..] {
            _ if open
                .iter()
                .any(|&literal| self.value(literal) == Some(true)) => {}
            [] => self.is_refuted = true,
            [only] => self.assign(only, 0),
            _ => _ = self.watch(open),
        }
    }

    /// The next variable to decide, as it was last assigned.
    pub fn undecided(&mut self) -> Option<Literal> {
        loop {
            let (_, Reverse(index)) = self.queue.pop()?;
            let variable = &mut self.variables[index as usize];
            variable.is_queued = false;
            if variable.value.is_none() {
                return Some(Literal(2 * index).with(variable.phase));
            }
        }
    }

    pub fn decide(&mut self, literal: Literal) {
        self.decisions.push(self.trail.len());
        self.assign(literal, 0);
    }

    /// Assigns what the clauses imply. Fails with one that is false.
    pub fn propagate(&mut self) -> Result<(), Vec<Literal>> {
        while let Some(&literal) = self.trail.get(self.propagated) {
            self.propagated += 1;
            let mut watchers = std::mem::take(&mut self.watches[(!literal).0 as usize]);
            let mut conflict = None;
            watchers.retain(|&clause| {
                conflict.is_some() || self.visit(clause, !literal, &mut conflict)
            });
            self.watches[(!literal).0 as usize] = watchers;
            if let Some(clause) = conflict {
                return Err(self.clauses[clause as usize].clone());
            }
        }
        Ok(())
    }

    /// Learns from a true clause whose literals are all false, and goes back. Gives the length of
    /// the trail that still stands.
    pub fn learn(&mut self, conflict: Vec<Literal>) -> usize {
        self.conflicts += 1;
        let level_of = |this: &Self, literal: Literal| this.variables[literal.variable()].level;
        let level = conflict
            .iter()
            .map(|&it| level_of(self, it))
            .max()
            .unwrap_or(0);
        if level == 0 {
            self.is_refuted = true;
            return self.trail.len();
        }
        let (mut learned, mut open, mut position) = (vec![Literal::FALSE], 0, self.trail.len());
        let mut clause = conflict;
        loop {
            for &literal in &clause {
                let variable = &mut self.variables[literal.variable()];
                if variable.last_conflict != self.conflicts && variable.level > 0 {
                    (variable.last_conflict, variable.is_queued) = (self.conflicts, false);
                    match variable.level == level {
                        true => open += 1,
                        false => learned.push(literal),
                    }
                }
            }
            let is_met =
                |it: &Literal| self.variables[it.variable()].last_conflict == self.conflicts;
            position =
                (self.trail[..position].iter().rposition(is_met)).expect("a literal is open");
            open -= 1;
            if open == 0 {
                break;
            }
            let reason = self.variables[self.trail[position].variable()].reason;
            clause.clone_from(&self.clauses[reason as usize]);
        }
        learned[0] = !self.trail[position];
        learned[1..].sort_by_key(|&literal| Reverse(level_of(self, literal)));
        let standing = self.backtrack(learned.get(1).map_or(0, |&it| level_of(self, it)));
        let first = learned[0];
        let reason = if learned.len() > 1 {
            self.watch(learned)
        } else {
            0
        };
        self.assign(first, reason);
        standing
    }

    /// Undoes all but the first decisions. Gives the length of the trail.
    pub fn backtrack(&mut self, level: usize) -> usize {
        if let Some(&length) = self.decisions.get(level) {
            for literal in self.trail.split_off(length) {
                self.variables[literal.variable()].value = None;
                self.enqueue(literal.variable());
            }
            self.decisions.truncate(level);
            self.propagated = self.propagated.min(length);
        }
        self.trail.len()
    }

    /// Says whether a clause goes on watching a literal that has become false.
    fn visit(&mut self, index: u32, false_literal: Literal, conflict: &mut Option<u32>) -> bool {
        let variables = &self.variables;
        let value = |it: Literal| {
            variables[it.variable()]
                .value
                .map(|value| value == it.is_positive())
        };
        let clause = &mut self.clauses[index as usize];
        if clause[0] == false_literal {
            clause.swap(0, 1);
        }
        let first = clause[0];
        if value(first) == Some(true) {
            return true;
        }
        if let Some(other) = (2..clause.len()).find(|&at| value(clause[at]) != Some(false)) {
            clause.swap(1, other);
            self.watches[clause[1].0 as usize].push(index);
            return false;
        }
        match value(first) {
            None => self.assign(first, index),
            Some(_) => *conflict = Some(index),
        }
        true
    }

    fn watch(&mut self, clause: Vec<Literal>) -> u32 {
        let index = self.clauses.len() as u32;
        (clause[..2].iter()).for_each(|literal| self.watches[literal.0 as usize].push(index));
        self.clauses.push(clause);
        index
    }

    fn assign(&mut self, literal: Literal, reason: u32) {
        let variable = &mut self.variables[literal.variable()];
        (variable.value, variable.phase) = (Some(literal.is_positive()), literal.is_positive());
        (variable.level, variable.reason) = (self.decisions.len(), reason);
        self.trail.push(literal);
        self.uncounted += 1;
    }

    fn enqueue(&mut self, index: usize) {
        let variable = &mut self.variables[index];
        if !std::mem::replace(&mut variable.is_queued, true) {
            self.queue
                .push((variable.last_conflict, Reverse(index as u32)));
        }
    }
}
