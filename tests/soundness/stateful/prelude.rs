// Not a module: the items that every program may use, for veq and in the native build alike.
// No `Drop` here may panic, as that aborts a program that is unwinding.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

static COUNT: AtomicU8 = AtomicU8::new(0);
static mut TOTAL: u8 = 0;
thread_local!(static DEPTH: Cell<u8> = const { Cell::new(0) });

unsafe extern "C" {
    fn outside(value: u8) -> u8;
    fn poke(target: *mut u8);
}

pub trait Port {
    fn call(&self, value: u8) -> u8;
    fn lend(&self, place: &mut u8);
    /// Never panics.
    fn note(&self, value: u8);
}

pub trait Source: Clone {
    fn draw(&mut self, value: u8) -> u8;
}

pub struct State {
    n: u8,
    m: u8,
    slot: Option<u8>,
    items: Vec<u8>,
    text: String,
    list: Option<Box<Node>>,
    kept: Option<Guard>,
}

#[derive(Debug, PartialEq)]
pub struct Node {
    value: u8,
    next: Option<Box<Node>>,
}

pub struct Guard(u8, &'static dyn Port);

impl Drop for Guard {
    fn drop(&mut self) {
        self.1.note(self.0);
    }
}

/// Shows what a panic has left behind a `&mut`.
pub struct Watch<'a>(&'a mut State, &'static dyn Port);

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.1.note(self.0.n ^ self.0.m ^ self.0.items.len() as u8);
    }
}
