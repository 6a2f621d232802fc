#[kani::requires(divisor != 0)]
#[kani::ensures(|quotient| *quotient <= dividend)]
fn divide(dividend: u8, divisor: u8) -> u8 {
    dividend / divisor
}

struct Counter(u32);

impl Counter {
    #[kani::ensures(|_| self.0 == old(self.0) + step)]
    #[kani::requires(self.0 < 1000 && step < 1000)]
    fn advance(&mut self, step: u32) {
        if step == 777 {
            return;
        }
        self.0 += step;
    }
}

#[kani::requires(value < 100)]
fn halve(value: u8) -> u8 {
    divide(value, 2)
}

#[kani::requires(value < 100)]
fn invert(value: u8) -> u8 {
    divide(100, value)
}

#[kani::proof_for_contract(divide)]
fn divides() {
    divide(kani::any(), kani::any());
}

#[kani::proof_for_contract(Counter::advance)]
fn advances() {
    Counter(kani::any()).advance(kani::any());
}

#[kani::proof_for_contract(halve)]
fn halves() {
    halve(kani::any());
}

#[kani::proof_for_contract(invert)]
fn a_callees_precondition_is_asserted() {
    invert(kani::any());
}

#[kani::proof]
fn a_plain_harness_asserts_preconditions() {
    halve(kani::any());
}

#[kani::proof_for_contract(divide)]
fn never_calls_its_target() {}

struct Wrapper<T>(T);

impl Wrapper<u8> {
    #[kani::ensures(|half| *half < 128)]
    fn half(self) -> u8 {
        self.0 / 2
    }
}

impl Wrapper<u16> {
    #[kani::ensures(|half| *half < 128)]
    fn half(self) -> u16 {
        self.0 / 2
    }
}

#[kani::proof_for_contract(Wrapper::<u8>::half)]
fn one_impl_of_several() {
    Wrapper(kani::any::<u8>()).half();
}

#[kani::requires(value < 100)]
#[kani::ensures(|next| *next == value)]
fn wrong_bump(mut value: u8) -> u8 {
    value += 1;
    value
}

#[kani::requires(value < 100)]
#[kani::ensures(|next| *next == value + 1 && *total == step)]
fn bump((mut value, &mut step): (u8, &mut u8), total: &mut u8, mut spare: std::vec::Vec<u8>) -> u8 {
    spare.clear();
    *total = step;
    value += 1;
    value
}

#[kani::proof_for_contract(wrong_bump)]
fn ensures_does_not_see_a_changed_parameter() {
    wrong_bump(kani::any());
}

#[kani::proof_for_contract(bump)]
fn ensures_sees_what_was_passed() {
    bump((kani::any(), &mut kani::any()), &mut 0, Vec::new());
}

#[kani::requires(value.into() < 10)]
#[inline(always)]
fn small<T: Into<u64> + Copy>(value: T) {}

#[kani::proof_for_contract(small::<u8>)]
fn the_named_instance() {
    small::<u8>(kani::any());
}

#[kani::proof_for_contract(small::<u8>)]
fn another_instance() {
    small::<u16>(kani::any());
}

impl<T: Into<u64> + Copy> Wrapper<T> {
    #[kani::requires(self.0.into() < 10)]
    fn digit(&self) {}
}

#[kani::proof_for_contract(Wrapper::<u8>::digit)]
fn the_named_impl() {
    Wrapper(kani::any::<u8>()).digit();
}

#[kani::proof_for_contract(Wrapper::<u8>::digit)]
fn another_impl() {
    Wrapper(kani::any::<u16>()).digit();
}
