//! Codecs for tuples, arrays, `Option`, `Result`, ranges and wrappers.

use crate::codec::Scope;
use crate::codec::walk_elements;
use crate::codec::{Codec, decode_elements, encode_elements};
use crate::describe::{Describer, Style, Tag};
use crate::facet::Facet;
use crate::hooks::{At, veq_part, veq_read_size, veq_write_size};
use crate::walk::Walk;
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Bound, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

macro_rules! tuples {
    ($(($($field:ident $index:tt),*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($field: Codec),*> Codec for ($($field,)*) {
            const VEQ_FROZEN: bool = true $(&& $field::VEQ_FROZEN)*;
            const VEQ_SCOPE: Scope = Scope::WHOLE;

            fn veq_outline(describer: &mut Describer) {
                describer.tuple("", Style::Tuple, &[$($field::veq_describe),*]);
            }

            fn veq_decode(at: At) -> Self {
                ($($field::veq_decode(veq_part(at, $index)),)*)
            }

            fn veq_encode(&self, at: At) {
                $(self.$index.veq_encode(veq_part(at, $index));)*
            }

            fn veq_walk(&self, walk: &mut Walk) {
                $(self.$index.veq_walk(walk);)*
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
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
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

    fn veq_walk(&self, walk: &mut Walk) {
        walk_elements(self, walk);
    }
}

/// A std enum whose variants have at most one field.
macro_rules! choice {
    ($name:ident<$($parameter:ident),*>, $count:expr, $($index:literal $variant:path $(: $value:ident $field:ident)?),*) => {
        impl<$($parameter: Codec),*> Codec for $name<$($parameter),*> {
            const VEQ_FROZEN: bool = true $(&& $parameter::VEQ_FROZEN)*;
            const VEQ_SCOPE: Scope = Scope::WHOLE;

            fn veq_outline(describer: &mut Describer) {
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

            fn veq_walk(&self, walk: &mut Walk) {
                walk.leaf(self);
                $($({
                    use $variant as Variant;
                    if let Variant($value) = self {
                        $field::veq_walk($value, walk);
                    }
                })?)*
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
            const VEQ_SCOPE: Scope = Scope::WHOLE;

            fn veq_outline(describer: &mut Describer) {
                describer.record($operator, Style::Range, $count);
                $(describer.field(stringify!($field), false, T::veq_describe);)*
            }

            fn veq_decode(at: At) -> Self {
                $name { $($field: T::veq_decode(veq_part(at, $index))),* }
            }

            fn veq_encode(&self, at: At) {
                $(self.$field.veq_encode(veq_part(at, $index));)*
            }

            fn veq_walk(&self, walk: &mut Walk) {
                $(self.$field.veq_walk(walk);)*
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
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.record("..=", Style::Range, 3);
        describer.field("start", false, T::veq_describe);
        describer.field("end", false, T::veq_describe);
        describer.field("exhausted", false, bool::veq_describe);
    }

    fn veq_decode(at: At) -> Self {
        let mut range = T::veq_decode(veq_part(at, 0))..=T::veq_decode(veq_part(at, 1));
        if bool::veq_decode(veq_part(at, 2)) {
            T::veq_exhaust(&mut range);
        }
        range
    }

    fn veq_encode(&self, at: At) {
        self.start().veq_encode(veq_part(at, 0));
        self.end().veq_encode(veq_part(at, 1));
        let exhausted = matches!(std::ops::RangeBounds::end_bound(self), Bound::Excluded(_));
        exhausted.veq_encode(veq_part(at, 2));
    }

    fn veq_walk(&self, walk: &mut Walk) {
        self.start().veq_walk(walk);
        self.end().veq_walk(walk);
    }
}

/// A std type around one value.
macro_rules! wrapper {
    ($wrapper:ty, $name:literal, $frozen:expr, $new:path, |$this:ident| $inner:expr) => {
        impl<T: Codec> Codec for $wrapper {
            const VEQ_FROZEN: bool = $frozen;
            const VEQ_SCOPE: Scope = Scope::WHOLE;

            fn veq_outline(describer: &mut Describer) {
                describer.tuple($name, Style::Tuple, &[T::veq_describe]);
            }

            fn veq_decode(at: At) -> Self {
                $new(T::veq_decode(veq_part(at, 0)))
            }

            fn veq_encode(&self, at: At) {
                let $this = self;
                T::veq_encode($inner, veq_part(at, 0));
            }

            fn veq_walk(&self, walk: &mut Walk) {
                let $this = self;
                T::veq_walk($inner, walk);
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

/// The states of [`Facet::Borrowed`].
const BORROWS: [&str; 3] = ["Borrowed::No", "Borrowed::Shared", "Borrowed::Mutably"];

impl<T: Codec> Codec for RefCell<T> {
    const VEQ_FROZEN: bool = false;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.input_facet(
            Facet::Borrowed,
            |describer| describer.tuple("RefCell::new", Style::Tuple, &[T::veq_describe]),
            |describer| describer.names(&BORROWS),
        );
    }

    fn veq_decode(at: At) -> Self {
        let cell = RefCell::new(T::veq_decode(veq_part(Facet::Borrowed.value(at), 0)));
        match Facet::Borrowed.choice(at) {
            0 => return cell,
            1 => std::mem::forget(cell.borrow()),
            _ => std::mem::forget(cell.borrow_mut()),
        }
        cell
    }

    fn veq_encode(&self, at: At) {
        if Facet::Borrowed.is_kept(at) {
            // SAFETY: the borrow that the harness took is never used.
            return T::veq_encode(unsafe { &*self.as_ptr() }, veq_part(at, 0));
        }
        // This panics if a side has left the cell borrowed, as the caller's next use would.
        drop(self.borrow_mut());
        T::veq_encode(&self.borrow(), veq_part(at, 0));
    }

    fn veq_walk(&self, walk: &mut Walk) {
        walk.leaf(self);
        // SAFETY: nothing writes to the cell while it is visited.
        T::veq_walk(unsafe { &*self.as_ptr() }, walk);
    }
}

impl<T: ?Sized> Codec for PhantomData<T> {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.record("PhantomData", Style::Tuple, 0);
    }

    fn veq_decode(_: At) -> Self {
        PhantomData
    }

    fn veq_encode(&self, _: At) {}

    fn veq_walk(&self, _: &mut Walk) {}
}
