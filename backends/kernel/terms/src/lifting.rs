//! Moves choices out of applications, so that a solver needs no congruence to see through them.

use crate::arena::{Node, Term, Terms};
use rustc_hash::FxHashMap;

/// The most applications that one becomes.
const MAX_CASES: usize = 64;

impl Terms {
    /// Equal terms, in which `f(if c { a } else { b }, ..)` is `if c { f(a, ..) } else { f(b, ..) }`
    /// wherever the first argument has this width.
    pub fn lift_choices(&mut self, roots: &[Term], width: u32) -> Vec<Term> {
        let mut lifted = FxHashMap::default();
        for term in self.subterms(roots, |_| false) {
            if let Node::Apply(function, list) = self.node(term)
                && let [first, rest @ ..] = &self.arguments[list].clone()[..]
                && self.width(*first) == width
                && self.functions[function].float.is_none()
            {
                let (name, result) = (self.functions[function].name.clone(), self.width(term));
                let apply = |terms: &mut Terms, first| {
                    terms.apply(&name, &[&[first], rest].concat(), result)
                };
                lifted.insert(
                    term,
                    self.for_each_case(*first, &apply, &mut FxHashMap::default()),
                );
            }
        }
        lifted.retain(|old, new| old != new);
        self.substitute(roots, &lifted)
    }

    fn for_each_case(
        &mut self,
        term: Term,
        apply: &impl Fn(&mut Terms, Term) -> Term,
        seen: &mut FxHashMap<Term, Term>,
    ) -> Term {
        if let Some(&known) = seen.get(&term) {
            return known;
        }
        let choice = match self.node(term) {
            _ if seen.len() > MAX_CASES => None,
            Node::Ite(condition, then, otherwise) => Some((condition, then, otherwise)),
            Node::Concat(high, low) if self.is_const(high) => {
                (self.as_ite(low)).map(|(condition, then, otherwise)| {
                    (
                        condition,
                        self.concat(high, then),
                        self.concat(high, otherwise),
                    )
                })
            }
            _ => None,
        };
        // A rewrite may lead back here.
        let plain = apply(self, term);
        seen.insert(term, plain);
        let result = choice.map_or(plain, |(condition, then, otherwise)| {
            let (then, otherwise) = (
                self.for_each_case(then, apply, seen),
                self.for_each_case(otherwise, apply, seen),
            );
            self.ite(condition, then, otherwise)
        });
        seen.insert(term, result);
        result
    }
}
