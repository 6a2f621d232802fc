//! Cuts an item into segments, each with the condition under which it is compiled and can run.

use super::attributes::{Attribute, Attributes};
use super::condition::{Condition, Options};
use super::extent;
use super::files::{File, Files, included};
use super::item::{Contents, Item, ItemKind, Mention, Segment};
use super::tokens::{DEPTH_LIMIT, Kind, Name, Point, Token, closing, hash_of, starts_with};
use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// What code after which nothing runs has in it.
const JUMPS: [&str; 7] = [
    "break",
    "continue",
    "panic",
    "return",
    "todo",
    "unimplemented",
    "unreachable",
];

/// Fills in the contents of the items.
pub fn fill(items: &mut [Item], files: &mut Files, options: &Options, absent: &Options) {
    let mut conditional: HashMap<Name, BTreeSet<Condition>> = HashMap::new();
    // Macros and constants come first, as their conditions bear on their users.
    for is_first_pass in [true, false] {
        for item in items.iter_mut() {
            if matches!(item.kind, ItemKind::Macro | ItemKind::Value) != is_first_pass {
                continue;
            }
            let segmenter = Segmenter {
                files,
                file: &item.file,
                options,
                absent,
                conditional: &conditional,
                contents: Contents::default(),
                open: None,
                included_at: None,
                depth: 0,
            };
            item.contents = segmenter.item(item);
            let mut conditions = item.contents.switches.clone();
            if item.kind == ItemKind::Macro {
                let variables = item.contents.mentions.iter().filter(|it| &*it.name == "$");
                conditions.extend(variables.map(|mention| mention.condition.clone()));
            }
            conditions.retain(|condition| !condition.holds(options));
            if is_first_pass && !conditions.is_empty() {
                let known = conditional.entry(item.name.clone()).or_default();
                known.extend(conditions);
            }
        }
    }
}

struct Segmenter<'a, 'f, 'r> {
    files: &'a mut Files<'f, 'r>,
    file: &'a Path,
    options: &'a Options,
    absent: &'a Options,
    /// The inactive conditions under which a macro uses its arguments, or a constant has another value.
    conditional: &'a HashMap<Name, BTreeSet<Condition>>,
    contents: Contents,
    open: Option<(DefaultHasher, Condition, Point)>,
    /// The `include!` whose file is being read.
    included_at: Option<Point>,
    depth: usize,
}

