//! The library that the generated harness calls.
//!
//! veq embeds these sources and compiles them once for each toolchain with plain rustc and
//! `--cfg veq_side`, so the crate has no dependencies. veq also links it, for the constants and
//! layouts that both ends must agree on.
//!
//! The harness touches the outside world only through the functions in [`hooks`]. Run natively
//! they read and write byte streams; the prover replaces them with symbolic values.

pub mod api;
pub mod awkward;
pub mod claim;
pub mod codec;
pub mod coverage;
pub mod describe;
pub mod facet;
pub mod formats;
pub mod generated;
pub mod hooks;
pub mod lazy;
pub mod meter;
pub mod native;
pub mod probe;
pub mod stand_ins;
pub mod walk;

mod collections;
mod composites;
mod errors;
mod loans;
mod pointers;
mod scalars;
mod steps;
mod system;

/// For generated code, as a side may have no `std` or may shadow it.
pub use ::std;
pub use codec::{Codec, Pointee, Scope};
pub use describe::{Describer, Style};
pub use facet::{Facet, Facets};
pub use hooks::{At, Stage};
pub use pointers::WITH_ITS_EQUALS;
pub use probe::{Probe, Unsupported};

/// The signature of every entry point. `input` and `output` are the roots of the two values.
pub type Entry = unsafe fn(request: Request, receiver: *mut u8, input: At, output: At) -> usize;

/// What an entry point is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Request {
    /// Write the shapes of the input and of the output.
    Describe = 0,
    /// Call the function, check the clause or build the receiver.
    Run = 1,
    /// Write the state of the receiver.
    Observe = 2,
}

/// The crate's own source files as (path, text), the root first.
#[cfg(not(veq_side))]
pub const SOURCES: &[(&str, &str)] = &[
    ("lib.rs", include_str!("lib.rs")),
    ("api.rs", include_str!("api.rs")),
    ("stand_ins.rs", include_str!("stand_ins.rs")),
    ("awkward.rs", include_str!("awkward.rs")),
    ("claim.rs", include_str!("claim.rs")),
    ("codec.rs", include_str!("codec.rs")),
    ("system.rs", include_str!("system.rs")),
    ("collections.rs", include_str!("collections.rs")),
    ("composites.rs", include_str!("composites.rs")),
    ("coverage.rs", include_str!("coverage.rs")),
    ("describe.rs", include_str!("describe.rs")),
    ("formats.rs", include_str!("formats.rs")),
    ("generated.rs", include_str!("generated.rs")),
    ("hooks.rs", include_str!("hooks.rs")),
    ("meter.rs", include_str!("meter.rs")),
    ("native.rs", include_str!("native.rs")),
    ("pointers.rs", include_str!("pointers.rs")),
    ("probe.rs", include_str!("probe.rs")),
    ("scalars.rs", include_str!("scalars.rs")),
    ("errors.rs", include_str!("errors.rs")),
    ("facet.rs", include_str!("facet.rs")),
    ("lazy.rs", include_str!("lazy.rs")),
    ("loans.rs", include_str!("loans.rs")),
    ("steps.rs", include_str!("steps.rs")),
    ("walk.rs", include_str!("walk.rs")),
];
