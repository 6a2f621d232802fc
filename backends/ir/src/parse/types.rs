//! Reads types.

use super::{Cursor, Fault, Parsed};
use crate::layout::{Layout, MAX_BITS};
use crate::lexer::{Kind, Lexer, number};
use crate::{FloatKind, Type};

impl Cursor<'_, '_> {
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        if let Some(ty) = self.simple_type() {
            self.advance();
            return match self.peek().is("addrspace") {
                true => Err(self.fault("address spaces are not supported")),
                false => Ok(ty),
            };
        }
        if !self.at_type() {
            return Err(self.expected("a type"));
        }
        let first = self.advance();
        let ty = self.nested(|this| match first.text {
            name if first.kind == Kind::Local => this.named_type(name).map(Some),
            b"{" => Ok(Layout::structure(this.list("}", Self::ty)?, false)),
            b"<" if this.eat("{") => {
                let fields = this.list("}", Self::ty)?;
                this.expect(">")?;
                Ok(Layout::structure(fields, true))
            }
            b"<" => this
                .sequence(">")
                .map(|(len, lane)| this.module.layout.vector(lane, len)),
            _ => this
                .sequence("]")
                .map(|(len, element)| Layout::array(element, len)),
        })?;
        ty.ok_or_else(|| Fault::new(first.text, "the type is malformed or too large"))
    }

    pub(super) fn at_type(&self) -> bool {
        let token = self.peek();
        token.kind == Kind::Local
            || (token.nesting() > 0 && !token.is("("))
            || self.simple_type().is_some()
    }

    fn simple_type(&self) -> Option<Type> {
        let layout = &self.module.layout;
        Some(
            match Some(self.peek())
                .filter(|token| token.kind == Kind::Word)?
                .text
            {
                b"ptr" => layout.pointer(),
                b"void" => Type::VOID,
                b"half" => layout.float(FloatKind::Half),
                b"bfloat" => layout.float(FloatKind::BFloat),
                b"float" => layout.float(FloatKind::Float),
                b"double" => layout.float(FloatKind::Double),
                b"x86_fp80" => layout.float(FloatKind::X86Fp80),
                b"fp128" => layout.float(FloatKind::Fp128),
                b"metadata" | b"token" | b"opaque" => Type::OPAQUE,
                [b'i', bits @ ..] => {
                    layout.int(number(bits).filter(|n| (1..=MAX_BITS).contains(n))?)
                }
                _ => return None,
            },
        )
    }

    fn sequence<Len: std::str::FromStr>(&mut self, close: &str) -> Parsed<(Len, Type)> {
        let len = self.number()?;
        self.expect("x")?;
        let element = self.ty()?;
        self.expect(close)?;
        Ok((len, element))
    }

    fn named_type(&self, name: &[u8]) -> Parsed<Type> {
        let named = self.module.index.types.get(name);
        let named = named.ok_or_else(|| Fault::new(name, "the type is not defined"))?;
        if let Some(ty) = named.parsed.get() {
            return Ok(ty.clone());
        }
        // Parsing outside the cell lets a type that contains itself reach the nesting limit.
        let tokens: Vec<_> = Lexer(self.module.slice(&named.text)).collect();
        let ty = Cursor {
            depth: self.depth,
            ..Cursor::new(self.module, &tokens)
        }
        .ty()?;
        Ok(named.parsed.get_or_init(|| ty).clone())
    }
}
