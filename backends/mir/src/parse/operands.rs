//! Parses places, operands and constants.

use super::Parser;
use super::cursor::Cursor;
use crate::{Constant, Kind, Local, Operand, Place, Projection, Type};
use std::sync::Arc;

impl Parser<'_> {
    pub fn local(&self, cursor: &mut Cursor) -> Option<Local> {
        cursor.expect("_")?;
        cursor.number().filter(|local| *local < self.locals.len())
    }

    pub fn place(&self, cursor: &mut Cursor) -> Option<Place> {
        match self.downcast_place(cursor)? {
            (place, None) => Some(place),
            (_, Some(_)) => None,
        }
    }

    /// A place, and the variant that it is taken as.
    fn downcast_place(&self, cursor: &mut Cursor) -> Option<(Place, Option<Arc<str>>)> {
        let mut place;
        if cursor.eat("(*") {
            place = cursor.nested(|cursor| self.place(cursor))?;
            let target = place.ty.target()?.clone();
            place.project(Projection::Deref, target);
            cursor.expect(")")?;
        } else if cursor.eat("(") {
            let variant;
            (place, variant) = cursor.nested(|cursor| self.downcast_place(cursor))?;
            if cursor.eat(" as ") {
                let variant = cursor.word()?;
                cursor.expect(")")?;
                return Some((place, Some(variant.into())));
            }
            cursor.expect(".")?;
            let index = cursor.number()?;
            cursor.expect(": ")?;
            place.project(Projection::Field { variant, index }, cursor.ty()?);
            cursor.expect(")")?;
        } else {
            place = self.whole(self.local(cursor)?);
        }
        while cursor.eat("[") {
            self.index(cursor, &mut place)?;
            cursor.expect("]")?;
        }
        Some((place, None))
    }

    pub fn whole(&self, local: Local) -> Place {
        Place {
            local,
            projections: Vec::new(),
            ty: self.locals[local].clone(),
        }
    }

    fn index(&self, cursor: &mut Cursor, place: &mut Place) -> Option<()> {
        let element = place.ty.arguments().first()?.clone();
        if cursor.is_at("_") {
            place.project(Projection::Index(self.local(cursor)?), element);
            return Some(());
        }
        let is_negative = cursor.eat("-");
        let from = cursor.number().unwrap_or(0);
        if cursor.eat(" of ") {
            cursor.number::<u64>()?;
            let projection = Projection::ConstantIndex {
                offset: from,
                from_end: is_negative,
            };
            place.project(projection, element);
            return Some(());
        }
        let from_end = !cursor.eat("..");
        if from_end {
            cursor.expect(":")?;
            cursor.eat("-");
        }
        let to: u64 = cursor.number().unwrap_or(0);
        let mut ty = place.ty.clone();
        if !from_end {
            let length = Type::new(Kind::Literal, &to.checked_sub(from)?.to_string(), vec![]);
            ty = ty.with_arguments(vec![element, length]);
        }
        place.project(Projection::Subslice { from, to, from_end }, ty);
        Some(())
    }

    pub fn operand(&self, cursor: &mut Cursor) -> Option<Operand> {
        if cursor.eat("copy ") || cursor.eat("move ") {
            return self.place(cursor).map(Operand::Place);
        }
        if cursor.eat("const ") {
            return self.constant(cursor).map(Operand::Constant);
        }
        // They fire only on undefined behaviour.
        if cursor.is_at("UbChecks)") && cursor.eat("UbChecks") {
            let off = Constant::Scalar(0, Type::primitive("bool")?);
            return Some(Operand::Constant(off));
        }
        Some(Operand::Constant(Constant::Function(cursor.path()?)))
    }

    fn constant(&self, cursor: &mut Cursor) -> Option<Constant> {
        if cursor.is_at("\"") || cursor.is_at("b\"") {
            return bytes(cursor);
        }
        if cursor.is_at("'") {
            let letter = syn::parse_str::<syn::LitChar>(cursor.quoted()?).ok()?;
            let bits = u32::from(letter.value()).into();
            return Some(Constant::Scalar(bits, Type::primitive("char")?));
        }
        if cursor
            .rest
            .starts_with(|it: char| it.is_ascii_digit() || it == '-')
        {
            return number(cursor);
        }
        if cursor.eat("()") {
            return Some(Constant::Empty(Type::tuple(Vec::new())));
        }
        if cursor.eat("ZeroSized: ") {
            return Some(Constant::Empty(cursor.ty()?));
        }
        if cursor.eat("{transmute(0x") {
            return null_reference(cursor);
        }
        if cursor.eat("{") {
            let path = self.statics.get(cursor.word()?)?.as_str();
            cursor.expect(": ")?;
            let ty = cursor.ty()?;
            cursor.expect("}")?;
            return Some(Constant::Static(path.into(), ty));
        }
        let path = cursor.path()?;
        if path.last_name() == "promoted" && cursor.eat("[") {
            let index = cursor.number()?;
            cursor.expect("]")?;
            return Some(Constant::Promoted(index));
        }
        if cursor.eat("(") {
            let fields = cursor.list(")", |it| it.nested(|it| self.constant(it)))?;
            return Some(Constant::Constructed(path, fields));
        }
        Some(match path.name().parse::<bool>() {
            Ok(truth) => Constant::Scalar(truth.into(), Type::primitive("bool")?),
            Err(_) => Constant::Named(path),
        })
    }
}

impl Place {
    fn project(&mut self, projection: Projection, ty: Type) {
        let outer = std::mem::replace(&mut self.ty, ty);
        self.projections.push((projection, outer));
    }
}

/// Optimised code has the `None` of an optional reference as a number.
fn null_reference(cursor: &mut Cursor) -> Option<Constant> {
    cursor.take_while(|it| it == '0')?;
    cursor.expect("): ")?;
    let ty = cursor.ty().filter(|ty| ty.is_path("std::option::Option"))?;
    cursor.expect("}")?;
    let is_reference = matches!(ty.arguments().first()?.kind(), Kind::Reference { .. });
    is_reference.then(|| Constant::Named(Type::path("std::option::Option::None", Vec::new())))
}

fn bytes(cursor: &mut Cursor) -> Option<Constant> {
    let start = *cursor;
    cursor.eat("b");
    cursor.quoted()?;
    let (bytes, ty) = match syn::parse_str(cursor.since(start)).ok()? {
        syn::Lit::Str(text) => (text.value().into_bytes(), Type::primitive("str")?),
        syn::Lit::ByteStr(bytes) => {
            let length = Type::new(Kind::Literal, &bytes.value().len().to_string(), vec![]);
            let array = Type::new(Kind::Array, "[;]", vec![Type::primitive("u8")?, length]);
            (bytes.value(), array)
        }
        _ => return None,
    };
    Some(Constant::Bytes(bytes.into(), Type::reference(false, ty)))
}

fn number(cursor: &mut Cursor) -> Option<Constant> {
    let text = cursor.take_while(|it| it.is_ascii_alphanumeric() || "_.+-".contains(it))?;
    let (digits, suffix) = text.split_at(text.find(['i', 'u', 'f'])?);
    let digits = digits.trim_end_matches('_');
    let ty = Type::primitive(suffix)?;
    let bits = match ty.kind() {
        Kind::Float { bits: 32 } => digits.parse::<f32>().ok()?.to_bits().into(),
        Kind::Float { .. } => digits.parse::<f64>().ok()?.to_bits().into(),
        Kind::Int { signed: true, .. } => digits.parse::<i128>().ok()?.cast_unsigned(),
        _ => digits.parse().ok()?,
    };
    Some(Constant::Scalar(bits, ty))
}
