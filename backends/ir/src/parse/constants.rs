//! Reads constants, and lowers the indices of a `getelementptr`.

use super::{Cursor, Parsed};
use crate::lexer::{Kind, number, unescape};
use crate::{BinaryOp, CastOp, Constant, ConstantKind, FloatKind, Type, TypeKind};

impl Cursor<'_, '_> {
    pub(super) fn typed_constant(&mut self) -> Parsed<Constant> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Parsed<Constant> {
        let kind = self.nested(|this| this.constant_kind(&ty))?;
        Ok(Constant { ty, kind })
    }

    /// An integer of up to 128 bits, zero-extended.
    pub(super) fn integer(&mut self, ty: Type) -> Parsed<u128> {
        match self.constant(ty)?.kind {
            ConstantKind::Bits(bits) => Ok(bits),
            _ => Err(self.fault("expected an integer of at most 128 bits")),
        }
    }

    pub(super) fn at_constant(&self) -> bool {
        let token = self.peek();
        match token.text {
            _ if token.kind != Kind::Word => true,
            b"undef" | b"poison" | b"zeroinitializer" | b"null" | b"true" | b"false" | b"c"
            | b"splat" | b"getelementptr" => true,
            [b'0'..=b'9' | b'-' | b'+', ..] | [b'f', b'0', b'x', ..] => true,
            word => CastOp::from_keyword(word).is_some() || BinaryOp::from_keyword(word).is_some(),
        }
    }

    /// Takes one index of a `getelementptr`, whose value is `known` if it is constant. Moves `ty`
    /// to what it selects, and returns either a constant byte offset or the scale of the index.
    pub(super) fn step(&self, ty: &mut Type, first: bool, known: Option<i64>) -> Parsed<Step> {
        if !first {
            *ty = match &ty.kind {
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                    Type::clone(element)
                }
                _ => {
                    let member = known.and_then(|index| ty.member(index as u64));
                    let (offset, field) = member.ok_or_else(|| self.fault("no such field"))?;
                    *ty = field.clone();
                    return Ok(Step::Bytes(offset as i64));
                }
            };
        }
        // A product that overflows stays a term, so that the overflow can still make poison.
        let bytes = known.and_then(|index| index.checked_mul(ty.size.try_into().ok()?));
        Ok(bytes.map_or(Step::Scale(ty.size), Step::Bytes))
    }

    fn constant_kind(&mut self, ty: &Type) -> Parsed<ConstantKind> {
        let (token, mismatch) = (self.peek(), self.rest);
        self.advance();
        let pointer = ty.kind == TypeKind::Pointer;
        let kind = match (token.kind, token.text) {
            (Kind::Global, name) if pointer => Some(ConstantKind::Address {
                symbol: self.module.reference(name)?,
                offset: 0,
            }),
            (Kind::Punctuation, b"[") => self.aggregate(ty, "]")?,
            (Kind::Punctuation, b"{") => self.aggregate(ty, "}")?,
            (Kind::Punctuation, b"<") if self.eat("{") => {
                let members = self.aggregate(ty, "}")?;
                self.expect(">")?;
                members
            }
            (Kind::Punctuation, b"<") => self.aggregate(ty, ">")?,
            (Kind::Word, b"undef") => Some(ConstantKind::Undef),
            (Kind::Word, b"poison") => Some(ConstantKind::Poison),
            (Kind::Word, b"null") => pointer.then_some(ConstantKind::Bits(0)),
            (Kind::Word, b"zeroinitializer") => match ty.kind {
                TypeKind::Int(bits) => integer(b"0", bits),
                TypeKind::Float(_) | TypeKind::Pointer => Some(ConstantKind::Bits(0)),
                _ => Some(ConstantKind::Zero),
            },
            (Kind::Word, b"c") => {
                let bytes = self.take(Kind::String, "a string", |text| Some(unescape(text)))?;
                (bytes.len() as u64 == ty.size).then(|| ConstantKind::Bytes(bytes.into()))
            }
            (Kind::Word, b"splat") => {
                let lane = self.parenthesized(Self::typed_constant)?;
                match &ty.kind {
                    TypeKind::Vector { element, len } if **element == lane.ty => {
                        Some(ConstantKind::Aggregate(vec![lane; *len as usize].into()))
                    }
                    _ => None,
                }
            }
            (Kind::Word, b"getelementptr") if pointer => self.constant_offset(ty)?,
            (Kind::Word, word) if let Some(op) = CastOp::from_keyword(word) => {
                self.expect("(")?;
                let value = self.typed_constant()?;
                self.expect("to")?;
                self.ty()?;
                self.expect(")")?;
                Some(match (op, &value.kind) {
                    (CastOp::IntToPtr, ConstantKind::Bits(_)) if value.ty.bits() == ty.bits() => {
                        value.kind
                    }
                    _ => ConstantKind::Cast(op, Box::new(value)),
                })
            }
            (Kind::Word, word) if let Some(op) = BinaryOp::from_keyword(word) => {
                self.flags();
                self.expect("(")?;
                let operands = self.list(")", Self::typed_constant)?;
                operands
                    .try_into()
                    .ok()
                    .map(|operands| ConstantKind::Binary(op, operands))
            }
            (Kind::Word, word) => match ty.kind {
                TypeKind::Int(bits) => integer(word, bits),
                TypeKind::Float(kind) => float(word, kind).map(ConstantKind::Bits),
                _ => None,
            },
            _ => None,
        };
        kind.ok_or_else(|| {
            self.rest = mismatch;
            self.expected("a constant of the given type")
        })
    }

    fn aggregate(&mut self, ty: &Type, close: &str) -> Parsed<Option<ConstantKind>> {
        let members = self.list(close, Self::typed_constant)?;
        let count = match &ty.kind {
            TypeKind::Struct(fields) => fields.len() as u64,
            TypeKind::Array { len, .. } => *len,
            TypeKind::Vector { len, .. } => (*len).into(),
            _ => return Ok(None),
        };
        let fits = |(index, member): (u64, &Constant)| {
            let expected = ty.member(index).map_or(ty.scalar(), |member| member.1);
            (expected.size, expected.bits()) == (member.ty.size, member.ty.bits())
        };
        let valid = members.len() as u64 == count && (0..).zip(&members).all(fits);
        Ok(valid.then(|| ConstantKind::Aggregate(members.into())))
    }

    fn constant_offset(&mut self, pointer: &Type) -> Parsed<Option<ConstantKind>> {
        self.flags();
        self.expect("(")?;
        let mut ty = self.ty()?;
        self.expect(",")?;
        let base = self.typed_constant()?;
        let (mut total, mut first) = (0i64, true);
        while self.eat(",") {
            let index = signed(&self.typed_constant()?);
            let Step::Bytes(bytes) = self.step(&mut ty, first, index)? else {
                return Ok(None);
            };
            (total, first) = (total.wrapping_add(bytes), false);
        }
        self.expect(")")?;
        Ok(match base.kind {
            ConstantKind::Address { symbol, offset } => Some(ConstantKind::Address {
                symbol,
                offset: offset.wrapping_add(total),
            }),
            ConstantKind::Bits(address) => pointer.bits().map(|bits| {
                ConstantKind::Bits(truncate(address.wrapping_add(total as u128), bits))
            }),
            _ => None,
        })
    }
}

