pub fn growth(n: i32) -> f64 {
    if n == 50 {
        1.1f64.powi(50)
    } else {
        1.1f64.powi(n)
    }
}

pub fn root(x: f64, y: f64) -> f64 {
    if y.to_bits() == 0.5f64.to_bits() {
        x.powf(0.5)
    } else {
        x.powf(y)
    }
}

pub fn zeros(x: f64, y: f64) -> f64 {
    if x.to_bits() == 1 << 63 && y.to_bits() == 0 {
        (-0.0f64).max(0.0)
    } else {
        x.max(y)
    }
}

pub fn alike(x: f64) -> f64 {
    let cube = x.powi(3);
    cube.max(0.0)
}
