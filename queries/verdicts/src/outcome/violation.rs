//! Puts the outcome of a claim in the source's terms: variable names, lines and the call path.
//!
//! None of those is in a code key, so they are worked out again after any edit.

use super::Outcome;
use super::names::Calls;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::Path;
use veq_build::library::Form;
use veq_build::rustc::CRATE_NAME;
use veq_build::shadow::ROOT;
use veq_build::source::{Source, source};
use veq_core::work::Budget;
use veq_core::{Case, Claim, Harness, Key, Place, Side, Verdict};
use veq_db::record::Kind;
use veq_db::{Comparison, Db, Fallible, TaskName, unwind_if_cancelled};
use veq_harness::claims::ClaimKind;
use veq_harness::code::{Span, side_build};
use veq_harness::plan::plan;
use veq_harness::specification::specification;
use veq_harness::task::task;
use veq_items::words::one_line;
use veq_runtime::claim::POSTCONDITION;

/// Of a long run of drawn values, this many are shown at each end.
const SHOWN_DRAWS: usize = 50;

/// The backends' words for two sides, and what they come to where there is one.
const ONE_SIDE: [(&str, &str); 11] = [
    (
        "the sides are not deterministic: they differed",
        "it is not deterministic: it failed",
    ),
    ("the new side is not", "it is not"),
    ("the sides differ in", "the claim fails in"),
    ("the sides agree", "the claim holds"),
    ("a possible difference", "a possible violation"),
    ("old returned () and new", "it"),
    (" in the new side", ""),
    (" on both sides", ""),
    ("old can reach", "it can reach"),
    ("old uses", "it uses"),
    ("call it in old", "call it"),
];

/// Adds what the evidence of a claim says beside its verdict.
pub fn weigh(outcome: &mut Outcome, harness: Option<&Harness>) {
    let facts = outcome.evidence.iter().flat_map(|evidence| &evidence.facts);
    let covers = facts.filter(|(label, _)| Claim::COVER_FACTS.contains(&label.as_str()));
    outcome.facts.extend(covers.cloned());
    let verdicts = outcome.evidence.iter_mut().map(|found| &mut found.verdict);
    for verdict in verdicts.chain([&mut outcome.verdict]) {
        if let Verdict::Unknown { reason, .. } = verdict {
            *reason = (ONE_SIDE.iter()).fold(reason.clone(), |it, (two, one)| it.replace(two, one));
        }
    }
    let claim = harness.and_then(|harness| harness.claim.as_ref());
    let unchecked = claim.and_then(|claim| claim.unchecked.as_ref());
    let is_proof = matches!(outcome.verdict, Verdict::Proved);
    let has_covers = claim.is_some_and(|claim| !claim.covers.is_empty());
    match (&mut outcome.verdict, unchecked) {
        (Verdict::Proved | Verdict::Bounded { .. } | Verdict::Tested, Some(reason)) => {
            let rest = if is_proof { "proved" } else { "tested" };
            outcome.verdict = Verdict::unknown(format!("{reason}; the rest is {rest}"));
        }
        (Verdict::Tested, _) if has_covers => {
            let covers = (Claim::COVER_FACTS[1].into(), "covers".into());
            outcome.facts.push(covers);
        }
        _ => {}
    }
}

/// Names the input of a violation and finds its place, or names the assumption that admits nothing.
pub fn describe(
    db: &dyn Db,
    comparison: Comparison,
    name: &TaskName,
    outcome: &mut Outcome,
) -> Fallible<()> {
    let case = match &outcome.verdict {
        Verdict::Different(found) => Some(&found.case),
        Verdict::Undefined { case, .. } => Some(case),
        Verdict::Vacuous { .. } => outcome.evidence.last().and_then(|it| it.witness.as_ref()),
        _ => None,
    };
    let Some(case) = case.cloned() else {
        return Ok(());
    };
    let plan = plan(db, comparison).as_ref()?;
    let key = plan.tasks.get(name).map(|planned| planned.key);
    let timeout = comparison.checks(db).timeout;
    let address = Kind::Build.at(Key::of("violation", &(key, &plan.reads, &case, timeout)));
    let followed = match address.load(&**db.host()) {
        Some(followed) => followed,
        None => {
            let followed = Followed::of(db, comparison, name, outcome, &case)?;
            if let Some(followed) = &followed {
                address.save(&**db.host(), followed);
            }
            followed.unwrap_or_default()
        }
    };
    followed.apply(outcome, case);
    Ok(())
}

