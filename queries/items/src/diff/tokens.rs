//! Token trees as plain data. They need no valid syntax, so they serve for macros, for Verus and for
//! code that the compiler never parses.

use proc_macro2::{Delimiter, LineColumn, Spacing, TokenStream, TokenTree};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

/// The deepest nesting of brackets, which bounds every recursion over tokens.
pub const DEPTH_LIMIT: usize = 256;
const STACK_SIZE: usize = 16 << 20;

/// The operators that are kept as one token. The spacing of any other marks is only formatting.
const OPERATORS: [&str; 8] = ["=>", "->", "::", "&&", "||", "==", "!=", "<="];

/// The words after which an operand starts.
const PREFIX_WORDS: [&str; 17] = [
    "as", "async", "break", "const", "dyn", "else", "for", "if", "impl", "in", "let", "match",
    "move", "mut", "return", "while", "yield",
];

pub type Name = Arc<str>;

/// A line and a column, both counted from 1.
pub type Point = (usize, usize);

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// For a group, its opening bracket.
    pub text: Name,
    pub inner: Arc<[Token]>,
    pub start: Point,
    pub end: Point,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Literal,
    Mark,
    Group,
}

/// `None` if the bytes are not Rust's tokens, or are nested too deeply.
pub fn lex(bytes: &[u8]) -> Option<Arc<[Token]>> {
    let text = str::from_utf8(bytes).ok()?;
    let mut text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if text.starts_with("#!/") {
        text.insert_str(0, "//");
    }
    let work = || converted(text.parse().ok()?, 0);
    // proc-macro2's table of spans only ever grows, until its thread ends.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
        thread.spawn_scoped(scope, work).ok()?.join().ok()?
    })
}

fn converted(stream: TokenStream, depth: usize) -> Option<Arc<[Token]>> {
    if depth > DEPTH_LIMIT {
        return None;
    }
    let point = |place: LineColumn| (place.line, place.column + 1);
    let mut tokens: Vec<Token> = Vec::new();
    let mut joint = None;
    for tree in stream {
        let start = point(tree.span().start());
        let earlier = joint.take();
        let token = match tree {
            TokenTree::Ident(word) => Token::new(Kind::Word, &word.to_string(), start),
            TokenTree::Literal(literal) => Token::new(Kind::Literal, &literal.to_string(), start),
            TokenTree::Punct(mark) => {
                let both = String::from_iter(earlier.into_iter().chain([mark.as_char()]));
                if let Some(last) = tokens.last_mut()
                    && OPERATORS.contains(&both.as_str())
                {
                    last.text = both.into();
                    continue;
                }
                if mark.spacing() == Spacing::Joint {
                    joint = Some(mark.as_char());
                }
                Token::new(Kind::Mark, &mark.to_string(), start)
            }
            TokenTree::Group(group) => {
                let bracket = match group.delimiter() {
                    Delimiter::Brace => "{",
                    Delimiter::Bracket => "[",
                    Delimiter::Parenthesis | Delimiter::None => "(",
                };
                let end = point(group.span().end());
                // The stream is copied unless nothing else holds it.
                let stream = group.stream();
                drop(group);
                Token {
                    inner: converted(stream, depth + 1)?,
                    end,
                    ..Token::new(Kind::Group, bracket, start)
                }
            }
        };
        tokens.push(token);
    }
    Some(tokens.into())
}

impl Token {
    pub fn new(kind: Kind, text: &str, start: Point) -> Token {
        Token {
            kind,
            text: text.into(),
            inner: Arc::default(),
            start,
            end: start,
        }
    }

    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    /// A word without its `r#`.
    pub fn name(&self) -> Name {
        match self.text.strip_prefix("r#") {
            Some(plain) if self.kind == Kind::Word => plain.into(),
            _ => self.text.clone(),
        }
    }

    /// The value of a string literal.
    pub fn string(&self) -> Option<String> {
        if self.kind != Kind::Literal {
            return None;
        }
        if let Some(raw) = self.text.strip_prefix('r') {
            let quoted = raw.trim_matches('#');
            return Some(quoted.strip_prefix('"')?.strip_suffix('"')?.into());
        }
        let inner = self.text.strip_prefix('"')?.strip_suffix('"')?;
        Some(inner.replace("\\\"", "\"").replace("\\\\", "\\"))
    }

    /// Whether a bracket after it makes a call, and a `|` after it is an operator.
    pub fn ends_operand(&self) -> bool {
        match self.kind {
            Kind::Word => !self.is_any(&PREFIX_WORDS),
            Kind::Mark => self.is_any(&["?", ">"]),
            Kind::Literal | Kind::Group => true,
        }
    }
}

/// Whether the tokens start with these texts.
pub fn starts_with(tokens: &[Token], texts: &[&str]) -> bool {
    let mut pairs = tokens.iter().zip(texts);
    tokens.len() >= texts.len() && pairs.all(|(token, text)| token.is(text))
}

/// The parts between commas, less any that is empty.
pub fn listed(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    let parts = tokens.split(|token| token.is(","));
    parts.filter(|part| !part.is_empty())
}

/// Calls `visit` on the tokens, and on the contents of each group among them.
pub fn each_level<'a>(tokens: &'a [Token], visit: &mut impl FnMut(&'a [Token])) {
    visit(tokens);
    for token in tokens.iter().filter(|token| token.kind == Kind::Group) {
        each_level(&token.inner, visit);
    }
}

/// The tokens with no spaces between them.
pub fn spelled(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        text += &token.text;
        if token.kind == Kind::Group {
            text += &spelled(&token.inner);
            text += closing(token);
        }
    }
    text
}

pub fn closing(group: &Token) -> &'static str {
    match &*group.text {
        "{" => "}",
        "[" => "]",
        _ => ")",
    }
}

pub fn hash_of(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
