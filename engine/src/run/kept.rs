//! What `keep_harness` and `keep_output` leave behind after a run.

use crate::database::Database;
use crate::report::{Entry, text};
use std::io;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use veq_core::{Component, Evidence, Verdict};
use veq_db::settings::outside::Kind;
use veq_db::{Comparison, Db, Event, Fallible};
use veq_export::keep;

/// The first line of each output file, by which veq knows that it may write over it.
const MARK: &str = "# Written by veq, which replaces this file on each run.\n";

/// Each comparison comes with the places of its entries. What cannot be kept costs no verdict.
pub fn keep(database: &Database, compared: &[(Comparison, Range<usize>)], entries: &[Entry]) {
    // After `--strict` has stopped a run, a query that needs rustc unwinds.
    let write = AssertUnwindSafe(|| write(database, compared, entries));
    if let Ok(Err(failure)) = salsa::Cancelled::catch(write) {
        database.host().note(Event::Warning(format!(
            "the harness is not kept: {failure}"
        )));
    }
}

fn write(
    database: &Database,
    compared: &[(Comparison, Range<usize>)],
    entries: &[Entry],
) -> Fallible<()> {
    for kind in Kind::COMPONENTS {
        let (mut log, mut file) = (String::from(MARK), None);
        for (comparison, range) in compared {
            keep::settle(database, *comparison, kind)?;
            let table = comparison.checks(database).outside.table(kind);
            file = table.output_path.as_ref().filter(|_| table.is_listed);
            if file.is_some() {
                log += &output(database, *comparison, kind, &entries[range.clone()])?;
            }
        }
        database.host().secrets().conceal(&mut log);
        if let Some((file, Err(error))) = file.map(|file| (file, replace(file, &log))) {
            let warning = format!("no output is kept in `{}`: {error}", file.display());
            database.host().note(Event::Warning(warning));
        }
    }
    Ok(())
}

/// What the component, or its stand-in, found for each pair, and what its tool printed.
fn output(
    database: &Database,
    comparison: Comparison,
    kind: Kind,
    entries: &[Entry],
) -> Fallible<String> {
    let has_tool = comparison
        .checks(database)
        .outside
        .table(kind)
        .tool
        .is_some();
    let component = match kind {
        Kind::Kani | Kind::Alive2 if !has_tool => Component::Bmc,
        _ => kind.component(),
    };
    let plan = veq_harness::plan::plan(database, comparison).as_ref()?;
    let printed = |key| {
        let stored = has_tool.then(|| keep::output_address(kind, key).load(&**database.host()));
        stored
            .flatten()
            .map_or(String::new(), |text: String| text + "\n")
    };
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|entry| &entry.name);
    let mut log = format!(
        "\n# {}\n",
        text::plain(&comparison.subjects(database).to_string())
    );
    for entry in entries {
        let by = entry
            .outcome
            .component
            .map(|it| format!(" by {}", it.name()));
        log += &format!(
            "{}: {}{}\n",
            text::plain(&entry.name.to_string()),
            entry.verdict(),
            by.unwrap_or_default()
        );
        let evidence = entry.outcome.evidence.iter();
        for evidence in evidence.filter(|evidence| evidence.component == component) {
            log += &described(entry, evidence);
        }
        log += &printed(plan.tasks[&entry.name].key);
    }
    let custom = keep::custom(database, comparison, kind).as_ref()?;
    Ok(log
        + &custom
            .as_ref()
            .map(|custom| printed(custom.key))
            .unwrap_or_default())
}

fn described(entry: &Entry, evidence: &Evidence) -> String {
    let mut lines = vec![format!(
        "{}: {}",
        evidence.component.name(),
        evidence.verdict.name()
    )];
    match &evidence.verdict {
        Verdict::Different(found) => {
            let [old, new] = &found.outcomes;
            lines.push(format!("MISMATCH: {}", entry.name));
            lines.extend(
                found
                    .input
                    .iter()
                    .map(|(name, value)| format!("{name} = {value}")),
            );
            lines.extend([format!("old {old}"), format!("new {new}")]);
        }
        Verdict::Unknown { reason, .. } => lines.push(reason.clone()),
        _ => {}
    }
    lines.extend(
        evidence
            .cases
            .map(|cases| format!("{} compared, {} rejected", cases.compared, cases.rejected)),
    );
    lines.extend(
        evidence
            .facts
            .iter()
            .map(|(label, text)| format!("{label} {text}")),
    );
    lines
        .iter()
        .map(|line| format!("    {}\n", text::plain(line)))
        .collect()
}

fn replace(file: &Path, log: &str) -> io::Result<()> {
    match veq_db::read(file) {
        Ok(found) if *found == *log.as_bytes() => Ok(()),
        Ok(found) if found.starts_with(MARK.as_bytes()) => std::fs::write(file, log),
        _ if file.symlink_metadata().is_ok() => {
            Err(io::Error::other("veq did not write the file that is there"))
        }
        _ => std::fs::create_dir_all(file.parent().unwrap_or(file))
            .and_then(|()| std::fs::write(file, log)),
    }
}
