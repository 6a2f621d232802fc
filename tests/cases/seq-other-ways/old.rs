pub struct Aliased(u8);

impl Aliased {
    pub fn verieasy_new() -> Self {
        Aliased(0)
    }

    pub fn verieasy_get(&self) {}

    pub fn get(&self) -> u8 {
        self.0
    }

    pub fn slot(&mut self) -> Slot<'_> {
        &mut self.0
    }
}

pub type Slot<'a> = &'a mut u8;

pub struct Poked(u8);

impl Poked {
    pub fn verieasy_new() -> Self {
        Poked(0)
    }

    pub fn verieasy_get(&self) {}

    pub fn get(&self) -> u8 {
        self.0
    }
}

pub fn poke(value: u8, poked: &mut Poked) {
    poked.0 = value;
}

pub struct Constant(u8);

impl Constant {
    pub fn verieasy_new() -> Self {
        Constant(0)
    }

    pub fn verieasy_get(&self) {}

    pub const BIG: Constant = Constant(200);
}

pub fn read(constant: &Constant) -> u8 {
    constant.0
}

pub struct Boxed(u8);

impl Boxed {
    pub fn verieasy_new() -> Self {
        Boxed(0)
    }

    pub fn clear(&mut self) {
        self.0 = 0;
    }

    pub fn verieasy_get(&self) {}

    pub fn get(&self) -> u8 {
        self.0
    }
}

pub fn boxed(value: u8) -> Box<Boxed> {
    Box::new(Boxed(value))
}
