//! Guesses about the numbers that one loop changes.

use super::survey::Survey;
use veq_kernel::machine::summary::{Kind, Summary, Variable};
use veq_kernel::rules::induction::{Loops, Role, Summarised};
use veq_terms::{Relation, Term, Terms};

/// The most variables that are related in pairs.
const MAX_PAIRED: usize = 8;
/// What a vector's capacity may exceed twice its length by.
const SPARE_CAPACITY: u128 = 16;

struct Guesser<'a> {
    terms: &'a mut Terms,
    summary: &'a Summary,
    survey: &'a Survey,
    guesses: Vec<Term>,
}

pub fn guess(runs: &mut Summarised, loops: &Loops, survey: &Survey) -> Vec<Term> {
    let (summary, terms) = (&loops.all[survey.id], &mut *runs.terms);
    let (flags, numbers): (Vec<&Variable>, Vec<&Variable>) = (summary.variables.iter())
        .filter(|variable| !matches!(variable.kind, Kind::Array { .. }))
        .filter(|variable| {
            terms.width(variable.current) <= 128 && variable.current != variable.initial
        })
        .partition(|variable| is_flag(terms, variable));
    let mut guesser = Guesser {
        terms,
        summary,
        survey,
        guesses: Vec::new(),
    };
    guesser.comparisons();
    numbers.iter().for_each(|number| guesser.bounds(number));
    for (position, a) in numbers.iter().enumerate().take(MAX_PAIRED) {
        numbers[..position].iter().for_each(|b| guesser.pair(a, b));
    }
    guesser.capacities(&numbers);
    guesser.flags(&flags, &numbers);
    for read in &survey.reads {
        if let Role::List(index) = read.role
            && runs.input.lists[index].is_text
            && loops.has_state(guesser.terms, read.offset, survey.id)
        {
            let guess = runs.input.lists[index].is_boundary(guesser.terms, read.offset);
            guesser.guesses.push(guess);
        }
    }
    guesser.guesses
}

/// Whether a variable is only ever set to constants.
pub fn is_flag(terms: &Terms, variable: &Variable) -> bool {
    let is_fixed = |&value: &Term| {
        value == variable.current || terms.range(value).1 - terms.range(value).0 <= 1
    };
    variable.kind != Kind::Cursor && terms.choices(variable.next).iter().all(is_fixed)
}

/// Whether a flag has its first value, or 0 if that is not known.
pub fn is_unset(terms: &mut Terms, flag: &Variable) -> Term {
    match terms.as_const(flag.initial) {
        Some(_) => terms.eq(flag.current, flag.initial),
        None => terms.is_zero(flag.current),
    }
}

