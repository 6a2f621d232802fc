//! Reads one instruction.

use super::body::Scope;
use super::constants::{Step, signed};
use super::{Cursor, Parsed};
use crate::layout::Layout;
use crate::lexer::Kind;
use crate::{
    Access, Argument, AtomicOp, BinaryOp, Call, Callee, CastOp, Constant, ConstantKind, Facts,
    Flags, FloatOp, FloatPredicate, IntPredicate, Op, Operand, ScaledIndex, Type, TypeKind,
};

/// An operation and the type of its result.
type Typed = Parsed<(Op, Type)>;

impl Scope<'_> {
    /// Reads up to the attachments.
    pub fn instruction(&mut self, c: &mut Cursor) -> Typed {
        let _ = c.eat("tail") || c.eat("musttail") || c.eat("notail");
        let opcode = c.take(Kind::Word, "an instruction", Some)?;
        let flags = c.flags();
        match opcode {
            b"call" | b"invoke" => {
                let call = self.call(c, flags)?;
                let ty = call.return_type.clone();
                if opcode == b"call" {
                    return Ok((Op::Call(call), ty));
                }
                let (normal, unwind) = (self.label(c, "to")?, self.label(c, "unwind")?);
                Ok((
                    Op::Invoke {
                        call,
                        normal,
                        unwind,
                    },
                    ty,
                ))
            }
            b"getelementptr" => self.offset(c, flags),
            b"alloca" | b"load" | b"store" | b"atomicrmw" | b"cmpxchg" | b"fence" => {
                self.memory(c, opcode)
            }
            b"ret" | b"br" | b"switch" | b"resume" | b"unreachable" => {
                Ok((self.terminator(c, opcode)?, Type::VOID))
            }
            b"extractvalue" | b"insertvalue" | b"extractelement" | b"insertelement"
            | b"shufflevector" => self.member(c, opcode),
            b"landingpad" => {
                let (ty, cleanup) = (c.ty()?, c.eat("cleanup"));
                let (mut catches, mut filters) = (false, false);
                while c.peek().is("catch") || c.peek().is("filter") {
                    *if c.advance().is("catch") {
                        &mut catches
                    } else {
                        &mut filters
                    } = true;
                    c.typed_constant()?;
                }
                Ok((
                    Op::LandingPad {
                        cleanup,
                        catches,
                        filters,
                    },
                    ty,
                ))
            }
            _ => self.arithmetic(c, opcode, flags),
        }
    }

    fn arithmetic(&mut self, c: &mut Cursor, opcode: &[u8], flags: Flags) -> Typed {
        Ok(match opcode {
            b"icmp" => {
                let predicate = c.take(Kind::Word, "a predicate", IntPredicate::from_keyword)?;
                let (ty, left, right) = self.two_operands(c)?;
                (
                    Op::Compare {
                        predicate,
                        flags,
                        left,
                        right,
                    },
                    truth(c, &ty)?,
                )
            }
            b"fcmp" => {
                let predicate = c.take(Kind::Word, "a predicate", FloatPredicate::from_keyword)?;
                let (ty, left, right) = self.two_operands(c)?;
                (
                    Op::FloatCompare {
                        predicate,
                        flags,
                        left,
                        right,
                    },
                    truth(c, &ty)?,
                )
            }
            b"select" => {
                let (_, condition) = self.typed_operand(c)?;
                let ((ty, if_true), (_, if_false)) = (self.next_operand(c)?, self.next_operand(c)?);
                (
                    Op::Select {
                        flags,
                        condition,
                        if_true,
                        if_false,
                    },
                    ty,
                )
            }
            b"freeze" => self
                .typed_operand(c)
                .map(|(ty, value)| (Op::Freeze(value), ty))?,
            b"fneg" => {
                let (ty, value) = self.typed_operand(c)?;
                (Op::FloatNegate { flags, value }, ty)
            }
            _ if let Some(op) = BinaryOp::from_keyword(opcode) => {
                let (ty, left, right) = self.two_operands(c)?;
                (
                    Op::Binary {
                        op,
                        flags,
                        left,
                        right,
                    },
                    ty,
                )
            }
            _ if let Some(op) = FloatOp::from_keyword(opcode) => {
                let (ty, left, right) = self.two_operands(c)?;
                (
                    Op::FloatBinary {
                        op,
                        flags,
                        left,
                        right,
                    },
                    ty,
                )
            }
            _ if let Some(op) = CastOp::from_keyword(opcode) => {
                let (_, value) = self.typed_operand(c)?;
                c.expect("to")?;
                (Op::Cast { op, flags, value }, c.ty()?)
            }
            _ => return Err(c.fault("unknown instruction")),
        })
    }

    fn two_operands(&mut self, c: &mut Cursor) -> Parsed<(Type, Operand, Operand)> {
        let (ty, left) = self.typed_operand(c)?;
        c.expect(",")?;
        let right = self.operand(c, &ty)?;
        Ok((ty, left, right))
    }

    fn memory(&mut self, c: &mut Cursor, opcode: &[u8]) -> Typed {
        let (_, weak, volatile) = (c.eat("atomic"), c.eat("weak"), c.eat("volatile"));
        Ok(match opcode {
            b"alloca" => {
                let ty = c.ty()?;
                let counted = c.rest.get(1).is_some_and(|next| !next.is("align"));
                let count = match counted && c.eat_operand_comma() {
                    true => Some(self.typed_operand(c)?.1),
                    false => None,
                };
                let known = count
                    .and_then(|count| self.known(count))
                    .filter(|&n| n >= 0);
                let (size, count) = match known.and_then(|n| ty.size.checked_mul(n as u64)) {
                    Some(size) => (size, None),
                    None => (ty.size, count),
                };
                let align = access(c, &ty, false)?.align;
                (Op::Alloca { size, count, align }, c.module.layout.pointer())
            }
            b"load" => {
                let (ty, (_, pointer)) = (c.ty()?, self.next_operand(c)?);
                (
                    Op::Load {
                        pointer,
                        access: access(c, &ty, volatile)?,
                        facts: Box::default(),
                    },
                    ty,
                )
            }
            b"store" => {
                let ((ty, value), (_, pointer)) = (self.typed_operand(c)?, self.next_operand(c)?);
                (
                    Op::Store {
                        pointer,
                        value,
                        access: access(c, &ty, volatile)?,
                    },
                    Type::VOID,
                )
            }
            b"atomicrmw" => {
                let op = c.take(Kind::Word, "an operation", AtomicOp::from_keyword)?;
                let ((_, pointer), (ty, value)) = (self.typed_operand(c)?, self.next_operand(c)?);
                (
                    Op::AtomicUpdate {
                        op,
                        pointer,
                        value,
                        access: access(c, &ty, volatile)?,
                    },
                    ty,
                )
            }
            b"cmpxchg" => {
                let (_, pointer) = self.typed_operand(c)?;
                let ((ty, expected), (_, new)) = (self.next_operand(c)?, self.next_operand(c)?);
                let access = access(c, &ty, volatile)?;
                let pair = Layout::structure(vec![ty, c.module.layout.int(1)], false);
                let pair = pair.ok_or_else(|| c.fault("the type is too large"))?;
                (
                    Op::CompareExchange {
                        pointer,
                        expected,
                        new,
                        weak,
                        access,
                    },
                    pair,
                )
            }
            _ => access(c, &Type::VOID, false).map(|_| (Op::Fence, Type::VOID))?,
        })
    }

    fn offset(&mut self, c: &mut Cursor, flags: Flags) -> Typed {
        let mut ty = c.ty()?;
        let (pointer, base) = self.next_operand(c)?;
        let (mut offset, mut indices, mut first) = (0i64, Vec::new(), true);
        let mut scalar = pointer.kind == TypeKind::Pointer;
        while c.eat_operand_comma() {
            let (index_type, index) = self.typed_operand(c)?;
            scalar &= matches!(index_type.kind, TypeKind::Int(_));
            match c.step(&mut ty, first, self.known(index))? {
                Step::Bytes(bytes) => {
                    offset = offset
                        .checked_add(bytes)
                        .ok_or_else(|| c.fault("offset overflow"))?;
                }
                Step::Scale(scale) => indices.push(ScaledIndex { index, scale }),
            }
            first = false;
        }
        if !scalar {
            return Err(c.fault("a vector of addresses"));
        }
        Ok((
            Op::Offset {
                flags,
                base,
                offset,
                indices: indices.into(),
            },
            pointer,
        ))
    }

    fn known(&self, operand: Operand) -> Option<i64> {
        match operand {
            Operand::Constant(id) => signed(&self.constants[id.index()]),
            Operand::Value(_) => None,
        }
    }

    fn member(&mut self, c: &mut Cursor, opcode: &[u8]) -> Typed {
        let (ty, whole) = self.typed_operand(c)?;
        Ok(match opcode {
            b"extractvalue" => {
                let (path, member) = path(c, &ty)?;
                (
                    Op::ExtractValue {
                        aggregate: whole,
                        path,
                    },
                    member,
                )
            }
            b"insertvalue" => {
                let (_, value) = self.next_operand(c)?;
                (
                    Op::InsertValue {
                        aggregate: whole,
                        value,
                        path: path(c, &ty)?.0,
                    },
                    ty,
                )
            }
            b"extractelement" => {
                let (_, index) = self.next_operand(c)?;
                (
                    Op::ExtractElement {
                        vector: whole,
                        index,
                    },
                    ty.scalar().clone(),
                )
            }
            b"insertelement" => {
                let ((_, value), (_, index)) = (self.next_operand(c)?, self.next_operand(c)?);
                (
                    Op::InsertElement {
                        vector: whole,
                        value,
                        index,
                    },
                    ty,
                )
            }
            _ => {
                let (_, right) = self.next_operand(c)?;
                c.expect(",")?;
                let mask = c.typed_constant()?;
                let TypeKind::Vector { len, .. } = mask.ty.kind else {
                    return Err(c.fault("the mask is not a vector"));
                };
                let mask = match mask.kind {
                    ConstantKind::Aggregate(lanes) => lanes
                        .iter()
                        .map(|lane| signed(lane).map(|lane| lane as u32))
                        .collect(),
                    ConstantKind::Zero => vec![Some(0); len as usize].into(),
                    _ => vec![None; len as usize].into(),
                };
                (
                    Op::Shuffle {
                        left: whole,
                        right,
                        mask,
                    },
                    vector(c, ty.scalar().clone(), len)?,
                )
            }
        })
    }

    fn terminator(&mut self, c: &mut Cursor, opcode: &[u8]) -> Parsed<Op> {
        Ok(match opcode {
            b"ret" if c.eat("void") => Op::Return(None),
            b"ret" => Op::Return(Some(self.typed_operand(c)?.1)),
            b"resume" => Op::Resume(self.typed_operand(c)?.1),
            b"br" if c.eat("label") => Op::Jump(self.block(c)?),
            b"br" => Op::Branch {
                condition: self.typed_operand(c)?.1,
                if_true: self.label(c, ",")?,
                if_false: self.label(c, ",")?,
            },
            b"switch" => {
                let ((_, value), default) = (self.typed_operand(c)?, self.label(c, ",")?);
                c.expect("[")?;
                let mut cases = Vec::new();
                while !c.eat("]") {
                    let ty = c.ty()?;
                    cases.push((c.integer(ty)?, self.label(c, ",")?));
                }
                Op::Switch {
                    value,
                    default,
                    cases: cases.into(),
                }
            }
            _ => Op::Unreachable,
        })
    }

    fn call(&mut self, c: &mut Cursor, flags: Flags) -> Parsed<Box<Call>> {
        let convention = c.convention();
        let (return_facts, return_type) = (c.facts(Cursor::at_type)?, c.ty()?);
        // A variadic call spells out the parameter types.
        if c.peek().is("(") {
            c.skip();
        }
        let callee = if c.peek().kind == Kind::Global {
            Callee::Direct(c.module.reference(c.advance().text)?)
        } else if c.eat("asm") {
            while c.peek().kind == Kind::Word {
                c.advance();
            }
            let template = c.string()?;
            c.expect(",")?;
            Callee::Assembly {
                template,
                constraints: c.string()?,
            }
        } else {
            Callee::Indirect(self.operand(c, &c.module.layout.pointer())?)
        };
        c.expect("(")?;
        let arguments = c.list(")", |c| self.argument(c))?.into();
        let attributes = c.attributes()?;
        let mut bundles = Vec::new();
        if c.eat("[") {
            bundles = c.list("]", |c| {
                let tag = c.string()?;
                c.expect("(")?;
                Ok((tag, c.list(")", |c| Ok(self.typed_operand(c)?.1))?))
            })?;
        }
        Ok(Box::new(Call {
            callee,
            convention,
            arguments,
            return_type,
            return_facts,
            attributes,
            flags,
            bundles,
        }))
    }

    fn argument(&mut self, c: &mut Cursor) -> Parsed<Argument> {
        if c.eat("metadata") {
            while !(c.rest.is_empty() || c.peek().is(",") || c.peek().is(")")) {
                c.skip();
            }
            let value = self.constant(Constant {
                ty: Type::OPAQUE,
                kind: ConstantKind::Undef,
            });
            return Ok(Argument {
                value,
                facts: Facts::default(),
            });
        }
        let (ty, facts) = (c.ty()?, c.facts(Cursor::at_constant)?);
        Ok(Argument {
            value: self.operand(c, &ty)?,
            facts,
        })
    }
}

