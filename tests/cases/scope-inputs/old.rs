use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

pub fn at_end(rest: &str, text: &str) -> bool {
    rest.is_empty() && !text.is_empty() && rest.as_ptr() == text.as_bytes().as_ptr_range().end
}

pub struct Pair<'a> {
    pub left: &'a u32,
    pub right: &'a u32,
}

impl Pair<'_> {
    pub fn is_one(&self) -> bool {
        self.left as *const u32 == self.right
    }
}

pub fn has_twins(names: &[Arc<String>]) -> bool {
    names.windows(2).any(|two| Arc::ptr_eq(&two[0], &two[1]))
}

pub fn reclaim(all: Vec<Arc<u8>>) -> Vec<u8> {
    all.into_iter().filter_map(Arc::into_inner).collect()
}

pub fn edit(mut shared: Rc<u8>) -> bool {
    Rc::get_mut(&mut shared).is_some()
}

pub fn read(shared: Option<Rc<u8>>) -> u8 {
    shared.map_or(0, |it| *it)
}

pub fn bump(counter: Option<Rc<Cell<u8>>>) {
    if let Some(counter) = counter {
        counter.set(1);
    }
}

pub fn transfer(from: Rc<RefCell<u8>>, to: Rc<RefCell<u8>>) {
    let moved = from.replace(0);
    to.replace(moved);
}

pub fn fill(out: Option<&mut u8>) {
    if let Some(out) = out {
        *out = 1;
    }
}

pub fn is_full(text: &(u8, String)) -> bool {
    text.1.capacity() == text.1.len()
}

pub fn fits(bytes: &Vec<u8>) -> bool {
    bytes.capacity() >= bytes.len()
}

pub fn append(bytes: &mut Vec<u8>, byte: u8) {
    bytes.push(byte);
}

pub fn freeze(text: String) -> Box<str> {
    text.into_boxed_str()
}

pub fn newest(queue: Option<VecDeque<u16>>) -> Option<u16> {
    queue?.back().copied()
}

pub fn is_spent(letters: &RangeInclusive<char>) -> bool {
    letters.is_empty()
}

pub fn holds(range: RangeInclusive<u8>, number: u8) -> bool {
    range.contains(&number)
}
