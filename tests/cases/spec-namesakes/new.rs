pub mod narrow {
    pub struct Table;

    impl Table {
        pub fn slot(index: u8) -> u8 {
            index % 10
        }
    }
}

pub mod wide {
    pub struct Table;

    impl Table {
        pub fn slot(index: u8) -> u8 {
            index % 10
        }
    }
}

pub struct Slot(pub u16);

impl From<u8> for Slot {
    fn from(index: u8) -> Slot {
        Slot(u16::from(index % 10))
    }
}

impl From<u16> for Slot {
    fn from(index: u16) -> Slot {
        Slot(index % 10)
    }
}

pub struct Row<T>(pub T);

impl Row<u8> {
    pub fn slot(index: u8) -> u8 {
        index % 10
    }
}

impl Row<u16> {
    pub fn slot(index: u8) -> u8 {
        index % 10
    }
}
