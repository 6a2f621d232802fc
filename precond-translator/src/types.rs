//! Types as a specification sees them. References are gone, as they make no difference to it.

use crate::program::{Parent, Program};
use crate::{Module, Outcome};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ty {
    pub kind: Kind,
    pub arguments: Vec<Ty>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Bool,
    Char,
    Machine(&'static str),
    Float(&'static str),
    Int,
    Nat,
    /// An integer whose type nothing has fixed yet.
    Literal,
    Tuple,
    Datatype(usize),
    /// A `spec_fn`: the parameters, then the result.
    Function,
    Parameter(String),
    /// A trait's associated type, of the first argument, given the trait's arguments after it.
    Associated(usize, String),
    /// A const generic argument.
    Constant(String),
    /// Left for rustc to infer.
    Unknown,
    /// A type that cannot be evaluated, and why.
    Opaque(String),
}

pub(crate) type Substitution = BTreeMap<String, Ty>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TraitRef {
    pub id: usize,
    pub arguments: Vec<Ty>,
    pub associated: Vec<(String, Ty)>,
}

#[derive(Clone)]
pub(crate) struct Generic {
    pub name: String,
    /// The type of a const parameter.
    pub constant: Option<Ty>,
}

/// What the names in a signature or a body mean.
#[derive(Clone)]
pub(crate) struct Environment {
    pub module: Module,
    pub parent: Parent,
    pub generics: Vec<Generic>,
    /// `Self` and the generic parameters.
    pub names: Substitution,
    pub bounds: Vec<(Ty, TraitRef)>,
    /// Whether it has more bounds than we keep.
    pub past_limit: bool,
    pub instance: Instance,
}

/// What generic code was before its parameters were replaced. Its calls mean what they meant then.
#[derive(Clone, Default)]
pub(crate) struct Instance {
    /// What each parameter has become.
    pub arguments: Substitution,
    pub bounds: Vec<InstanceBound>,
    /// The function's parameters that were of a generic type, with that type.
    pub values: BTreeMap<String, Ty>,
}

#[derive(Clone)]
pub(crate) struct InstanceBound {
    pub written: Ty,
    pub actual: Ty,
    pub implements: TraitRef,
}

pub(crate) const MACHINE_TYPES: [&str; 12] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

impl From<Kind> for Ty {
    fn from(kind: Kind) -> Ty {
        Ty {
            kind,
            arguments: Vec::new(),
        }
    }
}

impl Ty {
    pub const UNKNOWN: Ty = Ty {
        kind: Kind::Unknown,
        arguments: Vec::new(),
    };
    pub const BOOL: Ty = Ty {
        kind: Kind::Bool,
        arguments: Vec::new(),
    };
    pub const INT: Ty = Ty {
        kind: Kind::Int,
        arguments: Vec::new(),
    };

    pub fn new(kind: Kind, arguments: Vec<Ty>) -> Ty {
        Ty { kind, arguments }
    }

    pub fn opaque(reason: impl Into<String>) -> Ty {
        Kind::Opaque(reason.into()).into()
    }

    pub fn primitive(name: &str) -> Option<Ty> {
        let kind = match name {
            "bool" => Kind::Bool,
            "char" => Kind::Char,
            "int" => Kind::Int,
            "nat" => Kind::Nat,
            "f32" => Kind::Float("f32"),
            "f64" => Kind::Float("f64"),
            _ => Kind::Machine(MACHINE_TYPES.into_iter().find(|machine| *machine == name)?),
        };
        Some(kind.into())
    }

    pub fn argument(&self, at: usize) -> Ty {
        self.arguments.get(at).cloned().unwrap_or(Ty::UNKNOWN)
    }

    pub fn is_integer(&self) -> bool {
        self.is_unbounded() || self.machine().is_some()
    }

    pub fn is_unbounded(&self) -> bool {
        matches!(self.kind, Kind::Int | Kind::Nat | Kind::Literal)
    }

    pub fn is_unknown(&self) -> bool {
        self.kind == Kind::Unknown
    }

    /// Whether impls are chosen for it only once rustc instantiates the code.
    pub fn is_generic(&self) -> bool {
        matches!(self.kind, Kind::Parameter(_) | Kind::Associated(..))
    }

    pub fn machine(&self) -> Option<&'static str> {
        match self.kind {
            Kind::Machine(name) => Some(name),
            _ => None,
        }
    }

    /// The most bits that a machine integer has on any target.
    pub fn width(&self) -> Option<u32> {
        self.machine().map(|name| name[1..].parse().unwrap_or(64))
    }

    pub fn any(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self) || self.arguments.iter().any(|argument| argument.any(test))
    }

    pub fn datatypes(&self) -> Vec<usize> {
        let own = if let Kind::Datatype(id) = self.kind {
            Some(id)
        } else {
            None
        };
        own.into_iter()
            .chain(self.arguments.iter().flat_map(Ty::datatypes))
            .collect()
    }

    /// Whether knowing this type tells what a parameter is.
    pub fn determines(&self, parameter: &str) -> bool {
        match &self.kind {
            Kind::Parameter(name) => name == parameter,
            Kind::Associated(..) => false,
            _ => self
                .arguments
                .iter()
                .any(|argument| argument.determines(parameter)),
        }
    }

    pub fn size(&self) -> usize {
        1 + self.arguments.iter().map(Ty::size).sum::<usize>()
    }

    /// Fails if any part cannot be evaluated.
    pub fn check(&self) -> Outcome<()> {
        match &self.kind {
            Kind::Opaque(reason) => Err(reason.clone()),
            _ => self.arguments.iter().try_for_each(Ty::check),
        }
    }

    /// This type, with what it leaves unknown taken from another.
    pub fn refined(&self, other: &Ty) -> Ty {
        if self.is_unknown() || (self.kind == Kind::Literal && other.is_integer()) {
            return other.clone();
        }
        if self.kind != other.kind {
            return self.clone();
        }
        let arguments = self
            .arguments
            .iter()
            .enumerate()
            .map(|(at, argument)| argument.refined(&other.argument(at)));
        Ty::new(self.kind.clone(), arguments.collect())
    }

    /// Binds this type's parameters so that it becomes `actual`, and says whether it can.
    pub fn bind(&self, actual: &Ty, bound: &mut Substitution) -> bool {
        match (&self.kind, &actual.kind) {
            (Kind::Opaque(_), _) => false,
            (_, Kind::Unknown) | (Kind::Unknown | Kind::Associated(..), _) => true,
            (Kind::Parameter(name), _) => {
                let known = bound.entry(name.clone()).or_insert(Ty::UNKNOWN);
                *known = known.refined(actual);
                *known == actual.refined(known)
            }
            (Kind::Int, Kind::Literal) => true,
            _ if self.kind != actual.kind || self.arguments.len() != actual.arguments.len() => {
                false
            }
            _ => {
                self.arguments
                    .iter()
                    .zip(&actual.arguments)
                    .filter(|(pattern, actual)| !pattern.bind(actual, bound))
                    .count()
                    == 0
            }
        }
    }
}

