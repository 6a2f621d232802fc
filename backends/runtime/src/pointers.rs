//! Codecs for references and smart pointers. Each has the shape of what it points to.

use crate::codec::{Codec, Pointee, Raw, decode_kept};
use crate::describe::{Describer, Obstacle};
use crate::hooks::At;
use std::any::type_name;
use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

/// A change through a pointer is observed only where the pointer is itself the parameter.
fn describe_nested<T: Pointee + ?Sized>(describer: &mut Describer, can_change: bool) {
    if describer.input && can_change {
        describer.opaque(type_name::<T>(), Obstacle::NestedBorrow);
    } else {
        T::describe(describer);
    }
}

macro_rules! reference {
    ($reference:ty, $can_change:expr, |$pointer:ident| $borrow:expr, |$this:ident| $address:expr) => {
        impl<T: Pointee + ?Sized> Codec for $reference {
            const VEQ_FROZEN: bool = T::FROZEN;

            fn veq_describe(describer: &mut Describer) {
                describe_nested::<T>(describer, $can_change);
            }

            fn veq_decode(at: At) -> Self {
                let $pointer = decode_kept::<T>(at);
                // SAFETY: the value is kept until the case is over.
                unsafe { $borrow }
            }

            fn veq_encode(&self, at: At) {
                T::encode(self, at);
            }

            fn veq_describe_parameter(describer: &mut Describer) {
                T::describe(describer);
            }

            fn veq_describe_after(describer: &mut Describer) {
                if $can_change {
                    T::describe(describer);
                } else {
                    <()>::veq_describe(describer);
                }
            }

            fn veq_watch(&mut self) -> Raw {
                let $this = self;
                T::into_raw($address)
            }

            unsafe fn veq_encode_after(watched: Raw, at: At) {
                if $can_change {
                    // SAFETY: the caller's promise.
                    T::encode(unsafe { &*T::from_raw(watched) }, at);
                }
            }
        }
    };
}

reference!(
    &T,
    !T::FROZEN,
    |pointer| &*pointer,
    |this| &raw const **this as *mut T
);
reference!(&mut T, true, |pointer| &mut *pointer, |this| {
    &raw mut **this
});

macro_rules! owner {
    ($owner:ident, $can_change:expr, $from_box:expr) => {
        impl<T: Pointee + ?Sized> Codec for $owner<T> {
            const VEQ_FROZEN: bool = T::FROZEN;

            fn veq_describe(describer: &mut Describer) {
                describe_nested::<T>(describer, $can_change);
            }

            fn veq_decode(at: At) -> Self {
                $from_box(T::decode(at))
            }

            fn veq_encode(&self, at: At) {
                T::encode(self, at);
            }
        }
    };
}

owner!(Box, false, std::convert::identity);
owner!(Rc, !T::FROZEN, Rc::from);
owner!(Arc, !T::FROZEN, Arc::from);

impl<T: Pointee + ToOwned + ?Sized> Codec for Cow<'_, T> {
    const VEQ_FROZEN: bool = T::FROZEN;

    /// An input is either variant. An output is compared by content, as `==` would.
    fn veq_describe(describer: &mut Describer) {
        if !describer.input {
            return T::describe(describer);
        }
        describer.choice(2);
        for name in ["Cow::Borrowed", "Cow::Owned"] {
            describer.tuple(name, crate::Style::Tuple, &[<&T>::veq_describe]);
        }
    }

    fn veq_decode(at: At) -> Self {
        use crate::hooks::{veq_part, veq_read_size};
        match veq_read_size(at) {
            0 => Cow::Borrowed(<&T>::veq_decode(veq_part(veq_part(at, 0), 0))),
            _ => Cow::Owned(<&T>::veq_decode(veq_part(veq_part(at, 1), 0)).to_owned()),
        }
    }

    fn veq_encode(&self, at: At) {
        T::encode(self, at);
    }
}
