//! Holds `lockstep` against native runs of random programs over state. See `docs/soundness.md`.

mod generate;
mod oracle;
mod rules;

use super::{BATCH, setting};
use crate::project::Project;
use generate::{Program, source};
use serde_json::Value;
use std::collections::BTreeMap;

#[test]
fn lockstep_proves_no_pair_that_differs() {
    let first = setting("VEQ_SOUNDNESS_SEED", 0);
    let count = setting("VEQ_SOUNDNESS_PROGRAMS", 100);
    // One `catch_unwind` makes `lockstep` more careful in its whole crate.
    let (catching, others): (Vec<_>, Vec<_>) = (first..first + count)
        .map(Program::new)
        .partition(|program| program.text(0).contains("catch_unwind"));
    let size = BATCH as usize;
    let mut tally = Tally::default();
    for (index, programs) in others.chunks(size).chain(catching.chunks(size)).enumerate() {
        tally.check(programs, index % 2 == 1);
        println!("after batch {index}: {tally:?}");
    }
    assert_eq!(tally.false_proofs, 0);
    assert!(tally.proved >= count / 4, "too few are proved: {tally:?}");
    assert!(tally.different >= count / 4, "too few differ: {tally:?}");
}

#[derive(Debug, Default)]
struct Tally {
    /// Programs that `lockstep` proves.
    proved: u64,
    /// Programs that differ natively.
    different: u64,
    /// Pairs, helper functions among them, that are proved and differ.
    false_proofs: u64,
}

impl Tally {
    fn check(&mut self, programs: &[Program], is_release: bool) {
        let differences = oracle::differences(programs, is_release);
        let entries = verdicts(programs, is_release);
        for program in programs {
            let entry = &entries[&program.name];
            self.proved +=
                u64::from(entry["verdict"] == "proved" && entry["component"] == "lockstep");
            self.different += u64::from(differences.contains_key(&program.name));
            for name in program.pairs() {
                if entries[name]["verdict"] == "proved"
                    && let Some(how) = differences.get(name)
                {
                    self.false_proofs += 1;
                    let [old, new] = [0, 1].map(|side| program.text(side));
                    println!("{name} is proved, release = {is_release}, but differs {how}");
                    println!("// old\n{old}// new\n{new}");
                }
            }
        }
    }
}

fn verdicts(programs: &[Program], is_release: bool) -> BTreeMap<String, Value> {
    let project = Project::new(&source(programs, 0), &source(programs, 1));
    let mut arguments = vec!["check", "old.rs", "new.rs", "--format=json", "--no-cache"];
    arguments.extend(["-j1", "--edition=2024", "--components=identical,lockstep"]);
    arguments.push(if is_release { "--release" } else { "--debug" });
    project.run(&arguments).entries()
}
