//! The data layout string, and the types built under it.

use std::sync::Arc;

use crate::{Field, FloatKind, Type, TypeKind};

/// The widest integer or vector, in bits.
pub(crate) const MAX_BITS: u32 = 1 << 16;

/// The most lanes in a vector. A `splat` is stored lane by lane.
const MAX_LANES: u32 = 1024;

/// Alignments in bytes, by width in bits.
type Alignments = Vec<(u32, u64)>;

pub(crate) struct Layout {
    pointer: Type,
    ints: Alignments,
    floats: Alignments,
    vectors: Alignments,
}

impl Layout {
    /// What a module without a layout gets: that of the common 64-bit targets.
    pub const DEFAULT: &str = "e-i64:64-i128:128";

    /// `None` for a malformed or big-endian layout.
    pub fn parse(text: &str) -> Option<Layout> {
        let mut layout = Layout {
            pointer: Type {
                kind: TypeKind::Pointer,
                size: 8,
                align: 8,
            },
            ints: vec![(8, 1), (16, 2), (32, 4), (64, 4)],
            floats: Vec::new(),
            vectors: Vec::new(),
        };
        let bytes = |bits: Option<&str>| {
            let bits = bits?.parse::<u16>().ok()?;
            (bits >= 8 && bits.is_power_of_two()).then_some(u64::from(bits / 8))
        };
        for entry in text.split('-') {
            let mut parts = entry.split(':');
            let (table, width) = match parts.next()?.split_at_checked(1)? {
                ("E", _) => return None,
                ("p", "" | "0") => {
                    layout.pointer.size = bytes(parts.next())?;
                    layout.pointer.align = bytes(parts.next())?;
                    continue;
                }
                ("i", width) => (&mut layout.ints, width),
                ("f", width) => (&mut layout.floats, width),
                ("v", width) => (&mut layout.vectors, width),
                _ => continue,
            };
            let width = width.parse().ok()?;
            table.retain(|entry| entry.0 != width);
            table.push((width, bytes(parts.next())?));
        }
        layout.ints.sort_unstable();
        Some(layout)
    }

    pub fn pointer(&self) -> Type {
        self.pointer.clone()
    }

    pub fn int(&self, bits: u32) -> Type {
        let entry = self
            .ints
            .iter()
            .find(|entry| entry.0 >= bits)
            .or(self.ints.last());
        sized(TypeKind::Int(bits), bits, entry.map_or(1, |entry| entry.1))
    }

    pub fn float(&self, kind: FloatKind) -> Type {
        sized(
            TypeKind::Float(kind),
            kind.bits(),
            alignment(&self.floats, kind.bits()),
        )
    }

    pub fn vector(&self, element: Type, len: u32) -> Option<Type> {
        let bits = element.bits()?.checked_mul(len)?;
        let valid =
            (1..=MAX_LANES).contains(&len) && bits <= MAX_BITS && element.scalar() == &element;
        let kind = TypeKind::Vector {
            element: Arc::new(element),
            len,
        };
        valid.then(|| sized(kind, bits, alignment(&self.vectors, bits)))
    }

    pub fn array(element: Type, len: u64) -> Option<Type> {
        Some(Type {
            size: element.size.checked_mul(len)?,
            align: element.align,
            kind: TypeKind::Array {
                element: Arc::new(element),
                len,
            },
        })
    }

    pub fn structure(types: Vec<Type>, packed: bool) -> Option<Type> {
        let (mut end, mut align) = (0u64, 1);
        let mut fields = Vec::with_capacity(types.len());
        for ty in types {
            let field_align = if packed { 1 } else { ty.align };
            let offset = end.checked_next_multiple_of(field_align)?;
            end = offset.checked_add(ty.size)?;
            align = align.max(field_align);
            fields.push(Field { offset, ty });
        }
        let size = end.checked_next_multiple_of(align)?;
        Some(Type {
            kind: TypeKind::Struct(fields.into()),
            size,
            align,
        })
    }
}

/// Floats and vectors are naturally aligned unless the layout names their exact width.
fn alignment(table: &Alignments, bits: u32) -> u64 {
    let natural = u64::from(bits.div_ceil(8)).next_power_of_two();
    table
        .iter()
        .find(|entry| entry.0 == bits)
        .map_or(natural, |entry| entry.1)
}

fn sized(kind: TypeKind, bits: u32, align: u64) -> Type {
    Type {
        kind,
        size: u64::from(bits.div_ceil(8)).next_multiple_of(align),
        align,
    }
}
