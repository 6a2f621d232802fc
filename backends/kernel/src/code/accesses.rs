//! Lowers the instructions that read or write memory.

use super::lower::{Lowered, Lowering, lanes};
use super::{Bounds, Builtin, ClaimHook, Op, Pure, Slot};
use veq_ir::{Access, AtomicOp, BinaryOp, Facts, IntPredicate, Operand, Type, TypeKind};

impl Lowering<'_> {
    pub fn load(
        &mut self,
        pointer: Operand,
        ty: &Type,
        access: Access,
        facts: &Facts,
    ) -> Lowered<Vec<Slot>> {
        self.mark_volatile(access);
        let checks = facts.noundef && !self.code.optimised;
        let places = self.places(pointer, ty, access.align)?.into_iter();
        let load = |(pointer, width, align)| {
            self.define(|to| Op::Load {
                to,
                pointer,
                width,
                align,
                defined: checks,
            })
        };
        let slots: Vec<Slot> = places.map(load).collect();
        if checks {
            self.promise(&slots, facts);
        }
        Ok(slots)
    }

    pub fn store(&mut self, pointer: Operand, value: Operand, access: Access) -> Lowered<()> {
        self.mark_volatile(access);
        let places = self.places(pointer, self.function.type_of(value), access.align)?;
        for ((pointer, _, align), value) in places.into_iter().zip(self.slots(value)?) {
            self.emit(Op::Store {
                pointer,
                value,
                align,
            });
        }
        Ok(())
    }

    pub fn compare_exchange(
        &mut self,
        pointer: Operand,
        expected: Operand,
        new: Operand,
        align: u64,
    ) -> Lowered<Vec<Slot>> {
        let (pointer, old, _) = self.atomic_load(pointer, new, align)?;
        let (right, then) = (self.scalar(expected)?, self.scalar(new)?);
        let condition = self.define(|to| Op::Compare {
            predicate: IntPredicate::Eq,
            same_sign: false,
            to,
            left: old,
            right,
        });
        let value = self.define(|to| Op::Select {
            to,
            condition,
            then,
            otherwise: old,
        });
        self.emit(Op::Store {
            pointer,
            value,
            align,
        });
        Ok(vec![old, condition])
    }

    /// Loads a value of the type of `like`. Gives the pointer, the value and its width.
    fn atomic_load(
        &mut self,
        pointer: Operand,
        like: Operand,
        align: u64,
    ) -> Lowered<(Slot, Slot, u32)> {
        let width = self.function.type_of(like).bits();
        let (width, pointer) = (width.ok_or("an atomic aggregate")?, self.scalar(pointer)?);
        let old = self.define(|to| Op::Load {
            to,
            pointer,
            width,
            align,
            defined: false,
        });
        Ok((pointer, old, width))
    }

    fn mark_volatile(&mut self, access: Access) {
        if access.volatile {
            self.call_builtin(Builtin::Claim(ClaimHook::Volatile), Vec::new());
        }
    }

    pub fn displaced(&mut self, base: Slot, offset: i64, bounds: Bounds) -> Slot {
        if offset == 0 {
            return base;
        }
        let index = self.number(64, offset as u128);
        self.define(|to| Op::Offset {
            to,
            base,
            index,
            scale: 1,
            bounds,
            splits: false,
        })
    }

    /// The address, width and alignment of each scalar of a value in memory.
    fn places(
        &mut self,
        pointer: Operand,
        ty: &Type,
        align: u64,
    ) -> Lowered<Vec<(Slot, u32, u64)>> {
        if matches!(&ty.kind, TypeKind::Vector { element, .. } if element.bits().map(u64::from) != Some(element.size * 8))
        {
            return Err("a vector of bits in memory".into());
        }
        let base = self.scalar(pointer)?;
        let place = |lane: super::lower::Lane| {
            (
                self.displaced(base, lane.offset as i64, Bounds::None),
                lane.width,
                1 << (align | lane.offset).trailing_zeros(),
            )
        };
        Ok(lanes(ty)?.into_iter().map(place).collect())
    }

    /// There is one thread, so an atomic update is a load and a store.
    pub fn atomic_update(
        &mut self,
        op: AtomicOp,
        pointer: Operand,
        value: Operand,
        align: u64,
    ) -> Lowered<Vec<Slot>> {
        let (pointer, old, width) = self.atomic_load(pointer, value, align)?;
        let operand = self.scalar(value)?;
        let value = match op {
            AtomicOp::Exchange => operand,
            AtomicOp::Add => self.binary(BinaryOp::Add, old, operand),
            AtomicOp::Sub => self.binary(BinaryOp::Sub, old, operand),
            AtomicOp::And => self.binary(BinaryOp::And, old, operand),
            AtomicOp::Or => self.binary(BinaryOp::Or, old, operand),
            AtomicOp::Xor => self.binary(BinaryOp::Xor, old, operand),
            AtomicOp::Nand => {
                let (both, ones) = (
                    self.binary(BinaryOp::And, old, operand),
                    self.number(width, u128::MAX),
                );
                self.binary(BinaryOp::Xor, both, ones)
            }
            AtomicOp::Max | AtomicOp::Min | AtomicOp::UMax | AtomicOp::UMin => {
                let function = Pure::Extreme {
                    greatest: matches!(op, AtomicOp::Max | AtomicOp::UMax),
                    signed: matches!(op, AtomicOp::Max | AtomicOp::Min),
                };
                self.define(|to| Op::Pure {
                    function,
                    width,
                    to,
                    arguments: [old, operand].into(),
                })
            }
        };
        self.emit(Op::Store {
            pointer,
            value,
            align,
        });
        Ok(vec![old])
    }
}
