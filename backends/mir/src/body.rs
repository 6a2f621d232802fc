//! The body of a function, a closure, a constant or a static.

use crate::Type;
use std::sync::Arc;

/// Local 0 is the result, and the parameters follow it.
pub type Local = usize;

#[derive(Debug, Default)]
pub struct Body {
    /// False for a constant or a static.
    pub is_function: bool,
    pub parameters: usize,
    pub locals: Vec<Type>,
    /// What the source calls some of the locals.
    pub names: Vec<(Local, Box<str>)>,
    pub blocks: Vec<Block>,
    /// The named types that it copies, and which so have no drop glue and no cell.
    pub copied: Vec<Type>,
    /// For each local, whether a pointer that can write may lead to it.
    pub(crate) is_borrowed: Vec<bool>,
}

#[derive(Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub terminator: Terminator,
    /// Which locals may be read after it.
    pub(crate) live_out: Vec<u64>,
}

#[derive(Debug)]
pub enum Statement {
    Assign(Place, Rvalue),
    StorageDead(Local),
    /// Every cycle of blocks passes one.
    LoopHead,
    /// Its text.
    Unsupported(Box<str>),
}

#[derive(Debug)]
pub enum Terminator {
    Goto(usize),
    Switch {
        value: Operand,
        arms: Vec<(u128, usize)>,
        otherwise: usize,
    },
    Return,
    Unreachable,
    Resume,
    Abort,
    Drop {
        place: Place,
        target: usize,
        unwind: Unwind,
    },
    Assert {
        condition: Operand,
        expected: bool,
        /// Whether rustc leaves it out where overflow checks are off.
        is_optional: bool,
        target: usize,
        unwind: Unwind,
    },
    Call(Call),
    Unsupported(Box<str>),
}

#[derive(Debug)]
pub struct Call {
    pub callee: Operand,
    pub arguments: Vec<Operand>,
    pub destination: Place,
    /// For assembly, where each of its outputs goes.
    pub outputs: Vec<Place>,
    /// There is none if it never returns.
    pub target: Option<usize>,
    pub unwind: Unwind,
}

/// Where a panic goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwind {
    Caller,
    Cleanup(usize),
    Abort,
    Never,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub local: Local,
    /// Each with the type that it is applied to.
    pub projections: Vec<(Projection, Type)>,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub enum Projection {
    Deref,
    Field {
        variant: Option<Arc<str>>,
        index: u32,
    },
    Index(Local),
    ConstantIndex {
        offset: u64,
        from_end: bool,
    },
    Subslice {
        from: u64,
        to: u64,
        from_end: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Operand {
    /// A copy or a move.
    Place(Place),
    Constant(Constant),
}

#[derive(Clone, Debug)]
pub enum Constant {
    /// The bits of a number, a `bool` or a `char`.
    Scalar(u128, Type),
    /// A reference to the bytes of a string or a byte string.
    Bytes(Arc<[u8]>, Type),
    /// A value of this type, which has no bytes.
    Empty(Type),
    /// A function, by its path.
    Function(Type),
    /// A constant or a const parameter, by its path. In optimised MIR, also a variant.
    Named(Type),
    /// A variant or a tuple struct, by its path.
    Constructed(Type, Vec<Constant>),
    /// One of the body's own promoted constants.
    Promoted(usize),
    /// The address of a static, and the type of that pointer.
    Static(Arc<str>, Type),
}

#[derive(Debug)]
pub enum Rvalue {
    Use(Operand),
    Borrow(Borrow, Place),
    /// A pointer to what the box in this place holds.
    BoxContents(Place),
    /// The address of a thread-local static.
    ThreadLocal(Type),
    Cast(Cast, Operand),
    Binary(BinaryOp, Operand, Operand),
    Unary(UnaryOp, Operand),
    Discriminant(Place),
    Aggregate(Aggregate, Vec<Operand>),
    /// An element, and the length.
    Repeat(Operand, Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Borrow {
    Shared,
    Mutable,
    Raw,
}

#[derive(Debug)]
pub enum Aggregate {
    Array,
    /// A tuple, a struct, a union, or what a closure captures.
    Record,
    Variant(Arc<str>),
}

/// Its target is the type of the place that is assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Number,
    Pointer,
    Unsize,
    /// Makes a function pointer, or takes the address out of a pointer or puts one in.
    Address,
    Transmute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    AddWithOverflow,
    SubWithOverflow,
    MulWithOverflow,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Cmp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Neg,
    /// The length of the slice behind a pointer.
    Length,
}

impl Call {
    /// The places that it writes.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.outputs.iter().chain([&self.destination])
    }
}

impl Terminator {
    pub fn unwind(&self) -> Unwind {
        match self {
            Terminator::Drop { unwind, .. }
            | Terminator::Assert { unwind, .. }
            | Terminator::Call(Call { unwind, .. }) => *unwind,
            _ => Unwind::Caller,
        }
    }

    pub fn successors(&self) -> Vec<usize> {
        let mut all = match self {
            Terminator::Goto(target)
            | Terminator::Drop { target, .. }
            | Terminator::Assert { target, .. } => vec![*target],
            Terminator::Switch {
                arms, otherwise, ..
            } => arms.iter().map(|arm| arm.1).chain([*otherwise]).collect(),
            Terminator::Call(call) => Vec::from_iter(call.target),
            _ => Vec::new(),
        };
        if let Unwind::Cleanup(target) = self.unwind() {
            all.push(target);
        }
        all
    }
}
