//! Reading source text without overflowing the stack.

use crate::{Nesting, cfg};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use unicode_normalization::UnicodeNormalization;
use verus_syn::ext::IdentExt;
use verus_syn::parse::{Parse, ParseStream, Parser};
use verus_syn::spanned::Spanned;
use verus_syn::{Attribute, Block, Expr, ExprBlock, Meta, Path, Token, punctuated::Punctuated};

/// Source text that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct SyntaxError {
    /// The module whose file it is in.
    pub module: Vec<String>,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
}

const KEYWORDS: &str = "spec proof axiom exec open closed uninterp ghost tracked requires recommends ensures \
    default_ensures returns decreases with opens_invariants invariant_except_break no_unwind invariant \
    invariant_ensures assert assume reveal reveal_with_fuel hide implies by forall exists choose is isnt \
    FnSpec spec_fn proof_fn via when any none has hasnt global size_of layout matches broadcast group \
    assume_specification atomically outer_mask inner_mask no_abort";
const STACK_BYTES: usize = 512 << 20;

impl SyntaxError {
    pub(crate) fn new(module: &[String], error: &verus_syn::Error) -> SyntaxError {
        let start = error.span().start();
        SyntaxError {
            module: module.to_vec(),
            line: start.line,
            column: start.column + 1,
            message: error.to_string(),
        }
    }
}

/// Runs on a thread of its own, whose end also frees the text that spans keep alive.
pub(crate) fn on_deep_stack<T: Send>(
    work: impl FnOnce() -> Result<T, SyntaxError> + Send,
) -> Result<T, SyntaxError> {
    let failure = |message| SyntaxError {
        module: Vec::new(),
        line: 1,
        column: 1,
        message,
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        let thread =
            thread.map_err(|error| failure(format!("cannot start the parser: {error}")))?;
        thread
            .join()
            .map_err(|_| failure("internal error: the translator panicked".into()))?
    })
}

/// Reads a specification. Verus's syntax is accepted outside `verus!` too.
pub(crate) fn parse_specification(source: &str) -> verus_syn::Result<Vec<verus_syn::Item>> {
    let tokens = lex(source)?;
    parse_items(tokens.clone())
        .or_else(|error| parse_items(escape_keywords(tokens)).map_err(|_| error))
}

/// Reads Rust, in which Verus's keywords are ordinary names except inside `verus!`.
pub(crate) fn parse_rust(source: &str) -> verus_syn::Result<Vec<verus_syn::Item>> {
    parse_items(escape_keywords(lex(source)?))
}

fn parse_items(tokens: TokenStream) -> verus_syn::Result<Vec<verus_syn::Item>> {
    // This makes one token each of `!is` and `!has`.
    parse_all(verus_syn::rejoin_tokens(tokens))
}

fn escape_keywords(tokens: TokenStream) -> TokenStream {
    let mut escaped: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let keeps_verus_syntax = match &escaped[..] {
            [.., TokenTree::Punct(mark)] if mark.as_char() == '#' => true,
            [.., TokenTree::Ident(_), TokenTree::Punct(mark)] if mark.as_char() == '!' => {
                !["if", "while", "match", "return", "in", "break"]
                    .contains(&escaped[escaped.len() - 2].to_string().as_str())
            }
            [.., TokenTree::Ident(rules), _, _] => rules == "macro_rules",
            _ => false,
        };
        let is_lifetime =
            matches!(escaped.last(), Some(TokenTree::Punct(mark)) if mark.as_char() == '\'');
        escaped.push(match token {
            TokenTree::Group(group) if !keeps_verus_syntax => {
                let mut inner = Group::new(group.delimiter(), escape_keywords(group.stream()));
                inner.set_span(group.span());
                inner.into()
            }
            TokenTree::Ident(word)
                if !is_lifetime && KEYWORDS.split(' ').any(|keyword| word == keyword) =>
            {
                Ident::new_raw(&word.to_string(), word.span()).into()
            }
            other => other,
        });
    }
    escaped.into_iter().collect()
}

fn lex(source: &str) -> verus_syn::Result<TokenStream> {
    let mut source = source.strip_prefix('\u{feff}').unwrap_or(source);
    if source
        .strip_prefix("#!")
        .is_some_and(|rest| !rest.trim_start().starts_with('['))
    {
        source = &source[source.find('\n').unwrap_or(source.len())..];
    }
    let tokens: TokenStream = source.parse().map_err(|error: proc_macro2::LexError| {
        verus_syn::Error::new(
            error.span(),
            "an unmatched bracket, an unfinished literal or a stray character",
        )
    })?;
    Nesting::OF_VERUS
        .check(&tokens)
        .map_err(|(message, span)| verus_syn::Error::new(span, message))?;
    Ok(tokens)
}

