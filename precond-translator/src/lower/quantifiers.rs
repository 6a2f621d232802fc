//! `forall`, `exists`, `choose` and `Set::new`, as loops over the values that can matter.

use super::control::untyped;
use super::ranges::{Domain, Fact, facts};
use super::term::{Form, Shape, Term};
use super::{Lowerer, unsupported};
use crate::syntax::{printed, text};
use crate::types::{Kind, Ty};
use crate::{Outcome, RT};
use verus_syn::{Expr, ExprClosure, ExprUnary, UnOp};

/// The run-time crate's `QUANTIFIED_BITS`.
const QUANTIFIED_BITS: u32 = 66;
/// How many calls deep a guard is sought.
const UNFOLDING: usize = 4;

struct Variable {
    written: String,
    term: Term,
}

impl Variable {
    fn parts(self) -> Vec<Variable> {
        let Shape::Tuple(parts) = &*self.term.shape else {
            return vec![self];
        };
        parts
            .iter()
            .flat_map(|part| {
                Variable {
                    written: self.written.clone(),
                    term: part.clone(),
                }
                .parts()
            })
            .collect()
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn quantifier(&mut self, unary: &ExprUnary, hint: &Ty) -> Outcome<Term> {
        let Expr::Closure(closure) = &*unary.expr else {
            return Err(unsupported(unary));
        };
        match unary.op {
            UnOp::Forall(_) => Ok(Term::truth(
                self.search(closure, &Ty::UNKNOWN, false, |body, _| body.code)?
                    .0,
            )),
            UnOp::Exists(_) => Ok(Term::truth(format!(
                "(!{})",
                self.search(closure, &Ty::UNKNOWN, true, |body, _| body.negated().code)?
                    .0
            ))),
            _ => {
                let witnesses = self.witnesses(closure, hint)?;
                Ok(Term::new(
                    format!("{RT}::choose({})", witnesses.code),
                    witnesses.ty.argument(0),
                ))
            }
        }
    }

    /// The set of the values that meet a predicate.
    pub(super) fn comprehension(&mut self, closure: &ExprClosure, set: &Ty) -> Outcome<Term> {
        let witnesses = self.witnesses(closure, &set.argument(0))?;
        self.method(witnesses, "to_set", Vec::new())
    }

    fn witnesses(&mut self, closure: &ExprClosure, hint: &Ty) -> Outcome<Term> {
        let (search, witness) = self.search(closure, hint, true, |body, witness| {
            format!("(!{} || __veqoffer({}))", body.code, witness.usual())
        })?;
        let code = format!(
            "{RT}::collect::<{}>(|__veqoffer| {search})",
            self.emitter.render(&witness.ty)?
        );
        Ok(Term::new(
            code,
            self.program.library_type("Seq", vec![witness.ty]),
        ))
    }

    /// Code that says whether `test` holds wherever the body may have the value `sought`, and the
    /// variables as one value.
    fn search(
        &mut self,
        closure: &ExprClosure,
        hint: &Ty,
        sought: bool,
        test: impl FnOnce(Term, &Term) -> String,
    ) -> Outcome<(String, Term)> {
        self.scoped(|this| {
            this.context.repeated = true;
            let (variables, body) = this.bind_variables(closure, hint)?;
            let witness = match &variables[..] {
                [only] => only.term.clone(),
                several => Term::tuple(
                    several
                        .iter()
                        .map(|variable| variable.term.clone())
                        .collect(),
                ),
            };
            let test = test(body.clone(), &witness);
            let parts: Vec<_> = variables.into_iter().flat_map(Variable::parts).collect();
            let variables: Vec<_> = parts.iter().collect();
            let code = this
                .loops(&variables, &facts(&body, sought), &test, false)
                .or_else(|_| {
                    this.context.unfolding = if this.context.unfolding == 0 {
                        UNFOLDING
                    } else {
                        this.context.unfolding
                    };
                    let unfolded = this.condition(&closure.body)?;
                    this.loops(&variables, &facts(&unfolded, sought), &test, true)
                })?;
            Ok((code, witness))
        })
    }

    /// Declares the variables and translates the body, again whenever a use tells a variable's type.
    fn bind_variables(
        &mut self,
        closure: &ExprClosure,
        hint: &Ty,
    ) -> Outcome<(Vec<Variable>, Term)> {
        let hint = if closure.inputs.len() == 1 {
            hint
        } else {
            &Ty::UNKNOWN
        };
        let mut types: Vec<_> = closure
            .inputs
            .iter()
            .map(|input| self.written_type(&input.pat).refined(hint))
            .collect();
        let outer = self.locals.len();
        loop {
            self.locals.truncate(outer);
            let mut variables = Vec::new();
            for (input, written_type) in closure.inputs.iter().zip(&types) {
                let ty = written_type.refined(&Ty::INT);
                ty.check()?;
                let term = self.quantified(&printed(untyped(&input.pat)), ty);
                if written_type.is_unknown() {
                    self.guesses.insert(term.code.clone(), None);
                }
                self.pattern(&input.pat, term.clone())?;
                variables.push(Variable {
                    written: text(untyped(&input.pat)),
                    term,
                });
            }
            let body = self.condition(&closure.body);
            let mut learnt = false;
            for (variable, ty) in variables.iter().zip(&mut types) {
                if let Some(guess) = self.guesses.remove(&variable.term.code).flatten() {
                    (*ty, learnt) = (guess, true);
                }
            }
            if !learnt {
                return Ok((variables, body?));
            }
        }
    }

    /// A variable, or for a tuple one for each part, as each has a range of its own.
    fn quantified(&mut self, label: &str, ty: Ty) -> Term {
        if ty.kind == Kind::Tuple {
            return Term::tuple(
                ty.arguments
                    .into_iter()
                    .map(|part| self.quantified(label, part))
                    .collect(),
            );
        }
        let form = if ty.is_unbounded() {
            Form::Small(QUANTIFIED_BITS)
        } else {
            Form::Usual
        };
        self.fresh(label, ty, form)
    }

    /// Nests a loop for each variable, taking first one whose range needs none of the others.
    fn loops(
        &mut self,
        variables: &[&Variable],
        facts: &[Fact],
        test: &str,
        by_type: bool,
    ) -> Outcome<String> {
        let Some(first) = variables.first() else {
            return Ok(test.into());
        };
        let free: Vec<_> = variables.iter().map(|variable| &variable.term).collect();
        let mut found = None;
        for by_type in [false, true].into_iter().take(1 + usize::from(by_type)) {
            for (at, variable) in free.iter().enumerate() {
                if found.is_none() {
                    found = self
                        .domain(variable, &free, facts, by_type)?
                        .map(|domain| (at, domain));
                }
            }
        }
        let Some((at, (domain, guards))) = found else {
            return Err(format!(
                "the guard gives the quantified `{}` no finite range",
                first.written
            ));
        };
        let rest = [&variables[..at], &variables[at + 1..]].concat();
        let (inner, variable) = (self.loops(&rest, facts, test, by_type)?, free[at]);
        let name = &variable.code;
        let code = match domain {
            Domain::Between(low, high) => match variable.ty.machine() {
                Some(ty) => format!(
                    "{RT}::all_between({low}, {high}, |{name}: i128| {{ let {name} = {name} as {ty}; {inner} }})"
                ),
                None => format!("{RT}::all_between({low}, {high}, |{name}: i128| {inner})"),
            },
            Domain::Among(sources) => {
                let mut loops = Vec::new();
                for (elements, candidate, value) in sources {
                    let value = self.coerce(value, &variable.ty)?;
                    let value = if variable.ty.is_unbounded() {
                        format!("{RT}::quantified({})", value.as_int())
                    } else {
                        value.usual()
                    };
                    loops.push(Term::truth(format!(
                        "{RT}::all_in({}, |{}| {{ let {name} = {value}; {inner} }})",
                        elements.code, candidate.code
                    )));
                }
                Term::all(loops).code
            }
        };
        self.spend(code.len())?;
        // What the guard tests before a limit may be what makes that limit defined.
        Ok(if guards.is_empty() {
            code
        } else {
            Term::all(guards).implies(Term::truth(code)).code
        })
    }
}