impl Guesser<'_> {
    fn comparisons(&mut self) {
        let is_first = self.terms.is_zero(self.summary.count);
        for &comparison in &self.survey.comparisons {
            let [a, b] = comparison.operands;
            let [below, above] = [(a, b), (b, a)].map(|(a, b)| comparison.less(self.terms, a, b));
            let [at_least, at_most] = [below, above].map(|term| self.terms.not(term));
            self.guesses.extend([at_most, at_least]);
            self.guesses.extend(comparison.outcomes(self.terms));
            // A loop may be entered with its counter past the end.
            if comparison.relation != Relation::Equal {
                self.guesses.push(self.terms.or(is_first, at_most));
            }
        }
        for &limit in &self.survey.limits {
            let guess = self.at_most(self.summary.count, limit);
            self.guesses.push(guess);
        }
    }

    fn bounds(&mut self, number: &Variable) {
        let (current, initial, next) = (number.current, number.initial, number.next);
        let width = self.terms.width(current);

        self.guesses.extend([
            self.terms.ule(initial, current),
            self.terms.ule(current, initial),
        ]);
        let Kind::Scalar(step) = number.kind else {
            return;
        };
        let comparisons = &self.survey.comparisons;
        if comparisons
            .iter()
            .any(|comparison| comparison.relation == Relation::Less)
        {
            self.guesses.extend([
                self.terms.sle(initial, current),
                self.terms.sle(current, initial),
            ]);
        }
        let greatest = self.terms.range(next).1.max(self.terms.range(initial).1);
        let limits = self
            .survey
            .limits
            .iter()
            .copied()
            .chain([self.terms.constant(width, greatest)]);
        for limit in Vec::from_iter(limits.filter(|&limit| self.terms.width(limit) == width)) {
            self.guesses.push(self.terms.ule(current, limit));
        }
        let (risen, fallen) = (
            self.terms.sub(current, initial),
            self.terms.sub(initial, current),
        );
        let four = self.terms.constant(64, 4);
        let far = self.terms.mul(self.summary.count, four);
        for (way, limit) in [
            (risen, self.summary.count),
            (fallen, self.summary.count),
            (risen, far),
        ] {
            let guess = self.at_most(way, limit);
            self.guesses.push(guess);
        }
        let Some(step) = step else {
            return;
        };
        let way = self.way(step);
        self.guesses.push(self.terms.eq(risen, way));
        let zeros = self.terms.as_const(step).map_or(0, u128::trailing_zeros);
        for bits in (1..=zeros.min(4)).filter(|_| zeros < width) {
            let low = self.terms.extract(current, 0, bits);
            self.guesses.push(self.terms.is_zero(low));
        }
    }

    fn pair(&mut self, a: &Variable, b: &Variable) {
        let terms = &mut *self.terms;
        let width = terms.width(a.current);
        if width != terms.width(b.current) || (a.kind == Kind::Cursor && b.kind == Kind::Cursor) {
            return;
        }
        self.guesses.extend([
            terms.ule(a.current, b.current),
            terms.ule(b.current, a.current),
        ]);
        let count = terms.resize(self.summary.count, width);
        for combine in [Terms::add, Terms::sub] {
            let (now, first) = (
                combine(terms, a.current, b.current),
                combine(terms, a.initial, b.initial),
            );
            let expected = [first, terms.add(first, count), terms.sub(first, count)];
            self.guesses
                .extend(expected.map(|expected| terms.eq(now, expected)));
            self.guesses.push(terms.ule(now, first));
        }
    }

    /// How the size of a growing object follows from a capacity, and that from a length.
    fn capacities(&mut self, numbers: &[&Variable]) {
        let terms = &mut *self.terms;
        let words = Vec::from_iter(
            numbers
                .iter()
                .filter(|number| terms.width(number.current) == 64),
        );
        for variable in &self.summary.variables {
            let Kind::Array { unit, size, .. } = variable.kind else {
                continue;
            };
            let grows = words.iter().any(|word| word.current == size);
            for capacity in words
                .iter()
                .filter(|word| grows && word.kind != Kind::Cursor && word.current != size)
            {
                for units in 1..=4 {
                    let element = terms.constant(64, (units * unit) as u128);
                    let bytes = terms.mul(capacity.current, element);
                    self.guesses.push(terms.eq(size, bytes));
                }
                let spare = terms.constant(64, SPARE_CAPACITY);
                let spare = terms.add(capacity.initial, spare);
                for length in words
                    .iter()
                    .filter(|word| ![size, capacity.current].contains(&word.current))
                {
                    let twice = terms.add(length.current, length.current);
                    let most = terms.add(twice, spare);
                    self.guesses.push(terms.ule(capacity.current, most));
                }
            }
        }
    }

    /// The values that flags have, and what each says of the other variables.
    fn flags(&mut self, flags: &[&Variable], numbers: &[&Variable]) {
        let mut tests = vec![self.terms.is_zero(self.summary.count)];
        for number in numbers.iter().filter(|number| number.kind != Kind::Cursor) {
            tests.extend([
                self.terms.eq(number.current, number.initial),
                self.terms.is_zero(number.current),
            ]);
        }
        for flag in flags {
            let (terms, mut known) = (&mut *self.terms, Term::FALSE);
            let values = terms
                .choices(flag.next)
                .into_iter()
                .filter(|&value| value != flag.current);
            let bounds =
                Vec::from_iter(values.flat_map(|value| <[u128; 2]>::from(terms.range(value))));
            let values = Vec::from_iter(
                bounds
                    .into_iter()
                    .map(|value| terms.constant(terms.width(flag.current), value)),
            );
            for value in values.into_iter().chain([flag.initial]) {
                let is_value = terms.eq(flag.current, value);
                known = terms.or(known, is_value);
            }
            let unset = is_unset(terms, flag);
            let set = terms.not(unset);
            self.guesses
                .extend([known, unset, terms.eq(flag.current, flag.initial)]);
            for &test in &tests {
                let negation = terms.not(test);
                let cases = [
                    (set, test),
                    (set, negation),
                    (unset, test),
                    (unset, negation),
                ];
                self.guesses.extend(cases.map(|(a, b)| terms.implies(a, b)));
            }
            tests.push(unset);
            numbers
                .iter()
                .for_each(|number| self.exhaustion(set, number));
        }
    }

    /// An inclusive range sets a flag in place of its last step.
    fn exhaustion(&mut self, is_exhausted: Term, number: &Variable) {
        let (Kind::Scalar(Some(_)), width) = (&number.kind, self.terms.width(number.current))
        else {
            return;
        };
        let terms = &mut *self.terms;
        let risen = terms.sub(number.current, number.initial);
        let [risen, extra, count] =
            [risen, is_exhausted, self.summary.count].map(|term| terms.zext(term, width.max(64)));
        let steps = terms.add(risen, extra);
        self.guesses.push(terms.eq(steps, count));

        for &limit in &self.survey.limits {
            if terms.width(limit) == width {
                let is_last = terms.eq(number.current, limit);
                self.guesses.push(terms.implies(is_exhausted, is_last));
            }
        }
    }

    /// How far the count's number of steps goes.
    fn way(&mut self, step: Term) -> Term {
        let count = self
            .terms
            .resize(self.summary.count, self.terms.width(step));
        self.terms.mul(count, step)
    }

    /// Whether `a <= b`, for any widths.
    fn at_most(&mut self, a: Term, b: Term) -> Term {
        let width = self.terms.width(a).max(self.terms.width(b));
        let [a, b] = [a, b].map(|term| self.terms.zext(term, width));
        self.terms.ule(a, b)
    }
}