/// Parses items, or members of an impl or a trait.
pub(crate) fn parse_all<T: Parse>(tokens: TokenStream) -> verus_syn::Result<Vec<T>> {
    let parser = |input: ParseStream| {
        input.call(Attribute::parse_inner)?;
        let mut all = Vec::new();
        while !input.is_empty() {
            all.push(input.parse()?);
        }
        Ok(all)
    };
    parser.parse2(tokens)
}

/// The attributes at the top of a file.
pub(crate) fn file_attributes(source: &str) -> Vec<Attribute> {
    let parser = |input: ParseStream| {
        let attributes = input.call(Attribute::parse_inner)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    let tokens = source.contains("#!").then(|| lex(source).ok()).flatten();
    tokens
        .and_then(|it| parser.parse2(it).ok())
        .unwrap_or_default()
}

/// The name as rustc compares it: with no `r#`, and with its accents composed.
pub fn name(ident: &Ident) -> String {
    let written = ident.unraw().to_string();
    if written.is_ascii() {
        written
    } else {
        written.nfc().collect()
    }
}

pub(crate) fn segments(path: &Path) -> Vec<String> {
    path.segments
        .iter()
        .map(|segment| name(&segment.ident))
        .collect()
}

pub(crate) fn last_name(path: &Path) -> String {
    segments(path).pop().unwrap_or_default()
}

pub(crate) fn block(block: Block) -> Expr {
    Expr::Block(ExprBlock {
        attrs: Vec::new(),
        label: None,
        block,
    })
}

pub(crate) fn line(span: Span) -> usize {
    span.start().line
}

/// Syntax as it was written, or else as its tokens print.
pub(crate) fn text(syntax: &impl ToTokens) -> String {
    let printed = printed(syntax);
    let same_tokens = |written: &String| {
        written.parse::<TokenStream>().is_ok_and(|tokens| {
            let dense = |text: &str| text.replace(char::is_whitespace, "");
            dense(&verus_syn::rejoin_tokens(tokens).to_string()) == dense(&printed)
        })
    };
    syntax
        .span()
        .source_text()
        .filter(same_tokens)
        .map_or(printed.clone(), |written| written.replace("\r\n", "\n"))
}

pub(crate) fn printed(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}

pub(crate) fn mentions(syntax: &impl ToTokens, word: &str) -> bool {
    syntax
        .to_token_stream()
        .into_iter()
        .any(|token| match token {
            TokenTree::Ident(ident) => name(&ident) == word,
            TokenTree::Group(group) => mentions(&group.stream(), word),
            _ => false,
        })
}

/// Finds an attribute by its last name, also inside `verifier(..)` and `cfg_attr(..)`.
pub(crate) fn attribute(attributes: &[Attribute], wanted: &str) -> Option<Meta> {
    attributes_named(attributes, wanted).into_iter().next()
}

pub(crate) fn attributes_named(attributes: &[Attribute], wanted: &str) -> Vec<Meta> {
    let found = attributes
        .iter()
        .flat_map(|it| find_attribute(&it.meta, wanted));
    found.map(|(meta, _)| meta).collect()
}

/// Whether an attribute of this name is in a `cfg_attr` that we cannot evaluate.
pub(crate) fn is_conditional(attributes: &[Attribute], wanted: &str) -> bool {
    let mut found = attributes
        .iter()
        .flat_map(|it| find_attribute(&it.meta, wanted));
    found.any(|(_, certain)| !certain)
}

/// Each with whether it is certain to apply.
fn find_attribute(meta: &Meta, wanted: &str) -> Vec<(Meta, bool)> {
    let (inner, holds) = match (last_name(meta.path()).as_str(), meta) {
        (found, _) if found == wanted => return vec![(meta.clone(), true)],
        ("verifier" | "verus_verify", Meta::List(list)) => {
            let inner = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
            (inner.into_iter().flatten().collect(), Some(true))
        }
        _ => match cfg::conditional_attributes(meta) {
            Some((predicate, inner)) => (inner, cfg::value(&predicate)),
            None => return Vec::new(),
        },
    };
    inner
        .iter()
        .filter(|_| holds != Some(false))
        .flat_map(|meta| find_attribute(meta, wanted))
        .map(|(meta, certain)| (meta, certain && holds.is_some()))
        .collect()
}

/// The string in `#[name = "..."]`.
pub(crate) fn attribute_text(attributes: &[Attribute], wanted: &str) -> Option<String> {
    let value = attribute(attributes, wanted)?
        .require_name_value()
        .ok()?
        .value
        .to_token_stream();
    verus_syn::parse2::<verus_syn::LitStr>(value)
        .ok()
        .map(|literal| literal.value())
}
