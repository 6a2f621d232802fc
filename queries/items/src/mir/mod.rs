//! Reads the text that `rustc --emit=mir` writes: each body's name, hash and paths.
//!
//! The format is unstable, so this knows as little of it as it can. Every token goes into the hash,
//! every word may be a path, and a body with a line that cannot be read says so.

mod lexer;
mod paths;

pub use paths::{Path, Qualifier, Segment};

use crate::Digest;
use lexer::{Token, lex, unraw};
use rustc_hash::FxHashMap;

/// Stands for an impl in a body's name.
pub const IMPL: &str = "<impl>";
/// Stands for a closure or an anonymous constant.
const ANONYMOUS: &str = "{}";
/// Stands for a promoted constant. The body that uses one holds it in a local of its type.
const PROMOTED: &str = "[]";
/// Comes before the second copy of a `const fn`.
const FOR_CONSTANTS: &str = "// MIR FOR CTFE";

/// A function, a closure, a constant or a static.
#[derive(Debug, Default)]
pub struct Body<'a> {
    /// Its path from the crate root. It is empty if it cannot be read.
    pub name: Vec<&'a str>,
    /// The source position of each impl in that path.
    pub spans: Vec<&'a str>,
    /// Where it starts in the text.
    pub offset: usize,
    lines: Vec<&'a str>,
    /// The dumps of the allocations that it points to, each a heading and then rows of bytes.
    allocations: Vec<Vec<&'a str>>,
}

/// What a body is to the item that it belongs to.
pub enum Part<'a> {
    Whole,
    /// One of its closures or constants.
    Anonymous,
    /// It is, or is in, an item inside that. This is the rest of its name.
    Nested(&'a [&'a str]),
}

/// What the types in a line are used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Plain,
    /// What a closure captures, which is cloned with it.
    Captured,
    /// A value that becomes a `&dyn Debug`, as each field does in a derived impl.
    Formatted,
    /// An opaque result, a closure's, or a value that becomes a trait object. The code that gets such a
    /// value can call its type's impls without ever naming the type.
    Hidden,
}

/// Splits the text. Whatever is in no body is given to one without a name.
pub fn bodies(text: &str) -> Vec<Body<'_>> {
    let mut bodies = vec![Body::default()];
    let mut lines = text.lines();
    let mut is_second_copy = false;
    while let Some(first) = lines.next() {
        if first.is_empty() || first.starts_with("//") {
            is_second_copy |= first == FOR_CONSTANTS;
            continue;
        }
        let mut block = vec![first];
        if first.ends_with('{') {
            block.extend(lines.by_ref().take_while(|line| *line != "}"));
        }
        join_templates(text, &mut block);
        if is_allocation(first) {
            let last = bodies.len() - 1;
            bodies[last].allocations.push(block);
            continue;
        }
        let mut body = named(first).unwrap_or_default();
        let is_copy = std::mem::take(&mut is_second_copy);
        match bodies.last_mut() {
            Some(last) if is_copy && last.name == body.name => last.lines.extend(block),
            _ => {
                body.offset = first.as_ptr().addr() - text.as_ptr().addr();
                body.lines = block;
                bodies.push(body);
            }
        }
    }
    bodies.retain(|body| !body.lines.is_empty() || !body.allocations.is_empty());
    bodies
}

/// Makes one line of each `asm!`, whose template is written with its own line breaks.
fn join_templates<'a>(text: &'a str, lines: &mut Vec<&'a str>) {
    let offset = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
    lines.dedup_by(|next, line| {
        let is_open = line.trim_start().starts_with("asm!(\"") && !line.contains(", options(");
        if is_open {
            *line = &text[offset(line)..offset(next) + next.len()];
        }
        is_open
    });
}

/// Whether these parts of a name are only closures and constants without names.
pub fn is_anonymous(parts: &[&str]) -> bool {
    parts.iter().all(|it| [ANONYMOUS, PROMOTED].contains(it))
}

fn is_allocation(line: &str) -> bool {
    let heading = line.split_once(" (");
    heading.is_some_and(|(name, _)| is_numbered(name, "alloc"))
}

