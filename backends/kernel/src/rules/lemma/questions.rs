//! Stores the answers to an attempt's large questions. An edit to code that a proof runs often
//! leaves its questions as they were.
//!
//! A proof must go the same way whether or not the store has an answer. So these questions get an
//! arena and a solver of their own, whose state depends on the questions so far and on nothing
//! else. A key covers all of those, and a stored answer is charged what it first cost.

use super::records::{Key, Store, decode, encode, key};
use crate::machine::Machine;
use crate::oracle::Oracle;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use veq_core::work::{Budget, Work};
use veq_solvers::{Answer, Reason};
use veq_terms::{Model, Term, Terms};

/// In terms. A question of no more does not repay its record.
const SMALL_QUESTION: usize = 500;

pub struct Questions<'a> {
    store: &'a dyn Store,
    terms: Terms,
    oracle: Oracle<'a>,
    /// For each of the machine's variables, its copy in `terms`.
    copies: FxHashMap<Term, Term>,
    /// The key of the questions so far. There is none once one of them has been cut short.
    history: Option<Key>,
    /// The last questions, which the store answered and the solver has not seen.
    skipped: Vec<Question>,
}

struct Question {
    conditions: Vec<Term>,
    conflicts: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// `None` if the question is refuted.
    model: Option<Model>,
    cost: Work,
}

impl<'a> Questions<'a> {
    pub fn new(store: &'a dyn Store, machine: &Machine<'a>) -> Questions<'a> {
        Questions {
            store,
            terms: Terms::new(),
            oracle: machine.oracle.renewed(),
            copies: FxHashMap::default(),
            history: Some(key(&("questions", machine.limits.memory_bytes))),
            skipped: Vec::new(),
        }
    }

    /// As [`Oracle::decide`], on the machine's terms and budget.
    pub fn decide(
        &mut self,
        machine: &mut Machine,
        conditions: &[Term],
        conflicts: Option<u64>,
    ) -> Answer {
        let terms = &machine.terms;
        let budget = &machine.limits.budget;
        if conditions.contains(&Term::FALSE) || terms.size(conditions) <= SMALL_QUESTION {
            return machine.oracle.decide(terms, conditions, conflicts, budget);
        }
        let variables = terms.variables(conditions);
        let Some(portable) = terms.export(&variables, conditions) else {
            return machine.oracle.decide(terms, conditions, conflicts, budget);
        };
        if self.oracle.is_hopeless(terms, conditions, budget) {
            return Answer::Unknown(Reason::Memory);
        }

        self.terms.charge_to(budget);
        let mut copies = Vec::new();
        let mut widths = Vec::new();
        for &variable in &variables {
            let width = terms.width(variable);
            let copy = self.copies.entry(variable);
            copies.push(*copy.or_insert_with(|| self.terms.var("", width)));
            widths.push(width);
        }
        let asked = (&copies, widths, &portable, conflicts);
        self.history = self.history.map(|history| key(&(history, asked)));
        let question = Question {
            conditions: self.terms.import(&portable, &copies),
            conflicts,
        };
        match self.answer(question, budget) {
            Answer::Sat(model) => {
                Answer::Sat(model.carried_over(&self.terms, &copies, terms, &variables))
            }
            answer => answer,
        }
    }

    fn answer(&mut self, question: Question, budget: &Budget) -> Answer {
        let stored = self.history.and_then(|key| self.store.load(key));
        if let Some(Record { model, cost }) = stored.as_deref().and_then(decode)
            && cost < budget.remaining()
        {
            budget.charge(cost);
            self.skipped.push(question);
            return model.map_or(Answer::Unsat, Answer::Sat);
        }

        // The solver catches up on what has been charged for already.
        let free = Budget::unlimited(budget.cancel.clone());
        for skipped in std::mem::take(&mut self.skipped) {
            self.solve(&skipped, &free);
        }
        let start = budget.spent();
        let answer = self.solve(&question, budget);
        let cost = budget.spent().saturating_sub(start);
        if budget.is_spent() {
            self.history = None;
        }
        let model = match &answer {
            Answer::Sat(model) => Some(model.clone()),
            Answer::Unsat => None,
            Answer::Unknown(_) => return answer,
        };
        if let Some(key) = self.history {
            self.store.save(key, encode(&Record { model, cost }));
        }
        answer
    }

    fn solve(&mut self, question: &Question, budget: &Budget) -> Answer {
        self.terms.charge_to(budget);
        let conditions = &question.conditions;
        (self.oracle).decide_regardless(&self.terms, conditions, question.conflicts, budget)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;
    use std::sync::Mutex;
    use veq_core::Cancel;

    /// Its records are in the order in which they were saved.
    #[derive(Default)]
    struct Records(Mutex<Vec<(Key, Vec<u8>)>>);

    impl Store for Records {
        fn load(&self, key: Key) -> Option<Vec<u8>> {
            let records = self.0.lock().unwrap();
            Some(records.iter().find(|record| record.0 == key)?.1.clone())
        }

        fn save(&self, key: Key, record: Vec<u8>) {
            self.0.lock().unwrap().push((key, record));
        }
    }

    /// Asks for the factors of some numbers. Gives each answer with the work charged up to then,
    /// and the number of queries that were solved.
    fn factorise(store: &Records, work: Work) -> (Vec<(Answer, Work)>, u64) {
        let settings = Settings::default();
        let budget = Budget::new(work, Cancel::default());
        let mut questions = Questions {
            store,
            terms: Terms::new(),
            oracle: Oracle::new(&settings),
            copies: FxHashMap::default(),
            history: Some(Key::default()),
            skipped: Vec::new(),
        };
        let terms = &mut questions.terms;
        let [a, b] = ["a", "b"].map(|name| {
            let factor = terms.var(name, 12);
            terms.zext(factor, 24)
        });
        let product = terms.mul(a, b);
        let goals = [3001 * 2003, 1_000_003, 3511 * 1093].map(|number| {
            let number = terms.constant(24, number);
            terms.eq(product, number)
        });
        let mut answers = Vec::new();
        for goal in goals {
            questions.history = questions.history.map(|history| key(&(history, goal)));
            let question = Question {
                conditions: vec![goal],
                conflicts: None,
            };
            answers.push((questions.answer(question, &budget), budget.spent()));
        }
        (answers, questions.oracle.totals().0)
    }

    #[test]
    fn the_store_changes_neither_answers_nor_charges() {
        let store = Records::default();
        let (cold, _) = factorise(&store, Work::MAX);
        assert!(matches!(cold[0].0, Answer::Sat(_)) && cold[1].0 == Answer::Unsat);
        assert_eq!(factorise(&store, Work::MAX), (cold.clone(), 0));

        let too_little = cold[0].1 / 2;
        let starved = factorise(&Records::default(), too_little);
        assert_eq!(factorise(&store, too_little), starved);

        store.0.lock().unwrap().truncate(2);
        assert_eq!(factorise(&store, Work::MAX).0, cold);
    }
}
