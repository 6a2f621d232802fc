//! The salsa database of veq's queries: its inputs, the settings, and how results are stored.
//!
//! Nothing here knows of sled, the terminal or scheduling. All of that is behind [`Host`].

pub mod paths;
pub mod persist;
pub mod reads;
pub mod record;
pub mod secrets;
pub mod settings;
pub mod toolchain;

mod database;
mod failure;

pub use database::{
    Comparison, Contents, Db, Event, FILE_SIZE_LIMIT, File, Host, Installation, Job, JobWork, Pace,
    TaskName, read, unwind_if_cancelled,
};
pub use failure::{Failure, Fallible};
