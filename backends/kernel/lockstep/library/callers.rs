//! Each calls a closure or a function, so that the one can be compared with the other.

pub fn with_0<R, F: FnOnce() -> R>(f: F) -> R { f() }
pub fn with_1<A, R, F: FnOnce(A) -> R>(f: F, a: A) -> R { f(a) }
pub fn with_2<A, B, R, F: FnOnce(A, B) -> R>(f: F, a: A, b: B) -> R { f(a, b) }
pub fn with_3<A, B, C, R, F: FnOnce(A, B, C) -> R>(f: F, a: A, b: B, c: C) -> R { f(a, b, c) }
