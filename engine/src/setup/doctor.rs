//! `veq doctor`.

use crate::report::Status;
use std::process::Command;
use std::time::{Duration, Instant};
use veq_core::process;
use veq_db::Fallible;

#[derive(Debug, clap::Args)]
pub struct Options {}

struct Tool {
    /// The program, and the arguments that make it print its version.
    command: &'static [&'static str],
    purpose: &'static str,
    install: &'static str,
}

const RUSTUP: &str = "install Rust from https://rustup.rs";

/// No check runs without these.
const REQUIRED: [Tool; 3] = [
    Tool {
        command: &["rustc", "--version"],
        purpose: "compiles the sides",
        install: RUSTUP,
    },
    Tool {
        command: &["rustdoc", "--version"],
        purpose: "says what their names mean",
        install: RUSTUP,
    },
    Tool {
        command: &["cc", "--version"],
        purpose: "links them",
        install: "apt install build-essential, or your system's C compiler",
    },
];

const OPTIONAL: [Tool; 9] = [
    Tool {
        command: &["cargo", "--version"],
        purpose: "builds crates, published versions and Verus files",
        install: RUSTUP,
    },
    Tool {
        command: &["git", "--version"],
        purpose: "reads the revision for --base",
        install: "apt install git",
    },
    Tool {
        command: &["z3", "--version"],
        purpose: "can replace the built-in solver",
        install: "apt install z3, or see https://github.com/Z3Prover/z3",
    },
    Tool {
        command: &["cvc5", "--version"],
        purpose: "can replace the built-in solver",
        install: "apt install cvc5, or see https://github.com/cvc5/cvc5",
    },
    Tool {
        command: &["bitwuzla", "--version"],
        purpose: "can replace the built-in solver",
        install: "see https://github.com/bitwuzla/bitwuzla",
    },
    Tool {
        command: &["cargo-kani", "--version"],
        purpose: "runs Kani harnesses",
        install: "cargo install --locked kani-verifier && cargo kani setup",
    },
    Tool {
        command: &["cargo-afl", "afl", "--version"],
        purpose: "runs AFL++ harnesses",
        install: "cargo install cargo-afl",
    },
    Tool {
        command: &["alive-tv", "--version"],
        purpose: "is Alive2's checker",
        install: "build https://github.com/AliveToolkit/alive2 with -DBUILD_TV=1",
    },
    Tool {
        command: &["verus", "--version"],
        purpose: "verifies Verus files, which veq reads without it",
        install: "download a release from https://github.com/verus-lang/verus",
    },
];

const PATIENCE: Duration = Duration::from_secs(10);

/// Fails only if a required tool does not run.
pub fn doctor(_: &Options) -> Fallible<Status> {
    let mut status = Status::Passed;
    let mut text = String::new();
    for (heading, tools, if_missing) in [
        ("Required", &REQUIRED[..], Some(Status::BadInput)),
        ("Optional", &OPTIONAL[..], None),
    ] {
        text += &format!("{heading}\n");
        for tool in tools {
            let name = tool.command[0];
            match tool.version() {
                Ok(version) => text += &format!("  {name:<11}found    {version}\n"),
                Err(state) => {
                    status = if_missing.unwrap_or(status);
                    text += &format!("  {name:<11}{state:<9}it {}\n", tool.purpose);
                    text += &format!("{:22}to get it: {}\n", "", tool.install);
                }
            }
        }
    }
    text += &match crate::user_cache::writable() {
        Some(folder) => format!("Shared builds are kept in {}\n", folder.display()),
        None => "The user's cache folder is not writable, so each store keeps its own builds; \
                 set XDG_CACHE_HOME to share them\n"
            .into(),
    };
    crate::terminal::print(&text);
    Ok(status)
}

impl Tool {
    /// The line that gives its version, or a word for what is wrong.
    fn version(&self) -> Result<String, &'static str> {
        let chosen = std::env::var_os("RUSTC").filter(|_| self.command[0] == "rustc");
        let mut command = Command::new(chosen.unwrap_or(self.command[0].into()));
        let start = Instant::now();
        command.args(&self.command[1..]);
        let output = process::run_until(&mut command, |_| start.elapsed() > PATIENCE)
            .map_err(|_| "missing")?;
        let output = output
            .filter(|output| output.status.success())
            .ok_or("broken")?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let numbered = printed
            .lines()
            .find(|line| line.contains(|it: char| it.is_ascii_digit()));
        Ok(numbered.unwrap_or_default().trim().into())
    }
}
