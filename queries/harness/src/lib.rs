//! From two sides to the plan of what there is to check. Data flows one way:
//!
//! ```text
//! matching → changes → pieces → code → task → plan
//!            specification ↗
//! ```

pub mod claims;
pub mod code;
pub mod entries;
pub mod lockstep;
pub mod matching;
pub mod pieces;
pub mod plan;
pub mod specification;
pub mod task;

mod api;
pub mod changes;
mod instantiate;
