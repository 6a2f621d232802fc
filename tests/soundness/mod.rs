//! Holds the prover against native runs of random programs. See `docs/soundness.md`.

mod generate;
mod grammar;
mod stateful;
mod truth;

use crate::project::Project;
use generate::{Program, TYPES};
use serde_json::Value;
use std::collections::BTreeMap;
use truth::{Difference, Truth};

/// The most programs in one run of rustc.
const BATCH: u64 = 200;
/// The prover's words when a run of the code does not bear out its model.
const SPURIOUS: [&str; 2] = ["but not when run", "cannot rule out"];

#[test]
fn verdicts_agree_with_enumeration() {
    let first = setting("VEQ_SOUNDNESS_SEED", 0);
    let count = setting("VEQ_SOUNDNESS_PROGRAMS", 120);
    let seeds: Vec<u64> = (first..first + count).collect();
    let mut tally = Tally::default();
    for (index, seeds) in seeds
        .chunks(count.div_ceil(2).min(BATCH) as usize)
        .enumerate()
    {
        let programs: Vec<Program> = seeds.iter().map(|&seed| Program::new(seed)).collect();
        tally.check(&programs, index % 2 == 1);
        println!("up to seed {}: {:?}", seeds[seeds.len() - 1], tally.counts);
    }
    assert_eq!(tally.disagreements, 0);
    for telling in [
        "mutant proved",
        "mutant different",
        "pinned proved",
        "lockstep proved",
    ] {
        let seen = tally.counts.get(telling).copied().unwrap_or(0);
        assert!(seen >= count / 8, "only {seen} times {telling}");
    }
    for telling in ["mutant long proved", "mutant calling proved"] {
        assert!(tally.counts.contains_key(telling), "never {telling}");
    }
}

#[derive(Default)]
struct Tally {
    counts: BTreeMap<String, u64>,
    disagreements: usize,
}

impl Tally {
    fn check(&mut self, programs: &[Program], is_release: bool) {
        let project = Project::empty();
        let truths = truth::enumerate(&project, programs, is_release);
        for (side, file) in ["old.rs", "new.rs"].into_iter().enumerate() {
            let mut text = format!("macro_rules! work {{ ($count:expr) => {{}} }}{TYPES}");
            for (program, truth) in programs.iter().zip(&truths) {
                text += &program.sides[side];
                text += &pinned_pair(program, truth)[side];
            }
            project.write(file, text);
        }
        let timeout = format!(
            "--timeout={}",
            setting("VEQ_SOUNDNESS_MS", 500) as f64 / 1e3
        );
        let mut arguments = vec!["check", "old.rs", "new.rs", "--format=json", "--no-cache"];
        arguments.extend(["-j1", &timeout, "--only=f*", "--only=pinned*"]);
        arguments.push(if is_release { "--release" } else { "--debug" });
        let run = |components| {
            project
                .run(&[&arguments[..], &[components]].concat())
                .entries()
        };
        let entries = run("--components=bmc");
        let in_lockstep = run("--components=identical,lockstep");
        for (program, truth) in programs.iter().zip(&truths) {
            let entry = &in_lockstep[&format!("f{}", program.seed)];
            if entry["component"] == "lockstep" {
                *self.counts.entry("lockstep proved".into()).or_default() += 1;
                if !truth.differences.is_empty() {
                    self.disagreements += 1;
                    let [old, new] = &program.sides;
                    println!("lockstep disagrees, release = {is_release}:\n{old}{new}");
                }
            }
            let pairs = [
                ("mutant", "f", &truth.differences[..]),
                ("pinned", "pinned", &[]),
            ];
            for (kind, prefix, differences) in pairs {
                let entry = &entries[&format!("{prefix}{}", program.seed)];
                let verdict = entry["verdict"].as_str().unwrap();
                let calls = program
                    .sides
                    .iter()
                    .all(|side| side.matches("pub fn").count() > 1);
                let parts = [("", true), (" long", program.is_long), (" calling", calls)];
                for (part, _) in parts.into_iter().filter(|part| part.1) {
                    *self
                        .counts
                        .entry(format!("{kind}{part} {verdict}"))
                        .or_default() += 1;
                }
                if verdict == "unknown" {
                    println!("unknown: {} {}", entry["name"], entry["reason"]);
                }
                if !agrees(entry, differences) {
                    self.disagreements += 1;
                    let [old, new] = &program.sides;
                    println!(
                        "disagreement, release = {is_release}: {entry}\n{differences:?}\n{old}{new}"
                    );
                }
            }
        }
    }
}

/// The old side on a few inputs, and a table of what it does on them natively.
fn pinned_pair(program: &Program, truth: &Truth) -> [String; 2] {
    let choose = |arm: &dyn Fn(&(u32, String)) -> String| {
        let arms = truth.pinned.iter().zip(["0", "1", "2", "_"]);
        let arms: String = arms
            .map(|(pinned, pattern)| format!("{pattern} => {}, ", arm(pinned)))
            .collect();
        format!("match which {{ {arms}}}")
    };
    let (seed, result, call) = (program.seed, &program.result, program.call(""));
    // The input is either a choice among constants, or a constant in each of several calls.
    let run = match seed % 2 {
        0 => format!(
            "let n = {}; {call}",
            choose(&|(input, _)| format!("{input}_u32"))
        ),
        _ => format!(
            "let run = |n: u32| {call}; {}",
            choose(&|(input, _)| format!("run({input})"))
        ),
    };
    [run, choose(&|(_, outcome)| outcome.clone())]
        .map(|body| format!("pub fn pinned{seed}(which: u8) -> ({result}, u8) {{ {body} }}\n"))
}

fn agrees(entry: &Value, differences: &[Difference]) -> bool {
    let bound = |name: &str| entry["bounds"][name].as_u64().unwrap_or(u64::MAX);
    let is_within = |difference: &Difference| {
        let length = u64::from((difference.input + 1).ilog2());
        length <= bound("length") && difference.work < bound("iterations").min(bound("depth"))
    };
    let text = entry.to_string();
    !SPURIOUS.iter().any(|words| text.contains(words))
        && match entry["verdict"].as_str().unwrap() {
            "proved" => differences.is_empty(),
            "bounded" => !differences.iter().any(is_within),
            "different" => !differences.is_empty(),
            verdict => verdict == "unknown",
        }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}
