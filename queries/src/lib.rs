//! veq's pipeline as salsa queries. Data flows one way:
//!
//! ```text
//!        ↗ inventory ─────────↘
//! source → surface → matching → impact → harness → side_code → task → plan → verdicts → outcome
//!        ↘ specification ──────────────↗
//! ```
//!
//! Nothing here knows of sled, the terminal or scheduling. All of that is behind [`Host`].

pub mod cargo;
pub mod db;
pub mod export;
pub mod reads;
pub mod record;
pub mod secrets;
pub mod settings;

mod backends;
pub mod changes;
mod compile;
mod failure;
mod harness;
mod instantiate;
mod key;
mod matching;
pub mod outcome;
pub mod plan;
mod prove;
pub mod source;
mod specification;
pub mod surface;
mod task;
mod toolchain;
pub mod unchecked;

pub use backends::reach::Unreached;
pub use compile::folder::{Folder, remove as remove_build, trim as trim_builds};
pub use compile::inventory::inventory;
pub use compile::side_code;
pub use db::{Comparison, Db, Event, File, Host, Installation, Job};
pub use failure::{Failure, Fallible};
pub use key::Key;
pub use matching::Unpaired;
pub use outcome::Outcome;
pub use plan::{Plan, Planned};
pub use prove::ClaimKind;
pub use source::items::Position;
pub use task::TaskName;
pub use toolchain::Toolchain;
