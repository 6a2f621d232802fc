//! Gives each boolean a literal, and each other term a linear form with its unsigned value.

use super::Spent;
use super::clauses::Literal;
use super::simplex::{Sum, combine, times};
use super::theory::Theory;
use ethnum::{I256, U256};
use rustc_hash::FxHashMap;
use veq_terms::value::{mask, signed};
use veq_terms::{Node, Op, Term, Terms};

/// A quotient with up to this many values is a choice among them.
const FEW_VALUES: i128 = 3;
/// Larger factors would soon overflow as rows are combined.
const MAX_FACTOR: i128 = 1 << 12;

/// A sum and a constant, with bounds on their total.
#[derive(Clone)]
struct Form {
    sum: Sum,
    constant: I256,
    least: I256,
    greatest: I256,
}

pub struct Translation<'a> {
    pub theory: Theory,
    /// The terms of which little is known but that they are functions of their operands.
    pub unknown: Vec<Term>,
    terms: &'a Terms,
    literals: FxHashMap<Term, Literal>,
    forms: FxHashMap<Term, Form>,
    gates: FxHashMap<[Literal; 3], Literal>,
    flags: FxHashMap<(Literal, I256), Form>,
    quotients: FxHashMap<(Sum, I256, I256), Form>,
    /// The bounds of the variables that are no sums.
    ranges: FxHashMap<usize, (I256, I256)>,
}

fn power(exponent: u32) -> I256 {
    I256::ONE << exponent
}

impl Form {
    fn constant(value: I256) -> Form {
        Form {
            sum: Vec::new(),
            constant: value,
            least: value,
            greatest: value,
        }
    }

    /// `self + factor × other`.
    fn plus(&self, factor: I256, other: &Form) -> Result<Form, Spent> {
        let small = if other.sum.is_empty() {
            0
        } else {
            i128::try_from(factor).map_err(|_| Spent)?
        };
        let add = |own: I256, other: I256| {
            let total = other
                .checked_mul(factor)
                .and_then(|product| own.checked_add(product));
            total
                .filter(|total| total.unsigned_abs().leading_zeros() > 32)
                .ok_or(Spent)
        };
        let (low, high) = if factor < 0 {
            (other.greatest, other.least)
        } else {
            (other.least, other.greatest)
        };
        Ok(Form {
            sum: combine(1, &self.sum, small, &other.sum)?,
            constant: add(self.constant, other.constant)?,
            least: add(self.least, low)?,
            greatest: add(self.greatest, high)?,
        })
    }

    fn minus(&self, other: &Form) -> Result<Form, Spent> {
        self.plus(I256::MINUS_ONE, other)
    }

    fn times(&self, factor: I256) -> Result<Form, Spent> {
        Form::constant(I256::ZERO).plus(factor, self)
    }

    /// The same form, of which more is known.
    fn within(self, least: I256, greatest: I256) -> Form {
        Form {
            least: self.least.max(least),
            greatest: self.greatest.min(greatest),
            ..self
        }
    }
}

impl<'a> Translation<'a> {
    pub fn new(terms: &'a Terms, conflicts: u64) -> Self {
        Translation {
            theory: Theory::new(conflicts),
            unknown: Vec::new(),
            terms,
            literals: FxHashMap::default(),
            forms: FxHashMap::default(),
            gates: FxHashMap::default(),
            flags: FxHashMap::default(),
            quotients: FxHashMap::default(),
            ranges: FxHashMap::default(),
        }
    }

    /// Translates a term, after its operands.
    pub fn add(&mut self, term: Term) -> Result<(), Spent> {
        if self.terms.width(term) == 1 {
            let literal = self.boolean(term)?;
            self.literals.insert(term, literal);
            return Ok(());
        }
        let facts = self.terms.facts(term);
        let (least, greatest) = (facts.min.as_i256(), facts.max.as_i256());
        let form = match self.number(term) {
            Ok(form) => form.within(least, greatest),
            Err(Spent) => {
                let form = self.variable(least, greatest, I256::ONE);
                self.unknown
                    .extend((!matches!(self.terms.node(term), Node::Var(_))).then_some(term));
                self.relate(term, &form)?;
                form
            }
        };
        self.forms.insert(term, form);
        Ok(())
    }

