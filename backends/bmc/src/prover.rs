//! Gives lemmas, bounded comparison and induction their turns, and then the verdict.

use crate::Settings;
use crate::input::Widths;
use crate::lemma::{Library, Proof};
use crate::machine::Machine;
use crate::precondition;
use crate::trace::{self, ClauseId};
use rustc_hash::FxHashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use veq_core::work::Budget;
use veq_core::work::prover::{OVERTIME, PROOF_BEFORE_WITNESS, SEQUENCES, VACUITY};
use veq_core::{Case, Component, Evidence, Harness, Replay, Replayed, Verdict};
use veq_ir::Program;

/// What is known before a check.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// A case that is known to meet the whole precondition.
    pub witness: Option<Case>,
    /// The other pairs, whose proofs this one may lean on.
    pub library: Option<std::sync::Arc<Library>>,
}

/// Checks that two sides of a harness behave alike. `programs` holds the old side, then the new.
pub fn check(
    harness: &Harness,
    programs: [&Program; 2],
    settings: &Settings,
    hints: &Hints,
    replay: &mut dyn Replay,
    budget: &Budget,
) -> Evidence {
    let start = Instant::now();
    let visit = hints
        .library
        .as_ref()
        .map(|library| library.visit(programs, settings, budget));
    let by_lemmas = || visit.as_ref()?.prove(harness, false);
    let proof = catch_unwind(AssertUnwindSafe(by_lemmas)).unwrap_or_default();

    let is_by_lemmas = proof.is_some();
    let mut prover = Prover {
        harness,
        programs,
        settings,
        replay,
        budget,
        machine: Machine::new(programs, &harness.shapes, settings, budget),
        assumed: precondition::translated(harness, false),
        witness: hints.witness.clone(),
        widths: Widths::default(),
        settled: FxHashSet::default(),
        facts: Vec::new(),
        spent: Spent::default(),
        dumped: 0,
        suspicion: None,
        is_solving: false,
        is_hunting: false,
        may_panic: false,
    };
    // A fault in the prover must cost no more than this verdict.
    let verdict =
        catch_unwind(AssertUnwindSafe(|| prover.verdict(proof))).unwrap_or_else(|payload| {
            let message = payload
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(payload.downcast_ref::<&str>().copied());
            Verdict::unknown(format!(
                "the prover failed, which is a fault in veq: {}",
                message.unwrap_or("it panicked")
            ))
        });
    prover.renew_machine();
    let Prover {
        mut facts,
        witness,
        spent,
        ..
    } = prover;
    if let Some(visit) = visit.filter(|_| is_by_lemmas) {
        witness
            .iter()
            .for_each(|witness| visit.keep_witness(harness, witness));
        return Evidence {
            witness,
            facts,
            ..Evidence::new(Component::Bmc, verdict)
        };
    }
    facts.push((
        "solver".into(),
        format!(
            "{} queries in {:.3} s",
            spent.queries,
            spent.solving.as_secs_f64()
        ),
    ));
    facts.push((
        "execution".into(),
        format!("{} operations, {} terms", spent.steps, spent.terms),
    ));
    facts.push(("work".into(), budget.spent().to_string()));
    Evidence {
        seconds: start.elapsed().as_secs_f64(),
        witness,
        facts,
        ..Evidence::new(Component::Bmc, verdict)
    }
}

/// The evidence, if a stored proof still stands once the pairs that it leans on are proved again.
pub fn standing(
    harness: &Harness,
    programs: [&Program; 2],
    settings: &Settings,
    library: &Library,
    budget: &Budget,
) -> Option<Evidence> {
    let visit = library.visit(programs, settings, budget);
    let witness = visit.witness(harness);
    (witness.is_some() || trace::clauses(harness).next().is_none()).then_some(())?;
    let by_lemmas = || visit.prove(harness, true);
    let Proof {
        clauses, mut facts, ..
    } = catch_unwind(AssertUnwindSafe(by_lemmas)).ok()??;
    facts.extend(assumptions(harness, &clauses));
    Some(Evidence {
        witness,
        facts,
        ..Evidence::new(Component::Bmc, Verdict::Proved)
    })
}

/// The fact that lists the clauses that a proof leans on.
fn assumptions(harness: &Harness, clauses: &[ClauseId]) -> Option<(String, String)> {
    let texts = clauses
        .iter()
        .map(|&(call, index)| harness.calls[call].clauses[index].text.as_str());
    (!clauses.is_empty()).then(|| ("assumed".into(), Vec::from_iter(texts).join(", ")))
}

pub(crate) struct Prover<'a> {
    pub harness: &'a Harness,
    pub programs: [&'a Program; 2],
    pub replay: &'a mut dyn Replay,
    pub budget: &'a Budget,
    pub machine: Machine<'a>,
    /// The clauses that the proof leans on, in order.
    pub assumed: Vec<ClauseId>,
    /// How many queries have been offered to the dump folder.
    pub dumped: usize,
    /// What a replay has shown against the pair, short of a counterexample.
    pub suspicion: Option<String>,
    /// Whether the last comparison got as far as the solver.
    pub is_solving: bool,
    /// Whether only a fault is sought, so that no query is worth much effort.
    pub is_hunting: bool,
    /// Whether some proof has left it open that both sides panic.
    pub may_panic: bool,
    pub settings: &'a Settings,
    pub witness: Option<Case>,
    pub widths: Widths,
    /// The calls and lengths for which the sides agree with no other bound.
    pub settled: FxHashSet<(Vec<usize>, Vec<usize>)>,
    pub facts: Vec<(String, String)>,
    spent: Spent,
}

