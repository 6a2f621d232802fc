//! `kani`: the Kani model checker, on a generated project.

use super::doubts::doubt;
use super::tools::{Errand, excuse, unknown, workshop};
use super::{Finding, Found, Stage, Turn};
use veq_bmc::Proof;
use veq_core::{Cancel, Case, Component, Verdict};
use veq_db::settings::outside::Kind;
use veq_db::{Comparison, Db, TaskName};
use veq_outside::kani::{self, Ending, Report};

/// A harness first draws the place at which it compares outcomes.
const PLACE_SIZE: usize = size_of::<usize>();

#[salsa::tracked]
pub fn kani_verdict(db: &dyn Db, comparison: Comparison, name: TaskName) -> Found {
    let turn = Turn::new(db, comparison, name, Stage::Kani)?;
    let outside = &turn.checks.outside;
    let (time, length) = (outside.kani_time(), outside.kani.length());
    turn.with_tool(Kind::Kani, (&outside.kani, time), || {
        let workshop = workshop(db, comparison, Kind::Kani).clone()?;
        let differs = doubt(db, comparison, Component::Kani)?;
        Ok(move |errand: &Errand, cancel: &Cancel| {
            if let Some(reason) = workshop.project.left_out.get(&errand.subject.name) {
                return Ok(unknown(Kind::Kani, reason).into());
            }
            let folder = workshop.folder(errand, cancel, |_| Ok(()))?;
            let harness = errand.subject.harness_name();
            let (mut reports, ran) = {
                let _turn = workshop.lock();
                let folders = [&*folder, &folder.join("target")];
                let command = veq_outside::command(&errand.tool.path, &errand.unset());
                kani::check(command, folders, Some(&harness), time, cancel)?
            };
            errand.keep_output(None, &ran.output);
            let report = reports.remove(&harness).unwrap_or_default();
            let verdict = match (
                errand.replay(cases(errand, &report), cancel),
                report.ending,
                &differs,
            ) {
                (Err(verdict), ..) => verdict,
                (_, Ending::Unfinished, _) => return Err(ran.complaint("Kani gave no result")),
                (_, Ending::Verified, Some(cause)) => Verdict::unknown(format!(
                    "Kani's proof may not hold of the compiled code, as {cause}"
                )),
                (_, Ending::Verified, None) => verified(errand, &report, length),
                (Ok(replays), Ending::Counterexample, _) => Verdict::unknown(format!(
                    "Kani fails the check {}, but {}",
                    report.failed_checks.first().map_or("", String::as_str),
                    excuse(&replays)
                )),
                (_, ending, _) => Verdict::unknown(why_unfinished(ending)),
            };
            Ok(Finding {
                proof: Proof::on_trust(&verdict),
                is_repeatable: verdict.is_refuted() || report.ending.is_repeatable(),
                evidence: errand.evidence(verdict, &[]),
            })
        })
    })
}

/// The inputs of a report's playbacks.
pub(super) fn cases(errand: &Errand, report: &Report) -> Vec<Case> {
    let decode = |bytes: &Vec<u8>| errand.subject.decode(bytes.get(PLACE_SIZE..)?);
    let inputs = report.inputs.iter().chain(&report.covering_inputs);
    inputs.filter_map(decode).collect()
}

pub(super) fn why_unfinished(ending: Ending) -> &'static str {
    match ending {
        Ending::Timeout => "Kani ran out of time; raise `timeout_secs` under [kani]",
        Ending::Unwinding => {
            "Kani did not unwind a loop to its end; raise `loop_unwind` under [kani]"
        }
        Ending::Unsupported => "it reaches a construct that Kani does not support",
        _ => "CBMC failed, perhaps for want of memory",
    }
}

/// A cover follows each clause, so the number satisfied is the first clause that no input passes.
fn verified(errand: &Errand, report: &Report, length: u32) -> Verdict {
    let (subject, covers) = (&errand.subject, report.covers);
    let clauses = &subject.harness.calls[0].clauses;
    match (covers.filter(|&(_, all)| all > 0), subject.has_lengths()) {
        (None, _) => Verdict::unknown("Kani says nothing of the covers that rule out vacuity"),
        (Some((satisfied, all)), false) if satisfied == all => Verdict::Proved,
        (Some((satisfied, all)), true) if satisfied == all => Verdict::Bounded {
            bounds: [("length".into(), length.into())].into(),
        },
        (Some((satisfied, all)), false) if satisfied < all && all == clauses.len() => {
            Verdict::Vacuous {
                clause: clauses[satisfied].text.clone(),
            }
        }
        _ => Verdict::unknown("no input within Kani's bounds meets the precondition"),
    }
}