    pub fn literal(&self, term: Term) -> Literal {
        (self.literals.get(&term).copied()).unwrap_or(Literal::TRUE.with(term == Term::TRUE))
    }

    /// A term's value in the model that stands.
    pub fn evaluate(&self, term: Term) -> U256 {
        let Some(form) = self.forms.get(&term) else {
            let truth = || U256::from(self.theory.clauses.value(self.literal(term)) == Some(true));
            return self.terms.as_wide_const(term).unwrap_or_else(truth);
        };
        let add = |total: I256, &(variable, factor): &(usize, i128)| {
            let (value, denominator) = self.theory.simplex.value(variable);
            let value = if denominator == 1 {
                value
            } else {
                value / denominator
            };
            total.wrapping_add(times(value, factor).unwrap_or_default())
        };
        form.sum.iter().fold(form.constant, add).as_u256()
    }

    /// Says that the last of two lists of terms are equal if the others are.
    pub fn link(&mut self, a: &[Term], b: &[Term]) -> Result<(), Spent> {
        let mut pairs = Vec::new();
        for (&a, &b) in a.iter().zip(b) {
            pairs.push([self.form(a)?, self.form(b)?]);
        }
        self.imply(&pairs)
    }

    /// Says what a term is where its operands have some values.
    pub fn correct(
        &mut self,
        term: Term,
        operands: &[(Term, U256)],
        result: U256,
    ) -> Result<(), Spent> {
        let mut pairs = Vec::new();
        for &(term, value) in operands.iter().chain([&(term, result)]) {
            pairs.push([self.form(term)?, Form::constant(value.as_i256())]);
        }
        self.imply(&pairs)
    }

    /// Requires the last pair to be equal if the others are.
    fn imply(&mut self, pairs: &[[Form; 2]]) -> Result<(), Spent> {
        let ([a, b], premises) = pairs.split_last().ok_or(Spent)?;
        let mut clause = Vec::new();
        for [a, b] in premises {
            clause.extend([!self.at_most(a, b)?, !self.at_most(b, a)?]);
        }
        self.equate_unless(&clause, a, b)
    }

    fn boolean(&mut self, term: Term) -> Result<Literal, Spent> {
        let node = self.terms.node(term);
        Ok(match node {
            Node::Not(a) => !self.literal(a),
            Node::Binary(Op::And, a, b) => {
                self.choose(self.literal(a), self.literal(b), Literal::FALSE)
            }
            Node::Binary(Op::Xor, a, b) => {
                self.choose(self.literal(a), !self.literal(b), self.literal(b))
            }
            Node::Ite(c, a, b) => self.choose(self.literal(c), self.literal(a), self.literal(b)),
            Node::Binary(Op::Eq, a, b) => {
                let (a, b) = (self.form(a)?, self.form(b)?);
                let (below, above) = (self.at_most(&a, &b)?, self.at_most(&b, &a)?);
                self.choose(below, above, Literal::FALSE)
            }
            Node::Binary(Op::Ult, a, b) => {
                let (a, b) = (self.form(a)?, self.form(b)?);
                !self.at_most(&b, &a)?
            }
            Node::Binary(Op::Slt, a, b) => {
                let (a, b) = (self.signed(a)?, self.signed(b)?);
                !self.at_most(&b, &a)?
            }
            Node::Extract(source, low, _) => {
                let source = self.form(source)?;
                let below = self.remainder(&source, power(low + 1))?;
                self.at_most(&Form::constant(power(low)), &below)?
            }
            _ => {
                self.unknown
                    .extend((!matches!(node, Node::Var(_))).then_some(term));
                self.theory.clauses.fresh()
            }
        })
    }

