//! Translates Verus specifications into executable Rust.
//!
//! [`translate`] reads a Verus file and returns a [`Contract`] for each executable function, and
//! the [`Item`]s to append to a plain Rust file, the [`Host`], so that each clause can be checked
//! there. The items use the `precond_runtime` crate.
//!
//! ```
//! use precond_translator::{Host, Wanted, translate};
//!
//! let mut host = Host::default();
//! host.add_file(&[], "fn next(a: u8) -> u8 { a + 1 }")?;
//! let source = "verus! { fn next(a: u8) -> u8 requires a + 1 <= u8::MAX { a + 1 } }";
//! let translation = translate(source, &host, Wanted::Requires)?;
//! let clause = &translation.contracts[0].requires[0];
//! assert_eq!(clause.text, "a + 1 <= u8::MAX");
//! let condition = clause.check.as_ref().unwrap().call(None, &["&input"]);
//! assert!(condition.contains("&input"));
//! # Ok::<(), precond_translator::SyntaxError>(())
//! ```

mod cfg;
mod collect;
mod contract;
mod emit;
mod environment;
mod graph;
mod host;
mod lower;
mod macros;
mod names;
mod nesting;
mod program;
mod promises;
mod resolve;
mod syntax;
mod types;

pub use contract::{Check, Clause, Contract, Item, Owner, Translation, Unread};
pub use host::Host;
pub use nesting::Nesting;
pub use syntax::{SyntaxError, name};

/// Which clauses to translate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// Preconditions alone. Every [`Contract::ensures`] is empty.
    Requires,
    /// Preconditions and postconditions.
    RequiresAndEnsures,
}

/// Gives the text of `mod name;` from its module path and whether `#[path]` moves its file, or
/// `None` if there is no such file.
pub type ModuleFiles<'a> = dyn Fn(&[String], bool) -> Option<String> + Sync + 'a;

/// Translates a specification that is one file.
pub fn translate(source: &str, host: &Host, wanted: Wanted) -> Result<Translation, SyntaxError> {
    translate_with_modules(source, &|_, _| None, host, wanted)
}

/// Translates a specification whose `mod name;` items are in other files.
pub fn translate_with_modules(
    source: &str,
    files: &ModuleFiles<'_>,
    host: &Host,
    wanted: Wanted,
) -> Result<Translation, SyntaxError> {
    syntax::on_deep_stack(|| {
        let program = collect::program(source, files, host)?;
        Ok(emit::translation(&program, host, wanted))
    })
}

/// The path by which generated code names its run-time support.
const RT: &str = "::precond_runtime";

/// A value, or the reason why something cannot be translated.
type Outcome<T> = Result<T, String>;

/// The path of a module from the crate root.
type Module = Vec<String>;
