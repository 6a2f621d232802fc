//! Strings. To the executor a `str` is its bytes.

use crate::primitive::{self, identity};
use std::ops::{Deref, Index, RangeFull};
use std::str::{Bytes, Chars};

model! {
    [] (a: &str) -> &[u8] = a.as_bytes();
    fn model(a: &[u8]) -> &[u8] { a }

    [] (a: &str) -> usize = a.len();
    fn model(a: &[u8]) -> usize { a.len() }

    [] (a: &str) -> bool = a.is_empty();
    fn model(a: &[u8]) -> bool { a.len() == 0 }

    [] (a: &str) -> &str = AsRef::as_ref(a);
    fn model(a: &str) -> &str { a }

    [] (a: &str, b: RangeFull) -> &str = Index::index(a, b);
    fn model(a: &str, _: RangeFull) -> &str { a }

    [] (a: &str) -> Bytes = a.bytes();
    fn model(a: &[u8]) -> impl Sized { a.iter() }

    [] (a: &mut Bytes) -> Option<u8> = a.next();
    fn model(a: &mut std::slice::Iter<u8>) -> Option<u8> { a.next().copied() }

    [] (a: &mut Bytes) -> Option<u8> = a.next_back();
    fn model(a: &mut std::slice::Iter<u8>) -> Option<u8> { a.next_back().copied() }

    [] (a: &mut Chars) -> Option<char> = a.next();
    fn signature() -> () {}

    [] () -> String = String::new();
    fn owning() -> String { primitive::empty() }

    [] () -> String = Default::default();
    fn owning() -> String { primitive::empty() }

    [] (a: &String) -> &str = Deref::deref(a);
    fn model(a: &String) -> &[u8] { primitive::contents(a) }

    [] (a: &String) -> &str = a.as_str();
    fn model(a: &String) -> &str { a }

    [] (a: &String) -> &str = AsRef::as_ref(a);
    fn model(a: &String) -> &str { a }

    [] (a: &String) -> &[u8] = a.as_bytes();
    fn model(a: &String) -> &str { a }

    [] (a: &String) -> usize = a.len();
    fn model(a: &String) -> usize { a.as_str().len() }

    [] (a: &String) -> bool = a.is_empty();
    fn model(a: &String) -> bool { a.len() == 0 }

    [I: std::slice::SliceIndex<str>] (a: &String, b: I) -> &I::Output = Index::index(a, b);
    fn model(a: &String, b: I) -> &I::Output { Index::index(a.as_str(), b) }

    [] (a: &mut String, b: &str) -> () = a.push_str(b);
    fn owning(a: &mut String, b: &[u8]) -> () { primitive::append(a, b) }

    [] (a: &mut String, b: &str) -> () = std::ops::AddAssign::add_assign(a, b);
    fn model(a: &mut String, b: &str) -> () { a.push_str(b) }

    [] (a: String, b: &str) -> String = std::ops::Add::add(a, b);
    fn model(mut a: String, b: &str) -> String { a.push_str(b); a }

    [] (a: &mut String, b: char) -> () = a.push(b);
    fn owning(a: &mut String, b: char) -> () {
        let code = b as u32;
        let low = 0x80 | (code & 0x3f) as u8;
        let middle = 0x80 | (code >> 6 & 0x3f) as u8;
        if code < 0x80 {
            primitive::append(a, &[code as u8]);
        } else if code < 0x800 {
            primitive::append(a, &[0xc0 | (code >> 6) as u8, low]);
        } else if code < 0x1_0000 {
            primitive::append(a, &[0xe0 | (code >> 12) as u8, middle, low]);
        } else {
            let high = 0x80 | (code >> 12 & 0x3f) as u8;
            primitive::append(a, &[0xf0 | (code >> 18) as u8, high, middle, low]);
        }
    }

    [] (a: &str) -> String = ToString::to_string(a);
    fn model(a: &str) -> String { a.to_owned() }

    [] (a: &str) -> String = From::from(a);
    fn model(a: &str) -> String { a.to_owned() }

    [] (a: &String) -> String = Clone::clone(a);
    fn model(a: &String) -> String { a.as_str().to_owned() }

    [] (a: &String) -> String = ToString::to_string(a);
    fn model(a: &String) -> String { a.clone() }

    [] (a: &String) -> String = ToOwned::to_owned(a);
    fn model(a: &String) -> String { a.clone() }

    [] (a: &String, b: &String) -> bool = PartialEq::eq(a, b);
    fn model(a: &String, b: &String) -> bool { *a.as_str() == *b.as_str() }

    [] (a: &String, b: &str) -> bool = PartialEq::eq(a, b);
    fn model(a: &String, b: &str) -> bool { *a.as_str() == *b }

    [] (a: &String, b: &&str) -> bool = PartialEq::eq(a, b);
    fn model(a: &String, b: &&str) -> bool { *a.as_str() == **b }

    [] (a: &str, b: &String) -> bool = PartialEq::eq(a, b);
    fn model(a: &str, b: &String) -> bool { *a == *b.as_str() }

    [] (a: &str, b: &str) -> bool = PartialEq::ne(a, b);
    fn model(a: &str, b: &str) -> bool { !(*a == *b) }

    [] (a: &String, b: &String) -> bool = PartialEq::ne(a, b);
    fn model(a: &String, b: &String) -> bool { !(*a == *b) }

    [] (a: &String, b: &str) -> bool = PartialEq::ne(a, b);
    fn model(a: &String, b: &str) -> bool { !(*a == *b) }

    [] (a: &String, b: &&str) -> bool = PartialEq::ne(a, b);
    fn model(a: &String, b: &&str) -> bool { !(*a == *b) }
}
