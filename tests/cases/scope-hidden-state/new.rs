use std::cell::RefCell;
use std::rc::Rc;

pub struct Fresh(pub u8);

impl Clone for Fresh {
    fn clone(&self) -> Self {
        Fresh(0)
    }
}

pub fn unwrapped(shared: Rc<Fresh>) -> u8 {
    shared.0
}

pub fn stays(mut items: Vec<u8>) -> bool {
    let start = items.as_ptr();
    items.shrink_to_fit();
    !start.is_null()
}

pub fn cell(value: u8) -> RefCell<u8> {
    let cell = RefCell::new(value);
    std::mem::forget(cell.borrow());
    cell
}

pub struct Shifted(u8);

impl Shifted {
    pub fn new(value: u8) -> Self {
        Shifted(value + 100)
    }

    pub fn is_large(&self) -> bool {
        true
    }
}
