//! Decides queries about indices and lengths as linear arithmetic on integers, where bits are slow.
//!
//! Sums, slices and comparisons are exact. Any other operator is an unknown function, so a
//! refutation is one of the query, and a model counts only once it has been evaluated.

mod clauses;
mod simplex;
mod theory;
mod translate;

use crate::embedded::assemble;
use crate::{Limit, Reason};
use ethnum::U256;
use rustc_hash::FxHashMap;
use translate::Translation;
use veq_core::work::prover::Unit;
use veq_terms::Model;
use veq_terms::{Node, Op, Term, Terms};

/// The most terms in a query, and the widest.
const MAX_TERMS: usize = 12_000;
const MAX_WIDTH: u32 = 130;
/// How often unknown functions are told one of their true values.
const MAX_CORRECTIONS: usize = 6;

/// A number has grown too large, or the effort is spent.
struct Spent;

/// Quick to give up where single bits matter.
pub(crate) fn check(
    terms: &Terms,
    assumptions: &[Term],
    limit: &Limit,
) -> Result<Option<Model>, Reason> {
    let subterms = terms.subterms(assumptions, |_| false);
    let is_wide = |&term: &Term| {
        let mut widest = terms.width(term);
        terms.for_operands(term, |operand| widest = widest.max(terms.width(operand)));
        widest > MAX_WIDTH
    };
    if subterms.len() > MAX_TERMS || subterms.iter().any(is_wide) {
        return Err(Reason::Memory);
    }
    match search(terms, assumptions, &subterms, limit) {
        Ok(model) => Ok(model),
        Err(Spent) => Err(limit.check().err().unwrap_or(Reason::Conflicts)),
    }
}

fn search(
    terms: &Terms,
    assumptions: &[Term],
    subterms: &[Term],
    limit: &Limit,
) -> Result<Option<Model>, Spent> {
    let mut translation = Translation::new(terms, limit.conflicts.unwrap_or(u64::MAX));
    limit.count(Unit::IntegerTerm, subterms.len());
    for &term in subterms {
        translation.add(term)?;
    }
    for &assumption in assumptions {
        let literal = translation.literal(assumption);
        translation.theory.require(&[literal]);
    }
    let mut corrections = 0;
    while translation.theory.solve(limit)? {
        let value = |term| translation.evaluate(term);
        if let Ok(model) = assemble(terms, assumptions, subterms, value) {
            return Ok(Some(model));
        }
        let clashes = clashes(terms, &translation);
        let is_wrong = |&term: &Term| {
            let right = Model::new().step(terms, term, value);
            let is_interpreted = !matches!(terms.node(term), Node::Apply(..));
            (is_interpreted && right != value(term))
                .then(|| (term, operand_values(terms, &translation, term), right))
        };
        let wrong = Vec::from_iter(translation.unknown.iter().filter_map(is_wrong));
        if clashes.is_empty() {
            corrections += 1;
            if wrong.is_empty() || corrections > MAX_CORRECTIONS {
                return Err(Spent);
            }
            for (term, operands, right) in wrong {
                translation.correct(term, &operands, right)?;
            }
        }
        for [older, newer] in clashes {
            translation.link(&older, &newer)?;
        }
    }
    Ok(None)
}

/// Pairs that apply one function to equal operands, and differ. Each is its operands and then itself.
fn clashes(terms: &Terms, translation: &Translation) -> Vec<[Vec<Term>; 2]> {
    let (mut first, mut clashes) = (FxHashMap::default(), Vec::new());
    for &term in &translation.unknown {
        let mut operands = operand_values(terms, translation, term);
        let function = match terms.node(term) {
            Node::Apply(function, _) => Node::Apply(function, 0),
            Node::Lookup(table, _, width) => Node::Lookup(table, Term::FALSE, width),
            Node::Extract(_, low, width) => Node::Extract(Term::FALSE, low, width),
            Node::Binary(op, ..) => {
                if matches!(op, Op::And | Op::Xor | Op::Mul) {
                    operands.sort_by_key(|&(_, value)| value);
                }
                Node::Binary(op, Term::FALSE, Term::FALSE)
            }
            _ => continue,
        };
        let (mut parts, values): (Vec<Term>, Vec<U256>) = operands.into_iter().unzip();
        parts.push(term);
        let older: &mut Vec<Term> =
            (first.entry((function, terms.width(term), values))).or_insert_with(|| parts.clone());
        if translation.evaluate(older[older.len() - 1]) != translation.evaluate(term) {
            clashes.push([older.clone(), parts]);
        }
    }
    clashes
}

fn operand_values(terms: &Terms, translation: &Translation, term: Term) -> Vec<(Term, U256)> {
    let operands = terms.operands(term).into_iter();
    operands
        .map(|operand| (operand, translation.evaluate(operand)))
        .collect()
}
