//! The predicates of `cfg`, in a normal form, so that rewording one is no change.

use super::tokens::{Token, listed, spelled};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

/// A search over the values of more options than this is not tried.
const OPTION_LIMIT: usize = 12;

/// The options that are set, as `rustc --print cfg` writes them.
pub type Options = BTreeSet<String>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Condition {
    /// Such as `unix` or `feature="std"`.
    Option(Arc<str>),
    Not(Arc<Condition>),
    All(Arc<[Condition]>),
    Any(Arc<[Condition]>),
}

impl Condition {
    pub fn always() -> Condition {
        Condition::All(Arc::default())
    }

    pub fn never() -> Condition {
        Condition::Any(Arc::default())
    }

    pub fn feature(name: &str) -> Condition {
        Condition::Option(feature_option(name).into())
    }

    /// Reads `cfg(..)`.
    pub fn from_text(text: &str) -> Option<Condition> {
        match &super::tokens::lex(text.as_bytes())?[..] {
            [name, group] if name.is("cfg") && group.is("(") => {
                Some(Condition::parse(&group.inner, &Options::new()))
            }
            _ => None,
        }
    }

    /// The `absent` options are taken to be never set. What cannot be read is an unset option.
    pub(super) fn parse(tokens: &[Token], absent: &Options) -> Condition {
        let each = |group: &Token| {
            let parts = listed(&group.inner);
            Vec::from_iter(parts.map(|part| Condition::parse(part, absent)))
        };
        let option = match tokens {
            [rest @ .., comma] if comma.is(",") && !rest.iter().any(|it| it.is(",")) => {
                return Condition::parse(rest, absent);
            }
            [word] if word.is("true") => return Condition::always(),
            [word] if word.is("false") => return Condition::never(),
            [word, group] if word.is("all") => return Condition::all(each(group)),
            [word, group] if word.is("any") => return Condition::any(each(group)),
            [word, group] if word.is("not") => return Condition::any(each(group)).negated(),
            _ => spelled(tokens),
        };
        match option.as_str() {
            _ if absent.contains(&option) => Condition::never(),
            "target_os=\"windows\"" | "target_family=\"windows\"" => {
                Condition::Option("windows".into())
            }
            "target_family=\"unix\"" => Condition::Option("unix".into()),
            _ => Condition::Option(option.into()),
        }
    }

    /// For each branch of a chain, when it is the first whose predicate holds.
    pub(super) fn of_branches<'a>(
        branches: Vec<(&[Token], &'a [Token])>,
        absent: &Options,
    ) -> Vec<(Condition, &'a [Token])> {
        let mut otherwise = Condition::always();
        let mut found = Vec::new();
        for (predicate, body) in branches {
            let own = match predicate {
                [] => Condition::always(),
                _ => Condition::parse(predicate, absent),
            };
            found.push((otherwise.and(&own), body));
            otherwise = otherwise.and(&own.negated());
        }
        found
    }

    pub fn all(conditions: impl IntoIterator<Item = Condition>) -> Condition {
        let mut parts = BTreeSet::new();
        for condition in conditions {
            match condition {
                Condition::All(inner) => parts.extend(inner.iter().cloned()),
                other => _ = parts.insert(other),
            }
        }
        let is_denied =
            |part: &Condition| matches!(part, Condition::Not(inner) if parts.contains(inner));
        if parts.contains(&Condition::never()) || parts.iter().any(is_denied) {
            return Condition::never();
        }
        Condition::joined(parts, Condition::All)
    }

    pub fn any(conditions: impl IntoIterator<Item = Condition>) -> Condition {
        let mut parts = BTreeSet::new();
        for condition in conditions {
            match condition {
                Condition::Any(inner) => parts.extend(inner.iter().cloned()),
                other => _ = parts.insert(other),
            }
        }
        if parts.contains(&Condition::always()) {
            return Condition::always();
        }
        Condition::joined(parts, Condition::Any)
    }

    fn joined(parts: BTreeSet<Condition>, join: fn(Arc<[Condition]>) -> Condition) -> Condition {
        match parts.first() {
            Some(only) if parts.len() == 1 => only.clone(),
            _ => join(parts.into_iter().collect()),
        }
    }

