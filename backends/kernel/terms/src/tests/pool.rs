//! A growing pool of expressions. Each is built as a term and, unsimplified, as a column of
//! reference values, one for each row of inputs.

use super::reference::{CORE, OPERATORS, Operator, Value, power};
use num_bigint::{BigInt, Sign};
use veq_terms::value::{Random, bit, mask, signed};
use veq_terms::{Evaluator, Model, Term, Terms, U256};

pub struct Expression {
    pub term: Term,
    pub width: u32,
    pub column: Vec<BigInt>,
}

pub struct Pool {
    pub terms: Terms,
    pub items: Vec<Expression>,
    pub random: Random,
    pub rows: Vec<Evaluator>,
    /// The widths of the variables, which are the first items.
    pub widths: Vec<u32>,
    /// How each item was made, for a failure's message.
    pub log: Vec<String>,
}

impl Pool {
    /// A row for every input if there are at most 12 bits of them; else 64 rows near the edges.
    pub fn new(widths: &[u32], seed: u64) -> Pool {
        let (mut terms, mut random, total) =
            (Terms::new(), Random(seed), widths.iter().sum::<u32>());
        let variables: Vec<Term> = widths.iter().map(|&width| terms.var("x", width)).collect();
        let rows = (0..if total <= 12 { 1u32 << total } else { 64 }).map(|mut rest| {
            let mut model = Model::new();
            for (&variable, &width) in variables.iter().zip(widths) {
                model.set_wide(
                    variable,
                    if total <= 12 {
                        rest.into()
                    } else {
                        edgy(&mut random, width)
                    },
                );
                rest >>= width.min(12);
            }
            Evaluator::new(model)
        });
        let rows: Vec<Evaluator> = rows.collect();
        let mut pool = Pool {
            terms,
            items: Vec::new(),
            random,
            rows,
            widths: widths.to_vec(),
            log: Vec::new(),
        };
        for (&variable, &width) in variables.iter().zip(widths) {
            let column: Vec<_> = pool
                .rows
                .iter_mut()
                .map(|row| big(row.eval_wide(&pool.terms, variable)))
                .collect();
            pool.push(format!("var {width}"), variable, |_, row| {
                column[row].clone()
            });
        }
        pool
    }

    pub fn constant(&mut self, width: u32, value: U256) -> usize {
        let term = self.terms.wide_constant(width, value);
        self.push(format!("constant {width} {value}"), term, |_, _| big(value))
    }

    pub fn apply(&mut self, operator: &Operator, a: usize, b: usize) -> usize {
        let term = (operator.build)(&mut self.terms, self.items[a].term, self.items[b].term);
        self.push(format!("{} {a} {b}", operator.name), term, |pool, row| {
            (operator.meaning)(pool.value(a, row), pool.value(b, row))
        })
    }

    pub fn ite(&mut self, c: usize, a: usize, b: usize) -> usize {
        let term = self
            .terms
            .ite(self.items[c].term, self.items[a].term, self.items[b].term);
        self.push(format!("ite {c} {a} {b}"), term, |pool, row| {
            pool.value(if pool.value(c, row).0.bit(0) { a } else { b }, row)
                .unsigned()
        })
    }

    pub fn extract(&mut self, a: usize, low: u32, width: u32) -> usize {
        let term = self.terms.extract(self.items[a].term, low, width);
        self.push(format!("extract {a} {low} {width}"), term, |pool, row| {
            pool.value(a, row).0 >> low
        })
    }

    pub fn concat(&mut self, a: usize, b: usize) -> usize {
        let (term, shift) = (
            self.terms.concat(self.items[a].term, self.items[b].term),
            self.items[b].width,
        );
        self.push(format!("concat {a} {b}"), term, |pool, row| {
            (pool.value(a, row).0 << shift) + pool.value(b, row).0
        })
    }

    pub fn zext(&mut self, a: usize, width: u32) -> usize {
        let term = self.terms.zext(self.items[a].term, width);
        self.push(format!("zext {a} {width}"), term, |pool, row| {
            pool.value(a, row).unsigned()
        })
    }

    pub fn sext(&mut self, a: usize, width: u32) -> usize {
        let term = self.terms.sext(self.items[a].term, width);
        self.push(format!("sext {a} {width}"), term, |pool, row| {
            pool.value(a, row).signed()
        })
    }

    fn lookup(&mut self, index: usize, width: u32) -> usize {
        let table: Vec<u128> = (0..self.below(10))
            .map(|_| edgy(&mut self.random, width).as_u128())
            .collect();
        let term = self.terms.lookup(&table, width, self.items[index].term);
        self.push(format!("lookup {table:?} {index}"), term, |pool, row| {
            usize::try_from(pool.value(index, row).0)
                .ok()
                .and_then(|at| table.get(at).copied())
                .unwrap_or(0)
                .into()
        })
    }