    /// Fails if the term is not linear, having added only what defines new variables.
    fn number(&mut self, term: Term) -> Result<Form, Spent> {
        let (terms, width) = (self.terms, self.terms.width(term));
        let constant = |term| terms.as_wide_const(term).ok_or(Spent);
        let total = match terms.node(term) {
            Node::Not(a) => return Form::constant(power(width) - 1).minus(&self.form(a)?),
            Node::Concat(high, low) => {
                return self
                    .form(low)?
                    .plus(power(terms.width(low)), &self.form(high)?);
            }
            Node::Ite(condition, a, b) => {
                let (a, b) = (self.form(a)?, self.form(b)?);
                return self.select(self.literal(condition), &a, &b);
            }
            Node::Binary(op @ (Op::Udiv | Op::Urem), a, b) if constant(b)? != 0 => {
                let (a, divisor) = (self.form(a)?, constant(b)?.as_i256());
                return if op == Op::Udiv {
                    self.quotient(&a, divisor)
                } else {
                    self.remainder(&a, divisor)
                };
            }
            Node::Binary(Op::And, a, b) => {
                let (a, mask) = (self.form(a)?, constant(b)?);
                let (low, high) = (mask.trailing_zeros(), 256 - mask.leading_zeros());
                (mask != 0 && mask.count_ones() == high - low)
                    .then_some(())
                    .ok_or(Spent)?;
                let field = self
                    .remainder(&a, power(high))?
                    .minus(&self.remainder(&a, power(low))?);
                return field.map(|field| field.within(I256::ZERO, mask.as_i256()));
            }
            Node::Extract(source, low, _) => {
                let source = self.form(source)?;
                self.quotient(&source, power(low))?
            }
            Node::Sext(source, _) => self.signed(source)?,
            Node::Binary(Op::Add, a, b) if terms.is_const(b) => {
                self.form(a)?.plus(I256::ONE, &self.signed(b)?)?
            }
            // Data that may be anything: a choice for each carry would hide that sums can be reordered.
            Node::Binary(Op::Add, a, b)
                if [a, b]
                    .iter()
                    .all(|&term| terms.facts(term).max == mask(width)) =>
            {
                let total = self.form(a)?.plus(I256::ONE, &self.form(b)?)?;
                let carry = self.free_multiple(&total, power(width))?;
                return total.minus(&carry);
            }
            Node::Binary(Op::Add, a, b) => self.form(a)?.plus(I256::ONE, &self.form(b)?)?,
            Node::Binary(Op::Sub, a, b) => self.form(a)?.minus(&self.form(b)?)?,
            Node::Binary(Op::Mul, a, b) if signed(constant(b)?, width).abs() <= MAX_FACTOR => {
                self.form(a)?.times(signed(constant(b)?, width))?
            }
            _ => return Err(Spent),
        };
        self.remainder(&total, power(width))
    }

    /// Adds the little that is linear about some other operators.
    fn relate(&mut self, term: Term, result: &Form) -> Result<(), Spent> {
        if let Node::Extract(source, low, width) = self.terms.node(term) {
            let (whole, zero) = (self.form(source)?, Form::constant(I256::ZERO));
            let (is_high, is_zero) = (
                self.at_most(&Form::constant(power(low)), &whole)?,
                self.at_most(result, &zero)?,
            );
            let is_top = Literal::TRUE.with(low + width == self.terms.width(source));
            self.theory.require(&[is_high, is_zero]);
            self.theory.require(&[!is_top, !is_high, !is_zero]);
        }
        let Node::Binary(op @ (Op::And | Op::Lshr | Op::Udiv | Op::Urem), a, b) =
            self.terms.node(term)
        else {
            return Ok(());
        };
        let (a, b) = (self.form(a)?, self.form(b)?);
        let is_zero = self.at_most(&b, &Form::constant(I256::ZERO))?;
        let is_within = self.at_most(result, &a)?;
        self.theory.require(&[
            is_within,
            if op == Op::Udiv {
                is_zero
            } else {
                Literal::FALSE
            },
        ]);
        let clause = match op {
            Op::And => vec![self.at_most(result, &b)?],
            Op::Urem => vec![is_zero, !self.at_most(&b, result)?],
            _ => return Ok(()),
        };
        self.theory.require(&clause);
        Ok(())
    }

