//! Says what was proved of the loops.

use super::invariants::{Group, Invariants};
use super::loops::Role;
use crate::machine::Machine;
use veq_terms::Term;

/// The most claims that are shown for one loop, and the longest of them.
const MAX_SHOWN: usize = 6;
const MAX_LENGTH: usize = 160;

impl Invariants {
    /// A label and a line for each loop, and for each pair that keeps step.
    pub(super) fn explain(&self, machine: &mut Machine) -> Vec<(&'static str, String)> {
        let mut lines = Vec::new();
        for group in &self.groups {
            let (summary, claims) = (&self.loops.all[group.owner], self.claims(machine, group));
            let Some(alignment) = &group.alignment else {
                let ending = match self.ends[group.owner] {
                    true => "ends",
                    false => "is not shown to end, but ends if the other side does",
                };
                let (number, side, place) = (group.owner + 1, summary.side, &summary.place);
                lines.push((
                    "loop",
                    format!("{number}, in the {side} side's `{place}`, {ending}{claims}"),
                ));
                continue;
            };
            let follower = alignment.follower_at(
                &self.loops,
                &mut machine.terms,
                &self.loops.last(group.owner),
            );
            let (own, other) = (group.owner + 1, follower.id + 1);
            let position = self.show(machine, follower.split().1);
            let line = format!(
                "iteration k{own} of loop {own} goes with iteration {position} of loop {other}{claims}"
            );
            lines.extend((!claims.is_empty()).then_some(("coupling", line)));
        }
        lines
    }

    /// The claims about arrays and the equalities come first, as they say the most.
    fn claims(&self, machine: &Machine, group: &Group) -> String {
        let shown = group.claims.iter().map(|claim| {
            let text = self.show(machine, claim.term);
            let scope = if claim.triggers.is_empty() {
                ""
            } else {
                "for all p: "
            };
            (
                (claim.triggers.is_empty(), !text.contains("=="), text.len()),
                format!("{scope}{text}"),
            )
        });
        let mut shown = Vec::from_iter(shown.filter(|(_, text)| text.len() <= MAX_LENGTH));
        shown.sort();
        shown.dedup();
        let mut texts = Vec::from_iter(shown.into_iter().take(MAX_SHOWN).map(|(_, text)| text));
        let more = group.claims.len() - texts.len();
        texts.extend((more > 0).then(|| format!("{more} more")));
        match texts.is_empty() {
            true => String::new(),
            false => format!("; invariants: {}", texts.join("; ")),
        }
    }

    fn show(&self, machine: &Machine, root: Term) -> String {
        let (loops, terms) = (&self.loops, &machine.terms);
        let name = |term: Term| {
            let index = |unit: usize| {
                let offset = *terms.arguments(term).last()?;
                let offset = self.show(machine, offset);
                Some(match offset.strip_suffix(&format!(" * {unit}")) {
                    Some(index) => format!("[{index}]"),
                    None if unit == 1 => format!("[{offset}]"),
                    None => format!("[({offset}) / {unit}]"),
                })
            };
            let index = loops
                .read(terms, term)
                .and_then(|read| index(read.unit))
                .unwrap_or_default();
            match loops.role(terms, term) {
                _ if term == loops.probe => Some("p".into()),
                Some(Role::Count(id)) => Some(format!("k{}", id + 1)),
                Some(Role::List(list)) => {
                    Some(format!("{}{index}", machine.input.lists[list].name))
                }
                Some(Role::State(id, variable)) => {
                    let number = terms.arguments(term)[loops.nests[id].len() - 1];
                    let is_other = number != loops.all[id].count;
                    let at = is_other.then(|| format!("@({})", self.show(machine, number)));
                    Some(format!(
                        "v{}.{}{}{index}",
                        id + 1,
                        variable + 1,
                        at.unwrap_or_default()
                    ))
                }
                None => machine.input.names.get(&term).cloned(),
            }
        };
        terms.show(root, &name)
    }
}
