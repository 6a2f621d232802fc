pub trait Shape {
    fn side(&self) -> u8;
}

pub struct Square(pub u8);

impl Shape for Square {
    fn side(&self) -> u8 {
        self.0
    }
}

pub struct Stack<T> {
    pub items: Vec<T>,
}

pub fn word_width() -> usize {
    width::<u16>()
}

pub fn largest<T: Ord + Copy>(items: &[T]) -> Option<T> {
    items.iter().copied().max()
}

pub fn last_largest<T: Ord>(items: &[T]) -> Option<usize> {
    (0..items.len()).max_by_key(|&index| &items[index])
}

pub fn total(numbers: impl IntoIterator<Item = u8>) -> u64 {
    numbers.into_iter().map(u64::from).sum()
}

pub fn shout<S>(text: S) -> String
where
    S: AsRef<str>,
{
    text.as_ref().to_ascii_uppercase()
}

pub fn first_of<T: Copy, const N: usize>(items: [T; N]) -> T {
    items[0]
}

pub fn halve<T: Into<i32>>(x: T) -> i32 {
    x.into() / 2
}

pub fn width<T>() -> usize {
    size_of::<T>()
}

pub fn area(shape: &impl Shape) -> u16 {
    u16::from(shape.side()).pow(2)
}

impl<T: Clone> Stack<T> {
    pub fn top(&self) -> Option<T> {
        self.items.last().cloned()
    }

    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }
}

pub struct Mask(pub u8);

impl Mask {
    pub fn mix<I: IntoIterator<Item = Self>>(items: I) -> Mask {
        let mut total = Mask(0);
        for item in items {
            total.0 ^= item.0;
        }
        total
    }
}
