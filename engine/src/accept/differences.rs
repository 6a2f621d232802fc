//! Finds the differences that a name or a glob stands for.

use crate::acceptance;
use crate::config::Config;
use crate::database::Database;
use crate::host::Services;
use crate::options::CheckOptions;
use crate::report::Entry;
use crate::run::{self, Run};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use veq_core::Verdict;
use veq_db::toolchain::Toolchain;
use veq_db::{Failure, Fallible, Host};
use veq_harness::plan::Plan;
use veq_items::words::{any_glob_matches, unraw};

/// What one table accepts.
pub struct Difference {
    pub sides: String,
    pub code: String,
    pub release: bool,
}

/// The differences of each pair.
pub type Differences = BTreeMap<String, Vec<Difference>>;

/// The pairs that need a table of their own. There is at least one.
pub fn differing(
    written: &str,
    options: &CheckOptions,
    config: &Config,
    services: &Arc<Services>,
) -> Fallible<(Vec<Entry>, Differences)> {
    let written = &unraw(written.strip_prefix("sequences of ").unwrap_or(written));
    let request = config.request(options)?;
    let toolchain = Arc::new(Toolchain::find(&services.installation().shared_builds)?);
    let mut database = Database::new(services, None);
    database.compare(&request, &toolchain);
    let mut options = CheckOptions {
        shard: None,
        strict: false,
        ..options.clone()
    };
    let run = Run {
        options: &options,
        request: &request,
        services,
    };
    let clone = database.clone();
    let parts = run::on_deep_stack(move || run.scope(&clone))?.parts;
    let plans = Vec::from_iter(parts.iter().map(|part| &*part.plan));
    let names = Names::new(written, &plans)?;
    options.only = names.to_check(&plans);
    let run = Run {
        options: &options,
        request: &request,
        services,
    };
    let entries = run.all(database.clone(), &mut |_| ())?.entries;
    let chosen = names.choose(&entries);
    if chosen.is_empty() {
        let named = entries.iter().find(|it| names.is_only(&it.name.name));
        return Err(Failure::Message(match named {
            Some(entry) => format!(
                "`{}` is {}, so there is no difference to accept",
                entry.name.name,
                entry.verdict()
            ),
            None => format!("nothing differs through `{written}` alone"),
        }));
    }

    let mut differences = Differences::new();
    for entry in &chosen {
        let Some(comparison) = entry.comparison else {
            continue;
        };
        let difference = Difference {
            sides: acceptance::describe(comparison.subjects(&database), &config.folder),
            code: entry.code.short(),
            release: comparison.profile(&database).release,
        };
        let known = differences.entry(entry.name.name.clone()).or_default();
        known.push(difference);
    }
    Ok((chosen, differences))
}

/// What the user's word stands for.
struct Names {
    pairs: BTreeSet<String>,
    /// The edited items that are no pairs, for which their users stand.
    items: BTreeSet<String>,
    is_glob: bool,
}

impl Names {
    fn new(written: &str, plans: &[&Plan]) -> Fallible<Names> {
        let tasks = || plans.iter().flat_map(|plan| plan.all());
        let pairs = BTreeSet::from_iter(tasks().map(|(task, _)| task.name.clone()));
        let causes = tasks().flat_map(|(_, planned)| planned.because_of.iter().cloned());
        let mut all = &pairs | &causes.collect();
        let is_glob = !all.contains(written) && written.contains(['*', '?', '{']);
        if is_glob {
            all.retain(|name| any_glob_matches(&[written.into()], name));
        } else {
            all = [full_name(written, &all)?].into();
        }
        if all.is_empty() {
            return Err(Failure::Message(format!("no pair matches `{written}`")));
        }
        Ok(Names {
            items: &all - &pairs,
            pairs: &all & &pairs,
            is_glob,
        })
    }

    fn is_only(&self, name: &str) -> bool {
        !self.is_glob && self.pairs.contains(name)
    }

    /// With the other causes of the items' users, which may turn out to be harmless.
    fn to_check(&self, plans: &[&Plan]) -> Vec<String> {
        let mut names = &self.pairs | &self.items;
        for (task, planned) in plans.iter().flat_map(|plan| &plan.tasks) {
            let is_user = planned.because_of.iter().any(|it| self.items.contains(it));
            if is_user || self.is_glob && self.pairs.contains(&task.name) {
                names.insert(task.name.clone());
                names.extend(planned.because_of.iter().cloned());
            }
        }
        names.into_iter().collect()
    }

    /// The refuted entries that are meant, less those that the others' acceptance covers.
    fn choose(&self, entries: &[Entry]) -> Vec<Entry> {
        let differs_only_through = |entry: &Entry, is_cause: &dyn Fn(&String) -> bool| {
            let open = &entry.causes.open;
            matches!(entry.outcome.verdict, Verdict::Different(_))
                && !entry.edited
                && !open.is_empty()
                && open.iter().all(is_cause)
        };
        let is_meant = |entry: &&Entry| {
            let is_named =
                |cause: &String| self.items.contains(cause) || self.pairs.contains(cause);
            entry.outcome.verdict.is_refuted()
                && (self.pairs.contains(&entry.name.name)
                    || entry.causes.open.iter().any(|it| self.items.contains(it))
                        && differs_only_through(entry, &is_named))
        };
        let meant = Vec::from_iter(entries.iter().filter(is_meant));
        let edited = meant.iter().filter(|it| it.edited && !it.name.sequences);
        let edited = BTreeSet::from_iter(edited.map(|entry| &entry.name.name));
        let is_covered = |entry: &Entry| differs_only_through(entry, &|it| edited.contains(it));
        let needed = meant.iter().filter(|entry| !is_covered(entry));
        needed.map(|entry| Entry::clone(entry)).collect()
    }
}

/// The name itself, or the only one that ends in it.
fn full_name(name: &str, names: &BTreeSet<String>) -> Fallible<String> {
    let ending = format!("::{name}");
    let fitting: Vec<&str> = names
        .iter()
        .map(String::as_str)
        .filter(|full| full.ends_with(&ending))
        .collect();
    let message = match fitting[..] {
        _ if names.contains(name) => return Ok(name.into()),
        [full] => return Ok(full.into()),
        [] => match crate::options::values::nearest(name, names.iter().map(String::as_str)) {
            Some(nearest) => format!("there is no pair named `{name}`; did you mean `{nearest}`?"),
            None => format!("there is no pair named `{name}`"),
        },
        _ => format!("`{name}` could be any of `{}`", fitting.join("`, `")),
    };
    Err(Failure::Message(message))
}
