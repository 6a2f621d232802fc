//! Functions in the form that the machine runs: one list of scalar operations.
//!
//! Aggregates and vectors take one register for each scalar. Every jump goes forward, except the
//! one that ends a loop's [`Op::Latch`] or [`Op::Again`], so running the path that is furthest
//! behind brings paths together at each join.

mod accesses;
mod builtin;
mod calls;
mod casts;
mod instructions;
mod intrinsics;
mod lower;

pub use builtin::{Builtin, ClaimHook};
pub use calls::Abi;
pub use lower::lower;

use crate::word::Word;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use veq_ir::{BinaryOp, CastOp, DebugRef, Flags, FloatPredicate, IntPredicate, SymbolId};
use veq_terms::{FloatOp, Term};

/// A position in [`Code::ops`].
pub type Pc = usize;
pub type Register = u32;

/// A register, or an entry of [`Code::constants`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Slot(u32);

pub struct Code {
    pub symbol: SymbolId,
    /// Whether this is std's optimised code, which may compute poison that it never uses.
    pub optimised: bool,
    pub abi: Abi,
    pub ops: Vec<Op>,
    /// For each operation, its place in the source.
    pub places: Vec<Option<DebugRef>>,
    pub constants: Vec<Word>,
    pub registers: usize,
    /// The widths of the parameters, which are the first registers.
    pub parameters: Vec<u32>,
    pub results: Range<Register>,
    pub result_widths: Vec<u32>,
    pub locals: Vec<Local>,
    pub loops: Vec<Loop>,
    /// For each target of a jump, the registers that are still needed there.
    pub live: FxHashMap<Pc, Box<[Register]>>,
    /// How many calls of it are under way.
    pub depth: Cell<u32>,
}

/// A stack object.
pub struct Local {
    pub register: Register,
    pub size: Term,
    pub align: u64,
    /// Whether it is dead until its lifetime starts.
    pub scoped: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Loop {
    /// Its [`Op::Head`], which the body follows.
    pub head: Pc,
    /// Its [`Op::Latch`], which [`Op::Again`] follows.
    pub latch: Pc,
    /// Whether every path into it passes its head.
    pub reducible: bool,
    /// A register that changes, and a limit, if the head goes on by whether the one is below the other.
    pub test: Option<(Register, Slot)>,
}

#[derive(Debug)]
pub struct Edge {
    pub target: Pc,
    /// Assignments that happen all at once.
    pub moves: Box<[(Register, Slot)]>,
    /// Whether every path from here panics or stops.
    pub doomed: bool,
}

#[derive(Debug)]
pub enum Op {
    Binary {
        op: BinaryOp,
        flags: Flags,
        to: Register,
        left: Slot,
        right: Slot,
    },
    Compare {
        predicate: IntPredicate,
        same_sign: bool,
        to: Register,
        left: Slot,
        right: Slot,
    },
    /// A truncation or an extension.
    Resize {
        op: CastOp,
        flags: Flags,
        width: u32,
        to: Register,
        value: Slot,
    },
    Select {
        to: Register,
        condition: Slot,
        then: Slot,
        otherwise: Slot,
    },
    Freeze {
        to: Register,
        value: Slot,
    },
    Extract {
        to: Register,
        value: Slot,
        low: u32,
        width: u32,
    },
    Concat {
        to: Register,
        high: Slot,
        low: Slot,
    },
    Pure {
        function: Pure,
        width: u32,
        to: Register,
        arguments: Box<[Slot]>,
    },
    /// `base + index × scale`. `splits` if the result is more than the address of one access.
    Offset {
        to: Register,
        base: Slot,
        index: Slot,
        scale: u64,
        bounds: Bounds,
        splits: bool,
    },
    /// Undefined behaviour unless two pointers are equal, or in one object.
    Related(Slot, Slot),
    Load {
        to: Register,
        pointer: Slot,
        width: u32,
        align: u64,
        defined: bool,
    },
    Store {
        pointer: Slot,
        value: Slot,
        align: u64,
    },
    /// Undefined behaviour unless every bit of these is defined.
    Defined(Box<[Slot]>),
    /// Undefined behaviour unless the value is in one of these half-open, wrapping ranges.
    Within {
        value: Slot,
        ranges: Box<[(u128, u128)]>,
    },
    /// Undefined behaviour unless the pointer is aligned, and to this many bytes.
    Reference {
        pointer: Slot,
        size: u64,
        align: u64,
        or_null: bool,
    },
    /// Undefined behaviour unless the pointer is aligned, or there is a count and it is 0.
    Aligned {
        pointer: Slot,
        align: u64,
        count: Option<Slot>,
    },
    Assume(Slot),
    Lifetime {
        pointer: Slot,
        starts: bool,
    },
    Call(Box<Call>),
    Jump(Edge),
    Branch {
        condition: Slot,
        edges: Box<[Edge; 2]>,
    },
    /// The last arm is the default, and has no values.
    Switch {
        value: Slot,
        arms: Box<[(Box<[u128]>, Edge)]>,
    },
    /// Where paths enter a loop.
    Head(usize),
    /// Where paths end an iteration.
    Latch(usize),
    /// Where paths wait for the others with the same value of the loop's counter.
    Again(usize),
    /// The last operation, where the paths that return meet.
    Exit,
    Unreachable,
    Unsupported(Rc<str>),
}

/// What is promised of an [`Op::Offset`] that moves its pointer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Bounds {
    None,
    /// It starts and ends in one object, or just past it.
    Inside,
    /// The same, and its index is not negative.
    Forwards,
}

