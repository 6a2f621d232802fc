//! Constants and global variables.

use std::ops::Range;

use crate::{BinaryOp, CastOp, SymbolRef, Type, TypeKind};

/// A typed constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    /// Its type.
    pub ty: Type,
    /// Its value.
    pub kind: ConstantKind,
}

/// The value of a [`Constant`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConstantKind {
    /// A scalar of up to 128 bits, zero-extended: an integer, the bits of a float, or a pointer
    /// into no object (`null`, `inttoptr`).
    Bits(u128),
    /// A wider integer, in 64-bit words from the lowest.
    WideBits(Box<[u64]>),
    /// `undef`, of any type.
    Undef,
    /// `poison`, of any type.
    Poison,
    /// An array, struct or vector of zeros.
    Zero,
    /// An array of `i8`.
    Bytes(Box<[u8]>),
    /// Every member of an array, struct or vector.
    Aggregate(Box<[Constant]>),
    /// The address of a function or global, plus a byte offset.
    Address {
        /// Resolve it with [`Program::resolve`](crate::Program::resolve).
        symbol: SymbolRef,
        /// Bytes from its start.
        offset: i64,
    },
    /// A cast to this constant's type, such as `ptrtoint` of an address.
    Cast(CastOp, Box<Constant>),
    /// Wrapping arithmetic on two constants.
    Binary(BinaryOp, Box<[Constant; 2]>),
}

/// A global variable or constant.
#[derive(Clone, Debug)]
pub struct Global {
    /// The type, which gives the size.
    pub ty: Type,
    /// The alignment in bytes.
    pub align: u64,
    /// Whether writing to it is undefined behaviour.
    pub constant: bool,
    /// Whether each thread has its own.
    pub thread_local: bool,
    /// Whether the linker may give it the address of an equal constant.
    pub unnamed_address: bool,
    /// `None` if it is only declared.
    pub initializer: Option<Initializer>,
}

/// A global's first contents. The lists are in address order, and cover bytes that are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Initializer {
    /// Every byte, little-endian.
    pub bytes: Vec<u8>,
    /// The bytes that are `undef`, `poison` or padding.
    pub undefined: Vec<Range<u64>>,
    /// The pointers to other symbols.
    pub relocations: Vec<Relocation>,
    /// What only the linker can compute, by offset: the differences in a relative jump table.
    pub expressions: Vec<(u64, Constant)>,
}

/// A pointer stored in a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where the pointer is stored.
    pub offset: u64,
    /// What it points into.
    pub target: SymbolRef,
    /// Bytes from the start of the target.
    pub addend: i64,
}

impl Initializer {
    /// The largest global that is flattened, in bytes.
    pub const MAX_SIZE: u64 = 1 << 28;

    /// Lays a constant out in memory. `None` if it is larger than [`Self::MAX_SIZE`].
    pub fn flatten(constant: &Constant) -> Option<Initializer> {
        (constant.ty.size <= Self::MAX_SIZE).then(|| {
            let bytes = vec![0; constant.ty.size as usize];
            let mut initializer = Initializer {
                bytes,
                ..Initializer::default()
            };
            initializer.write(0, constant);
            initializer
        })
    }

    fn write(&mut self, offset: u64, constant: &Constant) {
        let Constant { ty, kind } = constant;
        let stored = ty.store_size();
        let mut end = offset + stored;
        let mut copy = |source: &mut dyn Iterator<Item = u8>| {
            let target = &mut self.bytes[offset as usize..][..stored as usize];
            target
                .iter_mut()
                .zip(source)
                .for_each(|(to, from)| *to = from);
        };
        match kind {
            ConstantKind::Zero => end = offset + ty.size,
            ConstantKind::Undef | ConstantKind::Poison => end = offset,
            ConstantKind::Bits(bits) => copy(&mut bits.to_le_bytes().into_iter()),
            ConstantKind::WideBits(words) => copy(&mut words.iter().flat_map(|w| w.to_le_bytes())),
            ConstantKind::Bytes(bytes) => copy(&mut bytes.iter().copied()),
            &ConstantKind::Address {
                symbol: target,
                offset: addend,
            } => {
                self.relocations.push(Relocation {
                    offset,
                    target,
                    addend,
                });
            }
            ConstantKind::Aggregate(members) if has_byte_members(ty) => {
                end = offset;
                for (index, member) in (0..).zip(members) {
                    let start = offset + ty.member(index).map_or(index * member.ty.size, |m| m.0);
                    self.leave_undefined(end..start);
                    self.write(start, member);
                    end = start + member.ty.size;
                }
            }
            _ => self.expressions.push((offset, constant.clone())),
        }
        self.leave_undefined(end..offset + ty.size);
    }

    fn leave_undefined(&mut self, range: Range<u64>) {
        match self.undefined.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.undefined.push(range),
        }
    }
}

/// False for a vector whose lanes lie closer together than an array's elements would.
fn has_byte_members(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Vector { element, .. } => element.bits().map(u64::from) == Some(element.size * 8),
        _ => true,
    }
}
