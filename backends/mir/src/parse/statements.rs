//! Parses statements and terminators.

use super::Parser;
use super::cursor::Cursor;
use crate::{
    Aggregate, BinaryOp, Borrow, Call, Cast, Constant, Kind, Operand, Place, Projection, Rvalue,
    Statement, Terminator, Type, UnaryOp, Unwind,
};

/// How the statements that do nothing start. Only std's own code has an `assume`.
const IDLE: [&str; 6] = [
    "StorageLive(",
    "nop;",
    "ConstEvalCounter;",
    "PlaceMention(",
    "backward incompatible drop(",
    "assume(",
];

/// How the messages of the checks that only `-Coverflow-checks` keeps start.
const OPTIONAL_CHECKS: [&str; 5] = [
    "\"attempt to compute `{} + {}`",
    "\"attempt to compute `{} - {}`",
    "\"attempt to compute `{} * {}`",
    "\"attempt to negate ",
    "\"attempt to shift ",
];

impl Parser<'_> {
    /// `None` if it does nothing.
    pub fn statement(&mut self, line: &str, earlier: &[Statement]) -> Option<Statement> {
        if IDLE.iter().any(|start| line.starts_with(start)) {
            return None;
        }
        let mut cursor = Cursor::new(line);
        let statement = self.effective_statement(&mut cursor, earlier);
        let statement = statement.filter(|_| cursor.rest == ";");
        Some(statement.unwrap_or_else(|| Statement::Unsupported(line.into())))
    }

    fn effective_statement(
        &mut self,
        cursor: &mut Cursor,
        earlier: &[Statement],
    ) -> Option<Statement> {
        if cursor.eat("StorageDead(") {
            let local = self.local(cursor)?;
            cursor.expect(")")?;
            return Some(Statement::StorageDead(local));
        }
        let place = self.place(cursor)?;
        cursor.expect(" = ")?;
        let is_copy = cursor.is_at("copy ") || cursor.is_at("deref_copy ");
        let mut value = self.rvalue(cursor, &place.ty)?;
        match &mut value {
            Rvalue::Use(Operand::Place(source)) if is_copy && source.ty.is_box() => {
                self.boxes.insert(place.local, source.clone());
            }
            Rvalue::Use(Operand::Place(source))
                if is_copy
                    && source.ty.kind() == Kind::Path
                    && !self.copied.contains(&source.ty) =>
            {
                self.copied.push(source.ty.clone());
            }
            Rvalue::Aggregate(_, operands)
                if place.ty.kind() == Kind::Closure || place.ty.is_async_block() =>
            {
                self.complete_captures(&place.ty, operands, earlier)?;
            }
            _ => {}
        }
        Some(Statement::Assign(place, value))
    }

    /// rustc prints one operand for each variable, though a closure may capture several of its
    /// fields. Those that it borrows are the borrows that come just before, in order.
    fn complete_captures(
        &self,
        closure: &Type,
        operands: &mut Vec<Operand>,
        earlier: &[Statement],
    ) -> Option<()> {
        let mut bodies = self.program.closures(closure).iter();
        let (_, body) = bodies.find(|(ty, _)| ty == closure)?;
        let captures = self.program.captures(*body)?;
        let mut borrows = earlier.iter().rev().filter_map(|it| match it {
            Statement::Assign(place, Rvalue::Borrow(..)) => Some(place),
            _ => None,
        });
        let printed = operands.len();
        for capture in captures.get(printed..)?.iter().rev() {
            let borrow = borrows.next()?;
            if !capture.is_by_reference || borrow.ty != capture.ty {
                return None;
            }
            operands.insert(printed, Operand::Place(borrow.clone()));
        }
        Some(())
    }

    fn rvalue(&self, cursor: &mut Cursor, ty: &Type) -> Option<Rvalue> {
        let operands = |cursor: &mut Cursor, close| cursor.list(close, |it| self.operand(it));
        if cursor.eat("&/*tls*/ ") {
            cursor.eat("mut ");
            return Some(Rvalue::ThreadLocal(cursor.path()?));
        }
        for (start, borrow) in [
            ("&raw const (fake) ", Borrow::Shared),
            ("&raw const ", Borrow::Raw),
            ("&raw mut ", Borrow::Raw),
            ("&mut ", Borrow::Mutable),
            ("&", Borrow::Shared),
        ] {
            if cursor.eat(start) {
                return Some(Rvalue::Borrow(borrow, self.place(cursor)?));
            }
        }
        if cursor.eat("deref_copy ") {
            return Some(Rvalue::Use(Operand::Place(self.place(cursor)?)));
        }
        if cursor.eat("(") {
            return Some(Rvalue::Aggregate(Aggregate::Record, operands(cursor, ")")?));
        }
        if cursor.eat("[") {
            let mut ahead = *cursor;
            if let Some(element) = self.operand(&mut ahead)
                && ahead.eat("; ")
            {
                let length = ahead.ty()?;
                ahead.expect("]")?;
                *cursor = ahead;
                return Some(Rvalue::Repeat(element, length));
            }
            return Some(Rvalue::Aggregate(Aggregate::Array, operands(cursor, "]")?));
        }
        if cursor.is_at("{closure@") {
            cursor.ty()?;
            return Some(Rvalue::Aggregate(Aggregate::Record, self.fields(cursor)?));
        }
        // The future of an async function holds its parameters.
        if ty.kind() == Kind::Coroutine && cursor.eat("{coroutine@") {
            cursor.take(cursor.rest.find(")}")? + 2)?;
            return Some(Rvalue::Aggregate(Aggregate::Record, self.fields(cursor)?));
        }
        let operand = self.operand(cursor)?;
        if cursor.eat(" as ") {
            return self.cast(cursor, operand);
        }
        match operand {
            Operand::Constant(Constant::Function(path)) if ty.kind() != Kind::FunctionItem => {
                self.application(cursor, &path, ty)
            }
            operand => Some(Rvalue::Use(operand)),
        }
    }

    /// An operator or a constructor, which are written alike.
    fn application(&self, cursor: &mut Cursor, path: &Type, ty: &Type) -> Option<Rvalue> {
        if ty.is_path(path.name()) {
            return Some(Rvalue::Aggregate(Aggregate::Record, self.fields(cursor)?));
        }
        if let Some((owner, variant)) = path.name().rsplit_once("::") {
            let aggregate = ty
                .is_path(owner)
                .then(|| Aggregate::Variant(variant.into()));
            return Some(Rvalue::Aggregate(aggregate?, self.fields(cursor)?));
        }
        if path.name() == "discriminant" {
            cursor.expect("(")?;
            let place = self.place(cursor)?;
            cursor.expect(")")?;
            return Some(Rvalue::Discriminant(place));
        }
        match &self.fields(cursor)?[..] {
            [value] => Some(Rvalue::Unary(unary(path.name())?, value.clone())),
            [left, right] => Some(Rvalue::Binary(
                binary(path.name())?,
                left.clone(),
                right.clone(),
            )),
            _ => None,
        }
    }

    fn fields(&self, cursor: &mut Cursor) -> Option<Vec<Operand>> {
        if cursor.eat("(") {
            return cursor.list(")", |cursor| self.operand(cursor));
        }
        if !cursor.eat(" { ") {
            return Some(Vec::new());
        }
        cursor.list(" }", |cursor| {
            cursor.word()?;
            cursor.expect(": ")?;
            self.operand(cursor)
        })
    }

    fn cast(&self, cursor: &mut Cursor, operand: Operand) -> Option<Rvalue> {
        cursor.ty()?;
        cursor.expect(" (")?;
        cursor.eat("PointerCoercion(");
        let cast = match cursor.word()? {
            "IntToInt" | "IntToFloat" | "FloatToInt" | "FloatToFloat" => Cast::Number,
            "PtrToPtr" | "MutToConstPointer" | "ArrayToPointer" => Cast::Pointer,
            "Unsize" => Cast::Unsize,
            "Transmute" => Cast::Transmute,
            "Subtype" => return cursor.expect(")").map(|()| Rvalue::Use(operand)),
            "ReifyFnPointer"
            | "ClosureFnPointer"
            | "UnsafeFnPointer"
            | "FnPtrToPtr"
            | "PointerExposeProvenance"
            | "PointerWithExposedProvenance" => Cast::Address,
            _ => return None,
        };
        cursor.take_while(|it| it != ';')?;
        if let (Cast::Transmute, Operand::Place(place)) = (cast, &operand)
            && let Some(owner) = self.box_of(place)
        {
            return Some(Rvalue::BoxContents(owner));
        }
        Some(Rvalue::Cast(cast, operand))
    }

    /// rustc turns `*owner` into a read of the box's inner pointer, often from a copy of the box.
    fn box_of(&self, pointer: &Place) -> Option<Place> {
        let [
            outer @ ..,
            (Projection::Field { .. }, ty),
            (Projection::Field { .. }, _),
        ] = &pointer.projections[..]
        else {
            return None;
        };
        if !ty.is_box() {
            return None;
        }
        let copied = self.boxes.get(&pointer.local).filter(|_| outer.is_empty());
        Some(copied.cloned().unwrap_or_else(|| Place {
            local: pointer.local,
            projections: outer.to_vec(),
            ty: ty.clone(),
        }))
    }

    pub fn terminator(&self, line: &str) -> Option<Terminator> {
        let line = line.strip_suffix(';')?;
        let Some((head, targets)) = line.rsplit_once(" -> ") else {
            return match line {
                "return" => Some(Terminator::Return),
                "unreachable" => Some(Terminator::Unreachable),
                "resume" | "coroutine_drop" => Some(Terminator::Resume),
                "terminate(cleanup)" | "terminate(abi)" => Some(Terminator::Abort),
                _ => None,
            };
        };
        let mut cursor = Cursor::new(head);
        let mut targets = Cursor::new(targets);
        if head == "goto" {
            return block(&mut targets).map(Terminator::Goto);
        }
        if cursor.eat("switchInt(") {
            let value = self.operand(&mut cursor).filter(|_| cursor.rest == ")")?;
            return switch(value, &mut targets);
        }
        let (target, unwind) = continuations(&mut targets)?;
        if cursor.eat("drop(") {
            return Some(Terminator::Drop {
                place: self.place(&mut cursor).filter(|_| cursor.rest == ")")?,
                target: target?,
                unwind,
            });
        }
        if cursor.eat("assert(") {
            let expected = !cursor.eat("!");
            let condition = self.operand(&mut cursor)?;
            cursor.expect(", ")?;
            return Some(Terminator::Assert {
                condition,
                expected,
                is_optional: OPTIONAL_CHECKS.iter().any(|start| cursor.is_at(start)),
                target: target?,
                unwind,
            });
        }
        let destination = self.place(&mut cursor)?;
        cursor.expect(" = ")?;
        let callee = match cursor.is_at("yield(") && cursor.eat("yield") {
            true => Operand::Constant(Constant::Function(Type::path("std::{yield}", Vec::new()))),
            false => self.operand(&mut cursor)?,
        };
        cursor.expect("(")?;
        let arguments = cursor.list(")", |cursor| self.operand(cursor))?;
        cursor.rest.is_empty().then_some(Terminator::Call(Call {
            callee,
            arguments,
            destination,
            outputs: Vec::new(),
            target,
            unwind,
        }))
    }
}

