//! Lists a side's functions under the names that users see.

use super::derives::derived_impls;
use super::items::*;
use super::lazy::{Iteration, Lazy};
use super::resolve::Resolver;
use crate::words::words;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use veq_core::Key;
use veq_core::Trial;

/// A function, a constant or a static, perhaps of one concrete type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// `module::function` or `Type::method`.
    pub name: String,
    /// `<Type as Trait>::method` for a trait's method, and otherwise the same as `name`.
    pub qualified_name: String,
    /// The module in which `callee` is valid and the function is visible.
    pub module: ItemPath,
    pub callee: String,
    pub owner: Option<Owner>,
    /// The trait's own name.
    pub trait_name: Option<String>,
    /// For a method, the impl that it is listed under.
    pub header: Option<Arc<Header>>,
    /// The impls that give a method of its name to a type of its type's name, its own among them.
    #[serde(skip)]
    pub namesakes: Vec<Arc<Header>>,
    /// The traits of its trait's name that the side declares or implements, its own among them.
    #[serde(skip)]
    pub trait_namesakes: Arc<BTreeSet<ItemPath>>,
    pub signature: Signature,
    /// Whether it is declared `pub`. The side's surface has the compiler's answer.
    pub public: bool,
    /// Whether it is public and is meant to be: it is not `#[doc(hidden)]`.
    pub exported: bool,
    /// Its path for other crates.
    pub public_name: Option<String>,
    pub origin: Origin,
    /// Set for a method of a generic impl that aliases instantiate, which is checked only if none of
    /// them meets the impl's bounds.
    pub reserve: Option<Reserve>,
    /// Whether it is paired for what the compiler says has changed around it, such as where a public
    /// path leads. Then the pair may differ though neither function has been edited.
    pub is_redirected: bool,
    /// Whether it is the default of one of the side's traits, which other types may inherit too.
    pub is_default: bool,
    /// The impl's parameters, unless an alias supplies them. `callee` and the owner's code name them.
    pub impl_parameters: Vec<Parameter>,
    /// The impl's parameters that an alias supplies, which rustc infers.
    pub inferred: Vec<String>,
    /// Such as `T = i32`, for each generic argument that was chosen.
    pub instantiation: Vec<String>,
    /// The trials that choose some of those arguments otherwise.
    pub trials: BTreeSet<Trial>,
    /// Whether an argument counts its drops, and their number is part of the outcome.
    pub counts_drops: bool,
    /// How each argument is made; those past the end are inferred.
    pub supplies: Vec<Supply>,
    /// The struct or enum that it returns, perhaps in an `Option` or `Result`.
    pub makes: Option<ItemPath>,
    /// The iterators in its result.
    pub lazy: Lazy,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Supply {
    /// Decoded as the type that rustc infers.
    Inferred,
    Typed(String),
    /// A made-up closure, after `borrow`.
    Closure {
        borrow: String,
        calls: Calls,
        /// Whether it is called at most once, so that its answer needs no `Clone`.
        once: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Written,
    Derived,
    /// What the compiler or another crate's trait supplies, where the other side writes it out.
    Inherited,
    /// What a call of a new method's name comes to on the old side, if it comes to anything.
    Hidden,
    /// In an impl that only the block around it can name, so it cannot be called.
    Enclosed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reserve {
    pub aliases: Vec<String>,
    /// Whether the impl asks more of its arguments than the type does.
    pub is_narrower: bool,
    /// Whether the crate has arguments for it other than types of its own that meet its own trait.
    pub is_open: bool,
}

/// The type that a method belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    pub name: String,
    /// Valid in the function's module.
    pub code: String,
    /// The struct or enum behind it, if the side declares one.
    pub definition: Option<ItemPath>,
}

/// What tells a method from others of its name.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub module: ItemPath,
    /// Before any generic argument is chosen.
    pub owner: Owner,
    /// The trait's own name.
    pub trait_name: Option<String>,
    /// The trait with its arguments.
    pub trait_text: Option<String>,
    /// Where the trait is declared. Another crate's is as it is imported or written.
    pub trait_path: Option<ItemPath>,
    /// Whether the trait is one of std's formatting traits.
    pub is_formatting: bool,
}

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

impl Function {
    /// Stands for all but its place among the side's lines and functions.
    pub fn key(&self) -> Key {
        let mut placeless = self.clone();
        placeless.signature.position = Position::default();
        Key::of("function", &placeless)
    }

    /// Gives a stored instance of `generic` what the [`key`](Self::key) leaves out.
    pub fn placed_as(mut self, generic: &Function) -> Function {
        self.signature.position = generic.signature.position.clone();
        self.namesakes = generic.namesakes.clone();
        self.trait_namesakes = generic.trait_namesakes.clone();
        self
    }

    /// Whether it is a method of a formatting trait, which is called with some format options only.
    pub fn is_formatting(&self) -> bool {
        self.header.as_ref().is_some_and(|it| it.is_formatting)
    }

    /// Whether an alias supplies its impl's arguments, and so may not meet the impl's bounds.
    pub fn is_of_alias(&self) -> bool {
        !self.inferred.is_empty()
    }

    pub fn is_generic(&self) -> bool {
        !self.impl_parameters.is_empty() || !self.signature.generics.is_empty()
    }

    /// The struct or enum that it belongs to, if the side declares one.
    pub fn definition(&self) -> Option<&ItemPath> {
        self.owner.as_ref()?.definition.as_ref()
    }

    /// Whether callers can use its generic impl at arguments that no alias has.
    pub fn is_beyond_aliases(&self) -> bool {
        self.public && self.reserve.as_ref().is_some_and(|it| it.is_open)
    }

    pub fn takes_closure(&self) -> bool {
        self.supplies
            .iter()
            .any(|supply| matches!(supply, Supply::Closure { .. }))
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
