//! Gives lemmas, bounded comparison and induction their turns, and then the verdict.

use crate::examine::{REPEAT_STEPS, Replayer};
use crate::guess::Templates;
use crate::inputs;
use crate::lemma::Library;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use veq_core::work::Budget;
use veq_core::work::prover::{OVERTIME, PROOF_BEFORE_WITNESS, REPEAT_INPUTS, SEQUENCES, VACUITY};
use veq_core::{Case, Component, Evidence, Harness, Replay, Replayed, Side, Verdict, facts};
use veq_ir::Program;
use veq_kernel::machine::Machine;
use veq_kernel::rules::bounded::{Comparison, Failure, Spent};
use veq_kernel::{Proof, Settings, precondition, trace};

/// What is known before a check.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// A case that is known to meet the whole precondition.
    pub witness: Option<Case>,
    /// The other pairs, whose proofs this one may lean on.
    pub library: Option<Arc<Library>>,
}

/// The evidence, and the proof behind it if it says `proved` or `bounded`.
pub struct Checked {
    pub evidence: Evidence,
    pub proof: Option<Proof>,
}

pub(crate) struct Prover<'a> {
    pub harness: &'a Harness,
    pub budget: &'a Budget,
    pub comparison: Comparison<'a>,
    pub replayer: Replayer<'a>,
    pub witness: Option<Case>,
    /// What kept the bounds from being raised.
    pub beyond_bounds: Option<String>,
    programs: [&'a Program; 2],
    settings: &'a Settings,
}

/// Checks that two sides of a harness behave alike. `programs` holds the old side, then the new.
pub fn check(
    harness: &Harness,
    programs: [&Program; 2],
    settings: &Settings,
    hints: &Hints,
    replay: &mut dyn Replay,
    budget: &Budget,
) -> Checked {
    let library = hints.library.as_ref();
    let visit = library.map(|library| library.visit(programs, settings, budget));
    let by_lemmas = || visit.as_ref()?.prove(harness, false);
    let by_lemmas = catch_unwind(AssertUnwindSafe(by_lemmas)).unwrap_or_default();
    let visit = visit.filter(|_| by_lemmas.is_some());

    let mut prover = Prover {
        harness,
        budget,
        comparison: Comparison::new(harness, programs, settings, budget),
        replayer: Replayer {
            harness,
            programs,
            replay,
            budget,
            suspicion: None,
        },
        witness: hints.witness.clone(),
        beyond_bounds: None,
        programs,
        settings,
    };
    // A fault in the prover must cost no more than this verdict.
    let result = catch_unwind(AssertUnwindSafe(|| prover.conclude(by_lemmas)));
    let result = result.unwrap_or_else(|payload| {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let message = owned.or(payload.downcast_ref::<&str>().copied());
        Err(Verdict::unknown(format!(
            "the prover failed, which is a fault in veq: {}",
            message.unwrap_or("it panicked")
        )))
    });

    let mut checked = Checked::new(harness, result, prover.witness);
    let facts = &mut checked.evidence.facts;
    if checked.proof.as_ref().is_some_and(|it| !it.is_whole()) {
        facts.extend(
            prover
                .beyond_bounds
                .map(|it| ("beyond the bounds".into(), it)),
        );
    }
    match (visit, &checked.evidence.witness) {
        (Some(visit), Some(witness)) => visit.context.keep_witness(harness, witness),
        (Some(_), None) => {}
        (None, _) => facts.extend(effort(prover.comparison.spent(), budget)),
    }
    checked
}

/// The evidence, if a stored proof still stands once the pairs that it leans on are proved again.
pub fn standing(
    harness: &Harness,
    programs: [&Program; 2],
    settings: &Settings,
    library: &Library,
    budget: &Budget,
) -> Option<Checked> {
    let visit = library.visit(programs, settings, budget);
    let witness = visit.context.witness(harness);
    if witness.is_none() && has_clauses(harness) {
        return None;
    }
    let proof = catch_unwind(AssertUnwindSafe(|| visit.prove(harness, true))).ok()??;
    Some(Checked::new(harness, Ok(proof), witness))
}

impl Checked {
    fn new(harness: &Harness, result: Result<Proof, Verdict>, witness: Option<Case>) -> Checked {
        let (verdict, proof) = match result {
            Ok(proof) => (proof.verdict(), Some(proof)),
            Err(verdict) => (verdict, None),
        };
        let evidence = Evidence {
            witness,
            facts: proof.iter().flat_map(|it| describe(harness, it)).collect(),
            ..Evidence::new(Component::Bmc, verdict)
        };
        Checked { evidence, proof }
    }
}

impl<'a> Prover<'a> {
    fn conclude(&mut self, by_lemmas: Option<Proof>) -> Result<Proof, Verdict> {
        let lacks_witness = self.witness.is_none() && has_clauses(self.harness);
        if lacks_witness {
            self.rule_out_vacuity(false, self.budget)?;
        }
        let result = by_lemmas.map_or_else(|| self.search(lacks_witness), Ok);
        if result.as_ref().is_err_and(Verdict::is_refuted) {
            return result;
        }
        if let Some(reason) = self.replayer.suspicion.take() {
            return Err(Verdict::Unknown {
                reason,
                suspect: true,
            });
        }
        match &result {
            _ if !lacks_witness => {}
            Ok(proof) => self.find_witness(proof)?,
            Err(_) => self.rule_out_vacuity(true, &self.budget.part(VACUITY))?,
        }
        result
    }

