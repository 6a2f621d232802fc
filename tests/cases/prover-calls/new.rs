use std::mem::transmute;

fn negate(x: f32) -> f32 {
    -x
}

#[inline(always)]
fn invert(x: u8) -> u8 {
    !x
}

extern "C-unwind" fn checked(x: u8) -> u8 {
    assert!(x != 7);
    x
}

mod a {
    #[inline(never)]
    pub(crate) fn address() -> usize {
        super::invert as fn(u8) -> u8 as usize
    }
}

mod b {
    #[inline(never)]
    pub(crate) fn address() -> usize {
        super::invert as fn(u8) -> u8 as usize
    }
}

pub fn float(x: u32) -> u32 {
    let f: fn(u32) -> u32 = unsafe { transmute(negate as fn(f32) -> f32) };
    f(x)
}

pub fn narrow(x: u32) -> u32 {
    let f: fn(u32) -> u32 = unsafe { transmute(invert as fn(u8) -> u8) };
    f(x)
}

pub fn chosen(x: u32) -> u32 {
    let both: [fn(f32) -> f32; 2] = [negate, |x| -x];
    let f: fn(u32) -> u32 = unsafe { transmute(both[x as usize % 2]) };
    f(x)
}

pub fn unwinds(x: u8) -> u8 {
    let f: extern "C" fn(u8) -> u8 =
        unsafe { transmute(checked as extern "C-unwind" fn(u8) -> u8) };
    f(x)
}

pub fn may_unwind(x: u8) -> u8 {
    std::hint::black_box(checked as extern "C-unwind" fn(u8) -> u8)(x)
}

pub fn null(x: u8) -> u8 {
    let f: fn() -> std::ptr::NonNull<u8> =
        unsafe { transmute(std::ptr::null::<u8> as fn() -> *const u8) };
    let _pointer = f();
    x
}

pub fn one_address() -> bool {
    a::address() == b::address()
}
