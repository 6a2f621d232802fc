//! Instructions. Their meaning is that of LLVM's language reference.

use crate::{Attributes, BlockId, DebugRef, Facts, Operand, SymbolRef, Type, ValueId};

/// One instruction other than a phi.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// The value it defines, whose type is in [`Function::values`](crate::Function::values).
    pub result: Option<ValueId>,
    /// What it does.
    pub op: Op,
    /// Its place in the source: see [`Program::positions`](crate::Program::positions).
    pub debug: Option<DebugRef>,
}

/// An operation. Arithmetic, comparisons, casts and `Select` also work lane by lane on vectors.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Op {
    Binary {
        op: BinaryOp,
        flags: Flags,
        left: Operand,
        right: Operand,
    },
    FloatBinary {
        op: FloatOp,
        flags: Flags,
        left: Operand,
        right: Operand,
    },
    FloatNegate {
        flags: Flags,
        value: Operand,
    },
    /// `icmp`, on integers or pointers.
    Compare {
        predicate: IntPredicate,
        flags: Flags,
        left: Operand,
        right: Operand,
    },
    FloatCompare {
        predicate: FloatPredicate,
        flags: Flags,
        left: Operand,
        right: Operand,
    },
    /// A conversion to the type of the result.
    Cast {
        op: CastOp,
        flags: Flags,
        value: Operand,
    },
    Select {
        flags: Flags,
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    },
    Freeze(Operand),
    /// A stack object of `size` bytes, times `count` if that is not a constant.
    Alloca {
        size: u64,
        count: Option<Operand>,
        align: u64,
    },
    Load {
        pointer: Operand,
        access: Access,
        facts: Box<Facts>,
    },
    Store {
        pointer: Operand,
        value: Operand,
        access: Access,
    },
    /// `getelementptr`: `base + offset + Σ index × scale`, in bytes.
    Offset {
        flags: Flags,
        base: Operand,
        offset: i64,
        indices: Box<[ScaledIndex]>,
    },
    /// `atomicrmw`, whose result is the old value.
    AtomicUpdate {
        op: AtomicOp,
        pointer: Operand,
        value: Operand,
        access: Access,
    },
    /// `cmpxchg`, whose result is the old value and whether it was replaced.
    CompareExchange {
        pointer: Operand,
        expected: Operand,
        new: Operand,
        weak: bool,
        access: Access,
    },
    Fence,
    ExtractValue {
        aggregate: Operand,
        path: Box<[u32]>,
    },
    InsertValue {
        aggregate: Operand,
        value: Operand,
        path: Box<[u32]>,
    },
    ExtractElement {
        vector: Operand,
        index: Operand,
    },
    InsertElement {
        vector: Operand,
        value: Operand,
        index: Operand,
    },
    /// Picks lanes of `left` followed by `right`. `None` gives a poison lane.
    Shuffle {
        left: Operand,
        right: Operand,
        mask: Box<[Option<u32>]>,
    },
    Call(Box<Call>),
    /// The start of an unwinding target. `catches` and `filters` say if it has such clauses.
    LandingPad {
        cleanup: bool,
        catches: bool,
        filters: bool,
    },
    /// A call that ends its block. The result exists only in `normal`.
    Invoke {
        call: Box<Call>,
        normal: BlockId,
        unwind: BlockId,
    },
    Return(Option<Operand>),
    Jump(BlockId),
    Branch {
        condition: Operand,
        if_true: BlockId,
        if_false: BlockId,
    },
    /// Case values are zero-extended.
    Switch {
        value: Operand,
        default: BlockId,
        cases: Box<[(u128, BlockId)]>,
    },
    Resume(Operand),
    Unreachable,
    /// The text of an instruction that could not be read. It may do anything.
    Unsupported(Box<str>),
}

/// Conditions under which a result is poison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Flags {
    pub nuw: bool,
    pub nsw: bool,
    pub exact: bool,
    pub disjoint: bool,
    pub nneg: bool,
    pub samesign: bool,
    pub inbounds: bool,
    /// Also set by `inbounds`, which implies it.
    pub nusw: bool,
    /// Any fast-math flag: the result need not be the one that IEEE 754 gives.
    pub fast_math: bool,
    /// `fast`, which is all of them: no operand or result may be infinite or a NaN.
    pub fast: bool,
}

/// How memory is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// It is undefined behaviour unless the address is a multiple of this.
    pub align: u64,
    /// Whether the access is volatile.
    pub volatile: bool,
    /// Whether the access is atomic, with any ordering.
    pub atomic: bool,
}

/// A variable term of [`Op::Offset`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScaledIndex {
    /// An integer, sign-extended or truncated to the width of a pointer.
    pub index: Operand,
    /// Bytes for each step.
    pub scale: u64,
}

