//! Objects and their bytes. A copy of a memory shares everything until it is written to.

use crate::array::{Array, Layer};
use crate::word::Word;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use veq_ir::SymbolId;
use veq_terms::Term;

/// The bytes in a chunk, which is what a write copies.
pub const CHUNK: usize = 64;
/// The objects in a page of the heap.
const PAGE: usize = 32;

/// Everything that one path can change.
#[derive(Clone, Default)]
pub struct Memory {
    pub stack: Vec<Object>,
    pub heap: Heap,
    /// The mutable statics that have been used, where a run is known to start from their first values.
    pub statics: BTreeMap<SymbolId, Object>,
}

/// Objects in the order of their allocation. No place is used twice.
#[derive(Clone, Default)]
pub struct Heap {
    pages: Vec<Rc<Vec<Object>>>,
}

#[derive(Clone)]
pub struct Object {
    pub size: Term,
    /// Whether it may be accessed.
    pub live: Term,
    /// For a stack object, the call that owns it.
    pub serial: u32,
    /// What the bytes hold that were never written.
    pub blank: Word,
    /// If there is one, it holds the contents, and the object has no bytes of its own.
    pub array: Option<Array>,
    first: Option<Chunk>,
    rest: Option<Rc<Vec<Option<Chunk>>>>,
}

/// One byte of a stored word. Each byte names the whole word, so no write has to split another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Byte {
    pub word: Word,
    pub index: u8,
    pub size: u8,
}

/// Up to [`CHUNK`] bytes; the rest are blank.
#[derive(Clone)]
struct Chunk(Rc<[Byte]>);

thread_local! {
    static CHUNK_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// The memory that this thread's objects hold.
pub fn held_bytes() -> usize {
    CHUNK_BYTES.get()
}

impl Byte {
    /// A word that is one byte wide.
    #[inline]
    pub fn single(word: Word) -> Byte {
        Byte {
            word,
            index: 0,
            size: 1,
        }
    }

    /// The bytes of a word that is `size` bytes wide.
    #[inline]
    pub fn of(word: Word, size: usize) -> impl Iterator<Item = Byte> {
        (0..size as u8).map(move |index| Byte {
            word,
            index,
            size: size as u8,
        })
    }

    /// The word that some bytes hold, if they are all of it.
    #[inline]
    pub fn whole(bytes: &[Byte]) -> Option<Word> {
        let first = bytes.first()?;
        let mut index = 0;
        while index < bytes.len() {
            let byte = &bytes[index];
            if byte.index as usize != index || byte.word != first.word {
                return None;
            }
            index += 1;
        }
        (first.size as usize == bytes.len()).then_some(first.word)
    }
}

impl Object {
    #[inline]
    pub fn new(size: Term, blank: Word) -> Object {
        Object {
            size,
            live: Term::TRUE,
            serial: 0,
            blank,
            array: None,
            first: None,
            rest: None,
        }
    }

    /// Makes every byte blank.
    #[inline]
    pub fn clear(&mut self) {
        (self.array, self.first, self.rest) = (None, None, None);
    }

    pub fn contents(&self) -> Array {
        (self.array.clone()).unwrap_or_else(|| Array::new(Layer::Bytes(self.clone())))
    }

    pub fn set_array(&mut self, array: Array) {
        (self.array, self.first, self.rest) = (Some(array), None, None);
    }

    /// Every byte from here on is blank.
    pub fn extent(&self) -> usize {
        match (&self.first, &self.rest) {
            (_, Some(rest)) => (rest.len() + 1) * CHUNK,
            (first, None) => first.as_ref().map_or(0, |chunk| chunk.0.len()),
        }
    }

    /// Some bytes, if they lie together.
    #[inline]
    pub fn slice(&self, offset: usize, count: usize) -> Option<&[Byte]> {
        self.chunk(offset / CHUNK)?
            .0
            .get(offset % CHUNK..offset % CHUNK + count)
    }

    pub fn read(&self, mut offset: usize, count: usize, bytes: &mut Vec<Byte>) {
        let end = offset + count;
        while offset < end {
            let (start, count) = (offset % CHUNK, (end - offset).min(CHUNK - offset % CHUNK));
            let held = self
                .chunk(offset / CHUNK)
                .and_then(|chunk| chunk.0.get(start..))
                .unwrap_or(&[]);
            let length = bytes.len() + count;
            bytes.extend_from_slice(&held[..held.len().min(count)]);
            bytes.resize(length, Byte::single(self.blank));
            offset += count;
        }
    }

    /// `size` is that of the object, or any guess at it.
    pub fn write(&mut self, mut offset: usize, mut bytes: &[Byte], size: usize) {
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min(CHUNK - offset % CHUNK));
            self.slice_mut(offset, now.len(), size).copy_from_slice(now);
            (offset, bytes) = (offset + now.len(), later);
        }
    }

    /// As [`Object::write`], for the `count` bytes of one word.
    #[inline]
    pub fn write_word(&mut self, offset: usize, word: Word, count: usize, size: usize) {
        if offset % CHUNK + count > CHUNK {
            return self.write(offset, &Byte::of(word, count).collect::<Vec<_>>(), size);
        }
        let (bytes, mut index) = (self.slice_mut(offset, count, size), 0);
        while index < count {
            bytes[index] = Byte {
                word,
                index: index as u8,
                size: count as u8,
            };
            index += 1;
        }
    }

    /// Whether the two are one object, with no write to either since it was copied.
    #[inline]
    pub fn is_same(&self, other: &Object) -> bool {
        let array = |object: &Object| object.array.as_ref().map(Array::identity);
        let rest = |object: &Object| object.rest.as_ref().map(Rc::as_ptr);
        (self.size, self.live, self.blank) == (other.size, other.live, other.blank)
            && Chunk::is_same(self.first.as_ref(), other.first.as_ref())
            && rest(self) == rest(other)
            && array(self) == array(other)
    }

    /// The stretches, as (offset, count), outside which two objects share their bytes.
    pub fn unshared(&self, other: &Object) -> Vec<(usize, usize)> {
        let mut stretches: Vec<(usize, usize)> = Vec::new();
        for index in 0..self.extent().max(other.extent()).div_ceil(CHUNK) {
            let chunks = [self.chunk(index), other.chunk(index)];
            if Chunk::is_same(chunks[0], chunks[1]) {
                continue;
            }
            let count = chunks
                .iter()
                .flatten()
                .map(|chunk| chunk.0.len())
                .max()
                .unwrap_or(0);
            match stretches.last_mut() {
                Some((offset, length)) if *offset + *length == index * CHUNK => *length += count,
                _ => stretches.push((index * CHUNK, count)),
            }
        }
        stretches
    }

    #[inline]
    fn chunk(&self, index: usize) -> Option<&Chunk> {
        match index {
            0 => self.first.as_ref(),
            _ => self.rest.as_ref()?.get(index - 1)?.as_ref(),
        }
    }

    #[inline]
    fn slice_mut(&mut self, offset: usize, count: usize, size: usize) -> &mut [Byte] {
        let (blank, index, start) = (Byte::single(self.blank), offset / CHUNK, offset % CHUNK);
        let slot = match index {
            0 => &mut self.first,
            _ => {
                let rest = Rc::make_mut(self.rest.get_or_insert_default());
                if rest.len() < index {
                    rest.resize(index, None);
                }
                &mut rest[index - 1]
            }
        };
        if !slot
            .as_ref()
            .is_some_and(|chunk| chunk.0.len() >= start + count && Rc::strong_count(&chunk.0) == 1)
        {
            let held = slot.as_ref().map_or(&[][..], |chunk| &chunk.0);
            let length = size
                .saturating_sub(index * CHUNK)
                .clamp(start + count, CHUNK)
                .max(held.len());
            *slot = Some(Chunk::new(held, length, blank));
        }
        let bytes = slot.as_mut().and_then(|chunk| Rc::get_mut(&mut chunk.0));
        &mut bytes.expect("the chunk has one owner")[start..start + count]
    }
}