    fn form(&mut self, term: Term) -> Result<Form, Spent> {
        match (self.forms.get(&term), self.terms.as_wide_const(term)) {
            (Some(form), _) => Ok(form.clone()),
            (None, Some(value)) => Ok(Form::constant(value.as_i256())),
            (None, None) => self.flag(self.literal(term), I256::ONE),
        }
    }

    fn signed(&mut self, term: Term) -> Result<Form, Spent> {
        if let Node::Sext(source, _) = self.terms.node(term) {
            return self.signed(source);
        }
        let (form, half) = (self.form(term)?, power(self.terms.width(term) - 1));
        let excess = self.evident_quotient(&form, half, half * 2)?.ok_or(Spent)?;
        Ok(form.minus(&excess)?.within(-half, half - 1))
    }

    fn remainder(&mut self, form: &Form, divisor: I256) -> Result<Form, Spent> {
        let multiple = match self.evident_quotient(form, divisor, divisor)? {
            Some(multiple) => multiple,
            None => self.free_multiple(form, divisor)?,
        };
        Ok(form.minus(&multiple)?.within(I256::ZERO, divisor - 1))
    }

    /// The quotient, rounded down.
    fn quotient(&mut self, form: &Form, divisor: I256) -> Result<Form, Spent> {
        match self.evident_quotient(form, divisor, I256::ONE)? {
            Some(quotient) => Ok(quotient),
            None if divisor <= MAX_FACTOR => self.rounded(form, divisor, divisor),
            None => Err(Spent),
        }
    }

    /// A form rounded down to a multiple of the divisor, with no choice made in advance.
    fn free_multiple(&mut self, form: &Form, divisor: I256) -> Result<Form, Spent> {
        let scale = if divisor <= MAX_FACTOR {
            divisor
        } else {
            I256::ONE
        };
        self.rounded(form, divisor, scale)?.times(scale)
    }

    /// A variable that is that multiple, over `scale`, which divides the divisor.
    fn rounded(&mut self, form: &Form, divisor: I256, scale: I256) -> Result<Form, Spent> {
        let key = (form.sum.clone(), form.constant, divisor);
        if let Some(known) = self.quotients.get(&key) {
            return Ok(known.clone());
        }
        let step = divisor / scale;
        let [least, greatest] =
            [form.least, form.greatest].map(|bound| bound.div_euclid(divisor) * step);
        let result = self.variable(least, greatest, step);
        let rest = form.plus(-scale, &result)?;
        let both = [
            self.at_most(&Form::constant(I256::ZERO), &rest)?,
            !self.at_most(&Form::constant(divisor), &rest)?,
        ];
        both.into_iter()
            .for_each(|literal| self.theory.require(&[literal]));
        Ok(self.quotients.entry(key).or_insert(result).clone())
    }

    /// `scale` times the quotient, if it is exact or has few values.
    fn evident_quotient(
        &mut self,
        form: &Form,
        divisor: I256,
        scale: I256,
    ) -> Result<Option<Form>, Spent> {
        if form.least >= 0 && form.greatest < divisor {
            return Ok(Some(Form::constant(I256::ZERO)));
        }
        let (least, greatest) = (
            form.least.div_euclid(divisor),
            form.greatest.div_euclid(divisor),
        );
        if let Some(exact) = self.exact_quotient(form, divisor) {
            return exact.within(least, greatest).times(scale).map(Some);
        }
        if greatest - least >= FEW_VALUES {
            return Ok(None);
        }
        let (mut result, mut value) = (Form::constant(least).times(scale)?, least);
        while value < greatest {
            value += 1;
            let is_reached = self.at_most(&Form::constant(value * divisor), form)?;
            result = result.plus(I256::ONE, &self.flag(is_reached, scale)?)?;
        }
        Ok(Some(result))
    }