/// Reads any atomic orderings and the alignment.
fn access(c: &mut Cursor, ty: &Type, volatile: bool) -> Parsed<Access> {
    const ORDERINGS: [&str; 6] = [
        "unordered",
        "monotonic",
        "acquire",
        "release",
        "acq_rel",
        "seq_cst",
    ];
    if c.eat("syncscope") {
        c.skip();
    }
    let mut atomic = false;
    while ORDERINGS.iter().any(|ordering| c.eat(ordering)) {
        atomic = true;
    }
    let mut align = ty.align;
    if c.eat_operand_comma() {
        c.expect("align")?;
        align = c.alignment()?;
    }
    Ok(Access {
        align,
        volatile,
        atomic,
    })
}

/// Reads the indices of `extractvalue` or `insertvalue`, and finds the type that they select.
fn path(c: &mut Cursor, mut ty: &Type) -> Parsed<(Box<[u32]>, Type)> {
    let mut path = Vec::new();
    while c.eat_operand_comma() {
        let index: u32 = c.number()?;
        ty = ty
            .member(index.into())
            .ok_or_else(|| c.fault("no such member"))?
            .1;
        path.push(index);
    }
    Ok((path.into(), ty.clone()))
}

/// The type of a comparison of two values of type `ty`.
fn truth(c: &Cursor, ty: &Type) -> Parsed<Type> {
    let bit = c.module.layout.int(1);
    match ty.kind {
        TypeKind::Vector { len, .. } => vector(c, bit, len),
        _ => Ok(bit),
    }
}

fn vector(c: &Cursor, lane: Type, len: u32) -> Parsed<Type> {
    c.module
        .layout
        .vector(lane, len)
        .ok_or_else(|| c.fault("the vector is malformed or too large"))
}
