#![feature(core_intrinsics)]

#[kani::proof]
fn an_unused_quotient_overflows() {
    let _ = unsafe { std::intrinsics::exact_div(i64::MIN, -1) };
}

#[kani::proof]
fn divides_exactly() {
    let half: u8 = kani::any_where(|half| *half < 128);
    assert_eq!(unsafe { std::intrinsics::exact_div(half * 2, 2) }, half);
}

#[kani::proof]
fn constants_divide_inexactly() {
    assert_eq!(unsafe { std::intrinsics::exact_div(9, 4) }, 2);
}

#[kani::proof]
fn constants_overflow() {
    use std::intrinsics::unchecked_add;
    let _ = unsafe { unchecked_add(1 << 7, std::mem::size_of::<Result<u8, u8>>() as u8 * 64) };
}
