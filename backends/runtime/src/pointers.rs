//! Codecs for references and smart pointers. Each has the shape of what it points to.

use crate::codec::{Codec, Pointee, Raw, Scope, decode_kept, elsewhere};
use crate::describe::{Describer, Obstacle, Style};
use crate::facet::Facet;
use crate::hooks::{At, veq_keep, veq_part, veq_read_size, veq_share};
use crate::loans::{self, APART};
use crate::walk::{Access, Walk};
use std::any::type_name;
use std::borrow::Cow;
use std::mem::ManuallyDrop;

/// The states of [`Facet::Owners`].
const OWNERS: [&str; 5] = [
    "Held::Alone",
    "Held::ByAnotherOwner",
    "Held::ByAWeakPointer",
    "Held::ByTwoOtherOwners",
    "Held::WithItsEquals",
];
const ALONE: usize = 0;
const BY_A_WEAK_POINTER: usize = 2;
const BY_TWO_OTHER_OWNERS: usize = 3;
/// Equal `Rc`s in this state are one.
pub const WITH_ITS_EQUALS: usize = 4;

/// An input that the caller can see change. That is compared as bytes, so it must be plain.
fn describe_watched<T: Pointee + ?Sized>(describer: &mut Describer, inner: fn(&mut Describer)) {
    if describer.is_plain_outcome(T::describe) {
        describer.marked(Facet::Watched, inner);
    } else {
        describer.opaque(type_name::<T>(), Obstacle::NestedBorrow);
    }
}

unsafe fn encode_raw<T: Pointee + ?Sized>(raw: Raw, at: At) {
    // SAFETY: the caller's promise.
    T::encode(unsafe { &*T::from_raw(raw) }, at);
}

const fn alias_facet<T: Pointee + ?Sized>() -> Facet {
    if T::FROZEN {
        Facet::Alias
    } else {
        Facet::CellAlias
    }
}

fn decode_shared<'a, T: Pointee + ?Sized>(at: At) -> &'a T {
    let facet = const { alias_facet::<T>() };
    veq_share();
    let unread = loans::unread(facet, at);
    let mut pointer = decode_kept::<T>(facet.value(at));
    if let Some(unread) = unread {
        let input = loans::read_since(unread);
        pointer = T::from_raw(loans::lend(pointer, input, facet.choice(at), at));
    } else if !facet.is_kept(at) || facet.choice(at) != APART {
        pointer = elsewhere(pointer);
    }
    // SAFETY: the value is kept until the case is over.
    unsafe { &*pointer }
}

impl<T: Pointee + ?Sized> Codec for &T {
    const VEQ_FROZEN: bool = T::FROZEN;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        if !describer.input {
            describer.pointer(T::describe);
        } else if T::FROZEN {
            Self::veq_describe_parameter(describer);
        } else {
            describe_watched::<T>(describer, Self::veq_describe_parameter);
        }
    }

    fn veq_decode(at: At) -> Self {
        if T::FROZEN {
            return decode_shared(at);
        }
        let shared = decode_shared::<T>(Facet::Watched.value(at));
        loans::watch(
            at,
            T::into_raw(&raw const *shared as *mut T),
            encode_raw::<T>,
        );
        shared
    }

    fn veq_encode(&self, at: At) {
        T::encode(self, at);
    }

    fn veq_walk(&self, walk: &mut Walk) {
        walk.reference(
            self,
            if T::FROZEN {
                Access::Frozen
            } else {
                Access::Cell
            },
        );
    }

    fn veq_describe_parameter(describer: &mut Describer) {
        describer.facet(alias_facet::<T>(), T::describe, loans::describe_alias);
    }

    fn veq_decode_parameter(at: At) -> Self {
        decode_shared(at)
    }

    fn veq_describe_after(describer: &mut Describer) {
        if T::FROZEN {
            <()>::veq_describe(describer);
        } else {
            T::describe(describer);
        }
    }

    fn veq_watch(&mut self, at: At) -> Raw {
        // The later arguments have been built by now.
        if loans::unread(const { alias_facet::<T>() }, at).is_some() {
            // SAFETY: it is kept until the case is over.
            *self = unsafe { &*T::from_raw(loans::alias(&raw const **self as *mut T)) };
        }
        T::into_raw(&raw const **self as *mut T)
    }

    unsafe fn veq_encode_after(watched: Raw, at: At) {
        if !T::FROZEN {
            // SAFETY: the caller's promise.
            unsafe { encode_raw::<T>(watched, at) };
        }
    }

    unsafe fn veq_walk_after(watched: Raw, walk: &mut Walk) {
        if !T::FROZEN {
            // SAFETY: the caller's promise.
            T::walk(unsafe { &*T::from_raw(watched) }, walk);
        }
    }
}

