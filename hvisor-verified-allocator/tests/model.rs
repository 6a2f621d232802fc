//! Every implementation, at every size, against a plain vector of bits.

use std::ops::Range;
use std::panic::catch_unwind;

use hvisor_verified_allocator::{optimized, original, verified_impl};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[derive(Clone, Debug)]
enum Call {
    Any,
    Test(usize),
    Next(usize),
    Alloc,
    AllocContiguous(usize, usize),
    Dealloc(usize),
    Insert(Range<usize>),
    Remove(Range<usize>),
}

#[derive(Debug, PartialEq)]
enum Outcome {
    Done,
    Flag(bool),
    Frame(Option<usize>),
}

/// For each frame, whether it is free.
struct Model(Vec<bool>);

impl Model {
    /// Makes the call, unless it would free a free frame.
    fn call(&mut self, call: &Call) -> Option<Outcome> {
        let frames = &mut self.0;
        match call.clone() {
            Call::Any => return Some(Outcome::Flag(frames.contains(&true))),
            Call::Test(key) => return Some(Outcome::Flag(frames[key])),
            Call::Next(key) => {
                return Some(Outcome::Frame((key..frames.len()).find(|&i| frames[i])));
            }
            Call::Alloc => return Some(Outcome::Frame(self.take_run(1, 0))),
            Call::AllocContiguous(size, align_log2) => {
                return Some(Outcome::Frame(self.take_run(size, align_log2)));
            }
            Call::Dealloc(key) if frames[key] => return None,
            Call::Dealloc(key) => frames[key] = true,
            Call::Insert(range) => frames[range].fill(true),
            Call::Remove(range) => frames[range].fill(false),
        }
        Some(Outcome::Done)
    }

    fn take_run(&mut self, size: usize, align_log2: usize) -> Option<usize> {
        let mut streak = 0;
        let end = (1..=self.0.len()).find(|&end| {
            streak = if self.0[end - 1] { streak + 1 } else { 0 };
            streak >= size && (end - size).is_multiple_of(1 << align_log2)
        })?;
        self.0[end - size..end].fill(false);
        Some(end - size)
    }

    fn words(&self) -> Vec<u16> {
        let word = |leaf: &[bool]| {
            leaf.iter()
                .rfold(0, |word, &free| word << 1 | u16::from(free))
        };
        self.0.chunks(16).map(word).collect()
    }
}

/// A frame, often at the edge of a subtree.
fn frame(cap: usize) -> impl Strategy<Value = usize> {
    let near_edge = (0..cap, 0..=5u32, 0..3usize).prop_map(move |(frame, level, nudge)| {
        let edge = frame - frame % 16usize.pow(level);
        (edge + cap - 1 + nudge) % cap
    });
    prop_oneof![0..cap, near_edge]
}

fn range(cap: usize) -> impl Strategy<Value = Range<usize>> {
    prop_oneof![
        (frame(cap), frame(cap)).prop_map(|(a, b)| a.min(b)..a.max(b) + 1),
        (frame(cap), 1..40usize).prop_map(move |(start, len)| start..cap.min(start + len)),
    ]
}

fn call(cap: usize) -> impl Strategy<Value = Call> {
    let size = range(cap).prop_map(|range| range.len());
    let align_log2 = prop_oneof![0..6usize, 0..22usize, 0..64usize];
    prop_oneof![
        Just(Call::Any),
        frame(cap).prop_map(Call::Test),
        frame(cap).prop_map(Call::Next),
        Just(Call::Alloc),
        (size, align_log2).prop_map(|(size, align_log2)| Call::AllocContiguous(size, align_log2)),
        frame(cap).prop_map(Call::Dealloc),
        range(cap).prop_map(Call::Insert),
        range(cap).prop_map(Call::Remove),
    ]
}

/// Stretches of a repeated word over a full or empty background.
fn model(cap: usize) -> impl Strategy<Value = Model> {
    let word = prop_oneof![Just(0), Just(u16::MAX), any::<u16>()];
    (any::<bool>(), vec((range(cap), word), 0..6)).prop_map(move |(background, stretches)| {
        let mut frames = vec![background; cap];
        for (range, word) in stretches {
            range.for_each(|frame| frames[frame] = word >> (frame % 16) & 1 == 1);
        }
        Model(frames)
    })
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:04x?}", self.words())
    }
}

