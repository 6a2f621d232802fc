pub fn proved(x: u8) -> u8 {
    x >> 1
}

pub fn bounded(bytes: &[u8]) -> u8 {
    bytes.iter().rev().fold(0, |sum, byte| sum ^ byte)
}

pub fn tested(x: f64) -> f64 {
    x.copysign(1.0).sin() / x.abs().cos().mul_add(0.0, 1.0)
}

pub fn different(x: u8) -> bool {
    x >= 77
}

pub fn undefined(x: u8) -> u8 {
    let bytes = [x];
    let _past = unsafe { *bytes.as_ptr().add(usize::from(x == 9)) };
    x.wrapping_add(1)
}

pub fn vacuous(x: u8) -> u8 {
    !x
}

pub fn unknown(path: &str) -> bool {
    std::fs::read(path).is_ok()
}
