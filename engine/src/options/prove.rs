//! `veq prove`: its command line. It runs as `veq check` does.

use super::CheckOptions;

/// The options of `check` that are about two sides.
const FOR_TWO_SIDES: [&str; 4] = ["new", "base", "old_adapter", "new_adapter"];

#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(mut_args = for_one_side)]
pub struct Options {
    #[command(flatten)]
    check: CheckOptions,
}

impl Options {
    pub fn into_check(mut self) -> CheckOptions {
        self.check.sides.proves = true;
        self.check
    }
}

fn for_one_side(argument: clap::Arg) -> clap::Arg {
    match argument.get_id().as_str() {
        "old" => argument
            .value_name("FILE")
            .required(true)
            .help("The code to check: a .rs file, a crate folder or crate:NAME@VERSION"),
        "preconditions" => argument.help("A Verus file whose clauses are claimed of the code"),
        "driver" => argument.help("Check the claims in this file, compiled against the code"),
        "jobs" => argument.help("How many claims to check at once [default: the number of cores]"),
        "strict" => argument.help("Stop at the first violation or error"),
        name if FOR_TWO_SIDES.contains(&name) => argument.hide(true),
        _ => argument,
    }
}
