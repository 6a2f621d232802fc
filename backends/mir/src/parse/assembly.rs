//! Reads `asm!` as a call of a function that is named by all but the operands' values.

use super::Parser;
use super::cursor::Cursor;
use super::statements::continuations;
use crate::{Call, Constant, Operand, Place, Terminator, Type};

pub const START: &str = "asm!(\"";

#[derive(Default)]
struct Operands {
    /// Such as `in(reg) out(reg)=_`.
    kinds: String,
    types: Vec<Type>,
    inputs: Vec<Operand>,
    outputs: Vec<Place>,
}

impl Parser<'_> {
    /// `None` if it has a constant, a symbol or a label among its operands.
    pub fn assembly(&mut self, text: &str) -> Option<Terminator> {
        let (head, targets) = text.strip_suffix(';')?.rsplit_once(" -> ")?;
        let (head, options) = head.rsplit_once(", options(")?;
        let (target, unwind) = continuations(&mut Cursor::new(targets))?;
        // The template's own quotes are not escaped.
        let mut ends = head
            .match_indices('"')
            .skip(1)
            .map(|(at, _)| head.split_at(at + 1));
        let (template, operands) =
            ends.find_map(|(template, rest)| Some((template, self.operands(rest)?)))?;
        let name = format!("std::{{{template} {} {options}}}", operands.kinds);
        self.locals.push(Type::tuple(Vec::new()));
        Some(Terminator::Call(Call {
            callee: Operand::Constant(Constant::Function(Type::path(&name, operands.types))),
            arguments: operands.inputs,
            destination: self.whole(self.locals.len() - 1),
            outputs: operands.outputs,
            target,
            unwind,
        }))
    }

    fn operands(&self, text: &str) -> Option<Operands> {
        let mut cursor = Cursor::new(text);
        let mut all = Operands::default();
        while cursor.eat(", ") {
            let start = cursor;
            let (reads, writes) = match cursor.word()? {
                "in" => (true, false),
                "out" | "lateout" => (false, true),
                "inout" | "inlateout" => (true, true),
                _ => return None,
            };
            cursor.take(cursor.rest.find(") ")? + 2)?;
            all.kinds += cursor.since(start);
            if reads {
                let input = self.operand(&mut cursor)?;
                all.types.push(match &input {
                    Operand::Place(Place { ty, .. })
                    | Operand::Constant(Constant::Scalar(_, ty)) => ty.clone(),
                    Operand::Constant(_) => return None,
                });
                all.inputs.push(input);
            }
            if reads && writes {
                cursor.expect(" => ")?;
            }
            let mut ahead = cursor;
            match self.place(&mut ahead).filter(|_| writes) {
                Some(output) => {
                    cursor = ahead;
                    all.kinds += "kept ";
                    all.types.push(output.ty.clone());
                    all.outputs.push(output);
                }
                None if writes => cursor.expect("_")?,
                None => {}
            }
        }
        cursor.rest.is_empty().then_some(all)
    }
}
