verus! {
mod narrow {
    struct Table;

    impl Table {
        fn slot(index: u8) -> u8 requires index < 10 { index }
    }
}

struct Row<T>(T);

impl Row<u8> {
    fn slot(index: u8) -> u8 requires index < 10 { index }
}

struct Slot(u16);

impl From<u8> for Slot {
    fn from(index: u8) -> Slot requires index < 10 { Slot(index as u16) }
}
}
