//! What is known on a path, and the questions that go to the solver.

use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use veq_core::work::Budget;
use veq_core::work::prover::Unit;
use veq_solvers::{Answer, Limit, Method, OutsideSolver, Solver};
use veq_terms::{Term, Terms};

/// What one question may cost. Hard arithmetic is for the other provers.
const CONFLICTS: u64 = 2000;
const MEMORY_BYTES: usize = 200 << 20;

/// Conditions that all hold.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    all: Vec<Term>,
    /// Those that the path has branched on, for people.
    branches: Vec<Term>,
}

pub struct Oracle<'a> {
    solver: Solver,
    pub budget: &'a Budget,
    /// The unknowns in each condition.
    unknowns: FxHashMap<Term, Rc<[Term]>>,
    /// Whether each set of conditions was refuted.
    answers: FxHashMap<Vec<Term>, bool>,
}

impl Facts {
    pub fn add(&mut self, terms: &Terms, condition: Term) {
        for fact in terms.conjuncts(&[condition]) {
            if fact != Term::TRUE && !self.all.contains(&fact) {
                self.all.push(fact);
            }
        }
    }

    pub fn branch(&mut self, terms: &Terms, condition: Term) {
        self.add(terms, condition);
        self.branches.push(condition);
    }

    pub fn branches(&self) -> &[Term] {
        &self.branches
    }

    /// Whether a condition holds, if that needs no solver.
    pub fn plainly(&self, terms: &mut Terms, condition: Term) -> Option<bool> {
        let negation = terms.not(condition);
        terms.count(Unit::VisitedTerm, self.all.len() / 4);
        let has = |it: Term| {
            let parts = terms.conjuncts(&[it]);
            (parts.iter()).all(|part| *part == Term::TRUE || self.all.contains(part))
        };
        if has(condition) || has(negation) {
            return Some(has(condition));
        }
        let mut facts = self.all.iter().rev();
        facts.find_map(|fact| terms.decide(*fact, condition))
    }

    pub fn all(&self) -> &[Term] {
        &self.all
    }
}

impl<'a> Oracle<'a> {
    pub fn new(outside: Option<OutsideSolver>, budget: &'a Budget) -> Self {
        Oracle {
            solver: Solver::with(outside),
            budget,
            unknowns: FxHashMap::default(),
            answers: FxHashMap::default(),
        }
    }

    /// True only if the condition holds wherever the facts do.
    pub fn implies(&mut self, terms: &mut Terms, facts: &Facts, condition: Term) -> bool {
        if let Some(holds) = facts.plainly(terms, condition) {
            return holds;
        }
        let negation = terms.not(condition);
        let question = self.related(terms, facts, negation);
        self.refutes(terms, question)
    }

    /// True only if the facts never hold together.
    pub fn is_absurd(&mut self, terms: &Terms, facts: &Facts) -> bool {
        self.refutes(terms, facts.all.clone())
    }

    /// The values of some terms in one state where the facts hold, if the solver finds one.
    pub fn example(&mut self, terms: &Terms, facts: &Facts, wanted: &[Term]) -> Vec<u128> {
        match (!wanted.is_empty()).then(|| self.check(terms, &facts.all)) {
            Some(Answer::Sat(model)) => wanted.iter().map(|it| model.eval(terms, *it)).collect(),
            _ => Vec::new(),
        }
    }

    /// A condition, and the facts that shared unknowns tie to it.
    fn related(&mut self, terms: &Terms, facts: &Facts, condition: Term) -> Vec<Term> {
        let mut unknowns = FxHashSet::from_iter(self.unknowns(terms, condition).iter().copied());
        let mut related = vec![condition];
        let mut rest = facts.all.clone();
        loop {
            let count = related.len();
            self.budget.count(Unit::VisitedTerm, rest.len() as u64);
            rest.retain(|&fact| {
                let own = self.unknowns(terms, fact);
                let is_related = own.iter().any(|it| unknowns.contains(it));
                if is_related {
                    unknowns.extend(own.iter());
                    related.push(fact);
                }
                !is_related
            });
            if related.len() == count {
                return related;
            }
        }
    }

    fn unknowns(&mut self, terms: &Terms, condition: Term) -> Rc<[Term]> {
        let find = || {
            let is_unknown = |&term: &Term| {
                let mut operands = terms.operands(term).into_iter();
                operands.all(|operand| terms.is_const(operand))
            };
            let subterms = terms.subterms(&[condition], |_| false);
            subterms.into_iter().filter(is_unknown).collect()
        };
        self.unknowns.entry(condition).or_insert_with(find).clone()
    }

    fn refutes(&mut self, terms: &Terms, mut conditions: Vec<Term>) -> bool {
        conditions.sort_unstable();
        if let Some(&is_refuted) = self.answers.get(&conditions) {
            return is_refuted;
        }
        let is_refuted = self.check(terms, &conditions) == Answer::Unsat;
        self.answers.insert(conditions, is_refuted);
        is_refuted
    }

    fn check(&mut self, terms: &Terms, conditions: &[Term]) -> Answer {
        self.budget.count(Unit::Query, 1);
        let limit = Limit {
            budget: Some(self.budget),
            conflicts: Some(CONFLICTS),
            memory_bytes: Some(MEMORY_BYTES),
        };
        self.solver.check(Method::Bits, terms, conditions, &limit)
    }
}