fn block(cursor: &mut Cursor) -> Option<usize> {
    cursor.expect("bb")?;
    cursor.number()
}

fn switch(value: Operand, cursor: &mut Cursor) -> Option<Terminator> {
    if !cursor.eat("[") {
        return block(cursor).map(Terminator::Goto);
    }
    let mut arms = Vec::new();
    while !cursor.eat("otherwise: ") {
        let number = cursor.number()?;
        cursor.expect(": ")?;
        arms.push((number, block(cursor)?));
        cursor.expect(", ")?;
    }
    Some(Terminator::Switch {
        value,
        arms,
        otherwise: block(cursor)?,
    })
}

/// Where a call goes when it returns, and when it panics. A lone block is for the panic.
pub fn continuations(cursor: &mut Cursor) -> Option<(Option<usize>, Unwind)> {
    let mut target = None;
    // To suspend is a call of `yield`, from which a future that is cancelled unwinds.
    if cursor.eat("[resume: ") {
        target = Some(block(cursor)?);
        cursor.expect(", drop: ")?;
        return Some((target, Unwind::Cleanup(block(cursor)?)));
    }
    if cursor.eat("[return: ") || cursor.eat("[success: ") {
        target = Some(block(cursor)?);
        cursor.expect(", ")?;
    }
    let unwind = match cursor.rest.trim_end_matches(']') {
        "unwind continue" => Unwind::Caller,
        "unwind unreachable" => Unwind::Never,
        "unwind terminate(cleanup)" | "unwind terminate(abi)" => Unwind::Abort,
        _ => {
            cursor.eat("unwind: ");
            Unwind::Cleanup(block(cursor)?)
        }
    };
    Some((target, unwind))
}

