//! What a run of rustc read.

pub mod macro_reads;

use macro_reads::MacroReads;
use std::path::{Path, PathBuf};
use std::process::Command;

const MACRO_READS: &str = "macro-reads";

/// What rustc read, from its dep-info file.
#[derive(Debug, Default)]
pub struct Dependencies {
    pub files: Vec<PathBuf>,
    pub variables: Vec<String>,
    /// What its procedural macros read without telling it.
    pub by_macros: MacroReads,
}

impl Dependencies {
    /// Has a run of rustc write them, and its other products, to a folder.
    pub fn request(command: &mut Command, folder: &Path) {
        command.args(["--emit=dep-info", "--out-dir"]).arg(folder);
        MacroReads::log_to(command, &folder.join(MACRO_READS));
    }

    /// Reads what was written to `folder` by a rustc that ran in `working_folder`.
    pub fn read(folder: &Path, working_folder: &Path) -> std::io::Result<Dependencies> {
        // It is named after the crate.
        let files = std::fs::read_dir(folder)?
            .flatten()
            .map(|entry| entry.path());
        let mut files = files.filter(|file| file.extension() == Some("d".as_ref()));
        let dep_info = files.next().ok_or(std::io::ErrorKind::NotFound)?;
        Ok(Dependencies {
            by_macros: MacroReads::read(&folder.join(MACRO_READS), working_folder),
            ..Dependencies::parse(&std::fs::read_to_string(dep_info)?)
        })
    }

    /// After its rules, the file has a line `path:` for each file and a comment for each variable.
    pub fn parse(text: &str) -> Dependencies {
        let mut found = Dependencies::default();
        for line in text.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                found
                    .variables
                    .extend(variable.split('=').next().map(String::from));
            } else if let Some(file) = line.strip_suffix(':') {
                found.files.push(file.replace("\\ ", " ").into());
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mutated_dep_info_never_panics() {
        let sample = "a.d: a.rs b\\ c.rs\n\na.rs:\nb\\ c.rs:\n\n# env-dep:A=b:\n# env-dep:C\n";
        assert_eq!(
            Dependencies::parse(sample).files,
            ["a.rs", "b c.rs"].map(PathBuf::from)
        );
        for seed in veq_mutation::seeds(1000) {
            let text = veq_mutation::damaged_text(&[sample], &["\n", ":", "\\", "=", "é"], seed);
            let found = Dependencies::parse(&text);
            assert!(found.files.len() + found.variables.len() <= text.lines().count());
        }
    }
}
