//! A position in one line of MIR.

/// How deeply types and places may nest.
const MAX_NESTING: usize = 64;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a str,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Cursor {
            rest: text,
            depth: 0,
        }
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.rest.starts_with(text)
    }

    /// Passes the text if it comes next, and says whether it did.
    pub fn eat(&mut self, text: &str) -> bool {
        self.expect(text).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(text)?;
        Some(())
    }

    pub fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    pub fn take_while(&mut self, test: impl Fn(char) -> bool) -> Option<&'a str> {
        let length = self.rest.find(|it| !test(it)).unwrap_or(self.rest.len());
        self.take(length).filter(|taken| !taken.is_empty())
    }

    /// A name without its `r#`, a keyword or a number.
    pub fn word(&mut self) -> Option<&'a str> {
        self.eat("r#");
        self.take_while(|it| it.is_ascii_alphanumeric() || it == '_' || !it.is_ascii())
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.take_while(|it| it.is_ascii_digit())?.parse().ok()
    }

    /// A string or a character, with its quotes.
    pub fn quoted(&mut self) -> Option<&'a str> {
        let bytes = self.rest.as_bytes();
        let quote = *bytes.first()?;
        let mut at = 1;
        while *bytes.get(at)? != quote {
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        self.take(at + 1)
    }

    /// What has been passed since `start`.
    pub fn since(&self, start: Cursor<'a>) -> &'a str {
        &start.rest[..start.rest.len() - self.rest.len()]
    }

    /// Items with commas between them, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(", ") && !self.eat(",") && !self.is_at(close) {
                return None;
            }
        }
        Some(items)
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_NESTING {
            return None;
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
