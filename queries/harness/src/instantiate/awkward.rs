//! The arguments of each trial, and the bounds that they meet.

use veq_core::Trial;
use veq_items::syntax::items::{Bound, Parameter};

pub const COUNTED: &str = "::veq_runtime::awkward::Counted";
const TIED: &str = "::veq_runtime::awkward::Tied";

const MARKERS: &str = "Sized Send Sync Unpin Any Debug UnwindSafe RefUnwindSafe";
const COMPARISONS: &str = "PartialEq Eq PartialOrd Ord Hash";
const COPIES: &str = "Copy Clone Default";
const TEXT: &str = "Display ToString";
const OF_FLOATS: &str = "PartialEq PartialOrd FromStr Add Sub Mul Div Rem Neg \
    AddAssign SubAssign MulAssign DivAssign Sum Product";

/// The argument that a trial gives a parameter, if it has one that meets the bounds. `related` has
/// the bounds that the other impls of its type put on it.
pub fn argument(trial: Trial, parameter: &Parameter, related: &[&Bound]) -> Option<&'static str> {
    if let Some(kind) = &parameter.constant {
        return constant(trial, kind);
    }
    let asks_for = |traits: &str| {
        let mut bounds = parameter.bounds.iter().chain(related.iter().copied());
        bounds.any(|bound| is_among(bound, &[traits]))
    };
    let argument = match trial {
        Trial::Ties if asks_for(COMPARISONS) => TIED,
        Trial::Floats if asks_for(OF_FLOATS) => "f64",
        Trial::ZeroSized => "()",
        Trial::Drops => COUNTED,
        _ => return None,
    };
    let is_met = |bound: &Bound| {
        let is_of_itself = bound
            .argument
            .as_ref()
            .is_none_or(|it| *it == parameter.name);
        is_of_itself && implements(argument, bound) == Some(true)
    };
    parameter.bounds.iter().all(is_met).then_some(argument)
}

/// Whether a type meets a bound on one of std's traits, if veq knows the type.
pub fn implements(argument: &str, bound: &Bound) -> Option<bool> {
    let traits: &[&str] = match argument {
        TIED => &[MARKERS, COMPARISONS, COPIES, TEXT],
        // Without `Clone`, no side can keep a copy of a value in place of the value.
        COUNTED => &[MARKERS, COMPARISONS, TEXT],
        "f32" | "f64" => &[MARKERS, OF_FLOATS, COPIES, TEXT],
        "()" => &[MARKERS, COMPARISONS, COPIES],
        "String" => &[
            MARKERS,
            COMPARISONS,
            TEXT,
            "Clone Default FromStr AsRef Borrow",
        ],
        _ => return None,
    };
    Some(is_among(bound, traits))
}

fn constant(trial: Trial, kind: &str) -> Option<&'static str> {
    Some(match (trial, kind) {
        (Trial::Ties, "bool") => "false",
        (Trial::Floats, "bool") => "true",
        (Trial::Ties, "char") => "'é'",
        (Trial::Drops, _) | (_, "bool" | "char") => return None,
        (Trial::Ties, _) => "3",
        (Trial::Floats, _) => "5",
        (Trial::ZeroSized, _) => "1",
        (Trial::Empty, _) => "0",
        (Trial::Large, "u8") => "250",
        (Trial::Large, "i8" | "i16" | "i32" | "i64" | "i128" | "isize") => "-6",
        (Trial::Large, _) => "300",
    })
}

fn is_among(bound: &Bound, lists: &[&str]) -> bool {
    let mut traits = lists.iter().flat_map(|list| list.split_whitespace());
    traits.any(|name| name == bound.name())
}
