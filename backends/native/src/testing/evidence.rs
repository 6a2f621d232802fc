//! Turns what a run has seen into evidence.

use super::Run;
use crate::search::has_evidence;
use crate::tally::Tally;
use veq_core::{Component, Evidence, Verdict};

impl Run<'_> {
    pub fn evidence(mut self) -> Evidence {
        let facts = self.facts();
        let tally = &mut *self.tally;
        if tally.cases.compared == 0 && tally.undecided > 0 {
            (tally.cases.compared, tally.calls_compared) = (tally.undecided, u128::MAX);
        } else {
            tally.cases.set_aside += tally.undecided;
        }
        let verdict = match (self.counterexample.take(), self.suspicion.take()) {
            (Some(counterexample), _) => Verdict::Different(counterexample),
            (_, Some(reason)) => Verdict::Unknown {
                reason,
                suspect: true,
            },
            _ if has_evidence(self.harness, &self.tally) => Verdict::Tested,
            _ => self.without_evidence(),
        };
        Evidence {
            is_unrepeatable: false,
            component: Component::Pbt,
            verdict,
            seconds: 0.0,
            cases: Some(self.tally.cases),
            witness: self.witness,
            facts,
        }
    }

    fn is_exhausted(&self) -> bool {
        self.tally.enumerated >= self.domain.count_cases(self.harness)
            && self.tally.cases.set_aside == 0
    }

    fn without_evidence(&self) -> Verdict {
        let Tally {
            cases,
            obstacle,
            doubt,
            ..
        } = *self.tally;
        let text = |(call, clause): (usize, usize)| &self.harness.calls[call].clauses[clause].text;
        let is_obstructed = cases.both_panicked == 0
            && !self.tally.was_refused
            && (cases.set_aside == 0 || cases.set_aside * 4 < cases.rejected);
        Verdict::unknown(match obstacle.filter(|_| is_obstructed) {
            Some((call, _)) if self.is_exhausted() && doubt.is_none() => {
                return Verdict::Vacuous {
                    clause: text((call, self.tally.last_broken)).clone(),
                };
            }
            Some(obstacle) => format!(
                "no input met the clause `{}` in {} tries",
                text(obstacle),
                cases.rejected
            ),
            None if cases.both_panicked == 1 => {
                "both sides panicked on the one input that was run, so no results were compared"
                    .into()
            }
            None if cases.both_panicked > 0 => format!(
                "both sides panicked on all {} inputs that were run, so no results were compared",
                cases.both_panicked
            ),
            None if cases.set_aside > 0 => match (self.tally.incomparable, doubt) {
                (Some(reason), _) => reason.into(),
                (_, Some(doubt)) => format!(
                    "the clause `{}` could not be decided for any input",
                    text(doubt)
                ),
                _ => format!(
                    "all {} inputs ran out of time, stack or memory",
                    cases.set_aside
                ),
            },
            None if cases.rejected > 0
                && let Some(claim) = &self.harness.claim =>
            {
                crate::claim::without_inputs(claim).into()
            }
            None if cases.rejected > 0 => {
                "`verieasy_new` panicked on both sides for every input".into()
            }
            None => "time ran out before any input was compared".into(),
        })
    }

    fn facts(&self) -> Vec<(String, String)> {
        let (tally, mut facts) = (&*self.tally, Vec::new());
        let mut add = |label: &str, text: String| facts.push((label.to_string(), text));
        if self.is_exhausted() && self.counterexample.is_none() {
            add(
                "exhaustive",
                format!(
                    "all {} inputs were tried",
                    self.domain.count_cases(self.harness)
                ),
            );
        }
        for (index, call) in self.harness.calls.iter().enumerate() {
            for (number, clause) in call.clauses.iter().enumerate() {
                let cause = match &clause.entry {
                    Err(reason) => format!("could not be translated ({reason})"),
                    Ok(_) if tally.undecided > 0 && tally.doubt == Some((index, number)) => {
                        format!(
                            "was undecided for {} inputs on which the sides agreed",
                            tally.undecided
                        )
                    }
                    Ok(_) => continue,
                };
                add(
                    "unchecked clause",
                    format!(
                        "`{}` {cause}; those inputs met the other clauses",
                        clause.text
                    ),
                );
            }
        }
        if let Some(reason) = tally.incomparable {
            add("set aside", format!("on some inputs {reason}"));
        }
        if tally.unchecked > 0 {
            let Tally {
                states, unchecked, ..
            } = tally;
            add(
                "states",
                format!(
                    "costly clauses were checked on {states} states; the sides also agreed on {unchecked} cases, not counted, for which they were skipped"
                ),
            );
        }
        if self.harness.sequences {
            add(
                "sequences",
                format!(
                    "{}; each call that was compared counts as a case",
                    tally.rounds
                ),
            );
            let calls = self.harness.calls.iter().enumerate();
            let missed: Vec<&str> = calls
                .filter(|(index, _)| !tally.has_compared(*index))
                .map(|(_, call)| &call.name[..])
                .collect();
            if !missed.is_empty() && self.counterexample.is_none() {
                add("never compared", missed.join(", "));
            }
        }
        facts
    }
}
