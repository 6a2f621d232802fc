//! Compares what the two sides did in one step, and puts it into words.

use crate::instance::{Ending, Reply};
use crate::sandbox::{Death, Resource};
use veq_core::render::{self, Difference};
use veq_core::{Call, Harness, Receiver, Shape, ShapeId, Side, Style, Value};

/// What one side did in one step.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Or how building the receiver failed.
    pub call: Reply,
    /// Whether `state` belongs to this step.
    pub observed: bool,
    pub state: Reply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    Same,
    /// Or both aborted.
    BothPanicked,
    Different,
    /// Different, but only under a private field.
    Hidden,
    /// This clause is false, so nothing was run.
    Excluded(usize),
    /// Neither side could build the input.
    NoInput,
    /// `None` stands for both sides.
    Unfinished(Option<Side>, Resource),
    Incomparable(&'static str),
}

/// Whether all the code that builds an input has a verdict of its own, which takes the blame for it.
/// `verieasy_new` has none, and sequences answer for all of their type.
pub fn builders_answer(harness: &Harness) -> bool {
    let is_adapted = |id| {
        matches!(
            harness.shapes[id],
            Shape::Record {
                style: Style::Constructor,
                ..
            }
        )
    };
    !harness.sequences && !harness.shapes.ids().any(is_adapted)
}

pub fn compare(harness: &Harness, call: &Call, outcomes: &[Outcome; 2]) -> Agreement {
    use Ending::{Died, Panicked, PanickedBuilding, PanickedObserving, Returned};
    match outcomes.each_ref().map(|outcome| outcome.last().ending) {
        [Died(Death::Exhausted(resource)), Died(Death::Exhausted(_))] => {
            Agreement::Unfinished(None, resource)
        }
        [Died(Death::Exhausted(resource)), _] => Agreement::Unfinished(Some(Side::Old), resource),
        [_, Died(Death::Exhausted(resource))] => Agreement::Unfinished(Some(Side::New), resource),
        [Returned, Returned] => compare_returned(harness, call, outcomes),
        [PanickedBuilding, PanickedBuilding] => Agreement::NoInput,
        [PanickedObserving, PanickedObserving] => Agreement::Incomparable(
            "both sides panic in `verieasy_get`, a getter or the result's `drop`",
        ),
        [PanickedBuilding, _] | [_, PanickedBuilding] if builders_answer(harness) => {
            Agreement::Incomparable("a public function that builds the input panics on one side")
        }
        [PanickedBuilding, Panicked] | [Panicked, PanickedBuilding] => {
            Agreement::Incomparable("one side panics in `verieasy_new`, and the other in the call")
        }
        [Died(Death::Signalled(old)), Died(Death::Signalled(new))]
            if [old, new] != [libc::SIGABRT; 2] =>
        {
            Agreement::Incomparable("both sides crash")
        }
        [old, new] if old == new && outcomes[0].call.printed == outcomes[1].call.printed => {
            Agreement::BothPanicked
        }
        _ => Agreement::Different,
    }
}

/// Whether the states of two receivers that have just been built show that a builder differs.
pub fn are_built_unlike(harness: &Harness, receiver: &Receiver, states: &[Reply; 2]) -> bool {
    let Some(shape) = receiver.state else {
        return false;
    };
    let decode = |state: &Reply| match state.ending {
        Ending::Returned => Value::decode(&harness.shapes, shape, &state.output),
        _ => None,
    };
    let [Some(old), Some(new)] = states.each_ref().map(decode) else {
        return false;
    };
    render::difference(&harness.shapes, shape, &old, &new)
        .is_some_and(|found| !found.private || receiver.blames_private_fields)
}

/// Such as `returned (), self = [1]`. Long values are cut short.
pub fn show(harness: &Harness, call: &Call, outcome: &Outcome) -> String {
    let message = || cut(escape(&outcome.last().output));
    let ending = match outcome.last().ending {
        Ending::Returned => show_values(harness, call, outcome),
        Ending::Panicked => format!("panicked: {}", message()),
        Ending::PanickedBuilding => format!("panicked as its input was built: {}", message()),
        Ending::PanickedObserving => format!("panicked as its outcome was observed: {}", message()),
        Ending::Died(death) => death.to_string(),
    };
    let printed = outcome.call.printed.iter().zip(["", " to stderr"]);
    // A claim says nothing of what is printed.
    let printed = printed.filter(|(text, _)| !text.is_empty() && harness.claim.is_none());
    printed.fold(ending, |shown, (text, to)| {
        format!("{shown}, printed {}{to}", cut(quote(text)))
    })
}

fn show_values(harness: &Harness, call: &Call, outcome: &Outcome) -> String {
    let Some(parts) = parts(harness, call, outcome) else {
        return "returned a value that cannot be read back".into();
    };
    let values = parts.iter().map(|(name, shape, value)| {
        let value = cut(render::value(&harness.shapes, *shape, value));
        name.map_or_else(
            || format!("returned {value}"),
            |name| format!("{name} = {value}"),
        )
    });
    values.collect::<Vec<_>>().join(", ")
}

