//! What a register or a cell of memory holds.

use veq_ir::{Linkage, Program, SymbolId, SymbolKind};
use veq_terms::Term;

/// A scalar. Integers and pointers are alike, so a pointer survives being copied as an integer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Word {
    /// The value, less the address of `base`.
    pub bits: Term,
    /// Which bits are undefined: a mask, or one boolean for them all.
    pub undefined: Term,
    pub base: Base,
}

/// The object that a [`Word`] is an offset into: a [`Target`] and its alignment, packed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Base {
    index: u32,
    tag: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// A plain number.
    Nothing,
    Heap(usize),
    Global(SymbolId),
    /// One of several bases, each under a condition.
    Choice(usize),
    /// A place on the stack, and the serial number of the call that owns it.
    Stack(usize, u32),
}

impl Word {
    /// Fills a register until it is first written.
    pub const UNSET: Word = Word::undefined(Term::FALSE);

    #[inline(always)]
    pub const fn plain(bits: Term) -> Word {
        Word::pointer(Base::NONE, bits)
    }

    #[inline(always)]
    pub const fn pointer(base: Base, offset: Term) -> Word {
        Word {
            bits: offset,
            undefined: Term::FALSE,
            base,
        }
    }

    /// A word with no base.
    #[inline(always)]
    pub const fn number(bits: Term, undefined: Term) -> Word {
        Word {
            bits,
            undefined,
            base: Base::NONE,
        }
    }

    /// `bits` gives only the width.
    pub const fn undefined(bits: Term) -> Word {
        Word::number(bits, Term::TRUE)
    }

    /// Whether it is a number with every bit defined.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.undefined == Term::FALSE && self.base.tag == 0
    }
}

impl Base {
    pub const NONE: Base = Base { index: 0, tag: 0 };
    /// The least serial number of a call.
    pub const FIRST_SERIAL: u32 = 5;
    /// The number of places of each kind.
    pub const PLACES: usize = 1 << Base::INDEX_BITS;
    const INDEX_BITS: u32 = 26;
    /// The tag of a [`Target::Global`] that is a function.
    const FUNCTION: u32 = 4;

    /// A target whose address is a multiple of `align`.
    #[inline(always)]
    pub fn new(target: Target, align: u64) -> Base {
        let (index, tag) = match target {
            Target::Nothing => return Base::NONE,
            Target::Heap(index) => (index as u32, 1),
            Target::Global(symbol) => (symbol.0, 2),
            Target::Choice(index) => (index as u32, 3),
            Target::Stack(index, serial) => (index as u32, serial),
        };
        Base {
            index: index | align.trailing_zeros().min(32) << Base::INDEX_BITS,
            tag,
        }
    }

    /// The base of a function or a global, unless the linker may leave it null.
    pub fn of_symbol(program: &Program, symbol: SymbolId) -> Option<Base> {
        let found = program.symbol(symbol);
        if found.linkage == Linkage::Weak && !found.defined {
            return None;
        }
        if found.kind == SymbolKind::Function {
            return Some(Base {
                index: symbol.0,
                tag: Base::FUNCTION,
            });
        }
        let align = program
            .global(symbol)
            .map_or(1, |global| global.align.max(1));
        Some(Base::new(Target::Global(symbol), align))
    }

    #[inline(always)]
    pub fn is_function(self) -> bool {
        self.tag == Base::FUNCTION
    }

    #[inline(always)]
    pub fn target(self) -> Target {
        let index = self.index as usize & (Base::PLACES - 1);
        match self.tag {
            0 => Target::Nothing,
            1 => Target::Heap(index),
            2 | Base::FUNCTION => Target::Global(SymbolId(index as u32)),
            3 => Target::Choice(index),
            serial => Target::Stack(index, serial),
        }
    }

    #[inline(always)]
    pub fn align(self) -> u64 {
        1 << (self.index >> Base::INDEX_BITS)
    }
}
