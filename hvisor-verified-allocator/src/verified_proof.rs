//! The code of `verified_impl.rs` with its Verus specification.
//!
//! Verus has not been run on this file: the invariants and proof hints are unchecked, and may need
//! work before it accepts them. With `vstd`, plain rustc compiles the file and erases the ghost code.

use core::ops::Range;
use vstd::prelude::*;

/// Whether bit `$index` of `$word` is set.
macro_rules! get_bit {
    ($word:expr, $index:expr) => {
        ($word >> $index) & 1u16 == 1u16
    };
}

/// The word in which exactly the bits `$start..$end` are set.
macro_rules! bit_mask {
    ($start:expr, $end:expr) => {
        (0xffffu16 >> (16u16 - $end)) & (0xffffu16 << $start)
    };
}

/// `$word` with the bits of `$mask` set to `$value`.
macro_rules! with_bits {
    ($word:expr, $mask:expr, $value:expr) => {
        if $value {
            $word | $mask
        } else {
            $word & !$mask
        }
    };
}

verus! {

global size_of usize == 8;

/// The largest capacity that the specification covers: that of `BitAlloc1M`.
pub open spec fn max_cap() -> nat {
    0x10_0000
}

/// Some frame is free.
pub open spec fn has_free(frames: Seq<bool>) -> bool {
    exists|i: int| 0 <= i < frames.len() && frames[i]
}

/// Every frame of `start..end` is free.
pub open spec fn all_free(frames: Seq<bool>, start: int, end: int) -> bool {
    forall|i: int| start <= i < end ==> frames[i]
}

/// Every frame of `start..end` is taken.
pub open spec fn all_taken(frames: Seq<bool>, start: int, end: int) -> bool {
    forall|i: int| start <= i < end ==> !frames[i]
}

/// `frames` with every frame of `start..end` set to `free`.
pub open spec fn filled(frames: Seq<bool>, start: int, end: int, free: bool) -> Seq<bool> {
    Seq::new(frames.len(), |i: int| if start <= i < end { free } else { frames[i] })
}

/// `base` is a multiple of `2^align_log2`.
pub open spec fn aligned(base: int, align_log2: usize) -> bool {
    base % ((1usize << align_log2) as int) == 0
}

/// An aligned run of `size` free frames starts at `base`.
pub open spec fn is_run(frames: Seq<bool>, base: int, size: usize, align_log2: usize) -> bool {
    &&& 0 <= base
    &&& base + size <= frames.len()
    &&& aligned(base, align_log2)
    &&& all_free(frames, base, base + size)
}

/// No aligned run of `size` free frames starts below `limit`.
pub open spec fn no_run_below(frames: Seq<bool>, limit: int, size: usize, align_log2: usize) -> bool {
    forall|base: int| 0 <= base < limit ==> !is_run(frames, base, size, align_log2)
}

/// Bit `index` of `word` is set.
pub open spec fn word_bit(word: u16, index: u16) -> bool {
    (word >> index) & 1u16 == 1u16
}

/// The queries of an allocator of the frames `0..cap()`.
pub trait BitAllocView: Copy {
    /// The number of frames.
    spec fn spec_cap() -> nat;

    /// For each frame, whether it is free.
    spec fn view(&self) -> Seq<bool>;

    /// Every summary in the tree agrees with its children.
    spec fn wf(&self) -> bool;

    /// There is at least one word of frames.
    proof fn lemma_cap()
        ensures
            Self::spec_cap() >= 16,
    ;

    /// The view covers every frame.
    proof fn lemma_view(&self)
        ensures
            self@.len() == Self::spec_cap(),
            self.wf() ==> Self::spec_cap() <= max_cap(),
    ;

    /// The number of frames.
    fn cap() -> (cap: usize)
        requires
            Self::spec_cap() <= max_cap(),
        ensures
            cap == Self::spec_cap(),
    ;

    /// The allocator with no free frame.
    fn empty() -> (tree: Self)
        requires
            Self::spec_cap() <= max_cap(),
        ensures
            tree.wf(),
            !has_free(tree@),
    ;

    /// Whether any frame is free.
    fn any(&self) -> (found: bool)
        requires
            self.wf(),
        ensures
            found == has_free(self@),
    ;

    /// Whether the frame `key` is free.
    fn test(&self, key: usize) -> (free: bool)
        requires
            self.wf(),
            key < Self::spec_cap(),
        ensures
            free == self@[key as int],
    ;

    /// The first free frame at or after `key`.
    fn next(&self, key: usize) -> (found: Option<usize>)
        requires
            self.wf(),
            key < Self::spec_cap(),
        ensures
            match found {
                Some(frame) => {
                    &&& key <= frame < Self::spec_cap()
                    &&& self@[frame as int]
                    &&& all_taken(self@, key as int, frame as int)
                },
                None => all_taken(self@, key as int, Self::spec_cap() as int),
            },
    ;
}

/// The operations that change an allocator.
pub trait BitAlloc: BitAllocView {
    /// Takes the lowest free frame.
    fn alloc(&mut self) -> (found: Option<usize>)
        requires
            old(self).wf(),
        ensures
            final(self).wf(),
            match found {
                Some(frame) => {
                    &&& frame < Self::spec_cap()
                    &&& old(self)@[frame as int]
                    &&& all_taken(old(self)@, 0, frame as int)
                    &&& final(self)@ =~= old(self)@.update(frame as int, false)
                },
                None => !has_free(old(self)@) && final(self)@ =~= old(self)@,
            },
    ;

    /// Takes the lowest run of `size` free frames that starts at a multiple of `2^align_log2`.
    fn alloc_contiguous(&mut self, size: usize, align_log2: usize) -> (found: Option<usize>)
        requires
            old(self).wf(),
            0 < size <= Self::spec_cap(),
            align_log2 < 64,
        ensures
            final(self).wf(),
            match found {
                Some(base) => {
                    &&& is_run(old(self)@, base as int, size, align_log2)
                    &&& no_run_below(old(self)@, base as int, size, align_log2)
                    &&& final(self)@ =~= filled(old(self)@, base as int, base + size, false)
                },
                None => {
                    &&& no_run_below(old(self)@, Self::spec_cap() as int, size, align_log2)
                    &&& final(self)@ =~= old(self)@
                },
            },
    ;

    /// Frees the taken frame `key`.
    fn dealloc(&mut self, key: usize)
        requires
            old(self).wf(),
            key < Self::spec_cap(),
            !old(self)@[key as int],
        ensures
            final(self).wf(),
            final(self)@ =~= old(self)@.update(key as int, true),
    ;

    /// Frees every frame of a non-empty range.
    fn insert(&mut self, range: Range<usize>)
        requires
            old(self).wf(),
            range.start < range.end <= Self::spec_cap(),
        ensures
            final(self).wf(),
            final(self)@ =~= filled(old(self)@, range.start as int, range.end as int, true),
    ;

    /// Takes every frame of a non-empty range.
    fn remove(&mut self, range: Range<usize>)
        requires
            old(self).wf(),
            range.start < range.end <= Self::spec_cap(),
        ensures
            final(self).wf(),
            final(self)@ =~= filled(old(self)@, range.start as int, range.end as int, false),
    ;

    /// Frees or takes every frame of the non-empty range `start..end`.
    fn fill(&mut self, start: usize, end: usize, free: bool)
        requires
            old(self).wf(),
            start < end <= Self::spec_cap(),
        ensures
            final(self).wf(),
            final(self)@ =~= filled(old(self)@, start as int, end as int, free),
    ;
}

/// An allocator of 16 frames. A set bit is a free frame.
#[derive(Clone, Copy)]
pub struct BitAlloc16 {
    bits: u16,
}

/// Sixteen allocators side by side.
#[derive(Clone, Copy)]
pub struct BitAllocCascade16<T> {
    /// Frame `i` of the summary is free exactly when child `i` has a free frame.
    summary: BitAlloc16,
    children: [T; 16],
}

/// An allocator of 256 frames.
pub type BitAlloc256 = BitAllocCascade16<BitAlloc16>;
/// An allocator of 4,096 frames.
pub type BitAlloc4K = BitAllocCascade16<BitAlloc256>;
/// An allocator of 65,536 frames.
pub type BitAlloc64K = BitAllocCascade16<BitAlloc4K>;
/// An allocator of 1,048,576 frames.
pub type BitAlloc1M = BitAllocCascade16<BitAlloc64K>;

impl BitAllocView for BitAlloc16 {
    open spec fn spec_cap() -> nat {
        16
    }

    closed spec fn view(&self) -> Seq<bool> {
        Seq::new(16, |i: int| word_bit(self.bits, i as u16))
    }

    open spec fn wf(&self) -> bool {
        true
    }

    proof fn lemma_cap() {
    }

    proof fn lemma_view(&self) {
    }

    fn cap() -> (cap: usize) {
        16
    }

    fn empty() -> (tree: Self) {
        assert(forall|i: u16| i < 16 ==> !word_bit(0, i)) by (bit_vector);
        BitAlloc16 { bits: 0 }
    }

    fn any(&self) -> (found: bool) {
        proof {
            let bits = self.bits;
            if bits == 0 {
                assert(forall|i: u16| i < 16 ==> !word_bit(0, i)) by (bit_vector);
            } else {
                vstd::std_specs::bits::axiom_u16_trailing_zeros(bits);
                assert(self@[vstd::std_specs::bits::u16_trailing_zeros(bits) as int]);
            }
        }
        self.bits != 0
    }

    fn test(&self, key: usize) -> (free: bool) {
        let bit = (key % 16) as u16;
        get_bit!(self.bits, bit)
    }

    fn next(&self, key: usize) -> (found: Option<usize>) {
        let mut frame = key;
        while frame < 16
            invariant
                key <= frame <= 16,
                all_taken(self@, key as int, frame as int),
            decreases 16 - frame,
        {
            if self.test(frame) {
                return Some(frame);
            }
            frame += 1;
        }
        None
    }
}

impl BitAlloc for BitAlloc16 {
    fn alloc(&mut self) -> (found: Option<usize>) {
        let frame = self.next(0)?;
        self.set(frame, false);
        Some(frame)
    }

    fn alloc_contiguous(&mut self, size: usize, align_log2: usize) -> (found: Option<usize>) {
        let base = find_run(self, size, align_log2)?;
        self.fill(base, base + size, false);
        Some(base)
    }

    fn dealloc(&mut self, key: usize) {
        self.set(key, true);
    }

    fn insert(&mut self, range: Range<usize>) {
        self.fill(range.start, range.end, true);
    }

    fn remove(&mut self, range: Range<usize>) {
        self.fill(range.start, range.end, false);
    }

    fn fill(&mut self, start: usize, end: usize, free: bool) {
        let low = start as u16;
        let high = end as u16;
        let mask = bit_mask!(low, high);
        proof {
            lemma_mask(self.bits, low, high, mask);
        }
        self.bits = with_bits!(self.bits, mask, free);
    }
}

impl<T: BitAllocView> BitAllocView for BitAllocCascade16<T> {
    open spec fn spec_cap() -> nat {
        16 * T::spec_cap()
    }

    closed spec fn view(&self) -> Seq<bool> {
        let width = T::spec_cap() as int;
        Seq::new(Self::spec_cap(), |i: int| self.children[i / width]@[i % width])
    }

    closed spec fn wf(&self) -> bool {
        &&& Self::spec_cap() <= max_cap()
        &&& forall|i: int| 0 <= i < 16 ==> (#[trigger] self.children[i]).wf()
        &&& forall|i: int| 0 <= i < 16 ==> self.summary@[i] == has_free((#[trigger] self.children[i])@)
    }

    proof fn lemma_cap() {
        T::lemma_cap();
    }

    proof fn lemma_view(&self) {
    }

    fn cap() -> (cap: usize) {
        16 * T::cap()
    }

    fn empty() -> (tree: Self) {
        let tree = BitAllocCascade16 {
            summary: BitAlloc16::empty(),
            children: [T::empty(); 16],
        };
        proof {
            lemma_layout(tree.children);
        }
        tree
    }

    fn any(&self) -> (found: bool) {
        proof {
            lemma_layout(self.children);
        }
        self.summary.any()
    }

    fn test(&self, key: usize) -> (free: bool) {
        proof {
            lemma_layout(self.children);
        }
        let width = T::cap();
        self.children[key / width].test(key % width)
    }

    fn next(&self, key: usize) -> (found: Option<usize>) {
        proof {
            lemma_layout(self.children);
        }
        let width = T::cap();
        let mut index = key / width;
        let mut from = key % width;
        while index < 16
            invariant
                self.wf(),
                width == T::spec_cap(),
                index <= 16,
                from < width,
                index == 16 ==> from == 0,
                key <= index * width + from,
                from == 0 || key == index * width + from,
                all_taken(self@, key as int, index * width + from),
            decreases 16 - index,
        {
            proof {
                lemma_layout(self.children);
            }
            if self.summary.test(index) {
                let in_child = self.children[index].next(from);
                if let Some(frame) = in_child {
                    return Some(index * width + frame);
                }
            }
            from = 0;
            index += 1;
        }
        None
    }
}

impl<T: BitAlloc> BitAlloc for BitAllocCascade16<T> {
    fn alloc(&mut self) -> (found: Option<usize>) {
        proof {
            lemma_layout(self.children);
        }
        let index = self.summary.next(0)?;
        let mut child = self.children[index];
        let frame = child.alloc()?;
        self.children[index] = child;
        self.summary.set(index, child.any());
        proof {
            lemma_layout(self.children);
        }
        Some(index * T::cap() + frame)
    }

    fn alloc_contiguous(&mut self, size: usize, align_log2: usize) -> (found: Option<usize>) {
        let base = find_run(self, size, align_log2)?;
        self.remove(base..base + size);
        Some(base)
    }

    fn dealloc(&mut self, key: usize) {
        proof {
            lemma_layout(self.children);
        }
        let index = key / T::cap();
        let mut child = self.children[index];
        child.dealloc(key % T::cap());
        self.children[index] = child;
        self.summary.set(index, true);
        proof {
            lemma_layout(self.children);
            assert(child@[key as int % T::spec_cap() as int]);
        }
    }

    fn insert(&mut self, range: Range<usize>) {
        self.fill(range.start, range.end, true);
    }

    fn remove(&mut self, range: Range<usize>) {
        self.fill(range.start, range.end, false);
    }

    fn fill(&mut self, start: usize, end: usize, free: bool) {
        proof {
            lemma_layout(self.children);
        }
        let ghost before = self@;
        let width = T::cap();
        let first = start / width;
        let last = (end - 1) / width;
        let mut index = first;
        while index <= last
            invariant
                self.wf(),
                width == T::spec_cap(),
                start < end <= Self::spec_cap(),
                first == start / width,
                last == (end - 1) / (width as int),
                first <= index <= last + 1 <= 16,
                before.len() == Self::spec_cap(),
                self@ =~= filled(
                    before,
                    start as int,
                    if index <= last { index * width } else { end as int },
                    free,
                ),
            decreases last + 1 - index,
        {
            proof {
                lemma_layout(self.children);
            }
            let low = if index == first { start % width } else { 0 };
            let high = if index == last { end - last * width } else { width };
            let mut child = self.children[index];
            child.fill(low, high, free);
            self.children[index] = child;
            self.summary.set(index, child.any());
            index += 1;
            proof {
                lemma_layout(self.children);
            }
        }
    }
}

impl BitAlloc16 {
    /// Frees or takes one frame.
    fn set(&mut self, key: usize, free: bool)
        requires
            key < 16,
        ensures
            final(self).wf(),
            final(self)@ =~= old(self)@.update(key as int, free),
    {
        let bit = (key % 16) as u16;
        let mask = 1u16 << bit;
        proof {
            assert(mask == (0xffffu16 >> sub(16, add(bit, 1))) & (0xffffu16 << bit)) by (bit_vector)
                requires
                    bit < 16,
                    mask == 1u16 << bit,
            ;
            lemma_mask(self.bits, bit, add(bit, 1), mask);
        }
        self.bits = with_bits!(self.bits, mask, free);
    }
}

/// The start of the lowest aligned run of `size` free frames.
fn find_run<A: BitAllocView>(tree: &A, size: usize, align_log2: usize) -> (found: Option<usize>)
    requires
        tree.wf(),
        0 < size <= A::spec_cap(),
        align_log2 < 64,
    ensures
        match found {
            Some(base) => {
                &&& is_run(tree@, base as int, size, align_log2)
                &&& no_run_below(tree@, base as int, size, align_log2)
                &&& base + size <= A::spec_cap() <= max_cap()
            },
            None => no_run_below(tree@, A::spec_cap() as int, size, align_log2),
        },
{
    proof {
        tree.lemma_view();
        assert(1usize << align_log2 > 0) by (bit_vector)
            requires
                align_log2 < 64,
        ;
    }
    let cap = A::cap();
    let mut base: usize = 0;
    let mut offset: usize = 0;
    while offset < cap
        invariant
            tree.wf(),
            cap == A::spec_cap() == tree@.len(),
            0 < size <= cap <= max_cap(),
            align_log2 < 64,
            base <= offset < base + size,
            base == offset || offset <= cap,
            aligned(base as int, align_log2),
            all_free(tree@, base as int, offset as int),
            no_run_below(tree@, base as int, size, align_log2),
        decreases usize::MAX - offset,
    {
        let free = tree.next(offset)?;
        if free == offset {
            offset += 1;
            if offset - base == size {
                return Some(base);
            }
        } else {
            // Frame `free - 1` is taken, so the run starts at the next aligned frame after it.
            base = align_above(free - 1, align_log2);
            offset = base;
        }
    }
    None
}

/// The lowest multiple of `2^align_log2` above `frame`.
fn align_above(frame: usize, align_log2: usize) -> (above: usize)
    requires
        frame < max_cap(),
        align_log2 < 64,
    ensures
        frame < above,
        aligned(above as int, align_log2),
        forall|i: int| frame < i < above ==> !aligned(i, align_log2),
{
    assert(frame >> align_log2 <= frame) by (bit_vector);
    let blocks = (frame >> align_log2) + 1;
    assert({
        &&& frame < blocks << align_log2
        &&& (blocks << align_log2) % (1usize << align_log2) == 0
        &&& forall|i: usize|
            frame < i < blocks << align_log2 ==> #[trigger] (i % (1usize << align_log2)) != 0
    }) by (bit_vector)
        requires
            frame < 0x10_0000,
            align_log2 < 64,
            blocks == add(frame >> align_log2, 1),
    ;
    blocks << align_log2
}

/// A range mask sets or clears exactly the bits of its range.
proof fn lemma_mask(word: u16, low: u16, high: u16, mask: u16)
    by (bit_vector)
    requires
        low < high <= 16,
        mask == (0xffffu16 >> sub(16, high)) & (0xffffu16 << low),
    ensures
        forall|i: u16|
            i < 16 ==> #[trigger] word_bit(word | mask, i) == (low <= i < high || word_bit(word, i)),
        forall|i: u16|
            i < 16 ==> #[trigger] word_bit(word & !mask, i) == (!(low <= i < high) && word_bit(word, i)),
{
}

/// The frames of a cascade correspond one to one to the frames of its children.
proof fn lemma_layout<T: BitAllocView>(children: [T; 16])
    ensures
        T::spec_cap() >= 16,
        forall|i: int| 0 <= i < 16 ==> (#[trigger] children[i])@.len() == T::spec_cap(),
        splits_evenly(T::spec_cap() as int),
{
    T::lemma_cap();
    assert forall|i: int| 0 <= i < 16 implies (#[trigger] children[i])@.len() == T::spec_cap() by {
        children[i].lemma_view();
    }
    let width = T::spec_cap() as int;
    assert(splits_evenly(width)) by (nonlinear_arith)
        requires
            width >= 16,
    ;
}

/// Division by `width` splits each frame into a child and a frame of that child.
#[verifier::inline]
spec fn splits_evenly(width: int) -> bool {
    forall|frame: int|
        0 <= frame < 16 * width ==> {
            &&& 0 <= #[trigger] (frame / width) < 16
            &&& 0 <= frame % width < width
            &&& frame == (frame / width) * width + frame % width
        }
}

} // verus!

// The rest builds and observes trees for testing. The specification does not cover it.

impl BitAlloc16 {
    /// Builds the leaf from its word.
    pub fn verieasy_new(word: u16) -> Self {
        BitAlloc16 { bits: word }
    }

    /// Returns the leaf's one word.
    pub fn verieasy_get(&self) -> Vec<u16> {
        vec![self.bits]
    }
}

impl BitAlloc256 {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 16]) -> Self {
        unpack(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        pack(self)
    }
}

impl BitAlloc4K {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 256]) -> Self {
        unpack(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        pack(self)
    }
}

impl BitAlloc64K {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 4096]) -> Self {
        unpack(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        pack(self)
    }
}

impl BitAlloc1M {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 65536]) -> Self {
        unpack(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        pack(self)
    }
}

