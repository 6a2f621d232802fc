//! The harness's only contact with the outside world.
//!
//! A value is a tree that follows its shape, and an [`At`] names one node of it:
//!
//! | Shape | Size | Bytes | Parts |
//! |---|---|---|---|
//! | integer, bool, char, float | | little-endian | |
//! | string | length | UTF-8 | |
//! | array of plain integers | | all elements | |
//! | list of plain integers | length | all elements | |
//! | other array | | | one for each element |
//! | other list | length | | one for each element |
//! | record | | | one for each field |
//! | choice | variant | | the record of that variant, at the variant's index |
//!
//! Natively the nodes are visited in order, so the value is a stream, and `At` carries only the
//! [facets](crate::facet) that are kept.
//! The prover gives each node its own `At`, so that no position in a value depends on an earlier
//! length or variant.

use crate::native::session;

/// A node of the input or the output.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct At(pub u64);

/// How far an entry point has got, which says whose fault a panic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Stage {
    /// Building the input, which may run `verieasy_new`. Every entry point starts here.
    Building = 0,
    /// In the function or clause itself.
    Calling = 1,
    /// Writing the outcome, which may run `verieasy_get`.
    Observing = 2,
}

/// Frees what [`veq_keep`] was given.
pub type Release = unsafe fn(address: *mut u8, length: usize);

/// The `index`th part of a node.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn veq_part(at: At, _index: usize) -> At {
    at
}

/// The bits of the [facets](crate::facet) that the harness keeps.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn veq_facets(at: At) -> u64 {
    at.0
}

/// How many bytes `to` lies after `from`. If they are in different objects, it is a number that
/// leads outside the object of `from`.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn veq_distance(from: *const u8, to: *const u8) -> usize {
    to.addr().wrapping_sub(from.addr())
}

/// Says that the input holds a shared pointer, so that any two of its objects may be one.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn veq_share() {}

/// The length or variant of an input node.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn veq_read_size(at: At) -> usize {
    let mut size = [0; 8];
    // SAFETY: `size` has room for the bytes.
    unsafe { veq_read(at, size.as_mut_ptr(), size.len()) };
    u64::from_le_bytes(size) as usize
}

/// Copies all the bytes of an input node.
///
/// # Safety
/// `to` must have room for `count` bytes.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub unsafe extern "C" fn veq_read(_at: At, to: *mut u8, count: usize) {
    let bytes = session().take(count);
    // SAFETY: the caller's promise.
    unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), count) };
}

/// Sets the length or variant of an output node.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn veq_write_size(_at: At, size: usize) {
    session().output.extend((size as u64).to_le_bytes());
}

/// Sets all the bytes of an output node.
///
/// # Safety
/// `from` must hold `count` initialised bytes.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub unsafe extern "C" fn veq_write(_at: At, from: *const u8, count: usize) {
    // SAFETY: the caller's promise.
    let bytes = unsafe { std::slice::from_raw_parts(from, count) };
    session().output.extend_from_slice(bytes);
}

/// Marks the start of a stage.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn veq_stage(stage: Stage) {
    session().stage = stage;
}

/// Hands over something that the input borrows, to be freed once the case is over.
#[cfg_attr(veq_side, unsafe(no_mangle))]
#[inline(never)]
#[allow(improper_ctypes_definitions, reason = "both ends are Rust")]
pub extern "C" fn veq_keep(address: *mut u8, length: usize, release: Release) {
    session().kept.push((address, length, release));
}
