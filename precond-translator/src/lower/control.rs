//! Blocks, branches and closures.

use super::term::{Form, Term, tuple};
use super::{Lowerer, unsupported};
use crate::emit::has_loop;
use crate::graph::words;
use crate::types::{Kind, Ty};
use crate::{Outcome, RT};
use verus_syn::{Expr, ExprClosure, ExprIf, ExprMatch, ExprReturn, Pat, ReturnType, Stmt, UnOp};

/// The functions of the run-time crate and of the library that are unspecified for some arguments.
const PARTIAL: [&str; 15] = [
    "at",
    "subrange",
    "unspecified",
    "quotient",
    "remainder",
    "natural",
    "first",
    "last",
    "unwrap",
    "index",
    "spec_index",
    "take",
    "skip",
    "drop_first",
    "drop_last",
];

impl Lowerer<'_, '_> {
    pub(super) fn block(&mut self, statements: &[Stmt], hint: &Ty) -> Outcome<Term> {
        self.scoped(|this| {
            let mut prefix = String::new();
            let mut value = Term::new("()".into(), Kind::Tuple.into());
            for (at, statement) in statements.iter().enumerate() {
                let is_last = at + 1 == statements.len();
                match statement {
                    Stmt::Local(local) => prefix += &this.let_statement(local)?,
                    Stmt::Expr(proof, _) if is_proof(proof) => {}
                    Stmt::Expr(last @ Expr::Return(_), _) | Stmt::Expr(last, None) if is_last => {
                        value = this.expression(last, hint)?
                    }
                    Stmt::Macro(last) if is_last && last.semi_token.is_none() => {
                        value = this.invocation(&last.mac, hint)?
                    }
                    Stmt::Expr(effect, _) if crate::syntax::mentions(effect, "return") => {
                        prefix += &format!("{}; ", this.expression(effect, &Ty::UNKNOWN)?.code);
                    }
                    // A value that is thrown away means nothing, even if it is unspecified.
                    Stmt::Expr(Expr::Call(_), Some(_)) if !this.context.plain => {}
                    other => return Err(unsupported(other)),
                }
            }
            Ok(with_prefix(&prefix, value))
        })
    }

    pub(super) fn if_else(&mut self, choice: &ExprIf, hint: &Ty) -> Outcome<Term> {
        let (condition, then) = self.scoped(|this| -> Outcome<_> {
            Ok((
                this.condition(&choice.cond)?,
                this.block(&choice.then_branch.stmts, hint)?,
            ))
        })?;
        let otherwise = match &choice.else_branch {
            Some((_, otherwise)) => self.expression(otherwise, &hint.refined(&then.ty))?,
            None => Term::new("()".into(), Kind::Tuple.into()),
        };
        self.choice(vec![(condition, then)], Some(otherwise), hint)
    }

    pub(super) fn match_arms(&mut self, choice: &ExprMatch, hint: &Ty) -> Outcome<Term> {
        let value = self.expression(&choice.expr, &Ty::UNKNOWN)?;
        let (prefix, value) = self.named("matched", value);
        let (mut arms, mut expected) = (Vec::new(), hint.clone());
        for (at, arm) in choice.arms.iter().enumerate() {
            let (condition, body) = self.scoped(|this| -> Outcome<_> {
                let guard = arm.guard.as_ref().map(|(_, guard)| &**guard);
                let condition = this.guarded(&arm.pat, guard, value.clone())?;
                // Arms follow a name that matches everything only if it is really a constant.
                if let (Pat::Ident(binding), None) = (&arm.pat, guard)
                    && condition.code == "true"
                    && at + 1 < choice.arms.len()
                {
                    return Err(this.unknown(&binding.ident.clone().into()));
                }
                Ok((condition, this.expression(&arm.body, &expected)?))
            })?;
            expected = expected.refined(&body.ty);
            arms.push((condition, body));
        }
        Ok(with_prefix(&prefix, self.choice(arms, None, hint)?))
    }

