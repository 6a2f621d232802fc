//! With `new.rs` and `spec.rs`, one function for each verdict.

pub fn proved(x: u8) -> u8 {
    x / 2
}

pub fn bounded(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum ^ byte)
}

pub fn tested(x: f64) -> f64 {
    x.abs().sin()
}

pub fn different(x: u8) -> bool {
    x > 77
}

pub fn undefined(x: u8) -> u8 {
    x.wrapping_add(1)
}

pub fn vacuous(x: u8) -> u8 {
    x
}

pub fn unknown(path: &str) -> bool {
    std::fs::metadata(path).is_ok()
}
