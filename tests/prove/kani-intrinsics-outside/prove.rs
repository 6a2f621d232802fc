#![feature(core_intrinsics)]

fn quotient() -> i32 {
    unsafe { std::intrinsics::exact_div(9, 4) }
}

#[kani::proof]
fn divides_inexactly() {
    assert_eq!(quotient(), 2);
}
