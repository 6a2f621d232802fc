//! The crate `kani_asserts`. As in Kani, its macros replace std's, and their operands need no `Debug`.

#![no_std]

#[doc(hidden)]
#[macro_export]
macro_rules! compare {
    ($left:expr, $relation:tt, $right:expr $(, $($message:tt)+)?) => {
        match (&$left, &$right) {
            (left, right) => {
                if !(*left $relation *right) {
                    use ::veq_runtime::claim::{Shown, Unshown as _};
                    ::core::panic!(
                        "assertion `left {} right` failed{}\n  left: {:?}\n right: {:?}",
                        ::core::stringify!($relation),
                        $crate::reason!($($($message)+)?),
                        Shown(&left).veq_debug().unwrap_or(&..),
                        Shown(&right).veq_debug().unwrap_or(&..),
                    )
                }
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! reason {
    () => { "" };
    ($($message:tt)+) => { ::core::format_args!(": {}", ::core::format_args!($($message)+)) };
}

#[macro_export]
macro_rules! assert_eq {
    ($left:expr, $right:expr $(,)?) => { $crate::compare!($left, ==, $right) };
    ($left:expr, $right:expr, $($message:tt)+) => { $crate::compare!($left, ==, $right, $($message)+) };
}

#[macro_export]
macro_rules! assert_ne {
    ($left:expr, $right:expr $(,)?) => { $crate::compare!($left, !=, $right) };
    ($left:expr, $right:expr, $($message:tt)+) => { $crate::compare!($left, !=, $right, $($message)+) };
}

#[macro_export]
macro_rules! debug_assert_eq {
    ($($arguments:tt)*) => { if ::core::cfg!(debug_assertions) { $crate::assert_eq!($($arguments)*); } };
}

#[macro_export]
macro_rules! debug_assert_ne {
    ($($arguments:tt)*) => { if ::core::cfg!(debug_assertions) { $crate::assert_ne!($($arguments)*); } };
}
