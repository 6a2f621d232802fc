#![feature(core_intrinsics)]

#[kani::proof]
fn rounds_to_a_neighbour() {
    let x: f32 = kani::any_where(|x: &f32| x.is_finite());
    assert!(x.floor() <= x && x <= x.ceil());
    assert!((x - x.round()).abs() <= 0.5);
}

#[kani::proof]
fn a_square_is_not_negative() {
    let x: f64 = kani::any_where(|x: &f64| !x.is_nan());
    assert!(x * x >= 0.0);
}

#[kani::proof]
fn one_sum_is_hit() {
    let x: f64 = kani::any();
    assert!(x + 0.25 != 1234.5);
}

#[kani::proof]
fn no_root_is_negative() {
    let x: f32 = kani::any();
    kani::assume(x.sqrt() < 0.0);
}

#[kani::proof]
fn library_functions_have_ranges() {
    let x: f32 = kani::any_where(|x: &f32| x.is_finite());
    assert!(x.sin().abs() <= 1.0 && x.exp() >= 0.0 && x.powi(4) >= 0.0);
    assert!((2f64.ln() - 0.693147).abs() < 1e-6 && 0f64.cos() == 1.0);
}

#[kani::proof]
fn an_odd_power_is_negative() {
    let x: f32 = kani::any_where(|x: &f32| x.is_finite());
    assert!(x.powi(3) >= 0.0);
}

#[kani::proof]
fn their_last_bits_are_not_known() {
    assert!(8f64.log2() == 3.0);
}

#[kani::proof]
fn converts_what_is_in_range() {
    let x: f32 = kani::any();
    let fits = kani::float::float_to_int_in_range::<f32, i8>(x);
    assert_eq!(fits, -129.0 < x && x < 128.0);
    if fits {
        assert_eq!(unsafe { x.to_int_unchecked::<i8>() }, x as i8);
    }
}

#[kani::proof]
fn a_fast_sum_overflows() {
    let x: f32 = kani::any_where(|x: &f32| x.is_finite());
    let _ = unsafe { std::intrinsics::fadd_fast(x, x) };
}

#[kani::proof]
fn a_fast_sum_stays_finite() {
    let x: f32 = kani::any_where(|x: &f32| x.abs() < 1e30);
    let _ = unsafe { std::intrinsics::fadd_fast(x, x) };
}
