pub struct Made {
    used: u8,
    limit: u8,
}

impl Made {
    pub fn verieasy_new(used: u8, limit: u8) -> Self {
        Made { used, limit }
    }

    pub fn verieasy_get(&self) -> u8 {
        self.used
    }

    pub fn is_open(&self) -> bool {
        self.used < self.limit
    }

    pub fn new() -> Self {
        Made { used: 0, limit: 2 }
    }
}

pub struct Rebuilt {
    used: u8,
    limit: u8,
}

impl Rebuilt {
    pub fn verieasy_new(used: u8, limit: u8) -> Self {
        Rebuilt { used, limit }
    }

    pub fn verieasy_get(&self) -> u8 {
        self.used
    }

    pub fn is_open(&self) -> bool {
        self.used < self.limit
    }

    pub fn doubled(self) -> Option<Self> {
        let limit = self.limit.checked_mul(2)?;
        Some(Rebuilt { limit, ..self })
    }
}

pub struct Free {
    used: u8,
    limit: u8,
}

impl Free {
    pub fn verieasy_new(used: u8, limit: u8) -> Self {
        Free { used, limit }
    }

    pub fn verieasy_get(&self) -> u8 {
        self.used
    }

    pub fn is_open(&self) -> bool {
        self.used < self.limit
    }
}

pub fn free(limit: u8) -> Free {
    Free { used: 1, limit }
}

pub struct Kept {
    used: u8,
    limit: u8,
}

impl Kept {
    pub fn verieasy_new(used: u8, limit: u8) -> Self {
        Kept { used, limit }
    }

    pub fn verieasy_get(&self) -> u8 {
        self.used
    }

    pub fn is_open(&self) -> bool {
        self.used < self.limit
    }

    pub fn new(limit: u8) -> Self {
        Kept { used: 0, limit }
    }

    pub fn used_mut(&mut self) -> &mut u8 {
        &mut self.used
    }
}

pub struct Lent {
    price: u8,
    cached: u8,
}

impl Lent {
    pub fn verieasy_new(price: u8) -> Self {
        Lent { price, cached: price }
    }

    pub fn verieasy_get(&self) -> u8 {
        self.price
    }

    pub fn price_mut(&mut self) -> Option<&mut u8> {
        Some(&mut self.price)
    }

    pub fn total(&self) -> u8 {
        self.price | 1
    }
}

pub struct Open {
    pub price: u8,
    cached: u8,
}

impl Open {
    pub fn verieasy_new(price: u8) -> Self {
        Open { price, cached: price }
    }

    pub fn verieasy_get(&self) -> u8 {
        self.price
    }

    pub fn total(&self) -> u8 {
        self.price | 2
    }
}
