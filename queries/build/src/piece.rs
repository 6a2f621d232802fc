//! The pieces of generated code that are added to a side.

use serde::{Deserialize, Serialize};
use veq_core::Key;
use veq_items::syntax::items::ItemPath;

/// Goes beside the entry points of each module. rustc compiles a function with the module of its
/// `impl`'s type, so an edit to the user's module leaves the entry points' machine code as it is.
pub const UNIT: &str = "mod veq_unit { pub struct Unit; }";

/// One line of generated code. If rustc rejects it, only what rests on it is lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub role: Role,
    /// The module at whose end it goes.
    pub module: ItemPath,
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// An `extern crate`.
    Import(String),
    /// The codec of the named type.
    Codec(String),
    /// The entry point for the named type's receivers.
    Receiver(String),
    /// The entry point of the named pair.
    Call(String),
    /// The entry point of one clause of the named pair.
    Clause(String, usize),
    /// The entry point of one public function that makes values of the named type.
    Maker(String, usize),
    /// The entry point of one public function that observes them.
    Observer(String, usize),
    /// An item of the translated specification.
    Specification(usize),
}

impl Role {
    /// The entry point's symbol, which is the same on both sides.
    pub fn symbol(&self) -> String {
        match self {
            Role::Maker(name, index) => format!("{}{index}", api_prefix(name, true)),
            Role::Observer(name, index) => format!("{}{index}", api_prefix(name, false)),
            _ => format!("veq_entry_{}", Key::of("symbol", self).short()),
        }
    }

    pub fn is_entry(&self) -> bool {
        !matches!(
            self,
            Role::Import(_) | Role::Codec(_) | Role::Specification(_)
        )
    }
}

/// What the symbols of a type's makers, or else of its observers, start with.
pub fn api_prefix(name: &str, makers: bool) -> String {
    format!("veq_entry_{}_", Key::of("api", &(name, makers)).short())
}
