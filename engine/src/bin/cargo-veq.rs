//! `cargo veq`, which runs the `veq` that is installed beside it.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1).peekable();
    // cargo passes the name of the subcommand first.
    arguments.next_if(|first| first == "veq");
    let error = match std::env::current_exe() {
        Ok(own) => Command::new(own.with_file_name("veq"))
            .args(arguments)
            .exec(),
        Err(error) => error,
    };
    eprintln!("error: cannot run `veq`, which belongs beside `cargo-veq`: {error}");
    ExitCode::from(2)
}
