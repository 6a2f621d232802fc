//! Rules that keep path conditions small. Each looks at a bounded number of conjuncts.

use super::rule;
use crate::arena::{Node, Op, Term, Terms};
use ethnum::U256;

/// How many conjuncts a rule looks at.
const HORIZON: usize = 24;

impl Terms {
    /// The conjunction of some booleans.
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions
            .into_iter()
            .fold(Term::TRUE, |all, next| self.and(all, next))
    }

    /// The disjunction of some booleans.
    pub fn any(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions
            .into_iter()
            .fold(Term::FALSE, |any, next| self.or(any, next))
    }

    /// Whether `b` holds if `a` does.
    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let not_a = self.not(a);
        self.or(not_a, b)
    }

    /// Finds `(common, x, y)` such that `a` is `common & x` and `b` is `common & y`. Where two
    /// paths join, `x` is a smaller condition than `a` for choosing between their values.
    pub fn split_common(&mut self, a: Term, b: Term) -> (Term, Term, Term) {
        const BOTH: usize = 3;
        let mut open = vec![(a, 1), (b, 2)];
        let mut owned: [Vec<Term>; 4] = Default::default();
        for _ in 0..2 * HORIZON {
            // Opening the newest term first meets a shared conjunct before taking it apart.
            let Some(&(newest, _)) = open.iter().max() else {
                break;
            };
            let mut owners = 0;
            open.retain(|&(term, owner)| {
                owners |= if term == newest { owner } else { 0 };
                term != newest
            });
            match self.node(newest) {
                Node::Binary(Op::And, x, y) if owners != BOTH => {
                    open.extend([(x, owners), (y, owners)])
                }
                _ => owned[owners].push(newest),
            }
        }
        if owned[BOTH].is_empty() {
            return (Term::TRUE, a, b);
        }
        for (term, owner) in open {
            owned[owner].push(term);
        }
        let [_, x, y, common] = owned.map(|conjuncts| self.all(conjuncts.into_iter().rev()));
        (common, x, y)
    }

    /// The value of the boolean `question` wherever `given` holds, if a quick look settles it.
    pub fn decide(&self, given: Term, question: Term) -> Option<bool> {
        if self.is_const(question) {
            return Some(question == Term::TRUE);
        }
        let (atom, positive) = self.literal(question);
        let asked = self.interval(atom);
        let (mut queue, mut end) = ([given; HORIZON], 1);
        for next in 0..HORIZON {
            let (known, holds) = self.literal(*queue[..end].get(next)?);
            if known == atom {
                return Some(holds == positive);
            }
            if let Node::Binary(Op::And, x, y) = self.node(known)
                && holds
                && end + 2 <= HORIZON
            {
                (queue[end], queue[end + 1]) = (y, x);
                end += 2;
            } else if let Some((subject, min, max)) = asked
                && let Some((other, low, high)) = self.interval(known)
                && subject == other
            {
                if holds && min <= low && high <= max {
                    return Some(positive);
                }
                if if holds {
                    high < min || max < low
                } else {
                    low <= min && max <= high
                } {
                    return Some(!positive);
                }
            }
        }
        None
    }

    /// A term without its negation, and whether it had none.
    fn literal(&self, term: Term) -> (Term, bool) {
        match self.node(term) {
            Node::Not(inner) => (inner, false),
            _ => (term, true),
        }
    }

    /// Reads a comparison with a constant as "this term lies within these bounds".
    fn interval(&self, atom: Term) -> Option<(Term, U256, U256)> {
        match self.node(atom) {
            Node::Binary(Op::Eq, x, value) => {
                self.as_wide_const(value).map(|value| (x, value, value))
            }
            Node::Binary(Op::Ult, x, end) => Some((
                x,
                U256::ZERO,
                self.as_wide_const(end)?.checked_sub(U256::ONE)?,
            )),
            _ => None,
        }
    }

    pub(super) fn conjunction_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        for (a, b) in [(a, b), (b, a)] {
            match self.decide(a, b) {
                Some(true) => rule!("and-implied", a),
                Some(false) => rule!("and-contradiction", Term::FALSE),
                None => {}
            }
        }
        for (a, b) in [(a, b), (b, a)] {
            let Node::Not(inner) = self.node(b) else {
                continue;
            };
            let Node::Binary(Op::And, x, y) = self.node(inner) else {
                continue;
            };
            for (x, y) in [(x, y), (y, x)] {
                match self.decide(a, x) {
                    Some(false) => rule!("and-absorb", a),
                    Some(true) => {
                        let not_y = self.not(y);
                        rule!("and-resolve", self.and(a, not_y));
                    }
                    None => {}
                }
            }
        }
        None
    }

    pub(super) fn disjunction_rules(&mut self, a: Term, b: Term) -> Option<Term> {
        if self.is_const(b) {
            rule!("or-constant", if b == Term::TRUE { b } else { a });
        }
        let is_conjunction = |term| matches!(self.node(term), Node::Binary(Op::And, ..));
        if !is_conjunction(a) || !is_conjunction(b) {
            return None;
        }
        let (common, x, y) = self.split_common(a, b);
        if common == Term::TRUE && (x, y) == (a, b) {
            return None;
        }
        let either = self.or_by_and(x, y);
        rule!("or-factor", self.and(common, either))
    }
}
