//! Types and paths, as one kind of tree.

use std::fmt;
use std::sync::Arc;

/// A type, the path of a function or a constant, or a const argument. Lifetimes are left out.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Type(Arc<Node>);

#[derive(PartialEq, Eq, Hash)]
struct Node {
    kind: Kind,
    name: Box<str>,
    arguments: Box<[Type]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int {
        bits: u32,
        signed: bool,
    },
    Float {
        bits: u32,
    },
    Bool,
    Char,
    Str,
    Never,
    Reference {
        mutable: bool,
    },
    Pointer {
        mutable: bool,
    },
    Slice,
    /// Its arguments are the element and the length.
    Array,
    Tuple,
    /// An item or a generic parameter. `core` and `alloc` are written `std`, and the arguments of
    /// all segments are joined: `<_ as std::ops::Index>::index` has two.
    Path,
    /// The value of a const argument.
    Literal,
    /// Its arguments are the parameters, and then the result.
    FunctionPointer,
    /// Its arguments are the function's path and its pointer type.
    FunctionItem,
    /// Its name and arguments are those of the closure's path.
    Closure,
    /// The future of an async function or block.
    Coroutine,
    Dynamic,
    /// An `impl Trait`, named by its whole text.
    Opaque,
}

/// Comes before the source position, which is all that MIR says of such a type.
pub(crate) const ASYNC_BLOCK: &str = "async block@";

/// What each generic parameter stands for.
pub type Bindings = Vec<(Box<str>, Type)>;

impl Type {
    pub fn new(kind: Kind, name: &str, arguments: Vec<Type>) -> Type {
        Type(Arc::new(Node {
            kind,
            name: name.into(),
            arguments: arguments.into(),
        }))
    }

    pub fn path(name: &str, arguments: Vec<Type>) -> Type {
        Type::new(Kind::Path, name, arguments)
    }

    pub fn reference(mutable: bool, target: Type) -> Type {
        let name = if mutable { "&mut" } else { "&" };
        Type::new(Kind::Reference { mutable }, name, vec![target])
    }

    pub fn tuple(parts: Vec<Type>) -> Type {
        Type::new(Kind::Tuple, "()", parts)
    }

    pub fn primitive(name: &str) -> Option<Type> {
        let kind = match name {
            "bool" => Kind::Bool,
            "char" => Kind::Char,
            "str" => Kind::Str,
            "f32" => Kind::Float { bits: 32 },
            "f64" => Kind::Float { bits: 64 },
            _ => {
                let (letter, width) = name.split_at_checked(1)?;
                let bits = match width {
                    "8" | "16" | "32" | "64" | "128" => width.parse().ok()?,
                    "size" => usize::BITS,
                    _ => return None,
                };
                let signed = match letter {
                    "i" => true,
                    "u" => false,
                    _ => return None,
                };
                Kind::Int { bits, signed }
            }
        };
        Some(Type::new(kind, name, Vec::new()))
    }

    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The last segment of a path.
    pub fn last_name(&self) -> &str {
        self.name().rsplit("::").next().unwrap_or_default()
    }

    pub fn arguments(&self) -> &[Type] {
        &self.0.arguments
    }

    /// The width of a number, a `bool` or a `char`.
    pub fn bits(&self) -> Option<u32> {
        match self.kind() {
            Kind::Int { bits, .. } | Kind::Float { bits } => Some(bits),
            Kind::Bool => Some(1),
            Kind::Char => Some(32),
            _ => None,
        }
    }

    pub fn is_signed(&self) -> bool {
        matches!(self.kind(), Kind::Int { signed: true, .. })
    }

    pub fn is_path(&self, name: &str) -> bool {
        self.kind() == Kind::Path && self.name() == name
    }

    pub fn is_async_block(&self) -> bool {
        self.kind() == Kind::Coroutine && self.name().starts_with(ASYNC_BLOCK)
    }

    pub fn is_box(&self) -> bool {
        self.is_path("std::boxed::Box")
    }

    /// What a reference, a raw pointer or a box points to.
    pub fn target(&self) -> Option<&Type> {
        let is_pointer = matches!(self.kind(), Kind::Reference { .. } | Kind::Pointer { .. });
        self.arguments()
            .first()
            .filter(|_| is_pointer || self.is_box())
    }

    /// Whether this or any type inside it passes the test.
    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self) || self.arguments().iter().any(|it| it.contains(test))
    }

    /// Whether it is written as a generic parameter is. An item at the crate's root is too.
    pub fn is_bare_name(&self) -> bool {
        let is_lone = self.arguments().is_empty() && !self.name().contains("::");
        self.kind() == Kind::Opaque || self.kind() == Kind::Path && is_lone
    }

    pub fn with_arguments(&self, arguments: Vec<Type>) -> Type {
        Type::new(self.kind(), self.name(), arguments)
    }

    pub fn substitute(&self, bindings: &Bindings) -> Type {
        let bound = |ty: &Type| {
            let mut bindings = bindings.iter().filter(|_| ty.is_bare_name());
            bindings.find(|(name, _)| **name == *ty.name())
        };
        if let Some((_, value)) = bound(self) {
            return value.clone();
        }
        if bindings.is_empty() || !self.contains(&|ty| bound(ty).is_some()) {
            return self.clone();
        }
        let arguments = self.arguments().iter();
        self.with_arguments(arguments.map(|it| it.substitute(bindings)).collect())
    }

    /// Binds the variables of this pattern so that it equals `actual`, and says whether it could.
    pub fn unify(
        &self,
        actual: &Type,
        is_variable: &impl Fn(&Type) -> bool,
        bindings: &mut Bindings,
    ) -> bool {
        if self.is_bare_name() && is_variable(self) {
            if let Some((_, bound)) = bindings.iter().find(|(name, _)| **name == *self.name()) {
                return bound == actual;
            }
            bindings.push((self.name().into(), actual.clone()));
            return true;
        }
        let mut pairs = self.arguments().iter().zip(actual.arguments());
        self.has_head_of(actual)
            && pairs.all(|(pattern, actual)| pattern.unify(actual, is_variable, bindings))
    }

    /// Whether two types differ at most inside their arguments.
    pub fn has_head_of(&self, other: &Type) -> bool {
        self.kind() == other.kind()
            && self.name() == other.name()
            && self.arguments().len() == other.arguments().len()
    }
}

/// Different types have different texts.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())?;
        if let Some((first, rest)) = self.arguments().split_first() {
            write!(formatter, "<{first}")?;
            for argument in rest {
                write!(formatter, ", {argument}")?;
            }
            formatter.write_str(">")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
