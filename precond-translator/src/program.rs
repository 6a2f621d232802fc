//! The declarations of a specification, with vstd's.

use crate::cfg::Conditions;
use crate::contract::Unread;
use crate::macros::MacroRules;
use crate::names::Namespace;
use crate::types::{Substitution, TraitRef, Ty};
use crate::{Module, Outcome};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use verus_syn::{Attribute, Expr, Generics, Pat, Path, SignatureSpec, Type, TypeParamBound};

/// The module that holds our model of vstd and std. No user's module can have this name.
pub(crate) const LIBRARY: &str = "$vstd";

#[derive(Default)]
pub(crate) struct Program {
    pub scopes: BTreeMap<Module, Scope>,
    pub globs: Vec<Glob>,
    pub datatypes: Vec<Datatype>,
    pub aliases: Vec<Alias>,
    pub traits: Vec<Trait>,
    pub impls: Vec<Impl>,
    pub functions: Vec<Function>,
    pub macros: Vec<MacroRules>,
    pub unread: Vec<Unread>,
    /// How deep, and how many steps into, the resolution of one type we are.
    pub resolving: Cell<(usize, usize)>,
}

#[derive(Default)]
pub(crate) struct Scope {
    /// What holds wherever the module exists.
    pub conditions: Conditions,
    pub declared: BTreeMap<String, Vec<Binding<Definition>>>,
    /// What only the host declares.
    pub borrowed: BTreeMap<String, Vec<Binding<Definition>>>,
    pub imports: BTreeMap<String, Vec<Binding<Vec<String>>>>,
    pub globs: Vec<Binding<usize>>,
    /// What statics, and macros that were not expanded, seem to declare.
    pub unread: BTreeSet<(String, Namespace)>,
}

#[derive(Clone)]
pub(crate) struct Binding<T> {
    pub target: T,
    /// The module inside which it can be seen.
    pub visible: Module,
    pub conditions: Conditions,
}

