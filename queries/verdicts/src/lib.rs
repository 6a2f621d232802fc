//! A query for each backend, the weighing of their evidence, and the changes that no verdict covers.

pub mod outcome;
pub mod unchecked;

mod backends;

pub use backends::reach::Unreached;