fn is_numbered(word: &str, prefix: &str) -> bool {
    let digits = word.strip_prefix(prefix).unwrap_or_default();
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// An empty body with the name that a heading gives.
fn named(heading: &str) -> Option<Body<'_>> {
    use Token::{Punctuation, Separator, Span, Word};
    let mut tokens = Vec::new();
    lex(heading, &mut tokens)?;
    let mut rest = match &tokens[..] {
        [Word("static"), Word("mut"), rest @ ..] => rest,
        [Word("fn" | "const" | "static"), rest @ ..] => rest,
        rest => rest,
    };
    let mut body = Body::default();
    loop {
        let (name, length) = match *rest {
            [
                Punctuation(b'<'),
                Word("impl"),
                Span(span),
                Punctuation(b'>'),
                ..,
            ] => {
                body.spans.push(span);
                (IMPL, 4)
            }
            [
                Punctuation(b'{'),
                Word(_),
                Punctuation(b'#'),
                Word(_),
                Punctuation(b'}'),
                ..,
            ] => (ANONYMOUS, 5),
            [
                Word("promoted"),
                Punctuation(b'['),
                Word(_),
                Punctuation(b']'),
                ..,
            ] => (PROMOTED, 4),
            [Word(name), ..] => (unraw(name), 1),
            _ => return None,
        };
        body.name.push(name);
        match &rest[length..] {
            [Separator, after @ ..] => rest = after,
            [Punctuation(b'(' | b':'), ..] => return Some(body),
            _ => return None,
        }
    }
}

impl<'a> Body<'a> {
    /// Whether this is `other` itself, or is declared somewhere inside it.
    pub fn is_within(&self, other: &Body) -> bool {
        self.name.starts_with(&other.name) && self.spans.starts_with(&other.spans)
    }

    /// `item` is the name of its owner.
    pub fn part_of(&self, item: &[&str]) -> Part<'_> {
        match self
            .name
            .get(item.len()..)
            .filter(|_| self.name.starts_with(item))
        {
            Some([]) => Part::Whole,
            Some(rest) if is_anonymous(rest) => Part::Anonymous,
            rest => Part::Nested(rest.unwrap_or_default()),
        }
    }

    pub fn has_shared_owners(&self) -> bool {
        let is_owner = |line: &&str| line.contains("::Rc<") || line.contains("::Arc<");
        self.lines.iter().any(is_owner)
    }

    /// Whether it has a raw pointer other than those that rustc makes to open a box or to find a length.
    pub fn has_raw_pointers(&self) -> bool {
        let has_pointer = |line: &str| {
            ["*const ", "*mut ", "NonNull<"]
                .iter()
                .any(|it| line.contains(it))
        };
        let lines = || self.lines.iter().map(|line| line.trim_start());
        let is_declaration = |line: &&str| line.starts_with("let ") || line.starts_with("fn ");
        let declared = lines()
            .filter(is_declaration)
            .filter(|line| has_pointer(line));
        let is_made_up = |line: &&str| {
            line.contains(" = &raw const (fake) ")
                || line.ends_with("(Transmute);") && line.contains("::ptr::Unique<")
        };
        declared.count() > lines().filter(is_made_up).count()
    }

    /// Shows each path to `visit`. Returns the hash, and whether every line was read.
    pub fn read(
        &self,
        hides_result: bool,
        mut visit: impl FnMut(&Path<'a>, Role),
    ) -> (Digest, bool) {
        let mut reader = Reader {
            allocations: self
                .allocations
                .iter()
                .map(|dump| allocation(dump))
                .collect(),
            is_whole: !self.name.is_empty(),
            ..Reader::default()
        };
        let unsized_locals = self.unsized_locals();
        let is_closure = self.name.last() == Some(&ANONYMOUS);
        let hides_result = hides_result || is_closure;
        for line in &self.lines {
            let is_heading = !line.starts_with(' ');
            let line = line.trim_start();
            // These tie the source's variables to locals. Only captured ones come with a type.
            let is_captured = is_closure && line.starts_with("debug ") && line.contains(':');
            if line.is_empty()
                || line.starts_with("debug ") && !is_captured
                || line.starts_with("scope ")
                || line == "}"
            {
                continue;
            }
            // The tokens say how long each local lives. rustfmt's braces only reorder these.
            if line.starts_with("StorageLive(") || line.starts_with("StorageDead(") {
                continue;
            }
            if line.starts_with("bb") && !is_heading {
                reader.text.extend_from_slice(line.as_bytes());
                continue;
            }
            if !reader.line(line) {
                continue;
            }
            let mut tokens = &reader.tokens[..];
            if is_heading {
                // Its own name is no use of its namesakes.
                let is_end = |token: &Token| matches!(token, Token::Punctuation(b'(' | b':'));
                tokens = &tokens[tokens.iter().position(is_end).unwrap_or(0)..];
            }
            let roles = declared_locals(tokens, is_heading).map(|local| match local {
                "_0" if hides_result => Role::Hidden,
                _ => unsized_locals.get(local).copied().unwrap_or(Role::Plain),
            });
            let role = if is_captured {
                Role::Captured
            } else {
                roles.fold(role_in_cast(line), Role::max)
            };
            let found = paths::paths(tokens);
            reader.is_whole &= found.is_some();
            found.iter().flatten().for_each(|path| visit(path, role));
        }
        // `alloc1 (static: NAME, size: 4, align: 4)` is all that tells which static is used.
        for dump in &self.allocations {
            let mut tokens = Vec::new();
            let found = lex(dump[0], &mut tokens).and_then(|()| paths::paths(&tokens));
            reader.is_whole &= found.is_some();
            found
                .iter()
                .flatten()
                .for_each(|path| visit(path, Role::Plain));
        }
        let mut allocations: Vec<_> = reader.allocations.into_values().collect();
        allocations.sort();
        (Digest::of(&(reader.text, allocations)), reader.is_whole)
    }

    /// The locals in each statement that makes a trait object.
    fn unsized_locals(&self) -> FxHashMap<&'a str, Role> {
        let mut locals = FxHashMap::default();
        for line in &self.lines {
            let role = role_in_cast(line);
            if role == Role::Plain {
                continue;
            }
            let words = line.split(|it: char| !it.is_alphanumeric() && it != '_');
            for local in words.filter(|word| is_numbered(word, "_")) {
                let known = locals.entry(local).or_insert(role);
                *known = role.max(*known);
            }
        }
        locals
    }
}

