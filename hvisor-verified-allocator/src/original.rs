//! The frame allocator in idiomatic Rust. A call outside its preconditions panics.

use core::ops::Range;

/// An allocator of the frames `0..CAP`.
pub trait BitAlloc {
    /// The number of frames.
    const CAP: usize;

    /// The allocator with no free frame.
    const EMPTY: Self;

    /// Whether any frame is free.
    fn any(&self) -> bool;

    /// Whether the frame `key` is free.
    fn test(&self, key: usize) -> bool;

    /// The first free frame at or after `key`.
    fn next(&self, key: usize) -> Option<usize>;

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
pub struct BitAlloc16(u16);

/// Sixteen allocators side by side.
pub struct BitAllocCascade16<T: BitAlloc> {
    /// Bit `i` is set exactly when child `i` has a free frame.
    summary: u16,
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

impl BitAlloc for BitAlloc16 {
    const CAP: usize = 16;
    const EMPTY: Self = Self(0);

    fn any(&self) -> bool {
        self.0 != 0
    }

    fn test(&self, key: usize) -> bool {
        self.0.bit(key)
    }

    fn next(&self, key: usize) -> Option<usize> {
        assert!(key < Self::CAP, "frame out of range");
        (key..Self::CAP).find(|&frame| self.0.bit(frame))
    }

    fn alloc(&mut self) -> Option<usize> {
        let frame = self.0.lowest_bit()?;
        self.0.put_bit(frame, false);
        Some(frame)
    }

    fn alloc_contiguous(&mut self, size: usize, align_log2: usize) -> Option<usize> {
        lowest_run(self, size, align_log2).inspect(|&base| self.remove(base..base + size))
    }

    fn dealloc(&mut self, key: usize) {
        assert!(!self.test(key), "frame is already free");
        self.0.put_bit(key, true);
    }

    fn insert(&mut self, range: Range<usize>) {
        self.0.put_bits(range, true);
    }

    fn remove(&mut self, range: Range<usize>) {
        self.0.put_bits(range, false);
    }
}

impl<T: BitAlloc> BitAlloc for BitAllocCascade16<T> {
    const CAP: usize = 16 * T::CAP;
    const EMPTY: Self = Self {
        summary: 0,
        children: [T::EMPTY; 16],
    };

    fn any(&self) -> bool {
        self.summary != 0
    }

    fn test(&self, key: usize) -> bool {
        self.children[key / T::CAP].test(key % T::CAP)
    }

    fn next(&self, key: usize) -> Option<usize> {
        assert!(key < Self::CAP, "frame out of range");
        (key / T::CAP..16)
            .filter(|&index| self.summary.bit(index))
            .find_map(|index| {
                let first = index * T::CAP;
                self.children[index]
                    .next(key.saturating_sub(first))
                    .map(|frame| first + frame)
            })
    }

    fn alloc(&mut self) -> Option<usize> {
        let index = self.summary.lowest_bit()?;
        let child = &mut self.children[index];
        let frame = child.alloc().expect("the summary promises a free frame");
        self.summary.put_bit(index, child.any());
        Some(index * T::CAP + frame)
    }

    fn alloc_contiguous(&mut self, size: usize, align_log2: usize) -> Option<usize> {
        lowest_run(self, size, align_log2).inspect(|&base| self.remove(base..base + size))
    }

    fn dealloc(&mut self, key: usize) {
        let index = key / T::CAP;
        self.children[index].dealloc(key % T::CAP);
        self.summary.put_bit(index, true);
    }

    fn insert(&mut self, range: Range<usize>) {
        self.for_each_part(range, |child, part| child.insert(part));
    }

    fn remove(&mut self, range: Range<usize>) {
        self.for_each_part(range, |child, part| child.remove(part));
    }
}

impl BitAlloc16 {
    /// Builds the leaf from its word.
    pub fn verieasy_new(word: u16) -> Self {
        Self(word)
    }

    /// Returns the leaf's one word.
    pub fn verieasy_get(&self) -> Vec<u16> {
        vec![self.0]
    }
}

impl BitAlloc256 {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 16]) -> Self {
        Self::from_words(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        to_words(self)
    }
}

impl BitAlloc4K {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 256]) -> Self {
        Self::from_words(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        to_words(self)
    }
}

