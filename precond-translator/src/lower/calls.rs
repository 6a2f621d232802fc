//! Calls, and the inference of their type arguments.

use super::integers::Arithmetic;
use super::members::Access;
use super::term::{Form, Shape, Term, tuple};
use super::{Local, Lowerer};
use crate::emit::Signature;
use crate::names::Namespace;
use crate::program::{Definition, LIBRARY, Mode, in_library};
use crate::syntax::name;
use crate::types::{Kind, Substitution, Ty};
use crate::{Outcome, RT};
use verus_syn::{Expr, ExprCall, ExprMethodCall};

pub(super) struct Callee {
    pub function: usize,
    /// The parameters of its impl or trait, as far as they are known.
    pub bound: Substitution,
    /// Its own type arguments, if they are written.
    pub explicit: Vec<Ty>,
    /// Whether rustc must choose the impl.
    pub dispatched: bool,
}

pub(super) enum Argument<'e> {
    Written(&'e Expr),
    Lowered(Term),
}

pub(super) struct Passed {
    /// With the parameter's type.
    pub term: Term,
    /// As the caller has it.
    original: Term,
}

impl Callee {
    pub fn direct(function: usize, bound: Substitution) -> Callee {
        Callee {
            function,
            bound,
            explicit: Vec::new(),
            dispatched: false,
        }
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn call(&mut self, call: &ExprCall, hint: &Ty) -> Outcome<Term> {
        let written: Vec<_> = call.args.iter().collect();
        let path = match &*call.func {
            Expr::Path(path)
                if path
                    .path
                    .get_ident()
                    .is_none_or(|ident| self.local(ident).is_none()) =>
            {
                path
            }
            value => {
                let function = self.expression(value, &Ty::UNKNOWN)?;
                let arguments = written
                    .iter()
                    .enumerate()
                    .map(|(at, argument)| self.expression(argument, &function.ty.argument(at)));
                let arguments = arguments.collect::<Outcome<_>>()?;
                return self.apply(function, arguments);
            }
        };
        let arguments = written.iter().map(|argument| Argument::Written(argument));
        if let Some((ty, variant)) = self
            .constructor(&path.path)
            .filter(|_| path.qself.is_none())
        {
            return self.construct(
                &ty,
                variant,
                (0..)
                    .map(|at: usize| at.to_string())
                    .zip(arguments)
                    .collect(),
                hint,
            );
        }
        let Some(Definition::Builtin(builtin)) =
            self.value(&path.path).filter(|_| path.qself.is_none())
        else {
            let callee = self.callee(path, written.first().copied())?;
            return self.invoke(callee, arguments.collect(), hint);
        };
        match (builtin, &written[..]) {
            ("old", [parameter]) => self.state(parameter, true),
            ("add", [left, right]) => self.truncating(Arithmetic::Plus, left, right, hint),
            ("sub", [left, right]) => self.truncating(Arithmetic::Minus, left, right, hint),
            ("mul", [left, right]) => self.truncating(Arithmetic::Times, left, right, hint),
            ("equal" | "spec_eq" | "ext_equal", [left, right]) => {
                self.condition(&verus_syn::parse_quote!((#left) == (#right)))
            }
            ("imply", [left, right]) => Ok(self.condition(left)?.implies(self.condition(right)?)),
            ("call_requires" | "call_ensures", _) => {
                Err("the contract of a function value is not known at run time".into())
            }
            _ => Err(format!("`{builtin}` takes another number of arguments")),
        }
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall, hint: &Ty) -> Outcome<Term> {
        let receiver = self.expression(&call.receiver, &Ty::UNKNOWN)?;
        let method = name(&call.method);
        let written = self.written_receiver(&call.receiver);
        let (mut callee, receiver) =
            match self.seek_method(receiver.clone(), &method, written.as_ref())? {
                Some(found) => found,
                // Verus derives these for each enum.
                None => {
                    let reason = self.no_method(&receiver, &method);
                    let derived = match (
                        method.strip_prefix("is_"),
                        method
                            .strip_prefix("get_")
                            .or(method.strip_prefix("arrow_")),
                    ) {
                        (Some(variant), _) if call.args.is_empty() => {
                            self.has_variant(receiver, variant).ok()
                        }
                        (_, Some(field))
                            if call.args.is_empty()
                                && (field.starts_with(char::is_uppercase)
                                    || method.starts_with("arrow_")) =>
                        {
                            self.variant_field(receiver, field).ok()
                        }
                        _ => None,
                    };
                    return derived.ok_or(reason);
                }
            };
        let written = call.turbofish.iter().flat_map(|list| &list.args);
        callee.explicit = written
            .filter_map(|argument| self.program.type_argument(argument, &self.environment))
            .collect();
        let arguments = [Argument::Lowered(receiver)]
            .into_iter()
            .chain(call.args.iter().map(Argument::Written));
        self.invoke(callee, arguments.collect(), hint)
    }

    pub(super) fn method_on<const N: usize>(
        &mut self,
        receiver: &Expr,
        method: &str,
        rest: [&Expr; N],
    ) -> Outcome<Term> {
        let written = self.written_receiver(receiver);
        let receiver = self.expression(receiver, &Ty::UNKNOWN)?;
        let (callee, receiver) = self.find_method(receiver, method, written.as_ref())?;
        let arguments = [Argument::Lowered(receiver)]
            .into_iter()
            .chain(rest.map(Argument::Written));
        self.invoke(callee, arguments.collect(), &Ty::UNKNOWN)
    }

    pub fn method(&mut self, receiver: Term, method: &str, rest: Vec<Term>) -> Outcome<Term> {
        let (callee, receiver) = self.find_method(receiver, method, None)?;
        self.invoke(
            callee,
            [receiver]
                .into_iter()
                .chain(rest)
                .map(Argument::Lowered)
                .collect(),
            &Ty::UNKNOWN,
        )
    }

    pub(super) fn library_call(
        &mut self,
        name: &str,
        arguments: Vec<Term>,
        hint: &Ty,
    ) -> Outcome<Term> {
        let Some(Definition::Function(function)) =
            self.program
                .lookup(&vec![LIBRARY.into()], &[name.into()], Namespace::Values)
        else {
            return Err(format!("`{name}` is not known"));
        };
        self.invoke(
            Callee::direct(function, Substitution::new()),
            arguments.into_iter().map(Argument::Lowered).collect(),
            hint,
        )
    }

    /// Calls a `spec_fn`.
    pub(super) fn apply(&mut self, function: Term, arguments: Vec<Term>) -> Outcome<Term> {
        if function.ty.kind != Kind::Function || function.ty.arguments.len() != arguments.len() + 1
        {
            return Err(format!(
                "`{}` is not a `spec_fn` of {} arguments",
                self.program.describe(&function.ty),
                arguments.len()
            ));
        }
        let output = function.ty.argument(arguments.len());
        let arguments = arguments
            .into_iter()
            .zip(&function.ty.arguments)
            .map(|(argument, ty)| Ok(self.coerce(argument, ty)?.usual()));
        Ok(Term::new(
            format!(
                "{}.call({})",
                function.code,
                tuple(arguments.collect::<Outcome<Vec<_>>>()?)
            ),
            output,
        ))
    }

    pub(super) fn invoke(
        &mut self,
        callee: Callee,
        arguments: Vec<Argument>,
        hint: &Ty,
    ) -> Outcome<Term> {
        let program = self.program;
        let Callee {
            function: id,
            mut bound,
            explicit,
            dispatched,
        } = self.as_specification(callee)?;
        let (function, signature) = (&program.functions[id], self.emitter.signature(id));
        if function.mode == Mode::Exec && function.body.is_none() {
            return Err(format!("`{}` is an executable function", function.name));
        }
        if arguments.len() != signature.parameters.len() {
            return Err(format!(
                "`{}` takes {} arguments",
                function.name,
                signature.parameters.len()
            ));
        }
        bound.extend(signature.own_generics.iter().cloned().zip(explicit));
        let generates = signature
            .primitive
            .as_ref()
            .is_some_and(|template| template.starts_with("RT::generate"));
        let passed = self.arguments(
            &signature.parameters,
            arguments,
            &mut bound,
            (&signature.output, hint),
            generates,
        )?;
        let output = self
            .environment
            .fixed(program.substitute(&signature.output, &bound));
        let form = if program.is_library_type(&signature.output, "Seq") {
            Form::Lazy
        } else {
            Form::Usual
        };
        if let Some(template) = &signature.primitive {
            let arguments: Vec<_> = passed.into_iter().map(|passed| passed.term).collect();
            return Ok(instantiate(template, &arguments, &signature, output, form));
        }
        let lazily =
            |declared: &Ty| program.is_library_type(declared, "Seq") && !self.context.recursive;
        let codes: Vec<_> = passed
            .iter()
            .zip(&signature.parameters)
            .map(|(passed, declared)| {
                if lazily(declared) {
                    passed.term.code.clone()
                } else {
                    passed.term.usual()
                }
            })
            .collect();
        let path = if dispatched {
            self.emitter.dispatch(id, &bound)?
        } else {
            self.emitter.instance(id, &bound)?
        };
        let term = Term {
            form,
            ..Term::new(format!("{path}({})", codes.join(", ")), output)
        };
        Ok(match &passed[..] {
            [collection, element]
                if in_library(&function.module)
                    && ["contains", "contains_key", "spec_has"]
                        .contains(&function.name.as_str()) =>
            {
                term.shaped(Shape::Member(
                    collection.original.clone(),
                    element.original.clone(),
                ))
            }
            _ if self.context.unfolding > 1 && term.ty == Ty::BOOL && !dispatched => {
                match self.unfold(id, &bound, passed) {
                    Ok(body) => Term {
                        shape: body.shape,
                        ..term
                    },
                    Err(_) => term,
                }
            }
            _ => term,
        })
    }

    /// Translates arguments, binding the type parameters from them and from the expected result.
    pub(super) fn arguments(
        &mut self,
        parameters: &[Ty],
        arguments: Vec<Argument>,
        bound: &mut Substitution,
        (output, hint): (&Ty, &Ty),
        generates: bool,
    ) -> Outcome<Vec<Passed>> {
        let program = self.program;
        let mut hinted = Substitution::new();
        output.bind(hint, &mut hinted);
        let with_hints = |bound: &Substitution| {
            let mut merged = hinted.clone();
            merged.extend(bound.iter().map(|(name, ty)| {
                (
                    name.clone(),
                    ty.refined(hinted.get(name).unwrap_or(&Ty::UNKNOWN)),
                )
            }));
            merged
        };
        // A closure goes last, as the other arguments may tell its parameters' types.
        let mut pending: Vec<_> = arguments.into_iter().enumerate().collect();
        pending
            .sort_by_key(|(_, argument)| matches!(argument, Argument::Written(Expr::Closure(_))));
        let mut terms = Vec::new();
        for (at, argument) in pending {
            let expected = self
                .environment
                .fixed(program.substitute(&parameters[at], &with_hints(bound)));
            let term = match argument {
                Argument::Written(written) if generates && at == 1 => {
                    self.generator(written, &expected)?
                }
                Argument::Written(written) => self.expression(written, &expected)?,
                Argument::Lowered(term) => term,
            };
            self.suggest(&term, &expected);
            let takes_box = program.is_library_type(&parameters[at], "Box")
                || (parameters[at].is_generic()
                    && (expected.is_unknown() || program.is_library_type(&expected, "Box")));
            let actual = if takes_box {
                term.ty.clone()
            } else {
                self.unboxed(term.clone()).ty
            };
            // The expected integer type wins, as ours may be wider than the one Verus infers.
            parameters[at].bind(
                if actual.is_unbounded() && expected.is_integer() {
                    &expected
                } else {
                    &actual
                },
                bound,
            );
            terms.push((at, term));
        }
        *bound = with_hints(bound);
        bound
            .values_mut()
            .filter(|ty| ty.kind == Kind::Literal)
            .for_each(|ty| *ty = Ty::INT);
        terms.sort_by_key(|(at, _)| *at);
        terms
            .into_iter()
            .map(|(at, original)| {
                let ty = self
                    .environment
                    .fixed(program.substitute(&parameters[at], bound));
                Ok(Passed {
                    term: self.coerce(original.clone(), &ty)?,
                    original,
                })
            })
            .collect()
    }

    fn find_method(
        &self,
        receiver: Term,
        method: &str,
        written: Option<&Ty>,
    ) -> Outcome<(Callee, Term)> {
        self.seek_method(receiver.clone(), method, written)?
            .ok_or_else(|| self.no_method(&receiver, method))
    }

    /// A method of a receiver or of what it points to, and the one of them that has it.
    fn seek_method(
        &self,
        receiver: Term,
        method: &str,
        written: Option<&Ty>,
    ) -> Outcome<Option<(Callee, Term)>> {
        let access = Access {
            only: None,
            written,
            is_method: true,
        };
        let own = self
            .member(&receiver.ty, method, access)?
            .filter(|callee| self.program.functions[callee.function].has_receiver());
        let is_box = self.program.is_library_type(&receiver.ty, "Box");
        let inner = || self.seek_method(self.dereference(receiver.clone()), method, None);
        match own {
            None if is_box => inner(),
            Some(callee)
                if is_box
                    && self.is_blanket(&callee, &receiver.ty)
                    && inner()?.is_some_and(|(rival, _)| rival.function != callee.function) =>
            {
                Err(format!(
                    "a `Box` and its contents may each have a method `{method}`"
                ))
            }
            own => Ok(own.map(|callee| (callee, receiver))),
        }
    }

    fn no_method(&self, receiver: &Term, method: &str) -> String {
        let ty = self.unboxed(receiver.clone()).ty;
        format!(
            "the method `{method}` of `{}` is not known",
            self.program.describe(&ty)
        )
    }

    /// A function's body with the arguments in place of the parameters.
    fn unfold(&mut self, id: usize, bound: &Substitution, arguments: Vec<Passed>) -> Outcome<Term> {
        let (function, signature) = (&self.program.functions[id], self.emitter.signature(id));

        let body = function
            .body
            .as_ref()
            .filter(|_| !function.has_decreases())
            .ok_or("the function cannot be unfolded")?;
        let mut environment = signature.environment.substituted(self.program, bound);
        environment
            .bounds
            .extend(self.environment.bounds.iter().cloned());
        environment.past_limit |= self.environment.past_limit;
        let outer: (_, Vec<Local>) = (
            std::mem::replace(&mut self.environment, environment),
            std::mem::take(&mut self.locals),
        );
        let term = self.scoped(|this| {
            (this.context.unfolding, this.context.plain) = (this.context.unfolding - 1, false);
            this.parameters(
                function,
                &signature,
                arguments.into_iter().map(|passed| passed.term).collect(),
            )?;
            this.condition(body)
        });
        (self.environment, self.locals) = outer;
        term
    }

    /// Declares a function's parameters as these values.
    pub fn parameters(
        &mut self,
        function: &crate::program::Function,
        signature: &Signature,
        values: Vec<Term>,
    ) -> Outcome<()> {
        for (name, at) in &signature.lengths {
            self.declare_length(name, Ok(&values[*at]));
        }
        function
            .parameters
            .iter()
            .zip(values)
            .try_for_each(|(parameter, value)| self.pattern(&parameter.pattern, value).map(drop))
    }

    /// Declares a const parameter as the length of an array.
    pub fn declare_length(&mut self, name: &str, array: Result<&Term, &String>) {
        let length = array.map(|array| {
            Term::new(
                format!("{RT}::Sequence::length({})", array.code),
                Kind::Machine("usize").into(),
            )
        });
        self.locals.push(Local {
            name: name.into(),
            origin: None,
            value: length.map_err(String::clone),
            entry: None,
        });
    }
}

/// Fills in a primitive's template.
pub(crate) fn instantiate(
    template: &str,
    arguments: &[Term],
    signature: &Signature,
    output: Ty,
    form: Form,
) -> Term {
    let template = template.replace("RT", RT);
    let mut parts = template.split('$');
    let mut code = parts.next().unwrap_or_default().to_string();
    for part in parts {
        let digits = part.trim_start_matches('#');
        let at = usize::from(digits.as_bytes()[0] - b'0');
        let is_sequence =
            arguments[at].form == Form::Lazy && !signature.parameters[at].is_generic();
        code += &match &arguments[at] {
            index if part.starts_with('#') => index.saturated(),
            sequence if is_sequence => sequence.code.clone(),
            other => other.usual(),
        };
        code += &digits[1..];
    }
    match signature.output.kind {
        Kind::Nat => Term::small(format!("({code} as i128)"), 64, output),
        _ => Term {
            form,
            ..Term::new(code, output)
        },
    }
}
