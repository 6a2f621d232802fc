//! The `kani` crate that `veq prove` compiles harnesses against. It has Kani's interface, and none
//! of its code.
//!
//! veq embeds these sources and compiles them once for each toolchain with plain rustc and
//! `--cfg veq_side`: first `macros` as the crate `kani_macros`, then `asserts.rs` as `kani_asserts`,
//! and the rest as `kani`. None has a dependency. All that the library does goes through [`hooks`].

#[doc(hidden)]
pub mod contract;
pub mod float;
#[doc(hidden)]
pub mod hooks;
#[doc(hidden)]
pub mod lacks;
pub mod slice;
pub mod vec;
pub mod veq;

mod arbitrary;
mod bounded;
#[cfg(not(veq_side))]
pub mod folded;
#[cfg(clippy)]
#[allow(dead_code, reason = "it is here only to be linted")]
mod macros;

pub use arbitrary::Arbitrary;
pub use bounded::{BoundedArbitrary, bounded_any};

#[cfg(veq_side)]
pub use kani_macros::*;
pub use lacks::mem;

use std::task::{Context, Poll, Waker};

/// Any value of the type.
#[inline]
pub fn any<T: Arbitrary>() -> T {
    if T::VEQ_SHOWS_ITSELF {
        return T::any();
    }
    hooks::open(std::any::type_name::<T>());
    hooks::text("::any(");
    let value = T::any();
    hooks::close(")");
    value
}

/// Any value that meets a condition.
#[inline]
pub fn any_where<T: Arbitrary, F: FnOnce(&T) -> bool>(condition: F) -> T {
    let value = any();
    assume(condition(&value));
    value
}

/// From here on, leaves out the runs in which the condition is false.
#[inline]
pub fn assume(condition: bool) {
    hooks::veq_assume(condition);
}

/// Like `assert!`, as a function.
#[inline]
#[track_caller]
pub const fn assert(condition: bool, message: &'static str) {
    if !condition {
        panic(message)
    }
}

/// Like `panic!`, as a function.
#[inline]
#[track_caller]
pub const fn panic(message: &'static str) -> ! {
    panic!("{}", message)
}

/// Asks whether some run gets here with the condition true.
#[inline]
pub fn cover(condition: bool, message: &'static str) {
    hooks::cover(condition, "kani::cover", message);
}

/// Runs a future to its end on this thread.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (mut future, mut context) = (std::pin::pin!(future), Context::from_waker(Waker::noop()));
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut context) {
            return value;
        }
    }
}

/// A type with a condition that safe code may rely on.
pub trait Invariant: Sized {
    fn is_safe(&self) -> bool;
}

/// Asks whether some run gets here, with the condition true if there is one.
#[macro_export]
macro_rules! cover {
    () => {
        $crate::cover!(true, "true")
    };
    ($condition:expr $(,)?) => {
        $crate::cover!($condition, stringify!($condition))
    };
    ($condition:expr, $message:expr $(,)?) => {
        // The place starts with `hooks::COVER`.
        $crate::hooks::cover(
            $condition,
            concat!("kani::cover! on line ", line!()),
            $message,
        )
    };
}

/// `implies!(premise => conclusion)`.
#[macro_export]
macro_rules! implies {
    ($premise:expr => $conclusion:expr) => {
        !($premise) || ($conclusion)
    };
}

/// `forall!(|i in (low, high)| condition)`, where `high` is left out of the range.
#[macro_export]
macro_rules! forall {
    (|$index:ident $(: $kind:ident)? in ($low:expr, $high:expr)| $condition:expr) => {
        !$crate::exists!(|$index $(: $kind)? in ($low, $high)| !($condition))
    };
    (|$index:ident| $condition:expr) => {
        $crate::exists!(|$index| $condition)
    };
}

/// `exists!(|i in (low, high)| condition)`, where `high` is left out of the range. `i` is a `usize`
/// unless it is given a type.
#[macro_export]
macro_rules! exists {
    (|$index:ident in ($low:expr, $high:expr)| $condition:expr) => {
        $crate::exists!(|$index: usize in ($low, $high)| $condition)
    };
    (|$index:ident: $kind:ident in ($low:expr, $high:expr)| $condition:expr) => {{
        let (mut $index, high, mut found): ($kind, $kind, bool) = ($low, $high, false);
        // The loop does not end early, so that its length depends on the range alone.
        while $index < high {
            found = found || $condition;
            $index += 1;
        }
        found
    }};
    (|$index:ident| $condition:expr) => {
        $crate::lacks::unbounded_quantifiers()
    };
}

/// The files of `kani` as (path, text), the root first.
#[cfg(not(veq_side))]
pub const SOURCES: &[(&str, &str)] = &[
    ("lib.rs", include_str!("lib.rs")),
    ("arbitrary.rs", include_str!("arbitrary.rs")),
    ("bounded.rs", include_str!("bounded.rs")),
    ("contract.rs", include_str!("contract.rs")),
    ("float.rs", include_str!("float.rs")),
    ("hooks.rs", include_str!("hooks.rs")),
    ("lacks.rs", include_str!("lacks.rs")),
    ("slice.rs", include_str!("slice.rs")),
    ("vec.rs", include_str!("vec.rs")),
    ("veq.rs", include_str!("veq.rs")),
];

/// The same for `kani_macros`.
#[cfg(not(veq_side))]
pub const MACRO_SOURCES: &[(&str, &str)] = &[
    ("macros/mod.rs", include_str!("macros/mod.rs")),
    ("macros/contract.rs", include_str!("macros/contract.rs")),
    ("macros/derive.rs", include_str!("macros/derive.rs")),
    ("macros/intrinsics.rs", include_str!("macros/intrinsics.rs")),
    ("macros/tokens.rs", include_str!("macros/tokens.rs")),
    ("folded.rs", include_str!("folded.rs")),
];

/// The same for `kani_asserts`.
#[cfg(not(veq_side))]
pub const ASSERT_SOURCES: &[(&str, &str)] = &[("asserts.rs", include_str!("asserts.rs"))];

/// An attribute `#[kani::name(arguments)]` expands to `#[allow(__kani_name, reason = "arguments")]`,
/// which is how veq finds it.
#[cfg(not(veq_side))]
pub const MARK: &str = "__kani_";
