//! Archives and indexes: what they refuse, how they merge, and that old ones still open.

use super::{open, row};
use crate::history::{self, Record, Snapshot};
use crate::store::archive::{self, Refusal};
use crate::store::merge::{self, Merged};
use crate::store::remote::index::{self, Index, MOST_PACKS, Pack};
use crate::store::row::Row;
use crate::store::upgrade;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use veq_core::{Case, Evidence, Key, Value, Verdict};
use veq_db::record::{Address, FORMAT, KEPT_COUNTEREXAMPLES, Kind};
use veq_mutation::{Rng, damaged, seeds};
use veq_verdicts::outcome::Outcome;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/store");
const MOVED: &str = "a stored type has another layout: see `Changing a format` in docs/store.md";

fn fixture(format: u8) -> Vec<Row> {
    let file = std::fs::File::open(format!("{FIXTURES}/format-{format}.veq")).expect(MOVED);
    archive::read(file).unwrap()
}

/// Bincode reads many changes of layout without an error, but then writes other bytes.
fn decoded<T: Serialize + DeserializeOwned>(address: Address, record: &[u8]) -> T {
    let value = address.decode(record).expect(MOVED);
    assert!(
        record[0] != FORMAT || address.encode(&value) == record,
        "{MOVED}"
    );
    value
}

/// With a checksum that fits, so that the decoder reads on.
fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len().saturating_sub(32));
    let checksum = blake3::hash(&bytes);
    [&bytes[..], checksum.as_bytes()].concat()
}

#[test]
fn the_archive_of_every_release_imports_whole_and_decodes() {
    for format in 1..=FORMAT {
        let mut kept = fixture(format);
        kept.retain(|row| row.name[0] != Kind::Build as u8);
        let (rows, folder) = (upgrade(fixture(format)), tempfile::tempdir().unwrap());
        assert!(
            kept.iter()
                .all(|kept| rows.iter().any(|row| row.name == kept.name))
        );
        let store = open(folder.path(), None);
        let merged = store
            .local
            .attempt(|lease| merge::into_store(lease, &rows))
            .unwrap();
        assert_eq!(merged.added, rows.len());
        let mut counterexamples = 0;
        for address in rows.iter().map(|row| row.address().expect(MOVED)) {
            let record = store.get(address).unwrap();
            match address.kind {
                Kind::Evidence => drop(decoded::<Evidence>(address, &record)),
                Kind::Outcome => drop(decoded::<Outcome>(address, &record)),
                Kind::Counterexamples => {
                    counterexamples += decoded::<Vec<Case>>(address, &record).len()
                }
                Kind::Build | Kind::History => {}
            }
        }
        assert!(counterexamples > 0);

        let get = |address| store.get(address).expect(MOVED);
        let address = history::comparisons_address();
        let id = decoded::<Vec<Key>>(address, &get(address))[0];
        let address = history::snapshot_address(id);
        let snapshot: Snapshot = decoded(address, &get(address));
        let mut verdicts = BTreeSet::new();
        for name in &snapshot.recorded {
            let address = history::record_address(id, name);
            let record: Record = decoded(address, &get(address));
            // Each function in the fixture is named after its verdict.
            assert_eq!(record.outcome.verdict.name(), name.name, "{MOVED}");
            if let Verdict::Different(found) = &record.outcome.verdict {
                assert_eq!(
                    found.case.steps[0].arguments,
                    [Value::Scalar(77)],
                    "{MOVED}"
                );
            }
            verdicts.insert(&name.name);
        }
        assert_eq!(verdicts.len(), 7, "{verdicts:?}");
    }
}

#[test]
fn an_archive_says_why_it_is_refused() {
    let rows = [
        row(1, 10),
        Row {
            name: [200; 33],
            ..row(2, 0)
        },
    ];
    let whole = archive::encode(&rows);
    assert_eq!(archive::decode(&whole).unwrap(), rows);
    assert_eq!(archive::decode(b"PK\x03\x04"), Err(Refusal::Foreign));
    assert_eq!(
        archive::decode(&whole[..whole.len() - 1]),
        Err(Refusal::Damaged)
    );
    let mut later = whole.clone();
    later[12] = 9;
    assert_eq!(archive::decode(&later), Err(Refusal::Damaged));
    assert_eq!(archive::decode(&sealed(later)), Err(Refusal::Later(9)));
    let endless = archive::read(std::io::repeat(0)).unwrap_err();
    assert_eq!(endless.to_string(), Refusal::Foreign.to_string());
}

