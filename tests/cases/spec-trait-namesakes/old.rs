pub mod narrow {
    pub trait Pick {
        fn pick(index: u8) -> u8;
    }

    pub trait Wrap {
        fn wrap(index: u8) -> u8;
    }
}

pub mod wide {
    pub trait Pick {
        fn pick(index: u8) -> u8;
    }

    pub trait Wrap {
        fn wrap(index: u8) -> u8;
    }
}

pub struct Slot;

impl narrow::Pick for Slot {
    fn pick(index: u8) -> u8 {
        index
    }
}

impl wide::Pick for Slot {
    fn pick(index: u8) -> u8 {
        index
    }
}

impl narrow::Wrap for Slot {
    fn wrap(index: u8) -> u8 {
        index
    }
}

impl wide::Wrap for Slot {
    fn wrap(index: u8) -> u8 {
        index
    }
}
