//! If-then-else and table lookup.

use super::{by, rule};
use crate::arena::{MAX_LEAVES, Node, Op, Term, Terms};
use crate::value::mask;

impl Terms {
    /// `then` where the boolean `condition` holds, and `otherwise` elsewhere.
    #[inline]
    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let width = self.common_width(then, otherwise);
        assert_eq!(self.width(condition), 1, "a condition has width 1");
        if condition == Term::TRUE || then == otherwise {
            return then;
        }
        if condition == Term::FALSE {
            return otherwise;
        }
        let node = Node::Ite(condition, then, otherwise);
        self.rewrite(node, width, |terms| {
            terms.ite_rules(condition, then, otherwise)
        })
    }

    /// `table[index]` cut to `width` bits, or 0 past the end of the table.
    pub fn lookup(&mut self, table: &[u128], width: u32, index: Term) -> Term {
        if self.leaves(index).is_some() {
            let mut read = |terms: &mut Self, leaf| {
                let entry = terms
                    .as_const(leaf)
                    .and_then(|at| table.get(usize::try_from(at).ok()?));
                terms.constant(width, entry.copied().unwrap_or(0))
            };
            return by("lookup-choice", self.map_leaves(index, &mut read));
        }
        let entries = table.iter().map(|entry| entry & mask(width).as_u128());
        let known = self.tables.items.len();
        let table = self.tables.intern(entries.collect());
        if table as usize == known {
            self.side_bytes += size_of_val(&*self.tables[table]) + 64;
        }
        self.intern(Node::Lookup(table, index, width), width)
    }

    /// Replaces each constant in a small tree of choices between constants.
    pub(super) fn map_leaves(
        &mut self,
        tree: Term,
        map: &mut dyn FnMut(&mut Self, Term) -> Term,
    ) -> Term {
        let Node::Ite(condition, a, b) = self.node(tree) else {
            return map(self, tree);
        };
        let (a, b) = (self.map_leaves(a, map), self.map_leaves(b, map));
        self.ite(condition, a, b)
    }

    pub(super) fn push_into_choice(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (left, right) = (self.leaves(a)?, self.leaves(b)?);
        if left == 1 && self.width(a) > 1 {
            rule!(
                "push-right",
                self.map_leaves(b, &mut |terms, leaf| terms.build(op, a, leaf))
            );
        }
        if right == 1 && self.width(a) > 1 {
            rule!(
                "push-left",
                self.map_leaves(a, &mut |terms, leaf| terms.build(op, leaf, b))
            );
        }
        let ((c, x, y), (d, u, v)) = (self.as_ite(a)?, self.as_ite(b)?);
        if c != d || left + right > MAX_LEAVES {
            return None;
        }
        let (then, otherwise) = (self.build(op, x, u), self.build(op, y, v));
        rule!("push-both", self.ite(c, then, otherwise))
    }

    fn ite_rules(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        if let Node::Not(inner) = self.node(condition) {
            rule!("ite-not", self.ite(inner, otherwise, then));
        }
        if let Some((inner, a, b)) = self.as_ite(then)
            && let Some(holds) = self.decide(condition, inner)
        {
            rule!(
                "ite-then-decided",
                self.ite(condition, if holds { a } else { b }, otherwise)
            );
        }
        if let Some((inner, _, b)) = self.as_ite(otherwise)
            && self.decide(inner, condition) == Some(true)
        {
            rule!("ite-else-decided", self.ite(condition, then, b));
        }
        if let Node::Binary(Op::Eq, a, b) = self.node(condition)
            && [(a, b), (b, a)].contains(&(then, otherwise))
        {
            rule!("ite-equal-arms", otherwise);
        }
        if self.width(then) == 1 {
            return self.boolean_ite_rules(condition, then, otherwise);
        }
        if let Some((inner, a, b)) = self.as_ite(then)
            && b == otherwise
        {
            let both = self.and(condition, inner);
            rule!("ite-shared-else", self.ite(both, a, b));
        }
        if let Some((inner, a, b)) = self.as_ite(otherwise)
            && a == then
        {
            let either = self.or(condition, inner);
            rule!("ite-shared-then", self.ite(either, a, b));
        }
        None
    }

    fn boolean_ite_rules(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        if then == Term::TRUE || then == condition {
            rule!("ite-or", self.or(condition, otherwise));
        }
        if otherwise == Term::FALSE || otherwise == condition {
            rule!("ite-and", self.and(condition, then));
        }
        if then == Term::FALSE {
            let fails = self.not(condition);
            rule!("ite-and-not", self.and(fails, otherwise));
        }
        if otherwise == Term::TRUE {
            rule!("ite-implies", self.implies(condition, then));
        }
        if self.are_complements(then, otherwise) {
            rule!("ite-xor", self.xor(condition, otherwise));
        }
        None
    }
}