/// Transfer between a tree and the leaf words from `words[first]` on.
trait Packed: BitAllocView {
    fn load(&mut self, words: &[u16], first: usize);
    fn store(&self, words: &mut [u16], first: usize);
}

impl Packed for BitAlloc16 {
    fn load(&mut self, words: &[u16], first: usize) {
        self.bits = words[first];
    }

    fn store(&self, words: &mut [u16], first: usize) {
        words[first] = self.bits;
    }
}

impl<T: Packed> Packed for BitAllocCascade16<T> {
    fn load(&mut self, words: &[u16], first: usize) {
        let mut i = 0;
        while i < 16 {
            self.children[i].load(words, first + i * (T::cap() / 16));
            self.summary.set(i, self.children[i].any());
            i += 1;
        }
    }

    fn store(&self, words: &mut [u16], first: usize) {
        let mut i = 0;
        while i < 16 {
            self.children[i].store(words, first + i * (T::cap() / 16));
            i += 1;
        }
    }
}

fn unpack<A: Packed>(words: &[u16]) -> A {
    let mut tree = A::empty();
    tree.load(words, 0);
    tree
}

fn pack<A: Packed>(tree: &A) -> Vec<u16> {
    let mut words = vec![0; A::cap() / 16];
    tree.store(&mut words, 0);
    words
}
