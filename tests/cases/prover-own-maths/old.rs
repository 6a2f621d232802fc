pub fn grow(x: f64) -> f64 {
    x.exp()
}

pub fn double(x: f64) -> f64 {
    x * 2.0
}
