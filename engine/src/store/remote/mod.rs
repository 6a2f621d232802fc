//! A cache that machines share. It holds an index and a few packs of many records each, so a run
//! makes a handful of requests however many functions it has.
//!
//! The first verdict that the local store lacks makes a run import the packs that it has not seen.
//! At its end, the run uploads what it added as one more pack. The local store is never held
//! during a request.

pub mod index;

mod address;
mod client;
mod refusal;

use super::local::Local;
use super::row::{self, Row};
use super::{Settings, archive, merge};
use crate::sync::lock;
use crate::terminal::Terminal;
use client::Client;
use index::{Index, Pack};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use veq_core::Key;
use veq_db::record::Kind;

/// How long `watch` leaves the remote alone after a download or a failure.
const REST: Duration = Duration::from_secs(60);
const PARALLEL_REQUESTS: usize = 8;
const INDEX_ATTEMPTS: u32 = 12;

pub struct Remote {
    client: Client,
    /// Marks the local rows that this remote has.
    tag: u32,
    is_read_only: bool,
    state: Mutex<State>,
    terminal: Arc<Terminal>,
}

#[derive(Default)]
struct State {
    pulled: Option<Instant>,
    failed: Option<Instant>,
    /// Packs that are missing or damaged, which the next upload takes off the index.
    broken: Vec<Pack>,
    has_complained: bool,
}

/// rustc remakes builds in a moment, and history is about one checkout.
pub fn carries(kind: Kind) -> bool {
    matches!(kind, Kind::Evidence | Kind::Outcome | Kind::Counterexamples)
}

impl Remote {
    pub fn new(settings: &Settings, terminal: &Arc<Terminal>) -> Option<Remote> {
        let remote = settings.remote.as_ref()?;
        // No key is shared between two checkers or two targets, so each has a folder of its own.
        let (checker, arch, os) = (
            &env!("VEQ_CHECKER")[..16],
            std::env::consts::ARCH,
            std::env::consts::OS,
        );
        let folder = format!("veq-{}-{checker}-{arch}-{os}", env!("CARGO_PKG_VERSION"));
        let complain = |cause| {
            terminal.warn(&format!(
                "cannot use the remote cache, so checking locally: {cause}"
            ))
        };
        let client = Client::new(remote, settings, &folder)
            .map_err(complain)
            .ok()?;
        let endpoint = settings
            .endpoint
            .as_deref()
            .and_then(|endpoint| endpoint.rsplit('@').next());
        let [a, b, c, d, ..] = Key::of("remote", &(&client.identity, endpoint, folder)).0;
        Some(Remote {
            client,
            tag: u32::from_le_bytes([a, b, c, d]).max(1),
            is_read_only: settings.read_only,
            state: Mutex::default(),
            terminal: terminal.clone(),
        })
    }

    pub fn wants(&self, kind: Kind, row: &Row) -> bool {
        !self.is_read_only && carries(kind) && row.shared != self.tag
    }

    /// Imports the packs that are new here, once in a run. Tells whether there were any.
    pub fn pull(&self, local: &Arc<Local>) -> bool {
        let mut state = lock(&self.state);
        if state.pulled.is_some() || state.failed.is_some() {
            return false;
        }
        state.pulled = Some(Instant::now());
        let result = self.download(local, &mut state);
        result.unwrap_or_else(|cause| self.fail(&mut state, "use", "checking locally", &cause))
    }

    /// Uploads the rows at the end of a run. Tells whether it wrote to the local store.
    pub fn finish(&self, local: &Arc<Local>, rows: &[Row]) -> bool {
        let mut state = lock(&self.state);
        let has_pushed = !rows.is_empty()
            && state.failed.is_none()
            && (self.upload(local, rows, &mut state)).unwrap_or_else(|cause| {
                self.fail(&mut state, "write to", "new verdicts stay local", &cause)
            });
        state.pulled.take_if(|time| time.elapsed() > REST);
        state.failed.take_if(|time| time.elapsed() > REST);
        has_pushed
    }

    fn download(&self, local: &Arc<Local>, state: &mut State) -> Result<bool, String> {
        let deadline = self.client.deadline();
        let Index(mut packs) = self.index(deadline)?.0;
        let receipts: Vec<_> = packs.iter().map(|pack| self.receipt(pack).name).collect();
        let Some(seen) = local.with(|lease| lease.get(&receipts)) else {
            return Ok(false);
        };
        packs.retain(|pack| seen.iter().all(|row| row.name != self.receipt(pack).name));
        // Kept as they come, so that a run that is out of time leaves less for the next.
        for mut packs in packs.chunks(PARALLEL_REQUESTS).map(Vec::from) {
            let rows = self.fetch(&packs, state, deadline)?;
            packs.retain(|pack| !state.broken.contains(pack));
            self.keep(local, rows, &packs);
        }
        Ok(!packs.is_empty())
    }

