//! What the local store keeps, loses and deletes.

use super::{address, open, row};
use crate::store::row::Row;
use crate::store::upkeep::{self, Sizes};
use crate::store::{Store, layout};
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use veq_mutation::{Rng, damaged, seeds};

fn fill(folder: &Path, rows: &[Row]) -> Store {
    let store = open(folder, None);
    store.local.attempt(|lease| lease.put(rows)).unwrap();
    store
}

#[test]
fn a_write_by_another_is_seen_past_the_recent_copy() {
    let folder = tempfile::tempdir().unwrap();
    let (reader, writer) = (open(folder.path(), None), open(folder.path(), None));
    for size in 1..4 {
        writer.put(address(0), row(0, size).record);
        assert_eq!(reader.get(address(0)), Some(row(0, size).record));
        reader.finish();
        assert!(reader.local.layout.recent().exists());
        assert_eq!(reader.get(address(0)), Some(row(0, size).record));
    }
}

#[test]
fn a_busy_user_does_not_starve_the_others() {
    let (folder, is_over) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let busy = fill(folder.path(), &[row(0, 1)]);
            while !is_over.load(Ordering::Relaxed) {
                assert!(busy.get(address(0)).is_some());
            }
        });
        for number in 1..6 {
            open(folder.path(), None).put(address(number), row(number, 1).record);
        }
        is_over.store(true, Ordering::Relaxed);
    });
    let store = open(folder.path(), None);
    assert!((0..6).all(|number| store.get(address(number)).is_some()));
}

#[test]
fn the_least_recently_used_go_first() {
    let folder = tempfile::tempdir().unwrap();
    let rows: Vec<Row> = (0..600)
        .map(|number| Row {
            used: 1000 + number as u64,
            ..row(number, 5000)
        })
        .collect();
    let store = fill(folder.path(), &rows);
    assert!(store.get(address(0)).is_some());
    store.finish();
    let cap = 3 << 20;
    let removed = store
        .local
        .attempt(|lease| upkeep::collect(lease, cap))
        .unwrap();
    assert!(Sizes::of(&store.local.layout).total() <= cap);
    assert!((1..590).contains(&removed.records));
    for number in 0..600 {
        assert_eq!(
            store.get(address(number)).is_some(),
            number == 0 || number > removed.records
        );
    }
}

#[test]
fn the_cap_holds_without_being_asked_and_counts_builds() {
    let (folder, cap) = (tempfile::tempdir().unwrap(), 4 << 20);
    for run in 0..12 {
        let store = open(folder.path(), Some(cap));
        let build = store.builds().join(format!("{run:032}"));
        fs::create_dir_all(&build).unwrap();
        fs::write(build.join("side.so"), vec![0; 1 << 20]).unwrap();
        store.put(address(run), row(run, 100).record);
        store.finish();
        assert!(Sizes::of(&store.local.layout).total() <= cap + 4096);
        assert!((0..=run).all(|number| store.get(address(number)).is_some()));
    }
}

#[test]
fn reopening_and_rewriting_do_not_make_it_balloon() {
    let folder = tempfile::tempdir().unwrap();
    for run in seeds(60).map(|seed| seed as usize) {
        let store = open(folder.path(), None);
        store.put(address(run % 8), row(run % 8, 100_000 + run).record);
        store.finish();
        assert!(layout::size(folder.path()) < 32 << 20);
    }
}

#[test]
fn a_crash_in_the_middle_of_upkeep_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let layout = fill(folder.path(), &[row(0, 1)]).local.layout.clone();
    fs::write(
        layout.records().join("snap.7FFFFFFFFFFFFFFF.generating"),
        "torn",
    )
    .unwrap();
    fs::create_dir(layout.draft()).unwrap();
    assert!(open(folder.path(), None).get(address(0)).is_some());
    fs::rename(layout.records(), layout.next()).unwrap();
    assert!(open(folder.path(), None).get(address(0)).is_some());
    assert!(!layout.damaged().exists());
}

#[test]
fn damage_anywhere_is_harmless_or_noticed() {
    let mut random = Rng::with_seed(0);
    let rows: Vec<Row> = (0..60)
        .map(|number| row(number, if number == 7 { 200_000 } else { 300 }))
        .collect();
    for _ in seeds(12) {
        let folder = tempfile::tempdir().unwrap();
        drop(fill(folder.path(), &rows[..50]));
        let records = fill(folder.path(), &rows[50..]).local.layout.records();
        let files = walkdir::WalkDir::new(&records)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let files: Vec<_> = files
            .filter(|file| file.file_type().is_file())
            .map(|file| file.into_path())
            .collect();
        for file in [&files[random.usize(..files.len())], &records.join("db")]
            .into_iter()
            .take(1 + random.usize(..2))
        {
            let mut bytes = fs::read(file).unwrap();
            // Most of the log is padding, so the damage goes near its start.
            let tail = bytes.split_off(bytes.len().min(1 << (6 + random.usize(..14))));
            let bytes = damaged(&bytes, &[], &mut random);
            fs::write(file, [bytes, tail].concat()).unwrap();
        }
        let store = open(folder.path(), None);
        let set_aside = store.local.layout.damaged();
        for (number, row) in rows.iter().enumerate() {
            match store.get(address(number)) {
                Some(record) => assert_eq!(record, row.record),
                None => assert!(set_aside.exists()),
            }
        }
        let was_noticed = set_aside.exists();
        store.put(address(99), row(99, 1).record);
        drop(store);
        // Some damage shows only once there is a write on top of it.
        let is_kept = open(folder.path(), None).get(address(99)).is_some();
        assert!(is_kept || !was_noticed && set_aside.exists());
    }
}

/// The figures in `docs/store.md`.
#[test]
#[ignore = "a measurement"]
fn measure_opening_and_closing() {
    for (count, writes) in [(100, 0), (100, 1000), (20_000, 0), (20_000, 1000)] {
        let folder = tempfile::tempdir().unwrap();
        drop(fill(
            folder.path(),
            &Vec::from_iter((0..count).map(|number| row(number, 300))),
        ));
        for number in count..count + writes {
            let store = open(folder.path(), None);
            store.put(address(number), row(number, 300).record);
            store.finish();
        }
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..51 {
            let start = std::time::Instant::now();
            let store = open(folder.path(), None);
            assert!(store.get(address(0)).is_some());
            times[0].push(start.elapsed());
            let start = std::time::Instant::now();
            drop(store);
            times[1].push(start.elapsed());
        }
        let [opening, closing] = times.map(|mut times| *times.select_nth_unstable(25).1);
        let size = layout::size(folder.path()) >> 10;
        println!(
            "{count} records, {writes} runs: open {opening:.1?}, close {closing:.1?}, {size} KiB"
        );
    }
}
