use std::borrow::Borrow;
use std::collections::BTreeMap;

pub mod span {
    use std::ops::Range;

    pub trait Span<T = usize> {
        fn ends(self) -> (T, T);
    }

    impl<T> Span<T> for Range<T> {
        fn ends(self) -> (T, T) {
            (self.start, self.end)
        }
    }
}

pub fn width<S: span::Span>(span: S) -> usize {
    let (start, end) = span.ends();
    end.abs_diff(start)
}

type Rows<K> = BTreeMap<K, u8>;

pub struct Table<K> {
    pub rows: Rows<K>,
}

pub fn lookup<Q: Ord + ?Sized>(table: &Table<String>, key: &Q) -> Option<u8>
where
    String: Borrow<Q>,
{
    table.rows.get(key).map(|row| row & 127)
}

pub fn length<'a, C, E>(items: &'a C) -> usize
where
    &'a C: IntoIterator<Item = E>,
{
    items.into_iter().take(2).count()
}

pub struct Token(pub u8);

pub fn or_else(first: Option<Token>, second: impl FnOnce() -> Token) -> Token {
    first.filter(|token| token.0 > 0).unwrap_or_else(second)
}

pub fn vast() -> [u8; 1 << 31] {
    [1; 1 << 31]
}
