//! What an instrumented side notes about a run: the blocks it entered and the numbers it compared.
//!
//! LLVM's SanitizerCoverage gives each block a 32-bit *guard*, and calls the hooks below. A guard
//! counts the entries into its block, so that even a long loop shows as such.

/// Blocks past this many go uncounted.
pub const MOST_BLOCKS: usize = 1 << 20;
const MOST_COMPARISONS: usize = 1024;
/// A block's comparisons are noted on its first entries only, so that loops crowd out nothing.
const NOTED_ENTRIES: u32 = 12;

/// The type of the function `veq_coverage`, which every optimised side has.
pub type Find = extern "C" fn() -> *mut Coverage;

/// The notes of one side since [`Coverage::drain`].
#[repr(C)]
pub struct Coverage {
    /// Whether blocks go uncounted for now.
    pub paused: bool,
    /// How often the current block has been entered.
    entries: u32,
    guards: *mut u32,
    blocks: usize,
    entered_count: usize,
    compared_count: usize,
    compared: [Comparison; MOST_COMPARISONS],
    entered: [u32; MOST_BLOCKS],
}

/// Two integers that the code compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct Comparison {
    pub operands: [u64; 2],
    pub bytes: u8,
}

impl Coverage {
    /// How many blocks are counted.
    pub fn blocks(&self) -> usize {
        self.blocks
    }

    pub fn comparisons(&self) -> &[Comparison] {
        &self.compared[..self.compared_count]
    }

    /// Gives the index and the count of each block that was entered, and forgets them.
    pub fn drain(&mut self, mut visit: impl FnMut(usize, u32)) {
        for &block in &self.entered[..std::mem::take(&mut self.entered_count)] {
            // SAFETY: only indices below `blocks` are noted.
            visit(block as usize, unsafe {
                self.guards.add(block as usize).replace(0)
            });
        }
    }

    pub fn forget_comparisons(&mut self) {
        self.compared_count = 0;
    }

    /// # Safety
    /// `guard` must be one of this side's.
    #[inline(always)]
    pub unsafe fn enter(&mut self, guard: *mut u32) {
        if self.paused {
            self.entries = u32::MAX;
            return;
        }
        // SAFETY: the caller's promise.
        let count = unsafe { &mut *guard };
        if *count == 0 {
            let block = guard.addr().wrapping_sub(self.guards.addr()) / size_of::<u32>();
            match self.entered.get_mut(self.entered_count) {
                Some(slot) if block < self.blocks => *slot = block as u32,
                _ => return,
            }
            self.entered_count += 1;
        }
        *count = count.saturating_add(1);
        self.entries = *count;
    }

    #[inline(always)]
    pub fn compare(&mut self, operands: [u64; 2], bytes: u8) {
        if self.entries <= NOTED_ENTRIES
            && let Some(slot) = self.compared.get_mut(self.compared_count)
        {
            *slot = Comparison { operands, bytes };
            self.compared_count += 1;
        }
    }
}

/// Unoptimised sides lack these, so that they are no part of any key or proof.
#[cfg(veq_optimised)]
mod hooks {
    use super::*;
    use std::mem::MaybeUninit;

    /// Where addresses lie, and the distances from the heap to the stack and to statics. They change
    /// from run to run, so they must not steer a search.
    const ADDRESSES: std::ops::Range<u64> = 1 << 42..1 << 48;

    #[inline(always)]
    fn may_be_address(number: u64) -> bool {
        ADDRESSES.contains(&(number as i64).unsigned_abs())
    }

    #[unsafe(no_mangle)]
    extern "C" fn veq_coverage() -> *mut Coverage {
        static mut COVERAGE: MaybeUninit<Coverage> = MaybeUninit::zeroed();
        (&raw mut COVERAGE).cast()
    }

    #[inline(always)]
    fn coverage() -> &'static mut Coverage {
        // SAFETY: all zeros are valid, one thread at a time is in a side, and no hook calls another.
        unsafe { &mut *veq_coverage() }
    }

    #[unsafe(no_mangle)]
    extern "C" fn __sanitizer_cov_trace_pc_guard_init(start: *mut u32, end: *mut u32) {
        let (coverage, blocks) = (coverage(), (end.addr() - start.addr()) / size_of::<u32>());
        (coverage.guards, coverage.blocks) = (start, blocks.min(MOST_BLOCKS));
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn __sanitizer_cov_trace_pc_guard(guard: *mut u32) {
        crate::meter::count_block();
        // SAFETY: LLVM passes a guard.
        unsafe { coverage().enter(guard) }
    }

    /// `table` has the number of cases, their width in bits, and then each case.
    #[unsafe(no_mangle)]
    unsafe extern "C" fn __sanitizer_cov_trace_switch(value: u64, table: *const u64) {
        let coverage = coverage();
        if coverage.entries <= 2 && !may_be_address(value) {
            // SAFETY: LLVM passes such a table.
            let (bits, cases) = unsafe {
                let cases = std::slice::from_raw_parts(table.add(2), *table as usize);
                (*table.add(1), cases)
            };
            for &case in cases.iter().take(32) {
                coverage.compare([case, value], bits.div_ceil(8) as u8);
            }
        }
    }

    macro_rules! comparisons {
        ($($name:ident $constant:ident $type:ty,)*) => {$(
            #[unsafe(no_mangle)]
            extern "C" fn $name(left: $type, right: $type) {
                if !may_be_address(left.into()) {
                    $constant(left, right);
                }
            }

            #[unsafe(no_mangle)]
            extern "C" fn $constant(constant: $type, value: $type) {
                if !may_be_address(value.into()) {
                    coverage().compare([constant.into(), value.into()], size_of::<$type>() as u8);
                }
            }
        )*};
    }

    comparisons! {
        __sanitizer_cov_trace_cmp1 __sanitizer_cov_trace_const_cmp1 u8,
        __sanitizer_cov_trace_cmp2 __sanitizer_cov_trace_const_cmp2 u16,
        __sanitizer_cov_trace_cmp4 __sanitizer_cov_trace_const_cmp4 u32,
        __sanitizer_cov_trace_cmp8 __sanitizer_cov_trace_const_cmp8 u64,
    }
}
