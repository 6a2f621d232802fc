//! `veq accept`: writes an acceptance to the configuration.

mod differences;

use crate::acceptance::Standing;
use crate::config::Config;
use crate::host::Services;
use crate::last::{Last, remembered};
use crate::options::CheckOptions;
use crate::report::{Status, text};
use crate::store::layout;
use crate::terminal::{GOOD, line};
use differences::{Difference, differing};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};
use veq_db::{Failure, Fallible};

/// How many of the accepted differences are shown in full.
const SHOWN_DIFFERENCES: usize = 5;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// The function that differs, the type whose sequences of calls do, another edited item, or a glob
    #[arg(value_name = "FN")]
    name: String,
    /// Why the difference is intended
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    check: CheckOptions,
}

pub fn accept(options: &Options) -> Fallible<Status> {
    let given = &options.check;
    crate::deadline::start(given.deadline);
    let mut config = Config::load(given.config.as_deref())?;
    let services = Services::new(given, &config.cache)?;
    let mut used = given.clone();
    let mut found = differing(&options.name, given, &config, &services);
    if let Err(failure) = &found
        && given.sides.old.is_none()
        && given.sides.base.is_none()
        && let Some(last) = remembered(&services.store, given, Last::Difference)
    {
        config = Config::load(last.config.as_deref())?;
        let has_own_sides = config.request(given).is_ok();
        let again = differing(&options.name, &last, &config, &services);
        found = again.map_err(|again| {
            if has_own_sides {
                failure.clone()
            } else {
                again
            }
        });
        used = last;
    }
    services.terminal.finish();
    services.end_run();
    let (entries, differences) = found?;
    let path = &used.config_file();
    let before = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| Failure::io("read", path, error))?,
    };
    let reason = options.reason.as_deref();
    let mut after = before.clone();
    for (name, differences) in &differences {
        let edited = edited(&after, name, differences, reason);
        after = edited.map_err(|cause| Failure::io("edit", path, cause))?;
    }
    if after != before {
        layout::write_whole(path, after.as_bytes())
            .map_err(|error| Failure::io("write", path, error))?;
    }
    for mut entry in entries.into_iter().take(SHOWN_DIFFERENCES) {
        entry.standing = Standing::Accepted {
            reason: options.reason.clone(),
        };
        services.terminal.print(&text::refutation(&entry));
    }
    for name in differences.keys() {
        let path = path.display();
        let said = format!("`{name}` in {path}, until either side's code changes");
        let said = line(GOOD, "Accepted", &text::plain(&said));
        services.terminal.print(&said);
    }
    Ok(Status::Passed)
}

/// The configuration with one table for each difference, in place of any that has lapsed for the
/// same name and sides.
fn edited(
    before: &str,
    name: &str,
    differences: &[Difference],
    reason: Option<&str>,
) -> Result<String, String> {
    let text = before.trim_start_matches('\u{feff}');
    let mut document = text
        .parse::<DocumentMut>()
        .map_err(|error| error.message().to_string())?;
    let is_new = !document.contains_key("accept");
    // Comments at the end of the file stay above what is added.
    let mut above = document.trailing().as_str().unwrap_or_default().to_string();
    let item = document.entry("accept").or_insert(Item::None);
    let is_inline = item.is_array();
    let mut tables = std::mem::take(item)
        .into_array_of_tables()
        .unwrap_or_else(|_| ArrayOfTables::new());
    let is_named = |table: &Table| table.get("name").and_then(Item::as_str) == Some(name);
    let mut free: Vec<&mut Table> = tables.iter_mut().filter(|table| is_named(table)).collect();
    let mut pending: Vec<&Difference> = differences.iter().collect();
    for fits in [Difference::is_in, Difference::has_sides_of] {
        pending.retain(|difference| {
            let is_its =
                |table: &Table| difference.has_profile_of(table) && fits(difference, table);
            let Some(index) = free.iter().position(|table| is_its(table)) else {
                return true;
            };
            let table = free.remove(index);
            set(table, "code", &difference.code);
            set(table, "sides", &difference.sides);
            reason.inspect(|reason| set(table, "reason", reason));
            false
        });
    }
    let mut is_comment_moved = false;
    for difference in pending {
        let mut table = Table::new();
        set(&mut table, "name", name);
        set(&mut table, "code", &difference.code);
        set(&mut table, "sides", &difference.sides);
        reason.inspect(|reason| set(&mut table, "reason", reason));
        table.extend(difference.release.then_some(("release", true)));
        if is_new && !above.trim().is_empty() {
            table
                .decor_mut()
                .set_prefix(std::mem::take(&mut above).trim_end().to_string() + "\n\n");
            is_comment_moved = true;
        }
        tables.push(table);
    }
    *item = if is_inline {
        toml_edit::value(tables.into_array())
    } else {
        tables.into()
    };
    if is_comment_moved {
        document.set_trailing("");
    }
    let mut after = document.to_string();
    if before.contains("\r\n") {
        after = after.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Ok(before[..before.len() - text.len()].to_string() + &after)
}

impl Difference {
    fn is_in(&self, table: &Table) -> bool {
        table.get("code").and_then(Item::as_str) == Some(&self.code)
            && (self.has_sides_of(table) || !table.contains_key("sides"))
    }

    fn has_profile_of(&self, table: &Table) -> bool {
        table
            .get("release")
            .and_then(Item::as_bool)
            .unwrap_or(false)
            == self.release
    }

    /// A table that names no sides may still hold for others, so it is never taken over.
    fn has_sides_of(&self, table: &Table) -> bool {
        table.get("sides").and_then(Item::as_str) == Some(&self.sides)
    }
}

/// Keeps the comment beside the value.
fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    let mut value = toml_edit::Value::from(text);
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) if old.as_str() == Some(text) => {}
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => _ = table.insert(key, value.into()),
    }
}
