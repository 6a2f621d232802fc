use kani::proof;

static mut CALLS: u32 = 0;

struct Armed;

impl Drop for Armed {
    fn drop(&mut self) {
        panic!("dropped");
    }
}

#[proof]
#[kani::should_panic]
fn panics_once() {
    assert!(kani::any::<u64>().rotate_left(7) != 0x0123_4567_89ab_cdef);
}

#[kani::should_panic]
#[kani::proof]
fn never_panics() {
    assert!(kani::any::<u8>() as u32 <= 255);
}

#[kani::proof]
#[kani::should_panic]
fn a_panic_does_not_excuse_undefined_behaviour() {
    let index: usize = kani::any_where(|index| *index < 3);
    assert!(index != 0);
    unsafe { [1u8, 2].as_ptr().add(index).read() };
}

#[kani::proof]
#[kani::unwind(400)]
#[kani::solver(cadical)]
fn follows_a_long_loop() {
    let (end, mut count) = (kani::any_where(|end: &u16| *end <= 320), 0);
    while count < end {
        count += 1;
    }
    assert_eq!(count, end);
}

#[kani::proof]
#[kani::unwind(2)]
fn a_low_bound_hides_nothing() {
    let (end, mut count) = (kani::any_where(|end: &u8| *end < 10), 0);
    while count < end {
        count += 1;
    }
    assert!(count < 9);
}

#[kani::proof]
fn an_endless_loop_is_not_proved() {
    let mut count = 0u64;
    while kani::any() {
        count = count.wrapping_add(1);
    }
    assert!(count != 1 << 40);
}

#[kani::proof]
fn reports_covers() {
    let value: u8 = kani::any_where(|value| *value < 10);
    kani::cover!(value == 9);
    kani::cover!(value == 10);
    if value > 20 {
        kani::cover!();
    }
}

#[kani::proof]
fn assumes_too_much() {
    let value: u8 = kani::any();
    kani::assume(value > 5);
    kani::assume(value < 3);
    kani::assume(value != 4);
    assert!(false);
}

#[kani::proof]
fn a_later_assumption_excuses_nothing() {
    let value: u32 = kani::any();
    assert!(value != 77_777);
    kani::assume(value < 10);
}

#[kani::proof]
fn an_excluded_run_drops_nothing() {
    let armed = Armed;
    kani::assume(kani::any());
    std::mem::forget(armed);
}

#[kani::proof]
fn statics_start_afresh() {
    println!("{}", kani::any::<u8>());
    unsafe {
        CALLS += 1;
        assert!(CALLS == 1);
    }
}

#[kani::proof]
fn statics_change() {
    unsafe {
        CALLS += kani::any::<u8>() as u32;
        assert!(CALLS != 200);
    }
}

macro_rules! doubles {
    ($($name:ident $kind:ty;)*) => {$(
        #[kani::proof]
        fn $name() {
            let _: $kind = kani::any::<u8>() as $kind * 2;
        }
    )*};
}

doubles!(doubles_u8 u8; doubles_u16 u16;);
