//! Lowers calls of LLVM's intrinsics.

use super::lower::{Lowered, Lowering};
use super::{Builtin, Op, Pure, Slot};
use veq_ir::{self as ir, BinaryOp, Flags, Operand};
use veq_terms::{FloatOp, Rounding};

/// Functions of floats of which it is known only that equal arguments give equal results.
const FLOAT_FUNCTIONS: &[&str] = &[
    "pow", "powi", "exp", "exp2", "log", "log2", "log10", "sin", "cos", "minimum", "maximum",
];

impl Lowering<'_> {
    /// `name` is the intrinsic's, without `llvm.`.
    pub fn intrinsic(&mut self, name: &str, call: &ir::Call) -> Lowered<Vec<Slot>> {
        let operands: Vec<Operand> = call
            .arguments
            .iter()
            .map(|argument| argument.value)
            .collect();
        let words: Vec<&str> = name.split('.').collect();
        let unknown = || format!("the intrinsic `llvm.{name}`");
        let signed = name.starts_with('s');
        let function = match (&words[..], &operands[..]) {
            (
                ["dbg" | "donothing" | "sideeffect" | "prefetch", ..]
                | ["experimental", "noalias", ..]
                | ["x86", "sse2", "pause"],
                _,
            ) => return Ok(Vec::new()),
            (["expect", ..], &[value, ..]) => return self.slots(value),
            (["is", "constant", ..], _) => return Ok(vec![self.number(1, 0)]),
            (["threadlocal", "address", ..], _) => return Err("a thread-local variable".into()),
            (["lifetime", which, ..], &[.., pointer]) => {
                return self.lifetime(pointer, *which == "start");
            }
            (["assume"], &[condition]) => return self.assume(condition, call),
            (["trap" | "ubsantrap" | "debugtrap"], _) => return self.builtin(Builtin::Abort, &[]),
            (["memcpy" | "memmove" | "memset", ..], &[.., volatile])
                if self.literal(volatile) != Some(0) =>
            {
                return Err("a volatile write".into());
            }
            (["memcpy" | "memmove", ..], &[to, from, count, _]) => {
                self.check_alignments(call, count)?;
                let may_overlap = words[0] == "memmove";
                return self.builtin(Builtin::Copy { may_overlap }, &[to, from, count]);
            }
            (["memset", ..], &[to, byte, count, _]) => {
                self.check_alignments(call, count)?;
                return self.builtin(Builtin::Fill, &[to, byte, count]);
            }
            (["ptrmask", ..], &[pointer, mask]) => {
                let (pointer, mask) = (self.scalar(pointer)?, self.scalar(mask)?);
                return Ok(vec![self.binary(BinaryOp::And, pointer, mask)]);
            }
            ([op, "with", "overflow", ..], [_, _]) => {
                let (op, flags) = (arithmetic(&op[1..]).ok_or_else(unknown)?, Flags::default());
                let mut slots = self.each_lane(&operands, |to, slots| Op::Binary {
                    op,
                    flags,
                    to,
                    left: slots[0],
                    right: slots[1],
                })?;
                let function = Pure::Overflows { op, signed };
                slots.extend(self.each_lane(&operands, |to, slots| Op::Pure {
                    function: function.clone(),
                    width: 1,
                    to,
                    arguments: slots.into(),
                })?);
                return Ok(slots);
            }
            (["vector", "reduce", op, ..], &[vector]) => {
                return self
                    .reduce(op, vector, &call.return_type)
                    .ok_or_else(unknown);
            }
            _ if call.flags.fast_math
                && !matches!(words[0], "minnum" | "maxnum" | "minimumnum" | "maximumnum") =>
            {
                return Err("fast-math arithmetic".into());
            }
            (["fptosi" | "fptoui", "sat", ..], [_]) => Pure::FloatToInt {
                signed: words[0] == "fptosi",
                saturates: true,
            },
            ([op @ ("uadd" | "usub" | "sadd" | "ssub"), "sat", ..], [_, _]) => Pure::Saturating {
                op: arithmetic(&op[1..]).ok_or_else(unknown)?,
                signed,
            },
            (["umin" | "umax" | "smin" | "smax", ..], [_, _]) => Pure::Extreme {
                greatest: words[0].ends_with("max"),
                signed,
            },
            (["ucmp" | "scmp", ..], [_, _]) => Pure::ThreeWay { signed },
            (["abs", ..], [_, _]) => Pure::Abs,
            (["ctlz", ..], [_, _]) => Pure::LeadingZeros,
            (["cttz", ..], [_, _]) => Pure::TrailingZeros,
            (["ctpop", ..], [_]) => Pure::CountOnes,
            (["bswap", ..], [_]) => Pure::SwapBytes,
            (["bitreverse", ..], [_]) => Pure::ReverseBits,
            (["fshl" | "fshr", ..], [_, _, _]) => Pure::Funnel {
                left: words[0] == "fshl",
            },
            (["fabs", ..], [_]) => Pure::FloatAbs,
            (["copysign", ..], [_, _]) => Pure::FloatCopySign,
            (["minnum" | "maxnum" | "minimumnum" | "maximumnum", ..], [_, _]) => {
                Pure::FloatExtreme {
                    greatest: name.starts_with("max"),
                }
            }
            (["sqrt", ..], [_]) => Pure::Float(FloatOp::Sqrt),
            (["fma", ..], [_, _, _]) => Pure::Float(FloatOp::MulAdd),
            ([word, ..], [_]) if !FLOAT_FUNCTIONS.contains(word) => {
                Pure::Float(FloatOp::Whole(rounding(word).ok_or_else(unknown)?))
            }
            ([word, ..], [_, ..]) if FLOAT_FUNCTIONS.contains(word) => Pure::Named((*word).into()),
            _ => return Err(unknown()),
        };
        self.pure(function, &operands, &call.return_type)
    }

    fn builtin(&mut self, builtin: Builtin, operands: &[Operand]) -> Lowered<Vec<Slot>> {
        let arguments = operands
            .iter()
            .map(|&operand| self.scalar(operand))
            .collect::<Lowered<_>>()?;
        self.call_builtin(builtin, arguments);
        Ok(Vec::new())
    }

    /// A copy or a fill may be compiled to instructions that need its pointers' alignments.
    fn check_alignments(&mut self, call: &ir::Call, count: Operand) -> Lowered<()> {
        if !self.code.optimised {
            let count = self.scalar(count)?;
            for argument in &call.arguments {
                let pointer = self.scalar(argument.value)?;
                self.aligned(pointer, &argument.facts, Some(count));
            }
        }
        Ok(())
    }

    fn lifetime(&mut self, pointer: Operand, starts: bool) -> Lowered<Vec<Slot>> {
        let pointer = self.scalar(pointer)?;
        if let Some(local) = self
            .code
            .locals
            .iter_mut()
            .find(|local| Some(local.register) == pointer.register())
        {
            local.scoped |= starts;
            self.emit(Op::Lifetime { pointer, starts });
        }
        Ok(Vec::new())
    }

    fn assume(&mut self, condition: Operand, call: &ir::Call) -> Lowered<Vec<Slot>> {
        if self.literal(condition) != Some(1) {
            let condition = self.scalar(condition)?;
            self.emit(Op::Assume(condition));
        }
        for (tag, operands) in &call.bundles {
            if let ("nonnull", &[pointer]) = (&**tag, &operands[..]) {
                let value = self.scalar(pointer)?;
                self.emit(Op::Within {
                    value,
                    ranges: [(1, 0)].into(),
                });
            }
        }
        Ok(Vec::new())
    }

    fn reduce(&mut self, name: &str, vector: Operand, ty: &ir::Type) -> Option<Vec<Slot>> {
        let (slots, width) = (self.slots(vector).ok()?, ty.bits()?);
        let reduced = match (arithmetic(name), name) {
            (Some(op), _) => slots.into_iter().reduce(|a, b| self.binary(op, a, b)),
            (None, "umin" | "umax" | "smin" | "smax") => slots.into_iter().reduce(|a, b| {
                let function = Pure::Extreme {
                    greatest: name.ends_with("max"),
                    signed: name.starts_with('s'),
                };
                self.define(|to| Op::Pure {
                    function,
                    width,
                    to,
                    arguments: [a, b].into(),
                })
            }),
            _ => None,
        };
        Some(vec![reduced?])
    }
}

fn arithmetic(name: &str) -> Option<BinaryOp> {
    Some(match name {
        "add" => BinaryOp::Add,
        "sub" => BinaryOp::Sub,
        "mul" => BinaryOp::Mul,
        "and" => BinaryOp::And,
        "or" => BinaryOp::Or,
        "xor" => BinaryOp::Xor,
        _ => return None,
    })
}

fn rounding(name: &str) -> Option<Rounding> {
    Some(match name {
        "floor" => Rounding::Floor,
        "ceil" => Rounding::Ceil,
        "trunc" => Rounding::Trunc,
        "round" => Rounding::Round,
        "roundeven" | "rint" => Rounding::RoundTiesEven,
        _ => return None,
    })
}