    fn search(&mut self, lacks_witness: bool) -> Result<Proof, Verdict> {
        let harness = self.harness;
        self.comparison.narrow_integers();
        let overtime = self.budget.remaining() * OVERTIME;
        let mut budget = self.budget.clone();
        if harness.sequences {
            budget = budget.part(SEQUENCES);
        }
        if lacks_witness {
            budget = budget.part(PROOF_BEFORE_WITNESS);
        }
        let result = self.deepen(&budget);

        // Induction alone could prove what no input gets through.
        let may_gain = match &result {
            Ok(proof) => !proof.is_whole(),
            Err(verdict) => !verdict.is_final() && self.witness.is_some() && !harness.draws(),
        };
        if may_gain
            && self.replayer.suspicion.is_none()
            && let Some(proof) = self.comparison.induct(&Templates, &budget)
        {
            self.beyond_bounds = None;
            return Ok(proof);
        }
        let Err(unknown @ Verdict::Unknown { .. }) = result else {
            return result;
        };
        let fault = if harness.sequences {
            self.hunt()
        } else if self.witness.is_none() && harness.claim.is_none() {
            self.seek_repeat(&self.budget.renewed(overtime))
        } else {
            None
        };
        Err(fault.unwrap_or(unknown))
    }

    /// A loop whose terms keep growing may still repeat on plain numbers, so a few are tried.
    fn seek_repeat(&mut self, budget: &Budget) -> Option<Verdict> {
        let machine = &mut self.machine(&budget.part(REPEAT_INPUTS));
        let clauses = inputs::on_arguments(self.harness);
        for case in inputs::search(machine, self.harness, &clauses, 2) {
            for side in Side::BOTH {
                let examined = self
                    .replayer
                    .examine_repeat(&case, side, REPEAT_STEPS, budget);
                if let Err(Failure::Final(verdict)) = examined {
                    return Some(verdict);
                }
            }
        }
        None
    }

    fn rule_out_vacuity(&mut self, builds: bool, budget: &Budget) -> Result<(), Verdict> {
        self.comparison.renew_machine();
        match self.comparison.impossible_clause(builds, budget) {
            Some((call, index)) => Err(Verdict::Vacuous {
                clause: self.harness.calls[call].clauses[index].text.clone(),
            }),
            None => Ok(()),
        }
    }

    /// Looks for a case that meets the precondition. Fails if one shows a difference, or if the proof
    /// may be of no input at all.
    fn find_witness(&mut self, proof: &Proof) -> Result<(), Verdict> {
        let machine = &mut self.machine(self.budget);
        // A few random receivers cost far less than a symbolic one.
        let mut attempts = vec![
            (inputs::on_arguments(self.harness), 8),
            (proof.clauses().to_vec(), 2),
            (precondition::translated(self.harness, true), 2),
        ];
        attempts.dedup_by(|a, b| a.0 == b.0);
        for (clauses, count) in attempts {
            for case in inputs::search(machine, self.harness, &clauses, count) {
                match self.replayer.replay.replay(&case, self.budget) {
                    Replayed::Same => {
                        self.witness = Some(case);
                        return Ok(());
                    }
                    Replayed::Different(found) => return Err(Verdict::Different(found)),
                    _ => {}
                }
            }
        }
        self.rule_out_vacuity(true, self.budget)?;
        if proof.clauses().is_empty() {
            return Ok(());
        }
        Err(Verdict::unknown(
            "the sides agree under the precondition, but no input was found that meets it",
        ))
    }

    /// One for a search, in place of the memory that the comparison holds.
    fn machine(&mut self, budget: &Budget) -> Machine<'a> {
        self.comparison.renew_machine();
        Machine::new(self.programs, &self.harness.shapes, self.settings, budget)
    }
}

fn has_clauses(harness: &Harness) -> bool {
    trace::clauses(harness).next().is_some()
}

fn describe(harness: &Harness, proof: &Proof) -> Vec<(String, String)> {
    let mut facts = proof.facts().to_vec();
    let clauses = proof.clauses().iter();
    let texts =
        Vec::from_iter(clauses.map(|&(call, index)| &*harness.calls[call].clauses[index].text));
    if !texts.is_empty() {
        facts.push(("assumed".into(), texts.join(", ")));
    }
    if !proof.may_panic() {
        facts.push(facts::no_panic());
    }
    facts
}

fn effort(spent: Spent, budget: &Budget) -> [(String, String); 3] {
    let Spent {
        queries,
        solving,
        steps,
        terms,
    } = spent;
    let seconds = solving.as_secs_f64();
    [
        (
            "solver".into(),
            format!("{queries} queries in {seconds:.3} s"),
        ),
        (
            "execution".into(),
            format!("{steps} operations, {terms} terms"),
        ),
        ("work".into(), budget.spent().to_string()),
    ]
}
