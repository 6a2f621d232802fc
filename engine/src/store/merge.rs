//! Joins rows from elsewhere with those that are here.

use super::lease::Lease;
use super::records::Fault;
use super::row::{Name, Row};
use crate::history::{self, KEPT_COMPARISONS, KEPT_VERDICTS, Record};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use veq_core::{Case, Key};
use veq_db::record::{Address, KEPT_COUNTEREXAMPLES, Kind};

/// How many rows to merge before other processes get a turn.
pub const ROWS_IN_A_TURN: usize = 2048;

/// What merging did to a store.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Merged {
    pub added: usize,
    pub extended: usize,
    pub known: usize,
}

/// Merges rows of distinct names into the database.
pub fn into_store(lease: &mut Lease, rows: &[Row]) -> Result<Merged, Fault> {
    let names: Vec<Name> = rows.iter().map(|row| row.name).collect();
    let present: BTreeMap<Name, Row> = lease
        .get(&names)?
        .into_iter()
        .map(|row| (row.name, row))
        .collect();
    let (mut merged, mut changed) = (Merged::default(), Vec::new());
    for theirs in rows {
        let Some(ours) = present.get(&theirs.name) else {
            merged.added += 1;
            changed.push(theirs.clone());
            continue;
        };
        let joined = join(ours, theirs);
        if joined.record == ours.record {
            merged.known += 1;
        } else {
            merged.extended += 1;
        }
        if joined.record != ours.record || joined.shared != ours.shared {
            changed.push(joined);
        }
    }
    lease.put(&changed)?;
    Ok(merged)
}

/// One row for each name, in the order of the names.
pub fn distinct(rows: impl IntoIterator<Item = Row>) -> Vec<Row> {
    let mut all = BTreeMap::new();
    for row in rows {
        match all.entry(row.name) {
            Entry::Vacant(entry) => _ = entry.insert(row),
            Entry::Occupied(mut entry) => _ = entry.insert(join(entry.get(), &row)),
        }
    }
    all.into_values().collect()
}

/// Lists are joined. Any other two records of one name answer the same question, so ours stays.
fn join(ours: &Row, theirs: &Row) -> Row {
    let records = [&ours.record[..], &theirs.record];
    let joined = ours.address().and_then(|address| match address.kind {
        _ if ours.is_damaged() => Some(theirs.record.clone()),
        Kind::Counterexamples => counterexamples(address, records),
        Kind::History if address == history::comparisons_address() => comparisons(address, records),
        Kind::History => timelines(address, records),
        _ => None,
    });
    Row {
        name: ours.name,
        used: ours.used.max(theirs.used),
        shared: if theirs.shared == 0 {
            ours.shared
        } else {
            theirs.shared
        },
        record: joined.unwrap_or_else(|| ours.record.clone()),
    }
}

/// Each list is newest first, so the oldest of ours make room for the newest of theirs.
fn counterexamples(address: Address, [ours, theirs]: [&[u8]; 2]) -> Option<Vec<u8>> {
    let mut cases: Vec<Case> = address.decode(ours)?;
    let theirs: Vec<Case> = address.decode(theirs)?;
    let room = KEPT_COUNTEREXAMPLES.saturating_sub(cases.len());
    let wanted = theirs.iter().take(room.max(KEPT_COUNTEREXAMPLES / 2));
    let new: Vec<Case> = wanted
        .clone()
        .filter(|case| !cases.contains(case))
        .cloned()
        .collect();
    while cases.len() + new.len() > KEPT_COUNTEREXAMPLES {
        let oldest = cases
            .iter()
            .rposition(|case| !wanted.clone().any(|other| other == case))?;
        cases.remove(oldest);
    }
    cases.extend(new);
    Some(address.encode(&cases))
}

fn comparisons(address: Address, [ours, theirs]: [&[u8]; 2]) -> Option<Vec<u8>> {
    let mut ids: Vec<Key> = address.decode(ours)?;
    let mut theirs: Vec<Key> = address.decode(theirs)?;
    theirs.retain(|id| !ids.contains(id));
    ids.extend(theirs);
    ids.truncate(KEPT_COMPARISONS);
    Some(address.encode(&ids))
}

/// Our latest verdict stays the latest, as it is about our files. Theirs join the earlier ones.
fn timelines(address: Address, records: [&[u8]; 2]) -> Option<Vec<u8>> {
    // History has other types too, and none of those encodes back to the same bytes.
    let exactly = |bytes| {
        address
            .decode(bytes)
            .filter(|record: &Record| address.encode(record) == bytes)
    };
    let (mut ours, theirs) = (exactly(records[0])?, exactly(records[1])?);
    for moment in theirs.timeline {
        let mut known = ours.timeline.iter();
        if !known.any(|known| (known.time, &known.verdict) == (moment.time, &moment.verdict)) {
            ours.timeline.push(moment);
        }
    }
    ours.timeline
        .get_mut(1..)?
        .sort_by_key(|moment| std::cmp::Reverse(moment.time));
    ours.timeline.truncate(KEPT_VERDICTS);
    Some(address.encode(&ours))
}
