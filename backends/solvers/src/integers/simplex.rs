//! The simplex method of Dutertre and de Moura, on rows of integers.
//!
//! A variable that has no row always has an integer value within its bounds.

use super::Spent;
use super::clauses::Literal;
use ethnum::I256;
use num_integer::Integer;
use std::collections::BTreeSet;

/// After this many pivots in one check, Bland's rule ensures that it ends.
const FREE_PIVOTS: usize = 40;

/// Multiples of variables, sorted, with no zero factor.
pub type Sum = Vec<(usize, i128)>;

#[derive(Default)]
pub struct Simplex {
    variables: Vec<Variable>,
    /// The variables with rows that may be out of bounds.
    suspects: BTreeSet<usize>,
    /// The bounds that were replaced: when, whose, which of the two, and what it was.
    trail: Vec<(usize, usize, bool, Option<Bound>)>,
    /// The entries of rows that have been computed and not yet charged for.
    pub uncounted: usize,
}

#[derive(Default)]
struct Variable {
    /// The value, times the row's denominator if there is a row.
    value: I256,
    row: Option<Row>,
    /// The lower and the upper.
    bounds: [Option<Bound>; 2],
    /// The variables whose rows may mention it.
    users: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Bound {
    value: I256,
    reason: Literal,
}

#[derive(Clone)]
pub struct Row {
    /// Always positive.
    pub denominator: i128,
    pub sum: Sum,
}

/// A true clause whose literals are all false.
pub type Conflict = Option<Vec<Literal>>;

pub fn times(value: I256, factor: i128) -> Result<I256, Spent> {
    match factor {
        1 => Ok(value),
        _ if value == 0 => Ok(value),
        _ => value.checked_mul(factor.into()).ok_or(Spent),
    }
}

/// `first × a + second × b`.
pub fn combine(
    first: i128,
    a: &[(usize, i128)],
    second: i128,
    b: &[(usize, i128)],
) -> Result<Sum, Spent> {
    let (mut a, mut b, mut sum) = (
        a.iter().peekable(),
        b.iter().peekable(),
        Vec::with_capacity(a.len() + b.len()),
    );
    while let Some(variable) = a
        .peek()
        .into_iter()
        .chain(b.peek())
        .map(|entry| entry.0)
        .min()
    {
        let [x, y] = [&mut a, &mut b].map(|side| {
            side.next_if(|entry| entry.0 == variable)
                .map_or(0, |entry| entry.1)
        });
        let parts = x.checked_mul(first).zip(y.checked_mul(second));
        let factor = parts
            .and_then(|(x, y)| x.checked_add(y))
            .filter(|&factor| factor != i128::MIN);
        match factor.ok_or(Spent)? {
            0 => {}
            factor => sum.push((variable, factor)),
        }
    }
    Ok(sum)
}

impl Row {
    fn factor(&self, variable: usize) -> Option<i128> {
        let position = self
            .sum
            .binary_search_by_key(&variable, |entry| entry.0)
            .ok()?;
        Some(self.sum[position].1)
    }

    /// The row with a variable that it mentions replaced by that variable's own.
    fn substituted(&self, variable: usize, own: &Row) -> Result<Row, Spent> {
        let factor = self.factor(variable).ok_or(Spent)?;
        let mut sum = combine(own.denominator, &self.sum, factor, &own.sum)?;
        sum.retain(|entry| entry.0 != variable);
        let mut denominator = self.denominator.checked_mul(own.denominator).ok_or(Spent)?;
        let divisor = (sum.iter()).fold(
            denominator,
            |all, entry| if all == 1 { 1 } else { all.gcd(&entry.1) },
        );
        if divisor > 1 {
            sum.iter_mut().for_each(|entry| entry.1 /= divisor);
            denominator /= divisor;
        }
        Ok(Row { denominator, sum })
    }
}

impl Simplex {
    pub fn len(&self) -> usize {
        self.variables.len()
    }

    /// A variable that is always within some bounds.
    pub fn variable(&mut self, least: I256, greatest: I256) -> usize {
        let reason = Literal::TRUE;
        self.variables.push(Variable {
            value: I256::ZERO.clamp(least, greatest),
            bounds: [least, greatest].map(|value| Some(Bound { value, reason })),
            ..Variable::default()
        });
        self.len() - 1
    }

    /// A variable that equals a sum.
    pub fn define(&mut self, sum: &Sum) -> Result<usize, Spent> {
        let mut row = Row {
            denominator: 1,
            sum: sum.clone(),
        };
        for &(variable, _) in sum {
            if let Some(own) = &self.variables[variable].row {
                row = row.substituted(variable, own)?;
            }
        }
        self.variables.push(Variable::default());
        self.set_row(self.len() - 1, row)?;
        Ok(self.len() - 1)
    }

    pub fn row(&self, variable: usize) -> Option<&Row> {
        self.variables[variable].row.as_ref()
    }

    /// A variable's value, as a numerator and a positive denominator.
    pub fn value(&self, variable: usize) -> (I256, i128) {
        (
            self.variables[variable].value,
            self.row(variable).map_or(1, |row| row.denominator),
        )
    }

    /// Whether a variable is above a number, or below it if not `is_upper`.
    pub fn exceeds(&self, variable: usize, is_upper: bool, limit: I256) -> Result<bool, Spent> {
        let (value, denominator) = self.value(variable);
        let limit = times(limit, denominator)?;
        Ok(if is_upper {
            value > limit
        } else {
            value < limit
        })
    }

