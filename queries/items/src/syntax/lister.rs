//! Lists a side's functions under the names that users see.

use super::derives::derived_impls;
use super::functions::{Function, Header, Origin, Owner, Reserve};
use super::items::*;
use super::lazy::Iteration;
use super::resolve::Resolver;
use crate::words::words;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// A callee that rustc rejects.
const NO_FUNCTION: &str = "crate::veq_enclosed";

/// The std iterators that functions commonly return by name.
const ITERATORS: &[&str] = &[
    "Iter",
    "IterMut",
    "IntoIter",
    "Chars",
    "CharIndices",
    "Bytes",
    "Lines",
    "Split",
    "Keys",
    "Values",
    "Chunks",
    "Windows",
    "Map",
    "Filter",
    "Rev",
    "Copied",
    "Cloned",
];

const FORMATTERS: &str = "::veq_runtime::formats::";
const FORMATTING: [&str; 8] = [
    "Display", "Debug", "Binary", "Octal", "LowerHex", "UpperHex", "LowerExp", "UpperExp",
];

pub fn functions(items: &Items) -> Vec<Function> {
    let lister = Lister::new(items);
    let free = items
        .functions
        .iter()
        .map(|(module, signature)| lister.free(module, signature));
    let methods = items.impls.iter().flat_map(|block| lister.methods(block));
    let enclosed = (items.enclosed.iter()).flat_map(|block| lister.enclosed(block));
    let derived = derived_impls(items);
    let derived = derived.iter().flat_map(|block| lister.methods(block));
    let mut all: Vec<Function> = free
        .chain(methods)
        .chain(enclosed)
        .chain(derived.map(|function| Function {
            origin: Origin::Derived,
            ..function
        }))
        .collect();
    note_namesakes(&mut all);
    note_trait_namesakes(&mut all, items);
    all
}

fn note_trait_namesakes(functions: &mut [Function], items: &Items) {
    let headers = functions.iter().flat_map(|function| &function.header);
    let implemented = headers.flat_map(|header| &header.trait_path);
    let mut by_name: HashMap<_, Arc<BTreeSet<_>>> = HashMap::new();
    for path in implemented.chain(items.traits.iter().map(|declared| &declared.path)) {
        Arc::make_mut(by_name.entry(path.last().cloned()).or_default()).insert(path.clone());
    }
    for function in functions {
        function.trait_namesakes = by_name
            .get(&function.trait_name)
            .cloned()
            .unwrap_or_default();
    }
}

fn note_namesakes(functions: &mut [Function]) {
    let name = |function: &Function| {
        let owner = function.owner.as_ref()?;
        let defined = owner.definition.as_ref().and_then(|path| path.last());
        Some((
            defined.unwrap_or(&owner.name).clone(),
            function.signature.name.clone(),
        ))
    };
    let mut headers: HashMap<_, Vec<_>> = HashMap::new();
    for function in functions.iter() {
        let namesakes = headers.entry(name(function)).or_default();
        if function.reserve.is_none() {
            namesakes.extend(function.header.clone());
        }
    }
    for function in functions {
        function.namesakes = headers[&name(function)].clone();
    }
}

pub struct Lister<'a> {
    resolver: Resolver<'a>,
    /// For each generic struct or enum, the aliases that give it all its arguments.
    instances: HashMap<&'a [String], Vec<&'a Type>>,
    /// The side's own iterators, with each of the traits that make them so.
    iterators: HashSet<(&'a ItemPath, &'a str)>,
    /// The names of the side's traits that it implements for its own types alone.
    own_traits: HashSet<&'a String>,
}

impl<'a> Lister<'a> {
    pub fn new(items: &'a Items) -> Self {
        let resolver = Resolver::new(items);
        let mut instances: HashMap<_, Vec<_>> = HashMap::new();
        for alias in items
            .types
            .iter()
            .filter(|declared| !declared.generics.needs_arguments)
        {
            if let Some(definition) = resolver
                .definition(alias)
                .filter(|found| found.generics.needs_arguments)
            {
                instances
                    .entry(&definition.path[..])
                    .or_default()
                    .push(alias);
            }
        }
        let iterators = items.impls.iter().filter_map(|block| {
            let name = block.trait_name.as_ref()?.shown.as_str();
            if !name.ends_with("Iterator") {
                return None;
            }
            let found = resolver.find_type(&block.module, &block.self_type.head)?;
            Some((&found.path, name))
        });
        let iterators = iterators.collect();
        let mut own_traits =
            HashSet::from_iter(items.traits.iter().filter_map(|it| it.path.last()));
        for block in &items.impls {
            let found = resolver.find_type(&block.module, &block.self_type.head);
            if let Some(name) = block.trait_name.as_ref().and_then(|it| it.head.last())
                && found.and_then(|it| resolver.definition(it)).is_none()
            {
                own_traits.remove(name);
            }
        }
        Lister {
            own_traits,
            resolver,
            instances,
            iterators,
        }
    }

