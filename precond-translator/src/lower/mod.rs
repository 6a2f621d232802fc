//! From Verus expressions to Rust, inferring as much of their types as their meaning depends on.
//!
//! What it cannot infer it refuses, and rustc checks the rest.

mod calls;
mod control;
mod convert;
mod data;
mod integers;
mod invocations;
mod members;
mod operators;
mod paths;
mod patterns;
mod quantifiers;
mod ranges;
mod term;

pub(crate) use calls::instantiate;
pub(crate) use term::{Form, Term, tuple};

use crate::emit::Emitter;
use crate::program::Program;
use crate::syntax;
use crate::types::{Environment, Kind, Ty};
use crate::{Outcome, RT};
use proc_macro2::Ident;
use std::collections::BTreeMap;
use term::Shape;
use verus_syn::{Expr, Lit, UnOp};

const DEPTH_LIMIT: usize = 200;
/// The most bytes of code made for one body, counting each subexpression and each retry.
const WORK_LIMIT: usize = 64 << 20;
const CODE_LIMIT: usize = 1 << 20;

/// Translates one clause, or the body of one function.
pub(crate) struct Lowerer<'a, 'p> {
    pub emitter: &'a mut Emitter<'p>,
    pub environment: Environment,
    pub locals: Vec<Local>,
    pub context: Context,
    /// The type that `return` gives.
    pub output: Ty,
    program: &'p Program,
    /// The types that uses suggest for quantified variables written without one.
    guesses: BTreeMap<String, Option<Ty>>,
    /// How many or-patterns so far may match one value with different bindings.
    overlaps: usize,
    variables: usize,
    depth: usize,
    work: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    /// In code that runs once for each element, comparisons are not recorded.
    pub repeated: bool,
    /// In a constant or a macro, operators are Rust's, and do not widen.
    pub plain: bool,
    /// A recursive function passes on no lazy sequence, or rustc would instantiate it for ever.
    pub recursive: bool,
    /// How many more levels of `let` and calls to see through, in search of a quantifier's guard.
    pub unfolding: usize,
}

#[derive(Clone)]
pub(crate) struct Local {
    pub name: String,
    /// The macro in whose rules the name is written.
    pub origin: Option<usize>,
    pub value: Outcome<Term>,
    /// `old` of a `&mut` parameter.
    pub entry: Option<Term>,
}

impl<'a, 'p> Lowerer<'a, 'p> {
    pub fn new(emitter: &'a mut Emitter<'p>, environment: Environment) -> Self {
        Lowerer {
            program: emitter.program,
            emitter,
            environment,
            locals: Vec::new(),
            context: Context::default(),
            output: Ty::BOOL,
            guesses: BTreeMap::new(),
            overlaps: 0,
            variables: 0,
            depth: 0,
            work: 0,
        }
    }

    /// Translates an expression. `hint` settles what it leaves open, but need not be its type.
    pub fn expression(&mut self, expression: &Expr, hint: &Ty) -> Outcome<Term> {
        if self.depth > DEPTH_LIMIT {
            return Err(format!(
                "an expression is nested past the limit of {DEPTH_LIMIT} levels"
            ));
        }
        if self.depth == 0 {
            refuse_cfg(expression)?;
        }
        self.spend(64)?;
        self.depth += 1;
        let term = self.dispatch(expression, hint);
        self.depth -= 1;
        let term = term?;
        self.spend(term.code.len())?;
        term.ty.check()?;
        Ok(term)
    }

    pub fn condition(&mut self, expression: &Expr) -> Outcome<Term> {
        let term = self.expression(expression, &Ty::BOOL)?;
        self.coerce(term, &Ty::BOOL)
    }

    /// A variable that no other in this body or in the host can be mistaken for.
    pub fn fresh(&mut self, label: &str, ty: Ty, form: Form) -> Term {
        self.variables += 1;
        let label: String = label
            .trim_start_matches('_')
            .chars()
            .filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_')
            .collect();
        let label = if label.starts_with(char::is_alphabetic) {
            &label
        } else {
            "value"
        };
        let name = format!("__veq{label}_{}", self.variables);
        Term {
            form,
            ..Term::new(name.clone(), ty)
        }
        .shaped(Shape::Variable(name))
    }

