//! Runs git.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use veq_core::{Cancel, process};

/// A repository or a submodule.
#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    /// The top of its working tree.
    pub top: PathBuf,
    /// For a submodule that has lost its working tree, where its objects are.
    pub git_folder: Option<PathBuf>,
}

impl Repository {
    pub fn at(top: impl Into<PathBuf>) -> Repository {
        Repository {
            top: top.into(),
            git_folder: None,
        }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new("git");
        // A git hook is started with these set, for its own repository and folder.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }
        command.env("GIT_TERMINAL_PROMPT", "0");
        match &self.git_folder {
            Some(folder) => command
                .current_dir(folder)
                .args(["--git-dir=.", "--work-tree=."]),
            None => command.current_dir(&self.top),
        };
        command
    }

    /// What git prints, or else its complaint.
    pub fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<String, String> {
        run(self.command().args(arguments))
    }

    /// The hash of the object that a name stands for.
    pub fn object(&self, name: &str) -> Option<String> {
        self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", name])
            .ok()
    }

    /// Where git keeps each of these files of its own, such as `HEAD`.
    pub fn git_paths(&self, names: &[String]) -> Vec<PathBuf> {
        let mut arguments = vec!["rev-parse"];
        arguments.extend(names.iter().flat_map(|name| ["--git-path", name]));
        let printed = self.run(&arguments).unwrap_or_default();
        printed.lines().map(|path| self.top.join(path)).collect()
    }
}

pub fn run(command: &mut Command) -> Result<String, String> {
    let output = process::run(command, &Cancel::default());
    let output = output.map_err(|error| format!("cannot start git: {error}"))?;
    let output = output.ok_or("git was stopped")?;
    let text = |bytes| {
        String::from_utf8_lossy(bytes)
            .trim_end_matches('\n')
            .to_string()
    };
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(text(&output.stderr)),
    }
}
