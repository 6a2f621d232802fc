//! Finds the task that a user means by part of its name.

use std::collections::BTreeSet;
use veq_db::TaskName;
use veq_items::words::unraw;

const MOST_LISTED: usize = 12;
const MOST_SUGGESTED: usize = 5;

/// The one task that fits best, or a message that names the candidates.
pub fn find<'a>(wanted: &str, known: &'a BTreeSet<TaskName>) -> Result<&'a TaskName, String> {
    let wanted = wanted.trim();
    let fits = known
        .iter()
        .filter_map(|name| Some((fit(wanted, name)?, name)));
    let fits: Vec<(usize, &TaskName)> = fits.collect();
    let Some(best) = fits.iter().map(|(fit, _)| *fit).min() else {
        return Err(suggestion(wanted, known));
    };
    let fitting = fits.iter().filter(|(fit, _)| *fit == best);
    let names: Vec<&TaskName> = fitting.map(|(_, name)| *name).collect();
    if let [only] = names[..] {
        return Ok(only);
    }
    let listed = names.iter().take(MOST_LISTED);
    let mut message = format!("`{wanted}` could be any of these:");
    message.extend(listed.map(|name| format!("\n    {name}")));
    if names.len() > MOST_LISTED {
        message += &format!("\n    and {} more", names.len() - MOST_LISTED);
    }
    Err(message)
}

/// Less is better.
fn fit(wanted: &str, name: &TaskName) -> Option<usize> {
    let shown = name.to_string();
    let [part, whole] = [wanted, &shown].map(folded);
    let ends = |whole: &str, part: &str| {
        let rest = whole.strip_suffix(part);
        rest.is_some_and(|rest| rest.is_empty() || rest.ends_with([':', ' ']))
    };
    let in_order = || {
        let mut segments = whole.split("::");
        let mut parts = part.split("::");
        parts.all(|part| segments.any(|segment| segment.contains(part)))
    };
    [
        shown == wanted,
        ends(&shown, wanted),
        ends(&whole, &part),
        whole.ends_with(&part),
        whole.contains(&part),
        in_order(),
    ]
    .iter()
    .position(|&fits| fits)
}

fn suggestion(wanted: &str, known: &BTreeSet<TaskName>) -> String {
    let part = folded(wanted);
    let depth = part.split("::").count();
    let distance = |name: &TaskName| {
        let whole = folded(&name.name);
        let segments: Vec<&str> = whole.split("::").collect();
        let end = segments[segments.len().saturating_sub(depth)..].join("::");
        strsim::damerau_levenshtein(&part, &end)
    };
    let distances: Vec<_> = known.iter().map(|name| (distance(name), name)).collect();
    let least = distances.iter().map(|(distance, _)| *distance).min();
    let least = least.filter(|least| *least <= part.chars().count().div_ceil(3));
    let nearest = distances
        .iter()
        .filter(|(distance, _)| Some(*distance) == least);
    let nearest = nearest.take(MOST_SUGGESTED);
    let nearest: Vec<String> = nearest.map(|(_, name)| format!("`{name}`")).collect();
    match nearest.is_empty() {
        true => format!("no function named `{wanted}` has been checked"),
        false => format!(
            "no function named `{wanted}` has been checked; did you mean {}?",
            nearest.join(" or ")
        ),
    }
}

fn folded(name: &str) -> String {
    unraw(&name.to_lowercase())
}
