//! Types, each with its size and alignment under the module's data layout.

use std::sync::Arc;

/// A type. Cloning is cheap, and named types are replaced by their structure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    /// What it is made of.
    pub kind: TypeKind,
    /// The distance in bytes between two elements of an array of this type.
    pub size: u64,
    /// The ABI alignment in bytes.
    pub align: u64,
}

/// The structure of a [`Type`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// No value.
    Void,
    /// An integer of this many bits.
    Int(u32),
    /// A floating-point number.
    Float(FloatKind),
    /// A pointer in the default address space.
    Pointer,
    /// Scalars packed bit by bit, lane 0 lowest.
    Vector {
        /// The type of a lane.
        element: Arc<Type>,
        /// The number of lanes.
        len: u32,
    },
    /// Elements `element.size` bytes apart.
    Array {
        /// The type of an element.
        element: Arc<Type>,
        /// The number of elements.
        len: u64,
    },
    /// A packed or ordinary struct.
    Struct(Arc<[Field]>),
    /// Metadata, a token, or the result of an unsupported instruction.
    Opaque,
}

/// One field of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Bytes from the start of the struct.
    pub offset: u64,
    /// The field's type.
    pub ty: Type,
}

/// A floating-point format, by its name in LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
}

impl FloatKind {
    /// The width in bits.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 => 128,
        }
    }
}

impl Type {
    /// The width of an integer, float, pointer or whole vector; `None` for anything else.
    pub fn bits(&self) -> Option<u32> {
        match &self.kind {
            TypeKind::Int(bits) => Some(*bits),
            TypeKind::Float(kind) => Some(kind.bits()),
            TypeKind::Pointer => Some(self.size as u32 * 8),
            TypeKind::Vector { element, len } => element.bits()?.checked_mul(*len),
            _ => None,
        }
    }

    /// The bytes that a load or store touches: 3 for an `i24`, whose `size` is 4.
    pub fn store_size(&self) -> u64 {
        self.bits()
            .map_or(self.size, |bits| bits.div_ceil(8).into())
    }

    /// The byte offset and type of a struct's field or an array's element.
    pub fn member(&self, index: u64) -> Option<(u64, &Type)> {
        match &self.kind {
            TypeKind::Struct(fields) => {
                let field = fields.get(usize::try_from(index).ok()?)?;
                Some((field.offset, &field.ty))
            }
            TypeKind::Array { element, len } if index < *len => {
                Some((index * element.size, element))
            }
            _ => None,
        }
    }

    /// The type of a lane for a vector, and the type itself otherwise.
    pub fn scalar(&self) -> &Type {
        match &self.kind {
            TypeKind::Vector { element, .. } => element,
            _ => self,
        }
    }

    pub(crate) const VOID: Type = Type {
        kind: TypeKind::Void,
        size: 0,
        align: 1,
    };
    pub(crate) const OPAQUE: Type = Type {
        kind: TypeKind::Opaque,
        size: 0,
        align: 1,
    };
}
