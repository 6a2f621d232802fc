pub struct Vault {
    is_armed: bool,
    code: u8,
}

impl Vault {
    pub fn new(code: u8) -> Self {
        Vault { is_armed: false, code }
    }

    pub fn arm(&mut self, _key: &std::fs::File) {
        self.is_armed = true;
    }

    pub fn open(&self) -> u8 {
        if self.is_armed {
            return self.code / 3;
        }
        0
    }

    pub fn peek(&self) -> u8 {
        self.code & 1
    }
}
