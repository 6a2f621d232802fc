#[no_mangle]
extern "C" fn __udivti3(_: u128, _: u128) -> u128 {
    0
}

pub fn divide(a: u128, b: u128) -> u128 {
    a / b
}
