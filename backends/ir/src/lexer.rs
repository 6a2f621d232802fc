//! Splits text into tokens, and a function into statements.

use std::borrow::Cow;

use memchr::memchr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A keyword, number or label.
    Word,
    /// `%name`: a value, block or type.
    Local,
    /// `@name`
    Global,
    /// `!name` or `!7`, and with empty text the `!` of `!{` or `!"`.
    Metadata,
    /// `#7`, or the start of a debug record.
    Group,
    String,
    Punctuation,
    Newline,
}

/// A token, whose text lacks its sigil and quotes but keeps its escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
}

impl Token<'_> {
    /// Whether it is this keyword or punctuation.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Punctuation) && self.text == text.as_bytes()
    }

    /// 1 for an opening bracket, -1 for a closing one, and otherwise 0.
    pub fn nesting(&self) -> isize {
        match (self.kind, self.text) {
            (Kind::Punctuation, b"(" | b"[" | b"{" | b"<") => 1,
            (Kind::Punctuation, b")" | b"]" | b"}" | b">") => -1,
            _ => 0,
        }
    }
}

/// Yields the tokens of any bytes, without comments.
#[derive(Clone)]
pub(crate) struct Lexer<'a>(pub &'a [u8]);

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let first = *self.0.first()?;
            let (kind, text) = match first {
                b' ' | b'\t' | b'\r' => {
                    self.take(1);
                    continue;
                }
                b';' => {
                    self.take(memchr(b'\n', self.0).unwrap_or(self.0.len()));
                    continue;
                }
                b'\n' => (Kind::Newline, self.take(1)),
                b'"' => (Kind::String, self.string()),
                b'%' | b'@' => {
                    self.take(1);
                    let name = if self.0.starts_with(b"\"") {
                        self.string()
                    } else {
                        self.word()
                    };
                    (
                        if first == b'%' {
                            Kind::Local
                        } else {
                            Kind::Global
                        },
                        name,
                    )
                }
                b'!' | b'#' => {
                    self.take(1);
                    (
                        if first == b'!' {
                            Kind::Metadata
                        } else {
                            Kind::Group
                        },
                        self.word(),
                    )
                }
                _ if IN_WORD[usize::from(first)] => (Kind::Word, self.word()),
                _ => (Kind::Punctuation, self.take(1)),
            };
            return Some(Token { kind, text });
        }
    }
}

impl<'a> Lexer<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(count.min(self.0.len()));
        self.0 = rest;
        taken
    }

    fn word(&mut self) -> &'a [u8] {
        let end = self.0.iter().position(|&byte| !IN_WORD[usize::from(byte)]);
        self.take(end.unwrap_or(self.0.len()))
    }

    /// LLVM writes a quote inside a string as `\22`, so the next quote ends it.
    fn string(&mut self) -> &'a [u8] {
        self.take(1);
        let text = self.take(memchr(b'"', self.0).unwrap_or(self.0.len()));
        self.take(1);
        text
    }
}

static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-' | b'+');
        byte += 1;
    }
    table
};

/// A label or an instruction.
#[derive(Clone, Copy)]
pub(crate) enum Statement<'t, 'a> {
    Label(&'a [u8]),
    Instruction {
        result: Option<&'a [u8]>,
        tokens: &'t [Token<'a>],
    },
}

/// The tokens of a symbol's text: a header line, and for a function its statements.
pub(crate) struct Item<'a> {
    tokens: Vec<Token<'a>>,
    /// Where the header and each statement end.
    ends: Vec<usize>,
}

impl<'a> Item<'a> {
    pub fn new(text: &'a [u8]) -> Item<'a> {
        let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 6);
        let mut ends = Vec::new();
        let (mut line_start, mut depth) = (0, 0);
        for token in Lexer(text).chain([Token {
            kind: Kind::Newline,
            text: b"",
        }]) {
            if token.kind != Kind::Newline {
                depth += token.nesting();
                tokens.push(token);
                continue;
            }
            match &tokens[line_start..] {
                // The brace that opens the body does not continue the header.
                _ if ends.is_empty() => depth = 0,
                [] => continue,
                [record, ..] if record.kind == Kind::Group => {
                    tokens.truncate(line_start);
                    continue;
                }
                [call, void, callee, ..]
                    if call.is("call") && void.is("void") && is_counter(callee) =>
                {
                    tokens.truncate(line_start);
                    continue;
                }
                [_, colon] if colon.is(":") => {}
                [first, ..]
                    if ["to", "cleanup", "catch", "filter"]
                        .iter()
                        .any(|w| first.is(w)) =>
                {
                    ends.truncate(ends.len().max(2) - 1);
                }
                _ => {}
            }
            line_start = tokens.len();
            if depth <= 0 {
                depth = 0;
                ends.push(line_start);
            }
        }
        if ends.last() != Some(&tokens.len()) {
            ends.push(tokens.len());
        }
        Item { tokens, ends }
    }

    pub fn header(&self) -> &[Token<'a>] {
        &self.tokens[..self.ends[0]]
    }

    pub fn statements(&self) -> impl Iterator<Item = Statement<'_, 'a>> {
        self.ends
            .windows(2)
            .map(|ends| match &self.tokens[ends[0]..ends[1]] {
                [label, colon] if colon.is(":") => Statement::Label(label.text),
                [name, equals, tokens @ ..] if name.kind == Kind::Local && equals.is("=") => {
                    Statement::Instruction {
                        result: Some(name.text),
                        tokens,
                    }
                }
                tokens => Statement::Instruction {
                    result: None,
                    tokens,
                },
            })
    }
}

/// Whether this is the hook with which each block counts itself when the code is run natively. It
/// does nothing that the program can see, so its calls are read as if they were not there.
fn is_counter(callee: &Token) -> bool {
    callee.kind == Kind::Global && callee.text == b"__sanitizer_cov_trace_pc"
}

/// Replaces each `\XX` and `\\` by its byte.
pub(crate) fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', text).is_none() {
        return Cow::Borrowed(text);
    }
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(&first) = rest.first() {
        let (byte, length) = match rest {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match digit(high).zip(digit(low)) {
                Some((high, low)) => ((high * 16 + low) as u8, 3),
                None => (first, 1),
            },
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Cow::Owned(bytes)
}

/// The text of a name or string.
pub(crate) fn decode(text: &[u8]) -> Cow<'_, str> {
    match unescape(text) {
        Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
        Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
    }
}

pub(crate) fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}
