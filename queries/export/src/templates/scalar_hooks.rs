//! Replaces the harness's hooks with ones that optimise away. An `At` is the address of a cursor.

/// The stage that a panic would be in. veq turns it into a local variable.
#[unsafe(no_mangle)]
pub static mut VEQ_STAGE: u64 = 0;

#[inline(always)]
pub fn veq_part(at: At, _index: usize) -> At {
    at
}

#[inline(always)]
pub fn veq_facets(_: At) -> u64 {
    0
}

#[inline(always)]
pub fn veq_share() {}

#[inline(always)]
pub fn veq_read_size(at: At) -> usize {
    let mut size = 0u64;
    unsafe { veq_read(at, (&raw mut size).cast(), 8) };
    size as usize
}

#[inline(always)]
pub unsafe fn veq_read(at: At, to: *mut u8, count: usize) {
    unsafe { to.copy_from_nonoverlapping(advance(at, count), count) }
}

#[inline(always)]
pub fn veq_write_size(at: At, size: usize) {
    unsafe { veq_write(at, (size as u64).to_le_bytes().as_ptr(), 8) }
}

#[inline(always)]
pub unsafe fn veq_write(at: At, from: *const u8, count: usize) {
    unsafe { advance(at, count).copy_from_nonoverlapping(from, count) }
}

#[inline(always)]
pub fn veq_stage(stage: Stage) {
    unsafe { (&raw mut VEQ_STAGE).write_volatile(stage as u64) }
}

#[inline(always)]
pub fn veq_keep(_: *mut u8, _: usize, _: Release) {}

/// A cursor is an address, and the room that is left there.
#[inline(always)]
unsafe fn advance(at: At, count: usize) -> *mut u8 {
    let cursor = at.0 as *mut (*mut u8, usize);
    let (address, room) = unsafe { cursor.read() };
    if count > room {
        std::process::abort();
    }
    unsafe { cursor.write((address.wrapping_add(count), room - count)) };
    address
}
