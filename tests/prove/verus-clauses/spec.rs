verus! {

pub struct Stack {
    pub items: [u8; 4],
    pub length: usize,
}

impl Stack {
    pub fn push(&mut self, item: u8)
        requires old(self).length < 4,
        ensures
            self.length == old(self).length + 1,
            self.items@ =~= old(self).items@.update(old(self).length as int, item),
    {}

    pub fn pop(&mut self) -> (item: u8)
        requires 0 < old(self).length <= 4,
        ensures
            self.length == old(self).length - 1,
            item == old(self).items@[self.length as int],
    {}
}

pub fn swap(left: &mut u32, right: &mut u32)
    ensures *left == *old(right), *right == *old(left),
{}

pub fn greatest(values: [i16; 3]) -> (most: i16)
    ensures
        forall|i: int| 0 <= i < 3 ==> values@[i] <= most,
        exists|i: int| 0 <= i < 3 && values@[i] == most,
{}

pub fn average(a: u32, b: u32) -> (mean: u32)
    ensures mean == (a + b) / 2,
{}

pub fn append(list: &mut Vec<u8>, item: u8)
    ensures list@ =~= old(list)@.push(item),
{}

pub fn first(values: [u8; 2]) -> (value: u8)
    ensures value == values@[2],
{}

pub uninterp spec fn secret(value: u8) -> u8;

pub fn scramble(value: u8) -> (result: u8)
    ensures result == value, result == secret(value),
{}

pub fn nothing(value: u8) -> (result: u8)
    requires value > 9, value < 5,
    ensures false,
{}

}
