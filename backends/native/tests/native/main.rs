//! Real workers on real libraries. The pairs are in `side.rs`.

mod fixture;

use fixture::{CASES, budget, clause, harness, on_bitmap, pbt, settings, target};
use veq_core::{Case, Clause, Evidence, Replay, Replayed, Side, Step, Value, Verdict};
use veq_native::{Replayer, Settings};

#[test]
#[ignore = "the other tests start this as their worker"]
fn worker() {
    veq_native::serve();
}

fn plain(name: &str, parameters: &[&str]) -> Evidence {
    pbt(harness(&[(name, parameters, Vec::new())]))
}

/// As `input -> old | new`.
#[track_caller]
fn difference(evidence: Evidence) -> String {
    let Verdict::Different(found) = evidence.verdict else {
        panic!("{evidence:?}")
    };
    let input: Vec<String> = found
        .input
        .iter()
        .map(|(name, value)| format!("{name} = {value}"))
        .collect();
    format!("{} -> {}", input.join(", "), found.outcomes.join(" | "))
}

#[track_caller]
fn assert_unknown(evidence: Evidence, is_suspect: bool, words: &str) {
    let fits = matches!(&evidence.verdict, Verdict::Unknown { reason, suspect } if *suspect == is_suspect && reason.contains(words));
    assert!(fits, "{evidence:?}");
}

#[track_caller]
fn assert_fully_tested(evidence: Evidence) {
    assert_eq!(evidence.verdict, Verdict::Tested, "{evidence:?}");
    assert_eq!(evidence.cases.unwrap().compared, CASES, "{evidence:?}");
    assert!(evidence.witness.is_some());
}

fn numbers(numbers: &[u128]) -> Case {
    let arguments = numbers.iter().copied().map(Value::Scalar).collect();
    Case {
        receiver: None,
        steps: vec![Step { call: 0, arguments }],
    }
}

fn window() -> Vec<Clause> {
    vec![
        clause("in_window", &[0, 1]),
        clause("is_aligned", &[0]),
        clause("is_word", &[0, 1]),
    ]
}

#[test]
fn equal_sides_are_tested() {
    assert_fully_tested(plain("agrees", &["a", "b", "c", "d"]));
    assert_fully_tested(plain("maps", &["keys"]));
}

#[test]
fn differences_are_shrunk() {
    let found = difference(plain("threshold", &["x", "y"]));
    assert_eq!(found, "x = 1001, y = 0 -> returned true | returned false");
    let found = difference(plain("fills", &["out"]));
    assert_eq!(
        found,
        "out = [0] -> returned (), out = [7] | returned (), out = [0]"
    );
}

#[test]
fn long_lists_are_reached_and_shrunk() {
    let settings = Settings {
        cases: 5000,
        ..settings()
    };
    let target = target(harness(&[("narrows", &["data"], Vec::new())]));
    let found = difference(veq_native::pbt(&target, &settings, &budget()));
    assert!(found.starts_with("data = [0; 6"), "{found}");
}

#[test]
fn a_death_on_one_side_is_a_difference() {
    let new = |name| difference(plain(name, &["x"]));
    assert_eq!(new("panics"), r"x = 9 -> returned 9 | panicked: too\nlarge");
    assert_eq!(new("aborts"), "x = 5 -> returned 5 | aborted");
    assert_eq!(new("exits"), "x = 5 -> returned 5 | exited with code 0");
    assert_eq!(
        new("faults"),
        "x = 5 -> returned 5 | crashed: segmentation fault"
    );
}

#[test]
fn a_side_that_never_finishes_is_suspect() {
    let on = "on x = 2147483648 the new side";
    assert_unknown(
        plain("hangs", &["x"]),
        true,
        &format!("{on} did not finish"),
    );
    assert_unknown(
        plain("recurses", &["x"]),
        true,
        "the new side overflowed its stack",
    );
    assert_unknown(
        plain("hoards", &["x"]),
        true,
        "the new side ran out of memory",
    );
}

#[test]
fn being_slower_or_deeper_is_no_difference() {
    assert_fully_tested(plain("counts", &["n"]));
    assert_fully_tested(plain("descends", &["n"]));
}

#[test]
fn inputs_on_which_neither_side_finishes_are_set_aside() {
    let evidence = plain("both_hang", &["x"]);
    assert!(evidence.cases.unwrap().set_aside > 0);
    assert_fully_tested(evidence);
}

#[test]
fn printed_text_is_compared() {
    let found = difference(plain("prints", &["x"]));
    assert_eq!(
        found,
        r#"x = 4 -> returned (), printed "4\t" | returned (), printed "3\t""#
    );
}

