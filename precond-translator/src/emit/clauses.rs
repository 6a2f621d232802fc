//! Contracts, and a function for each of their clauses.

use super::datatypes::machine_type;
use super::functions::has_loop;
use super::{Emitter, generic_name};
use crate::contract::{Check, Clause, Contract, Owner};
use crate::graph::{Node, words};
use crate::host::{HostFunction, nearest, type_name};
use crate::lower::{Form, Local, Lowerer, Term};
use crate::program::{Function, Mode, Parent, in_library};
use crate::syntax::{self, printed, text};
use crate::types::{Environment, Kind, Ty};
use crate::{Outcome, Wanted, promises};
use std::collections::BTreeSet;
use verus_syn::spanned::Spanned;
use verus_syn::{Expr, Pat, Type};

/// A function that carries clauses, seen from the impl that they are wanted for.
struct Site<'p> {
    id: usize,
    function: &'p Function,
    environment: Environment,
    /// The parameters' types, then the result's.
    types: Vec<Ty>,
    host: Option<&'p HostFunction>,
    inherited: bool,
}

#[derive(Clone, Copy)]
enum Condition<'p> {
    Requires(&'p Expr),
    Ensures(&'p Expr),
    Returns(&'p Expr),
    /// A parameter, and the function that is its type's invariant.
    Invariant(usize, &'p Function),
}

impl<'p> Emitter<'p> {
    pub(super) fn contracts(&mut self, wanted: Wanted) -> Vec<Contract> {
        let program = self.program;
        let is_executable = |id: &usize| {
            program.functions[*id].mode == Mode::Exec && !in_library(&program.functions[*id].module)
        };
        let mut all: Vec<_> = (0..program.functions.len())
            .filter(is_executable)
            .map(|id| (id, program.functions[id].parent))
            .collect();
        for (id, block) in program.impls.iter().enumerate() {
            let declared = block
                .implements
                .iter()
                .flat_map(|implements| &program.traits[implements.id].members)
                .copied();
            let defaults = declared.filter(is_executable).filter(|&member| {
                program
                    .member(&block.members, &program.functions[member].name)
                    .is_none()
            });
            all.extend(defaults.map(|member| (member, Parent::Impl(id))));
        }
        all.into_iter()
            .map(|(id, parent)| self.contract(id, parent, wanted))
            .collect()
    }

    fn contract(&mut self, id: usize, parent: Parent, wanted: Wanted) -> Contract {
        let program = self.program;
        let function = &program.functions[id];
        let (module, owner) = match parent {
            Parent::Module => (&function.module, Owner::Free),
            Parent::Trait(id) => (
                &function.module,
                Owner::Trait {
                    name: program.traits[id].name.clone(),
                },
            ),
            Parent::Impl(id) => {
                let block = &program.impls[id];
                let trait_name = block.written_trait.as_ref().map(syntax::last_name);
                (
                    &block.module,
                    Owner::Impl {
                        type_name: type_name(&block.written_type),
                        type_text: text(&block.written_type),
                        trait_name,
                    },
                )
            }
        };
        let mut contract = Contract {
            module: module.clone(),
            owner,
            function: function.name.clone(),
            parameters: function
                .parameters
                .iter()
                .map(|parameter| label(&parameter.pattern))
                .collect(),
            requires: Vec::new(),
            ensures: Vec::new(),
            promises: BTreeSet::new(),
        };
        let host = self.host_function(&contract);
        let sites: Vec<_> = program
            .declaration(id)
            .into_iter()
            .chain([id])
            .map(|id| self.site(id, parent, host))
            .collect();
        if let Some(own) = sites.last() {
            for (at, ty) in own.types[..function.parameters.len()].iter().enumerate() {
                let invariant = self
                    .invariant(ty)
                    .filter(|_| !function.parameters[at].ghost);
                contract.requires.extend(
                    invariant
                        .map(|invariant| self.clause(own, Condition::Invariant(at, invariant))),
                );
            }
        }
        for (site, spec) in sites
            .iter()
            .filter_map(|site| Some((site, site.function.spec.as_ref()?)))
        {
            let requires = spec
                .requires
                .iter()
                .flat_map(|clauses| &clauses.exprs.exprs);
            contract
                .requires
                .extend(requires.map(|clause| self.clause(site, Condition::Requires(clause))));
            let ensures = spec.ensures.iter().flat_map(|clauses| &clauses.exprs.exprs);
            contract
                .promises
                .extend(ensures.clone().flat_map(promises::promised));
            if wanted == Wanted::RequiresAndEnsures {
                let returns = spec
                    .returns
                    .iter()
                    .flat_map(|clauses| &clauses.exprs.exprs)
                    .map(Condition::Returns);
                contract.ensures.extend(
                    ensures
                        .map(Condition::Ensures)
                        .chain(returns)
                        .map(|condition| self.clause(site, condition)),
                );
            }
        }
        contract
    }

    fn invariant(&self, ty: &Ty) -> Option<&'p Function> {
        let blocks = self.program.impls.iter().filter(|block| {
            matches!(ty.kind, Kind::Datatype(_)) && block.self_type.kind == ty.kind
        });
        let mut members = blocks
            .flat_map(|block| &block.members)
            .map(|&member| &self.program.functions[member]);
        members.find(|member| syntax::attribute(&member.attributes, "type_invariant").is_some())
    }

    fn host_function(&self, contract: &Contract) -> Option<&'p HostFunction> {
        let (type_name, written) = match &contract.owner {
            Owner::Free => (None, None),
            Owner::Impl {
                type_name,
                type_text,
                trait_name,
            } => (Some(type_name.clone()), Some((type_text, trait_name))),
            Owner::Trait { .. } => return None,
        };
        let dense = |text: &str| text.replace(char::is_whitespace, "");
        let same_impl = |found: &&HostFunction| {
            written.is_none_or(|(ty, _)| {
                !found.concrete || found.self_type.as_deref().map(dense) == Some(dense(ty))
            })
        };
        let candidates = self
            .host
            .functions
            .get(&(type_name, contract.function.clone()))?
            .iter()
            .filter(same_impl);
        nearest(candidates.collect(), |found| {
            found.module == contract.module
                && written.is_none_or(|(_, name)| *name == found.trait_name)
        })
    }

    fn site(&mut self, id: usize, parent: Parent, host: Option<&'p HostFunction>) -> Site<'p> {
        let program = self.program;
        let (function, signature) = (&program.functions[id], self.signature(id));
        let mut environment = signature.environment.clone();
        let mut types = [
            &signature.parameters[..],
            std::slice::from_ref(&signature.output),
        ]
        .concat();
        if let Parent::Impl(block) = parent
            && function.parent != parent
            && let Some(implements) = &program.impls[block].implements
        {
            let outer = program.parent_environment(&program.impls[block].module, parent);
            let mut bound = environment.names.clone();
            bound.extend(program.trait_substitution(implements, &program.impls[block].self_type));
            types = types
                .iter()
                .map(|ty| program.substitute(ty, &bound))
                .collect();
            environment = environment.substituted(program, &bound);
            environment
                .generics
                .retain(|generic| signature.own_generics.contains(&generic.name));
            environment.generics.splice(0..0, outer.generics);
            environment.bounds.extend(outer.bounds);
        }
        // Another implementation may take other integer types.
        for (ty, written) in types.iter_mut().zip(
            host.iter()
                .flat_map(|host| host.parameters.iter().chain([&host.output])),
        ) {
            if let Some(actual) = machine_type(written).filter(|_| ty.is_integer()) {
                *ty = actual;
            }
        }
        Site {
            id,
            function,
            environment,
            types,
            host,
            inherited: function.parent != parent,
        }
    }

    fn clause(&mut self, site: &Site<'p>, condition: Condition<'p>) -> Clause {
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

fn label(pattern: &Pat) -> String {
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
