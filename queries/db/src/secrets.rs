//! The values of the variables that a build reads, any of which may be a key or a password.
//!
//! They stay in the compiled code and in the local builds beside it. What is shown, stored in the
//! database or shared has a variable's name in place of its value.

use aho_corasick::AhoCorasick;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, RwLock};
use veq_core::{Case, Evidence, Key, Value, Verdict};

/// A shorter value is too common to be told from any other text.
const SHORTEST: usize = 4;
/// This much of a value is recognised wherever it stands. A shorter value must be a whole word.
const PART: usize = 8;

/// Those that this process has met. It only grows.
#[derive(Default)]
pub struct Secrets(RwLock<Arc<Known>>);

#[derive(Default)]
struct Known {
    /// Names and values.
    variables: BTreeSet<(String, String)>,
    /// Each way in which a report can write each value.
    spellings: Vec<Spelling>,
    /// Finds their parts, each with the index of its spelling.
    parts: Option<(AhoCorasick, Vec<usize>)>,
}

struct Spelling {
    name: String,
    whole: String,
    is_short: bool,
}

impl Secrets {
    /// Adds names and values. A value that is the path of a file or folder is no secret.
    pub fn add(&self, variables: impl IntoIterator<Item = (String, String)>) {
        let mut variables = variables
            .into_iter()
            .filter(|(name, value)| may_be_secret(name, value))
            .peekable();
        if variables.peek().is_none() {
            return;
        }
        let mut known = self.0.write().unwrap_or_else(|poison| poison.into_inner());
        let mut all = known.variables.clone();
        all.extend(variables);
        if all.len() > known.variables.len() {
            *known = Arc::new(Known::new(all, PART));
        }
    }

    pub fn add_from_environment<'a>(&self, names: impl IntoIterator<Item = &'a String>) {
        let with_value = |name: &String| Some((name.clone(), std::env::var(name).ok()?));
        self.add(names.into_iter().filter_map(with_value));
    }

    /// Stands for all of them, or is `None` if there are none.
    pub fn key(&self) -> Option<Key> {
        let known = self.known();
        if known.variables.is_empty() {
            return None;
        }
        Some(Key::of("secrets", &known.variables))
    }

    /// Puts names in place of values, and says whether there were any.
    pub fn conceal(&self, text: &mut String) -> bool {
        self.known().conceal(text)
    }

    /// The same for each of them.
    pub fn conceal_all<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) -> bool {
        texts
            .into_iter()
            .fold(false, |any, text| self.conceal(text) | any)
    }

    /// The same for a verdict. An input that holds a value is left with no case.
    pub fn conceal_verdict(&self, verdict: &mut Verdict) -> bool {
        let (case, input, texts): (_, _, Vec<&mut String>) = match verdict {
            Verdict::Different(found) => {
                let texts = found.outcomes.iter_mut().chain(&mut found.detail);
                (&mut found.case, &mut found.input, texts.collect())
            }
            Verdict::Undefined {
                case, input, what, ..
            } => (case, input, vec![what]),
            Verdict::Unknown { reason, .. } => return self.conceal(reason),
            Verdict::Proved
            | Verdict::Bounded { .. }
            | Verdict::Tested
            | Verdict::Vacuous { .. } => return false,
        };
        let is_in_input =
            self.conceal_all(input.iter_mut().map(|(_, value)| value)) || self.are_in(case);
        if is_in_input {
            *case = Case::WITHHELD;
        }
        self.conceal_all(texts) || is_in_input
    }

    pub fn conceal_evidence(&self, evidence: &mut Evidence) -> bool {
        let is_in_witness = evidence.witness.take_if(|case| self.are_in(case)).is_some();
        let is_in_facts = self.conceal_all(evidence.facts.iter_mut().map(|(_, text)| text));
        self.conceal_verdict(&mut evidence.verdict) || is_in_witness || is_in_facts
    }

    pub fn are_in(&self, case: &Case) -> bool {
        let arguments = case.steps.iter().flat_map(|step| &step.arguments);
        let mut text = String::new();
        for value in case.receiver.iter().chain(arguments) {
            write_as_text(value, &mut text);
            text.push(' ');
        }
        self.conceal(&mut text)
    }

    /// What a failed build printed, less the value of any variable that it could have read. cargo
    /// repeats the output of a build script that fails, and so the variables that it sets.
    pub fn conceal_output(
        output: &str,
        configured: impl IntoIterator<Item = (String, String)>,
    ) -> String {
        let orders = output
            .lines()
            .filter_map(|line| line.split_once("rustc-env=")?.1.split_once('='));
        let set = orders.map(|(name, value)| (name.to_string(), value.trim_end().to_string()));
        let all = environment().chain(configured).chain(set);
        let mut output = output.to_string();
        let all = all.filter(|(name, value)| may_be_secret(name, value));
        Known::new(all.collect(), usize::MAX).conceal(&mut output);
        output
    }

    /// The variables of the environment whose values are in some generated text.
    pub fn variables_in(text: &str) -> Vec<String> {
        let found = environment().filter(|(_, value)| text.contains(value));
        found.map(|(name, _)| name).collect()
    }

    fn known(&self) -> Arc<Known> {
        self.0
            .read()
            .unwrap_or_else(|poison| poison.into_inner())
            .clone()
    }
}

