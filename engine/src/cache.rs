//! `veq cache`.

use crate::config::Config;
use crate::options::{Format, LogLevel};
use crate::report::{Status, text};
use crate::store::layout::{self, Layout};
use crate::store::merge::{self, Merged};
use crate::store::row::Row;
use crate::store::upkeep::{self, Sizes};
use crate::store::{Fault, Local, archive, settings, upgrade};
use crate::terminal::{GOOD, Terminal, line};
use crate::user_cache;
use indicatif::HumanBytes;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_db::record::Kind;
use veq_db::{Failure, Fallible};

#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
    /// Where the store is
    #[arg(long, value_name = "DIR", default_value = ".veq", global = true)]
    cache_dir: PathBuf,
    /// The configuration [default: workflow.toml, if there is one]
    #[arg(short, long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Show what the store and the user's cache folder hold
    Stats {
        /// How to print it
        #[arg(long, default_value = "text", value_parser = ["text", "json"])]
        format: String,
    },
    /// Delete what was used least recently, until the store and the user's cache folder are under
    /// their size caps
    Gc {
        /// The cap of each [default: `max_size_mb` and `max_shared_size_mb` under [cache], or 1024
        /// and 8192]
        #[arg(long, value_name = "MIB", value_parser = size)]
        max_size_mb: Option<u64>,
    },
    /// Delete every record and build, those in the user's cache folder too
    Clear,
    /// Write the records to an archive
    Export { archive: PathBuf },
    /// Merge archives into the store
    Import {
        #[arg(required = true)]
        archives: Vec<PathBuf>,
    },
}

struct Cache<'a> {
    folder: &'a Path,
    cap: u64,
    /// The user's cache folder, and the store's stand-in for it.
    shared: Vec<PathBuf>,
    shared_cap: u64,
    terminal: Arc<Terminal>,
}

/// What one folder of shared builds holds.
struct Shared {
    builds: usize,
    bytes: u64,
}

pub fn cache(options: &Options) -> Fallible<Status> {
    let settings = Config::load(options.config.as_deref())?.cache;
    let cache = Cache {
        folder: &options.cache_dir,
        cap: settings.cap(),
        shared: user_cache::existing(&options.cache_dir),
        shared_cap: settings.shared_cap(),
        terminal: Arc::new(Terminal::new(LogLevel::Normal, Format::Text)),
    };
    let said = match &options.action {
        Action::Stats { format } => cache.stats(format == "json"),
        Action::Gc { max_size_mb } => cache.collect(*max_size_mb),
        Action::Clear => cache.clear(),
        Action::Export { archive } => cache.export(archive),
        Action::Import { archives } => cache.import(archives),
    };
    cache.terminal.print(&said?);
    Ok(Status::Passed)
}