/// Holds one implementation at one size against the model. `$new` makes the argument of
/// `verieasy_new` from the leaf words.
macro_rules! size_test {
    ($name:ident, $alias:ident, $cap:expr, $cases:expr, $new:expr) => {
        #[test]
        fn $name() {
            let mut runner = TestRunner::new(Config {
                cases: $cases,
                rng_seed: RngSeed::Fixed($cap),
                failure_persistence: None,
                ..Config::default()
            });
            let inputs = (model($cap), vec(call($cap), 1..30));
            let result = runner.run(&inputs, |(mut model, calls)| {
                let mut tree = $alias::verieasy_new($new(model.words()));
                for call in &calls {
                    if let Some(expected) = model.call(call) {
                        prop_assert_eq!(apply(&mut tree, call), expected, "{:?}", call);
                        prop_assert!(tree.verieasy_get() == model.words(), "after {:?}", call);
                    }
                }
                Ok(())
            });
            result.unwrap();
        }
    };
}

macro_rules! implementation_tests {
    ($name:ident, $implementation:ident) => {
        mod $name {
            use super::$implementation::*;
            use super::*;

            fn apply(tree: &mut impl BitAlloc, call: &Call) -> Outcome {
                match call.clone() {
                    Call::Any => return Outcome::Flag(tree.any()),
                    Call::Test(key) => return Outcome::Flag(tree.test(key)),
                    Call::Next(key) => return Outcome::Frame(tree.next(key)),
                    Call::Alloc => return Outcome::Frame(tree.alloc()),
                    Call::AllocContiguous(size, align_log2) => {
                        return Outcome::Frame(tree.alloc_contiguous(size, align_log2));
                    }
                    Call::Dealloc(key) => tree.dealloc(key),
                    Call::Insert(range) => tree.insert(range),
                    Call::Remove(range) => tree.remove(range),
                }
                Outcome::Done
            }

            size_test!(size_16, BitAlloc16, 16, 2000, |words: Vec<u16>| words[0]);
            size_test!(size_256, BitAlloc256, 256, 1000, array);
            size_test!(size_4k, BitAlloc4K, 4096, 400, array);
            size_test!(size_64k, BitAlloc64K, 65536, 60, array);
            size_test!(size_1m, BitAlloc1M, 1048576, 12, array);

            #[test]
            fn only_frame_zero_meets_an_alignment_beyond_the_capacity() {
                for align_log2 in 8..64 {
                    let mut tree = BitAlloc256::verieasy_new([u16::MAX; 16]);
                    assert_eq!(tree.alloc_contiguous(3, align_log2), Some(0));
                    assert_eq!(tree.alloc_contiguous(3, align_log2), None);
                }
            }

            #[test]
            fn the_last_frame_of_the_largest_tree_comes_back() {
                let last = (1 << 20) - 1;
                let mut tree = BitAlloc1M::verieasy_new(array(vec![0; 65536]));
                tree.dealloc(last);
                assert_eq!(tree.alloc(), Some(last));
                assert_eq!(tree.alloc(), None);
            }
        }
    };
}

implementation_tests!(original_matches_model, original);
implementation_tests!(verified_impl_matches_model, verified_impl);
implementation_tests!(optimized_matches_model, optimized);

fn array<const N: usize>(words: Vec<u16>) -> [u16; N] {
    words.try_into().unwrap()
}

#[test]
fn past_the_end_the_original_panics_and_the_rewrite_wraps() {
    let in_original = catch_unwind(|| {
        original::BitAlloc::dealloc(&mut original::BitAlloc16::verieasy_new(0), 16);
    });
    assert!(in_original.is_err());

    let mut leaf = verified_impl::BitAlloc16::verieasy_new(0);
    verified_impl::BitAlloc::dealloc(&mut leaf, 16);
    assert_eq!(leaf.verieasy_get(), [1]);
}