impl TraitRef {
    pub fn is_same(&self, other: &TraitRef) -> bool {
        self.id == other.id && self.arguments == other.arguments
    }

    pub fn substituted(&self, program: &Program, bound: &Substitution) -> TraitRef {
        TraitRef {
            id: self.id,
            arguments: self
                .arguments
                .iter()
                .map(|ty| program.substitute(ty, bound))
                .collect(),
            associated: self
                .associated
                .iter()
                .map(|(name, ty)| (name.clone(), program.substitute(ty, bound)))
                .collect(),
        }
    }
}

impl Environment {
    /// The same names, meaning these arguments. Only the instance keeps the bounds on what is then concrete.
    pub fn substituted(&self, program: &Program, bound: &Substitution) -> Environment {
        let all: Vec<_> = self
            .bounds
            .iter()
            .map(|(ty, implements)| InstanceBound {
                written: ty.clone(),
                actual: program.substitute(ty, bound),
                implements: implements.substituted(program, bound),
            })
            .collect();
        let arguments = self.generics.iter().map(|generic| {
            let argument = bound.get(&generic.name).cloned();
            (generic.name.clone(), argument.unwrap_or(Ty::UNKNOWN))
        });
        Environment {
            names: self
                .names
                .iter()
                .map(|(name, ty)| (name.clone(), program.substitute(ty, bound)))
                .collect(),
            bounds: all
                .iter()
                .filter(|it| it.actual.is_generic())
                .map(|it| (it.actual.clone(), it.implements.clone()))
                .collect(),
            instance: Instance {
                arguments: arguments.collect(),
                bounds: all,
                values: self.instance.values.clone(),
            },
            ..self.clone()
        }
    }
}

impl Program {
    /// A type's name for messages.
    pub fn describe(&self, ty: &Ty) -> String {
        match &ty.kind {
            Kind::Bool => "bool".into(),
            Kind::Char => "char".into(),
            Kind::Machine(name) | Kind::Float(name) => name.to_string(),
            Kind::Int | Kind::Literal => "int".into(),
            Kind::Nat => "nat".into(),
            Kind::Tuple => "(..)".into(),
            Kind::Datatype(id) => self.datatypes[*id].name.clone(),
            Kind::Function => "spec_fn".into(),
            Kind::Parameter(name) | Kind::Associated(_, name) | Kind::Constant(name) => {
                name.clone()
            }
            Kind::Unknown | Kind::Opaque(_) => "_".into(),
        }
    }
}
