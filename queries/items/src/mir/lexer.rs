//! Splits a line of MIR into tokens, and drops the source positions in it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token<'a> {
    /// A name, a keyword or a number. A name keeps its `r#`, which tells it from a keyword.
    Word(&'a str),
    /// A string, a character or a lifetime.
    Quoted(&'a str),
    /// The source position that names an impl or an async block, or the path that names a closure.
    Span(&'a str),
    /// `::`
    Separator,
    /// `->` or `=>`
    Arrow,
    Punctuation(u8),
}

/// Appends the line's tokens. `None` means that it cannot be read.
pub fn lex<'a>(line: &'a str, tokens: &mut Vec<Token<'a>>) -> Option<()> {
    let bytes = line.as_bytes();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let rest = line.get(at..)?;
        let (token, length) = match (byte, bytes.get(at + 1)) {
            (b' ', _) => {
                at += 1;
                continue;
            }
            (b':', Some(b':')) => (Token::Separator, 2),
            (b'-' | b'=', Some(b'>')) => (Token::Arrow, 2),
            (b'"', _) => quoted(rest, string_length(rest)?)?,
            (b'\'', _) => quoted(rest, character_length(rest)?)?,
            (b'@', _) if tokens.last() == Some(&Token::Word("closure")) => closure(rest)?,
            (b'@', _) => span(rest)?,
            (b'a', _) if rest.starts_with("at ") && tokens.ends_with(&IMPL) => span(rest)?,
            (b'r', Some(b'#')) => {
                let length = 2 + word_length(&rest[2..]);
                (Token::Word(&rest[..length]), length)
            }
            _ if is_in_word(byte) => {
                let length = word_length(rest);
                (Token::Word(&rest[..length]), length)
            }
            _ => (Token::Punctuation(byte), 1),
        };
        tokens.push(token);
        at += length;
    }
    Some(())
}

pub fn unraw(word: &str) -> &str {
    word.strip_prefix("r#").unwrap_or(word)
}

const IMPL: [Token; 2] = [Token::Punctuation(b'<'), Token::Word("impl")];

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn word_length(text: &str) -> usize {
    let end = text.bytes().position(|byte| !is_in_word(byte));
    end.unwrap_or(text.len())
}

fn quoted(text: &str, length: usize) -> Option<(Token<'_>, usize)> {
    Some((Token::Quoted(text.get(..length)?), length))
}

fn string_length(text: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        match text.as_bytes().get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// The length of a character literal, or else of a lifetime.
fn character_length(text: &str) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    match (characters.next()?, characters.next()) {
        ((_, '\\'), Some((at, escaped))) => {
            let rest = at + escaped.len_utf8();
            Some(rest + text[rest..].find('\'')? + 1)
        }
        (_, Some((at, '\''))) => Some(at + 1),
        _ => Some(1 + word_length(&text[1..])),
    }
}

/// All up to the brace that ends a closure's type.
fn closure(text: &str) -> Option<(Token<'_>, usize)> {
    let mut depth = 1;
    let length = text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })?;
    Some((Token::Span(&text[..length]), length))
}

/// A file's name up to its `:1:2: 3:4`, and the number of any macro expansion after that.
fn span(text: &str) -> Option<(Token<'_>, usize)> {
    let after_number = |text: &'_ str, prefix: &str| -> Option<usize> {
        let digits = text.strip_prefix(prefix)?.bytes();
        let count = digits.take_while(u8::is_ascii_digit).count();
        (count > 0).then_some(prefix.len() + count)
    };
    let mut length = text.match_indices(':').find_map(|(start, _)| {
        let mut prefixes = [":", ":", ": ", ":"].into_iter();
        prefixes.try_fold(start, |at, prefix| {
            Some(at + after_number(&text[at..], prefix)?)
        })
    })?;
    if let Some(expansion) = after_number(&text[length..], " (#")
        && text[length + expansion..].starts_with(')')
    {
        length += expansion + 1;
    }
    Some((Token::Span(&text[..length]), length))
}