    /// The value of the first branch whose condition holds.
    pub(super) fn choice(
        &mut self,
        mut branches: Vec<(Term, Term)>,
        otherwise: Option<Term>,
        hint: &Ty,
    ) -> Outcome<Term> {
        let otherwise = otherwise.or_else(|| {
            branches
                .pop_if(|(condition, _)| condition.code == "true")
                .map(|(_, value)| value)
        });
        let (conditions, mut values): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
        values.extend(otherwise);
        let ty = common_type(&values, hint);
        let values: Vec<_> = values
            .into_iter()
            .map(|value| self.coerce(value, &ty))
            .collect::<Outcome<_>>()?;
        let bits = values
            .iter()
            .try_fold(0, |most, value| match value.form {
                Form::Small(bits) => Some(most.max(bits)),
                _ => None,
            })
            .filter(|_| !values.is_empty());
        let mut codes = values.iter().map(|value| {
            if bits.is_some() {
                value.code.clone()
            } else {
                value.usual()
            }
        });
        let tests: String = conditions
            .iter()
            .zip(&mut codes)
            .map(|(condition, value)| format!("if {} {{ {value} }} else ", condition.code))
            .collect();
        let last = codes.next().unwrap_or(format!(
            "{RT}::unspecified(\"a match with no arm that fits\")"
        ));
        let term = Term {
            form: bits.map_or(Form::Usual, Form::Small),
            ..Term::new(format!("({tests}{{ {last} }})"), ty)
        };
        Ok(match (&conditions[..], &values[..]) {
            ([condition], [then, otherwise]) if term.ty == Ty::BOOL => {
                let cases = vec![
                    condition.clone().implies(then.clone()),
                    Term::any(vec![condition.clone(), otherwise.clone()]),
                ];
                Term {
                    shape: Term::all(cases).shape,
                    ..term
                }
            }
            _ => term,
        })
    }

    pub(super) fn early_return(&mut self, exit: &ExprReturn) -> Outcome<Term> {
        let value = exit
            .expr
            .as_ref()
            .filter(|_| !self.context.repeated)
            .ok_or_else(|| unsupported(exit))?;
        let output = self.output.clone();
        let value = self.expression(value, &output)?;
        Ok(Term::new(
            format!("(return {})", self.coerce(value, &output)?.usual()),
            Ty::UNKNOWN,
        ))
    }

    /// A closure as a `spec_fn`.
    pub(super) fn function_value(&mut self, closure: &ExprClosure, hint: &Ty) -> Outcome<Term> {
        if self.program.is_library_type(hint, "Set") {
            return self.comprehension(closure, hint);
        }
        let hint = if hint.kind == Kind::Function {
            hint
        } else {
            &Ty::UNKNOWN
        };
        let mut parameters = Vec::new();
        for (at, input) in closure.inputs.iter().enumerate() {
            let ty = self
                .written_type(&input.pat)
                .refined(&hint.argument(at))
                .refined(&Ty::INT);
            parameters.push(self.fresh(
                &crate::syntax::printed(untyped(&input.pat)),
                ty,
                Form::Usual,
            ));
        }
        let body = self.closure_body(closure, &parameters, &hint.argument(parameters.len()))?;
        let mut types: Vec<_> = parameters
            .iter()
            .map(|parameter| parameter.ty.clone())
            .collect();
        let inputs = self.emitter.render(&Ty::new(Kind::Tuple, types.clone()))?;
        let names = tuple(parameters.into_iter().map(|parameter| parameter.code));
        types.push(body.ty.clone());
        Ok(Term::new(
            format!(
                "{RT}::Function::new(move |{names}: {inputs}| {})",
                body.usual()
            ),
            Ty::new(Kind::Function, types),
        ))
    }

    /// The second argument of `Seq::new`, as a bare Rust closure that rustc can inline.
    pub(super) fn generator(&mut self, function: &Expr, hint: &Ty) -> Outcome<Term> {
        let index = self.fresh("index", Ty::INT, Form::Small(64));
        let element = match function {
            Expr::Closure(closure) => {
                self.closure_body(closure, std::slice::from_ref(&index), &hint.argument(1))?
            }
            other => {
                let function = self.expression(other, hint)?;
                self.apply(function, vec![index.clone()])?
            }
        };
        let code = format!("move |{}: i128| {}", index.code, element.usual());
        Ok(Term::new(
            code,
            Ty::new(Kind::Function, vec![Ty::INT, element.ty]),
        ))
    }

