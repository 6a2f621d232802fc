//! The provided methods of `Iterator`, as loops over `next`.

model! {
    [I: Iterator, F: FnMut(I::Item)] (a: I, f: F) -> () = a.for_each(f);
    fn consumer(mut a: I, mut f: F) -> () {
        while let Some(item) = a.next() { f(item); }
    }

    [I: Iterator, B, F: FnMut(B, I::Item) -> B] (a: I, b: B, f: F) -> B = a.fold(b, f);
    fn consumer(mut a: I, mut state: B, mut f: F) -> B {
        while let Some(item) = a.next() { state = f(state, item); }
        state
    }

    [I: Iterator, F: FnMut(I::Item) -> bool] (a: &mut I, f: F) -> bool = a.all(f);
    fn consumer(a: &mut I, mut f: F) -> bool {
        while let Some(item) = a.next() { if !f(item) { return false; } }
        true
    }

    [I: Iterator, F: FnMut(I::Item) -> bool] (a: &mut I, f: F) -> bool = a.any(f);
    fn consumer(a: &mut I, mut f: F) -> bool {
        while let Some(item) = a.next() { if f(item) { return true; } }
        false
    }

    [I: Iterator, F: FnMut(&I::Item) -> bool] (a: &mut I, f: F) -> Option<I::Item> = a.find(f);
    fn consumer(a: &mut I, mut f: F) -> Option<I::Item> {
        loop {
            let item = a.next()?;
            if f(&item) { return Some(item); }
        }
    }

    [I: Iterator, B, F: FnMut(I::Item) -> Option<B>] (a: &mut I, f: F) -> Option<B> = a.find_map(f);
    fn consumer(a: &mut I, mut f: F) -> Option<B> {
        loop {
            let item = a.next()?;
            if let Some(found) = f(item) { return Some(found); }
        }
    }

    [I: Iterator, F: FnMut(I::Item) -> bool] (a: &mut I, f: F) -> Option<usize> = a.position(f);
    fn consumer(a: &mut I, mut f: F) -> Option<usize> {
        let mut index = 0;
        loop {
            let item = a.next()?;
            if f(item) { return Some(index); }
            index += 1;
        }
    }

    [I: Iterator, E, F: FnMut(I::Item) -> Result<(), E>] (a: &mut I, f: F) -> Result<(), E> = a.try_for_each(f);
    fn consumer(a: &mut I, mut f: F) -> Result<(), E> {
        while let Some(item) = a.next() { f(item)?; }
        Ok(())
    }

    [I: Iterator, B, E, F: FnMut(B, I::Item) -> Result<B, E>] (a: &mut I, b: B, f: F) -> Result<B, E> = a.try_fold(b, f);
    fn consumer(a: &mut I, mut state: B, mut f: F) -> Result<B, E> {
        while let Some(item) = a.next() { state = f(state, item)?; }
        Ok(state)
    }

    [I: Iterator, B, F: FnMut(B, I::Item) -> Option<B>] (a: &mut I, b: B, f: F) -> Option<B> = a.try_fold(b, f);
    fn consumer(a: &mut I, mut state: B, mut f: F) -> Option<B> {
        while let Some(item) = a.next() { state = f(state, item)?; }
        Some(state)
    }
}

macro_rules! sums {
    ($($t:ty)*) => {$(
        const _: () = {
            fn real<I: Iterator>(a: I) -> $t where $t: std::iter::Sum<I::Item> { a.sum() }
            fn consumer<I: Iterator>(mut a: I) -> $t where $t: std::ops::Add<I::Item, Output = $t> {
                let mut sum: $t = 0;
                while let Some(item) = a.next() { sum = std::ops::Add::add(sum, item); }
                sum
            }
        };
    )*};
}
sums!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
