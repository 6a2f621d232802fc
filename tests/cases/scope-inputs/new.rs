use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

pub fn at_end(rest: &str, text: &str) -> bool {
    false
}

pub struct Pair<'a> {
    pub left: &'a u32,
    pub right: &'a u32,
}

impl Pair<'_> {
    pub fn is_one(&self) -> bool {
        false
    }
}

pub fn has_twins(names: &[Arc<String>]) -> bool {
    false
}

pub fn reclaim(all: Vec<Arc<u8>>) -> Vec<u8> {
    all.into_iter().map(Arc::unwrap_or_clone).collect()
}

pub fn edit(mut shared: Rc<u8>) -> bool {
    Rc::strong_count(&shared) == 1
}

pub fn read(shared: Option<Rc<u8>>) -> u8 {
    match shared.clone() {
        Some(it) => *it,
        None => 0,
    }
}

pub fn bump(counter: Option<Rc<Cell<u8>>>) {
    if let Some(counter) = counter {
        counter.set(2);
    }
}

pub fn transfer(from: Rc<RefCell<u8>>, to: Rc<RefCell<u8>>) {
    let moved = from.replace_with(|old| *old);
    to.replace(moved);
    from.replace(0);
}

pub fn fill(out: Option<&mut u8>) {
    if let Some(out) = out {
        *out = 2;
    }
}

pub fn is_full(text: &(u8, String)) -> bool {
    true
}

pub fn fits(bytes: &Vec<u8>) -> bool {
    true
}

pub fn append(bytes: &mut Vec<u8>, byte: u8) {
    bytes.extend_from_slice(&[byte]);
}

pub fn freeze(text: String) -> Box<str> {
    unsafe { Box::from_raw(text.leak()) }
}

pub fn newest(queue: Option<VecDeque<u16>>) -> Option<u16> {
    queue?.as_slices().0.last().copied()
}

pub fn is_spent(letters: &RangeInclusive<char>) -> bool {
    letters.start() > letters.end()
}

pub fn holds(range: RangeInclusive<u8>, number: u8) -> bool {
    !range.is_empty() && *range.start() <= number && number <= *range.end()
}
