//! Which verdict a pair gets, and what the prover refuses to claim.

use crate::support::*;
use std::collections::HashSet;
use std::process::Command;
use veq_bmc::{Dump, DumpFormat, OutsideSolver, Role, Settings};
use veq_core::work::{Budget, Work};
use veq_core::{Case, Evidence, Replay, Replayed, Side, Value, Verdict};

const FIRST: &str = "ret i8 %a";
const LOW_BITS: &str = "%r = and i8 %a, 15; ret i8 %r";
const PANICS: &str = "call void @panic(); unreachable";
const SMALL: &str = "%c = icmp ult i8 %a, 16; %r = zext i1 %c to i8; ret i8 %r";
const LARGE: &str = "%c = icmp ugt i8 %a, 99; %r = zext i1 %c to i8; ret i8 %r";
const SUM: &str = "%r = add i8 %a, %b; ret i8 %r";
const CARRIED_SUM: &str =
    "%x = xor i8 %a, %b; %y = and i8 %a, %b; %z = shl i8 %y, 1; %r = add i8 %x, %z; ret i8 %r";

/// Returns `%a`, except that for 42 it runs `rare` first.
fn rarely(rare: &str) -> String {
    format!(
        "%is = icmp eq i8 %a, 42; br i1 %is, label %rare, label %done\nrare:; {rare}; br label %done\ndone:; ret i8 %a"
    )
}

/// Counts up to `%n`, which `limit` defines.
fn counts(limit: &str) -> String {
    format!(
        "{limit}; br label %head\nhead:; %i = phi i16 [ 0, %start ], [ %j, %head ]; %j = add i16 %i, 1; \
         %more = icmp ult i16 %i, %n; br i1 %more, label %head, label %done\ndone:; %r = trunc i16 %i to i8; ret i8 %r"
    )
}

fn fact<'a>(evidence: &'a Evidence, label: &str) -> Option<&'a str> {
    evidence
        .facts
        .iter()
        .find(|(name, _)| name == label)
        .map(|(_, text)| text.as_str())
}

fn reason(evidence: Evidence) -> String {
    let Verdict::Unknown { reason, .. } = evidence.verdict else {
        panic!("{evidence:?}")
    };
    reason
}

/// Answers every replay alike.
struct Always(Replayed);

impl Replay for Always {
    fn replay(&mut self, _: &Case, _: &Budget) -> Replayed {
        self.0.clone()
    }
}

#[test]
fn a_difference_that_does_not_replay_is_not_reported() {
    let pair = pair(FIRST, LOW_BITS);
    assert_eq!(pair.check().verdict.name(), "different");
    for replayed in [Replayed::Same, Replayed::Undecided("no".into())] {
        let evidence = pair.check_against(&mut Always(replayed), &Settings::default(), &budget());
        assert_eq!(evidence.verdict.name(), "unknown");
    }
}

#[test]
fn a_costly_clause_is_assumed_only_when_needed() {
    let needless = pair(SUM, CARRIED_SUM).given(SMALL, true).check();
    assert_eq!(
        (&needless.verdict, fact(&needless, "assumed")),
        (&Verdict::Proved, None)
    );
    let needed = pair(FIRST, LOW_BITS).given(SMALL, true).check();
    assert_eq!(
        (&needed.verdict, fact(&needed, "assumed")),
        (&Verdict::Proved, Some("clause 0"))
    );
    assert!(needed.witness.is_some());
}

#[test]
fn a_proof_with_clauses_needs_a_witness() {
    let mut undecided = Always(Replayed::Undecided("no".into()));
    let evidence = pair(FIRST, LOW_BITS).given(SMALL, false).check_against(
        &mut undecided,
        &Settings::default(),
        &budget(),
    );
    assert!(reason(evidence).contains("no input was found"));
}

#[test]
fn an_undecided_clause_may_be_true() {
    let small_or_undecided = "%c = icmp ult i8 %a, 16; br i1 %c, label %yes, label %no\nyes:; ret i8 1\nno:; call void @panic(); unreachable";
    let verdict = pair(FIRST, LOW_BITS)
        .given(small_or_undecided, false)
        .check()
        .verdict;
    assert_ne!(verdict, Verdict::Proved);
}

#[test]
fn the_clause_that_leaves_no_input_is_named() {
    for costly in [false, true] {
        let verdict = pair(FIRST, LOW_BITS)
            .given(SMALL, false)
            .given(LARGE, costly)
            .check()
            .verdict;
        assert_eq!(
            verdict,
            Verdict::Vacuous {
                clause: "clause 1".into()
            }
        );
    }
}

#[test]
fn panicking_alike_is_agreement_only_in_the_call() {
    let in_call = pair(PANICS, PANICS).check();
    assert_eq!(in_call.verdict, Verdict::Proved);
    assert!(fact(&in_call, "note").is_some_and(|note| note.contains("panic")));
    for stage in [0, 2] {
        assert_eq!(
            Pair {
                stage,
                ..pair(PANICS, PANICS)
            }
            .check()
            .verdict
            .name(),
            "unknown"
        );
    }
    assert_eq!(
        pair(FIRST, &rarely("call void @panic()"))
            .check()
            .verdict
            .name(),
        "different"
    );
}

#[test]
fn what_is_not_modelled_matters_only_where_it_is_reached() {
    for (rare, word) in [
        ("%x = call i8 @elsewhere()", "elsewhere"),
        ("%x = frobnicate i8 %a", "frobnicate"),
        ("call void asm \"nop\", \"\"()", "assembly"),
        ("%x = alloca i8", "stack object"),
        ("%x = icmp eq ptr @weak, null", "weak symbol"),
        (
            "%x = call win64cc i8 @argument(i64 0, i64 0)",
            "does not match",
        ),
        (
            "%x = call signext i8 @argument(i64 0, i64 0)",
            "does not match",
        ),
    ] {
        assert!(reason(pair(FIRST, &rarely(rare)).check()).contains(word));
        assert_eq!(
            pair(FIRST, &rarely(rare))
                .given(SMALL, true)
                .check()
                .verdict,
            Verdict::Proved
        );
    }
}