/// What following one case showed.
#[derive(Default, Serialize, Deserialize)]
struct Followed {
    /// For a harness.
    drawn: Option<Vec<(String, String)>>,
    undefined: Option<String>,
    path: Vec<Place>,
    /// The call at which it stopped.
    call: Option<String>,
}

impl Followed {
    /// `None` if the code could not be had, which another run may mend.
    fn of(
        db: &dyn Db,
        comparison: Comparison,
        name: &TaskName,
        outcome: &Outcome,
        case: &Case,
    ) -> Fallible<Option<Followed>> {
        let source = source(db, comparison, Side::New).as_ref()?;
        if let Verdict::Different(found) = &outcome.verdict
            && let Some((_, clause)) = found.outcomes[Side::New as usize].split_once(POSTCONDITION)
            && outcome.claim == Some(ClaimKind::Contract)
        {
            let path = Vec::from_iter(clause_place(db, comparison, source, name, clause)?);
            return Ok(Some(Followed {
                path,
                ..Followed::default()
            }));
        }
        let build = side_build(db, comparison, Side::New, Span::Whole).as_ref()?;
        let program = build.program(Form::Lines, true, &db.host().cancel());
        let task = task(db, comparison, name.clone()).as_ref()?.as_ref();
        let harness = task.and_then(|task| task.harness.as_ref().ok());
        let budget = Budget::new(comparison.checks(db).timeout.into(), db.host().cancel());
        let inspection = (harness.zip(program.ok()))
            .map(|(harness, program)| veq_bmc::inspect(harness, &program, case, &budget));
        unwind_if_cancelled(db);
        let Some(inspection) = inspection else {
            return Ok(None);
        };

        let mut namer = Namer {
            source,
            files: HashMap::new(),
            counts: HashMap::new(),
        };
        let own = format!("{CRATE_NAME}::");
        let drawn = inspection.drawn.into_iter();
        let mut drawn: Vec<_> = drawn
            .map(|(stack, value)| (namer.variable(stack), value.replace(&own, "")))
            .collect();
        if drawn.len() > 2 * SHOWN_DRAWS + 1 {
            let middle = SHOWN_DRAWS..drawn.len() - SHOWN_DRAWS;
            let count = format!("{} values", middle.len());
            drawn.splice(middle, [("not shown".into(), count)]);
        }
        let unread = (!inspection.unread.is_empty()).then(|| format!("{:?}", inspection.unread));
        drawn.extend(unread.map(|words| ("the later draws, as words".into(), words)));
        let path = namer.in_source(inspection.stack);
        let call = path.first().and_then(|place| namer.calls(place).at(place));
        Ok(Some(Followed {
            drawn: Some(drawn).filter(|_| outcome.claim == Some(ClaimKind::Harness)),
            undefined: inspection.undefined,
            call: call.map(|call| call.text.clone()),
            path,
        }))
    }

