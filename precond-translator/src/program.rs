//! The declarations of a specification, with vstd's.

use crate::Module;
use crate::contract::Unread;
use crate::macros::MacroRules;
use crate::types::{Substitution, TraitRef, Ty};
use std::cell::Cell;
use std::collections::BTreeMap;
use verus_syn::{Attribute, Expr, Generics, Pat, Path, SignatureSpec, Type, TypeParamBound};

/// The module that holds our model of vstd and std. No user's module can have this name.
pub(crate) const LIBRARY: &str = "$vstd";

#[derive(Default)]
pub(crate) struct Program {
    pub scopes: BTreeMap<Module, Scope>,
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
    pub declared: BTreeMap<String, Vec<Definition>>,
    /// What only the host declares.
    pub borrowed: BTreeMap<String, Vec<Definition>>,
    pub imports: BTreeMap<String, Vec<String>>,
    pub globs: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Definition {
    Module(Module),
    Datatype(usize),
    Alias(usize),
    Trait(usize),
    Function(usize),
    Variant(usize, usize),
    /// A module of vstd or std, all of which we merge.
    Library,
    /// Several items under `cfg`s that we cannot evaluate.
    Ambiguous,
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
}

pub(crate) struct Field {
    pub name: String,
    pub ty: Type,
    pub ghost: bool,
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
    pub types: BTreeMap<String, Type>,
    pub members: Vec<usize>,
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
    ) -> Option<(usize, Substitution)> {
        let block = &self.impls[id];
        if let Some(own) = self.member(&block.members, name) {
            return Some((own, bound));
        }
        let implements = block.implements.as_ref()?.substituted(self, &bound);
        let default = self.member(&self.traits[implements.id].members, name)?;
        Some((
            default,
            self.trait_substitution(&implements, &self.substitute(&block.self_type, &bound)),
        ))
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
