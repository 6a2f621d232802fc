//! Reads a run of attributes: their `cfg`, and those among them that can bear on behaviour.

use super::condition::{Condition, Options};
use super::tokens::{Kind, Token, listed};

/// The attributes that cannot change what code does. A tool's name stands for all of its own.
const INERT: [&str; 22] = [
    "allow",
    "automatically_derived",
    "clippy",
    "cold",
    "crate_name",
    "crate_type",
    "deny",
    "deprecated",
    "diagnostic",
    "doc",
    "expect",
    "feature",
    "forbid",
    "inline",
    "macro_use",
    "must_use",
    "no_std",
    "non_exhaustive",
    "recursion_limit",
    "rustfmt",
    "type_length_limit",
    "warn",
];

pub struct Attributes {
    /// When the thing that they are on is compiled.
    pub condition: Condition,
    pub kept: Vec<Attribute>,
    /// How many tokens they take.
    pub length: usize,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    /// That of the `cfg_attr` around it.
    pub condition: Condition,
    /// Never empty. Each derive is an attribute of its own.
    pub tokens: Vec<Token>,
}

impl Attributes {
    /// The `#[..]` at the start of the tokens.
    pub fn outer(tokens: &[Token], absent: &Options) -> Attributes {
        Attributes::read(tokens, &["#", "["], absent)
    }

    /// The `#![..]` at the start of the tokens.
    pub fn inner(tokens: &[Token], absent: &Options) -> Attributes {
        Attributes::read(tokens, &["#", "!", "["], absent)
    }

    fn read(tokens: &[Token], form: &[&str], absent: &Options) -> Attributes {
        let mut found = Attributes {
            condition: Condition::always(),
            kept: Vec::new(),
            length: 0,
        };
        while super::tokens::starts_with(&tokens[found.length..], form) {
            found.length += form.len();
            let contents = &tokens[found.length - 1].inner;
            found.add(contents, &Condition::always(), absent);
        }
        found
    }

    fn add(&mut self, tokens: &[Token], applies: &Condition, absent: &Options) {
        let mut keep = |tokens: Vec<Token>| {
            let condition = applies.clone();
            self.kept.push(Attribute { condition, tokens });
        };
        let path = tokens
            .iter()
            .take_while(|it| it.kind == Kind::Word || it.is("::"));
        let is_test = path.last().is_some_and(|it| it.is_any(&["test", "bench"]));
        match tokens {
            _ if applies.is_never() => {}
            [] => {}
            [name, ..] if is_inert(name) => {}
            [name, group] if name.is("cfg") => {
                let condition = Condition::parse(&group.inner, absent);
                self.require(Condition::any([applies.negated(), condition]));
            }
            [name, group] if name.is("cfg_attr") => {
                let mut parts = listed(&group.inner);
                let condition = Condition::parse(parts.next().unwrap_or_default(), absent);
                let applies = applies.and(&condition);
                parts.for_each(|part| self.add(part, &applies, absent));
            }
            [name, group] if name.is("unsafe") => self.add(&group.inner, applies, absent),
            [name, group] if name.is("derive") => {
                for derive in listed(&group.inner) {
                    keep([std::slice::from_ref(name), derive].concat());
                }
            }
            _ if is_test => self.require(applies.negated()),
            _ => keep(tokens.to_vec()),
        }
    }

    fn require(&mut self, condition: Condition) {
        self.condition = self.condition.and(&condition);
    }
}

impl Attribute {
    pub fn is(&self, name: &str) -> bool {
        self.tokens[0].is(name)
    }
}

/// Whether an attribute that starts with this name cannot change what code does.
pub fn is_inert(name: &Token) -> bool {
    name.is_any(&INERT)
}
