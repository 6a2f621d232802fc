pub struct Base(u8);

impl Base {
    pub fn verieasy_new() -> Self {
        unimplemented!()
    }

    pub fn verieasy_get(&self) -> u8 {
        self.0
    }

    pub fn add(&self, x: u8) -> u8 {
        self.0 + x
    }
}
