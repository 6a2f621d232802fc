pub fn order(a: [u8; 4], b: [u8; 4]) -> i32 {
    a.cmp(&b) as i32
}

pub fn sign(a: [u8; 4], b: [u8; 4]) -> i32 {
    a.cmp(&b) as i32
}
