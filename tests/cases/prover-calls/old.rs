pub fn float(x: u32) -> u32 {
    x ^ 1 << 31
}

pub fn narrow(x: u32) -> u32 {
    !x
}

pub fn chosen(x: u32) -> u32 {
    x ^ 1 << 31
}

pub fn unwinds(x: u8) -> u8 {
    assert!(x != 7);
    x
}

pub fn may_unwind(x: u8) -> u8 {
    assert!(x != 7);
    x
}

pub fn null(x: u8) -> u8 {
    x
}

pub fn one_address() -> bool {
    true
}
