pub fn spin(go: bool) -> u64 {
    let mut x = 1u64;
    for _ in 0..u64::MAX {
        x = std::hint::black_box(x.wrapping_mul(3));
    }
    u64::from(go) ^ x
}
