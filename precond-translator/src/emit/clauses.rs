//! A function for each clause of a contract.

use super::functions::has_loop;
use super::{Emitter, generic_name};
use crate::contract::{Check, Clause};
use crate::graph::{Node, words};
use crate::host::HostFunction;
use crate::lower::{Form, Local, Lowerer, Term};
use crate::program::Function;
use crate::syntax::{self, printed, text};
use crate::types::{Environment, Kind, Ty};
use crate::{Outcome, promises};
use std::collections::BTreeSet;
use verus_syn::spanned::Spanned;
use verus_syn::{Expr, Pat, Type};

/// A function that carries clauses, seen from the impl that they are wanted for.
pub struct Site<'p> {
    pub id: usize,
    pub function: &'p Function,
    pub environment: Environment,
    /// The parameters' types, then the result's.
    pub types: Vec<Ty>,
    pub host: Option<&'p HostFunction>,
    pub inherited: bool,
}

#[derive(Clone, Copy)]
pub enum Condition<'p> {
    Requires(&'p Expr),
    Ensures(&'p Expr),
    Returns(&'p Expr),
    /// A parameter, and the function that is its type's invariant.
    Invariant(usize, &'p Function),
}

impl<'p> Emitter<'p> {
    pub(super) fn clause(&mut self, site: &Site<'p>, condition: Condition<'p>) -> Clause {
        let parameters = &site.function.parameters;
        let count = parameters.len();
        let (text, span, expression) = match condition {
            Condition::Requires(clause) | Condition::Ensures(clause) => {
                (text(clause), clause.span(), Some(clause))
            }
            Condition::Returns(value) => (
                format!("returns {}", text(value)),
                value.span(),
                Some(value),
            ),
            Condition::Invariant(at, invariant) => (
                format!("{}.{}()", label(&parameters[at].pattern), invariant.name),
                invariant.body.span(),
                None,
            ),
        };
        let is_mentioned = |pattern: &Pat| {
            expression.is_some_and(|clause| {
                names(pattern)
                    .iter()
                    .any(|name| syntax::mentions(clause, &syntax::name(name)))
            })
        };
        let check = self.check(site, condition);
        let inputs = match (&check, condition) {
            (Ok(check), _) => check.inputs.clone(),
            (_, Condition::Invariant(at, _)) => vec![at],
            _ => (0..count)
                .filter(|&at| is_mentioned(&parameters[at].pattern))
                .collect(),
        };
        let on_receiver = site.function.has_receiver() && inputs == [0];
        let ghosts = parameters
            .iter()
            .filter(|parameter| parameter.ghost)
            .map(|parameter| &parameter.pattern);
        Clause {
            text,
            line: syntax::line(span),
            uses: inputs
                .iter()
                .copied()
                .filter(|&input| input < count)
                .collect(),
            uses_final: inputs
                .iter()
                .filter_map(|input| input.checked_sub(count))
                .filter(|&at| at < count)
                .collect(),
            uses_result: inputs.contains(&(2 * count)),
            costly: false,
            inherited: site.inherited || expression.is_none(),
            ghost: ghosts.chain(&site.function.extra_ghosts).any(is_mentioned),
            check,
            demands: if let Condition::Requires(clause) = condition {
                on_receiver.then(|| promises::demanded(clause))
            } else {
                None
            },
        }
    }

    fn check(&mut self, site: &Site<'p>, condition: Condition<'p>) -> Outcome<Check> {
        site.function.check_parameters()?;
        let is_conditional = match condition {
            Condition::Invariant(_, invariant) => {
                let always =
                    &self.program.scopes[&invariant.module].conditions | &site.function.conditions;
                !invariant.conditions.is_subset(&always)
                    || syntax::is_conditional(&invariant.attributes, "type_invariant")
            }
            _ => syntax::is_conditional(&site.function.attributes, "verus_spec"),
        };
        if is_conditional {
            return Err("a `cfg` decides whether it applies".into());
        }
        if site.host.is_some_and(|host| {
            host.parameters.len()
                < site
                    .function
                    .parameters
                    .iter()
                    .rposition(|parameter| !parameter.ghost)
                    .map_or(0, |last| last + 1)
        }) {
            return Err("the code's function has fewer parameters than the specification's".into());
        }
        let (body, values) = self.lower_clause(site, condition)?;
        let inputs = site.inputs(&body, &values);
        let (mut parameters, mut needs) = (Vec::new(), Vec::new());
        for value in inputs.iter().map(|&at| &values[at]) {
            needs.extend(self.lifts(&value.ty)?);
            parameters.push(format!("{}: {}", value.code, self.render(&value.ty)?));
        }

        // rustc must be able to infer each type parameter from the arguments, or from the self type.
        let mut environment = site.environment.clone();
        let has = |code: &str, generic: &str| words(code).any(|word| word == generic_name(generic));
        let in_body = environment
            .generics
            .iter()
            .any(|generic| has(&body.code, &generic.name));
        if !in_body
            && !inputs.iter().any(|&at| {
                values[at]
                    .ty
                    .any(&|part| matches!(part.kind, Kind::Associated(..)))
            })
        {
            environment.bounds.clear();
        }
        let is_inferred =
            |generic: &str| inputs.iter().any(|&at| values[at].ty.determines(generic));
        let self_type = environment
            .names
            .get("Self")
            .filter(|ty| {
                let is_needed = |name: &str| {
                    !is_inferred(name) && (in_body || has(&parameters.join(" "), name))
                };
                environment
                    .generics
                    .iter()
                    .any(|generic| ty.determines(&generic.name) && is_needed(&generic.name))
            })
            .cloned();
        if let Some(self_type) = &self_type {
            needs.extend(self.lifts(self_type)?);
            parameters.insert(
                0,
                format!(
                    "_: ::core::marker::PhantomData<{}>",
                    self.render(self_type)?
                ),
            );
        }
        let (known, unknown): (Vec<_>, Vec<_>) = environment.generics.iter().partition(|generic| {
            is_inferred(&generic.name)
                || self_type
                    .as_ref()
                    .is_some_and(|ty| ty.determines(&generic.name))
        });
        if let Some(generic) = unknown.iter().find(|generic| {
            has(&body.code, &generic.name) || has(&parameters.join(" "), &generic.name)
        }) {
            return Err(format!(
                "the arguments that the clause reads do not tell what `{}` is",
                generic.name
            ));
        }
        let is_unknown = |ty: &Ty| {
            unknown
                .iter()
                .any(|generic| ty.any(&|part| part.kind == Kind::Parameter(generic.name.clone())))
        };
        let bounds = environment
            .bounds
            .iter()
            .filter(|(ty, bound)| !is_unknown(ty) && !bound.arguments.iter().any(is_unknown))
            .cloned()
            .collect();
        let bounds = self.where_clause(&Environment {
            bounds,
            ..environment.clone()
        })?;
        let rest = format!(
            "{}({}) -> bool{bounds} {{ {} }}",
            self.declare_generics(known.iter().copied())?,
            parameters.join(", "),
            body.code
        );

        let next = format!("__veq_clause{}", self.clauses.len());
        let function = self.clauses.entry(rest.clone()).or_insert(next).clone();
        let code = format!("#[inline] fn {function}{rest}");
        let mut node = Node {
            costly: has_loop(&code),
            ..Node::new("the clause".into(), Ok(code.clone()))
        };
        node.needs.extend(needs);
        if known.iter().any(|generic| generic.constant.is_none()) {
            node.wants.extend(self.all_lifts());
        }
        self.graph.nodes.insert(function.clone(), node);
        let mut check = Check {
            node: function.clone(),
            function,
            takes_self_type: self_type.is_some(),
            inputs,
            code,
        };
        if let Some(host) = site.host.filter(|host| host.concrete) {
            self.probe(&mut check, host, site.function.parameters.len());
        }
        Ok(check)
    }

    /// The clause, and variables for the entry values, the final values and the result.
    fn lower_clause(
        &mut self,
        site: &Site<'p>,
        condition: Condition<'p>,
    ) -> Outcome<(Term, Vec<Term>)> {
        let (function, signature) = (site.function, self.signature(site.id));
        let is_after = matches!(condition, Condition::Ensures(_) | Condition::Returns(_));
        let mut lowerer = Lowerer::new(self, site.environment.clone());
        let (mut entries, mut exits) = (Vec::new(), Vec::new());
        for (parameter, ty) in function.parameters.iter().zip(&site.types) {
            let entry = lowerer.fresh(&label(&parameter.pattern), ty.clone(), Form::Usual);
            let exit = lowerer.fresh(
                &format!("final_{}", label(&parameter.pattern)),
                ty.clone(),
                Form::Usual,
            );
            let is_mutable = matches!(&parameter.ty, Type::Reference(reference) if reference.mutability.is_some());
            let value = if is_mutable && is_after {
                &exit
            } else {
                &entry
            };
            let value = if parameter.ghost {
                Err(ghost_reason(&parameter.pattern))
            } else {
                ty.check().map(|()| value.clone())
            };
            declare(
                &mut lowerer,
                &parameter.pattern,
                value,
                is_mutable.then_some(&entry),
            );
            entries.push(entry);
            exits.push(exit);
        }
        for pattern in &function.extra_ghosts {
            declare(&mut lowerer, pattern, Err(ghost_reason(pattern)), None);
        }
        for (name, at) in &signature.lengths {
            lowerer.declare_length(name, Ok(&entries[*at]));
        }
        let result = lowerer.fresh("result", site.types[entries.len()].clone(), Form::Usual);
        if let Some(pattern) = function.result.as_ref().filter(|_| is_after) {
            declare(&mut lowerer, pattern, Ok(result.clone()), None);
        }
        let body = match condition {
            Condition::Requires(clause) | Condition::Ensures(clause) => {
                lowerer.condition(clause)?
            }
            Condition::Invariant(at, invariant) => {
                lowerer.method(entries[at].clone(), &invariant.name, Vec::new())?
            }
            Condition::Returns(value) => {
                let value = lowerer.expression(value, &result.ty)?;
                lowerer.equal(result.clone(), value)?
            }
        };
        Ok((body, [entries, exits, vec![result]].concat()))
    }

    /// Makes the call once in an item, so that if the host's types do not fit, it is an item that
    /// rustc rejects, and not the caller's code.
    fn probe(&mut self, check: &mut Check, host: &HostFunction, count: usize) {
        let names: Vec<_> = (0..=2 * count)
            .map(|at| format!("__veqargument_{at}"))
            .collect();
        let type_of = |at: usize| {
            if at == 2 * count {
                &host.output
            } else {
                &host.parameters[at % count]
            }
        };
        let parameters: Vec<_> = check
            .inputs
            .iter()
            .map(|&at| format!("{}: &{}", names[at], type_of(at)))
            .collect();
        let call = check.call(
            host.self_type.as_deref(),
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        let code = format!(
            "const _: () = {{ fn __veqprobe({}) -> bool {{ {call} }} }};",
            parameters.join(", ")
        );
        let next = format!("__veq_probe{}", self.clauses.len());
        check.node = self
            .clauses
            .entry(format!("{:?} {code}", host.module))
            .or_insert(next)
            .clone();
        let node = Node {
            module: host.module.clone(),
            ..Node::new(
                "passing the function's arguments to the clause".into(),
                Ok(code),
            )
        };
        self.graph.nodes.insert(check.node.clone(), node);
    }
}

impl Site<'_> {
    /// The values that a clause reads, and those that it needs only to tell a type parameter.
    fn inputs(&self, body: &Term, values: &[Term]) -> Vec<usize> {
        let mut inputs: BTreeSet<_> = (0..values.len())
            .filter(|&at| body.mentions(&values[at].code))
            .collect();
        for name in self
            .environment
            .generics
            .iter()
            .map(|generic| &generic.name)
        {
            let mut given = inputs
                .iter()
                .map(|&at| &values[at].ty)
                .chain(self.environment.names.get("Self"));
            if body.mentions(&generic_name(name)) && !given.any(|ty| ty.determines(name)) {
                inputs.extend(
                    (0..self.function.parameters.len()).find(|&at| values[at].ty.determines(name)),
                );
            }
        }
        inputs.into_iter().collect()
    }
}

/// Declares a parameter's names. If it cannot be read, only the clauses that use it fail.
fn declare(lowerer: &mut Lowerer, pattern: &Pat, value: Outcome<Term>, entry: Option<&Term>) {
    let locals = match (pattern, value) {
        (Pat::Ident(binding), value) => vec![(binding.ident.clone(), value)],
        (_, value) => match value.and_then(|value| lowerer.pattern(pattern, value)) {
            Ok(_) => Vec::new(),
            Err(reason) => names(pattern)
                .into_iter()
                .map(|name| (name, Err(reason.clone())))
                .collect(),
        },
    };
    for (name, value) in locals {
        lowerer.locals.push(Local {
            name: syntax::name(&name),
            origin: lowerer.origin(&name),
            value,
            entry: entry.cloned(),
        });
    }
}

fn names(pattern: &Pat) -> Vec<proc_macro2::Ident> {
    match pattern {
        Pat::Ident(binding) => vec![binding.ident.clone()],
        Pat::Type(typed) => names(&typed.pat),
        Pat::Reference(inner) => names(&inner.pat),
        Pat::Tuple(parts) => parts.elems.iter().flat_map(names).collect(),
        Pat::TupleStruct(parts) => parts.elems.iter().flat_map(names).collect(),
        Pat::Struct(parts) => parts
            .fields
            .iter()
            .flat_map(|field| names(&field.pat))
            .collect(),
        _ => Vec::new(),
    }
}

pub fn label(pattern: &Pat) -> String {
    match pattern {
        Pat::Ident(binding) => syntax::name(&binding.ident),
        other => printed(other),
    }
}

fn ghost_reason(pattern: &Pat) -> String {
    format!(
        "`{}` is a ghost or tracked argument, which is erased at run time",
        text(pattern)
    )
}
