pub fn after_scope(a: u8) -> u8 {
    a
}

pub fn reference_after_scope(a: u8) -> u8 {
    a
}

pub fn unused_after_scope(a: u8) -> u8 {
    a
}

pub fn unused_too_wide(a: u8) -> u8 {
    a
}

pub fn unused_uninitialised(a: u8) -> u8 {
    a
}

pub fn unused_index(a: u8) -> u8 {
    a
}

pub fn garbage(a: u8) -> u8 {
    a
}

pub fn sound(a: u8) -> u8 {
    a
}

pub fn plainly_different(a: u8) -> u8 {
    a
}
