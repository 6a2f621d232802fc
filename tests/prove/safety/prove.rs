pub fn checked_read(table: &[u8; 8], index: usize) -> u8 {
    assert!(index < 8, "the index is out of range");
    unsafe { *table.as_ptr().add(index) }
}

pub fn guard_is_too_weak(table: &[u8; 8], index: usize) -> u8 {
    assert!(index <= 8);
    unsafe { *table.as_ptr().add(index) }
}

/// # Panics
/// If the divisor is 0.
pub fn documented(dividend: u32, divisor: u32) -> u32 {
    dividend / divisor
}

pub fn undocumented(dividend: u32, divisor: u32) -> u32 {
    dividend / divisor
}

pub fn digit(letter: u8) -> u8 {
    match letter {
        b'0'..=b'9' => letter - b'0',
        _ => panic!("not a digit"),
    }
}

pub fn wrong_assertion(low: u32, high: u32) -> u32 {
    assert!(low <= high);
    let middle = low / 2 + high / 2;
    assert!(middle >= low);
    middle
}

pub fn breaks_its_callees_guard(table: &[u8; 8], index: u8) -> u8 {
    checked_read(table, index as usize % 9)
}

pub const fn constant(value: u8) -> u8 {
    assert!(value > 0);
    value - 1
}

pub mod inner {
    pub struct Digit(pub u8);

    impl Digit {
        pub fn new(value: u8) -> Digit {
            assert!(value < 10);
            Digit(value)
        }
    }
}

pub struct Column(pub inner::Digit);

impl Column {
    pub fn new(value: u8) -> Column {
        Column(inner::Digit::new(value))
    }
}

const _: () = {
    impl Column {
        pub fn inside_a_constant(value: u8) -> u8 {
            assert!(value > 0);
            value - 1
        }
    }
};
