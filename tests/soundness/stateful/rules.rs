//! Reads `rules.txt`, whose first lines give its format.

use std::sync::LazyLock;

pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| parse(include_str!("rules.txt")));

#[derive(Default)]
pub struct Rule {
    pub topic: &'static str,
    pub sort: &'static str,
    pub code: &'static str,
    pub edits: Vec<&'static str>,
    pub rewrites: Vec<&'static str>,
}

impl Rule {
    pub fn forms(&self) -> impl Iterator<Item = &'static str> {
        let changed = self.edits.iter().chain(&self.rewrites);
        changed.copied().chain([self.code])
    }

    /// Whether it can fill an `@` hole.
    pub fn fits_in_borrow(&self) -> bool {
        let mut words = self.forms().flat_map(|it| it.split(|c| !is_word(c)));
        !words.any(|word| ["s", "g", "field", "return"].contains(&word))
            && !self.forms().any(|form| form.contains('«'))
    }

    pub fn is_leaf(&self) -> bool {
        let mut holes = self.forms().flat_map(holes);
        !holes.any(|(_, hole)| ["statement", "value"].contains(&sort_of(hole)))
    }
}

/// Each hole, such as `$value2`, with its position.
pub fn holes(code: &str) -> impl DoubleEndedIterator<Item = (usize, &str)> {
    code.match_indices(['$', '@']).map(|(at, _)| {
        let name = code[at + 1..].split(|c| !is_word(c)).next().unwrap();
        (at, &code[at..=at + name.len()])
    })
}

pub fn sort_of(hole: &str) -> &str {
    hole[1..].trim_end_matches(char::is_numeric)
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn parse(text: &'static str) -> Vec<Rule> {
    let mut rules: Vec<Rule> = Vec::new();
    let mut topic = "";
    for line in text.lines() {
        match line.trim_start().split_once(' ') {
            None | Some(("//", _)) => {}
            Some(("##", name)) => topic = name,
            Some(("!", code)) => rules.last_mut().unwrap().edits.push(code),
            Some(("~", code)) => rules.last_mut().unwrap().rewrites.push(code),
            Some((sort, code)) => rules.push(Rule {
                topic,
                sort: sort.trim_end_matches(':'),
                code,
                ..Rule::default()
            }),
        }
    }
    rules
}
