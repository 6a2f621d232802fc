mod inner;

pub fn area(width: u8, height: u8) -> u16 {
    u16::from(height) * u16::from(width)
}