/// The work of the machines that were given up.
#[derive(Default)]
struct Spent {
    queries: u64,
    solving: Duration,
    steps: u64,
    terms: usize,
}

impl Prover<'_> {
    fn verdict(&mut self, proof: Option<Proof>) -> Verdict {
        let harness = self.harness;
        let lacks_witness = self.witness.is_none() && trace::clauses(harness).next().is_some();
        if lacks_witness && let Some(verdict) = self.vacuity(false) {
            return verdict;
        }
        self.widths = precondition::widths(&mut self.machine, harness, &self.assumed);
        let overtime = self.budget.remaining() * OVERTIME;
        let mut budget = self.budget.clone();
        if harness.sequences {
            budget = budget.part(SEQUENCES);
        }
        if lacks_witness {
            budget = budget.part(PROOF_BEFORE_WITNESS);
        }
        let is_by_lemmas = proof.is_some();
        let mut verdict = match proof {
            Some(Proof { clauses, facts, .. }) => {
                (self.assumed, self.facts) = (clauses, facts);
                Verdict::Proved
            }
            None => self.deepen(&budget),
        };
        // Induction alone could prove what no input gets through.
        let has_input = matches!(verdict, Verdict::Bounded { .. })
            || (self.witness.is_some() && !harness.draws());
        if !harness.sequences && has_input && !verdict.is_final() && self.suspicion.is_none() {
            let induced = self.induct(&budget);
            self.may_panic |= induced.is_some();
            verdict = induced.unwrap_or(verdict);
        }
        if harness.sequences && matches!(verdict, Verdict::Unknown { .. }) {
            verdict = self.hunt().unwrap_or(verdict);
        } else if matches!(verdict, Verdict::Unknown { .. })
            && self.witness.is_none()
            && harness.claim.is_none()
        {
            let budget = self.budget.renewed(overtime);
            verdict = self.seek_repeat(&budget).unwrap_or(verdict);
        }
        if verdict.is_refuted() {
            return verdict;
        }
        if let Some(reason) = self.suspicion.take() {
            return Verdict::Unknown {
                reason,
                suspect: true,
            };
        }
        let is_proof = !matches!(verdict, Verdict::Unknown { .. });
        if lacks_witness && (is_proof || !harness.sequences) {
            if let Err(refuted) = self.find_witness(is_proof) {
                return refuted;
            }
            if self.witness.is_none() && is_proof && !self.assumed.is_empty() {
                return Verdict::unknown(
                    "the sides agree under the precondition, but no input was found that meets it",
                );
            }
        }
        self.facts
            .extend(assumptions(harness, &self.assumed).filter(|_| is_proof));
        if is_proof && !is_by_lemmas && !self.may_panic {
            self.facts.push(veq_core::facts::no_panic());
        }
        verdict
    }

    fn vacuity(&mut self, builds: bool) -> Option<Verdict> {
        let (call, index) = (!self.harness.sequences)
            .then(|| precondition::impossible_clause(&mut self.machine, self.harness, builds))??;
        Some(Verdict::Vacuous {
            clause: self.harness.calls[call].clauses[index].text.clone(),
        })
    }

    /// Looks for a case that meets the precondition. Fails if none can, or one shows a difference.
    fn find_witness(&mut self, is_needed: bool) -> Result<(), Verdict> {
        self.renew_machine();
        if !is_needed {
            self.machine.limits.budget = self.budget.part(VACUITY);
        }
        let all = precondition::translated(self.harness, true);
        // A few random receivers cost far less than a symbolic one.
        let on_arguments = precondition::on_arguments(self.harness);
        let mut attempts = vec![(on_arguments, 8), (self.assumed.clone(), 2), (all, 2)];
        attempts.dedup_by(|a, b| a.0 == b.0);
        // With no proof at stake, only vacuity matters.
        for (clauses, count) in attempts.into_iter().filter(|_| is_needed) {
            for case in precondition::search(&mut self.machine, self.harness, &clauses, count) {
                match self.replay.replay(&case, self.budget) {
                    Replayed::Same => {
                        self.witness = Some(case);
                        return Ok(());
                    }
                    Replayed::Different(counterexample) => {
                        return Err(Verdict::Different(counterexample));
                    }
                    _ => {}
                }
            }
        }
        self.vacuity(true).map_or(Ok(()), Err)
    }

    /// Frees the terms and what the solver has learned of them.
    pub fn renew_machine(&mut self) {
        let old = std::mem::replace(
            &mut self.machine,
            Machine::new(
                self.programs,
                &self.harness.shapes,
                self.settings,
                self.budget,
            ),
        );
        let (queries, solving) = old.oracle.totals();
        let spent = &self.spent;
        self.spent = Spent {
            queries: spent.queries + queries,
            solving: spent.solving + solving,
            steps: spent.steps + old.steps,
            terms: spent.terms + old.terms.len(),
        };
        (self.machine.limits.iterations, self.machine.longest_loop) =
            (old.limits.iterations, old.longest_loop);
    }
}