    pub(super) fn written_type(&self, pattern: &Pat) -> Ty {
        match pattern {
            Pat::Type(typed) => self.resolve(&typed.ty),
            _ => Ty::UNKNOWN,
        }
    }

    fn closure_body(
        &mut self,
        closure: &ExprClosure,
        parameters: &[Term],
        hint: &Ty,
    ) -> Outcome<Term> {
        if closure.inputs.len() != parameters.len() {
            return Err(unsupported(closure));
        }
        self.scoped(|this| {
            this.context.repeated = true;
            for (input, parameter) in closure.inputs.iter().zip(parameters) {
                this.pattern(&input.pat, parameter.clone())?;
            }
            let ty = match &closure.output {
                ReturnType::Type(.., ty) => this.resolve(ty),
                ReturnType::Default => hint.clone(),
            };
            let body = this.expression(&closure.body, &ty)?;
            let ty = ty.refined(&body.ty).refined(&Ty::INT);
            this.coerce(body, &ty)
        })
    }

    fn let_statement(&mut self, local: &verus_syn::Local) -> Outcome<String> {
        let init = local
            .init
            .as_ref()
            .filter(|init| init.diverge.is_none())
            .ok_or_else(|| unsupported(local))?;
        let ty = self.written_type(&local.pat);
        let value = self.expression(&init.expr, &ty)?;
        let value = self.coerce(value, &ty)?;
        let (statement, value) = self.named(&crate::syntax::printed(untyped(&local.pat)), value);
        self.pattern(&local.pat, value)?;
        Ok(statement)
    }

    /// Whether a value may be unspecified, and is cheap to compute at each use. A `let` often comes
    /// before the guard that makes its value defined.
    fn is_worth_deferring(&self, value: &Term) -> bool {
        let mut is_partial = false;
        for word in words(&value.code) {
            let function = self.emitter.function_called(word);
            if word == "return"
                || has_loop(word)
                || function.is_some_and(|function| function.has_decreases())
            {
                return false;
            }
            is_partial |= PARTIAL.contains(&function.map_or(word, |function| &function.name));
        }
        is_partial
    }

    /// A statement that evaluates a term once, if that is worth it, and the term to use after it.
    fn named(&mut self, label: &str, value: Term) -> (String, Term) {
        if self.context.unfolding > 0 || value.constant().is_some() || value.variable().is_some() {
            return (String::new(), value);
        }
        let defers = self.is_worth_deferring(&value);
        let variable = self.fresh(label, value.ty, value.form);
        if defers {
            let call = Term {
                form: value.form,
                ..Term::new(format!("{}()", variable.code), variable.ty)
            };
            return (
                format!("let {} = move || {}; ", variable.code, value.code),
                call,
            );
        }
        (
            format!("let {} = {}; ", variable.code, value.code),
            variable,
        )
    }
}

pub(super) fn untyped(pattern: &Pat) -> &Pat {
    match pattern {
        Pat::Type(typed) => &typed.pat,
        other => other,
    }
}

/// The type that several branches or elements share.
pub(super) fn common_type(values: &[Term], hint: &Ty) -> Ty {
    let shared = values
        .iter()
        .fold(Ty::UNKNOWN, |shared, value| shared.refined(&value.ty));
    let differs = |value: &Term| value.ty.is_integer() && value.ty.refined(&shared) != shared;
    if values.iter().any(differs) {
        Ty::INT
    } else {
        shared.refined(hint)
    }
}

fn with_prefix(statements: &str, value: Term) -> Term {
    if statements.is_empty() {
        return value;
    }
    Term {
        form: value.form,
        ..Term::new(format!("({{ {statements}{} }})", value.code), value.ty)
    }
}

fn is_proof(expression: &Expr) -> bool {
    match expression {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Proof(_)),
        Expr::Assert(_) | Expr::Assume(_) | Expr::AssertForall(_) | Expr::RevealHide(_) => true,
        _ => false,
    }
}
