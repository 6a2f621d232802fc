//! All the state there is, behind functions that a prover may treat as doing nothing.

use std::alloc::{Layout, dealloc};
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

/// The most quantifier instances, recursive calls and derived elements in one check.
pub const STEP_LIMIT: usize = 1 << 26;
/// How many more are left once a quantifier is too wide to finish. An early answer may still come.
const LAST_STEPS: usize = 1 << 20;
/// The most bytes of stack that one check may use.
pub const STACK_LIMIT: usize = 1 << 20;
/// The most bytes of heap that one check may use.
pub const HEAP_LIMIT: usize = 1 << 27;

/// Starts a check: resets the limits and frees the values of the check before.
#[inline]
pub fn begin() {
    // SAFETY: no block is handed over.
    unsafe { veq_spec_work(BEGIN, null_mut(), 0, 0) }
}

/// Counts one step against the limits.
#[inline]
pub fn step() {
    steps(1);
}

/// Says how many instances a quantifier has.
#[inline]
pub(crate) fn expect(instances: u128) {
    let is_too_wide = instances > STEP_LIMIT as u128;
    // SAFETY: no block is handed over.
    unsafe { veq_spec_work(EXPECT, null_mut(), is_too_wide as usize, 0) }
}

/// Gives up on a value that Verus leaves unspecified.
#[cold]
#[inline(never)]
pub fn unspecified<T>(what: &'static str) -> T {
    panic!("the specification leaves this unspecified: {what}")
}

/// Gives up on a value that is specified, but out of reach.
#[cold]
#[inline(never)]
pub fn beyond_limit<T>(what: &'static str) -> T {
    panic!("the specification is too costly to evaluate: {what}")
}

/// Keeps the books for the limits. It has no effect on a check but to panic past one.
///
/// # Safety
/// A non-null `block` is an allocation of `size` bytes and alignment `align`, which this now owns.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C-unwind" fn veq_spec_work(
    event: u8,
    block: *mut u8,
    size: usize,
    align: usize,
) {
    let marker = 0u8;
    let stack = (&raw const marker).addr();
    WORK.with(|work| match event {
        STEPS => {
            work.steps.set(work.steps.get() + size);
            if work.steps.get() > STEP_LIMIT {
                beyond_limit::<()>("too many steps");
            }
            if work.stack.get().saturating_sub(stack) > STACK_LIMIT {
                beyond_limit::<()>("the recursion is too deep");
            }
        }
        EXPECT if size == 0 => {}
        EXPECT => work
            .steps
            .update(|steps| steps.max(STEP_LIMIT - LAST_STEPS)),
        // SAFETY: the caller's promise.
        KEEP => work.keep(block, unsafe {
            Layout::from_size_align_unchecked(size, align)
        }),
        _ => work.reset(stack),
    });
}

/// Records an integer comparison. Relations 0 to 5 are `<`, `<=`, `==`, `!=`, `>=` and `>`.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn veq_compared(left: i128, right: i128, relation: u8) {
    LAST_COMPARISON.set(Some([left, right, relation as i128]));
}

/// Takes this thread's last comparison as `[left, right, relation]`, and says if there was one.
///
/// # Safety
/// `out` is valid for a write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn veq_last_comparison(out: *mut [i128; 3]) -> bool {
    let last = LAST_COMPARISON.take();
    if let Some(comparison) = last {
        // SAFETY: the caller's promise.
        unsafe { out.write(comparison) };
    }
    last.is_some()
}

#[inline]
pub(crate) fn steps(count: usize) {
    // SAFETY: no block is handed over.
    unsafe { veq_spec_work(STEPS, null_mut(), count, 0) }
}

/// Moves a value to memory that lasts until the next check.
#[inline]
pub(crate) fn keep<T: Copy>(value: T) -> *const T {
    keep_box(Box::new(value))
}

/// Holds a box until the next check. Its contents are never dropped.
#[inline]
pub(crate) fn keep_box<T: ?Sized>(value: Box<T>) -> *const T {
    let (size, align) = (size_of_val(&*value), align_of_val(&*value));
    let block = Box::into_raw(value);
    // SAFETY: the block came from a box with this layout.
    unsafe { veq_spec_work(KEEP, block.cast(), size, align) };
    block
}

const BEGIN: u8 = 0;
const STEPS: u8 = 1;
const KEEP: u8 = 2;
const EXPECT: u8 = 3;

struct Work {
    steps: Cell<usize>,
    stack: Cell<usize>,
    heap: Cell<usize>,
    // A thread-local destructor would outlive a library that is unloaded.
    blocks: ManuallyDrop<RefCell<Vec<(*mut u8, Layout)>>>,
}

impl Work {
    #[inline(never)]
    fn keep(&self, block: *mut u8, layout: Layout) {
        if layout.size() > 0 {
            self.blocks.borrow_mut().push((block, layout));
            self.heap
                .set(self.heap.get() + layout.size() + size_of::<(*mut u8, Layout)>());
        }
        if self.heap.get() > HEAP_LIMIT {
            beyond_limit::<()>("too much memory");
        }
    }

    #[inline(never)]
    fn reset(&self, stack: usize) {
        self.steps.set(0);
        self.heap.set(0);
        self.stack.set(stack);
        for (block, layout) in self.blocks.take() {
            // SAFETY: `keep` was given ownership of the block.
            unsafe { dealloc(block, layout) };
        }
    }
}

thread_local! {
    static WORK: Work = const {
        Work {
            steps: Cell::new(0),
            stack: Cell::new(0),
            heap: Cell::new(0),
            blocks: ManuallyDrop::new(RefCell::new(Vec::new())),
        }
    };
    static LAST_COMPARISON: Cell<Option<[i128; 3]>> = const { Cell::new(None) };
}
