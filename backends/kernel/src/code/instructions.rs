//! Lowers one instruction to scalar operations.

use super::lower::{Lowered, Lowering, check_float, lanes};
use super::{Bounds, Op, Pure, Register, Slot};
use veq_ir::{self as ir, BinaryOp, BlockId, Flags, Operand, Type};
use veq_terms::FloatOp;

impl Lowering<'_> {
    pub fn instruction(&mut self, instruction: &ir::Instruction) -> Lowered<()> {
        let function = self.function;
        let Some(result) = instruction.result else {
            return self.effect(&instruction.op).map(drop);
        };
        let slots = self.value(
            &instruction.op,
            &function.values[result.index()],
            self.escapes[result.index()],
        )?;
        self.values[result.index()] = Some(slots);
        match instruction.op {
            // The result may be an input of a phi on this edge.
            ir::Op::Invoke { normal, .. } => self.jump(normal),
            _ => Ok(()),
        }
    }

    /// Emits an operation for each lane of the operands. A scalar serves every lane.
    pub fn each_lane(
        &mut self,
        operands: &[Operand],
        mut op: impl FnMut(Register, &[Slot]) -> Op,
    ) -> Lowered<Vec<Slot>> {
        let operands = operands
            .iter()
            .map(|&operand| self.slots(operand))
            .collect::<Lowered<Vec<_>>>()?;
        let count = operands.iter().map(Vec::len).max().unwrap_or(0);
        if operands
            .iter()
            .any(|slots| slots.len() != 1 && slots.len() != count)
        {
            return Err("operands of different lengths".into());
        }
        let lane = |index: usize| {
            operands
                .iter()
                .map(|slots| slots[index % slots.len()])
                .collect::<Vec<_>>()
        };
        Ok((0..count)
            .map(|index| self.define(|to| op(to, &lane(index))))
            .collect())
    }

    pub fn pure(&mut self, function: Pure, operands: &[Operand], ty: &Type) -> Lowered<Vec<Slot>> {
        if let Some(name) = &self.program.replacements().maths
            && function.may_call_library()
        {
            return Err(format!("a float function in a side with its own `{name}`"));
        }
        check_float(ty)?;
        operands
            .iter()
            .try_for_each(|&operand| check_float(self.function.type_of(operand)))?;
        let width = ty
            .scalar()
            .bits()
            .ok_or("an intrinsic with several results")?;
        self.each_lane(operands, |to, slots| Op::Pure {
            function: function.clone(),
            width,
            to,
            arguments: slots.into(),
        })
    }

    pub fn binary(&mut self, op: BinaryOp, left: Slot, right: Slot) -> Slot {
        self.define(|to| Op::Binary {
            op,
            flags: Flags::default(),
            to,
            left,
            right,
        })
    }

    fn value(&mut self, op: &ir::Op, ty: &Type, escapes: bool) -> Lowered<Vec<Slot>> {
        match *op {
            ir::Op::FloatCompare { flags, .. }
            | ir::Op::FloatNegate { flags, .. }
            | ir::Op::Select { flags, .. }
                if flags.fast_math =>
            {
                Err("fast-math arithmetic".into())
            }
            ir::Op::Binary {
                op,
                flags,
                left,
                right,
            } => {
                if op == BinaryOp::Sub && self.is_offset_from() {
                    let related = Op::Related(self.scalar(left)?, self.scalar(right)?);
                    self.emit(related);
                }
                self.each_lane(&[left, right], |to, slots| Op::Binary {
                    op,
                    flags,
                    to,
                    left: slots[0],
                    right: slots[1],
                })
            }
            ir::Op::Compare {
                predicate,
                flags,
                left,
                right,
            } => self.each_lane(&[left, right], |to, slots| Op::Compare {
                predicate,
                same_sign: flags.samesign,
                to,
                left: slots[0],
                right: slots[1],
            }),
            ir::Op::FloatBinary {
                op,
                flags,
                left,
                right,
            } => {
                let op = [
                    FloatOp::Add,
                    FloatOp::Sub,
                    FloatOp::Mul,
                    FloatOp::Div,
                    FloatOp::Rem,
                ][op as usize];
                let function = match (flags.fast, flags.fast_math) {
                    (true, _) => Pure::FastFloat(op),
                    (_, true) => return Err("fast-math arithmetic".into()),
                    _ => Pure::Float(op),
                };
                self.pure(function, &[left, right], ty)
            }
            ir::Op::FloatNegate { value, .. } => self.pure(Pure::FloatNegate, &[value], ty),
            ir::Op::FloatCompare {
                predicate,
                left,
                right,
                ..
            } => self.pure(Pure::FloatCompare(predicate), &[left, right], ty),
            ir::Op::Cast { op, flags, value } => self.cast(op, flags, value, ty),
            ir::Op::Select {
                condition,
                if_true,
                if_false,
                ..
            } => self.each_lane(&[condition, if_true, if_false], |to, slots| Op::Select {
                to,
                condition: slots[0],
                then: slots[1],
                otherwise: slots[2],
            }),
            ir::Op::Freeze(value) => self.each_lane(&[value], |to, slots| Op::Freeze {
                to,
                value: slots[0],
            }),
            ir::Op::Alloca {
                size,
                count: None,
                align,
            } if self.block == BlockId(0) => Ok(vec![self.local(size, align)]),
            ir::Op::Load {
                pointer,
                access,
                ref facts,
            } => self.load(pointer, ty, access, facts),
            ir::Op::Offset {
                flags,
                base,
                offset,
                ref indices,
            } => {
                let mut pointer = self.scalar(base)?;
                let bounds = match (flags.inbounds && !self.code.optimised, flags.nuw) {
                    (false, _) => Bounds::None,
                    (true, false) => Bounds::Inside,
                    (true, true) => Bounds::Forwards,
                };
                let count = indices.len() + usize::from(offset != 0);
                for (position, term) in (1..).zip(indices) {
                    let (base, index) = (pointer, self.scalar(term.index)?);
                    // Only the whole sum has to be in bounds for certain.
                    let bounds = if position == count {
                        bounds
                    } else {
                        Bounds::None
                    };
                    pointer = self.define(|to| Op::Offset {
                        to,
                        base,
                        index,
                        scale: term.scale,
                        bounds,
                        splits: escapes,
                    });
                }
                Ok(vec![self.displaced(pointer, offset, bounds)])
            }
            ir::Op::AtomicUpdate {
                op,
                pointer,
                value,
                access,
            } => self.atomic_update(op, pointer, value, access.align),
            ir::Op::CompareExchange {
                pointer,
                expected,
                new,
                access,
                ..
            } => self.compare_exchange(pointer, expected, new, access.align),
            ir::Op::ExtractValue {
                aggregate,
                ref path,
            } => {
                let range = member_lanes(self.function.type_of(aggregate), path)?;
                Ok(self
                    .slots(aggregate)?
                    .get(range)
                    .ok_or("a member that does not exist")?
                    .to_vec())
            }
            ir::Op::InsertValue {
                aggregate,
                value,
                ref path,
            } => self.replaced(aggregate, member_lanes(ty, path)?, value),
            ir::Op::ExtractElement { vector, index } => {
                let index = self
                    .literal(index)
                    .ok_or("a variable index into a vector")?;
                Ok(vec![
                    *self
                        .slots(vector)?
                        .get(index as usize)
                        .ok_or("a lane that does not exist")?,
                ])
            }
            ir::Op::InsertElement {
                vector,
                value,
                index,
            } => {
                let index = self
                    .literal(index)
                    .ok_or("a variable index into a vector")? as u32
                    as usize;
                self.replaced(vector, index..index + 1, value)
            }
            ir::Op::Shuffle {
                left,
                right,
                ref mask,
            } => {
                let (all, poison) = (
                    [self.slots(left)?, self.slots(right)?].concat(),
                    self.undefined(ty.scalar().bits().unwrap_or(1)),
                );
                Ok(mask
                    .iter()
                    .map(|lane| {
                        *lane
                            .and_then(|lane| all.get(lane as usize))
                            .unwrap_or(&poison)
                    })
                    .collect())
            }
            ir::Op::LandingPad { catches: true, .. } => Err("catching a panic".into()),
            ir::Op::LandingPad { .. } => Ok(lanes(ty)?
                .iter()
                .map(|lane| self.number(lane.width, 0))
                .collect()),
            ir::Op::Invoke {
                ref call, unwind, ..
            } => self.call(call, Some(unwind)),
            _ => self.effect(op),
        }
    }

    /// Whether this is `offset_from` or one of its kin. Their one subtraction is of their pointers,
    /// and the IR does not say what Rust demands of those.
    fn is_offset_from(&self) -> bool {
        const OWNERS: [&str; 4] = ["core::ptr::", "<core::ptr::", "<*const ", "<*mut "];
        let name = self.program.symbol(self.code.symbol).demangled();
        let path = name.split("::<").find(|part| part.contains("offset_from"));
        let Some((owner, method)) = path.and_then(|path| path.rsplit_once("::")) else {
            return false;
        };
        !self.code.optimised
            && OWNERS.iter().any(|owner| name.starts_with(owner))
            && !owner.contains(" as ")
            && method
                .trim_start_matches("byte_")
                .trim_end_matches("_unsigned")
                == "offset_from"
    }

    fn effect(&mut self, op: &ir::Op) -> Lowered<Vec<Slot>> {
        match *op {
            ir::Op::Call(ref call) => return self.call(call, None),
            ir::Op::Store {
                pointer,
                value,
                access,
            } => self.store(pointer, value, access)?,
            ir::Op::Fence => {}
            ir::Op::Invoke {
                ref call,
                normal,
                unwind,
            } => {
                self.call(call, Some(unwind))?;
                self.jump(normal)?;
            }
            ir::Op::Return(value) => {
                let slots = value.map_or(Ok(Vec::new()), |value| self.slots(value))?;
                let facts = &self.function.signature.return_facts;
                if facts.noundef && !self.code.optimised {
                    self.emit(Op::Defined(slots.clone().into()));
                    self.promise(&slots, facts);
                }
                self.leave(slots);
            }
            ir::Op::Resume(_) => {
                let slots = self
                    .code
                    .result_widths
                    .clone()
                    .into_iter()
                    .map(|width| self.undefined(width))
                    .collect();
                self.leave(slots);
            }
            ir::Op::Jump(to) => self.jump(to)?,
            ir::Op::Branch {
                condition,
                if_true,
                if_false,
            } => {
                let (condition, edges) = (
                    self.scalar(condition)?,
                    Box::new([self.edge(if_true)?, self.edge(if_false)?]),
                );
                self.emit(Op::Branch { condition, edges });
            }
            ir::Op::Switch {
                value,
                default,
                ref cases,
            } => {
                let mut groups: Vec<(Vec<u128>, BlockId)> = Vec::new();
                for &(case, to) in cases.iter().filter(|(_, to)| *to != default) {
                    match groups.iter_mut().find(|group| group.1 == to) {
                        Some(group) => group.0.push(case),
                        None => groups.push((vec![case], to)),
                    }
                }
                groups.push((Vec::new(), default));
                let arms = groups
                    .into_iter()
                    .map(|(values, to)| Ok((values.into(), self.edge(to)?)));
                let (arms, value) = (arms.collect::<Lowered<_>>()?, self.scalar(value)?);
                self.emit(Op::Switch { value, arms });
            }
            ir::Op::Unreachable => self.emit(Op::Unreachable),
            ir::Op::Unsupported(ref text) => {
                return Err(format!("the instruction `{}`", text.trim()));
            }
            ir::Op::Alloca { .. } => return Err("a stack object that is made at run time".into()),
            _ => return Err("an instruction whose result has no name".into()),
        }
        Ok(Vec::new())
    }

    fn jump(&mut self, to: BlockId) -> Lowered<()> {
        let edge = self.edge(to)?;
        self.emit(Op::Jump(edge));
        Ok(())
    }

    fn replaced(
        &mut self,
        whole: Operand,
        range: std::ops::Range<usize>,
        part: Operand,
    ) -> Lowered<Vec<Slot>> {
        let (mut slots, part) = (self.slots(whole)?, self.slots(part)?);
        let target = slots
            .get_mut(range)
            .filter(|target| target.len() == part.len());
        target
            .ok_or("a member that does not exist")?
            .copy_from_slice(&part);
        Ok(slots)
    }
}

/// Which lanes of an aggregate a member takes.
fn member_lanes(mut ty: &Type, path: &[u32]) -> Lowered<std::ops::Range<usize>> {
    let mut start = 0;
    for &index in path {
        let member = |index: u32| {
            ty.member(index.into())
                .map(|(_, member)| member)
                .ok_or("a member that does not exist")
        };
        for earlier in 0..index {
            start += lanes(member(earlier)?)?.len();
        }
        ty = member(index)?;
    }
    Ok(start..start + lanes(ty)?.len())
}
