//! Tells from tokens alone where an item, statement, field or arm ends. In doubt it takes more.

use super::tokens::{Kind, Token};

const QUALIFIERS: [&str; 6] = ["async", "auto", "default", "safe", "unsafe", "extern"];
const ITEMS_WITH_BRACES: [&str; 7] = ["enum", "fn", "impl", "mod", "struct", "trait", "union"];
const ITEMS_WITHOUT_BRACES: [&str; 5] = ["const", "crate", "static", "type", "use"];
const BLOCK_STARTS: [&str; 8] = ["{", "'", "for", "if", "loop", "match", "unsafe", "while"];

/// The number of tokens in the `pub` or `pub(..)` at the start.
pub fn visibility(tokens: &[Token]) -> usize {
    let is_scope = |group: &Token| {
        let first = group.inner.first();
        group.is("(") && first.is_some_and(|it| it.is_any(&["crate", "in", "self", "super"]))
    };
    match tokens {
        [word, group, ..] if word.is("pub") && is_scope(group) => 2,
        [word, ..] if word.is("pub") => 1,
        _ => 0,
    }
}

/// The index of the token that says what kind of item this is, such as `fn`.
pub fn keyword(tokens: &[Token]) -> usize {
    let mut index = visibility(tokens);
    while let [token, next, ..] = &tokens[index..] {
        let is_qualifier = token.is_any(&QUALIFIERS) && !next.is_any(&["!", "::", ":"])
            || token.kind == Kind::Literal
            || token.is("const") && (next.is("fn") || next.is_any(&QUALIFIERS));
        if !is_qualifier {
            break;
        }
        index += 1;
    }
    index
}

/// The index of the `!` of the macro call at the start.
pub fn macro_mark(tokens: &[Token]) -> Option<usize> {
    let is_in_path = |token: &Token| token.kind == Kind::Word || token.is_any(&["::", "$"]);
    let index = tokens.iter().position(|token| !is_in_path(token))?;
    (index > 0 && tokens[index].is("!")).then_some(index)
}

/// The number of tokens in the item at the start, which has no attributes.
pub fn item(tokens: &[Token]) -> usize {
    let keyword = tokens.get(keyword(tokens));
    let has_braces = keyword.is_some_and(|word| !word.is_any(&ITEMS_WITHOUT_BRACES));
    through(tokens, |token, next| {
        let is_argument = next.is_some_and(|next| next.is_any(&[">", ","]));
        token.is(";") || has_braces && token.is("{") && !is_argument
    })
}

/// The number of tokens that an attribute before them applies to, with any comma after them.
pub fn element(tokens: &[Token], is_arm: bool) -> usize {
    if is_arm {
        let pattern = through(tokens, |token, _| token.is("=>"));
        return pattern + expression(&tokens[pattern..]);
    }
    let is_item = match &tokens[keyword(tokens)..] {
        [word, next, ..] if !next.is_any(&[":", "::"]) => {
            word.is_any(&ITEMS_WITH_BRACES) || word.is_any(&ITEMS_WITHOUT_BRACES)
        }
        _ => false,
    };
    match tokens.first() {
        Some(first) if first.is("let") => through(tokens, |token, _| token.is(";")),
        _ if is_item => item(tokens),
        _ => expression(tokens),
    }
}

/// The number of tokens in the `if` at the start, with each `else`.
pub fn block_expression(tokens: &[Token]) -> usize {
    through(tokens, |token, next| {
        let continuations = ["else", ".", "?", "=", "in", "{"];
        token.is(";") || token.is("{") && next.is_none_or(|next| !next.is_any(&continuations))
    })
}

fn expression(tokens: &[Token]) -> usize {
    let is_braced_call = macro_mark(tokens)
        .and_then(|mark| tokens.get(mark + 1))
        .is_some_and(|arguments| arguments.is("{"));
    let first = tokens.get(keyword(tokens));
    if is_braced_call || first.is_some_and(|first| first.is_any(&BLOCK_STARTS)) {
        let length = block_expression(tokens);
        return length + usize::from(tokens.get(length).is_some_and(|next| next.is(",")));
    }
    // Generic arguments and a closure's parameters hold commas without brackets.
    let mut angles = 0usize;
    let mut in_parameters = false;
    let mut previous: Option<&Token> = None;
    for (index, token) in tokens.iter().enumerate() {
        let follows_type = previous.is_none_or(|previous| {
            previous.kind == Kind::Mark || previous.text.starts_with(char::is_uppercase)
        });
        match &*token.text {
            "<" if follows_type && previous.is_none_or(|it| !it.is("<") || angles > 0) => {
                angles += 1
            }
            ">" => angles = angles.saturating_sub(1),
            "|" => in_parameters = !in_parameters && previous.is_none_or(|it| !it.ends_operand()),
            "," if angles == 0 && !in_parameters => return index + 1,
            ";" => return index + 1,
            _ => {}
        }
        previous = Some(token);
    }
    tokens.len()
}

/// The number of tokens up to and with the first that `is_last`, given the one after it.
fn through(tokens: &[Token], is_last: impl Fn(&Token, Option<&Token>) -> bool) -> usize {
    let mut indices = 0..tokens.len();
    let last = indices.find(|&index| is_last(&tokens[index], tokens.get(index + 1)));
    last.map_or(tokens.len(), |index| index + 1)
}

/// The branches of a `cfg_if!` or a `cfg_select!`: each one's predicate, if it has one, and its body.
pub fn branches<'a>(name: &str, tokens: &'a [Token]) -> Option<Vec<(&'a [Token], &'a [Token])>> {
    let mut found = Vec::new();
    let mut rest = tokens;
    while !rest.is_empty() {
        let length = match name {
            "cfg_if" => cfg_if_branch(rest, &mut found)?,
            "cfg_select" | "cfg_match" => cfg_select_branch(rest, &mut found)?,
            _ => return None,
        };
        rest = &rest[length..];
    }
    (!found.is_empty()).then_some(found)
}

type Branches<'a> = Vec<(&'a [Token], &'a [Token])>;

fn cfg_if_branch<'a>(tokens: &'a [Token], found: &mut Branches<'a>) -> Option<usize> {
    let start = usize::from(tokens[0].is("else"));
    match &tokens[start..] {
        [body] if body.is("{") => {
            found.push((&[], &body.inner));
            Some(start + 1)
        }
        [word, _, attribute, body, ..] if word.is("if") && body.is("{") => {
            found.push((&attribute.inner.get(1)?.inner, &body.inner));
            Some(start + 4)
        }
        _ => None,
    }
}

fn cfg_select_branch<'a>(tokens: &'a [Token], found: &mut Branches<'a>) -> Option<usize> {
    let arrow = tokens.iter().position(|token| token.is("=>"))?;
    let predicate = match &tokens[..arrow] {
        [wildcard] if wildcard.is("_") => &[],
        predicate => predicate,
    };
    let rest = &tokens[arrow + 1..];
    let length = expression(rest);
    let body = match &rest[..length] {
        [body] | [body, _] if body.is("{") => &body.inner,
        body => body,
    };
    found.push((predicate, body));
    Some(arrow + 1 + length)
}
