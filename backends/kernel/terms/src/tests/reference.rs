//! What each operator means, on unbounded integers. It shares no code with the crate.

use num_bigint::{BigInt, Sign};
use veq_terms::{Term, Terms};

/// An unsigned value and its width.
#[derive(Clone, Copy)]
pub struct Value<'a>(pub &'a BigInt, pub u32);

impl Value<'_> {
    pub fn unsigned(self) -> BigInt {
        self.0.clone()
    }

    pub fn signed(self) -> BigInt {
        if self.0.bit((self.1 - 1).into()) {
            self.0 - power(self.1)
        } else {
            self.0.clone()
        }
    }

    fn is_zero(self) -> bool {
        self.0.sign() == Sign::NoSign
    }

    fn bits(self) -> impl DoubleEndedIterator<Item = bool> {
        (0..self.1).map(move |index| self.0.bit(index.into()))
    }

    fn as_shift(self) -> u32 {
        u32::try_from(self.0).unwrap_or(u32::MAX).min(self.1)
    }

    fn as_rotation(self) -> u32 {
        u32::try_from(self.0 % self.1).unwrap()
    }

    fn clamp_unsigned(self, exact: BigInt) -> BigInt {
        exact.clamp(0.into(), power(self.1) - 1)
    }

    fn clamp_signed(self, exact: BigInt) -> BigInt {
        exact.clamp(-power(self.1 - 1), power(self.1 - 1) - 1)
    }

    fn exceeds_unsigned(self, exact: BigInt) -> BigInt {
        (self.clamp_unsigned(exact.clone()) != exact).into()
    }

    fn exceeds_signed(self, exact: BigInt) -> BigInt {
        (self.clamp_signed(exact.clone()) != exact).into()
    }
}

pub fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

/// A constructor on two operands of one width, and its result before that is cut to its width.
pub struct Operator {
    pub name: &'static str,
    pub build: fn(&mut Terms, Term, Term) -> Term,
    pub meaning: fn(Value, Value) -> BigInt,
}

macro_rules! operators {
    ($($name:ident($($argument:tt),*) = |$x:pat_param, $y:pat_param| $meaning:expr;)*) => {
        &[$(Operator {
            name: stringify!($name),
            build: |terms, a, b| operators!(@call terms.$name, a, b, $($argument)*),
            meaning: |$x, $y| $meaning,
        }),*]
    };
    (@call $terms:ident.$name:ident, $a:ident, $b:ident, a) => {{ let _ = $b; $terms.$name($a) }};
    (@call $terms:ident.$name:ident, $a:ident, $b:ident, a b) => { $terms.$name($a, $b) };
    (@call $terms:ident.$name:ident, $a:ident, $b:ident, a b b) => { $terms.$name($a, $b, $b) };
}

/// How many operators at the start of the list have rules of their own.
pub const CORE: usize = 15;

pub const OPERATORS: &[Operator] = operators! {
    not(a) = |a, _| !a.0;
    and(a, b) = |a, b| a.0 & b.0;
    or(a, b) = |a, b| a.0 | b.0;
    xor(a, b) = |a, b| a.0 ^ b.0;
    add(a, b) = |a, b| a.0 + b.0;
    sub(a, b) = |a, b| a.0 - b.0;
    mul(a, b) = |a, b| a.0 * b.0;
    eq(a, b) = |a, b| (a.0 == b.0).into();
    ult(a, b) = |a, b| (a.0 < b.0).into();
    slt(a, b) = |a, b| (a.signed() < b.signed()).into();
    udiv(a, b) = |a, b| if b.is_zero() { (-1).into() } else { a.0 / b.0 };
    urem(a, b) = |a, b| if b.is_zero() { a.unsigned() } else { a.0 % b.0 };
    shl(a, b) = |a, b| a.0 << b.as_shift();
    lshr(a, b) = |a, b| a.0 >> b.as_shift();
    ashr(a, b) = |a, b| a.signed() >> b.as_shift();
    neg(a) = |a, _| -a.0;
    abs(a) = |a, _| a.signed().max(-a.signed());
    ne(a, b) = |a, b| (a.0 != b.0).into();
    ule(a, b) = |a, b| (a.0 <= b.0).into();
    ugt(a, b) = |a, b| (a.0 > b.0).into();
    uge(a, b) = |a, b| (a.0 >= b.0).into();
    sle(a, b) = |a, b| (a.signed() <= b.signed()).into();
    sgt(a, b) = |a, b| (a.signed() > b.signed()).into();
    sge(a, b) = |a, b| (a.signed() >= b.signed()).into();
    is_zero(a) = |a, _| a.is_zero().into();
    sign(a) = |a, _| (a.signed().sign() == Sign::Minus).into();
    umin(a, b) = |a, b| a.unsigned().min(b.unsigned());
    umax(a, b) = |a, b| a.unsigned().max(b.unsigned());
    smin(a, b) = |a, b| a.signed().min(b.signed());
    smax(a, b) = |a, b| a.signed().max(b.signed());
    sdiv(a, b) = |a, b| match (b.is_zero(), a.signed().sign()) {
        (true, Sign::Minus) => 1.into(),
        (true, _) => (-1).into(),
        (false, _) => a.signed() / b.signed(),
    };
    srem(a, b) = |a, b| if b.is_zero() { a.signed() } else { a.signed() % b.signed() };
    fshl(a, b, b) = |a, b| (((a.0 << a.1) | b.0) << b.as_rotation()) >> a.1;
    fshr(a, b, b) = |a, b| ((a.0 << a.1) | b.0) >> b.as_rotation();
    ctpop(a) = |a, _| a.bits().filter(|&bit| bit).count().into();
    ctlz(a) = |a, _| a.bits().rev().take_while(|&bit| !bit).count().into();
    cttz(a) = |a, _| a.bits().take_while(|&bit| !bit).count().into();
    bitreverse(a) = |a, _| a.bits().fold(0.into(), |high: BigInt, bit| high * 2 + u8::from(bit));
    uadd_overflows(a, b) = |a, b| a.exceeds_unsigned(a.0 + b.0);
    usub_overflows(a, b) = |a, b| a.exceeds_unsigned(a.0 - b.0);
    umul_overflows(a, b) = |a, b| a.exceeds_unsigned(a.0 * b.0);
    sadd_overflows(a, b) = |a, b| a.exceeds_signed(a.signed() + b.signed());
    ssub_overflows(a, b) = |a, b| a.exceeds_signed(a.signed() - b.signed());
    smul_overflows(a, b) = |a, b| a.exceeds_signed(a.signed() * b.signed());
    uadd_sat(a, b) = |a, b| a.clamp_unsigned(a.0 + b.0);
    usub_sat(a, b) = |a, b| a.clamp_unsigned(a.0 - b.0);
    umul_sat(a, b) = |a, b| a.clamp_unsigned(a.0 * b.0);
    sadd_sat(a, b) = |a, b| a.clamp_signed(a.signed() + b.signed());
    ssub_sat(a, b) = |a, b| a.clamp_signed(a.signed() - b.signed());
    smul_sat(a, b) = |a, b| a.clamp_signed(a.signed() * b.signed());
};
