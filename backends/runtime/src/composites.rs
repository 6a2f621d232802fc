//! Codecs for tuples, arrays, `Option`, `Result`, ranges and wrappers.

use crate::codec::{Codec, decode_elements, encode_elements};
use crate::describe::{Describer, Style, Tag};
use crate::hooks::{At, veq_part, veq_read_size, veq_write_size};
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Bound, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

macro_rules! tuples {
    ($(($($field:ident $index:tt),*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($field: Codec),*> Codec for ($($field,)*) {
            const VEQ_FROZEN: bool = true $(&& $field::VEQ_FROZEN)*;

            fn veq_describe(describer: &mut Describer) {
                describer.tuple("", Style::Tuple, &[$($field::veq_describe),*]);
            }

            fn veq_decode(at: At) -> Self {
                ($($field::veq_decode(veq_part(at, $index)),)*)
            }

            fn veq_encode(&self, at: At) {
                $(self.$index.veq_encode(veq_part(at, $index));)*
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11)
}

impl<T: Codec, const N: usize> Codec for [T; N] {
    const VEQ_FROZEN: bool = T::VEQ_FROZEN;

    fn veq_describe(describer: &mut Describer) {
        describer.tag(Tag::Array, &[N]);
        T::veq_describe(describer);
    }

    fn veq_decode(at: At) -> Self {
        let mut array = MaybeUninit::<Self>::uninit();
        // SAFETY: all `N` slots are filled.
        unsafe {
            decode_elements::<T>(at, &raw mut array as *mut T, N);
            (&raw const array as *const Self).read()
        }
    }

    fn veq_encode(&self, at: At) {
        encode_elements(self, at);
    }
}

/// A std enum whose variants have at most one field.
macro_rules! choice {
    ($name:ident<$($parameter:ident),*>, $count:expr, $($index:literal $variant:path $(: $value:ident $field:ident)?),*) => {
        impl<$($parameter: Codec),*> Codec for $name<$($parameter),*> {
            const VEQ_FROZEN: bool = true $(&& $parameter::VEQ_FROZEN)*;

            fn veq_describe(describer: &mut Describer) {
                describer.choice($count);
                $(describer.tuple(stringify!($variant), Style::Tuple, &[$($field::veq_describe)?]);)*
            }

            fn veq_decode(at: At) -> Self {
                match veq_read_size(at) {
                    $($index => {
                        $(let $value = $field::veq_decode(veq_part(veq_part(at, $index), 0));)?
                        { use $variant as Variant; Variant $(($value))? }
                    })*
                    _ => unreachable!(),
                }
            }

            fn veq_encode(&self, at: At) {
                $({
                    use $variant as Variant;
                    if let Variant $(($value))? = self {
                        veq_write_size(at, $index);
                        $($value.veq_encode(veq_part(veq_part(at, $index), 0));)?
                    }
                })*
            }
        }
    };
}

choice!(Option<T>, 2, 0 None, 1 Some: value T);
choice!(Result<T, E>, 2, 0 Ok: value T, 1 Err: error E);
choice!(Bound<T>, 3, 0 Bound::Unbounded, 1 Bound::Included: value T, 2 Bound::Excluded: value T);

macro_rules! range {
    ($name:ident, $operator:literal, $count:expr, $($index:literal $field:ident),*) => {
        impl<T: Codec> Codec for $name<T> {
            const VEQ_FROZEN: bool = T::VEQ_FROZEN;

            fn veq_describe(describer: &mut Describer) {
                describer.record($operator, Style::Range, $count);
                $(describer.field(stringify!($field), false, T::veq_describe);)*
            }

            fn veq_decode(at: At) -> Self {
                $name { $($field: T::veq_decode(veq_part(at, $index))),* }
            }

            fn veq_encode(&self, at: At) {
                $(self.$field.veq_encode(veq_part(at, $index));)*
            }
        }
    };
}

range!(Range, "..", 2, 0 start, 1 end);
range!(RangeFrom, "..", 1, 0 start);
range!(RangeTo, "..", 1, 0 end);
range!(RangeToInclusive, "..=", 1, 0 end);

impl<T: Codec> Codec for RangeInclusive<T> {
    const VEQ_FROZEN: bool = T::VEQ_FROZEN;

    fn veq_describe(describer: &mut Describer) {
        describer.record("..=", Style::Range, if describer.input { 2 } else { 3 });
        describer.field("start", false, T::veq_describe);
        describer.field("end", false, T::veq_describe);
        if !describer.input {
            describer.field("exhausted", false, bool::veq_describe);
        }
    }

    fn veq_decode(at: At) -> Self {
        T::veq_decode(veq_part(at, 0))..=T::veq_decode(veq_part(at, 1))
    }

    fn veq_encode(&self, at: At) {
        self.start().veq_encode(veq_part(at, 0));
        self.end().veq_encode(veq_part(at, 1));
        let exhausted = matches!(std::ops::RangeBounds::end_bound(self), Bound::Excluded(_));
        exhausted.veq_encode(veq_part(at, 2));
    }
}

/// A std type around one value.
macro_rules! wrapper {
    ($wrapper:ty, $name:literal, $frozen:expr, $new:path, |$this:ident| $inner:expr) => {
        impl<T: Codec> Codec for $wrapper {
            const VEQ_FROZEN: bool = $frozen;

            fn veq_describe(describer: &mut Describer) {
                describer.tuple($name, Style::Tuple, &[T::veq_describe]);
            }

            fn veq_decode(at: At) -> Self {
                $new(T::veq_decode(veq_part(at, 0)))
            }

            fn veq_encode(&self, at: At) {
                let $this = self;
                T::veq_encode($inner, veq_part(at, 0));
            }
        }
    };
}

wrapper!(
    std::num::Wrapping<T>,
    "Wrapping",
    T::VEQ_FROZEN,
    Self,
    |this| &this.0
);
wrapper!(
    std::num::Saturating<T>,
    "Saturating",
    T::VEQ_FROZEN,
    Self,
    |this| &this.0
);
wrapper!(
    std::cmp::Reverse<T>,
    "Reverse",
    T::VEQ_FROZEN,
    Self,
    |this| &this.0
);
// SAFETY: nothing writes to the cell while it is encoded.
wrapper!(Cell<T>, "Cell::new", false, Self::new, |this| unsafe {
    &*this.as_ptr()
});
wrapper!(RefCell<T>, "RefCell::new", false, Self::new, |this| &*this
    .borrow());

impl<T: ?Sized> Codec for PhantomData<T> {
    const VEQ_FROZEN: bool = true;

    fn veq_describe(describer: &mut Describer) {
        describer.record("PhantomData", Style::Tuple, 0);
    }

    fn veq_decode(_: At) -> Self {
        PhantomData
    }

    fn veq_encode(&self, _: At) {}
}
