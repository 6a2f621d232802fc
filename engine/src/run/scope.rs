//! What a run compares: the user's sides, and the further builds of them that their changes need.

use super::{Run, plan, planning};
use crate::database::Database;
use crate::report::text::{count, some_of};
use crate::report::{NotChecked, Root};
use std::sync::Arc;
use veq_db::{Comparison, Fallible, TaskName};
use veq_harness::plan::{Plan, Planned};
use veq_items::words::any_glob_matches;
use veq_verdicts::unchecked;
use veq_verdicts::unchecked::{Coverage, Unchecked};

#[derive(Default)]
pub struct Scope {
    pub parts: Vec<Part>,
    pub not_checked: Vec<NotChecked>,
}

/// One comparison.
#[derive(Clone)]
pub struct Part {
    pub comparison: Comparison,
    pub plan: Arc<Plan>,
    pub coverage: Arc<Coverage>,
    /// Where it is built with other features, the earlier plans of the same target.
    pub earlier: Vec<Arc<Plan>>,
}

impl Run<'_> {
    pub fn scope(&self, database: &Database) -> Fallible<Scope> {
        let mut scope = Scope::default();
        for &comparison in database.comparisons() {
            self.list_changes(database, comparison)?;
            self.widen(database, Part::new(database, comparison)?, &mut scope);
        }
        for subjects in &self.request.others {
            let skip = &self.request.rules.skip;
            let change = unchecked::change_in_package(database, subjects)?;
            let Some(change) = change.filter(|it| !any_glob_matches(skip, &it.name)) else {
                continue;
            };
            match self.optional_part(database, database.further(subjects.clone())) {
                Some(part) => self.widen(database, part, &mut scope),
                None => (scope.not_checked).push(NotChecked::new(&change, &Root::both(subjects))),
            }
        }
        scope.not_checked.retain(|it| self.selects(&it.name));
        Ok(scope)
    }

    /// Fills the wait for the harness.
    fn list_changes(&self, database: &Database, comparison: Comparison) -> Fallible<()> {
        let Some(impact) = planning::changes(database, comparison)? else {
            return Ok(());
        };
        let edited = impact.edited();
        if !edited.is_empty() {
            let count = count(edited.len(), "edited item");
            let names = some_of(edited.into_iter().map(String::from));
            self.services
                .terminal
                .status("Found", &format!("{count}: {names}"));
        }
        Ok(())
    }

    /// Adds a comparison of the user's, and those that cover what it leaves unchecked.
    fn widen(&self, database: &Database, own: Part, scope: &mut Scope) {
        let roots = Root::both(own.comparison.subjects(database));
        let mut parts = Vec::new();
        let mut targets = vec![own];
        while let Some(target) = targets.pop() {
            let subjects = target.comparison.subjects(database);
            let coverage = target.coverage.clone();
            let first = parts.len();
            parts.push(target);
            for variant in &coverage.further {
                let comparison = database.further(variant.of(subjects));
                let Some(mut part) = self.optional_part(database, comparison) else {
                    continue;
                };
                if variant.is_of_other_target(&coverage) {
                    targets.push(part);
                } else {
                    part.earlier = parts[first..].iter().map(|it| it.plan.clone()).collect();
                    parts.push(part);
                }
            }
        }
        let coverages = Vec::from_iter(parts.iter().map(|part| &*part.coverage));
        let remaining = unchecked::remaining(&coverages).into_iter();
        let located = |change: &Unchecked| NotChecked::new(change, &roots);
        scope.not_checked.extend(remaining.map(located));
        scope.parts.extend(parts);
    }

    /// The user did not ask for it, so its failure only leaves its changes unchecked.
    fn optional_part(&self, database: &Database, comparison: Comparison) -> Option<Part> {
        let label = comparison.subjects(database);
        let warn = |failure: &_| {
            let failure = format!("{failure}");
            let mut lines = failure.lines();
            let cause = lines.find(|line| line.starts_with("error"));
            let cause = cause.or(failure.lines().next()).unwrap_or_default();
            let warning = format!("cannot compare {label}: {cause}");
            self.services.terminal.warn(&warning);
        };
        Part::new(database, comparison).inspect_err(warn).ok()
    }
}

impl Part {
    /// Whether an earlier part says all that there is to say of a task.
    pub fn repeats(&self, name: &TaskName, planned: &Planned) -> bool {
        let is_unchanged = self.plan.unchanged.contains_key(name);
        let mut earlier = self.earlier.iter().filter_map(|plan| plan.get(name));
        earlier.any(|earlier| is_unchanged || earlier.key == planned.key)
    }

    fn new(database: &Database, comparison: Comparison) -> Fallible<Part> {
        Ok(Part {
            comparison,
            plan: plan(database, comparison)?,
            coverage: unchecked::coverage(database, comparison).clone()?,
            earlier: Vec::new(),
        })
    }
}
