#[repr(align(16))]
struct Aligned([u8; 48]);

fn at<T>(a: &Aligned, offset: u8) -> *const T {
    a.0.as_ptr().wrapping_add(offset.into()).cast()
}

pub fn read_block(a: [u8; 48], i: u8) -> [u128; 2] {
    unsafe { at::<[u128; 2]>(&Aligned(a), i % 16).read_unaligned() }
}

pub fn read_aligned(a: [u8; 48], i: u8) -> [u128; 2] {
    unsafe { at::<[u128; 2]>(&Aligned(a), i & 16).read_unaligned() }
}

pub fn copy(a: [u8; 48]) -> u8 {
    a[0]
}

pub fn fill(x: u8) -> u8 {
    x
}

pub fn cell(a: [u8; 48]) -> u8 {
    1
}

pub fn slice(a: [u8; 48]) -> usize {
    2
}

pub fn optional_freed(x: u32) -> bool {
    true
}

pub fn optional(x: u32) -> bool {
    x > 7
}
