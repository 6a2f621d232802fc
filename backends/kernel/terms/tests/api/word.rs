//! Terms with Rust's operators, in an arena that belongs to the test's thread.

use std::cell::RefCell;
use std::ops;
use veq_terms::{Term, Terms};

thread_local! {
    static TERMS: RefCell<Terms> = RefCell::default();
}

pub fn with<T>(work: impl FnOnce(&mut Terms) -> T) -> T {
    TERMS.with_borrow_mut(work)
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Word(pub Term);

pub const TRUE: Word = Word(Term::TRUE);
pub const FALSE: Word = Word(Term::FALSE);

pub fn var(width: u32) -> Word {
    Word(with(|terms| terms.var("x", width)))
}

pub fn constant(width: u32, value: u128) -> Word {
    Word(with(|terms| terms.constant(width, value)))
}

pub fn call(name: &str, arguments: &[Word]) -> Word {
    let (width, arguments) = (
        arguments[0].width(),
        arguments.iter().map(|word| word.0).collect::<Vec<_>>(),
    );
    Word(with(|terms| terms.apply(name, &arguments, width)))
}

/// A word, or a number that takes the width of the other operand.
pub trait Operand {
    fn like(self, other: Word) -> Word;
}

impl Operand for Word {
    fn like(self, _: Word) -> Word {
        self
    }
}

impl Operand for u128 {
    fn like(self, other: Word) -> Word {
        constant(other.width(), self)
    }
}

impl Word {
    pub fn width(self) -> u32 {
        with(|terms| terms.width(self.0))
    }

    pub fn unary(self, build: fn(&mut Terms, Term) -> Term) -> Word {
        Word(with(|terms| build(terms, self.0)))
    }

    pub fn binary(self, build: fn(&mut Terms, Term, Term) -> Term, other: impl Operand) -> Word {
        let other = other.like(self);
        Word(with(|terms| build(terms, self.0, other.0)))
    }

    pub fn is(self, other: impl Operand) -> Word {
        self.binary(Terms::eq, other)
    }

    pub fn below(self, other: impl Operand) -> Word {
        self.binary(Terms::ult, other)
    }

    pub fn above(self, low: Word) -> Word {
        self.binary(Terms::concat, low)
    }

    pub fn select(self, then: Word, otherwise: impl Operand) -> Word {
        let otherwise = otherwise.like(then);
        Word(with(|terms| terms.ite(self.0, then.0, otherwise.0)))
    }

    pub fn bits(self, low: u32, width: u32) -> Word {
        Word(with(|terms| terms.extract(self.0, low, width)))
    }

    pub fn to(self, width: u32) -> Word {
        Word(with(|terms| terms.resize(self.0, width)))
    }

    pub fn sext(self, width: u32) -> Word {
        Word(with(|terms| terms.sext(self.0, width)))
    }

    pub fn rotate(self, amount: u128) -> Word {
        let amount = amount.like(self);
        Word(with(|terms| terms.fshl(self.0, self.0, amount.0)))
    }

    pub fn look_up(self, table: &[u128], width: u32) -> Word {
        Word(with(|terms| terms.lookup(table, width, self.0)))
    }
}

impl ops::Not for Word {
    type Output = Word;

    fn not(self) -> Word {
        self.unary(Terms::not)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $build:ident,)*) => {$(
        impl<T: Operand> ops::$name<T> for Word {
            type Output = Word;

            fn $method(self, other: T) -> Word {
                self.binary(Terms::$build, other)
            }
        }
    )*};
}

operators! {
    Add add add, Sub sub sub, Mul mul mul, Div div udiv, Rem rem urem,
    BitAnd bitand and, BitOr bitor or, BitXor bitxor xor, Shl shl shl, Shr shr lshr,
}