impl Known {
    /// `part` is how many bytes or characters of a value are enough to recognise it.
    fn new(variables: BTreeSet<(String, String)>, part: usize) -> Known {
        let mut spellings = Vec::new();
        let mut parts = Vec::new();
        let mut owners = Vec::new();
        for (name, value) in variables
            .iter()
            .filter(|(_, value)| value.len() >= SHORTEST)
        {
            let characters = |show: fn(char) -> String| Vec::from_iter(value.chars().map(show));
            let ways = [
                (characters(String::from), ""),
                (
                    characters(|it| unquoted(&format!("{:?}", String::from(it)))),
                    "",
                ),
                (characters(|it| format!("{it:?}")), ", "),
                (value.bytes().map(|byte| byte.to_string()).collect(), ", "),
            ];
            for (units, separator) in ways {
                for window in units.windows(part.min(units.len())) {
                    parts.push(window.join(separator));
                    owners.push(spellings.len());
                }
                spellings.push(Spelling {
                    name: name.clone(),
                    whole: units.join(separator),
                    is_short: !is_distinctive(value),
                });
            }
        }
        let searcher = AhoCorasick::new(parts)
            .expect("an environment is far smaller than the searcher's limits");
        Known {
            variables,
            spellings,
            parts: Some((searcher, owners)),
        }
    }

    fn conceal(&self, text: &mut String) -> bool {
        let runs = self.runs(text);
        for (bytes, spelling) in runs.iter().rev() {
            let name = &spelling.name;
            let is_quoted =
                text[..bytes.start].ends_with('"') && text[bytes.end..].starts_with('"');
            if !text[bytes.clone()].contains(&spelling.whole) {
                text.replace_range(bytes.clone(), &format!("<part of ${name}>"));
            } else if is_quoted && bytes.len() == spelling.whole.len() {
                text.replace_range(bytes.start - 1..bytes.end + 1, &format!("env!({name:?})"));
            } else {
                text.replace_range(bytes.clone(), &format!("<${name}>"));
            }
        }
        !runs.is_empty()
    }