    fn free(&self, module: &[String], signature: &Signature) -> Function {
        let path = [module, std::slice::from_ref(&signature.name)].concat();
        self.function(path.join("::"), absolute(&path), module, signature, None)
    }

    /// What free functions and methods have in common.
    pub fn function(
        &self,
        name: String,
        callee: String,
        module: &[String],
        signature: &Signature,
        owner: Option<&Owner>,
    ) -> Function {
        let result = &signature.result;
        let own = owner.and_then(|owner| owner.definition.clone());
        let named = self
            .resolver
            .find_type(module, &result.head)
            .and_then(|named| self.resolver.definition(named));
        let makes = if result.head == ["Self"] {
            own.clone()
        } else {
            named.map(|found| found.path.clone())
        };
        let iterator = |head: &[String], code: &str, is_whole| {
            self.iterator(module, head, code, own.as_ref(), is_whole)
        };
        let lazy = result.lazy.resolved(true, &iterator);
        Function {
            qualified_name: name.clone(),
            name,
            module: module.into(),
            callee,
            owner: owner.cloned(),
            trait_name: None,
            header: None,
            namesakes: Vec::new(),
            trait_namesakes: Arc::default(),
            signature: signature.clone(),
            public: signature.visibility == Visibility::Public,
            exported: signature.visibility == Visibility::Public && !signature.is_hidden,
            public_name: None,
            origin: Origin::Written,
            reserve: None,
            is_redirected: false,
            is_default: false,
            impl_parameters: Vec::new(),
            inferred: Vec::new(),
            instantiation: Vec::new(),
            trials: BTreeSet::new(),
            counts_drops: false,
            supplies: Vec::new(),
            makes,
            lazy,
        }
    }

    /// The iterator that a path in a result leads to. One of the side's own is compared as any other
    /// type, unless it is the whole result of a function that does not belong to it.
    fn iterator(
        &self,
        module: &[String],
        head: &[String],
        code: &str,
        owner: Option<&ItemPath>,
        is_whole: bool,
    ) -> Option<Iteration> {
        let named = self.resolver.find_type(module, head);
        if let Some(found) = named.and_then(|named| self.resolver.definition(named)) {
            let has = |name| self.iterators.contains(&(&found.path, name));
            if !is_whole || owner == Some(&found.path) || !has("Iterator") {
                return None;
            }
            return Some(Iteration {
                is_double_ended: has("DoubleEndedIterator"),
                is_exact: has("ExactSizeIterator"),
                ..Iteration::default()
            });
        }
        if !ITERATORS.contains(&head.last()?.as_str()) || named.is_some() && !is_whole {
            return None;
        }
        Some(Iteration {
            is_double_ended: true,
            is_exact: true,
            is_clone: true,
            code: Some(code.into()),
            ..Iteration::default()
        })
    }

    pub fn methods(&self, block: &Impl) -> Vec<Function> {
        let declared_trait = block
            .trait_name
            .as_ref()
            .and_then(|name| self.resolver.find_trait(&block.module, &name.head));
        let inherited = declared_trait
            .iter()
            .flat_map(|declared| &declared.defaults);
        let inherited = inherited.filter(|default| {
            block
                .methods
                .iter()
                .all(|method| method.name != default.name)
        });
        let signatures: Vec<&Signature> = block.methods.iter().chain(inherited).collect();
        let named = self
            .resolver
            .find_type(&block.module, &block.self_type.head);
        let definition = named.and_then(|named| self.resolver.definition(named));
        let exposed = definition.is_none_or(|found| found.visibility == Visibility::Public)
            && declared_trait.is_none_or(|found| found.visibility == Visibility::Public);
        let trait_path = (block.trait_name.as_ref())
            .map(|name| self.resolver.spelled_out(&block.module, &name.head));

        let mut functions = Vec::new();
        let owners = self.owners(block, named, definition);
        let aliases = owners.iter().filter(|(_, is_alias)| *is_alias);
        let aliases: Vec<String> = aliases.map(|(owner, _)| owner.name.clone()).collect();
        let reserve = definition
            .filter(|_| !aliases.is_empty())
            .map(|found| Reserve {
                aliases,
                is_narrower: !is_as_wide(&block.parameters, &found.generics.parameters),
                is_open: !block.parameters.iter().all(|it| self.takes_own_types(it)),
            });
        for (owner, is_alias) in owners {
            for &signature in &signatures {
                let mut function = self.method(block, &owner, signature, declared_trait);
                function.header = Some(Arc::new(Header {
                    module: block.module.clone(),
                    owner: owner.clone(),
                    trait_name: function.trait_name.clone(),
                    trait_text: block.trait_name.as_ref().map(|name| name.shown.clone()),
                    trait_path: trait_path.clone(),
                    is_formatting: function.callee.starts_with(FORMATTERS),
                }));
                function.is_default = block.methods.iter().all(|it| it.name != signature.name);
                function.public &= exposed;
                let is_hidden = signature.is_hidden
                    || declared_trait
                        .is_some_and(|declared| declared.hidden.contains(&signature.name));
                function.exported = function.public && !is_hidden;
                if is_alias {
                    function.inferred = block
                        .parameters
                        .iter()
                        .map(|parameter| parameter.name.clone())
                        .collect();
                } else {
                    function.impl_parameters = block.parameters.clone();
                    function.reserve = reserve.clone();
                }
                functions.push(function);
            }
        }
        functions
    }