    /// The quotient, if the part of a form that the divisor does not divide cannot change it.
    fn exact_quotient(&self, form: &Form, divisor: I256) -> Option<Form> {
        let (small, mut sum) = (i128::try_from(divisor).ok()?, Vec::new());
        let mut rest = [form.constant; 2];
        for &(variable, factor) in &form.sum {
            if factor % small == 0 {
                sum.push((variable, factor / small));
                continue;
            }
            let (least, greatest) = self.ranges[&variable];
            let ends = if factor > 0 {
                [least, greatest]
            } else {
                [greatest, least]
            };
            for (rest, end) in rest.iter_mut().zip(ends) {
                *rest = rest.checked_add(times(end, factor).ok()?)?;
            }
        }
        let [constant, other] = rest.map(|end| end.div_euclid(divisor));
        (constant == other).then_some(Form {
            sum,
            constant,
            least: I256::MIN,
            greatest: I256::MAX,
        })
    }

    fn select(&mut self, condition: Literal, a: &Form, b: &Form) -> Result<Form, Spent> {
        let (least, greatest) = (a.least.min(b.least), a.greatest.max(b.greatest));
        if a.sum == b.sum {
            let (low, high) = if a.constant < b.constant {
                (a, b)
            } else {
                (b, a)
            };
            let extra = self.flag(
                condition.with(a.constant >= b.constant),
                high.constant - low.constant,
            )?;
            return Ok(Form {
                least,
                greatest,
                ..low.plus(I256::ONE, &extra)?
            });
        }
        let result = self.variable(least, greatest, I256::ONE);
        self.equate_unless(&[!condition], &result, a)?;
        self.equate_unless(&[condition], &result, b)?;
        Ok(result)
    }

    /// A number that is not negative where a condition holds, and 0 elsewhere.
    fn flag(&mut self, condition: Literal, value: I256) -> Result<Form, Spent> {
        if let Some(known) = self.flags.get(&(condition, value)) {
            return Ok(known.clone());
        }
        let result = self.variable(I256::ZERO, value, value);
        self.equate_unless(&[!condition], &result, &Form::constant(value))?;
        self.equate_unless(&[condition], &result, &Form::constant(I256::ZERO))?;
        Ok(self
            .flags
            .entry((condition, value))
            .or_insert(result)
            .clone())
    }

    fn variable(&mut self, least: I256, greatest: I256, step: I256) -> Form {
        let variable = self.theory.variable(least, greatest, step);
        self.ranges.insert(variable, (least, greatest));
        Form {
            sum: vec![(variable, 1)],
            constant: I256::ZERO,
            least,
            greatest,
        }
    }

    fn equate_unless(&mut self, exceptions: &[Literal], a: &Form, b: &Form) -> Result<(), Spent> {
        for (a, b) in [(a, b), (b, a)] {
            let literal = self.at_most(a, b)?;
            self.theory.require(&[exceptions, &[literal]].concat());
        }
        Ok(())
    }

    fn at_most(&mut self, a: &Form, b: &Form) -> Result<Literal, Spent> {
        if a.greatest <= b.least || a.least > b.greatest {
            return Ok(Literal::TRUE.with(a.greatest <= b.least));
        }
        let sum = combine(1, &a.sum, -1, &b.sum)?;
        self.theory.at_most(&sum, b.constant - a.constant)
    }

    /// `then` where a condition holds, and `otherwise` elsewhere.
    fn choose(&mut self, condition: Literal, then: Literal, otherwise: Literal) -> Literal {
        let key = [condition, then, otherwise];
        match key {
            [Literal::TRUE, ..] => return then,
            [_, Literal::TRUE, Literal::FALSE] => return condition,
            _ if condition == Literal::FALSE || then == otherwise => return otherwise,
            _ if self.gates.contains_key(&key) => return self.gates[&key],
            _ => {}
        }
        let result = self.theory.clauses.fresh();
        for (other, arm) in [(!condition, then), (condition, otherwise)] {
            self.theory.require(&[other, !arm, result]);
            self.theory.require(&[other, arm, !result]);
        }
        self.theory.require(&[then, otherwise, !result]);
        self.theory.require(&[!then, !otherwise, result]);
        *self.gates.entry(key).or_insert(result)
    }
}
