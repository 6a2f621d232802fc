//! `veq check`.

use crate::cli::CheckOptions;
use crate::config::Config;
use crate::database::Database;
use crate::host::Services;
use crate::report::{self, Status};
use crate::run::Run;
use std::path::Path;
use std::sync::Arc;
use veq_queries::{Failure, Fallible, Host, Toolchain};

pub fn check(options: &CheckOptions) -> Fallible<Status> {
    let config = Config::load(options.config.as_deref())?;
    let request = config.request(options)?;
    let worker =
        std::env::current_exe().map_err(|error| Failure::io("find", Path::new("veq"), error))?;
    let services = Services::new(options, &config.cache, worker)?;
    request
        .warnings
        .iter()
        .for_each(|warning| services.terminal.warn(warning));
    let toolchain = Arc::new(Toolchain::find(&services.installation().shared_builds)?);
    let database = Database::new(&services);
    let run = Run::new(options, &request, &services)?;
    let report = run.all(&database, &database.comparisons(&request, &toolchain));
    services.store.finish();
    services.terminal.finish();
    let report = report?;
    services.terminal.print(&report::render(&report, options));
    Ok(report.status(options.require))
}