    fn upload(&self, local: &Arc<Local>, rows: &[Row], state: &mut State) -> Result<bool, String> {
        let deadline = self.client.deadline();
        let mut replaced = self.index(deadline)?.0.surplus();
        let joined = self.fetch(&replaced, state, deadline)?;
        replaced.extend(&state.broken);
        // Without times and tags, the same records make the same pack.
        let bare = |row: Row| Row {
            used: 0,
            shared: 0,
            ..row
        };
        let rows = merge::distinct(rows.iter().cloned().chain(joined).map(bare));
        let bytes = archive::encode(&rows);
        let pack = Pack::of(&bytes);
        if pack.size > index::SIZE_LIMIT {
            return Err(format!(
                "they are larger than the limit of {} MiB",
                index::SIZE_LIMIT >> 20
            ));
        }
        self.client.put(&pack.name(), &bytes, None, deadline)?;
        for dropped in self.list(pack, &replaced, deadline)? {
            self.client.try_to_delete(&dropped.name(), deadline);
        }
        state.broken.clear();
        self.keep(local, rows, &[pack]);
        Ok(true)
    }

    /// Puts a pack on the index, and returns those that left it. S3 refuses a write over one that
    /// came between. A plain server does not, so the index is read again after a pause.
    fn list(&self, pack: Pack, replaced: &[Pack], deadline: Instant) -> Result<Vec<Pack>, String> {
        let mut dropped = Vec::new();
        for attempt in 0..INDEX_ATTEMPTS {
            let start = Instant::now();
            let (index, etag) = self.index(deadline)?;
            if attempt > 0 && index.0.contains(&pack) {
                dropped.retain(|pack| !index.0.contains(pack));
                return Ok(dropped);
            }
            let condition = match &etag {
                Some(etag) => (!etag.starts_with("W/")).then_some(("if-match", etag.as_str())),
                None => index.0.is_empty().then_some(("if-none-match", "*")),
            };
            let next = index.with(pack, replaced);
            if self
                .client
                .put(Index::NAME, next.text().as_bytes(), condition, deadline)?
            {
                dropped = index
                    .0
                    .into_iter()
                    .filter(|pack| !next.0.contains(pack))
                    .collect();
            }
            let jitter = u64::from(pack.hash.as_bytes()[attempt as usize]) / 8;
            std::thread::sleep(start.elapsed() + Duration::from_millis(30 + jitter));
        }
        Err("its index does not keep what is written to it".into())
    }

    fn index(&self, deadline: Instant) -> Result<(Index, Option<String>), String> {
        let Some(object) = self.client.get(Index::NAME, Index::SIZE_LIMIT, deadline)? else {
            return Ok(Default::default());
        };
        let index = Index::parse(&object.bytes).ok_or("what it sends as its index is not one")?;
        Ok((index, object.etag))
    }

    /// The rows of the packs that are whole.
    fn fetch(
        &self,
        packs: &[Pack],
        state: &mut State,
        deadline: Instant,
    ) -> Result<Vec<Row>, String> {
        let mut rows = Vec::new();
        for packs in packs.chunks(PARALLEL_REQUESTS) {
            let objects: Vec<_> = std::thread::scope(|scope| {
                let get = |pack: &Pack| {
                    self.client
                        .get(&pack.name(), pack.size + (1 << 20), deadline)
                };
                let requests: Vec<_> = packs
                    .iter()
                    .map(|pack| scope.spawn(move || get(pack)))
                    .collect();
                requests.into_iter().map(|request| request.join()).collect()
            });
            for (pack, object) in packs.iter().zip(objects) {
                // A missing one has expired, or was joined with others a moment ago.
                let Some(object) = object.map_err(|_| "the request failed")?? else {
                    state.broken.push(*pack);
                    continue;
                };
                match archive::decode(&object.bytes) {
                    Ok(found) if Pack::of(&object.bytes) == *pack => rows.extend(found),
                    _ => {
                        state.broken.push(*pack);
                        self.complain(
                            state,
                            "use all of",
                            "checking the rest locally",
                            "a pack is damaged",
                        );
                    }
                }
            }
        }
        rows.retain(|row| row.address().is_some_and(|address| carries(address.kind)));
        Ok(rows)
    }

    /// Stores rows that the remote has, and then the receipts for their packs.
    fn keep(&self, local: &Arc<Local>, rows: Vec<Row>, packs: &[Pack]) {
        let used = row::now();
        let rows = merge::distinct(rows.into_iter().map(|row| Row {
            used,
            shared: self.tag,
            ..row
        }));
        // Older than their rows, so that no row is collected while its receipt stays.
        let receipt = |pack| Row {
            used: used.saturating_sub(1),
            ..self.receipt(pack)
        };
        let keep = |rows| local.with(|lease| merge::into_store(lease, rows)).is_some();
        if rows.chunks(merge::ROWS_IN_A_TURN).all(keep) {
            local.with(|lease| lease.put(&packs.iter().map(receipt).collect::<Vec<_>>()));
        }
    }

    /// The local record which says that a pack has been imported.
    fn receipt(&self, pack: &Pack) -> Row {
        let address = Kind::Build.at(Key::of("pack", &(self.tag, pack.hash.as_bytes())));
        Row::new(address, address.encode(&()))
    }

    fn fail(&self, state: &mut State, action: &str, result: &str, cause: &str) -> bool {
        state.failed = Some(Instant::now());
        self.complain(state, action, result, cause);
        false
    }

    fn complain(&self, state: &mut State, action: &str, result: &str, cause: &str) {
        if !std::mem::replace(&mut state.has_complained, true) {
            self.terminal.warn(&format!(
                "cannot {action} the remote cache, so {result}: {cause}"
            ));
        }
    }
}
