verus! {
struct Base(u8);

impl Base {
    fn add(&self, x: u8) -> u8 requires x < 10 { x }
}
}
