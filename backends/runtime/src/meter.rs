//! Counts the work that a side does, and ends the process when a call has had its share.
//!
//! LLVM's SanitizerCoverage makes every block call a hook, and the linker sends the side's calls to
//! the functions in [`WRAPPED`] through others. The hooks are an object file of their own, compiled
//! from this file alone with `--cfg veq_meter`. So they are optimised, do not count themselves, and
//! are no part of any key or proof.

/// The functions of libc that the linker must `--wrap`.
pub const WRAPPED: [&str; 9] = [
    "memcpy",
    "memmove",
    "memset",
    "memcmp",
    "bcmp",
    "malloc",
    "calloc",
    "realloc",
    "getrandom",
];

/// The type of the function `veq_meter`, which every side has.
pub type Find = extern "C" fn() -> *mut Meter;

/// What a worker tells one side before it calls it.
#[repr(C)]
pub struct Meter {
    /// The work that the current call may still do. The process exits when this is negative.
    pub left: *mut i64,
    pub costs: Costs,
    /// Stands for the system's randomness, as the keys of a hash map decide how much it works.
    pub entropy: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Costs {
    pub block: i64,
    pub allocation: i64,
    /// For 1,024 bytes that are copied, filled or compared.
    pub kibibyte: i64,
}

#[cfg(veq_side)]
unsafe extern "C" {
    static mut VEQ_METER: Meter;
}

#[cfg(veq_side)]
#[unsafe(no_mangle)]
extern "C" fn veq_meter() -> *mut Meter {
    &raw mut VEQ_METER
}

/// Charges for one block.
#[cfg(any(veq_optimised, veq_meter))]
#[inline(always)]
pub(crate) fn count_block() {
    charge(|costs| costs.block);
}

#[cfg(any(veq_optimised, veq_meter))]
#[inline(always)]
fn charge(cost: impl FnOnce(Costs) -> i64) {
    unsafe extern "C" {
        fn _exit(status: i32) -> !;
    }
    // SAFETY: one thread at a time is in a side, and `left` always points to a number.
    unsafe {
        let left = (*VEQ_METER.left).wrapping_sub(cost(VEQ_METER.costs));
        *VEQ_METER.left = left;
        if left < 0 {
            _exit(0);
        }
    }
}

#[cfg(veq_meter)]
static mut UNLIMITED: i64 = i64::MAX;

#[cfg(veq_meter)]
#[unsafe(no_mangle)]
static mut VEQ_METER: Meter = Meter {
    left: &raw mut UNLIMITED,
    costs: Costs {
        block: 0,
        allocation: 0,
        kibibyte: 0,
    },
    entropy: 0,
};

#[cfg(veq_meter)]
mod hooks {
    use super::*;

    /// A larger allocation gets pages that are zero already.
    const MOST_ZEROED: usize = 4 << 20;
    /// No process has more, so a longer operation crashes or ends early.
    const MOST_BYTES: usize = 1 << 32;

    #[unsafe(no_mangle)]
    extern "C" fn __sanitizer_cov_trace_pc() {
        count_block();
    }

    #[inline(always)]
    fn count_bytes(count: usize) {
        charge(|costs| (count.min(MOST_BYTES) as i64).wrapping_mul(costs.kibibyte) >> 10);
    }

    #[inline(always)]
    fn count_allocation(zeroed: usize) {
        charge(|costs| costs.allocation);
        count_bytes(zeroed.min(MOST_ZEROED));
    }

    macro_rules! wrappers {
        ($($name:ident $real:ident ($($argument:ident: $type:ty),*) -> $result:ty = $charge:expr;)*) => {$(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($argument: $type),*) -> $result {
                unsafe extern "C" {
                    fn $real($($argument: $type),*) -> $result;
                }
                $charge;
                // SAFETY: the caller's promise.
                unsafe { $real($($argument),*) }
            }
        )*};
    }

    wrappers! {
        __wrap_memcpy __real_memcpy(to: *mut u8, from: *const u8, count: usize) -> *mut u8 = count_bytes(count);
        __wrap_memmove __real_memmove(to: *mut u8, from: *const u8, count: usize) -> *mut u8 = count_bytes(count);
        __wrap_memset __real_memset(to: *mut u8, byte: i32, count: usize) -> *mut u8 = count_bytes(count);
        __wrap_memcmp __real_memcmp(left: *const u8, right: *const u8, count: usize) -> i32 = count_bytes(count);
        __wrap_bcmp __real_bcmp(left: *const u8, right: *const u8, count: usize) -> i32 = count_bytes(count);
        __wrap_malloc __real_malloc(size: usize) -> *mut u8 = count_allocation(0);
        __wrap_calloc __real_calloc(count: usize, size: usize) -> *mut u8 = count_allocation(count.saturating_mul(size));
        __wrap_realloc __real_realloc(old: *mut u8, size: usize) -> *mut u8 = count_allocation(0);
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn __wrap_getrandom(buffer: *mut u8, length: usize, _flags: u32) -> isize {
        // Knuth's linear congruential generator, whose high bits are the good ones.
        const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
        for index in 0..length {
            // SAFETY: the caller's promise, and one thread at a time is in a side.
            unsafe {
                VEQ_METER.entropy = VEQ_METER.entropy.wrapping_mul(MULTIPLIER).wrapping_add(1);
                *buffer.add(index) = (VEQ_METER.entropy >> 56) as u8;
            }
        }
        length as isize
    }
}
