//! Lowers casts.

use super::lower::{Lowered, Lowering, lanes};
use super::{Op, Pure, Slot};
use veq_ir::{CastOp, Flags, Operand, Type};

impl Lowering<'_> {
    pub fn cast(
        &mut self,
        op: CastOp,
        flags: Flags,
        value: Operand,
        ty: &Type,
    ) -> Lowered<Vec<Slot>> {
        let source = self.function.type_of(value);
        let (from, width) = source
            .scalar()
            .bits()
            .zip(ty.scalar().bits())
            .ok_or("a cast of an aggregate")?;
        lanes(ty)?;
        let op = match op {
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt => op,
            CastOp::FpTrunc | CastOp::FpExt => return self.pure(Pure::FloatResize, &[value], ty),
            CastOp::FpToUi | CastOp::FpToSi => {
                return self.pure(
                    Pure::FloatToInt {
                        signed: op == CastOp::FpToSi,
                        saturates: false,
                    },
                    &[value],
                    ty,
                );
            }
            CastOp::UiToFp | CastOp::SiToFp => {
                return self.pure(
                    Pure::IntToFloat {
                        signed: op == CastOp::SiToFp,
                    },
                    &[value],
                    ty,
                );
            }
            _ if from == width => return self.slots(value),
            CastOp::Bitcast => return self.regroup(value, from, width),
            _ if from > width => CastOp::Trunc,
            _ => CastOp::ZExt,
        };
        self.each_lane(&[value], |to, slots| Op::Resize {
            op,
            flags,
            width,
            to,
            value: slots[0],
        })
    }

    /// The same bits in lanes of another width.
    fn regroup(&mut self, value: Operand, from: u32, width: u32) -> Lowered<Vec<Slot>> {
        let slots = self.slots(value)?;
        if width.is_multiple_of(from) {
            let groups = slots.chunks((width / from) as usize);
            let join = |group: &[Slot]| {
                group
                    .iter()
                    .copied()
                    .reduce(|low, high| self.define(|to| Op::Concat { to, high, low }))
            };
            return Ok(groups.filter_map(join).collect());
        }
        if !from.is_multiple_of(width) {
            return Err("a cast between vectors of unrelated widths".into());
        }
        let pieces = slots
            .into_iter()
            .flat_map(|value| (0..from / width).map(move |index| (value, index * width)));
        Ok(pieces
            .map(|(value, low)| {
                self.define(|to| Op::Extract {
                    to,
                    value,
                    low,
                    width,
                })
            })
            .collect())
    }
}
