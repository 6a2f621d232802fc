//! `veq check`.

use crate::config::Config;
use crate::database::Database;
use crate::host::Services;
use crate::options::CheckOptions;
use crate::report::{self, Report, Status, text};
use crate::run::{Progress, Run};
use crate::terminal::Terminal;
use std::sync::Arc;
use veq_core::deadline;
use veq_db::toolchain::Toolchain;
use veq_db::{Fallible, Host};

pub fn check(options: &CheckOptions) -> Fallible<Status> {
    crate::deadline::start(options.deadline);
    let report = match run(options) {
        // Whatever was under way has failed for being stopped.
        Err(_) if deadline::has_passed() => crate::deadline::before_any_verdict(),
        report => report?,
    };
    Terminal::new(options.log, options.format).print(&report::render(&report, options));
    Ok(report.status(options.require))
}

fn run(options: &CheckOptions) -> Fallible<Report> {
    let config = Config::load(options.config.as_deref())?;
    let request = config.request(options)?;
    let services = Services::new(options, &config.cache)?;
    let terminal = &services.terminal;
    let toolchain = Arc::new(Toolchain::find(&services.installation().shared_builds)?);
    let mut database = Database::new(&services, None);
    database.compare(&request, &toolchain);
    let run = Run {
        options,
        request: &request,
        services: &services,
    };
    let report = run.all(database, &mut |progress| match progress {
        Progress::Comparing(sides) => terminal.status("Checking", &request.heading(sides)),
        Progress::Verdict(_, entry) => terminal.verdict(&text::entry(entry, options)),
        Progress::Confirmed => terminal.verdict(""),
        Progress::StillRunning(_) => {}
    });
    terminal.finish();
    crate::last::remember(&services.store, report.as_ref().ok());
    services.end_run();
    report
}
