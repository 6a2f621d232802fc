//! The verified frame allocator made fast again: children change in place, and scans go a word
//! at a time.
//!
//! The types keep the fields of `verified_impl.rs`, so the same specification describes them.

use core::ops::Range;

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

    /// The 16 frames of the leaf that holds `key`.
    fn leaf_word(&self, key: usize) -> u16;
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
    #[inline]
    fn cap() -> usize {
        16
    }

    #[inline]
    fn empty() -> Self {
        Self { bits: 0 }
    }

    #[inline]
    fn any(&self) -> bool {
        self.bits != 0
    }

    #[inline]
    fn test(&self, key: usize) -> bool {
        self.bits & (1 << (key % 16)) != 0
    }

    #[inline]
    fn next(&self, key: usize) -> Option<usize> {
        let ahead = self.bits & (u16::MAX << (key % 16));
        (ahead != 0).then_some(ahead.trailing_zeros() as usize)
    }

    #[inline]
    fn leaf_word(&self, _key: usize) -> u16 {
        self.bits
    }
}

impl BitAlloc for BitAlloc16 {
    #[inline]
    fn alloc(&mut self) -> Option<usize> {
        let frame = self.next(0)?;
        self.bits &= self.bits - 1;
        Some(frame)
    }

    fn alloc_contiguous(&mut self, size: usize, align_log2: usize) -> Option<usize> {
        take_run(self, size, align_log2)
    }

    #[inline]
    fn dealloc(&mut self, key: usize) {
        self.bits |= 1 << (key % 16);
    }

    #[inline]
    fn insert(&mut self, range: Range<usize>) {
        self.bits |= range_mask(range);
    }

    #[inline]
    fn remove(&mut self, range: Range<usize>) {
        self.bits &= !range_mask(range);
    }
}

impl<T: BitAllocView> BitAllocView for BitAllocCascade16<T> {
    fn cap() -> usize {
        16 * T::cap()
    }

    fn empty() -> Self {
        Self {
            summary: BitAlloc16::empty(),
            children: [T::empty(); 16],
        }
    }

    fn any(&self) -> bool {
        self.summary.any()
    }

    fn test(&self, key: usize) -> bool {
        self.leaf_word(key) & (1 << (key % 16)) != 0
    }

    fn next(&self, key: usize) -> Option<usize> {
        let home = key / T::cap();
        if let Some(frame) = self.children[home].next(key % T::cap()) {
            return Some(home * T::cap() + frame);
        }
        let later = self.summary.bits & (0xfffe << home);
        if later == 0 {
            return None;
        }
        let index = later.trailing_zeros() as usize;
        Some(index * T::cap() + self.children[index].next(0)?)
    }

    fn leaf_word(&self, key: usize) -> u16 {
        self.children[key / T::cap() % 16].leaf_word(key)
    }
}

impl<T: BitAlloc> BitAlloc for BitAllocCascade16<T> {
    fn alloc(&mut self) -> Option<usize> {
        let index = self.summary.next(0)?;
        let child = &mut self.children[index];
        let frame = child.alloc()?;
        if !child.any() {
            self.summary.bits &= !(1 << index);
        }
        Some(index * T::cap() + frame)
    }

    fn alloc_contiguous(&mut self, size: usize, align_log2: usize) -> Option<usize> {
        take_run(self, size, align_log2)
    }

    fn dealloc(&mut self, key: usize) {
        let index = key / T::cap();
        self.children[index].dealloc(key % T::cap());
        self.summary.dealloc(index);
    }

    fn insert(&mut self, range: Range<usize>) {
        let touched = Self::touched(&range);
        for index in touched.clone() {
            self.children[index].insert(Self::part(&range, index));
        }
        self.summary.insert(touched);
    }

    fn remove(&mut self, range: Range<usize>) {
        // A child with no free frame has nothing to lose.
        let mut pending = self.summary.bits & range_mask(Self::touched(&range));
        while pending != 0 {
            let index = pending.trailing_zeros() as usize;
            pending &= pending - 1;
            let child = &mut self.children[index];
            child.remove(Self::part(&range, index));
            if !child.any() {
                self.summary.bits &= !(1 << index);
            }
        }
    }
}

impl BitAlloc16 {
    /// Builds the leaf from its word.
    pub fn verieasy_new(word: u16) -> Self {
        Self { bits: word }
    }

    /// Returns the leaf's one word.
    pub fn verieasy_get(&self) -> Vec<u16> {
        vec![self.bits]
    }
}

impl BitAlloc256 {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 16]) -> Self {
        Self::assemble(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        leaf_words(self)
    }
}

impl BitAlloc4K {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 256]) -> Self {
        Self::assemble(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        leaf_words(self)
    }
}

impl BitAlloc64K {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 4096]) -> Self {
        Self::assemble(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        leaf_words(self)
    }
}

impl BitAlloc1M {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 65536]) -> Self {
        Self::assemble(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        leaf_words(self)
    }
}

impl<T: BitAllocView> BitAllocCascade16<T> {
    /// The children that `range` overlaps.
    fn touched(range: &Range<usize>) -> Range<usize> {
        range.start / T::cap()..range.end.div_ceil(T::cap())
    }

    /// The part of `range` in child `index`, in that child's numbering.
    fn part(range: &Range<usize>, index: usize) -> Range<usize> {
        let first = index * T::cap();
        range.start.saturating_sub(first)..T::cap().min(range.end - first)
    }
}

/// The word in which exactly the bits of `range` are set.
#[inline]
fn range_mask(range: Range<usize>) -> u16 {
    ((1u32 << range.end) - (1u32 << range.start)) as u16
}

/// Takes the lowest aligned run of `size` free frames.
fn take_run<A: BitAlloc>(tree: &mut A, size: usize, align_log2: usize) -> Option<usize> {
    let low_bits = (1 << align_log2) - 1;
    let mut from = 0;
    while from < A::cap() {
        let base = (tree.next(from)? + low_bits) & !low_bits;
        let end = base + size;
        if end > A::cap() {
            break;
        }
        match first_taken(tree, base..end) {
            Some(taken) => from = taken + 1,
            None => {
                tree.remove(base..end);
                return Some(base);
            }
        }
    }
    None
}

/// The first taken frame of `range`.
fn first_taken<A: BitAllocView>(tree: &A, range: Range<usize>) -> Option<usize> {
    let mut frame = range.start;
    while frame < range.end {
        let taken = !tree.leaf_word(frame) >> (frame % 16);
        if taken != 0 {
            frame += taken.trailing_zeros() as usize;
            return (frame < range.end).then_some(frame);
        }
        frame = (frame | 15) + 1;
    }
    None
}

/// Construction from `cap() / 16` leaf words.
trait Assemble: BitAllocView {
    fn assemble(words: &[u16]) -> Self;
}

impl Assemble for BitAlloc16 {
    fn assemble(words: &[u16]) -> Self {
        Self { bits: words[0] }
    }
}

impl<T: Assemble> Assemble for BitAllocCascade16<T> {
    fn assemble(words: &[u16]) -> Self {
        let mut tree = Self::empty();
        for (index, part) in words.chunks_exact(T::cap() / 16).enumerate() {
            tree.children[index] = T::assemble(part);
            tree.summary.bits |= u16::from(tree.children[index].any()) << index;
        }
        tree
    }
}

fn leaf_words<A: BitAllocView>(tree: &A) -> Vec<u16> {
    (0..A::cap() / 16)
        .map(|leaf| tree.leaf_word(16 * leaf))
        .collect()
}