/// A call, whether or not it has an unwinding target.
#[derive(Clone, Debug)]
pub struct Call {
    /// What is called.
    pub callee: Callee,
    /// The calling convention, unless it is C's.
    pub convention: Option<Box<str>>,
    /// The arguments. A metadata argument is an `undef` of opaque type.
    pub arguments: Box<[Argument]>,
    /// The type of the result.
    pub return_type: Type,
    /// What the call site promises of the result.
    pub return_facts: Facts,
    /// The call site's attributes. The callee's [`Signature`](crate::Signature) may have more.
    pub attributes: Attributes,
    /// Fast-math flags.
    pub flags: Flags,
    /// Operand bundles by tag, such as the `"nonnull"` or `"align"` of an `llvm.assume`.
    pub bundles: Vec<(Box<str>, Vec<Operand>)>,
}

/// The target of a [`Call`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    /// A function or intrinsic. Resolve it with [`Program::resolve`](crate::Program::resolve).
    Direct(SymbolRef),
    /// A function pointer.
    Indirect(Operand),
    /// Inline assembly. `black_box` is an empty template.
    Assembly {
        /// The assembly text.
        template: Box<str>,
        /// LLVM's constraint string.
        constraints: Box<str>,
    },
}

/// One argument of a [`Call`].
#[derive(Clone, Debug)]
pub struct Argument {
    /// What is passed.
    pub value: Operand,
    /// What the call site promises of it.
    pub facts: Facts,
}

/// Declares an enum with one variant for each of some keywords.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $variant),*
        }

        impl $name {
            pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
                $(if word == $word.as_bytes() { return Some(Self::$variant); })*
                None
            }
        }
    };
}

keywords! {
    /// Integer arithmetic.
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem",
        SRem = "srem", Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or",
        Xor = "xor",
    }
}
keywords! {
    /// Floating-point arithmetic.
    FloatOp { Add = "fadd", Sub = "fsub", Mul = "fmul", Div = "fdiv", Rem = "frem" }
}
keywords! {
    /// A comparison of integers or pointers.
    IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Sgt = "sgt",
        Sge = "sge", Slt = "slt", Sle = "sle",
    }
}
keywords! {
    /// A comparison of floats. On a NaN the `O` forms are false and the `U` forms true.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole",
        One = "one", Ord = "ord", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Une = "une", Uno = "uno", True = "true",
    }
}
keywords! {
    /// A conversion.
    CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr", IntToPtr = "inttoptr", Bitcast = "bitcast",
    }
}
keywords! {
    /// How an atomic update combines the old value with its operand.
    AtomicOp {
        Exchange = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or",
        Xor = "xor", Max = "max", Min = "min", UMax = "umax", UMin = "umin",
    }
}

impl Op {
    /// Whether it ends a block.
    pub fn is_terminator(&self) -> bool {
        matches!(
            self,
            Op::Invoke { .. }
                | Op::Return(_)
                | Op::Jump(_)
                | Op::Branch { .. }
                | Op::Switch { .. }
                | Op::Resume(_)
                | Op::Unreachable
        )
    }

    /// Visits every operand. An unsupported instruction shows none.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Operand)) {
        match self {
            Op::FloatNegate { value: a, .. }
            | Op::Cast { value: a, .. }
            | Op::Freeze(a)
            | Op::Load { pointer: a, .. }
            | Op::ExtractValue { aggregate: a, .. }
            | Op::Branch { condition: a, .. }
            | Op::Switch { value: a, .. }
            | Op::Resume(a) => visit(*a),
            Op::Binary {
                left: a, right: b, ..
            }
            | Op::FloatBinary {
                left: a, right: b, ..
            }
            | Op::Compare {
                left: a, right: b, ..
            }
            | Op::FloatCompare {
                left: a, right: b, ..
            }
            | Op::Shuffle {
                left: a, right: b, ..
            }
            | Op::Store {
                pointer: a,
                value: b,
                ..
            }
            | Op::AtomicUpdate {
                pointer: a,
                value: b,
                ..
            }
            | Op::InsertValue {
                aggregate: a,
                value: b,
                ..
            }
            | Op::ExtractElement {
                vector: a,
                index: b,
            } => [*a, *b].into_iter().for_each(visit),
            Op::Select {
                condition: a,
                if_true: b,
                if_false: c,
                ..
            }
            | Op::CompareExchange {
                pointer: a,
                expected: b,
                new: c,
                ..
            }
            | Op::InsertElement {
                vector: a,
                value: b,
                index: c,
            } => {
                [*a, *b, *c].into_iter().for_each(visit);
            }
            Op::Alloca { count: a, .. } | Op::Return(a) => a.iter().copied().for_each(visit),
            Op::Offset { base, indices, .. } => {
                visit(*base);
                indices.iter().for_each(|term| visit(term.index));
            }
            Op::Call(call) | Op::Invoke { call, .. } => {
                if let Callee::Indirect(pointer) = call.callee {
                    visit(pointer);
                }
                call.arguments
                    .iter()
                    .for_each(|argument| visit(argument.value));
                call.bundles
                    .iter()
                    .flat_map(|bundle| &bundle.1)
                    .copied()
                    .for_each(visit);
            }
            Op::Fence
            | Op::LandingPad { .. }
            | Op::Jump(_)
            | Op::Unreachable
            | Op::Unsupported(_) => {}
        }
    }
}
