//! The readers of the tools' output. The Kani files are written by us in its documented format.

use veq_mutation::{damaged_text, seeds};
use veq_outside::alive2::{self, Answer, Module};
use veq_outside::kani::{self, Ending};
use veq_outside::{afl, journal};

const KANI: [(&str, Ending); 7] = [
    (include_str!("kani/verified.txt"), Ending::Verified),
    (include_str!("kani/vacuous.txt"), Ending::Verified),
    (
        include_str!("kani/counterexample.txt"),
        Ending::Counterexample,
    ),
    (include_str!("kani/unwinding.txt"), Ending::Unwinding),
    (include_str!("kani/unsupported.txt"), Ending::Unsupported),
    (include_str!("kani/timeout.txt"), Ending::Timeout),
    (include_str!("kani/crashed.txt"), Ending::CbmcFailed),
];
const IR: &str = include_str!("alive2/rustc.ll");
const INCORRECT: &str = "Transformation doesn't verify!\n\nERROR: Value mismatch\n\nExample:\n\
    i8 noundef %a0 = #xfe (254, -2)\ni1 %flag = #b1\n\nSource:\ni8 %a0 = #x00 (0)\n";
const CORRECT: &str = "Transformation seems to be correct!\n\n";
const TESTS: &str = "test check_a ... ok\ntest more::check_b ... FAILED\nMISMATCH: Set::add\n";
const STATISTICS: &str = "start_time        : 17\nexecs_done        : 4096\n";

#[test]
fn each_ending_of_kani_is_told_apart() {
    for (output, ending) in KANI {
        assert_eq!(kani::parse(output)["check_half"].ending, ending, "{output}");
    }
}

#[test]
fn covers_and_playbacks_are_read() {
    let report = |index: usize| kani::parse(KANI[index].0).remove("check_half").unwrap();
    assert_eq!((report(0).covers, report(0).inputs), (Some((1, 1)), vec![]));
    assert_eq!(report(1).covers, Some((0, 1)));
    assert_eq!(
        report(2).inputs,
        [[0, 0, 0, 0, 0, 0, 0, 0, 0x78, 0x56, 0x34, 0x12]]
    );
    assert_eq!(
        report(2).covering_inputs,
        [[0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0]]
    );
    assert_eq!(report(2).failed_checks, ["old and new differ"]);
}

#[test]
fn each_harness_has_its_own_report() {
    let both = KANI[5].0.replace("check_half", "proofs::check_slow") + KANI[0].0;
    let endings = kani::parse(&both)
        .into_iter()
        .map(|(name, report)| (name, report.ending));
    let expected = [
        ("check_half".into(), Ending::Verified),
        ("check_slow".into(), Ending::Timeout),
    ];
    assert_eq!(endings.collect::<Vec<(String, _)>>(), expected);
}

#[test]
fn output_that_is_cut_short_or_quotes_a_success_is_no_success() {
    for (output, _) in &KANI[2..] {
        let quoting = output.replace("old and new differ", "x\nVERIFICATION:- SUCCESSFUL\n");
        assert_ne!(kani::parse(&quoting)["check_half"].ending, Ending::Verified);
        for end in 0..output.len() {
            assert!(
                kani::parse(&output[..end])
                    .values()
                    .all(|it| it.ending != Ending::Verified)
            );
        }
    }
}

#[test]
fn alive_tv_is_believed_only_without_a_doubt() {
    assert_eq!(alive2::parse(CORRECT), Answer::Correct);
    let values = [("%a0".into(), 254), ("%flag".into(), 1)];
    assert_eq!(alive2::parse(INCORRECT), Answer::Incorrect(values.into()));
    assert_eq!(
        alive2::parse("ERROR: Timeout\n"),
        Answer::Interrupted("Timeout".into())
    );
    for output in [
        "",
        &format!("WARNING: Source function is always UB.\n{CORRECT}"),
    ] {
        assert!(
            matches!(alive2::parse(output), Answer::Failed(_)),
            "{output}"
        );
    }
}

#[test]
fn rustcs_ir_is_cut_down_to_what_alive_tv_accepts() {
    let module = Module::new(IR);
    let indexed = module.function("indexed", 102).unwrap();
    assert!(!indexed.has_loop);
    let text = module.with([&indexed, &indexed.excluding_all()]).unwrap();
    for gone in [
        "noalias",
        "captures",
        "!",
        "#",
        "volatile",
        "assume",
        "panicking",
        "@place",
        "range(",
    ] {
        assert!(!text.contains(gone), "{gone} in\n{text}");
    }
    for kept in [
        "c\"a@b;\"",
        "@llvm.ctpop.i8(i8 %byte)",
        "load i64, ptr %veq.stage",
        "%box = alloca [34 x i8], align 2",
        "@first(i8 noundef %a0",
    ] {
        assert!(text.contains(kept), "no {kept} in\n{text}");
    }
}

#[test]
fn loops_calls_aborts_and_state_are_never_passed_over() {
    let module = Module::new(IR);
    let looping = module.function("looping", 102).unwrap();
    assert!(looping.has_loop);
    assert!(
        module
            .with([&looping; 2])
            .unwrap()
            .contains("done:\nret i64 102")
    );
    assert!(
        module
            .function("calling", 102)
            .unwrap_err()
            .contains("`helper`")
    );
    let counting = module.function("counting", 102).unwrap();
    assert!(
        module
            .with([&counting; 2])
            .unwrap_err()
            .contains("@counter")
    );
}

#[test]
fn failed_tests_mismatches_and_statistics_are_read() {
    let findings = veq_outside::proptest::parse(TESTS);
    let failed = findings
        .iter()
        .map(|(name, finding)| (name.as_str(), finding.failed));
    assert!(failed.eq([
        ("check_Set___add", true),
        ("check_a", false),
        ("check_b", true)
    ]));
    assert_eq!(afl::executions(STATISTICS), Some(4096));
    assert_eq!(
        afl::without_colours("\u{1b}[1;92m[+] \u{1b}[0mdone"),
        "[+] done"
    );
}

#[test]
fn a_journal_has_counts_and_inputs() {
    let (folder, mut findings) = (tempfile::tempdir().unwrap(), journal::Findings::new());
    std::fs::write(folder.path().join("check_a.tally"), "ccrpc").unwrap();
    std::fs::write(folder.path().join("check_b.case"), [7]).unwrap();
    journal::read(folder.path(), &mut findings);
    let (a, b) = (&findings["check_a"], &findings["check_b"]);
    assert_eq!(
        (
            a.cases.compared,
            a.cases.rejected,
            a.cases.both_panicked,
            a.failed
        ),
        (3, 1, 1, false)
    );
    assert_eq!((&b.inputs[..], b.failed), (&[vec![7]][..], true));
}

#[test]
fn mutated_output_never_panics() {
    let samples: Vec<&str> = KANI
        .iter()
        .map(|it| it.0)
        .chain([IR, IR, IR, INCORRECT, TESTS, STATISTICS])
        .collect();
    let marks = [
        "", "\n", "\"", "@", "é", "(", ")", " = ", ":", "\u{1b}", "vec![", "label %", "#x", "call ",
    ];
    for seed in seeds(3000) {
        let text = damaged_text(&samples, &marks, seed);
        let module = Module::new(&text);
        for function in ["indexed", "looping", "calling", "counting"]
            .iter()
            .flat_map(|it| module.function(it, 102))
        {
            let _ = module.with([&function; 2]);
        }
        let _ = (
            kani::parse(&text),
            alive2::parse(&text),
            veq_outside::proptest::parse(&text),
        );
        let _ = (afl::executions(&text), afl::without_colours(&text));
    }
}
