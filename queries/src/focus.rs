//! Picks the few pairs of a large crate that are compiled alone after an edit, ahead of the rest.
//!
//! A narrowed [`Comparison`] has only those pairs. Its new side is compiled from today's source and
//! keyed as any other, so a poor pick costs time and never a verdict.

use crate::compile::{is_compiled, side_code};
use crate::db::{Comparison, Db};
use crate::failure::Fallible;
use crate::harness::Role;
use crate::key::Key;
use crate::matching::{Pair, matching};
use crate::plan::is_compiled_as;
use crate::record::Kind;
use crate::source::{Source, source};
use crate::task::Rehearsal;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use veq_core::Side;

/// With fewer pairs than this, a second run of rustc costs more than it saves.
const FEWEST_PAIRS: usize = 100;
/// The most edited functions that are looked at.
const EDIT_LIMIT: usize = 4;

/// What a narrowed comparison keeps. It is empty on a first run, which only fills rustc's cache.
#[derive(Debug, Default, PartialEq)]
pub struct Focus {
    pub pairs: BTreeSet<String>,
    /// The entry points that running those pairs needs.
    pub(crate) roles: BTreeSet<Role>,
}

/// `None` if nothing is gained by narrowing the comparison.
#[salsa::tracked]
pub fn focus(db: &dyn Db, whole: Comparison) -> Fallible<Option<Focus>> {
    let subjects = whole.subjects(db);
    let setup = &subjects.setups[Side::New as usize];
    let is_editable = setup.library.as_ref().is_some_and(|it| !it.published);
    let mut tables = whole.checks(db).outside.tables.iter();
    if !is_editable || subjects.proves || tables.any(|table| table.tool.is_some()) {
        return Ok(None);
    }
    let pairs = &matching(db, whole).as_ref()?.pairs;
    if pairs.len() < FEWEST_PAIRS {
        return Ok(None);
    }
    let [old, new] = Side::BOTH.map(|side| source(db, whole, side).as_ref());
    let (old, new) = (texts(old?, pairs, Side::Old), texts(new?, pairs, Side::New));
    let address = Kind::Build.at(Key::of("texts", &(&setup.label, whole.profile(db))));
    let earlier: Option<BTreeSet<Key>> = address.load(&**db.host());
    address.save(&**db.host(), &BTreeSet::from_iter(&new));
    let Some(earlier) = earlier else {
        return Ok(Some(Focus::default()));
    };
    let edited = (0..pairs.len()).filter(|&at| new[at] != old[at] && !earlier.contains(&new[at]));
    let edited: Vec<&Pair> = edited.take(EDIT_LIMIT).map(|at| &pairs[at]).collect();
    if edited.is_empty()
        || !is_compiled(db, whole, Side::Old)?
        || is_compiled(db, whole, Side::New)?
    {
        return Ok(None);
    }
    Ok(Some(around(db, whole, &edited)?).filter(|focus| !focus.pairs.is_empty()))
}

/// The focus of a narrowed comparison, and `None` for a whole one.
pub(crate) fn kept(db: &dyn Db, comparison: Comparison) -> Fallible<Option<&Focus>> {
    match *comparison.whole(db) {
        Some(whole) => Ok(focus(db, whole).as_ref()?.as_ref()),
        None => Ok(None),
    }
}

/// For each edited pair: itself if it can be run, or else its smallest caller that can.
fn around(db: &dyn Db, whole: Comparison, edited: &[&Pair]) -> Fallible<Focus> {
    let pairs = &matching(db, whole).as_ref()?.pairs;
    let entries = &side_code(db, whole, Side::Old).as_ref()?.entries;
    let callers = |callee: &Pair| {
        let callers = pairs.iter().filter_map(|pair| {
            let reached = &entries.get(&Role::Call(pair.name.clone()))?.reached;
            let mut paths = reached.iter().map(|(path, _)| path);
            let calls = paths.any(|path| is_compiled_as(&callee.functions[0], path));
            calls.then_some((reached.len(), pair))
        });
        let mut callers: Vec<_> = callers.collect();
        callers.sort_by_key(|(size, _)| *size);
        callers.into_iter().map(|(_, pair)| pair)
    };
    Rehearsal::hold(db, whole, |rehearsal| {
        let mut focus = Focus::default();
        for &pair in edited {
            let runnable = |pair: &Pair| Some((pair.name.clone(), rehearsal.roles(pair)?));
            if let Some((name, roles)) = runnable(pair).or_else(|| callers(pair).find_map(runnable))
            {
                focus.pairs.insert(name);
                focus.roles.extend(roles);
            }
        }
        focus
    })
}

/// For each pair, the hash of a side's lines from its function up to the next one.
fn texts(source: &Source, pairs: &[Pair], side: Side) -> Vec<Key> {
    let mut starts: BTreeMap<&Path, BTreeSet<usize>> = BTreeMap::new();
    for function in &source.functions {
        let position = &function.signature.position;
        starts
            .entry(&position.file)
            .or_default()
            .insert(position.line);
    }
    let mut hashes = BTreeMap::new();
    for (file, starts) in starts {
        let text = source
            .files
            .get(file)
            .map(|bytes| String::from_utf8_lossy(bytes));
        let lines: Vec<&str> = text.iter().flat_map(|text| text.lines()).collect();
        let ends = starts
            .iter()
            .skip(1)
            .map(|next| next - 1)
            .chain([lines.len()]);
        for (&start, end) in starts.iter().zip(ends) {
            let lines = lines.get(start.saturating_sub(1)..end).unwrap_or_default();
            hashes.insert((file, start), Key::of_bytes(lines.concat().as_bytes()));
        }
    }
    let hash = |pair: &Pair| {
        let position = &pair.functions[side as usize].signature.position;
        hashes[&(position.file.as_path(), position.line)]
    };
    pairs.iter().map(hash).collect()
}