#[test]
fn undefined_behaviour_counts_only_under_the_precondition() {
    let pair = pair(FIRST, &rarely("call void @llvm.assume(i1 false)"));
    let Verdict::Undefined {
        case,
        side: Side::New,
        ..
    } = pair.check().verdict
    else {
        panic!("no undefined behaviour")
    };
    assert_eq!(case.steps[0].arguments[0], Value::Scalar(42));
    assert_eq!(pair.given(SMALL, true).check().verdict, Verdict::Proved);
}

#[test]
fn only_a_loop_that_ends_is_proved() {
    assert_eq!(
        pair(FIRST, &counts("%n = zext i8 %a to i16"))
            .check()
            .verdict,
        Verdict::Proved
    );
    let long = counts(
        "%x = zext i8 %a to i16; %y = zext i8 %b to i16; %high = shl i16 %y, 8; %n = or i16 %high, %x",
    );
    // It is wrong from 256 iterations on.
    let short = "%is = icmp eq i8 %b, 0; %r = select i1 %is, i8 %a, i8 0; ret i8 %r";
    let Verdict::Bounded { bounds } = pair(short, &long).check().verdict else {
        panic!("not bounded")
    };
    assert!((3..256).contains(&bounds["iterations"]));
}

#[test]
fn a_repeating_state_on_one_side_is_a_difference() {
    let spins = "br label %head\nhead:; %is = icmp eq i8 %a, 42; br i1 %is, label %head, label %done\ndone:; ret i8 %a";
    let Verdict::Different(found) = pair(FIRST, spins).check().verdict else {
        panic!("no difference")
    };
    assert!(found.outcomes[1].contains("never finishes"));
    assert_eq!(pair(spins, spins).check().verdict.name(), "bounded");
}

#[test]
fn running_out_is_unknown() {
    let cancelled = budget();
    cancelled.cancel.cancel();
    assert!(
        reason(pair(SUM, CARRIED_SUM).check_with(&Settings::default(), &cancelled))
            .contains("time")
    );
    let cramped = Settings {
        memory_limit: 1,
        ..Settings::default()
    };
    assert!(reason(pair(SUM, CARRIED_SUM).check_with(&cramped, &budget())).contains("too large"));
}

#[test]
fn two_runs_are_charged_the_same() {
    let endless = counts("%x = zext i8 %a to i16; %n = mul i16 %x, 200");
    for (old, new) in [(SUM, CARRIED_SUM), (FIRST, LOW_BITS), (&endless, &endless)] {
        let run = || {
            let budget = budget().at_most(Work::from_millis(100));
            let evidence = pair(old, new).check_with(&Settings::default(), &budget);
            (evidence.verdict, budget.spent())
        };
        let first = run();
        assert!(first.1 > Work::ZERO);
        assert_eq!(run(), first);
    }
}

#[test]
fn found_inputs_are_varied_and_meet_the_precondition() {
    let product_is_one =
        "%p = mul i8 %a, %b; %c = icmp eq i8 %p, 1; %r = zext i1 %c to i8; ret i8 %r";
    let mut pair = pair(FIRST, FIRST)
        .given(product_is_one, true)
        .given(LARGE, false);
    let cases = veq_bmc::find_inputs(
        &pair.harness(),
        &pair.program(Side::New),
        20,
        &Settings::default(),
        &budget(),
    );
    assert!(
        cases.iter().collect::<HashSet<_>>().len() >= 10,
        "{cases:?}"
    );
    assert!(
        cases
            .iter()
            .all(|case| pair.replay(case, &budget()) == Replayed::Same)
    );
}

#[test]
fn outside_solvers_give_the_same_verdicts() {
    let rare = rarely("%r = udiv i8 1, 0");
    for name in ["z3", "cvc5"] {
        if Command::new(name).arg("--version").output().is_err() {
            eprintln!("skipped: {name} is not installed");
            continue;
        }
        let settings = Settings {
            solver: Some(OutsideSolver::new(name.into(), Vec::new(), Role::Replaces)),
            ..Settings::default()
        };
        for (old, new, verdict) in [
            (SUM, CARRIED_SUM, "proved"),
            (FIRST, LOW_BITS, "different"),
            (FIRST, &rare, "undefined"),
        ] {
            assert_eq!(
                pair(old, new)
                    .check_with(&settings, &budget())
                    .verdict
                    .name(),
                verdict,
                "{name}"
            );
        }
    }
    let absent = Settings {
        solver: Some(OutsideSolver::new(
            "no-such-solver".into(),
            Vec::new(),
            Role::Replaces,
        )),
        ..Settings::default()
    };
    assert!(
        reason(pair(FIRST, LOW_BITS).check_with(&absent, &budget())).contains("no-such-solver")
    );
}

#[test]
fn queries_are_written_out() {
    for (format, marker) in [
        (DumpFormat::SmtLib, "(check-sat)"),
        (DumpFormat::Dimacs, "p cnf"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings {
            dump: Some(Dump {
                folder: folder.path().join("queries"),
                format,
            }),
            ..Settings::default()
        };
        assert_eq!(
            pair(FIRST, LOW_BITS)
                .check_with(&settings, &budget())
                .verdict
                .name(),
            "different"
        );
        let file = std::fs::read_dir(folder.path().join("queries"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        assert!(
            std::fs::read_to_string(file.path())
                .unwrap()
                .contains(marker)
        );
    }
}
