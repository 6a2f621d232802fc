pub fn divide(a: u128, b: u128) -> u128 {
    a / b
}
