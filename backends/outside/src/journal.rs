//! What an exported harness leaves in the folder that [`VARIABLE`] names: for each of its
//! harnesses, a byte for each case that it ran, and the last input that failed.

use std::collections::BTreeMap;
use std::path::Path;
use veq_core::Cases;

pub const VARIABLE: &str = "VEQ_JOURNAL";
/// Makes a harness note each input before it runs it, in case it aborts.
pub const TRACE: &str = "VEQ_TRACE";

/// What a run says about each harness, by its name.
pub type Findings = BTreeMap<String, Finding>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    pub cases: Cases,
    /// Encoded inputs on which the harness may have failed.
    pub inputs: Vec<Vec<u8>>,
    pub failed: bool,
    /// Whether it failed only for want of inputs that meet the precondition.
    pub gave_up: bool,
}

/// Adds what the folder holds. A harness that left an input has failed.
pub fn read(folder: &Path, findings: &mut Findings) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let (Some((harness, kind)), Ok(bytes)) =
            (name.rsplit_once('.'), std::fs::read(entry.path()))
        else {
            continue;
        };
        let finding = findings.entry(harness.into()).or_default();
        let count = |mark: u8| bytes.iter().filter(|&&byte| byte == mark).count() as u64;
        if kind == "tally" {
            finding.cases.compared += count(b'c');
            finding.cases.rejected += count(b'r');
            finding.cases.both_panicked += count(b'p');
            finding.gave_up |= count(b'x') > 0;
        } else {
            finding.failed = true;
            finding.inputs.push(bytes);
        }
    }
}

/// Marks the harness of each function that a line `MISMATCH: name` reports, as Veri-easy's do.
pub fn read_mismatches(log: &str, findings: &mut Findings) {
    let names = log
        .lines()
        .filter_map(|line| line.split_once("MISMATCH:")?.1.split_whitespace().next());
    for name in names {
        let harness = format!("check_{}", name.replace("::", "___"));
        findings.entry(harness).or_default().failed = true;
    }
}
