//! Turns the tokens of one item into its parsed form.

mod attributes;
mod body;
mod constants;
mod instructions;
mod items;
mod types;

pub(crate) use body::function;
pub(crate) use items::{alias_target, global, signature};

use crate::lexer::{Kind, Token, decode, number};
use crate::{Error, MAX_NESTING, Module};

pub(crate) type Parsed<T> = Result<T, Fault>;

/// An error whose line has not been counted yet, as most are never shown.
#[derive(Debug)]
pub(crate) struct Fault {
    address: usize,
    cause: String,
}

impl Fault {
    /// `place` is a part of the module's text.
    pub fn new(place: &[u8], cause: impl Into<String>) -> Fault {
        Fault {
            address: place.as_ptr().addr(),
            cause: cause.into(),
        }
    }

    pub fn locate(self, file: &str, text: &[u8]) -> Error {
        let before = text.get(..self.address.wrapping_sub(text.as_ptr().addr()));
        let line = memchr::memchr_iter(b'\n', before.unwrap_or_default()).count() + 1;
        Error::Syntax {
            file: file.into(),
            line,
            cause: self.cause,
        }
    }
}

/// A position in the tokens of one statement.
struct Cursor<'t, 'a> {
    module: &'a Module,
    rest: &'t [Token<'a>],
    /// Where an error at the end of the tokens is reported.
    last: &'a [u8],
    depth: usize,
}

impl<'t, 'a> Cursor<'t, 'a> {
    fn new(module: &'a Module, tokens: &'t [Token<'a>]) -> Self {
        Cursor {
            module,
            rest: tokens,
            last: tokens.last().map_or(b"", |t| t.text),
            depth: 0,
        }
    }

    fn peek(&self) -> Token<'a> {
        self.rest.first().copied().unwrap_or(Token {
            kind: Kind::Newline,
            text: self.last,
        })
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.rest = self.rest.get(1..).unwrap_or_default();
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().is(text);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    /// Takes a token of some kind if `read` accepts its text.
    fn take<T>(
        &mut self,
        kind: Kind,
        what: &str,
        read: impl FnOnce(&'a [u8]) -> Option<T>,
    ) -> Parsed<T> {
        let token = self.peek();
        let value = if token.kind == kind {
            read(token.text)
        } else {
            None
        };
        let value = value.ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(value)
    }

    fn number<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        self.take(Kind::Word, "a number", number)
    }

    fn string(&mut self) -> Parsed<Box<str>> {
        self.take(Kind::String, "a string", |text| Some(decode(text).into()))
    }

    /// Reads items separated by commas, and the bracket that closes them.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let value = inside(self)?;
        self.expect(")")?;
        Ok(value)
    }

    /// Skips one token, or all that an opening bracket encloses.
    fn skip(&mut self) {
        let mut depth = self.advance().nesting();
        while depth > 0 && !self.rest.is_empty() {
            depth += self.advance().nesting();
        }
    }

    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.fault(format!("nested more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let value = inside(self);
        self.depth -= 1;
        value
    }

    fn expected(&self, what: &str) -> Fault {
        match self.rest.first() {
            Some(token) => self.fault(format!(
                "expected {what}, found `{:.40}`",
                decode(token.text)
            )),
            None => self.fault(format!("expected {what} before the end of the line")),
        }
    }

    fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::new(self.peek().text, cause)
    }
}