impl Chunk {
    fn new(held: &[Byte], length: usize, blank: Byte) -> Chunk {
        CHUNK_BYTES.set(CHUNK_BYTES.get() + length * size_of::<Byte>());
        Chunk(match held.len() == length {
            true => held.into(),
            false => (0..length)
                .map(|index| *held.get(index).unwrap_or(&blank))
                .collect(),
        })
    }

    #[inline]
    fn is_same(a: Option<&Chunk>, b: Option<&Chunk>) -> bool {
        a.map(|chunk| chunk.0.as_ptr()) == b.map(|chunk| chunk.0.as_ptr())
    }
}

impl Drop for Chunk {
    #[inline]
    fn drop(&mut self) {
        if Rc::strong_count(&self.0) == 1 {
            CHUNK_BYTES.set(CHUNK_BYTES.get() - size_of_val(&*self.0));
        }
    }
}

impl Heap {
    pub(crate) fn len(&self) -> usize {
        self.pages
            .last()
            .map_or(0, |last| (self.pages.len() - 1) * PAGE + last.len())
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&Object> {
        self.pages.get(index / PAGE)?.get(index % PAGE)
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut Object> {
        Rc::make_mut(self.pages.get_mut(index / PAGE)?).get_mut(index % PAGE)
    }

    pub fn push(&mut self, object: Object) {
        match self.pages.last_mut() {
            Some(last) if last.len() < PAGE => Rc::make_mut(last).push(object),
            _ => self.pages.push(Rc::new(vec![object])),
        }
    }

    /// The places, in order, at which two heaps may differ.
    pub fn unshared(&self, other: &Heap) -> Vec<usize> {
        let page = |heap: &Heap, index: usize| heap.pages.get(index).map(Rc::as_ptr);
        let end = self.len().max(other.len());
        (0..end.div_ceil(PAGE))
            .filter(|&index| page(self, index) != page(other, index))
            .flat_map(|index| index * PAGE..end.min((index + 1) * PAGE))
            .filter(|&index| {
                !self
                    .get(index)
                    .zip(other.get(index))
                    .is_some_and(|(a, b)| a.is_same(b))
            })
            .collect()
    }
}