    fn takes_own_types(&self, parameter: &Parameter) -> bool {
        let mut names = parameter.bounds.iter().filter_map(|it| it.path.last());
        names.any(|name| self.own_traits.contains(name))
    }

    /// The public methods of an impl that cannot be named. The others are left to their callers.
    fn enclosed(&self, block: &Impl) -> impl Iterator<Item = Function> {
        let mut block = block.clone();
        // The module may have another type of that name.
        block.self_type.head.clear();
        let methods = self.methods(&block).into_iter();
        methods.filter(|it| it.public).map(|function| Function {
            callee: NO_FUNCTION.into(),
            exported: false,
            origin: Origin::Enclosed,
            ..function
        })
    }

    /// The names of the types that [`Lister::methods`] lists an impl's methods under, in order.
    pub fn owner_names(&self, block: &Impl) -> Vec<String> {
        let named = (self.resolver).find_type(&block.module, &block.self_type.head);
        let definition = named.and_then(|named| self.resolver.definition(named));
        let owners = self.owners(block, named, definition).into_iter();
        owners.map(|(owner, _)| owner.name).collect()
    }

    /// Each type that an impl is checked for, and whether an alias supplied it.
    fn owners(
        &self,
        block: &Impl,
        named: Option<&Type>,
        definition: Option<&Type>,
    ) -> Vec<(Owner, bool)> {
        let owner = |name: String, code: String| Owner {
            name,
            code,
            definition: definition.map(|found| found.path.clone()),
        };
        let instances = definition
            .and_then(|found| self.instances.get(&found.path[..]))
            .map_or(&[][..], Vec::as_slice);
        let is_generic = words(&block.self_type.code).any(|word| {
            block
                .parameters
                .iter()
                .any(|parameter| parameter.name == word)
        });
        if let Some(found) = definition.filter(|_| is_generic && !instances.is_empty()) {
            let own = owner(found.path.join("::"), block.self_type.code.clone());
            return instances
                .iter()
                .map(|alias| (owner(alias.path.join("::"), absolute(&alias.path)), true))
                .chain([(own, false)])
                .collect();
        }
        let same = |alias: &&&Type| {
            named.is_some_and(|named| named.path == alias.path)
                || matches!(&alias.body, Body::Alias(target) if target.shown == block.self_type.shown)
        };
        let name = match (instances.iter().find(same), definition) {
            (Some(alias), _) => alias.path.join("::"),
            (_, Some(found)) if is_generic || !found.generics.needs_arguments => {
                found.path.join("::")
            }
            (_, Some(found)) => [found.module(), std::slice::from_ref(&block.self_type.shown)]
                .concat()
                .join("::"),
            _ => block.self_type.shown.clone(),
        };
        vec![(owner(name, block.self_type.code.clone()), false)]
    }

    fn method(
        &self,
        block: &Impl,
        owner: &Owner,
        signature: &Signature,
        declared_trait: Option<&Trait>,
    ) -> Function {
        let (name, member) = (
            format!("{}::{}", owner.name, signature.name),
            identifier(&signature.name),
        );
        let mut function = self.function(
            name,
            format!("<{}>::{member}", owner.code),
            &block.module,
            signature,
            Some(owner),
        );
        function.signature.mentions = signature.mentions.clone().with(&block.mentions);
        function
            .signature
            .mentions
            .names
            .extend(owner.name.rsplit("::").next().map(String::from));
        let Some(written) = &block.trait_name else {
            return function;
        };
        let trait_name = declared_trait
            .map_or(&written.head, |declared| &declared.path)
            .last()
            .cloned()
            .unwrap_or_default();
        function.qualified_name =
            format!("<{} as {}>::{}", owner.name, written.shown, signature.name);
        function.callee = format!("<{} as {}>::{member}", owner.code, written.code);
        if declared_trait.is_none() && FORMATTING.contains(&trait_name.as_str()) {
            function.callee = format!("{FORMATTERS}{trait_name}::<{}>", owner.code);
            function.signature.parameters.truncate(1);
        } else if declared_trait.is_none() && trait_name == "Drop" {
            // It cannot be called by name.
            function.callee = format!("::veq_runtime::std::mem::drop::<{}>", owner.code);
            function.signature.receiver = Some(Receiver::Owned);
        }
        function.trait_name = Some(trait_name);
        function
    }
}

/// Whether an impl's parameters are its type's, which alone may have defaults.
fn is_as_wide(of_impl: &[Parameter], of_type: &[Parameter]) -> bool {
    let without_default = |parameter: &Parameter| Parameter {
        default: None,
        ..parameter.clone()
    };
    of_impl
        .iter()
        .cloned()
        .eq(of_type.iter().map(without_default))
}
