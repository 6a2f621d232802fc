//! Lists a side's functions under the names that users see.

use super::items::*;
use super::resolve::Resolver;
use std::collections::HashMap;

/// A function, or a method of one concrete type.
#[derive(Clone, Debug, PartialEq)]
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
    pub signature: Signature,
    pub public: bool,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Written,
    /// In a generic impl, whose bounds this alias may not meet.
    Instantiated,
    /// A method of a formatting trait, which is called with some format options only.
    Formatting,
    /// From a derive. It is compared only with an impl that is written out.
    Derived,
}

/// The type that a method belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    pub name: String,
    /// Valid in the function's module.
    pub code: String,
    /// The struct or enum behind it, if the side declares one.
    pub definition: Option<ItemPath>,
}

const FORMATTING: [&str; 8] = [
    "Display", "Debug", "Binary", "Octal", "LowerHex", "UpperHex", "LowerExp", "UpperExp",
];

/// For each derive: the trait's path, its method, and that method's parameters.
const DERIVES: [(&str, &str, &[&str]); 6] = [
    ("clone::Clone", "clone", &["self"]),
    ("cmp::Ord", "cmp", &["self", "other"]),
    ("cmp::PartialEq", "eq", &["self", "other"]),
    ("cmp::PartialOrd", "partial_cmp", &["self", "other"]),
    ("default::Default", "default", &[]),
    ("fmt::Debug", "fmt", &["self", "f"]),
];

pub fn functions(items: &Items) -> Vec<Function> {
    let lister = Lister::new(items);
    let free = items.functions.iter().map(|(module, signature)| {
        let path = [&module[..], std::slice::from_ref(&signature.name)].concat();
        Function {
            name: path.join("::"),
            qualified_name: path.join("::"),
            module: module.clone(),
            callee: absolute(&path),
            owner: None,
            trait_name: None,
            signature: signature.clone(),
            public: signature.visibility == Visibility::Public,
            origin: Origin::Written,
        }
    });
    let methods = items.impls.iter().flat_map(|block| lister.methods(block));
    let derived = items
        .types
        .iter()
        .flat_map(derived_impls)
        .flat_map(|block| lister.methods(&block));
    free.chain(methods)
        .chain(derived.map(|function| Function {
            origin: Origin::Derived,
            ..function
        }))
        .collect()
}

struct Lister<'a> {
    resolver: Resolver<'a>,
    /// For each generic struct or enum, the aliases that give it all its arguments.
    instances: HashMap<&'a [String], Vec<&'a Type>>,
}

impl<'a> Lister<'a> {
    fn new(items: &'a Items) -> Self {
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
        Lister {
            resolver,
            instances,
        }
    }

    fn methods(&self, block: &Impl) -> Vec<Function> {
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

        let mut functions = Vec::new();
        for (owner, instantiated) in self.owners(block, named, definition) {
            for &signature in &signatures {
                let mut function = method(block, &owner, signature, declared_trait);
                function.public &= exposed;
                function.signature.generic |= block.generic && !instantiated;
                if instantiated && function.origin == Origin::Written {
                    function.origin = Origin::Instantiated;
                }
                functions.push(function);
            }
        }
        functions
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
        let instantiates =
            block.generic && block.self_type.code.split(' ').any(|token| token == "_");
        if instantiates && !instances.is_empty() {
            return instances
                .iter()
                .map(|alias| (owner(alias.path.join("::"), absolute(&alias.path)), true))
                .collect();
        }
        let same = |alias: &&&Type| {
            named.is_some_and(|named| named.path == alias.path)
                || matches!(&alias.body, Body::Alias(target) if target.shown == block.self_type.shown)
        };
        let name = match (instances.iter().find(same), definition) {
            (Some(alias), _) => alias.path.join("::"),
            (_, Some(found)) if instantiates || !found.generics.needs_arguments => {
                found.path.join("::")
            }
            (_, Some(found)) => [found.module(), std::slice::from_ref(&block.self_type.shown)]
                .concat()
                .join("::"),
            _ => block.self_type.shown.clone(),
        };
        vec![(owner(name, block.self_type.code.clone()), false)]
    }
}

fn method(
    block: &Impl,
    owner: &Owner,
    signature: &Signature,
    declared_trait: Option<&Trait>,
) -> Function {
    let name = format!("{}::{}", owner.name, signature.name);
    let mut function = Function {
        qualified_name: name.clone(),
        name,
        module: block.module.clone(),
        callee: format!("<{}>::{}", owner.code, identifier(&signature.name)),
        owner: Some(owner.clone()),
        trait_name: None,
        signature: Signature {
            mentions: signature.mentions.clone().with(&block.mentions),
            ..signature.clone()
        },
        public: signature.visibility == Visibility::Public,
        origin: Origin::Written,
    };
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
    function.qualified_name = format!("<{} as {}>::{}", owner.name, written.shown, signature.name);
    function.callee = format!(
        "<{} as {}>::{}",
        owner.code,
        written.code,
        identifier(&signature.name)
    );
    if declared_trait.is_none() && FORMATTING.contains(&trait_name.as_str()) {
        function.callee = format!("::veq_runtime::formats::{trait_name}::<{}>", owner.code);
        function.signature.parameters.truncate(1);
        function.origin = Origin::Formatting;
    } else if declared_trait.is_none() && trait_name == "Drop" {
        // It cannot be called by name, and is behaviour only through whatever drops the value.
        function.callee = format!("::veq_runtime::std::mem::drop::<{}>", owner.code);
        function.signature.receiver = Some(Receiver::Owned);
        function.public = false;
    }
    function.trait_name = Some(trait_name);
    function
}

/// The impls that a type's derives stand for.
fn derived_impls(declared: &Type) -> impl Iterator<Item = Impl> {
    let last = |path: &str| path.rsplit("::").next().unwrap_or_default().to_string();
    let derived = DERIVES
        .into_iter()
        .filter(move |(path, ..)| declared.derives.contains(&last(path)));
    derived.map(move |(path, method, parameters)| {
        let generic = declared.generics.needs_arguments;
        let code = absolute(&declared.path) + if generic { " < _ >" } else { "" };
        let shown = last(path);
        Impl {
            module: declared.module().into(),
            generic,
            self_type: TypeName {
                code,
                shown: declared.name().into(),
                head: vec![declared.name().into()],
            },
            trait_name: Some(TypeName {
                code: format!("::veq_runtime::std::{path}"),
                head: vec!["std".into(), shown.clone()],
                shown,
            }),
            mentions: Mentions {
                names: [declared.name().into()].into(),
                unnamed: false,
            },
            methods: vec![Signature {
                name: method.into(),
                visibility: Visibility::Public,
                receiver: parameters.first().map(|_| Receiver::Shared),
                parameters: parameters.iter().map(|name| name.to_string()).collect(),
                returns: Returns::Value,
                generic: false,
                is_unsafe: false,
                mentions: Mentions::default(),
                position: declared.position.clone(),
            }],
        }
    })
}
