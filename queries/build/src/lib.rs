//! Runs cargo, rustc and rustdoc for one side: its dependencies, its source, its inventory, what its
//! names mean, and its libraries. It knows nothing of pairs or verdicts.

pub mod cargo;
pub mod dep_info;
pub mod folder;
mod globs;
pub mod inventory;
pub mod library;
pub mod mir;
pub mod package;
pub mod piece;
pub mod rustc;
pub mod shadow;
pub mod source;
pub mod surface;
