//! The items and functions of a side, as they are written.

pub mod anywhere;
pub mod cfg;
pub mod definitions;
pub mod derives;
pub mod functions;
pub mod guards;
pub mod items;
pub mod lazy;
pub mod lister;
pub mod marks;
pub mod modules;
pub mod once;
pub mod outline;
pub mod parse;
pub mod resolve;
pub mod skeleton;
pub mod summaries;
pub mod test_harnesses;
pub mod tokens;

mod blocks;
mod generics;
mod types;