    fn apply(self, outcome: &mut Outcome, case: Case) {
        // Testing sees only what undefined behaviour happens to lead to.
        if let (Verdict::Different(found), Some(what)) = (&outcome.verdict, self.undefined) {
            let (input, side, place) = (found.input.clone(), Side::New, None);
            outcome.verdict = Verdict::Undefined {
                case,
                input,
                side,
                what,
                place,
            };
        }
        outcome.path = self.path;
        let input = match &mut outcome.verdict {
            Verdict::Different(found) => &mut found.input,
            Verdict::Undefined { input, .. } => input,
            Verdict::Vacuous { clause } => {
                let uncalled = "the call that `proof_for_contract` asks for";
                return *clause = match (self.call, outcome.path.first()) {
                    (Some(call), _) => call,
                    (_, Some(place)) => format!("the assumption on line {}", place.line),
                    _ => uncalled.into(),
                };
            }
            _ => return,
        };
        if let Some(drawn) = self.drawn {
            *input = drawn;
        }
    }
}

/// The line of the postcondition that a message starts with, if it is in the side's own files.
fn clause_place(
    db: &dyn Db,
    comparison: Comparison,
    source: &Source,
    name: &TaskName,
    message: &str,
) -> Fallible<Option<Place>> {
    let contracts = &specification(db, comparison)
        .as_ref()?
        .translation
        .contracts;
    let function = name.name.rsplit("::").next().unwrap_or_default();
    let named = contracts.iter().filter(|it| it.function == function);
    let mut clauses =
        named.flat_map(|contract| contract.ensures.iter().map(move |it| (contract, it)));
    Ok(clauses.find_map(|(contract, clause)| {
        let text = one_line(&clause.text) + "`";
        let is_this = message.starts_with(&text) || text.starts_with(message.trim_end_matches('…'));
        let mut modules = (0..=contract.module.len())
            .rev()
            .map(|depth| &contract.module[..depth]);
        let (_, file) =
            modules.find_map(|module| source.module_files.iter().find(|it| it.0 == module))?;
        let line = str::from_utf8(&source.files[file])
            .ok()?
            .lines()
            .nth(clause.line - 1)?;
        let start = line.find(clause.text.lines().next()?.trim())?;
        is_this.then(|| Place {
            file: file.display().to_string(),
            line: clause.line as u32,
            column: line[..start].chars().count() as u32 + 1,
        })
    }))
}

struct Namer<'a> {
    source: &'a Source,
    files: HashMap<String, Calls>,
    /// How often each name has been given.
    counts: HashMap<String, usize>,
}

impl Namer<'_> {
    /// The places that are in the side's own files, named as [`Reads`](veq_db::reads::Reads) does.
    fn in_source(&self, mut stack: Vec<Place>) -> Vec<Place> {
        let roots = stack.iter_mut().filter(|place| place.file == ROOT);
        roots.for_each(|place| place.file.clear());
        stack.retain(|place| self.source.files.contains_key(Path::new(&place.file)));
        stack.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
        stack
    }

    fn calls(&mut self, place: &Place) -> &Calls {
        let text = &self.source.files[Path::new(&place.file)];
        let read = || Calls::of(&String::from_utf8_lossy(text));
        self.files.entry(place.file.clone()).or_insert_with(read)
    }

    /// A name for the value that was drawn with these calls under way, which no other value has.
    fn variable(&mut self, stack: Vec<Place>) -> String {
        let mut name = "a value".to_string();
        for place in self.in_source(stack) {
            let text = String::from_utf8_lossy(&self.source.files[Path::new(&place.file)]);
            let line = text
                .lines()
                .nth((place.line as usize).saturating_sub(1))
                .unwrap_or_default();
            let may_be_derived = line.contains("Arbitrary");
            let call = self.calls(&place).at(&place);
            // The code of a derive stands at the trait's name.
            if call.is_none() && may_be_derived {
                continue;
            }
            let text = call.map_or("the value", |call| &call.text);
            let variable = call.and_then(|call| call.name.clone());
            name = variable.unwrap_or_else(|| format!("{text} on line {}", place.line));
            if call.is_none_or(|call| !call.is_returned) {
                break;
            }
        }
        let count = self.counts.entry(name.clone()).or_default();
        *count += 1;
        match *count {
            1 => name,
            count => format!("{name} #{count}"),
        }
    }
}
