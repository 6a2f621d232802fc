//! Run-time support for the Rust that `precond-translator` generates.
//!
//! Every specification value is `Copy`. A value may point into the arguments of the clause being
//! checked, or into memory that the next [`begin`] on the same thread frees, and no lifetime says
//! so. Generated code lets only a `bool` out of a check. Any other caller must do the same.
//!
//! A value that Verus leaves unspecified, and work past a limit, both panic.

mod big;
mod hooks;
mod int;
mod lift;
mod machine;
mod quantifier;
mod sequence;
mod value;

pub use hooks::*;
pub use int::*;
pub use lift::*;
pub use machine::*;
pub use quantifier::*;
pub use sequence::*;
pub use value::*;

/// This crate's files as (path, text), root first, to compile with plain rustc and `--cfg veq_side`.
#[cfg(not(veq_side))]
pub const SOURCES: &[(&str, &str)] = &[
    ("lib.rs", include_str!("lib.rs")),
    ("big.rs", include_str!("big.rs")),
    ("hooks.rs", include_str!("hooks.rs")),
    ("int.rs", include_str!("int.rs")),
    ("lift.rs", include_str!("lift.rs")),
    ("machine.rs", include_str!("machine.rs")),
    ("quantifier.rs", include_str!("quantifier.rs")),
    ("sequence.rs", include_str!("sequence.rs")),
    ("value.rs", include_str!("value.rs")),
];
