//! The frame allocator in the Rust that Verus accepts: `verified_proof.rs` without its ghost code.
//!
//! It asserts nothing. The preconditions are the `requires` clauses of that file.

use core::ops::Range;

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

/// The queries of an allocator of the frames `0..cap()`.
pub trait BitAllocView: Copy {
    /// The number of frames.
    fn cap() -> usize;

    /// The allocator with no free frame.
    fn empty() -> Self;

    /// Whether any frame is free.
    fn any(&self) -> bool;

    /// Whether the frame `key` is free.
    fn test(&self, key: usize) -> bool;

    /// The first free frame at or after `key`.
    fn next(&self, key: usize) -> Option<usize>;
}

/// The operations that change an allocator.
pub trait BitAlloc: BitAllocView {
    /// Takes the lowest free frame.
    fn alloc(&mut self) -> Option<usize>;

    /// Takes the lowest run of `size` free frames that starts at a multiple of `2^align_log2`.
    fn alloc_contiguous(&mut self, size: usize, align_log2: usize) -> Option<usize>;

    /// Frees the taken frame `key`.
    fn dealloc(&mut self, key: usize);

    /// Frees every frame of a non-empty range.
    fn insert(&mut self, range: Range<usize>);

    /// Takes every frame of a non-empty range.
    fn remove(&mut self, range: Range<usize>);

    /// Frees or takes every frame of the non-empty range `start..end`.
    fn fill(&mut self, start: usize, end: usize, free: bool);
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
    fn cap() -> usize {
        16
    }

    fn empty() -> Self {
        BitAlloc16 { bits: 0 }
    }

    fn any(&self) -> bool {
        self.bits != 0
    }

    fn test(&self, key: usize) -> bool {
        let bit = (key % 16) as u16;
        get_bit!(self.bits, bit)
    }

    fn next(&self, key: usize) -> Option<usize> {
        let mut frame = key;
        while frame < 16 {
            if self.test(frame) {
                return Some(frame);
            }
            frame += 1;
        }
        None
    }
}

impl BitAlloc for BitAlloc16 {
    fn alloc(&mut self) -> Option<usize> {
        let frame = self.next(0)?;
        self.set(frame, false);
        Some(frame)
    }

    fn alloc_contiguous(&mut self, size: usize, align_log2: usize) -> Option<usize> {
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
        self.bits = with_bits!(self.bits, mask, free);
    }
}

impl<T: BitAllocView> BitAllocView for BitAllocCascade16<T> {
    fn cap() -> usize {
        16 * T::cap()
    }

    fn empty() -> Self {
        BitAllocCascade16 {
            summary: BitAlloc16::empty(),
            children: [T::empty(); 16],
        }
    }

    fn any(&self) -> bool {
        self.summary.any()
    }

    fn test(&self, key: usize) -> bool {
        let width = T::cap();
        self.children[key / width].test(key % width)
    }

    fn next(&self, key: usize) -> Option<usize> {
        let width = T::cap();
        let mut index = key / width;
        let mut from = key % width;
        while index < 16 {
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
    fn alloc(&mut self) -> Option<usize> {
        let index = self.summary.next(0)?;
        let mut child = self.children[index];
        let frame = child.alloc()?;
        self.children[index] = child;
        self.summary.set(index, child.any());
        Some(index * T::cap() + frame)
    }

    fn alloc_contiguous(&mut self, size: usize, align_log2: usize) -> Option<usize> {
        let base = find_run(self, size, align_log2)?;
        self.remove(base..base + size);
        Some(base)
    }

    fn dealloc(&mut self, key: usize) {
        let index = key / T::cap();
        let mut child = self.children[index];
        child.dealloc(key % T::cap());
        self.children[index] = child;
        self.summary.set(index, true);
    }

    fn insert(&mut self, range: Range<usize>) {
        self.fill(range.start, range.end, true);
    }

    fn remove(&mut self, range: Range<usize>) {
        self.fill(range.start, range.end, false);
    }

    fn fill(&mut self, start: usize, end: usize, free: bool) {
        let width = T::cap();
        let first = start / width;
        let last = (end - 1) / width;
        let mut index = first;
        while index <= last {
            let low = if index == first { start % width } else { 0 };
            let high = if index == last {
                end - last * width
            } else {
                width
            };
            let mut child = self.children[index];
            child.fill(low, high, free);
            self.children[index] = child;
            self.summary.set(index, child.any());
            index += 1;
        }
    }
}

impl BitAlloc16 {
    /// Frees or takes one frame.
    fn set(&mut self, key: usize, free: bool) {
        let bit = (key % 16) as u16;
        let mask = 1u16 << bit;
        self.bits = with_bits!(self.bits, mask, free);
    }
}

/// The start of the lowest aligned run of `size` free frames.
fn find_run<A: BitAllocView>(tree: &A, size: usize, align_log2: usize) -> Option<usize> {
    let cap = A::cap();
    let mut base: usize = 0;
    let mut offset: usize = 0;
    while offset < cap {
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
fn align_above(frame: usize, align_log2: usize) -> usize {
    let blocks = (frame >> align_log2) + 1;
    blocks << align_log2
}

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
