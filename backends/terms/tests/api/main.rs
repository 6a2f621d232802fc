//! The crate as its users see it.

mod floats;
mod limits;
mod miters;
mod outside;
mod simplifying;
mod word;
