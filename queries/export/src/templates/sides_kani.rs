//! Calls both sides. Kani cannot catch a panic, so one on either side fails the harness. Under
//! `veq prove` two panics are equal.
//!
//! The sides declare different types, so values cross over as bytes. `old::Veq` and `new::Veq`
//! have a function for each call, which decodes its arguments and encodes what comes of it.

#![allow(unexpected_cfgs)]

#[cfg(kani = "veq")]
use kani::veq::unless_it_panics;
use veq_support::native::standalone::{encode, enter, keep_facets};
use veq_support::{Codec, Entry, Request};

const IS_VEQ: bool = cfg!(kani = "veq");

/// The two sides, and their receivers.
pub struct Sides {
    receivers: [*mut u8; 2],
    builders: Option<[Entry; 2]>,
    /// Outcomes are compared at this arbitrary byte, which needs no loop to be unwound.
    at: usize,
    /// A bit for each call of a sequence that has been made since the receiver last changed.
    recent: u128,
}

/// The length of an encoded outcome, and its byte at the arbitrary place.
#[cfg(not(kani = "veq"))]
pub type Outcome = (usize, Option<u8>);
#[cfg(kani = "veq")]
pub type Outcome = Vec<u8>;

impl Sides {
    pub fn new() -> Sides {
        keep_facets(0);
        Sides {
            receivers: [std::ptr::null_mut(); 2],
            builders: None,
            at: if IS_VEQ { 0 } else { kani::any() },
            recent: 0,
        }
    }

    /// Says what the values have beyond their contents, such as spare capacity. Each is a bit.
    pub fn keep_facets(&mut self, bits: u64) {
        keep_facets(bits);
    }

    /// Builds `self` on each side.
    pub fn build(&mut self, old: Entry, new: Entry, input: impl Codec) {
        let input = encode(&input);
        self.builders = Some([old, new]);
        self.receivers =
            each_side(|side| self.run(side, [old, new][side], Request::Run, &input).0 as *mut u8);
    }

    /// Whether a clause of the precondition holds.
    pub fn meet(&self, clause: Entry, arguments: impl Codec) -> bool {
        unless_it_panics(|| self.run(1, clause, Request::Run, &encode(&arguments)).0 == 1)
    }

    /// A run that ends here shows that there is an input, even if both sides panic on every one.
    pub fn may_end(&self) -> bool {
        let ends_early = choose();
        ends_early
    }

    /// Whether one of these calls has been made since the receiver last changed.
    pub fn promised_by(&self, calls: &[usize]) -> bool {
        calls.iter().any(|&call| self.recent & bit(call) != 0)
    }

    /// Says which call of a sequence comes next.
    pub fn step(&mut self, call: usize, mutates: bool) {
        self.recent = bit(call) | if mutates { 0 } else { self.recent };
    }

    /// The result, followed by each argument that the call can change.
    pub fn call(&mut self, old: Entry, new: Entry, arguments: impl Codec) -> [Outcome; 2] {
        self.both([old, new], Request::Run, &encode(&arguments))
    }

    /// What can be seen of `self`.
    pub fn state(&mut self) -> [Outcome; 2] {
        let builders = self.builders.expect("`build` comes first");
        self.both(builders, Request::Observe, &[])
    }

    fn both(&self, entries: [Entry; 2], request: Request, input: &[u8]) -> [Outcome; 2] {
        each_side(|side| {
            let (_, output) = self.run(side, entries[side], request, input);
            #[cfg(not(kani = "veq"))]
            let output = (output.len(), output.get(self.at).copied());
            output
        })
    }

    fn run(&self, side: usize, entry: Entry, request: Request, input: &[u8]) -> (usize, Vec<u8>) {
        // SAFETY: the harness gives each entry point arguments of the types that it decodes.
        unsafe { enter(entry, request, self.receivers[side], input) }
    }
}

/// Under veq, the outcome with its sets and maps sorted.
pub fn in_order<T: Codec>(outcome: Outcome) -> Outcome {
    // SAFETY: a side wrote these bytes for the shape that `T` has.
    #[cfg(kani = "veq")]
    let outcome = encode(&unsafe { veq_support::native::standalone::decode::<T>(&outcome) });
    outcome
}

/// A panic of the side that goes first is excused, and either may. So only a lone panic fails.
fn each_side<T>(run: impl Fn(usize) -> T) -> [T; 2] {
    let new_goes_first = choose();
    if new_goes_first {
        unless_it_panics(|| run(1));
        run(0);
        // The other order compares the results.
        kani::assume(false);
    }
    [unless_it_panics(|| run(0)), run(1)]
}

/// Either, under veq. Under Kani it is false.
fn choose() -> bool {
    if !IS_VEQ {
        return false;
    }
    kani::any()
}

#[cfg(not(kani = "veq"))]
fn unless_it_panics<T>(run: impl FnOnce() -> T) -> T {
    run()
}

fn bit(call: usize) -> u128 {
    1u128.checked_shl(call as u32).unwrap_or(0)
}
