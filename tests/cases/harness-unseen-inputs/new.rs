use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

static ZERO: u8 = 0;

pub fn shortcut(a: &f32, b: &f32) -> bool {
    std::ptr::eq(a, b) || a == b
}

pub fn is_default(a: &u8) -> bool {
    std::ptr::eq(a, &ZERO)
}

pub fn is_fresh(a: &u8) -> bool {
    !std::ptr::eq(a, &*Box::new(*a))
}

pub fn by_address(a: &u64, b: u32) -> usize {
    if b.wrapping_mul(77) == 0x1234_5678 { 8 % (a as *const u64 as usize) } else { 0 }
}

pub fn take(a: Rc<u8>) -> u8 {
    Rc::try_unwrap(a).unwrap()
}

pub fn take_own(a: u8) -> u8 {
    Rc::try_unwrap(Rc::new(a)).unwrap()
}

pub fn room(a: Vec<u8>) -> usize {
    a.capacity()
}

pub fn front(a: &VecDeque<u8>) -> usize {
    a.as_slices().0.len()
}

pub fn is_free(a: &RefCell<u8>) -> bool {
    a.try_borrow_mut().is_ok()
}

pub fn read(a: &RefCell<u8>) -> u8 {
    *a.borrow_mut()
}

pub fn read_own(a: RefCell<u8>) -> u8 {
    a.into_inner() | 0
}

pub struct Gauge {
    level: u32,
}

impl Gauge {
    pub fn verieasy_new(level: u16) -> Gauge {
        Gauge { level: level.into() }
    }

    pub fn verieasy_get(&self) -> u32 {
        self.level + 1
    }

    pub fn fill(&mut self, by: u32) -> u32 {
        if by.wrapping_mul(77) != 0x1234_5678 {
            return 0;
        }
        self.level = u32::MAX;
        2
    }
}

pub fn unclear(a: u32) -> bool {
    a.wrapping_mul(77) != 0x1234_5678
}

pub unsafe fn unchecked(a: u32) -> u32 {
    a >> 1
}
