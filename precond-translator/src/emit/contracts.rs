//! Which functions have contracts, and which clauses apply to each.

use super::Emitter;
use super::clauses::{Condition, Site, label};
use super::datatypes::machine_type;
use crate::cfg::Conditions;
use crate::contract::{Contract, Owner};
use crate::host::{HostFunction, nearest, type_name};
use crate::program::{Function, Mode, Parent, in_library};
use crate::syntax::{self, text};
use crate::types::{Kind, Ty};
use crate::{Wanted, promises};
use std::collections::{BTreeSet, HashMap};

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
        let (mut contracts, mut places) = (Vec::<Contract>::new(), HashMap::new());
        let mut declared: Vec<Vec<Conditions>> = Vec::new();
        for (id, parent) in all {
            let contract = self.contract(id, parent, wanted);
            let mut conditions = program.functions[id].conditions.clone();
            if let Parent::Impl(block) = parent {
                conditions.extend(program.impls[block].conditions.iter().cloned());
            }
            let name = (
                contract.module.clone(),
                contract.owner.clone(),
                contract.function.clone(),
            );
            let place = *places.entry(name).or_insert(contracts.len());
            match contracts.get_mut(place) {
                Some(first) => {
                    first.absorb(contract);
                    declared[place].push(conditions);
                }
                None => {
                    contracts.push(contract);
                    declared.push(vec![conditions]);
                }
            }
        }
        for (contract, declared) in contracts.iter_mut().zip(declared) {
            if !self.is_covered(contract, &declared) {
                for clause in contract.requires.iter_mut().chain(&mut contract.ensures) {
                    clause.check = Err(format!(
                        "`{}` is under a `cfg` that the code's function is not under",
                        contract.function
                    ));
                }
            }
        }
        contracts
    }

    /// Whether one of a contract's declarations exists wherever the code's function does.
    fn is_covered(&self, contract: &Contract, declared: &[Conditions]) -> bool {
        let holds = |known: &Conditions| {
            let mut open = declared.iter().map(|conditions| conditions - known);
            let each: Vec<_> = open.clone().filter(|it| it.len() == 1).flatten().collect();
            open.any(|it| it.is_empty()) || crate::cfg::has_opposites(&each)
        };
        let owner = match &contract.owner {
            Owner::Free => None,
            Owner::Impl {
                type_name: name, ..
            }
            | Owner::Trait { name } => Some(name.clone()),
        };
        let in_code = self.host.functions.get(&(owner, contract.function.clone()));
        let mut in_code: Vec<_> = in_code.into_iter().flatten().collect();
        if in_code.iter().any(|it| it.module == contract.module) {
            in_code.retain(|it| it.module == contract.module);
        }
        match in_code.is_empty() {
            true => holds(&self.host.conditions(&contract.module)),
            false => in_code
                .iter()
                .all(|it| holds(&(&self.host.conditions(&it.module) | &it.conditions))),
        }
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
                        trait_text: block.written_trait.as_ref().map(text),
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
                ..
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
            environment.past_limit |= outer.past_limit;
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
}
