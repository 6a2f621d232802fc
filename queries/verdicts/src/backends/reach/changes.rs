//! How many of the lines that differ between the sides were reached.

use super::{Reach, Share};
use std::collections::{BTreeSet, HashSet};
use veq_core::facts::{EVERY_CHANGE, NO_CHANGE, SOME_CHANGES};
use veq_harness::code::symbols::shown;
use veq_harness::task::Task;

/// The fact that says so, unless no line has code.
///
/// A line has changed if it is in a function whose code differs, and no such function of the other side
/// has its text. Where that leaves a function no line on either side, something else has changed, such
/// as a constant, and all its lines count.
pub fn changed_lines(task: &Task, sides: [&Reach; 2]) -> Option<(String, String)> {
    let [old, new] = task
        .entries
        .each_ref()
        .map(|entries| BTreeSet::from_iter(entries.iter().flat_map(|entry| &entry.reached)));
    let changed = HashSet::<&str>::from_iter(old.symmetric_difference(&new).map(|it| &*it.0));
    let functions = sides.map(|side| {
        let all = side.functions.iter();
        Vec::from_iter(all.filter(|(name, _)| changed.contains(&*shown(name))))
    });
    let texts = functions.each_ref().map(|functions| {
        let lines = functions.iter().flat_map(|(_, lines)| *lines);
        HashSet::<&String>::from_iter(lines.map(|(text, _)| text))
    });
    let is_new = |side: usize, text: &String| !texts[1 - side].contains(text);
    let mut edited = HashSet::new();
    for (side, functions) in functions.iter().enumerate() {
        let has_new_line = |(_, lines): &&(_, &Vec<(String, bool)>)| {
            lines.iter().any(|(text, _)| is_new(side, text))
        };
        edited.extend(functions.iter().filter(has_new_line).map(|(name, _)| *name));
    }
    let mut lines = Vec::new();
    for (side, functions) in functions.iter().enumerate() {
        for (name, own) in functions {
            let counted = own
                .iter()
                .filter(|(text, _)| is_new(side, text) || !edited.contains(name));
            lines.extend(counted.map(|&(_, has_run)| has_run));
        }
    }

    let mut share = Share::from_iter(lines);
    // The change is in a dependency, which any line may call.
    if share.all == 0 {
        let all = sides
            .iter()
            .flat_map(|side| side.functions.values().flatten());
        share = all.map(|&(_, has_run)| has_run).collect();
    }
    let (label, text) = match share.reached {
        _ if share.all == 0 => return None,
        0 => (NO_CHANGE, "reached".into()),
        reached if reached == share.all && !task.scope.misses_outcomes => {
            (EVERY_CHANGE, "reached".into())
        }
        _ => (SOME_CHANGES, format!("reached: {share}")),
    };
    Some((label.into(), text))
}
