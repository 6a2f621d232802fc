//! Expands `macro_rules!`, since a macro in a specification must be read as specification.

use crate::Nesting;
use crate::Outcome;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeMap;
use verus_syn::ext::IdentExt;
use verus_syn::parse::{Parse, ParseStream, Parser, discouraged::Speculative};

/// The most tokens in one expansion.
const SIZE_LIMIT: usize = 100_000;

pub(crate) struct MacroRules {
    pub name: String,
    pub module: crate::Module,
    /// Whether a `cfg` may remove it from its module.
    pub conditional: bool,
    /// The rules' place in the source. A variable written there is the macro's own.
    pub span: Span,
    rules: Vec<(Vec<Piece>, Vec<Piece>)>,
}

impl MacroRules {
    pub fn new(name: String, module: crate::Module, definition: &verus_syn::Macro) -> MacroRules {
        let groups: Vec<_> = definition
            .tokens
            .clone()
            .into_iter()
            .filter_map(|token| match token {
                TokenTree::Group(group) => Some(group.stream()),
                _ => None,
            })
            .collect();
        let rules = groups.chunks_exact(2).map(|rule| {
            (
                pieces(rule[0].clone(), true),
                pieces(rule[1].clone(), false),
            )
        });
        MacroRules {
            name,
            module,
            conditional: false,
            span: definition.delimiter.span().join(),
            rules: rules.collect(),
        }
    }

    /// Adds the tokens that it makes to `made`, even if it fails.
    pub fn expand(&self, input: &TokenStream, made: &mut usize) -> Outcome<TokenStream> {
        for (matcher, body) in &self.rules {
            let mut bindings = Bindings::new();
            if (|input: ParseStream| match_all(matcher, input, &mut bindings))
                .parse2(input.clone())
                .is_ok()
            {
                let mut room = SIZE_LIMIT;
                let output = transcribe(body, &bindings, &mut room);
                *made += SIZE_LIMIT - room;
                let output = output?;
                Nesting::OF_VERUS
                    .check(&output)
                    .map_err(|(message, _)| message)?;
                return Ok(output);
            }
        }
        Err(format!("no rule of `{}!` matches", self.name))
    }

    pub fn contains(&self, span: Span) -> bool {
        self.span.join(span).is_some_and(|joined| {
            joined.start() == self.span.start() && joined.end() == self.span.end()
        })
    }
}

enum Piece {
    Token(TokenTree),
    Group(Delimiter, Span, Vec<Piece>),
    Variable {
        name: String,
        fragment: String,
    },
    Repeat {
        body: Vec<Piece>,
        separator: Vec<Piece>,
        operator: char,
    },
}

#[derive(Clone)]
enum Binding {
    One(TokenStream),
    Many(Vec<Binding>),
}

type Bindings = BTreeMap<String, Binding>;

fn pieces(tokens: TokenStream, in_matcher: bool) -> Vec<Piece> {
    let mut tokens = tokens.into_iter().peekable();
    let mut all = Vec::new();
    while let Some(token) = tokens.next() {
        let dollar = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '$');
        all.push(match (tokens.next_if(|_| dollar), token) {
            (Some(TokenTree::Ident(name)), _) if name == "crate" => Piece::Token(name.into()),
            (Some(TokenTree::Ident(name)), _) => {
                let fragment = if in_matcher { tokens.nth(1) } else { None };
                Piece::Variable {
                    name: name.to_string(),
                    fragment: fragment.map(|kind| kind.to_string()).unwrap_or_default(),
                }
            }
            (Some(TokenTree::Group(group)), _) => {
                let operator_of = |token: &TokenTree| match token {
                    TokenTree::Punct(mark) if "*+?".contains(mark.as_char()) => {
                        Some(mark.as_char())
                    }
                    _ => None,
                };
                let mut separator = Vec::new();
                let mut operator = '*';
                while let Some(token) = tokens.next() {
                    let separates =
                        separator.is_empty() && tokens.peek().and_then(operator_of).is_some();
                    match operator_of(&token) {
                        Some(found) if !separates => {
                            operator = found;
                            break;
                        }
                        _ => separator.push(Piece::Token(token)),
                    }
                }
                Piece::Repeat {
                    body: pieces(group.stream(), in_matcher),
                    separator,
                    operator,
                }
            }
            (_, TokenTree::Group(group)) => Piece::Group(
                group.delimiter(),
                group.span(),
                pieces(group.stream(), in_matcher),
            ),
            (_, token) => Piece::Token(token),
        });
    }
    all
}

fn variables(pieces: &[Piece]) -> Vec<&String> {
    pieces
        .iter()
        .flat_map(|piece| match piece {
            Piece::Token(_) => Vec::new(),
            Piece::Variable { name, .. } => vec![name],
            Piece::Group(_, _, body) | Piece::Repeat { body, .. } => variables(body),
        })
        .collect()
}

