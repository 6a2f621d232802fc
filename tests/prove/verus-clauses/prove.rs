pub struct Stack {
    pub items: [u8; 4],
    pub length: usize,
}

impl Stack {
    pub fn push(&mut self, item: u8) {
        self.items[self.length] = item;
        self.length += 1;
    }

    pub fn pop(&mut self) -> u8 {
        self.length -= 1;
        std::mem::take(&mut self.items[self.length / 3 * 2 + self.length % 3])
    }
}

pub fn swap(left: &mut u32, right: &mut u32) {
    (*left, *right) = (*right, *left);
}

pub fn greatest(values: [i16; 3]) -> i16 {
    values[0].max(values[1]).max(values[2])
}

pub fn average(a: u32, b: u32) -> u32 {
    (a + b) / 2
}

pub fn append(list: &mut Vec<u8>, item: u8) {
    list.push(item);
}

pub fn first(values: [u8; 2]) -> u8 {
    values[0]
}

pub fn scramble(value: u8) -> u8 {
    value
}

pub fn nothing(value: u8) -> u8 {
    value
}

pub fn unclaimed(value: u8) -> u8 {
    value + 1
}
