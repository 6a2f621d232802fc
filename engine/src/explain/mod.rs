//! `veq explain`: the stored evidence for one function. It starts no checker and no rustc.

pub mod names;

mod currency;
mod json;
mod meaning;
mod text;
mod unreached;

use crate::acceptance::Standing;
use crate::config::Config;
use crate::history::{self, Record, Snapshot};
use crate::options::LogLevel;
use crate::report::{Entry, Status};
use crate::store::{self, Store};
use crate::terminal::Terminal;
use currency::Currency;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use veq_core::Key;
use veq_db::toolchain::Toolchain;
use veq_db::{Failure, Fallible, TaskName};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A function, or a type for its sequences of calls. Part of a name will do
    #[arg(value_name = "FN")]
    pub name: String,
    /// Where the store is
    #[arg(long, value_name = "DIR", default_value = ".veq")]
    pub cache_dir: PathBuf,
    /// How to print the evidence
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// One task of one comparison.
struct Explanation<'a> {
    snapshot: &'a Snapshot,
    /// Whether it is from another build of the sides, whose verdict was the weaker.
    is_recheck: bool,
    record: Record,
    entry: Entry,
    currency: Currency,
    unreached: Vec<unreached::Line>,
}

pub fn explain(options: &Options) -> Fallible<Status> {
    let terminal = Arc::new(Terminal::new(
        LogLevel::Normal,
        crate::options::Format::Text,
    ));
    let is_empty = || {
        let folder = options.cache_dir.display();
        Failure::Message(format!(
            "there are no verdicts in `{folder}`; run `veq check` first"
        ))
    };
    if !options.cache_dir.is_dir() {
        return Err(is_empty());
    }
    let store = Store::new(
        &options.cache_dir,
        &store::Settings::default(),
        terminal.clone(),
    );
    let store = store.map_err(|error| Failure::io("use the store", &options.cache_dir, error))?;
    let ids: Vec<Key> = store
        .load(history::comparisons_address())
        .unwrap_or_default();
    let snapshot = |id| Some((id, store.load(history::snapshot_address(id))?));
    let snapshots: Vec<(Key, Snapshot)> = ids.into_iter().filter_map(snapshot).collect();
    if snapshots.is_empty() {
        return Err(is_empty());
    }

    let name = find(&options.name, &snapshots)?;
    let caches = crate::user_cache::existing(&options.cache_dir);
    let toolchain = caches.iter().find_map(|cache| Toolchain::noted(cache));
    let accepted = Config::load(None).map_or(Vec::new(), |config| config.accept);
    let explained = snapshots.iter().filter_map(|(id, snapshot)| {
        let planned = &snapshot.plan.tasks.get(&name)?.planned();
        let Some(record) = store.load::<Record>(history::record_address(*id, &name)) else {
            forget(&store, *id, &name);
            return None;
        };
        let base = store.load(history::base_address(*id));
        let currency = Currency::of(snapshot, base.as_ref(), &record, &name, toolchain.as_ref());
        let roots = &currency.roots;
        let entry = Entry::new(
            &name,
            record.outcome.clone(),
            true,
            planned,
            roots,
            Standing::of(&accepted, &name, planned.code, record.settings.release),
        );
        Some(Explanation {
            unreached: unreached::lines(&store, &record, roots),
            is_recheck: *id != history::comparison_id(&snapshot.label, Default::default()),
            snapshot,
            record,
            entry,
            currency,
        })
    });
    let mut explained: Vec<Explanation> = explained.collect();
    explained.retain(|it| !it.is_recheck || it.currency.doubts.is_empty());
    explained.sort_by_key(|it| {
        let mut labels = snapshots.iter().map(|(_, snapshot)| &snapshot.label);
        let age = labels.position(|label| *label == it.snapshot.label);
        let is_refuted = it.record.outcome.verdict.is_refuted();
        (
            !it.currency.doubts.is_empty(),
            age,
            !it.is_recheck,
            !is_refuted,
        )
    });
    let [first, others @ ..] = &explained[..] else {
        return Err(without_verdict(&name, &snapshots));
    };
    terminal.print(&match options.format {
        Format::Text => text::explanation(first, others),
        Format::Json => crate::report::json::text(&json::document(first, others)),
    });
    Ok(Status::Passed)
}

fn find(wanted: &str, snapshots: &[(Key, Snapshot)]) -> Fallible<TaskName> {
    let mut known = BTreeSet::new();
    for (_, Snapshot { plan, .. }) in snapshots {
        known.extend(plan.tasks.keys().cloned());
        known.extend(plan.unpaired.iter().map(|(unpaired, _)| TaskName {
            sequences: false,
            name: unpaired.name.clone(),
        }));
    }
    names::find(wanted, &known)
        .cloned()
        .map_err(Failure::Message)
}

fn without_verdict(name: &TaskName, snapshots: &[(Key, Snapshot)]) -> Failure {
    let plans = || snapshots.iter().map(|(_, snapshot)| &snapshot.plan);
    let mut unpaired = plans().flat_map(|plan| &plan.unpaired);
    let is_paired = plans().any(|plan| plan.tasks.contains_key(name));
    Failure::Message(
        match unpaired.find(|(unpaired, _)| !is_paired && unpaired.name == name.name) {
            Some((unpaired, _)) => format!("`{name}` is unpaired: {}", unpaired.reason),
            None => format!("the store has no verdict for `{name}`; run `veq check`"),
        },
    )
}

/// Has the next run write a record again that the store has lost.
fn forget(store: &Store, id: Key, name: &TaskName) {
    let address = history::snapshot_address(id);
    if let Some(mut snapshot) = store.load::<Snapshot>(address)
        && snapshot.recorded.remove(name)
    {
        store.put(address, address.encode(&snapshot));
        store.flush();
    }
}
