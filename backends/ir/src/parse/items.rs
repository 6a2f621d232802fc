//! Reads the items that take one line: function headers, globals and aliases.

use super::{Cursor, Parsed};
use crate::lexer::{Kind, Lexer, Token};
use crate::{Global, Initializer, Module, Signature, Symbol, SymbolRef};

pub(crate) fn signature(module: &Module, symbol: &Symbol) -> Parsed<Signature> {
    Ok(Cursor::new(module, &first_line(module, symbol)).header()?.0)
}

pub(crate) fn global(module: &Module, symbol: &Symbol) -> Parsed<Global> {
    let tokens = first_line(module, symbol);
    let mut cursor = Cursor::new(module, &tokens);
    let (mut thread_local, mut unnamed_address) = (false, false);
    while !(cursor.rest.is_empty() || cursor.peek().is("global") || cursor.peek().is("constant")) {
        let token = cursor.advance();
        thread_local |= token.is("thread_local");
        unnamed_address |= token.is("unnamed_addr");
    }
    let constant = cursor.advance().is("constant");
    let ty = cursor.ty()?;
    let mut initializer = None;
    if symbol.defined {
        let flat = Initializer::flatten(&cursor.constant(ty.clone())?);
        let limit = Initializer::MAX_SIZE;
        initializer = Some(flat.ok_or_else(|| cursor.fault(format!("larger than {limit} bytes")))?);
    }
    let mut align = ty.align;
    while !cursor.rest.is_empty() {
        if cursor.advance().is("align") {
            align = cursor.alignment()?;
        }
    }
    Ok(Global {
        ty,
        align,
        constant,
        thread_local,
        unnamed_address,
        initializer,
    })
}

/// What an alias names, unless that is an expression.
pub(crate) fn alias_target(module: &Module, symbol: &Symbol) -> Option<SymbolRef> {
    let last = first_line(module, symbol)
        .pop()
        .filter(|token| token.kind == Kind::Global)?;
    module.reference(last.text).ok()
}

impl<'a> Cursor<'_, 'a> {
    /// Reads a function's header, and the names of its parameters.
    pub(super) fn header(&mut self) -> Parsed<(Signature, Vec<Option<&'a [u8]>>)> {
        self.advance();
        while self.peek().kind == Kind::Metadata {
            self.advance();
        }
        let convention = self.convention();
        let return_facts = self.facts(Self::at_type)?;
        let return_type = self.ty()?;
        self.take(Kind::Global, "the function's name", Some)?;
        self.expect("(")?;
        let (mut parameters, mut names, mut variadic) = (Vec::new(), Vec::new(), false);
        self.list(")", |this| {
            if this.eat("...") {
                variadic = true;
            } else {
                parameters.push((this.ty()?, this.facts(|_| false)?));
                names.push((this.peek().kind == Kind::Local).then(|| this.advance().text));
            }
            Ok(())
        })?;
        let attributes = self.attributes()?;
        Ok((
            Signature {
                convention,
                parameters,
                variadic,
                return_type,
                return_facts,
                attributes,
            },
            names,
        ))
    }
}

fn first_line<'a>(module: &'a Module, symbol: &Symbol) -> Vec<Token<'a>> {
    Lexer(module.slice(&symbol.text))
        .take_while(|token| token.kind != Kind::Newline)
        .collect()
}
