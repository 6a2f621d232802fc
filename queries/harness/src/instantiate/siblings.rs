//! Relates an impl's parameter to its type's declaration and to that type's other impls, so that all
//! the methods of one type are checked at the same arguments.

use super::{STD, split};
use std::collections::HashMap;
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::{Impl, Items, Parameter, Type, absolute};
use veq_items::syntax::resolve::Resolver;

/// By a generic type's path, its declaration and its inherent impls.
pub struct Siblings<'a>(HashMap<&'a [String], (&'a Type, Vec<&'a Impl>)>);

/// One parameter of a type, as each place declares it.
#[derive(Default)]
pub struct Related<'a> {
    /// As code that is valid in any module.
    pub default: Option<String>,
    /// Each with the module that it is written in.
    pub parameters: Vec<(&'a Parameter, &'a [String])>,
}

impl<'a> Siblings<'a> {
    pub fn new(items: &'a Items, resolver: &Resolver<'a>) -> Self {
        let generic = items.types.iter().filter(|it| it.generics.needs_arguments);
        let mut types: HashMap<_, (_, Vec<_>)> = generic
            .map(|declared| (&declared.path[..], (declared, Vec::new())))
            .collect();
        for block in &items.impls {
            if block.trait_name.is_none()
                && !block.parameters.is_empty()
                && let Some(own) = resolver.find_type(&block.module, &block.self_type.head)
                && let Some((_, impls)) = types.get_mut(&own.path[..])
            {
                impls.push(block);
            }
        }
        Siblings(types)
    }

    /// `None` unless the parameter is one of the impl's, and is itself an argument of its type.
    pub fn of(
        &self,
        parameter: &Parameter,
        function: &Function,
        resolver: &Resolver,
    ) -> Option<Related<'a>> {
        let owner = function.owner.as_ref()?;
        let (declared, impls) = self.0.get(&owner.definition.as_ref()?[..])?;
        let own = arguments(&owner.code);
        let position = own.iter().position(|it| *it == parameter.name)?;
        let original = declared.generics.parameters.get(position)?;
        let mut parameters = vec![(original, declared.module())];
        for block in impls {
            let name = arguments(&block.self_type.code).get(position).copied();
            let found = block.parameters.iter().find(|it| Some(&*it.name) == name);
            parameters.extend(found.map(|found| (found, &block.module[..])));
        }
        let default = original.default.as_ref();
        Some(Related {
            default: default.map(|code| portable(code, declared, &own, resolver)),
            parameters,
        })
    }
}

/// The type and const arguments in a type's code.
fn arguments(code: &str) -> Vec<&str> {
    let inside = code
        .split_once('<')
        .and_then(|(_, rest)| rest.rsplit_once('>'));
    let mut arguments = split(inside.map_or("", |(list, _)| list));
    arguments.retain(|argument| !argument.starts_with('\''));
    arguments
}

/// A default with each path spelled out, and with an impl's `arguments` for the type's parameters.
fn portable(code: &str, declared: &Type, arguments: &[&str], resolver: &Resolver) -> String {
    let module = declared.module();
    let spelled_out = |word: &str| {
        let mut parameters = declared.generics.parameters.iter();
        let position = parameters.position(|parameter| parameter.name == word);
        if let Some(argument) = position.and_then(|position| arguments.get(position)) {
            return argument.to_string();
        }
        let path = [word.to_string()];
        if let Some(own) = resolver.find(module, &path) {
            return absolute(&own);
        }
        match &resolver.spelled_out(module, &path)[..] {
            [library, rest @ ..] if ["alloc", "core", "std"].contains(&library.as_str()) => {
                format!("{STD}{}", rest.join("::"))
                    .trim_end_matches("::")
                    .into()
            }
            path => path.join("::"),
        }
    };
    let mut portable = String::new();
    let mut previous = "";
    for token in code.split_whitespace() {
        if previous != "::" && token != "::" && !previous.is_empty() {
            portable.push(' ');
        }
        if previous != "::" && token.starts_with(char::is_alphabetic) {
            portable += &spelled_out(token);
        } else {
            portable += token;
        }
        previous = token;
    }
    portable
}
