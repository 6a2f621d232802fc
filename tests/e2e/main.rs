//! End-to-end tests: each runs the `veq` binary on files of its own.

mod project;

mod allocator;
mod answered;
mod batches;
mod builds;
mod cases;
mod changes;
mod ci;
mod command_line;
mod crates;
mod deadline;
mod explain;
mod export;
mod fuzzing;
mod imports;
mod incremental;
mod lemmas;
mod limits;
mod lockstep;
mod manual;
mod misbehaving;
mod pauses;
mod prove;
mod revisions;
mod robustness;
mod secrets;
mod setup;
#[path = "../soundness/mod.rs"]
mod soundness;
mod staleness;
mod store;
mod surface;
mod tools;
mod user_cache;
mod watch;
mod workers;
