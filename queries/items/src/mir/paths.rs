//! The paths in a line of MIR, each with those in its generic arguments.

use super::lexer::{Token, unraw};

/// The deepest nesting of angle brackets that is read.
const DEPTH_LIMIT: usize = 128;

/// The words that start a type which has no name of its own.
const UNNAMED: [&str; 6] = ["dyn", "extern", "fn", "for", "impl", "unsafe"];
/// The other words that are never a path's first segment.
const KEYWORDS: [&str; 5] = ["as", "const", "let", "move", "mut"];

#[derive(Debug, Default, PartialEq)]
pub struct Path<'a> {
    pub segments: Vec<Segment<'a>>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Segment<'a> {
    /// Empty for a qualifier.
    pub name: &'a str,
    /// The outermost paths in its generic arguments.
    pub arguments: Vec<Path<'a>>,
    pub qualifier: Option<Box<Qualifier<'a>>>,
}

/// `<Type as Trait>`, `<impl Trait for Type>`, `<impl Type>` or `<Type>`.
#[derive(Debug, PartialEq)]
pub struct Qualifier<'a> {
    /// The outermost paths in the type.
    pub own: Vec<Path<'a>>,
    /// Whether the type is just one path, perhaps behind references.
    pub is_nominal: bool,
    /// The outermost paths in the trait, its own first.
    pub of_trait: Vec<Path<'a>>,
    /// Whether it has the form `<A<.., X> as B<C<D, X>>>`, as for a `?` that converts nothing.
    pub ends_alike: bool,
}

/// `None` if the brackets do not match.
pub fn paths<'a>(tokens: &[Token<'a>]) -> Option<Vec<Path<'a>>> {
    list(tokens, 0)
}

fn list<'a>(mut tokens: &[Token<'a>], depth: usize) -> Option<Vec<Path<'a>>> {
    if depth > DEPTH_LIMIT {
        return None;
    }
    let mut found = Vec::new();
    while let Some((first, rest)) = tokens.split_first() {
        match first {
            Token::Punctuation(b'>') => return None,
            Token::Word(word) if is_no_name(word, rest) => tokens = rest,
            Token::Word(_) | Token::Punctuation(b'<') => found.push(path(&mut tokens, depth)?),
            _ => tokens = rest,
        }
    }
    Some(found)
}

/// Whether it is a keyword or a number.
fn is_no_name(word: &str, rest: &[Token]) -> bool {
    // In the 2015 edition it is a name too.
    if word == "dyn" {
        return matches!(
            rest.first(),
            Some(Token::Word(_) | Token::Quoted(_) | Token::Punctuation(b'<'))
        );
    }
    word.starts_with(|first: char| first.is_ascii_digit())
        || KEYWORDS.contains(&word)
        || UNNAMED.contains(&word)
}

fn path<'a>(tokens: &mut &[Token<'a>], depth: usize) -> Option<Path<'a>> {
    let mut segments = Vec::new();
    loop {
        let mut segment = Segment::default();
        match tokens.split_first() {
            Some((Token::Word(name), rest)) => {
                segment.name = unraw(name);
                *tokens = rest;
                segment.arguments = arguments(tokens, depth)?;
            }
            Some((Token::Punctuation(b'<'), _)) => {
                segment.qualifier = Some(Box::new(qualifier(bracketed(tokens)?, depth + 1)?));
            }
            _ => return Some(Path { segments }),
        }
        segments.push(segment);
        match tokens.split_first() {
            Some((Token::Separator, rest)) => *tokens = rest,
            _ => return Some(Path { segments }),
        }
    }
}

/// What is in the `<..>` or `::<..>` after a name.
fn arguments<'a>(tokens: &mut &[Token<'a>], depth: usize) -> Option<Vec<Path<'a>>> {
    let mut rest = tokens.strip_prefix(&[Token::Separator]).unwrap_or(tokens);
    if rest.first() != Some(&Token::Punctuation(b'<')) {
        return Some(Vec::new());
    }
    let inside = bracketed(&mut rest)?;
    // `module::<impl Type>::method` goes on to a name. So does `Type::<impl Trait>::method`,
    // which whoever reads the path tells apart by what the name before it is.
    if inside.first() == Some(&Token::Word("impl"))
        && matches!(rest, [Token::Separator, Token::Word(_), ..])
        && tokens.first() == Some(&Token::Separator)
    {
        return Some(Vec::new());
    }
    *tokens = rest;
    list(inside, depth + 1)
}

/// Takes a `<..>`, and returns what is in it.
fn bracketed<'t, 'a>(tokens: &mut &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    let end = outside_brackets(&tokens[1..], |at| {
        tokens[1 + at] == Token::Punctuation(b'>')
    })?;
    let inside = &tokens[1..1 + end];
    *tokens = &tokens[end + 2..];
    Some(inside)
}

/// The first index that is wanted and is not within angle brackets.
fn outside_brackets(tokens: &[Token], is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
    let mut depth = 0usize;
    for (at, token) in tokens.iter().enumerate() {
        if depth == 0 && is_wanted(at) {
            return Some(at);
        }
        match token {
            Token::Punctuation(b'<') => depth += 1,
            Token::Punctuation(b'>') => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

fn qualifier<'a>(tokens: &[Token<'a>], depth: usize) -> Option<Qualifier<'a>> {
    let is_as = |at: usize| tokens[at] == Token::Word("as");
    // `for<'a>` binds a lifetime.
    let is_for = |at: usize| {
        tokens[at] == Token::Word("for")
            && !matches!(
                tokens[at + 1..],
                [Token::Punctuation(b'<'), Token::Quoted(_), ..]
            )
    };
    let (own, of_trait) = if let Some(at) = outside_brackets(tokens, is_as) {
        (&tokens[..at], &tokens[at + 1..])
    } else if tokens.first() != Some(&Token::Word("impl")) {
        (tokens, &[][..])
    } else if let Some(at) = outside_brackets(tokens, is_for) {
        (&tokens[at + 1..], &tokens[1..at])
    } else {
        (&tokens[1..], &[][..])
    };
    let is_reference = |token: &&Token| {
        matches!(
            token,
            Token::Punctuation(b'&') | Token::Quoted(_) | Token::Word("mut")
        )
    };
    let head = own.iter().find(|token| !is_reference(token));
    let is_named = matches!(head, Some(Token::Word(word)) if !UNNAMED.contains(word));
    let comma = of_trait
        .iter()
        .position(|token| *token == Token::Punctuation(b','));
    let ends_alike = comma.is_some_and(|at| {
        at + 2 < of_trait.len() && own.ends_with(&of_trait[at..of_trait.len() - 1])
    });
    let own = list(own, depth)?;
    Some(Qualifier {
        ends_alike,
        is_nominal: is_named && own.len() == 1,
        own,
        of_trait: list(of_trait, depth)?,
    })
}

impl<'a> Path<'a> {
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.segments.iter().map(|segment| segment.name)
    }
}

impl<'a> Qualifier<'a> {
    /// The type's path, if it is nominal.
    pub fn head(&self) -> Option<&Path<'a>> {
        self.own.first().filter(|_| self.is_nominal)
    }
}
