//! `veq prove`: its command line, and how its violations are shown. It runs as `veq check` does.

use crate::cli::CheckOptions;
use crate::report::text::{Source, assignments, plain, render, shortened};
use crate::report::{Entry, Location, json};
use annotate_snippets::{AnnotationKind, Group, Level};
use serde_json::{Value, json};
use veq_core::{Side, Verdict};
use veq_queries::ClaimKind;

/// The options of `check` that are about two sides.
const FOR_TWO_SIDES: [&str; 4] = ["new", "base", "old_adapter", "new_adapter"];

#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(mut_args = for_one_side)]
pub struct Options {
    #[command(flatten)]
    check: CheckOptions,
}

/// A claim's counterexample.
pub struct Violation<'a> {
    name: String,
    pub input: &'a [(String, String)],
    /// What goes wrong.
    pub failure: String,
    /// Where it does, and then each call on the way there. There is at least one place.
    pub path: &'a [Location],
}

impl Options {
    pub fn into_check(mut self) -> CheckOptions {
        self.check.sides.proves = true;
        self.check
    }
}

impl Violation<'_> {
    pub fn of(entry: &Entry) -> Option<Violation<'_>> {
        entry.outcome.claim?;
        let (input, failure) = match &entry.outcome.verdict {
            Verdict::Different(found) => (&found.input, found.outcomes[Side::New as usize].clone()),
            Verdict::Undefined { input, what, .. } => {
                (input, format!("undefined behaviour: {what}"))
            }
            _ => return None,
        };
        // `assert_eq!` puts each value on a line of its own.
        let failure = failure
            .replace("\\n  left:", ", left:")
            .replace("\\n right:", ", right:");
        let is_postcondition = |message: &&str| message.starts_with("the postcondition `");
        let message = failure.strip_prefix("panicked: ").filter(is_postcondition);
        Some(Violation {
            name: entry.name.to_string(),
            input,
            failure: message.unwrap_or(&failure).into(),
            path: match &entry.path[..] {
                [] => &entry.locations[Side::New as usize..],
                path => path,
            },
        })
    }

    pub fn text(&self) -> String {
        let (source, failure) = (Source::read(&self.path[0]), shortened(&self.failure));
        let title = plain(&format!("`{}` is violated", self.name));
        let group = Group::with_title(Level::ERROR.primary_title(title));
        let mut group = source.point(group, AnnotationKind::Primary, &failure);
        for (label, lines) in [
            ("input", assignments(self.input)),
            ("called from", self.callers()),
        ] {
            let note = (!lines.is_empty()).then(|| lines.join("\n"));
            group = group.elements(note.map(|note| Level::NOTE.with_name(label).message(note)));
        }
        render(group)
    }

    /// For the formats that show no source.
    pub fn lines(&self) -> Vec<String> {
        let values = assignments(self.input)
            .into_iter()
            .map(|it| format!("input: {it}"));
        let callers = self
            .callers()
            .into_iter()
            .map(|it| format!("called from {it}"));
        let failure = shortened(&self.failure);
        [failure].into_iter().chain(values).chain(callers).collect()
    }

    pub fn json(&self) -> Value {
        json!({
            "input": json::pairs(self.input),
            "failure": self.failure,
            "location": json::location(&self.path[0]),
            "called_from": Value::from_iter(self.path[1..].iter().map(json::location)),
        })
    }

    fn callers(&self) -> Vec<String> {
        let callers = self.path[1..].iter();
        callers.map(|caller| plain(&caller.to_string())).collect()
    }
}

/// What a verdict says of a claim, unless it says the same of a pair.
pub fn meaning(kind: ClaimKind, verdict: &Verdict) -> Option<String> {
    let (claim, input) = match kind {
        ClaimKind::Harness => ("The harness passes", "run that meets its assumptions"),
        ClaimKind::Contract => (
            "It does not fail, and its postconditions hold,",
            "input that meets the precondition",
        ),
        ClaimKind::Safety => (
            "It has no undefined behaviour and no unintended panic",
            "input",
        ),
    };
    Some(match verdict {
        Verdict::Proved => format!("{claim} on every {input}."),
        Verdict::Bounded { .. } => {
            format!("{claim} on every {input}, within the bounds. Nothing is proved beyond them.")
        }
        Verdict::Tested => format!("{claim} on each input that was tried. This is not a proof."),
        Verdict::Different(_) => "The input below violates the claim.".into(),
        Verdict::Undefined { .. } => "The input below reaches undefined behaviour.".into(),
        Verdict::Vacuous { .. } => format!("There is no {input}, so nothing was checked."),
        Verdict::Unknown { .. } => return None,
    })
}

fn for_one_side(argument: clap::Arg) -> clap::Arg {
    match argument.get_id().as_str() {
        "old" => argument
            .value_name("FILE")
            .required(true)
            .help("The code to check: a .rs file, a crate folder or crate:NAME@VERSION"),
        "preconditions" => argument.help("A Verus file whose clauses are claimed of the code"),
        "driver" => argument.help("Check the claims in this file, compiled against the code"),
        "jobs" => argument.help("How many claims to check at once [default: the number of cores]"),
        "strict" => argument.help("Stop at the first violation or error"),
        name if FOR_TWO_SIDES.contains(&name) => argument.hide(true),
        _ => argument,
    }
}