impl<T: Pointee + ?Sized> Codec for &mut T {
    const VEQ_FROZEN: bool = T::FROZEN;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        if describer.input {
            describe_watched::<T>(describer, T::describe);
        } else {
            describer.pointer(T::describe);
        }
    }

    fn veq_decode(at: At) -> Self {
        let unique = Self::veq_decode_parameter(Facet::Watched.value(at));
        loans::watch(at, T::into_raw(&raw mut *unique), encode_raw::<T>);
        unique
    }

    fn veq_encode(&self, at: At) {
        T::encode(self, at);
    }

    fn veq_walk(&self, walk: &mut Walk) {
        // SAFETY: both kinds of reference are laid out alike.
        walk.reference(unsafe { &*(&raw const *self as *const &T) }, Access::Unique);
    }

    fn veq_describe_parameter(describer: &mut Describer) {
        T::describe(describer);
    }

    fn veq_decode_parameter(at: At) -> Self {
        // SAFETY: the value is kept until the case is over.
        unsafe { &mut *elsewhere(decode_kept::<T>(at)) }
    }

    fn veq_describe_after(describer: &mut Describer) {
        T::describe(describer);
    }

    fn veq_watch(&mut self, _: At) -> Raw {
        T::into_raw(&raw mut **self)
    }

    unsafe fn veq_encode_after(watched: Raw, at: At) {
        // SAFETY: the caller's promise.
        unsafe { encode_raw::<T>(watched, at) };
    }

    unsafe fn veq_walk_after(watched: Raw, walk: &mut Walk) {
        // SAFETY: the caller's promise.
        T::walk(unsafe { &*T::from_raw(watched) }, walk);
    }
}

impl<T: Pointee + ?Sized> Codec for Box<T> {
    const VEQ_FROZEN: bool = T::FROZEN;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        T::describe(describer);
    }

    fn veq_decode(at: At) -> Self {
        T::decode(at)
    }

    fn veq_encode(&self, at: At) {
        T::encode(self, at);
    }

    fn veq_walk(&self, walk: &mut Walk) {
        T::walk(self, walk);
        walk.stand_in(self);
    }
}

