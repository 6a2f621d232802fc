//! Traits, for calls on a generic type. Their impls only forward to free functions.

use super::{Emitter, angled, generic_name};
use crate::graph::Node;
use crate::program::{Mode, Parent, in_library};
use crate::types::{Environment, Generic, Kind, Substitution, Ty};
use crate::{Outcome, RT};

impl Emitter<'_> {
    /// The path of a trait's function for a generic type.
    pub fn dispatch(&mut self, function: usize, bound: &Substitution) -> Outcome<String> {
        let Parent::Trait(id) = self.program.functions[function].parent else {
            return self.instance(function, bound);
        };
        self.reached.dispatched.insert(function);
        let signature = self.signature(function);
        let (own, outer): (Vec<_>, Vec<_>) = signature
            .environment
            .generics
            .iter()
            .map(|generic| &generic.name)
            .partition(|name| signature.own_generics.contains(name));
        let mut outer = self.render_all(
            outer
                .into_iter()
                .map(|name| bound.get(name).unwrap_or(&UNKNOWN)),
        )?;
        let (self_type, own) = (
            outer.remove(0),
            self.type_arguments(own.into_iter(), bound)?,
        );
        Ok(format!(
            "<{self_type} as {}{}>::{}{own}",
            self.trait_name(id),
            angled(&outer),
            self.method_name(function)
        ))
    }

    pub(super) fn trait_name(&mut self, id: usize) -> String {
        self.reached.traits.insert(id);
        format!("__veq_{}_trait{id}", self.program.traits[id].name)
    }

    pub(super) fn has_specification(&self, id: usize) -> bool {
        let declared = &self.program.traits[id];
        !declared.types.is_empty()
            || declared
                .members
                .iter()
                .any(|&member| self.program.functions[member].mode != Mode::Exec)
    }

    pub(super) fn emit_trait(&mut self, id: usize) {
        let program = self.program;
        let declared = &program.traits[id];
        let methods: Vec<_> = declared
            .members
            .iter()
            .copied()
            .filter(|member| self.reached.dispatched.contains(member))
            .collect();
        let implements = |block: &usize| {
            let block = &program.impls[*block];
            // A string is already covered by the library's impl for vectors.
            let is_covered =
                in_library(&block.module) && program.is_library_type(&block.self_type, "String");
            block
                .implements
                .as_ref()
                .is_some_and(|implements| implements.id == id)
                && block.self_type.check().is_ok()
                && !is_covered
        };
        let blocks: Vec<_> = (0..program.impls.len()).filter(implements).collect();
        let impl_name = |block: usize| format!("__veq_impl{block}");

        let mut node = Node::new(
            format!("the trait `{}`", declared.name),
            self.trait_code(id, &methods),
        );
        node.needs.retain(|need| {
            methods
                .iter()
                .all(|&method| *need != self.method_name(method))
        });
        node.wants.extend(blocks.iter().copied().map(impl_name));
        let name = self.trait_name(id);
        self.graph.nodes.insert(name.clone(), node);

        // A method's node stands for every function that a call of it may reach.
        let mut targets: Vec<_> = methods
            .iter()
            .map(|&method| {
                let name = &program.functions[method].name;
                let code = if blocks.is_empty() {
                    Err(format!(
                        "`{}::{name}` has no impl in the specification",
                        declared.name
                    ))
                } else {
                    Ok(String::new())
                };
                Node::new(format!("`{name}`"), code)
            })
            .collect();
        for &block in &blocks {
            let what = format!(
                "the impl of `{}` for `{}`",
                declared.name,
                program.describe(&program.impls[block].self_type)
            );
            let mut node = Node::new(what, self.impl_code(block, &methods));
            for (&method, target) in methods.iter().zip(&mut targets) {
                let function = program
                    .member(
                        &program.impls[block].members,
                        &program.functions[method].name,
                    )
                    .unwrap_or(method);
                let function = self.function_name(function);
                node.needs
                    .retain(|need| *need != function && *need != self.method_name(method));
                node.wants.insert(function.clone());
                target.needs.extend([function, impl_name(block)]);
            }
            self.graph.nodes.insert(impl_name(block), node);
        }
        let names: Vec<_> = methods
            .iter()
            .map(|&method| self.method_name(method))
            .collect();
        self.graph.nodes.extend(names.into_iter().zip(targets));
    }

    fn method_name(&self, function: usize) -> String {
        format!(
            "__veq_{}_method{function}",
            self.program.functions[function].name
        )
    }

    fn trait_code(&mut self, id: usize, methods: &[usize]) -> Outcome<String> {
        let declared = &self.program.traits[id];
        let environment = self
            .program
            .parent_environment(&declared.module, Parent::Trait(id));
        let mut members: String = declared
            .types
            .iter()
            .map(|name| format!("type {}: {RT}::Value; ", generic_name(name)))
            .collect();
        for &method in methods {
            members += &format!("{}; ", self.method_header(method, &environment.names)?.0);
        }
        let (name, generics) = (
            self.trait_name(id),
            self.declare_generics(&environment.generics[1..])?,
        );
        Ok(
            format!("#[doc(hidden)] pub trait {name}{generics}: {RT}::Value {{ {members}}}")
                .replace(&generic_name("Self"), "Self"),
        )
    }

    fn impl_code(&mut self, id: usize, methods: &[usize]) -> Outcome<String> {
        let program = self.program;
        let block = &program.impls[id];
        let implements = block.implements.as_ref().ok_or("an impl of no trait")?;
        let environment = program.parent_environment(&block.module, Parent::Impl(id));
        let of_trait = program.trait_substitution(implements, &block.self_type);
        let mut members = String::new();
        for (name, ty) in &block.types {
            let ty = ty
                .as_ref()
                .ok_or_else(|| format!("the type `{name}` has several definitions"))?;
            members += &format!(
                "type {} = {}; ",
                generic_name(name),
                self.render(&program.resolve(ty, &environment))?
            );
        }
        for &method in methods {
            let (header, arguments, own) = self.method_header(method, &of_trait)?;
            let (function, mut bound) = program.implementation(
                id,
                &program.functions[method].name,
                environment.names.clone(),
            )?;
            let (declared, actual) = (self.signature(method), self.signature(function));
            bound.extend(actual.own_generics.iter().cloned().zip(own));
            let mut call = format!(
                "{}({})",
                self.instance(function, &bound)?,
                arguments.join(", ")
            );
            if program.is_library_type(&actual.output, "Seq")
                && !program.is_library_type(&declared.output, "Seq")
            {
                call = format!("{RT}::Sequence::erase({call})");
            }
            members += &format!("#[inline] {header} {{ {call} }} ");
        }
        let (generics, bounds) = (
            self.declare_generics(&environment.generics)?,
            self.where_clause(&environment)?,
        );
        let implemented = format!(
            "{}{}",
            self.trait_name(implements.id),
            angled(&self.render_all(&implements.arguments)?)
        );
        Ok(format!(
            "impl{generics} {implemented} for {}{bounds} {{ {members}}}",
            self.render(&block.self_type)?
        ))
    }

    /// A method's signature for these arguments of its trait, and its parameters and type parameters.
    fn method_header(
        &mut self,
        method: usize,
        of_trait: &Substitution,
    ) -> Outcome<(String, Vec<String>, Vec<Ty>)> {
        let (program, signature) = (self.program, self.signature(method));
        // The suffix keeps them apart from the impl's.
        let renamed = |name: &String| format!("{name}OfMethod");
        let own: Vec<Ty> = signature
            .own_generics
            .iter()
            .map(|name| Kind::Parameter(renamed(name)).into())
            .collect();
        let mut bound = of_trait.clone();
        bound.extend(
            signature
                .own_generics
                .iter()
                .cloned()
                .zip(own.iter().cloned()),
        );
        let generics = signature
            .environment
            .generics
            .iter()
            .filter(|generic| signature.own_generics.contains(&generic.name));
        let generics: Vec<_> = generics
            .map(|generic| Generic {
                name: renamed(&generic.name),
                ..generic.clone()
            })
            .collect();
        let names: Vec<_> = (0..signature.parameters.len())
            .map(|at| format!("__veqargument_{at}"))
            .collect();
        let mut parameters = Vec::new();
        for (name, ty) in names.iter().zip(&signature.parameters) {
            parameters.push(format!(
                "{name}: {}",
                self.passed_type(ty, &program.substitute(ty, &bound))?
            ));
        }
        let output = self.passed_type(
            &signature.output,
            &program.substitute(&signature.output, &bound),
        )?;
        // The first bound is `Self`'s on this trait, which goes without saying.
        let environment = Environment {
            bounds: signature.environment.bounds[1..].to_vec(),
            ..signature.environment.clone()
        };
        let (generics, bounds) = (
            self.declare_generics(&generics)?,
            self.where_clause(&environment.substituted(program, &bound))?,
        );
        Ok((
            format!(
                "fn {}{generics}({}) -> {output}{bounds}",
                self.method_name(method),
                parameters.join(", ")
            ),
            names,
            own,
        ))
    }
}

static UNKNOWN: Ty = Ty::UNKNOWN;
