pub fn growth(n: i32) -> f64 {
    1.1f64.powi(n)
}

pub fn root(x: f64, y: f64) -> f64 {
    x.powf(y)
}

pub fn zeros(x: f64, y: f64) -> f64 {
    x.max(y)
}

pub fn alike(x: f64) -> f64 {
    x.powi(3).max(0.0)
}