impl Cache<'_> {
    fn stats(&self, as_json: bool) -> Fallible<String> {
        let rows = self.rows()?;
        let count = |kind| rows.iter().filter(|row| row.name[0] == kind as u8).count();
        let kinds = Kind::ALL.map(|kind| (format!("{kind:?}").to_lowercase(), count(kind)));
        let (sizes, builds) = (
            Sizes::of(&self.layout()),
            upkeep::builds(&self.layout()).len(),
        );
        let shared: Vec<_> = self.shared.iter().map(|it| Shared::of(it)).collect();
        if as_json {
            let kinds: serde_json::Map<_, _> = kinds
                .into_iter()
                .map(|(kind, count)| (kind, count.into()))
                .collect();
            let document = serde_json::json!({
                "schema": 1,
                "records": rows.len(),
                "kinds": kinds,
                "builds": builds,
                "bytes": {
                    "records": sizes.records, "builds": sizes.builds, "set_aside": sizes.set_aside,
                    "total": sizes.total(), "cap": self.cap
                },
                "shared": {
                    "folders": Vec::from_iter(self.shared.iter().map(|it| it.to_string_lossy())),
                    "builds": shared.iter().map(|it| it.builds).sum::<usize>(),
                    "bytes": shared.iter().map(|it| it.bytes).sum::<u64>(),
                    "cap": self.shared_cap
                },
            });
            return Ok(format!("{document:#}\n"));
        }
        let kinds = kinds
            .map(|(kind, count)| format!("{count} {kind}"))
            .join(", ");
        let mut text = said("Store", self.folder.display());
        text += &said(
            "Records",
            format_args!("{} in {} ({kinds})", rows.len(), HumanBytes(sizes.records)),
        );
        text += &said(
            "Builds",
            format_args!("{builds} in {}", HumanBytes(sizes.builds)),
        );
        if sizes.set_aside > 0 {
            text += &said(
                "Set aside",
                format_args!(
                    "{}, which `veq cache gc` deletes",
                    HumanBytes(sizes.set_aside)
                ),
            );
        }
        text += &said(
            "Total",
            format_args!("{} of {}", HumanBytes(sizes.total()), HumanBytes(self.cap)),
        );
        for (folder, shared) in self.shared.iter().zip(shared) {
            let builds = text::count(shared.builds, "build");
            let size = format!(
                "{} of {}",
                HumanBytes(shared.bytes),
                HumanBytes(self.shared_cap)
            );
            text += &said(
                "Shared",
                format_args!("{builds} in {size}, in {}", folder.display()),
            );
        }
        Ok(text)
    }

    fn collect(&self, chosen: Option<u64>) -> Fallible<String> {
        let cap = chosen.unwrap_or(self.cap);
        let mut removed =
            self.if_present(|local| local.attempt(|lease| upkeep::collect(lease, cap)))?;
        removed.builds += self.collect_shared(chosen.unwrap_or(self.shared_cap));
        let (records, builds) = (
            text::count(removed.records, "record"),
            text::count(removed.builds, "build"),
        );
        Ok(said(
            "Removed",
            format_args!(
                "{records} and {builds}, which leaves {}",
                HumanBytes(self.size())
            ),
        ))
    }

    fn collect_shared(&self, cap: u64) -> usize {
        let folders = self.shared.iter();
        folders.map(|it| user_cache::upkeep::collect(it, cap)).sum()
    }

    fn clear(&self) -> Fallible<String> {
        let before = self.size();
        self.if_present(|local| local.attempt(upkeep::clear))?;
        self.collect_shared(0);
        Ok(said(
            "Removed",
            HumanBytes(before.saturating_sub(self.size())),
        ))
    }

    fn export(&self, path: &Path) -> Fallible<String> {
        let rows: Vec<Row> = self
            .rows()?
            .into_iter()
            .map(|row| Row { shared: 0, ..row })
            .collect();
        let bytes = archive::encode(&rows);
        write_archive(path, &bytes).map_err(|error| Failure::io("export to", path, error))?;
        let (records, size) = (
            text::count(rows.len(), "record"),
            HumanBytes(bytes.len() as u64),
        );
        Ok(said(
            "Exported",
            format_args!("{records} to {} ({size})", path.display()),
        ))
    }

    /// Reads every archive before it changes anything.
    fn import(&self, paths: &[PathBuf]) -> Fallible<String> {
        let mut rows = Vec::new();
        for path in paths {
            let found = std::fs::File::open(path).and_then(archive::read);
            rows.extend(upgrade(
                found.map_err(|error| Failure::io("import", path, error))?,
            ));
        }
        let rows = merge::distinct(rows);
        let Merged {
            added,
            extended,
            known,
        } = self.open(|local| {
            let mut all = Merged::default();
            for rows in rows.chunks(merge::ROWS_IN_A_TURN) {
                let merged = local.attempt(|lease| merge::into_store(lease, rows))?;
                all.added += merged.added;
                all.extended += merged.extended;
                all.known += merged.known;
            }
            local.attempt(|lease| lease.flush())?;
            if let Some(size) = upkeep::due(&local.layout, self.cap) {
                local.attempt(|lease| upkeep::collect(lease, size))?;
            }
            Ok(all)
        })?;
        let records = text::count(rows.len(), "record");
        Ok(said(
            "Imported",
            format_args!("{records} ({added} new, {extended} merged, {known} already here)"),
        ))
    }

    /// The rows that are whole, even from a store that cannot be written to.
    fn rows(&self) -> Fallible<Vec<Row>> {
        if !self.is_present()? {
            return Ok(Vec::new());
        }
        let (layout, _substitute) =
            crate::store::place(self.folder, |_| ()).map_err(|error| self.failure(error))?;
        let rows = Local::new(layout, self.terminal.clone()).attempt(|lease| lease.all());
        let mut rows = rows.map_err(|fault| self.failure(fault))?;
        let damaged = rows.extract_if(.., |row| row.is_damaged()).count();
        if damaged > 0 {
            self.terminal.warn(&format!(
                "left out {}",
                text::count(damaged, "damaged record")
            ));
        }
        // An earlier release that was killed as it wrote leaves no sign of itself but its rows.
        Ok(upgrade(rows))
    }

    /// Makes no store where there is none.
    fn if_present<T: Default>(
        &self,
        action: impl FnOnce(&Arc<Local>) -> Result<T, Fault>,
    ) -> Fallible<T> {
        if self.is_present()? {
            self.open(action)
        } else {
            Ok(T::default())
        }
    }

    fn open<T>(&self, action: impl FnOnce(&Arc<Local>) -> Result<T, Fault>) -> Fallible<T> {
        let layout = Layout::prepare(self.folder).map_err(|error| self.failure(error))?;
        action(&Local::new(layout, self.terminal.clone())).map_err(|fault| self.failure(fault))
    }

    fn is_present(&self) -> Fallible<bool> {
        if self.folder.is_file() {
            return Err(self.failure("it is not a folder"));
        }
        Ok(self.layout().lock().exists() || self.layout().records().exists())
    }

    fn layout(&self) -> Layout {
        Layout {
            folder: self.folder.into(),
        }
    }

    fn size(&self) -> u64 {
        let shared = self.shared.iter().map(|it| Shared::of(it).bytes);
        Sizes::of(&self.layout()).total() + shared.sum::<u64>()
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::io("use the store", self.folder, cause)
    }
}

impl Shared {
    fn of(folder: &Path) -> Shared {
        let builds = user_cache::upkeep::builds(folder);
        Shared {
            builds: builds.len(),
            bytes: builds.iter().map(|build| build.size).sum(),
        }
    }
}

/// Replaces nothing but another archive.
fn write_archive(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if bytes.len() as u64 > archive::SIZE_LIMIT {
        return Err(io::Error::other(archive::Refusal::TooLarge));
    }
    if path
        .metadata()
        .is_ok_and(|found| found.is_file() && found.len() > 0)
        && !archive::is_one(path)?
    {
        return Err(io::Error::other("it exists, and is not an archive"));
    }
    layout::write_whole(path, bytes)
}

fn said(verb: &str, what: impl std::fmt::Display) -> String {
    line(GOOD, verb, &text::plain(&what.to_string()))
}

fn size(text: &str) -> Result<u64, String> {
    settings::mebibytes(text.parse().unwrap_or(f64::NAN))
}