    /// The longest stretches of text that parts of values cover, in order.
    fn runs(&self, text: &str) -> Vec<(Range<usize>, &Spelling)> {
        let Some((searcher, owners)) = &self.parts else {
            return Vec::new();
        };
        let mut found: Vec<(Range<usize>, &Spelling)> = Vec::new();
        for part in searcher.find_overlapping_iter(text) {
            let spelling = &self.spellings[owners[part.pattern()]];
            let is_in_word = text[..part.start()].ends_with(char::is_alphanumeric)
                || text[part.end()..].starts_with(char::is_alphanumeric);
            if !(spelling.is_short && is_in_word) {
                found.push((part.range(), spelling));
            }
        }
        found.sort_by_key(|(bytes, _)| bytes.start);
        let mut runs: Vec<(Range<usize>, &Spelling)> = Vec::new();
        for (bytes, spelling) in found {
            match runs.last_mut() {
                Some((run, owner)) if bytes.start < run.end => {
                    run.end = run.end.max(bytes.end);
                    if text[run.clone()] == spelling.whole {
                        *owner = spelling;
                    }
                }
                _ => runs.push((bytes, spelling)),
            }
        }
        runs
    }
}

/// The variables whose values are long enough to be recognised in any text.
fn environment() -> impl Iterator<Item = (String, String)> {
    let all = std::env::vars_os();
    let all = all.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    all.filter(|(name, value)| is_distinctive(value) && may_be_secret(name, value))
}

/// Whether a value is long enough to be recognised in any text.
pub fn is_distinctive(value: &str) -> bool {
    value.len() >= PART
}

pub fn may_be_secret(name: &str, value: &str) -> bool {
    let is_place = Path::new(value).is_absolute() && Path::new(value).exists();
    let is_cargos = name.starts_with("CARGO_PKG_") || name.starts_with("RUSTUP_TOOLCHAIN");
    let is_switch = ["", "0", "1", "false", "true"].contains(&value);
    !(is_switch || is_place || is_cargos || name == "CARGO_CRATE_NAME")
}

fn unquoted(literal: &str) -> String {
    literal[1..literal.len() - 1].into()
}

/// Reads bytes as UTF-8, and each number as a character.
fn write_as_text(value: &Value, text: &mut String) {
    match value {
        Value::Scalar(bits) => text.extend(u32::try_from(*bits).ok().and_then(char::from_u32)),
        Value::Bytes(bytes) => *text += &String::from_utf8_lossy(bytes),
        Value::Parts(parts) => parts.iter().for_each(|part| write_as_text(part, text)),
        Value::Variant(_, record) => write_as_text(record, text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn concealed(value: &str, text: &str) -> String {
        let secrets = Secrets::default();
        secrets.add([("KEY".into(), value.into())]);
        let mut text = text.to_string();
        secrets.conceal(&mut text);
        text
    }

    #[test]
    fn a_value_is_shown_by_its_name_however_a_report_writes_it() {
        let value = "s3cr\"t-é-0123456789";
        let characters = Vec::from_iter(value.chars());
        for (text, expected) in [
            (format!("returned {value:?}"), "returned env!(\"KEY\")"),
            (format!("panicked: bad {value}!"), "panicked: bad <$KEY>!"),
            (format!("{:?}", value.as_bytes()), "[<$KEY>]"),
            (format!("{characters:?}"), "[<$KEY>]"),
            ("\"x012345678y\"".into(), "\"x<part of $KEY>y\""),
            ("\"0123456\"".into(), "\"0123456\""),
        ] {
            assert_eq!(concealed(value, &text), expected);
        }
        assert_eq!(concealed("1000", "1000, 10001"), "<$KEY>, 10001");
        assert_eq!(concealed("true", "returned true"), "returned true");
    }

    #[test]
    fn no_part_of_a_value_survives_among_other_text() {
        let value = "hunter2-\"é\"-hunter2-correct-horse";
        for seed in veq_mutation::seeds(500) {
            let text = veq_mutation::damaged_text(&[value], &["\"", "é", value], seed);
            let text = concealed(value, &text);
            for part in Vec::from_iter(value.chars()).windows(PART) {
                assert!(!text.contains(&String::from_iter(part)), "{text}");
            }
        }
    }
}