    /// Bounds a variable, until `time` is undone.
    pub fn bound(
        &mut self,
        variable: usize,
        is_upper: bool,
        value: I256,
        reason: Literal,
        time: usize,
    ) -> Result<Conflict, Spent> {
        let is_beyond = |a: I256, b: I256| if is_upper { a > b } else { a < b };
        let [own, opposite] =
            [is_upper, !is_upper].map(|side| self.variables[variable].bounds[usize::from(side)]);
        if let Some(opposite) = opposite.filter(|opposite| is_beyond(opposite.value, value)) {
            return Ok(Some(vec![!reason, !opposite.reason]));
        }
        if own.is_none_or(|own| is_beyond(own.value, value)) {
            self.trail.push((time, variable, is_upper, own));
            self.variables[variable].bounds[usize::from(is_upper)] = Some(Bound { value, reason });
            match self.row(variable) {
                _ if !self.exceeds(variable, is_upper, value)? => {}
                Some(_) => _ = self.suspects.insert(variable),
                None => self.update(variable, value)?,
            }
        }
        Ok(None)
    }

    /// Drops the bounds from some time on.
    pub fn undo(&mut self, time: usize) {
        while let Some((_, variable, is_upper, bound)) = self.trail.pop_if(|entry| entry.0 >= time)
        {
            self.variables[variable].bounds[usize::from(is_upper)] = bound;
        }
    }

    /// Brings every variable within its bounds, or says why that cannot be.
    pub fn check(&mut self) -> Result<Conflict, Spent> {
        let mut pivots = 0;
        while let Some(&variable) = self.suspects.first() {
            let (Some((is_upper, broken)), Some(row)) =
                (self.broken_bound(variable)?, self.row(variable))
            else {
                self.suspects.pop_first();
                continue;
            };
            // The bound of each other variable that stands in the way.
            let obstacle = |&(other, factor): &(usize, i128)| {
                let other = &self.variables[other];
                other.bounds[usize::from((factor > 0) != is_upper)]
                    .filter(|bound| bound.value == other.value)
            };
            let free = row.sum.iter().filter(|entry| obstacle(entry).is_none());
            let cost = |&&(other, factor): &&(usize, i128)| {
                (pivots < FREE_PIVOTS)
                    .then(|| (factor.unsigned_abs(), self.variables[other].users.len()))
            };
            let Some(&(entering, _)) = free.min_by_key(cost) else {
                let bounds = row.sum.iter().filter_map(obstacle).chain([broken]);
                return Ok(Some(bounds.map(|bound| !bound.reason).collect()));
            };
            self.pivot(variable, entering, broken.value)?;
            pivots += 1;
        }
        Ok(None)
    }

    fn broken_bound(&self, variable: usize) -> Result<Option<(bool, Bound)>, Spent> {
        for (is_upper, bound) in [false, true]
            .into_iter()
            .zip(self.variables[variable].bounds)
        {
            if let Some(bound) = bound
                && self.exceeds(variable, is_upper, bound.value)?
            {
                return Ok(Some((is_upper, bound)));
            }
        }
        Ok(None)
    }

    /// Gives one variable's row to another, and the first a value.
    fn pivot(&mut self, leaving: usize, entering: usize, value: I256) -> Result<(), Spent> {
        let row = self.variables[leaving].row.take().ok_or(Spent)?;
        let factor = row.factor(entering).ok_or(Spent)?;
        let mut sum = combine(
            -factor.signum(),
            &row.sum,
            factor.signum(),
            &[(leaving, row.denominator)],
        )?;
        sum.retain(|entry| entry.0 != entering);
        let own = Row {
            denominator: factor.abs(),
            sum,
        };
        self.variables[leaving].value = value;
        for user in self.users(entering) {
            let row = self.row(user).ok_or(Spent)?.substituted(entering, &own)?;
            self.set_row(user, row)?;
        }
        self.variables[entering].users.clear();
        self.set_row(entering, own)
    }

    fn update(&mut self, variable: usize, value: I256) -> Result<(), Spent> {
        let change = value - std::mem::replace(&mut self.variables[variable].value, value);
        for user in self.users(variable) {
            let factor = self
                .row(user)
                .and_then(|row| row.factor(variable))
                .ok_or(Spent)?;
            let value = &mut self.variables[user].value;
            *value = value.checked_add(times(change, factor)?).ok_or(Spent)?;
            self.suspect(user);
            self.uncounted += 1;
        }
        Ok(())
    }

    /// The variables whose rows mention one, each once.
    fn users(&mut self, variable: usize) -> Vec<usize> {
        let mut users = std::mem::take(&mut self.variables[variable].users);
        users.sort_unstable();
        users.dedup();
        users.retain(|&user| {
            self.row(user)
                .is_some_and(|row| row.factor(variable).is_some())
        });
        self.variables[variable].users.clone_from(&users);
        users
    }

    fn set_row(&mut self, variable: usize, row: Row) -> Result<(), Spent> {
        let (old, mut value) = (self.variables[variable].row.take(), I256::ZERO);
        self.uncounted += row.sum.len();
        for &(other, factor) in &row.sum {
            value = value
                .checked_add(times(self.variables[other].value, factor)?)
                .ok_or(Spent)?;
            if old.as_ref().is_none_or(|old| old.factor(other).is_none()) {
                self.variables[other].users.push(variable);
            }
        }
        (self.variables[variable].value, self.variables[variable].row) = (value, Some(row));
        self.suspect(variable);
        Ok(())
    }

    fn suspect(&mut self, variable: usize) {
        if self.variables[variable].bounds.iter().any(Option::is_some) {
            self.suspects.insert(variable);
        }
    }
}
