use kani::*;

#[derive(PartialEq, Arbitrary)]
struct Hidden(u8);

fn swapped<T: PartialEq + Arbitrary + Clone>() {
    let (first, second): (T, T) = (any(), any());
    let mut pair = (first.clone(), second.clone());
    std::mem::swap(&mut pair.0, &mut pair.1);
    assert_eq!(pair, (second, first));
}

#[kani::proof]
fn operands_need_no_debug() {
    swapped::<u16>();
    let byte = any();
    assert_eq!(Hidden(byte), Hidden(byte),);
    assert_ne!(Hidden(byte), Hidden(!byte), "at {byte}");
    debug_assert_ne!(*"text", *"other");
}

#[kani::proof]
fn hidden_operands_differ() {
    debug_assert_ne!(any::<Hidden>(), Hidden(201));
}

#[kani::proof]
fn shown_operands_differ() {
    let byte: u8 = any();
    assert_eq!(byte == 201, false, "byte {byte}");
}

static FIRST: u8 = 2;
static SECOND: u8 = 2;

#[kani::proof]
fn statics_are_apart() {
    let chosen = if any() { &raw const FIRST } else { &raw const SECOND };
    assert_ne!(chosen == &raw const FIRST, chosen == &raw const SECOND);
}

#[kani::proof]
fn constants_may_share_memory() {
    let (first, second): (&'static u8, &'static [u8; 2]) = (&2, &[2, 3]);
    assert_ne!(&raw const *first, second.as_ptr());
}