fn role_in_cast(line: &str) -> Role {
    if !line.contains("Unsize") || !line.contains("dyn ") {
        return Role::Plain;
    }
    match line.rsplit_once(" as &dyn ") {
        Some((_, cast))
            if cast.starts_with("std::fmt::Debug (") || cast.starts_with("core::fmt::Debug (") =>
        {
            Role::Formatted
        }
        _ => Role::Hidden,
    }
}

/// The parameters in a heading, or the local in a `let`.
fn declared_locals<'a>(
    tokens: &[Token<'a>],
    is_heading: bool,
) -> impl Iterator<Item = &'a str> + Clone {
    let declares = is_heading || tokens.first() == Some(&Token::Word("let"));
    let tokens = if declares { tokens } else { &[] };
    tokens.iter().filter_map(|token| match token {
        Token::Word(word) if is_numbered(word, "_") => Some(*word),
        _ => None,
    })
}

/// An allocation's name, and the hash of its contents. Its number changes with unrelated edits.
fn allocation<'a>(dump: &[&'a str]) -> (&'a str, Digest) {
    let name = dump[0].split(' ').next().unwrap_or_default();
    let mut heading = Vec::new();
    // A heading that cannot be read is reported when its paths are.
    let _ = lex(&dump[0][name.len()..], &mut heading);
    heading.retain(|token| !matches!(token, Token::Span(_)));
    // A pointer is drawn as `╾──alloc12<imm>──╼`, padded to the width of its bytes.
    let words = dump[1..]
        .iter()
        .flat_map(|row| row.split(|it: char| !it.is_ascii_alphanumeric()));
    let words = words.filter(|word| !word.is_empty());
    let words = words.map(|word| {
        if word.starts_with("alloc") || is_numbered(word, "a") && word.len() > 2 {
            "alloc"
        } else {
            word
        }
    });
    (name, Digest::of(&(heading, words.collect::<Vec<_>>())))
}

/// Turns a body's lines into the text that is hashed.
#[derive(Default)]
struct Reader<'a> {
    allocations: FxHashMap<&'a str, Digest>,
    /// The closures, numbered as they first appear.
    spans: FxHashMap<&'a str, usize>,
    tokens: Vec<Token<'a>>,
    text: Vec<u8>,
    is_whole: bool,
}

impl<'a> Reader<'a> {
    /// Says whether the line could be split into `tokens`.
    fn line(&mut self, line: &'a str) -> bool {
        self.tokens.clear();
        self.text.push(b'\n');
        if lex(line, &mut self.tokens).is_none() {
            self.text.extend_from_slice(line.as_bytes());
            self.is_whole = false;
            return false;
        }
        for token in &self.tokens {
            match *token {
                Token::Word(word) if is_numbered(word, "alloc") => match self.allocations.get(word)
                {
                    Some(contents) => self.text.extend_from_slice(contents.bytes()),
                    None => {
                        self.text.extend_from_slice(word.as_bytes());
                        self.is_whole = false;
                    }
                },
                Token::Word(text) | Token::Quoted(text) => {
                    self.text.extend_from_slice(text.as_bytes())
                }
                Token::Span(span) => {
                    let count = self.spans.len();
                    let number = *self.spans.entry(span).or_insert(count);
                    self.text.extend(number.to_le_bytes());
                }
                Token::Separator => self.text.extend(b"::"),
                Token::Arrow => self.text.extend(b"->"),
                Token::Punctuation(byte) => self.text.push(byte),
            }
            self.text.push(b' ');
        }
        true
    }
}