    pub fn and(&self, other: &Condition) -> Condition {
        if other.is_always() {
            return self.clone();
        }
        Condition::all([self.clone(), other.clone()])
    }

    pub fn negated(&self) -> Condition {
        match self {
            Condition::Not(inner) => Condition::clone(inner),
            _ if self.is_always() => Condition::never(),
            _ if self.is_never() => Condition::always(),
            _ => Condition::Not(Arc::new(self.clone())),
        }
    }

    pub fn is_always(&self) -> bool {
        matches!(self, Condition::All(parts) if parts.is_empty())
    }

    pub fn is_never(&self) -> bool {
        matches!(self, Condition::Any(parts) if parts.is_empty())
    }

    pub fn holds(&self, options: &Options) -> bool {
        self.evaluate(&|option| options.contains(option))
    }

    fn evaluate(&self, is_set: &dyn Fn(&str) -> bool) -> bool {
        match self {
            Condition::Option(option) => is_set(option),
            Condition::Not(inner) => !inner.evaluate(is_set),
            Condition::All(parts) => parts.iter().all(|part| part.evaluate(is_set)),
            Condition::Any(parts) => parts.iter().any(|part| part.evaluate(is_set)),
        }
    }

    /// Whether `other` holds wherever this does. It is false if that is too costly to tell.
    pub fn implies(&self, other: &Condition) -> bool {
        let exception = self.and(&other.negated());
        let named = Vec::from_iter(exception.options());
        named.len() <= OPTION_LIMIT && exception.solve(&Options::new(), &named).is_none()
    }

    /// The fewest of these features to switch, on or off, for it to hold.
    pub fn features_to_switch<'a>(
        &self,
        options: &Options,
        features: impl IntoIterator<Item = &'a str>,
    ) -> Option<Vec<&'a str>> {
        let named = self.options();
        let mut free: Vec<(&str, String)> = features
            .into_iter()
            .map(|feature| (feature, feature_option(feature)))
            .filter(|(_, option)| named.contains(option.as_str()))
            .collect();
        // Turning a feature on is preferred to turning one off.
        free.sort_by_key(|(_, option)| options.contains(option));
        free.truncate(OPTION_LIMIT);
        let switches = Vec::from_iter(free.iter().map(|(_, option)| option.as_str()));
        let chosen = self.solve(options, &switches)?;
        Some(chosen.into_iter().map(|index| free[index].0).collect())
    }

    /// The indices of the fewest options to switch.
    fn solve(&self, options: &Options, switches: &[&str]) -> Option<Vec<usize>> {
        let is_solution = |mask: &u32| {
            self.evaluate(&|option| {
                let index = switches.iter().position(|switch| *switch == option);
                options.contains(option) != index.is_some_and(|index| mask >> index & 1 == 1)
            })
        };
        let masks = 0..1u32 << switches.len();
        let mask = masks.filter(is_solution).min_by_key(|it| it.count_ones())?;
        let indices = 0..switches.len();
        Some(indices.filter(|index| mask >> index & 1 == 1).collect())
    }

    fn options(&self) -> BTreeSet<&str> {
        match self {
            Condition::Option(option) => BTreeSet::from([&**option]),
            Condition::Not(inner) => inner.options(),
            Condition::All(parts) | Condition::Any(parts) => {
                parts.iter().flat_map(Condition::options).collect()
            }
        }
    }
}

/// The option that cargo sets for a feature.
pub fn feature_option(name: &str) -> String {
    format!("feature={name:?}")
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let list = |parts: &[Condition]| Vec::from_iter(parts.iter().map(Self::to_string));
        match self {
            Condition::Option(option) => formatter.write_str(&option.replacen('=', " = ", 1)),
            Condition::Not(inner) => write!(formatter, "not({inner})"),
            Condition::All(parts) => write!(formatter, "all({})", list(parts).join(", ")),
            Condition::Any(parts) => write!(formatter, "any({})", list(parts).join(", ")),
        }
    }
}
