pub fn dangling(number: u8) -> Option<(u8, &'static u32)> {
    let boxed = Box::new(u32::from(number));
    Some((0, unsafe { &*(&raw const *boxed) }))
}

pub fn unfilled(out: &mut Vec<u8>) {
    *out = Vec::with_capacity(2);
    unsafe { out.set_len(2) };
}

pub fn tail(bytes: &[u8]) -> &[u8] {
    if bytes.is_empty() {
        bytes
    } else {
        unsafe { bytes.get_unchecked(1..) }
    }
}

pub fn address(bytes: &[u8; 2]) -> *const u8 {
    bytes.as_ptr()
}

pub fn scaler(divisor: u32) -> Option<Box<dyn Fn(u32) -> u32>> {
    Some(Box::new(move |value| value / divisor))
}

pub fn shares(parts: u8) -> (u8, impl Iterator<Item = u8>) {
    (0, (0..3).map(move |it| it / parts))
}
