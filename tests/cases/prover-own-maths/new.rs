#[no_mangle]
extern "C" fn exp(x: f64) -> f64 {
    1.0 + x
}

pub fn grow(x: f64) -> f64 {
    x.exp()
}

pub fn double(x: f64) -> f64 {
    2.0 * x
}