    /// Forgets the variables and the context that `work` sets up.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (locals, context) = (self.locals.len(), self.context);
        let result = work(self);
        self.locals.truncate(locals);
        self.context = context;
        result
    }

    fn spend(&mut self, bytes: usize) -> Outcome<()> {
        self.work += bytes;
        let (limit, what) = match (self.work > WORK_LIMIT, bytes > CODE_LIMIT) {
            (false, false) => return Ok(()),
            (_, true) => (CODE_LIMIT >> 20, "for one expression"),
            (true, _) => (WORK_LIMIT >> 20, "for all of its parts"),
        };
        Err(format!(
            "its translation is past the limit of {limit} MiB {what}"
        ))
    }

    pub fn origin(&self, ident: &Ident) -> Option<usize> {
        self.program
            .macros
            .iter()
            .rposition(|rules| rules.contains(ident.span()))
            .filter(|_| ident != "self")
    }

    fn declare(&mut self, ident: &Ident, value: Term) {
        self.locals.push(Local {
            name: syntax::name(ident),
            origin: self.origin(ident),
            value: Ok(value),
            entry: None,
        });
    }

    fn local(&self, ident: &Ident) -> Option<&Local> {
        let (name, origin) = (syntax::name(ident), self.origin(ident));
        self.locals
            .iter()
            .rfind(|local| local.name == name && local.origin == origin)
    }

    fn resolve(&self, ty: &verus_syn::Type) -> Ty {
        self.program.resolve(ty, &self.environment)
    }

    fn dispatch(&mut self, expression: &Expr, hint: &Ty) -> Outcome<Term> {
        match expression {
            Expr::Paren(inner) => self.expression(&inner.expr, hint),
            Expr::Group(inner) => self.expression(&inner.expr, hint),
            Expr::Reference(inner) => self.expression(&inner.expr, hint),
            Expr::Lit(literal) => self.literal(&literal.lit),
            Expr::Path(path) => self.path(path, hint),
            Expr::Call(call) => self.call(call, hint),
            Expr::MethodCall(call) => self.method_call(call, hint),
            Expr::Macro(invocation) => self.invocation(&invocation.mac, hint),
            Expr::Closure(closure) => self.function_value(closure, hint),
            Expr::Block(block) => self.block(&block.block.stmts, hint),
            Expr::If(choice) => self.if_else(choice, hint),
            Expr::Match(choice) => self.match_arms(choice, hint),
            Expr::Return(exit) => self.early_return(exit),
            Expr::Binary(binary) => self.binary(binary, hint),
            Expr::Struct(literal) => self.struct_literal(literal, hint),
            Expr::Index(index) => self.index(index),
            Expr::Matches(test) => self.matches(test),
            Expr::Final(state) => self.state(&state.arg, false),
            Expr::Let(test) => self.test(&test.expr, &test.pat),
            Expr::Is(test) => self.is_variant(&test.base, &test.variant_ident),
            Expr::IsNot(test) => Ok(self.is_variant(&test.base, &test.variant_ident)?.negated()),
            Expr::Has(test) => self.method_on(&test.lhs, "spec_has", [&*test.rhs]),
            Expr::HasNot(test) => Ok(self
                .method_on(&test.lhs, "spec_has", [&*test.rhs])?
                .negated()),
            Expr::View(view) => self.method_on(&view.expr, "view", []),
            Expr::BigAnd(all) => Ok(Term::all(
                self.conditions(all.exprs.iter().map(|each| &*each.expr))?,
            )),
            Expr::BigOr(any) => Ok(Term::any(
                self.conditions(any.exprs.iter().map(|each| &*each.expr))?,
            )),
            Expr::Array(array) => self.list("Vec", array.elems.iter(), hint),
            Expr::Repeat(array) => self.repeat("Vec", &array.expr, &array.len, hint),
            Expr::Tuple(parts) => self.tuple(parts, hint),
            Expr::Range(range) => self.range(range, hint),
            Expr::Field(field) => {
                let base = self.expression(&field.base, &Ty::UNKNOWN)?;
                self.field(base, &data::member_name(&field.member))
            }
            Expr::GetField(field) => {
                let base = self.expression(&field.base, &Ty::UNKNOWN)?;
                self.variant_field(base, &data::member_name(&field.member))
            }
            Expr::Cast(cast) => {
                let mut value = self.expression(&cast.expr, &Ty::UNKNOWN)?;
                if self.context.plain
                    && value.ty.kind == Kind::Literal
                    && !matches!(*cast.expr, Expr::Lit(_))
                {
                    // Rust computes it as an `i32`.
                    value = self.coerce(value, &Kind::Machine("i32").into())?;
                }
                self.cast(value, self.resolve(&cast.ty))
            }
            Expr::Unary(unary) => match unary.op {
                UnOp::Forall(_) | UnOp::Exists(_) | UnOp::Choose(_) => self.quantifier(unary, hint),
                _ => self.unary(unary, hint),
            },
            other => Err(unsupported(other)),
        }
    }

    fn conditions<'e>(
        &mut self,
        expressions: impl Iterator<Item = &'e Expr>,
    ) -> Outcome<Vec<Term>> {
        expressions
            .map(|expression| self.condition(expression))
            .collect()
    }

    fn literal(&mut self, literal: &Lit) -> Outcome<Term> {
        let character = |value: char| format!("'{}'", value.escape_unicode());
        Ok(match literal {
            Lit::Bool(truth) => Term::truth(truth.value.to_string()),
            Lit::Int(number) => self.integer_literal(number)?,
            Lit::Char(letter) => Term::new(character(letter.value()), Kind::Char.into()),
            Lit::Byte(byte) => self.coerce(
                Term::number(byte.value().into()),
                &Kind::Machine("u8").into(),
            )?,
            Lit::Str(text) => {
                let letters: Vec<_> = text.value().chars().map(character).collect();
                Term::new(
                    format!(
                        "{RT}::list::<char, {}>([{}])",
                        letters.len(),
                        letters.join(", ")
                    ),
                    self.program.library_type("String", Vec::new()),
                )
            }
            Lit::ByteStr(bytes) => {
                let ty = self
                    .program
                    .library_type("Vec", vec![Kind::Machine("u8").into()]);
                Term::new(
                    format!(
                        "{RT}::list::<u8, {}>({:?})",
                        bytes.value().len(),
                        bytes.value()
                    ),
                    ty,
                )
            }
            other => return Err(unsupported(other)),
        })
    }
}

fn refuse_cfg(syntax: &impl quote::ToTokens) -> Outcome<()> {
    match crate::cfg::varies(syntax) {
        true => Err("a `cfg` may remove a part of the expression".into()),
        false => Ok(()),
    }
}

fn unsupported(syntax: &impl quote::ToTokens) -> String {
    let text = syntax::text(syntax)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    format!(
        "`{}` is not supported in a specification",
        text.chars().take(60).collect::<String>()
    )
}