#[derive(Debug)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Box<[Slot]>,
    pub results: Range<Register>,
    /// For an indirect call: what the callee's must be.
    pub abi: Option<Abi>,
    /// Where this frame goes on if the callee panics.
    pub unwind: Option<Edge>,
    pub may_unwind: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Direct(SymbolId),
    Indirect(Slot),
    Builtin(Builtin),
}

/// A function of numbers, whose result is undefined if any bit of an argument is.
#[derive(Clone, Debug)]
pub enum Pure {
    Overflows {
        op: BinaryOp,
        signed: bool,
    },
    Saturating {
        op: BinaryOp,
        signed: bool,
    },
    Extreme {
        greatest: bool,
        signed: bool,
    },
    ThreeWay {
        signed: bool,
    },
    /// Each of these three has a second argument, which makes its edge case poison.
    Abs,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    SwapBytes,
    ReverseBits,
    Funnel {
        left: bool,
    },
    Float(FloatOp),
    /// Undefined behaviour unless its operands and its result are finite.
    FastFloat(FloatOp),
    FloatCompare(FloatPredicate),
    FloatNegate,
    FloatAbs,
    FloatCopySign,
    FloatExtreme {
        greatest: bool,
    },
    FloatResize,
    IntToFloat {
        signed: bool,
    },
    FloatToInt {
        signed: bool,
        saturates: bool,
    },
    /// Any other function of floats, by its name in LLVM.
    Named(Rc<str>),
}

impl Pure {
    /// Whether it may be compiled to a call of the maths library.
    fn may_call_library(&self) -> bool {
        use FloatOp::{Add, Div, Mul, Sub};
        match self {
            Pure::Float(op) | Pure::FastFloat(op) => !matches!(op, Add | Sub | Mul | Div),
            Pure::FloatExtreme { .. } | Pure::Named(_) => true,
            _ => false,
        }
    }
}

impl Slot {
    const CONSTANT: u32 = 1 << 31;

    pub fn register(self) -> Option<Register> {
        (self.0 & Slot::CONSTANT == 0).then_some(self.0)
    }

    #[inline(always)]
    pub fn read(self, code: &Code, registers: &[Word]) -> Word {
        match self.0 & Slot::CONSTANT {
            0 => registers[self.0 as usize],
            _ => code.constants[(self.0 ^ Slot::CONSTANT) as usize],
        }
    }
}
