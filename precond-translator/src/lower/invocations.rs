//! Macros in expressions.

use super::{Lowerer, Term, refuse_cfg, unsupported};
use crate::Outcome;
use crate::program::in_library;
use crate::syntax;
use crate::types::Ty;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use verus_syn::parse::{ParseStream, Parser};
use verus_syn::{Block, Expr, Macro, Pat, Token, parse_quote, punctuated::Punctuated};

impl Lowerer<'_, '_> {
    pub(super) fn invocation(&mut self, invocation: &Macro, hint: &Ty) -> Outcome<Term> {
        let (name, tokens) = (syntax::last_name(&invocation.path), &invocation.tokens);
        self.spend(tokens.to_string().len() * 16)?;
        let module = &self.environment.module;
        let defined = self.program.macros.iter().filter(|rules| {
            rules.name == name && !in_library(&rules.module) && !in_library(module)
        });
        let (near, far): (Vec<_>, Vec<_>) =
            defined.partition(|rules| module.starts_with(&rules.module));
        let is_certain = near.iter().any(|rules| !rules.conditional);
        let root = syntax::segments(&invocation.path).swap_remove(0);
        let is_qualified = invocation.path.segments.len() > 1;
        let defined = match is_certain && !is_qualified {
            true => near,
            false => [near, far].concat(),
        };
        match &defined[..] {
            _ if is_qualified && ["vstd", "std", "core"].contains(&root.as_str()) => {}
            [] => {}
            [_] if !is_certain && ["seq", "set", "map", "matches"].contains(&name.as_str()) => {
                return Err(format!("`{name}!` has several definitions"));
            }
            [rules] => {
                let mut made = 0;
                let expansion = rules.expand(tokens, &mut made);
                self.spend(made * 8)?;
                return self.body(expansion?, true, hint);
            }
            _ => return Err(format!("`{name}!` has several definitions")),
        }
        let unreadable = |error: verus_syn::Error| format!("`{name}!` cannot be read: {error}");
        self.scoped(|this| match name.as_str() {
            "verus_proof_expr" | "verus_exec_expr" => {
                this.body(tokens.clone(), name == "verus_exec_expr", hint)
            }
            "verus_proof_macro_exprs"
            | "verus_proof_macro_explicit_exprs"
            | "verus_exec_macro_exprs" => {
                // Only the arguments become specification. The inner macro's own operators do not.
                let mut inner: Macro = verus_syn::parse2(tokens.clone()).map_err(unreadable)?;
                if let Ok(arguments) = list.parse2(inner.tokens.clone()) {
                    let wrap = |argument: Expr| match argument {
                        Expr::Path(_) | Expr::Lit(_) => argument.into_token_stream(),
                        _ => quote!(verus_proof_expr!(#argument)),
                    };
                    let arguments = arguments.into_iter().map(wrap);
                    inner.tokens = quote!(#(#arguments),*);
                }
                this.expression(&parse_quote!(#inner), hint)
            }
            "seq" | "set" => {
                this.context.plain = false;
                let sequence = match verus_syn::parse2(quote!([#tokens])).map_err(unreadable)? {
                    Expr::Array(array) => this.list("Seq", array.elems.iter(), hint)?,
                    Expr::Repeat(array) => this.repeat("Seq", &array.expr, &array.len, hint)?,
                    other => return Err(unsupported(&other)),
                };
                if name == "set" {
                    this.method(sequence, "to_set", Vec::new())
                } else {
                    Ok(sequence)
                }
            }
            "map" => {
                this.context.plain = false;
                let entries = entries.parse2(tokens.clone()).map_err(unreadable)?;
                let (keys, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
                let keys = this.list("Seq", keys.iter(), hint)?;
                let values = this.list(
                    "Seq",
                    values.iter(),
                    &Ty::new(hint.kind.clone(), vec![hint.argument(1)]),
                )?;
                this.library_call("map_of_lists", vec![keys, values], hint)
            }
            "ghost_invariant" => {
                Err("it is an invariant on ghost state, which is erased at run time".into())
            }
            "matches" => {
                let (value, pattern, guard) = test.parse2(tokens.clone()).map_err(unreadable)?;
                let value = this.expression(&value, &Ty::UNKNOWN)?;
                this.guarded(&pattern, guard.as_ref(), value)
            }
            _ => Err(format!("the macro `{name}!` is not known")),
        })
    }

    fn body(&mut self, tokens: TokenStream, plain: bool, hint: &Ty) -> Outcome<Term> {
        refuse_cfg(&tokens)?;
        let stmts = Block::parse_within
            .parse2(tokens)
            .map_err(|error| format!("a macro's expansion cannot be read: {error}"))?;
        let block = syntax::block(Block {
            brace_token: Default::default(),
            stmts,
        });
        self.scoped(|this| {
            this.context.plain = plain;
            this.expression(&block, hint)
        })
    }
}

fn list(input: ParseStream) -> verus_syn::Result<Punctuated<Expr, Token![,]>> {
    Punctuated::parse_terminated(input)
}

fn entries(input: ParseStream) -> verus_syn::Result<Punctuated<(Expr, Expr), Token![,]>> {
    Punctuated::parse_terminated_with(input, |input| {
        let key = input.parse()?;
        input.parse::<Token![=>]>()?;
        Ok((key, input.parse()?))
    })
}

fn test(input: ParseStream) -> verus_syn::Result<(Expr, Pat, Option<Expr>)> {
    let value = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|_| input.parse())
        .transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((value, pattern, guard))
}
