//! Searches for integers that meet clauses of linear inequalities.

use super::Spent;
use super::clauses::{Clauses, Literal};
use super::simplex::{Conflict, Simplex, Sum, combine, times};
use crate::Limit;
use ethnum::I256;
use num_integer::Integer;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::mem::take;
use veq_core::work::prover::Unit;

/// The most splits on a value that its variable cannot have.
const MAX_SPLITS: usize = 120;
/// The conflicts between two restarts.
const PERIOD: u64 = 128;

pub struct Theory {
    pub clauses: Clauses,
    pub simplex: Simplex,
    /// For a boolean variable: the integer that it says is at most a constant.
    meanings: FxHashMap<usize, (usize, I256)>,
    /// The reverse of that.
    atoms: BTreeMap<(usize, I256), Literal>,
    /// The integer that equals each sum, and the reverse.
    names: FxHashMap<Sum, usize>,
    sums: FxHashMap<usize, Sum>,
    /// What some integers are multiples of.
    steps: FxHashMap<usize, I256>,
    /// How much of the trail the simplex has been told.
    told: usize,
    conflicts_left: u64,
    splits: usize,
}

impl Theory {
    pub fn new(conflicts: u64) -> Theory {
        Theory {
            clauses: Clauses::new(),
            simplex: Simplex::default(),
            meanings: FxHashMap::default(),
            atoms: BTreeMap::new(),
            names: FxHashMap::default(),
            sums: FxHashMap::default(),
            steps: FxHashMap::default(),
            told: 0,
            conflicts_left: conflicts,
            splits: 0,
        }
    }

    /// A multiple of `step` between two others.
    pub fn variable(&mut self, least: I256, greatest: I256, step: I256) -> usize {
        let variable = self.simplex.variable(least, greatest);
        self.steps.extend((step > 1).then_some((variable, step)));
        variable
    }

    /// Adds a clause, and so forgets the model.
    pub fn require(&mut self, clause: &[Literal]) {
        self.restart();
        self.clauses.add(clause);
    }

    /// The literal for `sum <= limit`.
    pub fn at_most(&mut self, sum: &[(usize, i128)], limit: I256) -> Result<Literal, Spent> {
        let Some(&(first, sign)) = sum.first() else {
            return Ok(Literal::TRUE.with(limit >= 0));
        };
        let divisor = sum.iter().fold(0, |all: i128, entry| all.gcd(&entry.1));
        let limit = if divisor == 1 {
            limit
        } else {
            limit.div_euclid(divisor.into())
        };
        let limit = if sign > 0 { limit } else { -limit - 1 };
        let sum = Sum::from_iter(
            sum.iter()
                .map(|&(variable, factor)| (variable, factor / divisor * sign.signum())),
        );
        let variable = match self.names.get(&sum) {
            _ if sum.len() == 1 => first,
            Some(&variable) => variable,
            None => {
                let variable = self.simplex.define(&sum)?;
                let mut step = I256::ZERO;
                for &(other, factor) in &sum {
                    step = gcd(step, times(self.step(other), factor)?.abs());
                }
                self.steps.extend((step > 1).then_some((variable, step)));
                self.sums.insert(variable, sum.clone());
                *self.names.entry(sum).or_insert(variable)
            }
        };
        let excess = self
            .steps
            .get(&variable)
            .map_or(I256::ZERO, |&step| limit.rem_euclid(step));
        Ok(self.atom(variable, limit - excess).with(sign > 0))
    }

    /// Whether there is a model, which then stands.
    pub fn solve(&mut self, limit: &Limit) -> Result<bool, Spent> {
        let outcome = self.search(limit);
        self.count_work(limit);
        outcome
    }

    fn count_work(&mut self, limit: &Limit) {
        limit.count(Unit::IntegerLiteral, take(&mut self.clauses.uncounted));
        limit.count(Unit::SimplexEntry, take(&mut self.simplex.uncounted));
    }