fn match_all(
    pieces: &[Piece],
    input: ParseStream,
    bindings: &mut Bindings,
) -> verus_syn::Result<()> {
    for piece in pieces {
        match piece {
            Piece::Token(expected) => {
                if input.parse::<TokenTree>()?.to_string() != expected.to_string() {
                    return Err(input.error("another token was expected"));
                }
            }
            Piece::Group(delimiter, _, body) => match input.parse()? {
                TokenTree::Group(group) if group.delimiter() == *delimiter => {
                    (|inner: ParseStream| match_all(body, inner, bindings))
                        .parse2(group.stream())?;
                }
                _ => return Err(input.error("a bracket was expected")),
            },
            Piece::Variable { name, fragment } => {
                bindings.insert(name.clone(), Binding::One(match_fragment(fragment, input)?));
            }
            Piece::Repeat {
                body,
                separator,
                operator,
            } => {
                let mut rounds: Vec<Bindings> = Vec::new();
                while !input.is_empty() && (*operator != '?' || rounds.is_empty()) {
                    let (ahead, mut round) = (input.fork(), Bindings::new());
                    let separated =
                        rounds.is_empty() || match_all(separator, &ahead, &mut round).is_ok();
                    if !separated
                        || match_all(body, &ahead, &mut round).is_err()
                        || ahead.cursor() == input.cursor()
                    {
                        break;
                    }
                    input.advance_to(&ahead);
                    rounds.push(round);
                }
                if *operator == '+' && rounds.is_empty() {
                    return Err(input.error("a repetition was expected"));
                }
                for name in variables(body) {
                    let each = rounds.iter_mut().filter_map(|round| round.remove(name));
                    bindings.insert(name.clone(), Binding::Many(each.collect()));
                }
            }
        }
    }
    Ok(())
}

fn match_fragment(fragment: &str, input: ParseStream) -> verus_syn::Result<TokenStream> {
    fn take<T: Parse + ToTokens>(input: ParseStream) -> verus_syn::Result<TokenStream> {
        Ok(input.parse::<T>()?.into_token_stream())
    }
    match fragment {
        "expr" | "expr_2021" => {
            // An expression stays one operand, whatever surrounds it.
            let tokens = take::<verus_syn::Expr>(input)?;
            let single = tokens.clone().into_iter().count() == 1;
            Ok(if single {
                tokens
            } else {
                Group::new(Delimiter::Parenthesis, tokens).into_token_stream()
            })
        }
        "ident" => Ok(proc_macro2::Ident::parse_any(input)?.into_token_stream()),
        "pat" => Ok(verus_syn::Pat::parse_multi(input)?.into_token_stream()),
        "pat_param" => Ok(verus_syn::Pat::parse_single(input)?.into_token_stream()),
        "block" => take::<verus_syn::Block>(input),
        "item" => take::<verus_syn::Item>(input),
        "lifetime" => take::<verus_syn::Lifetime>(input),
        "literal" => take::<verus_syn::Lit>(input),
        "meta" => take::<verus_syn::Meta>(input),
        "path" => take::<verus_syn::Path>(input),
        "tt" => take::<TokenTree>(input),
        "ty" => take::<verus_syn::Type>(input),
        "vis" => take::<verus_syn::Visibility>(input),
        _ => Err(input.error("this kind of fragment is not supported")),
    }
}

fn size(tokens: TokenStream) -> usize {
    tokens
        .into_iter()
        .map(|token| match token {
            TokenTree::Group(group) => 1 + size(group.stream()),
            _ => 1,
        })
        .sum()
}

fn transcribe(pieces: &[Piece], bindings: &Bindings, room: &mut usize) -> Outcome<TokenStream> {
    let mut output = TokenStream::new();
    for piece in pieces {
        let mut used = 1;
        match piece {
            Piece::Token(token) => token.to_tokens(&mut output),
            Piece::Group(delimiter, span, body) => {
                let mut group = Group::new(*delimiter, transcribe(body, bindings, room)?);
                group.set_span(*span);
                group.to_tokens(&mut output);
            }
            Piece::Variable { name, .. } => {
                let Some(Binding::One(tokens)) = bindings.get(name) else {
                    return Err(format!("`${name}` has no single value in the macro"));
                };
                used = size(tokens.clone());
                tokens.to_tokens(&mut output);
            }
            Piece::Repeat {
                body, separator, ..
            } => {
                let used: Vec<_> = variables(body)
                    .into_iter()
                    .filter_map(|name| bindings.get_key_value(name))
                    .collect();
                let rounds = used.iter().filter_map(|(_, binding)| match binding {
                    Binding::Many(each) => Some(each.len()),
                    Binding::One(_) => None,
                });
                for round in 0..rounds.min().unwrap_or(0) {
                    let inner = used
                        .iter()
                        .map(|&(name, binding)| match binding {
                            Binding::Many(each) => (name.clone(), each[round].clone()),
                            one => (name.clone(), one.clone()),
                        })
                        .collect();
                    if round > 0 {
                        output.extend(transcribe(separator, &inner, room)?);
                    }
                    output.extend(transcribe(body, &inner, room)?);
                }
            }
        }
        *room = room
            .checked_sub(used)
            .ok_or_else(|| format!("a macro expands past the limit of {SIZE_LIMIT} tokens"))?;
    }
    Ok(output)
}