/// Where two outcomes that ended alike first differ, such as `self[9] is 0 in old and 1 in new`.
pub fn locate(harness: &Harness, call: &Call, outcomes: &[Outcome; 2]) -> Option<String> {
    let found = match outcomes.each_ref().map(|outcome| outcome.last().ending) {
        [Ending::Returned, Ending::Returned] => {
            let [old, new] = outcomes
                .each_ref()
                .map(|outcome| parts(harness, call, outcome));
            differences(harness, &old?, &new?).min_by_key(|found| found.private)
        }
        [old, new] if old == new && harness.claim.is_none() => None,
        _ => return None,
    };
    let printed = outcomes[0]
        .call
        .printed
        .iter()
        .zip(&outcomes[1].call.printed);
    let printed = printed.into_iter().find(|(old, new)| old != new);
    match (found, printed) {
        (Some(found), printed) if !found.private || printed.is_none() => {
            let [old, new] = found.values.map(cut);
            Some(format!("{} is {old} in old and {new} in new", found.path))
        }
        (_, printed) => printed.map(|(old, new)| {
            let at = old
                .iter()
                .zip(new)
                .take_while(|(old, new)| old == new)
                .count();
            let [old, new] = [old, new].map(|text| cut(quote(&text[at..])));
            format!("from byte {at}, old prints {old} and new prints {new}")
        }),
    }
}

impl Outcome {
    /// Whether a side has agreed with itself. Messages do not count.
    pub fn repeats(&self, other: &Outcome, harness: &Harness, call: &Call) -> bool {
        let both = [self.clone(), other.clone()];
        !matches!(
            compare(harness, call, &both),
            Agreement::Different | Agreement::Hidden
        )
    }

    fn last(&self) -> &Reply {
        if self.observed {
            &self.state
        } else {
            &self.call
        }
    }
}

const LONGEST_SHOWN: usize = 400;

/// The result, which has no name, or a parameter or the receiver after the call.
type Part<'a> = (Option<&'a str>, ShapeId, Value);

fn compare_returned(harness: &Harness, call: &Call, outcomes: &[Outcome; 2]) -> Agreement {
    let [old, new] = outcomes;
    if old.call.printed != new.call.printed {
        return Agreement::Different;
    }
    if old.call.output == new.call.output && old.last().output == new.last().output {
        return Agreement::Same;
    }
    let (Some(old), Some(new)) = (parts(harness, call, old), parts(harness, call, new)) else {
        return Agreement::Incomparable("the outcome is nested too deeply to be read back");
    };
    match differences(harness, &old, &new)
        .map(|found| found.private)
        .min()
    {
        None => Agreement::Same,
        Some(true) => Agreement::Hidden,
        Some(false) => Agreement::Different,
    }
}

fn differences<'a>(
    harness: &'a Harness,
    old: &'a [Part],
    new: &'a [Part],
) -> impl Iterator<Item = Difference> {
    old.iter()
        .zip(new)
        .filter_map(|((name, shape, old), (_, _, new))| {
            let mut found = render::difference(&harness.shapes, *shape, old, new)?;
            found.path.insert_str(0, name.unwrap_or("result"));
            Some(found)
        })
}

fn parts<'a>(harness: &Harness, call: &'a Call, outcome: &Outcome) -> Option<Vec<Part<'a>>> {
    let shapes = &harness.shapes;
    let Value::Parts(values) = Value::decode(shapes, call.output, &outcome.call.output)? else {
        return None;
    };
    let names = std::iter::once(None).chain(call.parameters.iter().map(|name| Some(&name[..])));
    let is_unit = |id| matches!(&shapes[id], Shape::Record { fields, .. } if fields.is_empty());
    let mut parts: Vec<Part> = (names.zip(shapes.fields(call.output)).zip(values))
        .map(|((name, field), value)| (name, field.shape, value))
        .filter(|&(name, shape, _)| name.is_none() || !is_unit(shape))
        .collect();
    if outcome.observed {
        let state = harness.receiver.as_ref()?.state?;
        parts.push((
            Some("self"),
            state,
            Value::decode(shapes, state, &outcome.state.output)?,
        ));
    }
    Some(parts)
}

fn quote(text: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(text))
}

fn escape(text: &[u8]) -> String {
    let mut escaped = String::new();
    for character in String::from_utf8_lossy(text).chars() {
        match character {
            '"' | '\'' | '\\' => escaped.push(character),
            _ => escaped.extend(character.escape_debug()),
        }
    }
    escaped
}

/// Shortens text that is too long to read.
pub fn cut(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(LONGEST_SHOWN) {
        text.replace_range(end.., "…");
    }
    text
}