    fn search(&mut self, limit: &Limit) -> Result<bool, Spent> {
        while !self.clauses.is_refuted {
            self.count_work(limit);
            limit.check().map_err(|_| Spent)?;
            if let Some(conflict) = self.propagate()? {
                let standing = self.clauses.learn(conflict);
                self.undo(standing);
                self.conflicts_left = self.conflicts_left.checked_sub(1).ok_or(Spent)?;
                if self.conflicts_left.is_multiple_of(PERIOD) {
                    self.restart();
                }
            } else if let Some(literal) = self.clauses.undecided() {
                // What is already true of the integers costs no pivot.
                let literal = match self.meanings.get(&literal.variable()) {
                    Some(&(variable, limit)) => literal.with(
                        literal.is_positive() != self.simplex.exceeds(variable, true, limit)?,
                    ),
                    None => literal,
                };
                self.clauses.decide(literal);
            } else if !self.split()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn propagate(&mut self) -> Result<Conflict, Spent> {
        if let Err(conflict) = self.clauses.propagate() {
            return Ok(Some(conflict));
        }
        while let Some(&literal) = self.clauses.trail.get(self.told) {
            if let Some(&(variable, limit)) = self.meanings.get(&literal.variable()) {
                let is_upper = literal.is_positive();
                let limit = if is_upper {
                    limit
                } else {
                    limit + self.step(variable)
                };
                if let Some(conflict) = self
                    .simplex
                    .bound(variable, is_upper, limit, literal, self.told)?
                {
                    return Ok(Some(conflict));
                }
            }
            self.told += 1;
        }
        self.simplex.check()
    }

    /// If some variable is between two of its values, makes an atom that either way rules that out.
    fn split(&mut self) -> Result<bool, Spent> {
        let is_between = |&variable: &usize| {
            let (value, denominator) = self.simplex.value(variable);
            let is_whole = |divisor: I256| divisor == 1 || value % divisor == 0;
            !self.sums.contains_key(&variable)
                && !times(self.step(variable), denominator).is_ok_and(is_whole)
        };
        let Some(variable) = (0..self.simplex.len()).find(is_between) else {
            return Ok(false);
        };

        self.splits += 1;
        let row = self
            .simplex
            .row(variable)
            .filter(|_| self.splits <= MAX_SPLITS)
            .ok_or(Spent)?;
        // Less the whole part of its row it is still between two values, and cannot slide along with others.
        let (mut sum, mut floor) = (
            vec![(variable, 1)],
            self.simplex
                .value(variable)
                .0
                .div_euclid(row.denominator.into()),
        );
        for &(other, factor) in row.sum.iter().filter(|_| !self.splits.is_multiple_of(4)) {
            let whole = factor / row.denominator;
            if times(self.step(other), whole)? % self.step(variable) != 0 {
                continue;
            }
            let single = vec![(other, 1)];
            sum = combine(1, &sum, -whole, self.sums.get(&other).unwrap_or(&single))?;
            floor = floor
                .checked_sub(times(self.simplex.value(other).0, whole)?)
                .ok_or(Spent)?;
        }
        self.at_most(&sum, floor).map(|_| true)
    }

    fn atom(&mut self, variable: usize, limit: I256) -> Literal {
        let key = (variable, limit);
        if let Some(&literal) = self.atoms.get(&key) {
            return literal;
        }
        let literal = self.clauses.fresh();
        let neighbours = [
            self.atoms.range(..key).next_back(),
            self.atoms.range(key..).next(),
        ];
        let [below, above] = neighbours.map(|entry| {
            entry
                .filter(|(other, _)| other.0 == variable)
                .map(|(_, &it)| it)
        });
        self.require(&[!below.unwrap_or(Literal::FALSE), literal]);
        self.require(&[!literal, above.unwrap_or(Literal::TRUE)]);
        self.meanings.insert(literal.variable(), key);
        *self.atoms.entry(key).or_insert(literal)
    }

    fn step(&self, variable: usize) -> I256 {
        self.steps.get(&variable).copied().unwrap_or(I256::ONE)
    }

    fn restart(&mut self) {
        let standing = self.clauses.backtrack(0);
        self.undo(standing);
    }

    fn undo(&mut self, standing: usize) {
        self.told = self.told.min(standing);
        self.simplex.undo(standing);
    }
}

fn gcd(a: I256, b: I256) -> I256 {
    if b == 0 { a } else { gcd(b, a % b) }
}
