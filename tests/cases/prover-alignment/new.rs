#[repr(align(16))]
struct Aligned([u8; 48]);

fn at<T>(a: &Aligned, offset: u8) -> *const T {
    a.0.as_ptr().wrapping_add(offset.into()).cast()
}

use std::mem::transmute;

fn take(_: &std::cell::Cell<u32>) -> u8 {
    1
}

fn length(x: &[u32]) -> usize {
    x.len()
}

fn is_some(x: Option<&u32>) -> bool {
    x.is_some()
}

pub fn read_block(a: [u8; 48], i: u8) -> [u128; 2] {
    unsafe { at::<[u128; 2]>(&Aligned(a), i % 16).read() }
}

pub fn read_aligned(a: [u8; 48], i: u8) -> [u128; 2] {
    unsafe { at::<[u128; 2]>(&Aligned(a), i & 16).read() }
}

pub fn copy(a: [u8; 48]) -> u8 {
    let mut out = [0u32; 2];
    unsafe { std::ptr::copy(at(&Aligned(a), 1), out.as_mut_ptr(), 2) };
    a[0]
}

pub fn fill(x: u8) -> u8 {
    let mut a = [0u32; 4];
    unsafe { a.as_mut_ptr().byte_add(1).write_bytes(x, 2) };
    x
}

pub fn cell(a: [u8; 48]) -> u8 {
    take(unsafe { transmute(at::<u32>(&Aligned(a), 1)) })
}

pub fn slice(a: [u8; 48]) -> usize {
    length(unsafe { std::slice::from_raw_parts(at(&Aligned(a), 1), 2) })
}

pub fn optional_freed(x: u32) -> bool {
    let boxed = Box::new(x);
    let p = &raw const *boxed;
    drop(boxed);
    is_some(unsafe { transmute(p) })
}

pub fn optional(x: u32) -> bool {
    is_some(if x > 7 { Some(&x) } else { None })
}
