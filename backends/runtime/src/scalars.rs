//! Codecs for numbers, `bool`, `char` and small std types made of them.

use crate::codec::Codec;
use crate::codec::Scope;
use crate::describe::{Describer, Obstacle, Style, Tag};
use crate::facet::is_in_prover;
use crate::hooks::{At, veq_part, veq_read, veq_read_size, veq_write, veq_write_size};
use crate::probe::never_built;
use crate::walk::Walk;
use std::cmp::Ordering;
use std::num::{IntErrorKind, NonZero};
use std::time::Duration;

macro_rules! numeric_leaf {
    () => {
        #[inline]
        fn veq_walk(&self, walk: &mut Walk) {
            walk.bytes(&raw const *self as *const u8, const { size_of::<Self>() });
        }
    };
}

/// For a type whose ranges are iterators. One that has been used up has equal ends.
macro_rules! iterable {
    () => {
        #[inline]
        fn veq_exhaust(range: &mut std::ops::RangeInclusive<Self>) {
            if *range.start() == *range.end() {
                range.next();
            }
        }
    };
}
pub(crate) use iterable;

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Codec for $integer {
            const VEQ_FROZEN: bool = true;
            const VEQ_SCOPE: Scope = Scope::WHOLE;
            const VEQ_PACKED: bool = true;

            fn veq_outline(describer: &mut Describer) {
                describer.tag(Tag::Integer, &[Self::BITS as usize, (Self::MIN != 0).into(), 0]);
            }

            fn veq_decode(at: At) -> Self {
                let mut value: Self = 0;
                // SAFETY: any bytes make an integer.
                unsafe { veq_read(at, &raw mut value as *mut u8, const { size_of::<Self>() }) };
                value
            }

            fn veq_encode(&self, at: At) {
                // Copied, so that the prover sees the user's memory read as an integer.
                let value = *self;
                // SAFETY: an integer has no padding.
                unsafe { veq_write(at, &raw const value as *const u8, const { size_of::<Self>() }) };
            }

            numeric_leaf!();
            iterable!();
        }

        impl Codec for NonZero<$integer> {
            const VEQ_FROZEN: bool = true;
            const VEQ_SCOPE: Scope = Scope::WHOLE;

            fn veq_outline(describer: &mut Describer) {
                let signed = <$integer>::MIN != 0;
                describer.tag(Tag::Integer, &[Self::BITS as usize, signed.into(), 1]);
            }

            #[inline]
            fn veq_decode(at: At) -> Self {
                Self::new(<$integer>::veq_decode(at)).unwrap_or(Self::MAX)
            }

            #[inline]
            fn veq_encode(&self, at: At) {
                self.get().veq_encode(at);
            }

            numeric_leaf!();
        }
    )*};
}

integers!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

/// A scalar that travels as an integer.
macro_rules! scalar {
    ($scalar:ty as $bits:ty, $tag:expr, $numbers:expr, $decode:expr, $encode:expr $(, $more:ident)?) => {
        impl Codec for $scalar {
            const VEQ_FROZEN: bool = true;
            const VEQ_SCOPE: Scope = Scope::WHOLE;

            fn veq_outline(describer: &mut Describer) {
                describer.tag($tag, &$numbers);
            }

            fn veq_decode(at: At) -> Self {
                $decode(<$bits>::veq_decode(at))
            }

            fn veq_encode(&self, at: At) {
                <$bits>::veq_encode(&$encode(*self, at), at);
            }

            numeric_leaf!();
            $($more!();)?
        }
    };
}

scalar!(
    bool as u8,
    Tag::Bool,
    [],
    |bits| bits != 0,
    |x, _| u8::from(x)
);
scalar!(
    char as u32,
    Tag::Char,
    [],
    to_char,
    |x, _| u32::from(x),
    iterable
);
// A run takes all NaNs for one. The prover knows which of them arithmetic has left open.
scalar!(
    f32 as u32,
    Tag::Float,
    [32],
    f32::from_bits,
    |x: f32, at| {
        if !is_in_prover(at) && x.is_nan() {
            f32::NAN
        } else {
            x
        }
        .to_bits()
    }
);
scalar!(
    f64 as u64,
    Tag::Float,
    [64],
    f64::from_bits,
    |x: f64, at| {
        if !is_in_prover(at) && x.is_nan() {
            f64::NAN
        } else {
            x
        }
        .to_bits()
    }
);

fn to_char(bits: u32) -> char {
    // SAFETY: every backend makes valid chars.
    unsafe { char::from_u32_unchecked(bits) }
}

impl Codec for Ordering {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        let names = ["Ordering::Less", "Ordering::Equal", "Ordering::Greater"];
        describer.names(&names);
    }

    fn veq_decode(at: At) -> Self {
        veq_read_size(at).cmp(&1)
    }

    fn veq_encode(&self, at: At) {
        veq_write_size(at, (*self as i8 + 1) as usize);
    }

    fn veq_walk(&self, walk: &mut Walk) {
        walk.leaf(self);
    }
}

impl Codec for Duration {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        let fields = [u64::veq_describe, u32::veq_describe];
        describer.tuple("Duration::new", Style::Tuple, &fields);
    }

    fn veq_decode(at: At) -> Self {
        let seconds = u64::veq_decode(veq_part(at, 0));
        Duration::new(seconds, u32::veq_decode(veq_part(at, 1)))
    }

    fn veq_encode(&self, at: At) {
        self.as_secs().veq_encode(veq_part(at, 0));
        self.subsec_nanos().veq_encode(veq_part(at, 1));
    }

    fn veq_walk(&self, walk: &mut Walk) {
        walk.leaf(self);
    }
}

/// A std type that can be observed, as a choice of unit variants, but not built.
macro_rules! observed {
    ($observed:ty, $names:expr, $variant:expr) => {
        impl Codec for $observed {
            const VEQ_FROZEN: bool = true;
            const VEQ_SCOPE: Scope = Scope::WHOLE;

            fn veq_outline(describer: &mut Describer) {
                match describer.input {
                    true => describer.opaque(stringify!($observed), Obstacle::Unsupported),
                    false => describer.names(&$names),
                }
            }

            fn veq_decode(_: At) -> Self {
                never_built()
            }

            fn veq_encode(&self, at: At) {
                veq_write_size(at, $variant(self));
            }

            fn veq_walk(&self, walk: &mut Walk) {
                walk.leaf(self);
            }
        }
    };
}

observed!(std::fmt::Error, ["fmt::Error"], |_| 0);
observed!(std::num::TryFromIntError, ["TryFromIntError"], |_| 0);
observed!(std::array::TryFromSliceError, ["TryFromSliceError"], |_| 0);
observed!(std::char::CharTryFromError, ["CharTryFromError"], |_| 0);
observed!(std::str::ParseBoolError, ["ParseBoolError"], |_| 0);
observed!(
    std::num::ParseIntError,
    [
        "Empty",
        "InvalidDigit",
        "PosOverflow",
        "NegOverflow",
        "Zero"
    ],
    |error: &Self| match error.kind() {
        IntErrorKind::Empty => 0,
        IntErrorKind::InvalidDigit => 1,
        IntErrorKind::PosOverflow => 2,
        IntErrorKind::NegOverflow => 3,
        _ => 4,
    }
);

impl Codec for std::convert::Infallible {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.choice(0);
    }

    fn veq_decode(_: At) -> Self {
        unreachable!("no backend makes a value of an empty choice")
    }

    fn veq_encode(&self, _: At) {}
}