fn unary(name: &str) -> Option<UnaryOp> {
    match name {
        "Not" => Some(UnaryOp::Not),
        "Neg" => Some(UnaryOp::Neg),
        "PtrMetadata" => Some(UnaryOp::Length),
        _ => None,
    }
}

/// The unchecked operators occur only in std's own code, which has checked before.
fn binary(name: &str) -> Option<BinaryOp> {
    Some(match name {
        "Add" | "AddUnchecked" => BinaryOp::Add,
        "Sub" | "SubUnchecked" => BinaryOp::Sub,
        "Mul" | "MulUnchecked" => BinaryOp::Mul,
        "Shl" | "ShlUnchecked" => BinaryOp::Shl,
        "Shr" | "ShrUnchecked" => BinaryOp::Shr,
        "AddWithOverflow" => BinaryOp::AddWithOverflow,
        "SubWithOverflow" => BinaryOp::SubWithOverflow,
        "MulWithOverflow" => BinaryOp::MulWithOverflow,
        "Div" => BinaryOp::Div,
        "Rem" => BinaryOp::Rem,
        "BitAnd" => BinaryOp::And,
        "BitOr" => BinaryOp::Or,
        "BitXor" => BinaryOp::Xor,
        "Eq" => BinaryOp::Eq,
        "Ne" => BinaryOp::Ne,
        "Lt" => BinaryOp::Lt,
        "Le" => BinaryOp::Le,
        "Gt" => BinaryOp::Gt,
        "Ge" => BinaryOp::Ge,
        "Cmp" => BinaryOp::Cmp,
        _ => return None,
    })
}
