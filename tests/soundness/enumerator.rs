// Not a module: the start of the native program that `truth.rs` writes. It shares nothing with veq.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most iterations of any loop, or the deepest recursion, on the current input.
static WORK: AtomicU64 = AtomicU64::new(0);

macro_rules! work {
    ($count:expr) => {
        crate::note_work($count as u64)
    };
}

fn note_work(count: u64) {
    WORK.fetch_max(count, Relaxed);
}

type Side = fn(u32) -> String;

fn outcome(side: Side, input: u32) -> String {
    catch_unwind(AssertUnwindSafe(|| side(input))).unwrap_or_else(|_| "panic!()".into())
}

/// Prints the old side's outcomes on the pinned inputs, and then each differing input that takes
/// less work than those before it, with that work.
fn enumerate(old: Side, new: Side, inputs: u32, pinned: [u32; 4]) {
    print!("{}\t", pinned.map(|input| outcome(old, input)).join("\t"));
    let mut least = u64::MAX;
    for input in 0..inputs {
        WORK.store(0, Relaxed);
        if outcome(old, input) != outcome(new, input) && WORK.load(Relaxed) < least {
            least = WORK.load(Relaxed);
            print!("{input},{least} ");
            if least == 0 {
                break;
            }
        }
    }
    println!();
}
