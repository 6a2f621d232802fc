#![feature(stmt_expr_attributes, proc_macro_hygiene)]

fn real() -> u8 {
    1
}

fn fake() -> u8 {
    2
}

#[kani::modifies(cell)]
#[kani::ensures(|_| true)]
fn clear(cell: &mut u8) {
    *cell = 0;
}

#[kani::requires(value > 0)]
const fn predecessor(value: u8) -> u8 {
    value.wrapping_sub(1)
}

#[kani::proof]
#[kani::stub(real, fake)]
fn stubs() {
    assert_eq!(real(), 1);
}

#[kani::proof_for_contract(clear)]
fn modifies() {
    clear(&mut kani::any());
}

#[kani::proof]
fn const_contract() {
    predecessor(kani::any());
}

#[kani::proof]
fn loop_invariant() {
    let mut left: u8 = kani::any();
    #[kani::loop_invariant(left > 200)]
    while left > 250 {
        left -= 1;
    }
}

#[kani::proof]
fn predicate() {
    assert!(!kani::mem::can_dereference(&1u8));
}

#[kani::proof]
fn plain() {
    #[kani::proof]
    fn nested() {
        assert!(false);
    }
    assert_eq!(fake(), 2);
}
