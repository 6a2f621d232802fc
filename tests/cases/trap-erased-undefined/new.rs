pub fn after_scope(a: u8) -> u8 {
    let p;
    {
        let b = a;
        p = &raw const b;
    }
    unsafe { *p }
}

pub fn reference_after_scope(a: u8) -> u8 {
    let r: &u8;
    {
        let b = a;
        r = unsafe { &*(&b as *const u8) };
    }
    *r
}

pub fn unused_after_scope(a: u8) -> u8 {
    let p;
    {
        let b = a;
        p = &raw const b;
    }
    let _unused = unsafe { *p };
    a
}

pub fn unused_too_wide(a: u8) -> u8 {
    let _unused = unsafe { *(&raw const a as *const [u8; 2]) };
    a
}

pub fn unused_uninitialised(a: u8) -> u8 {
    let b = std::mem::MaybeUninit::<u8>::uninit();
    let _unused = unsafe { *(&raw const b as *const u8) };
    a
}

pub fn unused_index(a: u8) -> u8 {
    let _unused = unsafe { *[a; 4].get_unchecked(a as usize) };
    a
}

pub fn garbage(a: u8) -> u8 {
    let mut b = std::mem::MaybeUninit::uninit();
    if a > 9 {
        b.write(a);
    }
    unsafe { b.assume_init() }
}

pub fn sound(a: u8) -> u8 {
    let b = [0, a];
    unsafe { *b.as_ptr().add(1) }
}

pub fn plainly_different(a: u8) -> u8 {
    let b = [0, a];
    unsafe { *b.as_ptr() }
}