    /// Adds a random expression, mostly on recent ones, so that shapes nest and repeat.
    pub fn grow(&mut self) {
        let a = self.pick(None);
        let (width, widest) = (
            self.items[a].width,
            self.widths
                .iter()
                .map(|width| 2 * width)
                .max()
                .unwrap()
                .min(256),
        );
        let (b, other_width) = (
            self.pick(Some(width)),
            self.widths[self.random.word() as usize % self.widths.len()],
        );
        match self.below(20) {
            0..=2 => {
                let condition = self.pick(Some(1));
                self.ite(condition, a, b)
            }
            3 => {
                let [condition, a, b] = [
                    self.pick(Some(1)),
                    self.edgy_constant(width),
                    self.edgy_constant(width),
                ];
                self.ite(condition, a, b)
            }
            4 | 5 => {
                let low = self.below(width) * self.below(2);
                let length = 1 + self.below(width - low);
                self.extract(
                    a,
                    low,
                    if other_width <= width - low {
                        other_width
                    } else {
                        length
                    },
                )
            }
            6 if width > 1 => {
                let seam = 1 + self.below(width - 1);
                let (high, low) = (
                    self.extract(a, seam, width - seam),
                    [a, b][self.below(2) as usize],
                );
                let low = self.extract(low, 0, seam);
                self.concat(high, low)
            }
            7 if width + other_width <= widest => {
                let low = self.pick(Some(other_width));
                self.concat(a, low)
            }
            8 => self.zext(
                a,
                if other_width > width {
                    other_width
                } else {
                    widest
                },
            ),
            9 => self.sext(
                a,
                if other_width > width {
                    other_width
                } else {
                    widest
                },
            ),
            10 if self.below(3) == 0 => self.lookup(a, other_width),
            choice => {
                let among = [OPERATORS.len(), CORE, 10][choice as usize % 3];
                let operator = &OPERATORS[self.below(among as u32) as usize];
                if self.below(2) == 0 {
                    self.apply(operator, a, b)
                } else {
                    self.apply(operator, b, a)
                }
            }
        };
    }

    pub fn below(&mut self, end: u32) -> u32 {
        (self.random.word() % u64::from(end)) as u32
    }

    pub fn pick(&mut self, width: Option<u32>) -> usize {
        let fits = |item: &Expression| {
            width.is_none_or(|width| item.width == width) && !self.terms.is_const(item.term)
        };
        let fitting: Vec<usize> = (0..self.items.len())
            .rev()
            .filter(|&index| fits(&self.items[index]))
            .collect();
        match width {
            Some(width)
                if fitting.is_empty() || self.below(if width == 1 { 16 } else { 4 }) == 0 =>
            {
                self.edgy_constant(width)
            }
            _ => {
                let among = [3, 8, usize::MAX][self.below(3) as usize].min(fitting.len());
                fitting[self.below(among as u32) as usize]
            }
        }
    }

    pub fn roots(&self) -> Vec<Term> {
        self.items.iter().map(|item| item.term).collect()
    }

    /// Substitutes one row for the variables, one at a time, which must fold every item.
    pub fn check_substitution(&mut self) {
        let row = self.below(self.rows.len() as u32) as usize;
        let mut roots = self.roots();
        for item in &self.items[..self.widths.len()] {
            let value = self
                .terms
                .wide_constant(item.width, small(&item.column[row]));
            roots = self.terms.substitute(
                &roots,
                &std::collections::HashMap::from([(item.term, value)]),
            );
        }
        for (item, root) in self.items.iter().zip(roots) {
            assert_eq!(
                self.terms.as_wide_const(root),
                Some(small(&item.column[row])),
                "{:?}",
                self.log
            );
        }
    }

    pub fn edgy_constant(&mut self, width: u32) -> usize {
        let value = edgy(&mut self.random, width);
        self.constant(width, value)
    }

    fn value(&self, index: usize, row: usize) -> Value<'_> {
        Value(&self.items[index].column[row], self.items[index].width)
    }

    /// Checks a term's value and facts on every row, and adds it.
    fn push(&mut self, how: String, term: Term, meaning: impl Fn(&Pool, usize) -> BigInt) -> usize {
        self.log.push(format!("{}: {how}", self.items.len()));
        let (width, facts) = (self.terms.width(term), self.terms.facts(term));
        let all = power(width) - 1;
        let column: Vec<BigInt> = (0..self.rows.len())
            .map(|row| meaning(self, row) & &all)
            .collect();
        let (possible, (least, greatest)) = (
            self.terms.possible_values(term, 6),
            self.terms.signed_range(term),
        );
        for (row, expected) in self.rows.iter_mut().zip(&column) {
            let value = small(expected);
            assert_eq!(
                row.eval_wide(&self.terms, term),
                value,
                "{:?} in {:?}",
                row.model(),
                self.log
            );
            let is_admitted = (facts.min..=facts.max).contains(&value)
                && value & (facts.zeros | facts.ones) == facts.ones
                && signed(value, facts.signed_width) == signed(value, width)
                && (least..=greatest).contains(&signed(value, width))
                && possible
                    .as_ref()
                    .is_none_or(|values| values.iter().any(|&listed| value == listed));
            assert!(
                is_admitted,
                "{value} is outside {facts:?} or {possible:?} in {:?}",
                self.log
            );
        }
        self.items.push(Expression {
            term,
            width,
            column,
        });
        self.items.len() - 1
    }
}

/// A value that is often at or beside a boundary.
fn edgy(random: &mut Random, width: u32) -> U256 {
    let noise = random.wide();
    let position = (random.word() % u64::from(width)) as u32;
    let value = match random.word() % 6 {
        0 => U256::from(random.word() % 3),
        1 => U256::ONE << position,
        2 => mask(position),
        3 => U256::from(position),
        4 => (U256::ONE << (width - 1)).wrapping_add(noise & 1),
        _ => noise >> (256 - width),
    };
    (if bit(noise, 7) && bit(noise, 8) {
        !value
    } else {
        value
    }) & mask(width)
}

fn big(value: U256) -> BigInt {
    BigInt::from_bytes_le(Sign::Plus, &value.to_le_bytes())
}

fn small(value: &BigInt) -> U256 {
    value
        .iter_u64_digits()
        .rev()
        .fold(U256::ZERO, |high, digit| high << 64u32 | U256::from(digit))
}
