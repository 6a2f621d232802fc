//! Reads `grammar.txt`, and matches its patterns against types. A type is its Rust text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| parse(include_str!("grammar.txt")));

pub const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
pub const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];

#[derive(Default)]
pub struct Rule {
    pub result: &'static str,
    pub weight: usize,
    pub holes: Vec<Hole>,
    pub code: &'static str,
    pub edits: Vec<&'static str>,
    pub rewrites: Vec<&'static str>,
}

pub struct Hole {
    pub name: &'static str,
    pub pattern: &'static str,
    /// The names that the rule brings into scope, with the patterns of their types.
    pub bound: Vec<(&'static str, &'static str)>,
    /// Whether the variables around the rule are out of scope.
    pub is_closed: bool,
}

/// What each type variable stands for.
#[derive(Clone, Default)]
pub struct Bindings(pub BTreeMap<char, String>);

impl Bindings {
    /// Binds the pattern's variable, if that makes it the type.
    pub fn unify(&mut self, pattern: &str, ty: &str) -> bool {
        let pattern = self.apply(pattern);
        let Some((at, variable)) = variables(&pattern).next() else {
            return pattern == ty;
        };
        let inner = ty.strip_prefix(&pattern[..at]);
        let inner = inner.and_then(|rest| rest.strip_suffix(&pattern[at + 1..]));
        let inner = inner.filter(|inner| match variable {
            'N' => UNSIGNED.contains(inner),
            'S' => SIGNED.contains(inner),
            'T' | 'U' => is_integer(inner),
            _ => {
                inner.starts_with(['(', '['])
                    || inner.starts_with(char::is_alphabetic) && !is_special(inner)
            }
        });
        self.0.extend(inner.map(|inner| (variable, inner.into())));
        inner.is_some()
    }

    pub fn apply(&self, text: &str) -> String {
        let mut applied = text.to_string();
        for (at, variable) in variables(text).rev() {
            if let Some(ty) = self.0.get(&variable) {
                applied.replace_range(at..=at, ty);
            }
        }
        applied
    }
}

pub fn is_integer(ty: &str) -> bool {
    UNSIGNED.contains(&ty) || SIGNED.contains(&ty)
}

/// The capital letters that stand alone, with their positions.
pub fn variables(text: &str) -> impl DoubleEndedIterator<Item = (usize, char)> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    text.char_indices().filter(move |&(at, c)| {
        c.is_ascii_uppercase()
            && !text[..at].ends_with(is_word)
            && !text[at + 1..].starts_with(is_word)
    })
}

fn is_special(result: &str) -> bool {
    ["statement", "jump", "long"].contains(&result) || result.starts_with("Vec")
}

fn parse(text: &'static str) -> Vec<Rule> {
    let mut rules: Vec<Rule> = Vec::new();
    for line in text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("//"))
    {
        match (line.split_at(4), rules.last_mut()) {
            (("  = ", code), Some(rule)) => rule.code = code,
            (("  ! ", code), Some(rule)) => rule.edits.push(code),
            (("  ~ ", code), Some(rule)) => rule.rewrites.push(code),
            _ => rules.push(parse_head(line)),
        }
    }
    rules
}

fn parse_head(line: &'static str) -> Rule {
    // The semicolon of an array type is followed by its length.
    let starts = line.match_indices("; ").map(|(at, _)| at);
    let mut ends: Vec<usize> = starts
        .filter(|at| line[at + 3..].starts_with(':'))
        .collect();
    ends.push(line.len());
    let (result, weight) = line[..ends[0]].rsplit_once(' ').unwrap();
    let hole = |range: &[usize]| {
        let text = &line[range[0] + 2..range[1]];
        let (hole, bound) = text.split_once(" |").unwrap_or((text, ""));
        let (name, pattern) = hole.split_once(": ").unwrap();
        let names = bound.trim_start_matches(['|', ' ']).split(", ");
        Hole {
            name,
            pattern,
            bound: names.filter_map(|name| name.split_once(": ")).collect(),
            is_closed: bound.starts_with('|'),
        }
    };
    Rule {
        result,
        weight: weight.parse().unwrap(),
        holes: ends.windows(2).map(hole).collect(),
        ..Rule::default()
    }
}