impl BitAlloc64K {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 4096]) -> Self {
        Self::from_words(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        to_words(self)
    }
}

impl BitAlloc1M {
    /// Builds the tree from its leaf words, lowest frames first.
    pub fn verieasy_new(words: [u16; 65536]) -> Self {
        Self::from_words(&words)
    }

    /// Returns the leaf words, lowest frames first.
    pub fn verieasy_get(&self) -> Vec<u16> {
        to_words(self)
    }
}

impl<T: BitAlloc> BitAllocCascade16<T> {
    /// Hands each child its part of `range`, in the child's own numbering.
    fn for_each_part(&mut self, range: Range<usize>, change: impl Fn(&mut T, Range<usize>)) {
        let Range { start, end } = range;
        assert!(start < end && end <= Self::CAP, "bad frame range");
        for index in start / T::CAP..end.div_ceil(T::CAP) {
            let first = index * T::CAP;
            let child = &mut self.children[index];
            change(child, start.saturating_sub(first)..T::CAP.min(end - first));
            self.summary.put_bit(index, child.any());
        }
    }
}

/// The start of the lowest aligned run of `size` free frames.
fn lowest_run<A: BitAlloc>(tree: &A, size: usize, align_log2: usize) -> Option<usize> {
    assert!((1..=A::CAP).contains(&size), "bad run size");
    assert!(align_log2 < usize::BITS as usize, "bad alignment");
    let low_bits = (1 << align_log2) - 1;
    // The frames `base..offset` are free.
    let (mut base, mut offset) = (0, 0);
    while offset < A::CAP {
        let free = tree.next(offset)?;
        if free == offset {
            offset += 1;
            if offset - base == size {
                return Some(base);
            }
        } else {
            base = (free + low_bits) & !low_bits;
            offset = base;
        }
    }
    None
}

/// Checked access to the bits of an integer.
trait BitField {
    fn bit(&self, index: usize) -> bool;
    fn lowest_bit(&self) -> Option<usize>;
    fn put_bit(&mut self, index: usize, value: bool);
    fn put_bits(&mut self, range: Range<usize>, value: bool);
}

macro_rules! impl_bit_field {
    ($word:ty) => {
        impl BitField for $word {
            fn bit(&self, index: usize) -> bool {
                assert!(index < Self::BITS as usize, "bit index out of range");
                *self & (1 << index) != 0
            }

            fn lowest_bit(&self) -> Option<usize> {
                (*self != 0).then(|| self.trailing_zeros() as usize)
            }

            fn put_bit(&mut self, index: usize, value: bool) {
                assert!(index < Self::BITS as usize, "bit index out of range");
                *self = *self & !(1 << index) | Self::from(value) << index;
            }

            fn put_bits(&mut self, range: Range<usize>, value: bool) {
                let width = Self::BITS as usize;
                assert!(!range.is_empty() && range.end <= width, "bad bit range");
                let mask = Self::MAX << range.start & Self::MAX >> (width - range.end);
                *self = if value { *self | mask } else { *self & !mask };
            }
        }
    };
}

impl_bit_field!(u16);

/// Conversion between a tree and its `CAP / 16` leaf words.
trait LeafWords: BitAlloc {
    fn from_words(words: &[u16]) -> Self;
    fn copy_words(&self, words: &mut [u16]);
}

impl LeafWords for BitAlloc16 {
    fn from_words(words: &[u16]) -> Self {
        Self(words[0])
    }

    fn copy_words(&self, words: &mut [u16]) {
        words[0] = self.0;
    }
}

impl<T: LeafWords> LeafWords for BitAllocCascade16<T> {
    fn from_words(words: &[u16]) -> Self {
        let mut tree = Self::EMPTY;
        for (index, part) in words.chunks(T::CAP / 16).enumerate() {
            tree.children[index] = T::from_words(part);
            tree.summary.put_bit(index, tree.children[index].any());
        }
        tree
    }

    fn copy_words(&self, words: &mut [u16]) {
        for (child, part) in self.children.iter().zip(words.chunks_mut(T::CAP / 16)) {
            child.copy_words(part);
        }
    }
}

fn to_words<A: LeafWords>(tree: &A) -> Vec<u16> {
    let mut words = vec![0; A::CAP / 16];
    tree.copy_words(&mut words);
    words
}
