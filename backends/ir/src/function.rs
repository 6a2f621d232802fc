//! Functions, their blocks and their values.

use std::sync::OnceLock;

use crate::{Constant, ControlFlow, Instruction, Type, index_type};

index_type! {
    /// A parameter or an instruction's result. Parameter `n` is value `n`.
    ValueId
}
index_type! {
    /// A block of a function. Block 0 is the entry.
    BlockId
}
index_type! {
    /// An entry of [`Function::constants`].
    ConstantId
}

/// An input of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A parameter or an earlier result.
    Value(ValueId),
    /// A constant.
    Constant(ConstantId),
}

/// A function with a body.
///
/// Every index in it is in range, and every block ends in a terminator or in an unsupported
/// instruction. Types and dominance are not verified.
#[derive(Debug)]
pub struct Function {
    /// Its parameters, result and attributes.
    pub signature: Signature,
    /// The blocks, by [`BlockId`].
    pub blocks: Vec<Block>,
    /// The type of each value, by [`ValueId`].
    pub values: Vec<Type>,
    /// The constant operands, by [`ConstantId`].
    pub constants: Vec<Constant>,
    pub(crate) control_flow: OnceLock<ControlFlow>,
}

impl Function {
    /// The type of an operand.
    pub fn type_of(&self, operand: Operand) -> &Type {
        match operand {
            Operand::Value(value) => &self.values[value.index()],
            Operand::Constant(constant) => &self.constants[constant.index()].ty,
        }
    }

    /// Block orders, loops and live values, computed on first use.
    pub fn control_flow(&self) -> &ControlFlow {
        self.control_flow.get_or_init(|| ControlFlow::new(self))
    }
}

/// A basic block.
#[derive(Debug, Default)]
pub struct Block {
    /// The label in the text.
    pub name: Box<str>,
    /// The phis, which all take their values at once on entry.
    pub phis: Vec<Phi>,
    /// The other instructions. The last one is the terminator.
    pub instructions: Vec<Instruction>,
    /// Where the terminator can go, unwinding included, without repeats.
    pub successors: Vec<BlockId>,
}

/// A value that depends on the block that control came from.
#[derive(Clone, Debug)]
pub struct Phi {
    /// The value defined.
    pub result: ValueId,
    /// Its source for each predecessor.
    pub incoming: Box<[(BlockId, Operand)]>,
}

/// The header of a defined or declared function.
///
/// Its facts and attributes hold for every call, in addition to those at the call site.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The calling convention, unless it is C's.
    pub convention: Option<Box<str>>,
    /// The type of each parameter, and what is promised of it.
    pub parameters: Vec<(Type, Facts)>,
    /// Whether more arguments may follow.
    pub variadic: bool,
    /// The type of the result.
    pub return_type: Type,
    /// What is promised of the result.
    pub return_facts: Facts,
    /// What is promised of the function.
    pub attributes: Attributes,
}

/// What attributes or metadata promise about an argument, a result or a loaded value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// It is undefined behaviour if the value is poison or has an undefined bit.
    pub noundef: bool,
    /// A null pointer becomes poison.
    pub nonnull: bool,
    /// The pointer is the only way to its memory during the call.
    pub noalias: bool,
    /// The callee does not write through the pointer.
    pub readonly: bool,
    /// A pointer that is not a multiple of this becomes poison.
    pub align: Option<u64>,
    /// It is undefined behaviour unless this many bytes can be read; 0 promises nothing.
    pub dereferenceable: u64,
    /// Like `dereferenceable`, unless the pointer is null.
    pub dereferenceable_or_null: u64,
    /// If not empty, an integer in none of these becomes poison. Each is `(start, end)` without
    /// its end, zero-extended, and wraps around when `start > end`.
    pub ranges: Box<[(u128, u128)]>,
    /// The callee gets a pointer to its own copy of this many bytes.
    pub byval: Option<u64>,
    /// The pointer is to this many bytes that receive the result.
    pub sret: Option<u64>,
    /// An integer fills its register, with zeros or with its sign.
    pub zeroext: bool,
    /// See `zeroext`.
    pub signext: bool,
}

/// Attributes of a function or a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// Returning is undefined behaviour.
    pub noreturn: bool,
    /// Unwinding is undefined behaviour.
    pub nounwind: bool,
    /// It is rarely called.
    pub cold: bool,
}