pub(crate) struct Glob {
    pub module: Module,
    pub path: Vec<String>,
    /// Filled in once every name is known.
    pub source: Option<Definition>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Definition {
    Module(Module),
    Datatype(usize),
    Alias(usize),
    Trait(usize),
    Function(usize),
    Variant(usize, usize),
    Builtin(&'static str),
    /// A module of vstd or std, by its last name. We merge them all.
    Library(String),
    /// Several items, from different globs or under `cfg`s that we cannot evaluate.
    Ambiguous(Vec<Definition>),
    /// Something that was not read, such as an item of another crate.
    Foreign,
    /// Nothing, unless a glob that we cannot read brings it.
    Unlisted,
    PastLimit,
}

pub(crate) struct Datatype {
    pub module: Module,
    pub name: String,
    pub generics: Generics,
    pub is_enum: bool,
    pub variants: Vec<Variant>,
    /// The Rust type that stands for a library type, with `$0`, `$1` for its arguments.
    pub native: Option<String>,
    /// Whether it exists only in specifications.
    pub ghost: bool,
}

pub(crate) struct Variant {
    /// Empty for a struct.
    pub name: String,
    pub fields: Vec<Field>,
    /// Whether a `cfg` may remove it.
    pub conditional: bool,
}

pub(crate) struct Field {
    pub name: String,
    pub ty: Type,
    pub ghost: bool,
    /// Whether a `cfg` may remove it.
    pub conditional: bool,
    /// Whether a `cfg` may give its name or its position to another field.
    pub ambiguous: bool,
}

pub(crate) struct Alias {
    pub module: Module,
    pub generics: Generics,
    pub ty: Type,
}

pub(crate) struct Trait {
    pub module: Module,
    pub name: String,
    pub generics: Generics,
    pub supertraits: Vec<TypeParamBound>,
    pub types: Vec<String>,
    pub members: Vec<usize>,
}

pub(crate) struct Impl {
    pub module: Module,
    pub generics: Generics,
    pub written_type: Type,
    pub written_trait: Option<Path>,
    /// `None` for a type that has several definitions.
    pub types: BTreeMap<String, Option<Type>>,
    pub members: Vec<usize>,
    pub conditions: Conditions,
    /// Whether a macro that was not expanded may give it more members.
    pub incomplete: bool,
    /// Filled in once every name is known.
    pub self_type: Ty,
    pub implements: Option<TraitRef>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Parent {
    Module,
    Impl(usize),
    Trait(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Spec,
    Exec,
    SpecConstant,
    ExecConstant,
}

/// A function, or a constant as a function of nothing.
pub(crate) struct Function {
    pub module: Module,
    pub parent: Parent,
    pub name: String,
    pub mode: Mode,
    /// The module inside which it can be seen.
    pub visible: Module,
    pub conditions: Conditions,
    /// Whether a `cfg` may remove some of its parameters.
    pub varies: bool,
    /// Whether its impl or trait has another member of its name.
    pub repeated: bool,
    pub attributes: Vec<Attribute>,
    pub generics: Generics,
    pub parameters: Vec<Parameter>,
    pub output: Option<Type>,
    pub result: Option<Pat>,
    pub spec: Option<SignatureSpec>,
    /// Ghost parameters that `#[verus_spec(with ..)]` adds.
    pub extra_ghosts: Vec<Pat>,
    /// What it means in a specification.
    pub body: Option<Expr>,
}

pub(crate) struct Parameter {
    pub pattern: Pat,
    pub ty: Type,
    pub ghost: bool,
}

impl Function {
    /// Fails if a `cfg` decides what a call of it means.
    pub fn check(&self) -> Outcome<()> {
        if self.repeated {
            return Err(format!("`{}` has several definitions", self.name));
        }
        self.check_parameters()
    }

    pub fn check_parameters(&self) -> Outcome<()> {
        match self.varies {
            true => Err(format!("a `cfg` decides the parameters of `{}`", self.name)),
            false => Ok(()),
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.mode, Mode::SpecConstant | Mode::ExecConstant)
    }

    pub fn has_decreases(&self) -> bool {
        self.spec
            .as_ref()
            .is_some_and(|spec| spec.decreases.is_some())
    }

    pub fn has_receiver(&self) -> bool {
        self.parameters
            .first()
            .is_some_and(|first| crate::syntax::mentions(&first.pattern, "self"))
    }
}

impl Program {
    pub fn member(&self, members: &[usize], name: &str) -> Option<usize> {
        members
            .iter()
            .copied()
            .find(|&member| self.functions[member].name == name)
    }

    /// The trait's declaration of a function in an impl.
    pub fn declaration(&self, function: usize) -> Option<usize> {
        let Parent::Impl(id) = self.functions[function].parent else {
            return None;
        };
        self.member(
            &self.traits[self.impls[id].implements.as_ref()?.id].members,
            &self.functions[function].name,
        )
    }

    /// An impl's own function, or else its trait's, with what the parameters of that one's parent are.
    pub fn implementation(
        &self,
        id: usize,
        name: &str,
        bound: Substitution,
    ) -> Outcome<(usize, Substitution)> {
        let block = &self.impls[id];
        let implements = block.implements.as_ref();
        let declared = implements.and_then(|it| self.member(&self.traits[it.id].members, name));
        if let Some(own) = self.member(&block.members, name) {
            let has_default = declared.is_some_and(|it| self.functions[it].body.is_some());
            if has_default && !self.functions[own].conditions.is_subset(&block.conditions) {
                return Err(format!(
                    "a `cfg` decides whether an impl overrides `{name}`"
                ));
            }
            return Ok((own, bound));
        }
        if block.incomplete {
            return Err(format!(
                "a macro that was not expanded may override `{name}`"
            ));
        }
        let (implements, default) = implements
            .zip(declared)
            .ok_or_else(|| format!("an impl lacks `{name}`"))?;
        let self_type = self.substitute(&block.self_type, &bound);
        let implements = implements.substituted(self, &bound);
        Ok((default, self.trait_substitution(&implements, &self_type)))
    }

    /// What `Self` and a trait's parameters are, for a type that implements it.
    pub fn trait_substitution(&self, implements: &TraitRef, self_type: &Ty) -> Substitution {
        let declared = &self.traits[implements.id];
        let names = self
            .environment(&declared.module, &declared.generics)
            .generics
            .into_iter()
            .map(|generic| generic.name);
        names
            .zip(implements.arguments.iter().cloned())
            .chain([("Self".into(), self_type.clone())])
            .collect()
    }
}

pub(crate) fn in_library(module: &[String]) -> bool {
    module.first().is_some_and(|first| first == LIBRARY)
}
