verus! {
mod narrow {
    pub trait Pick {
        fn pick(index: u8) -> u8 requires index < 10;
    }

    pub trait Wrap {
        fn wrap(index: u8) -> u8;
    }
}

struct Slot;

impl narrow::Wrap for Slot {
    fn wrap(index: u8) -> u8 requires index < 10 { index }
}
}