impl Segmenter<'_, '_, '_> {
    fn item(mut self, item: &Item) -> Contents {
        if let Some(owner) = &item.owner {
            self.included_at = Some(item.start);
            self.part(&owner.header, &item.condition);
            self.included_at = None;
        }
        self.attributes(&item.attributes, &item.condition);
        let first = self.contents.segments.len();
        self.part(&item.tokens, &item.condition);
        // A derive reads the whole of its item.
        let derives = item.attributes.iter().filter(|it| it.is("derive"));
        let derives = derives.map(|derive| item.condition.and(&derive.condition));
        let readers = BTreeSet::from_iter(derives.chain(self.contents.switches.clone()));
        self.repeat(first, readers, item.start);
        self.contents.mentions.sort();
        self.contents.mentions.dedup();
        self.contents
    }

    /// Notes that the segments from `first` on also count under the inactive ones of the conditions.
    fn repeat(&mut self, first: usize, conditions: BTreeSet<Condition>, start: Point) {
        self.cut();
        let segments = self.contents.segments[first..].iter();
        let hash = hash_of(&Vec::from_iter(segments.map(|segment| segment.hash)));
        for condition in conditions {
            if !condition.holds(self.options) && !condition.is_never() {
                self.contents.segments.push(Segment {
                    hash,
                    condition,
                    start: self.included_at.unwrap_or(start),
                });
            }
        }
    }

    fn attributes(&mut self, attributes: &[Attribute], condition: &Condition) {
        for attribute in attributes {
            self.part(&attribute.tokens, &condition.and(&attribute.condition));
        }
    }

    /// Tokens that share no segment with their neighbours.
    fn part(&mut self, tokens: &[Token], condition: &Condition) {
        if !condition.is_never() {
            self.cut();
            self.walk(tokens, condition);
            self.cut();
        }
    }

    fn walk(&mut self, tokens: &[Token], condition: &Condition) {
        self.depth += 1;
        let inner = Attributes::inner(tokens, self.absent);
        let mut condition = condition.and(&inner.condition);
        self.attributes(&inner.kept, &condition);
        let has_arms = tokens.iter().any(|token| token.is("=>"));
        let mut index = inner.length;
        while index < tokens.len() {
            let rest = &tokens[index..];
            let previous = index.checked_sub(1).map(|previous| &tokens[previous]);
            index += if self.depth > DEPTH_LIMIT {
                self.token(&rest[0], previous, &condition)
            } else if starts_with(rest, &["#", "["]) {
                self.attributed(rest, has_arms, &mut condition)
            } else if let Some(length) = self.guarded(rest, &mut condition) {
                length
            } else if let [name, mark, arguments, ..] = rest
                && mark.is("!")
                && name.kind == Kind::Word
                && arguments.kind == Kind::Group
            {
                self.call(&rest[..3], previous, &condition);
                3
            } else if extent::visibility(rest) == 2 {
                2
            } else {
                self.token(&rest[0], previous, &condition)
            };
        }
        self.depth -= 1;
    }

    /// Takes the attributes at the start, and what they are on if they give it a condition.
    fn attributed(&mut self, tokens: &[Token], is_arm: bool, condition: &mut Condition) -> usize {
        let attributes = Attributes::outer(tokens, self.absent);
        let own = condition.and(&attributes.condition);
        self.attributes(&attributes.kept, &own);
        let derives = attributes.kept.iter().filter(|it| it.is("derive"));
        let derives = BTreeSet::from_iter(derives.map(|derive| own.and(&derive.condition)));
        if attributes.condition.is_always() && derives.iter().all(|it| *it == own) {
            return attributes.length;
        }
        let rest = &tokens[attributes.length..];
        let element = &rest[..extent::element(rest, is_arm)];
        let first = self.contents.segments.len();
        self.part(element, &own);
        if !derives.is_empty() {
            self.repeat(first, derives, tokens[0].start);
        }
        if !is_arm && own.holds(self.options) && jumps(element) {
            *condition = condition.and(&attributes.condition.negated());
        }
        attributes.length + element.len()
    }

    /// Takes an `if cfg!(..) { .. }` at the start, with each `else`.
    fn guarded(&mut self, tokens: &[Token], condition: &mut Condition) -> Option<usize> {
        let is_negated = starts_with(tokens, &["if", "!", "cfg", "!", "("]);
        if !is_negated && !starts_with(tokens, &["if", "cfg", "!", "("]) {
            return None;
        }
        let predicate = 3 + usize::from(is_negated);
        let mut guard = Condition::parse(&tokens[predicate].inner, self.absent);
        if is_negated {
            guard = guard.negated();
        }
        let rest = &tokens[predicate + 1..];
        let rest = &rest[..extent::block_expression(rest)];
        let length = rest.iter().position(|token| token.is("else"));
        let (then, otherwise) = rest.split_at(length.unwrap_or(rest.len()));
        let is_only_test = then.len() == 1;
        let is_conjunct = then.first()?.is("&&") && !then.iter().any(|token| token.is("||"));
        if !is_only_test && !is_conjunct {
            return None;
        }
        let denied = condition.and(&guard.negated());
        self.part(then, &condition.and(&guard));
        if is_only_test {
            self.part(otherwise, &denied);
        } else {
            self.part(otherwise, condition);
        }
        if is_only_test && guard.holds(self.options) && jumps(then) {
            *condition = denied;
        } else if is_only_test && !guard.holds(self.options) && jumps(otherwise) {
            *condition = condition.and(&guard);
        }
        Some(predicate + 1 + rest.len())
    }

    fn call(&mut self, call: &[Token], previous: Option<&Token>, condition: &Condition) {
        let name = &call[0];
        let arguments = &call[2].inner;
        if let Some(branches) = extent::branches(&name.text, arguments) {
            for (own, body) in Condition::of_branches(branches, self.absent) {
                self.part(body, &condition.and(&own));
            }
            return;
        }
        if name.is("cfg") {
            let predicate = Condition::parse(arguments, self.absent);
            self.add(&predicate, name.start, condition);
            let other = match predicate.holds(self.options) {
                true => predicate.negated(),
                false => predicate,
            };
            return self.contents.switches.push(condition.and(&other));
        }
        if name.is_any(&["include", "include_bytes", "include_str"])
            && let Some(file) = included(self.file, arguments)
        {
            return self.include(name, &file, condition);
        }
        let conditions = self.conditional.get(&name.text);
        let conditions = conditions.filter(|_| condition.holds(self.options));
        if conditions.is_some() {
            self.cut();
        }
        let first = self.contents.segments.len();
        self.word(name, previous, condition);
        self.token(&call[1], None, condition);
        self.token(&call[2], None, condition);
        if let Some(conditions) = conditions {
            let conditions = conditions.iter().map(|own| condition.and(own));
            self.repeat(first, conditions.collect(), name.start);
        }
    }

    /// A file counts by its contents, and not by its name.
    fn include(&mut self, name: &Token, file: &Path, condition: &Condition) {
        self.add(&name.text, name.start, condition);
        if name.is("include")
            && self.included_at.is_none()
            && let Some(File::Tokens(tokens)) = self.files.rust(file)
        {
            self.included_at = Some(name.start);
            self.part(&tokens, condition);
            self.included_at = None;
            return;
        }
        let hash = self.files.hash(file);
        self.add(&hash, name.start, condition);
    }

    fn token(&mut self, token: &Token, previous: Option<&Token>, condition: &Condition) -> usize {
        match token.kind {
            Kind::Word => {
                self.word(token, previous, condition);
                if let Some(conditions) = self.conditional.get(&token.text)
                    && token.text.starts_with(char::is_uppercase)
                {
                    let conditions = conditions.iter().map(|own| condition.and(own));
                    self.contents.switches.extend(conditions);
                }
            }
            Kind::Mark if token.is(",") => self.cut(),
            Kind::Mark if token.is("$") => self.word(token, previous, condition),
            Kind::Mark | Kind::Literal => {
                self.add(&token.text, token.start, condition);
                self.mention_captured(token, condition);
            }
            Kind::Group => {
                self.add(&token.text, token.start, condition);
                if token.is("{") {
                    self.cut();
                }
                self.walk(&token.inner, condition);
                if token.is("{") {
                    self.cut();
                }
                self.add(&closing(token), token.end, condition);
            }
        }
        if token.is_any(&[";", "{"]) {
            self.cut();
        }
        1
    }

    fn word(&mut self, word: &Token, previous: Option<&Token>, condition: &Condition) {
        self.add(&word.text, word.start, condition);
        self.contents.mentions.push(Mention {
            name: word.name(),
            condition: condition.clone(),
            is_in_scope: previous.is_none_or(|previous| !previous.is_any(&[".", "::", "fn"])),
        });
    }

    /// The names in a format string.
    fn mention_captured(&mut self, literal: &Token, condition: &Condition) {
        for rest in literal.text.split('{').skip(1) {
            let mut words = rest.split(|it: char| !it.is_alphanumeric() && it != '_');
            self.contents.mentions.push(Mention {
                name: words.next().unwrap_or_default().into(),
                condition: condition.clone(),
                is_in_scope: true,
            });
        }
    }

    fn add(&mut self, value: &impl Hash, start: Point, condition: &Condition) {
        if self.open.as_ref().is_some_and(|open| open.1 != *condition) {
            self.cut();
        }
        let start = self.included_at.unwrap_or(start);
        let new = || (DefaultHasher::new(), condition.clone(), start);
        value.hash(&mut self.open.get_or_insert_with(new).0);
    }

    fn cut(&mut self) {
        if let Some((hasher, condition, start)) = self.open.take()
            && !condition.is_never()
        {
            self.contents.segments.push(Segment {
                hash: hasher.finish(),
                condition,
                start,
            });
        }
    }
}

/// Whether a statement, or the block that it is, may never reach its end.
fn jumps(statement: &[Token]) -> bool {
    let inner = match statement {
        [block] => &block.inner[..],
        [word, block] if word.is_any(&["else", "unsafe"]) => &block.inner[..],
        _ => &[],
    };
    let mut tokens = statement.iter().take(1).chain(inner);
    tokens.any(|token| token.is_any(&JUMPS))
}
