//! Cutting, joining and extending. A word that is cut into bytes and joined is that word again.

use super::{by, rule};
use crate::arena::{Node, Op, Term, Terms};
use crate::value::{bit, length, mask, signed};

impl Terms {
    /// The `width` bits of a term from bit `low` upwards.
    #[inline]
    pub fn extract(&mut self, term: Term, low: u32, width: u32) -> Term {
        let whole = self.width(term);
        assert!(
            width > 0 && low < whole && width <= whole - low,
            "no {width} bits at {low} in {whole}"
        );
        if width == whole {
            return term;
        }
        if let Some(value) = self.as_wide_const(term) {
            return self.wide_constant(width, value >> low);
        }
        self.rewrite(Node::Extract(term, low, width), width, |terms| {
            terms.extract_rules(term, low, width)
        })
    }

    /// The bits of `high` above those of `low`.
    #[inline]
    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        let shift = self.width(low);
        let width = self.width(high) + shift;
        if let (Some(high), Some(low)) = (self.as_wide_const(high), self.as_wide_const(low)) {
            return self.wide_constant(width, high << shift | low);
        }
        self.rewrite(Node::Concat(high, low), width, |terms| {
            terms.concat_rules(high, low)
        })
    }

    /// Extends a term with zeros to `width` bits in all.
    #[inline]
    pub fn zext(&mut self, term: Term, width: u32) -> Term {
        let added = width
            .checked_sub(self.width(term))
            .expect("an extension cannot narrow");
        if added == 0 {
            return term;
        }
        let zeros = self.zero(added);
        self.concat(zeros, term)
    }

    /// Extends a term with copies of its sign to `width` bits in all.
    pub fn sext(&mut self, term: Term, width: u32) -> Term {
        let narrow = self.width(term);
        assert!(narrow <= width, "an extension cannot narrow");
        if narrow == width {
            return term;
        }
        if let Some(value) = self.as_wide_const(term) {
            return self.wide_constant(width, signed(value, narrow).as_u256());
        }
        self.rewrite(Node::Sext(term, width), width, |terms| {
            terms.sext_rules(term, width)
        })
    }

    /// Cuts a term, or extends it with zeros, to `width` bits.
    pub fn resize(&mut self, term: Term, width: u32) -> Term {
        if width < self.width(term) {
            self.extract(term, 0, width)
        } else {
            self.zext(term, width)
        }
    }

    fn extract_rules(&mut self, term: Term, low: u32, width: u32) -> Option<Term> {
        match self.node(term) {
            Node::Extract(source, base, _) => {
                rule!("extract-extract", self.extract(source, base + low, width))
            }
            Node::Concat(upper, lower) => {
                let seam = self.width(lower);
                if low >= seam {
                    rule!("extract-high", self.extract(upper, low - seam, width));
                }
                if low + width <= seam {
                    rule!("extract-low", self.extract(lower, low, width));
                }
                let upper = self.extract(upper, 0, low + width - seam);
                let lower = self.extract(lower, low, seam - low);
                rule!("extract-across", self.concat(upper, lower))
            }
            Node::Sext(source, _) => {
                let narrow = self.width(source);
                let low = low.min(narrow - 1);
                let part = self.extract(source, low, width.min(narrow - low));
                rule!("extract-sext", self.sext(part, width))
            }
            Node::Not(inner) => {
                let part = self.extract(inner, low, width);
                rule!("extract-not", self.not(part))
            }
            Node::Ite(..) if self.leaves(term).is_some() => {
                rule!(
                    "extract-choice",
                    self.map_leaves(term, &mut |terms, leaf| terms.extract(leaf, low, width))
                )
            }
            _ if low == 0 => self.truncated_arithmetic(term, width),
            _ => None,
        }
    }

    fn concat_rules(&mut self, high: Term, low: Term) -> Option<Term> {
        if let Some(joined) = self.join_neighbours(high, low) {
            return Some(joined);
        }
        // Concatenations lean right, so that a zero extension shows at the top.
        if let Node::Concat(top, middle) = self.node(high) {
            let rest = self.concat(middle, low);
            rule!("concat-lean", self.concat(top, rest));
        }
        if let Node::Concat(middle, bottom) = self.node(low)
            && let Some(joined) = self.join_neighbours(high, middle)
        {
            rule!("concat-inner", self.concat(joined, bottom));
        }
        None
    }

    /// Two parts as one term that is no concatenation of them.
    fn join_neighbours(&mut self, high: Term, low: Term) -> Option<Term> {
        let (high_width, low_width) = (self.width(high), self.width(low));
        let width = high_width + low_width;
        match (self.node(high), self.node(low)) {
            (Node::Const, Node::Const) => return Some(self.concat(high, low)),
            (Node::Const, Node::Ite(..)) if self.leaves(low).is_some() => {
                rule!(
                    "concat-choice-low",
                    self.map_leaves(low, &mut |terms, leaf| terms.concat(high, leaf))
                )
            }
            (Node::Ite(..), Node::Const) if self.leaves(high).is_some() => {
                rule!(
                    "concat-choice-high",
                    self.map_leaves(high, &mut |terms, leaf| terms.concat(leaf, low))
                )
            }
            (Node::Ite(c, a, b), Node::Ite(d, x, y)) if c == d => {
                let (then, otherwise) = (self.concat(a, x), self.concat(b, y));
                rule!("concat-ites", self.ite(c, then, otherwise))
            }
            (Node::Not(_), Node::Not(_) | Node::Const) | (Node::Const, Node::Not(_)) => {
                let (high, low) = (self.not(high), self.not(low));
                let joined = self.join_neighbours(high, low)?;
                rule!("concat-nots", self.not(joined))
            }
            _ => {}
        }
        if let Node::Extract(source, start, _) = self.node(high)
            && start >= low_width
            && self.is_slice(low, source, start - low_width)
        {
            rule!(
                "concat-extend-down",
                self.extract(source, start - low_width, width)
            );
        }
        let origin = match self.node(low) {
            Node::Extract(source, start, _) => Some((source, start)),
            Node::Binary(..) => self.origins.get(&low).map(|&source| (source, 0)),
            _ => None,
        };
        if let Some((source, start)) = origin
            && start + width <= self.width(source)
            && self.is_slice(high, source, start + low_width)
        {
            rule!("concat-extend-up", self.extract(source, start, width));
        }
        if let Node::Sext(source, _) = self.node(high) {
            let joined = self.concat(source, low);
            rule!("concat-sext", self.sext(joined, width));
        }
        if high_width == 1 && !self.is_const(high) && self.extract(low, low_width - 1, 1) == high {
            rule!("concat-sign", self.sext(low, width));
        }
        None
    }

    /// Whether `part` is the bits of `source` from `start` upwards.
    fn is_slice(&mut self, part: Term, source: Term, start: u32) -> bool {
        let width = self.width(part);
        if let Some(value) = self.as_wide_const(part) {
            let facts = self.facts(source);
            return (facts.ones >> start) & mask(width) == value
                && (facts.zeros >> start) & mask(width) == value ^ mask(width);
        }
        self.node(part) == Node::Extract(source, start, width)
            || (start == 0 && self.truncated_arithmetic(source, width) == Some(part))
    }

    fn sext_rules(&mut self, term: Term, width: u32) -> Option<Term> {
        let (facts, narrow) = (self.facts(term), self.width(term));
        if bit(facts.zeros, narrow - 1) {
            rule!("sext-positive", self.zext(term, width));
        }
        match self.node(term) {
            Node::Sext(source, _) => rule!("sext-sext", self.sext(source, width)),
            Node::Ite(..) if self.leaves(term).is_some() => {
                rule!(
                    "sext-choice",
                    self.map_leaves(term, &mut |terms, leaf| terms.sext(leaf, width))
                )
            }
            Node::Extract(source, 0, _)
                if self.width(source) == width && self.facts(source).signed_width <= narrow =>
            {
                rule!("sext-restores", source)
            }
            _ => None,
        }
    }

    /// The width of a constant's value, or of what lies below a term's leading zero constant.
    fn unextended_width(&self, term: Term) -> u32 {
        match self.node(term) {
            Node::Const => length(self.facts(term).max).max(1),
            Node::Concat(high, low) if self.as_const(high) == Some(0) => self.width(low),
            _ => self.width(term),
        }
    }

    /// Both operands without the zero extension that they share.
    pub(super) fn without_zero_extension(&mut self, a: Term, b: Term) -> Option<(Term, Term)> {
        let width = self.unextended_width(a).max(self.unextended_width(b));
        (width < self.width(a)).then(|| (self.extract(a, 0, width), self.extract(b, 0, width)))
    }

    /// Computes at a smaller width an operator that commutes with zero extension.
    pub(super) fn narrowed(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (x, y) = self.without_zero_extension(a, b)?;
        let narrow = self.build(op, x, y);
        Some(by("zero-extension", self.zext(narrow, self.width(a))))
    }
}
