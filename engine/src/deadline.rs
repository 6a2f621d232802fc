//! `--deadline`: ends a run by the clock, and reports what it has by then.

use crate::report::{Location, Report, Status, UnpairedEntry};
use std::time::Duration;
use veq_core::{Side, deadline};
use veq_db::Failure;
use veq_harness::matching::Unpaired;

/// The reason for each verdict that is cut off.
pub const PASSED: &str = "the deadline passed before it was checked; raise --deadline";

/// How long work that cannot be cancelled, such as a download, may go on before veq just exits.
const GRACE: Duration = Duration::from_secs(5);

pub fn start(time: Option<Duration>) {
    let Some(time) = time else { return };
    deadline::set(time, || {
        std::thread::sleep(GRACE);
        crate::terminal::print_failure(&Failure::Message("the deadline passed".into()));
        crate::interrupt::exit(Status::Inconclusive as i32);
    });
}

/// The report of a run that was cut off before it knew what there is to check.
pub fn before_any_verdict() -> Report {
    let gap = UnpairedEntry {
        unpaired: Unpaired {
            name: "every function".into(),
            side: Side::New,
            reason: "the deadline passed before the sides were compiled; raise --deadline".into(),
            is_gap: true,
        },
        location: Location::new(".".into(), 1, 1),
    };
    Report {
        unpaired: vec![gap],
        ..Report::default()
    }
}