#[test]
fn mutated_archives_records_and_indexes_never_panic() {
    let mut rows = fixture(FORMAT);
    rows.retain(|row| row.name[0] != Kind::Build as u8);
    let whole = archive::encode(&rows[..6]);
    let index = Index::default()
        .with(Pack::of(b"a"), &[])
        .with(Pack::of(b"b"), &[])
        .text();
    for seed in seeds(2000) {
        let random = &mut Rng::with_seed(seed);
        let bytes = damaged(&whole, &[], random);
        assert_eq!(archive::decode(&bytes).is_ok(), bytes == whole);
        let bytes = sealed(bytes);
        if let Ok(found) = archive::decode(&bytes) {
            assert_eq!(archive::encode(&found), bytes);
        }

        let ours = &rows[random.usize(..rows.len())];
        let address = ours.address().unwrap();
        let body = damaged(address.body(&ours.record).unwrap(), &[], random);
        let record = address.frame(FORMAT, &body);
        let _ = (
            address.decode::<Evidence>(&record),
            address.decode::<Outcome>(&record),
            address.decode::<Snapshot>(&record),
        );
        let joined = merge::distinct([ours.clone(), Row::new(address, record)]);
        assert!(joined.len() == 1 && !joined[0].is_damaged());

        let text = damaged(index.as_bytes(), &["\n", " ", "é"], random);
        if let Some(parsed) = Index::parse(&text) {
            assert_eq!(Index::parse(parsed.text().as_bytes()), Some(parsed));
        }
    }
}

#[test]
fn counterexamples_merge_and_merging_again_changes_nothing() {
    let address = Kind::Counterexamples.at(Key::of("test", &0));
    let case = |number| Case {
        receiver: Some(Value::Scalar(number)),
        steps: Vec::new(),
    };
    let list = |numbers: &[u128]| {
        Row::new(
            address,
            address.encode(&numbers.iter().copied().map(case).collect::<Vec<_>>()),
        )
    };
    let joined =
        |ours: &Row, theirs: &Row| merge::distinct([ours.clone(), theirs.clone()]).remove(0);
    assert_eq!(
        joined(&list(&[1, 2]), &list(&[3, 2])).record,
        list(&[1, 2, 3]).record
    );
    for seed in seeds(500) {
        let mut random = Rng::with_seed(seed);
        let [ours, theirs] = [(); 2].map(|()| {
            let count = 1 + random.usize(..KEPT_COUNTEREXAMPLES);
            Vec::from_iter(
                (0..count)
                    .map(|_| random.usize(..16) as u128)
                    .collect::<BTreeSet<_>>(),
            )
        });
        let once = joined(&list(&ours), &list(&theirs));
        let cases: Vec<Case> = address.decode(&once.record).unwrap();
        assert!(cases.len() <= KEPT_COUNTEREXAMPLES);
        assert!(cases.contains(&case(ours[0])) && cases.contains(&case(theirs[0])));
        assert_eq!(joined(&once, &list(&theirs)).record, once.record);
    }
}

#[test]
fn timelines_merge_behind_our_latest_verdict() {
    let rows = fixture(FORMAT);
    let find = |address| {
        rows.iter()
            .find(|row| row.address() == Some(address))
            .unwrap()
    };
    let listed = history::comparisons_address();
    let id = listed.decode::<Vec<Key>>(&find(listed).record).unwrap()[0];
    let address = history::record_address(
        id,
        &veq_db::TaskName {
            sequences: false,
            name: "proved".into(),
        },
    );
    let at = |time| {
        let mut record: Record = address.decode(&find(address).record).unwrap();
        record.timeline[0].time = time;
        Row::new(address, address.encode(&record))
    };
    let joined = merge::distinct([at(20), at(10), at(30), at(10)]);
    let record: Record = address.decode(&joined[0].record).unwrap();
    assert_eq!(
        Vec::from_iter(record.timeline.iter().map(|moment| moment.time)),
        [20, 30, 10]
    );
}

#[test]
fn importing_mends_a_damaged_record_and_keeps_a_whole_one() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path(), None);
    store
        .local
        .attempt(|lease| {
            lease.put(&[
                row(1, 5),
                Row {
                    record: vec![1; 30],
                    ..row(2, 0)
                },
            ])
        })
        .unwrap();
    let merged = store
        .local
        .attempt(|lease| merge::into_store(lease, &[row(1, 6), row(2, 6), row(3, 6)]));
    assert_eq!(
        merged.unwrap(),
        Merged {
            added: 1,
            extended: 1,
            known: 1
        }
    );
    assert_eq!(store.get(super::address(1)), Some(row(1, 5).record));
    assert_eq!(store.get(super::address(2)), Some(row(2, 6).record));
}

#[test]
fn an_index_stays_short_and_small() {
    let mut index = Index::default();
    for number in 0..500u32 {
        let surplus = index.surplus();
        let size = (1 << 20) + surplus.iter().map(|pack| pack.size).sum::<u64>();
        let pack = Pack {
            size: size.min(index::SIZE_LIMIT),
            ..Pack::of(&number.to_le_bytes())
        };
        index = index.with(pack, &surplus);
        assert!(index.0[0] == pack && index.0.len() <= MOST_PACKS);
        assert!(index.0.iter().map(|pack| pack.size).sum::<u64>() <= index::SIZE_LIMIT);
    }
}
