//! Undoes the changes of tokens that rustfmt makes, so that reformatting is no change.

use super::extent;
use super::tokens::{Kind, Token, starts_with};
use super::uses::leaves;
use std::collections::HashSet;

/// What a group's tokens are.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Parentheses in which one comma makes a tuple.
    Tuple,
    Block,
    Other,
}

pub fn normalised(tokens: &[Token]) -> Vec<Token> {
    level(tokens, Role::Other)
}

fn level(tokens: &[Token], role: Role) -> Vec<Token> {
    let mut plain: Vec<Token> = Vec::with_capacity(tokens.len());
    let has_arms = tokens.iter().any(|token| token.is("=>"));
    let arms = match has_arms {
        true => arm_starts(tokens),
        false => HashSet::new(),
    };
    let mut in_parameters = false;
    let mut parameters_end = None;
    let mut in_where = false;
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1);
        let follows = |text: &str| index > 0 && tokens[index - 1].is(text);
        let follows_operand = index > 0 && tokens[index - 1].ends_operand();
        match &*token.text {
            "|" if arms.contains(&index) => continue,
            "|" if in_parameters => {
                in_parameters = false;
                parameters_end = Some(index);
                plain.pop_if(|last| last.is(","));
            }
            "|" => in_parameters = !follows_operand,
            "||" if !follows_operand => parameters_end = Some(index),
            "where" => in_where = true,
            "," if has_arms && plain.last().is_some_and(|last| last.is("{")) => continue,
            "," if next.is_some_and(|next| next.is(">")) => continue,
            "," if in_where && next.is_some_and(|next| next.is_any(&["{", ";", "="])) => continue,
            "\"C\"" if follows("extern") => continue,
            ";" | "{" => in_where = false,
            _ => {}
        }
        // `pair.0.1` has one number, and `pair.0 .1` has two.
        if token.kind == Kind::Literal
            && follows(".")
            && let Some((first, second)) = token.text.split_once('.')
        {
            let parts = [
                (Kind::Literal, first),
                (Kind::Mark, "."),
                (Kind::Literal, second),
            ];
            plain.extend(parts.map(|(kind, text)| Token::new(kind, text, token.start)));
            continue;
        }
        if token.kind != Kind::Group {
            plain.push(token.clone());
            continue;
        }
        let before = &tokens[..index];
        if let [.., keyword, _, _] = before
            && keyword.is("macro_rules")
        {
            plain.push(rules(token));
            continue;
        }
        let group = group(token, before);
        let ends_expression = next.is_none_or(|next| next.is_any(&[",", ";"]));
        let is_closure = parameters_end.is_some_and(|end| end + 1 == index) && ends_expression;
        let is_arm = follows("=>") && next.is_none_or(|next| !next.is_any(&[".", "?", ";"]));
        if !(is_closure || is_arm) || !is_one_expression(&group) {
            plain.push(group);
            continue;
        }
        plain.extend(group.inner.iter().cloned());
        let needs_comma = !ends_expression && plain.last().is_some_and(|last| !last.is("{"));
        if needs_comma {
            plain.push(Token::new(Kind::Mark, ",", token.end));
        }
    }
    drop_last_separator(&mut plain, role);
    if role == Role::Block {
        return with_sorted_imports(plain);
    }
    plain
}

/// The indices of the tokens that start the arms of a `match`.
fn arm_starts(tokens: &[Token]) -> HashSet<usize> {
    let mut starts = HashSet::new();
    let mut index = 0;
    while index < tokens.len() {
        while starts_with(&tokens[index..], &["#", "["]) {
            index += 2;
        }
        starts.insert(index);
        index += extent::element(&tokens[index..], true);
    }
    starts
}

fn group(token: &Token, before: &[Token]) -> Token {
    let is_call = before
        .last()
        .is_some_and(|last| last.ends_operand() && !last.is("{") || last.is("!"));
    let role = match &*token.text {
        "(" if !is_call => Role::Tuple,
        "{" => Role::Block,
        _ => Role::Other,
    };
    let inner = level(&token.inner, role);
    if let (Role::Tuple, [only]) = (role, &inner[..])
        && only.is("(")
    {
        return only.clone();
    }
    let is_vector = matches!(before, [.., name, mark] if name.is("vec") && mark.is("!"));
    Token {
        text: if is_vector {
            "[".into()
        } else {
            token.text.clone()
        },
        inner: inner.into(),
        ..token.clone()
    }
}

/// The body of a `macro_rules!`. Every token of a matcher counts.
fn rules(body: &Token) -> Token {
    let mut inner: Vec<Token> = Vec::new();
    for token in body.inner.iter() {
        let mut token = token.clone();
        if token.kind == Kind::Group && inner.last().is_some_and(|last| last.is("=>")) {
            token.text = "{".into();
            token.inner = level(&token.inner, Role::Block).into();
        }
        inner.push(token);
    }
    inner.pop_if(|last| last.is(";"));
    Token {
        inner: inner.into(),
        ..body.clone()
    }
}

fn is_one_expression(group: &Token) -> bool {
    let signs = [";", "#", "enum", "fn", "impl", "mod", "struct", "trait"];
    let has_statements = group.inner.iter().any(|token| token.is_any(&signs));
    group.is("{") && !group.inner.is_empty() && !has_statements
}

fn drop_last_separator(tokens: &mut Vec<Token>, role: Role) {
    let [rest @ .., last] = &tokens[..] else {
        return;
    };
    let is_needless = match role {
        // As in `$(,)?`.
        _ if rest.is_empty() => false,
        Role::Tuple => last.is(",") && rest.iter().any(|token| token.is(",")),
        Role::Block if last.is(";") => {
            let mut statements = rest.rsplit(|token| token.is(";"));
            let statement = statements.next().unwrap_or_default();
            let jumps = |token: &Token| token.is_any(&["return", "break", "continue"]);
            statement.iter().any(jumps)
        }
        Role::Block | Role::Other => last.is(","),
    };
    if is_needless {
        tokens.pop();
    }
}

/// Each run of plain `use` statements in a block becomes one statement for each name, in order.
fn with_sorted_imports(tokens: Vec<Token>) -> Vec<Token> {
    if !tokens.iter().any(|token| token.is("use")) {
        return tokens;
    }
    let mut sorted = Vec::new();
    let mut run = Vec::new();
    let statements = tokens.split_inclusive(|token| token.is(";"));
    for statement in statements.chain([&[][..]]) {
        let is_plain = starts_with(statement, &["use"]) && statement.iter().all(|it| !it.is("$"));
        if let [_, tree @ .., last] = statement
            && is_plain
            && last.is(";")
        {
            run.extend(leaves(tree));
            continue;
        }
        run.sort_by(|a, b| (&a.path, &a.name).cmp(&(&b.path, &b.name)));
        sorted.extend(run.drain(..).flat_map(|leaf| leaf.statement()));
        sorted.extend_from_slice(statement);
    }
    sorted
}