#[test]
fn doubtful_differences_are_not_counterexamples() {
    assert_unknown(plain("orders", &["set"]), true, "not deterministic");
    assert_unknown(
        plain("hides", &["x"]),
        true,
        "result.cache is 0 in old and 1 in new",
    );
    let threshold = |clause| pbt(harness(&[("threshold", &["x", "y"], vec![clause])]));
    assert_unknown(
        threshold(clause("is_undecided", &[0])),
        true,
        "`is_undecided` is undecided",
    );
    let untranslated = Clause {
        entry: Err("ghost".into()),
        ..clause("odd", &[0])
    };
    assert_unknown(
        threshold(untranslated),
        true,
        "`odd` could not be translated (ghost)",
    );
}

#[test]
fn small_domains_are_exhausted() {
    let evidence = plain("byte", &["x"]);
    assert_eq!(
        (evidence.verdict, evidence.cases.unwrap().compared),
        (Verdict::Tested, 256)
    );
    assert_eq!(evidence.facts[0].0, "exhaustive");
    let absurd = pbt(harness(&[(
        "bytes",
        &["x", "y"],
        vec![clause("is_absurd", &[0, 1])],
    )]));
    assert_eq!(
        absurd.verdict,
        Verdict::Vacuous {
            clause: "is_absurd".into()
        }
    );
}

#[test]
fn no_comparison_is_no_evidence() {
    assert_unknown(plain("always_panics", &["x"]), false, "both sides panicked");
    assert_unknown(plain("huge", &["data"]), false, "the limit is 16 MiB");
    let clauses = vec![clause("in_window", &[0, 1]), clause("is_frame", &[0])];
    assert_unknown(
        pbt(harness(&[("window", &["start", "end"], clauses)])),
        false,
        "`is_frame`",
    );
}

#[test]
fn inputs_are_drawn_from_the_precondition() {
    assert_fully_tested(pbt(harness(&[("window", &["start", "end"], window())])));
    assert_fully_tested(pbt(harness(&[(
        "ranks",
        &["keys", "key"],
        vec![clause("is_sorted", &[0])],
    )])));
    let edge = difference(pbt(harness(&[(
        "window_edge",
        &["start", "end"],
        window(),
    )])));
    assert!(
        edge.starts_with(&format!("start = {}", 0x51c2_0000_0000u64 + 4092)),
        "{edge}"
    );
}

#[test]
fn the_last_frame_is_reached() {
    let clauses = vec![clause("is_formed", &[]), clause("is_frame", &[0])];
    let found = difference(pbt(on_bitmap(harness(&[("test", &["key"], clauses)]))));
    assert_eq!(
        found,
        "self = [0; 1023, 32768], key = 16383 -> returned true | returned false"
    );
}

#[test]
fn sequences_find_state_that_one_call_hides() {
    let formed = Clause {
        promised_by: vec![0],
        ..clause("is_formed", &[])
    };
    let clauses = vec![
        formed.clone(),
        clause("is_frame", &[0]),
        clause("is_taken", &[0]),
    ];
    let calls = [
        ("dealloc", &["key"][..], clauses),
        ("any", &[], vec![formed]),
    ];
    assert_fully_tested(pbt(on_bitmap(harness(&calls[..1]))));
    let found = difference(pbt(on_bitmap(harness(&calls))));
    assert_eq!(
        found,
        "self = [0; 1024], call 1 = dealloc(0), call 2 = any() -> returned true | returned false"
    );
}

#[test]
fn given_cases_come_first() {
    let settings = Settings {
        first: vec![numbers(&[1]), numbers(&[4321, 0])],
        cases: 1,
        burst: true,
        ..settings()
    };
    let target = target(harness(&[("threshold", &["x", "y"], Vec::new())]));
    assert!(difference(veq_native::pbt(&target, &settings, &budget())).starts_with("x = 1001,"));
}

#[test]
fn replay_tells_the_endings_apart() {
    let replay = |name, parameters: &[&str], clauses, input: &[u128]| {
        Replayer::new(target(harness(&[(name, parameters, clauses)])))
            .replay(&numbers(input), &budget())
    };
    assert_eq!(replay("aborts", &["x"], vec![], &[4]), Replayed::Same);
    assert!(
        matches!(replay("aborts", &["x"], vec![], &[77]), Replayed::Different(found) if found.case == numbers(&[5]))
    );
    let base = 0x51c2_0000_0000;
    assert_eq!(
        replay("window", &["start", "end"], window(), &[base + 1, base + 5]),
        Replayed::Excluded { step: 0, clause: 1 }
    );
    let other = "returned 2147483648".into();
    assert_eq!(
        replay("hoards", &["x"], vec![], &[1 << 31]),
        Replayed::Unfinished {
            side: Side::New,
            other
        }
    );
}
