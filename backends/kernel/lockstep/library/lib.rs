//! What the proof knows of std. veq compiles this with the user's rustc, and reads its MIR.
//!
//! Each entry has a function `real`, whose one call shows how rustc writes a path of std. It passes on
//! its parameters in order. If the entry has nothing else, rustc inlines that call, and so reveals
//! std's own code. Otherwise the next function is a model, and its name says where it applies:
//!
//! - `model`: everywhere.
//! - `owning`: where no unsafe code can reach a buffer, and a `P` has nothing to drop.
//! - `converting`: where no crate can have written the function itself.
//! - `keyed`: to a map whose keys `K` and `Q` are numbers or strings.
//! - `indexed`: to iterators `A` and `B` that do nothing but step through memory or numbers, and to
//!   a `C` whose clone is a copy.
//! - `signature`: nowhere. The entry only gives an associated type.
//!
//! These apply only after an attempt has failed at the call:
//!
//! - `synonym`: everywhere.
//! - `lawful`: to a type parameter `T`, which is taken to keep its trait's laws unless one of the crate's
//!   own impls may break them.
//! - `consumer`: to an iterator `I` whose provided methods do what their defaults do.
//! - `filling`: the same for one of std's own with few items, where capacity cannot be seen. `P` and `C` are as above.
//!
//! A model that makes its own call again leaves it as it is.
//! A model may keep a value of std in a type of its own, whose fields stand for std's private ones.

#![feature(hint_must_use, try_trait_v2)]

macro_rules! reveal {
    ($([$($generics:tt)*] $parameters:tt -> $result:ty = $call:expr;)*) => {$(
        const _: () = { fn real<'a, $($generics)*> $parameters -> $result { $call } };
    )*};
}

macro_rules! model {
    ($(
        [$($generics:tt)*] $parameters:tt -> $result:ty = $call:expr;
        fn $name:ident $own_parameters:tt -> $own_result:ty $body:block
    )*) => {$(
        const _: () = {
            fn real<'a, $($generics)*> $parameters -> $result { $call }
            fn $name<'a, $($generics)*> $own_parameters -> $own_result $body
        };
    )*};
}

mod adapters;
mod callers;
mod consumers;
mod maps;
mod numbers;
mod primitive;
mod slices;
mod synonyms;
mod text;
mod values;
mod vectors;
