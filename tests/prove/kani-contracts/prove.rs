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
