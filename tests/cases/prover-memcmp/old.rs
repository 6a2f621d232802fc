unsafe extern "C" {
    fn memcmp(a: *const u8, b: *const u8, count: usize) -> i32;
}

fn compare(a: &[u8; 4], b: &[u8; 4]) -> i32 {
    unsafe { memcmp(a.as_ptr(), b.as_ptr(), std::hint::black_box(4)) }
}

pub fn order(a: [u8; 4], b: [u8; 4]) -> i32 {
    compare(&a, &b)
}

pub fn sign(a: [u8; 4], b: [u8; 4]) -> i32 {
    compare(&a, &b).signum()
}
