//! A page frame allocator, three times over: a 16-ary tree of bitmaps in which a set bit is a
//! free frame.
//!
//! The three modules behave alike on a well-formed tree under these preconditions:
//!
//! | Method | Requires |
//! |---|---|
//! | `test`, `next` | `key < CAP` |
//! | `dealloc` | `key < CAP`, and the frame is taken |
//! | `insert`, `remove` | `start < end <= CAP` |
//! | `alloc_contiguous` | `0 < size <= CAP`, `align_log2 < 64` |
//!
//! Outside them [`original`] panics, and the rewrites promise nothing.
//!
//! Each file also compiles alone as a crate root, which is why they share no code.
//! `verified_proof.rs` holds the Verus specification of [`verified_impl`]. It needs `vstd`, so it
//! is not a module of this crate.

pub mod optimized;
pub mod original;
pub mod verified_impl;