/// What one index of a `getelementptr` adds.
pub(super) enum Step {
    Bytes(i64),
    Scale(u64),
}

/// The value of an integer constant of up to 64 bits.
pub(super) fn signed(constant: &Constant) -> Option<i64> {
    match (&constant.kind, &constant.ty.kind) {
        (&ConstantKind::Bits(value), &TypeKind::Int(bits @ ..=64)) => {
            Some((value as i64) << (64 - bits) >> (64 - bits))
        }
        _ => None,
    }
}

fn truncate(value: u128, bits: u32) -> u128 {
    value & (u128::MAX >> 128u32.saturating_sub(bits))
}

fn integer(word: &[u8], bits: u32) -> Option<ConstantKind> {
    let (negative, digits) = match word {
        b"true" => (false, &b"1"[..]),
        b"false" => (false, &b"0"[..]),
        [b'-', digits @ ..] => (true, digits),
        digits => (false, digits),
    };
    if bits <= 128 {
        let value: u128 = number(digits)?;
        return Some(ConstantKind::Bits(truncate(
            if negative {
                value.wrapping_neg()
            } else {
                value
            },
            bits,
        )));
    }
    let mut words = vec![0u64; bits.div_ceil(64) as usize];
    let mut multiply_add = |invert: u64, factor: u128, mut carry: u128| {
        for word in &mut words {
            carry += u128::from(*word ^ invert) * factor;
            *word = carry as u64;
            carry >>= 64;
        }
    };
    for &digit in digits {
        multiply_add(0, 10, char::from(digit).to_digit(10)?.into());
    }
    if negative {
        multiply_add(u64::MAX, 1, 1);
    }
    *words.last_mut()? &= u64::MAX >> (bits.next_multiple_of(64) - bits);
    Some(ConstantKind::WideBits(words.into()))
}

fn float(word: &[u8], kind: FloatKind) -> Option<u128> {
    let hex = |digits| u128::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let double = match word {
        [b'f', b'0', b'x', digits @ ..] | [b'0', b'x', b'H' | b'R' | b'K', digits @ ..] => {
            return hex(digits).map(|bits| truncate(bits, kind.bits()));
        }
        // The low half comes first.
        [b'0', b'x', b'L', digits @ ..] if kind == FloatKind::Fp128 => {
            return hex(digits).map(|bits| bits.rotate_left(64));
        }
        [b'0', b'x', digits @ ..] => u64::try_from(hex(digits)?).ok()?,
        _ if kind == FloatKind::Float => return number::<f32>(word).map(|x| x.to_bits().into()),
        _ => number::<f64>(word)?.to_bits(),
    };
    // A `float` is written as the equal `double`. A cast could change a NaN's payload.
    match (kind, f64::from_bits(double)) {
        (FloatKind::Double, _) => Some(double.into()),
        (FloatKind::Float, value) if value.is_nan() => {
            Some(((double >> 63 << 31) | 0x7f80_0000 | ((double >> 29) & 0x7f_ffff)).into())
        }
        (FloatKind::Float, value) => Some((value as f32).to_bits().into()),
        _ => None,
    }
}