macro_rules! shared_owner {
    ($module:ident, $owner:ident) => {
        const _: () = {
            use std::$module::{Weak, $owner};

            /// Keeps a weak pointer until the case is over.
            fn keep_weak<T: Pointee + ?Sized>(owner: &$owner<T>) -> Raw {
                unsafe fn release<T: Pointee + ?Sized>(address: *mut u8, length: usize) {
                    // SAFETY: these are the parts of the pointer below.
                    drop(unsafe { Weak::from_raw(T::from_raw((address, length))) });
                }
                let raw = T::into_raw($owner::downgrade(owner).into_raw().cast_mut());
                veq_keep(raw.0, raw.1, release::<T>);
                raw
            }

            /// `raw` must come from `keep_weak`.
            unsafe fn upgrade<T: Pointee + ?Sized>(raw: Raw) -> Option<$owner<T>> {
                // SAFETY: the caller's promise.
                ManuallyDrop::new(unsafe { Weak::from_raw(T::from_raw(raw)) }).upgrade()
            }

            unsafe fn encode_if_alive<T: Pointee + ?Sized>(raw: Raw, at: At) {
                // SAFETY: the caller's promise.
                if let Some(owner) = unsafe { upgrade::<T>(raw) } {
                    T::encode(&owner, at);
                }
            }

            fn describe_owned<T: Pointee + ?Sized>(describer: &mut Describer) {
                describer.facet(Facet::Owners, T::describe, |it| it.names(&OWNERS));
            }

            /// Gives an owner the company that its state asks for.
            fn share<T: Pointee + ?Sized>(
                own: $owner<T>,
                input: &[u8],
                state: usize,
                at: At,
            ) -> $owner<T> {
                let name = type_name::<$owner<T>>();
                match state {
                    ALONE => return own,
                    BY_A_WEAK_POINTER => drop(keep_weak(&own)),
                    WITH_ITS_EQUALS => {
                        // SAFETY: it was offered below, under the name of this type.
                        let earlier = |raw| unsafe { upgrade::<T>(raw) };
                        if let Some(earlier) = loans::find_owner(name, input).and_then(earlier) {
                            return earlier;
                        }
                        loans::offer_owner(name, input, keep_weak(&own));
                        // Otherwise it would be gone before the caller looks.
                        if !T::FROZEN {
                            crate::generated::keep(own.clone());
                        }
                    }
                    BY_TWO_OTHER_OWNERS => drop(crate::generated::keep([own.clone(), own.clone()])),
                    _ => drop(crate::generated::keep(own.clone())),
                }
                if !T::FROZEN {
                    loans::watch(at, keep_weak(&own), encode_if_alive::<T>);
                }
                own
            }

            impl<T: Pointee + ?Sized> Codec for $owner<T> {
                const VEQ_FROZEN: bool = T::FROZEN;
                const VEQ_SCOPE: Scope = Scope::WHOLE;

                fn veq_outline(describer: &mut Describer) {
                    if !describer.input {
                        describer.pointer(T::describe);
                    } else if T::FROZEN {
                        describe_owned::<T>(describer);
                    } else {
                        describe_watched::<T>(describer, describe_owned::<T>);
                    }
                }

                fn veq_decode(at: At) -> Self {
                    let at = if T::FROZEN {
                        at
                    } else {
                        Facet::Watched.value(at)
                    };
                    veq_share();
                    let unread = loans::unread(Facet::Owners, at);
                    let own = $owner::from(T::decode(Facet::Owners.value(at)));
                    let input = unread.map(loans::read_since);
                    match (input, Facet::Owners.choice(at)) {
                        (Some(input), state) => share(own, input, state, at),
                        (None, _) => own,
                    }
                }

                fn veq_encode(&self, at: At) {
                    T::encode(self, at);
                }

                fn veq_walk(&self, walk: &mut Walk) {
                    walk.slot(self);
                    let is_sole = $owner::strong_count(self) == 1 && $owner::weak_count(self) == 0;
                    let is_pinned = walk.must_pin(is_sole);
                    if is_pinned {
                        keep_weak(self);
                    }
                    let outer = walk.context();
                    if walk.enter_owner($owner::as_ptr(self) as *const u8, T::FROZEN, is_pinned) {
                        T::walk(self, walk);
                    }
                    walk.leave(outer);
                }
            }
        };
    };
}

shared_owner!(rc, Rc);
shared_owner!(sync, Arc);

impl<T: Pointee + ToOwned + ?Sized> Codec for Cow<'_, T> {
    const VEQ_FROZEN: bool = T::FROZEN;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    /// An input is either variant. An outcome is its contents, and its place if it borrows.
    fn veq_outline(describer: &mut Describer) {
        if !describer.input {
            return describer.pointer(T::describe);
        }
        describer.choice(2);
        describer.tuple("Cow::Borrowed", Style::Tuple, &[<&T>::veq_describe]);
        let owned = |describer: &mut Describer| describer.marked(Facet::FixedRoom, T::describe);
        describer.tuple("Cow::Owned", Style::Tuple, &[owned]);
    }

    fn veq_decode(at: At) -> Self {
        match veq_read_size(at) {
            0 => Cow::Borrowed(<&T>::veq_decode(veq_part(veq_part(at, 0), 0))),
            _ => Cow::Owned(T::to_owned(&T::decode(veq_part(veq_part(at, 1), 0)))),
        }
    }

    fn veq_encode(&self, at: At) {
        T::encode(self, at);
    }

    fn veq_walk(&self, walk: &mut Walk) {
        match self {
            Cow::Borrowed(borrowed) => borrowed.veq_walk(walk),
            Cow::Owned(_) => {
                walk.slot(self);
                T::walk(self, walk);
            }
        }
    }
}

/// A type that holds no code and no borrow, but whose value means nothing on another side.
macro_rules! inert {
    ($([$($generics:tt)*] $inert:ty),*) => {$(
        impl<$($generics)*> Codec for $inert {
            const VEQ_FROZEN: bool = false;

            fn veq_outline(describer: &mut Describer) {
                describer.opaque(type_name::<Self>(), Obstacle::Address);
            }

            fn veq_decode(_: At) -> Self {
                crate::probe::never_built()
            }

            fn veq_encode(&self, _: At) {}
        }
    )*};
}

inert!([T: ?Sized] *const T, [T: ?Sized] *mut T, [T: ?Sized] std::ptr::NonNull<T>);
