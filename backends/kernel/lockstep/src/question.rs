//! What is to be proved.

use crate::library::Library;
use crate::side::Side;
use std::collections::BTreeSet;
use veq_mir::Sees;
use veq_solvers::OutsideSolver;

/// Whether two items do the same.
pub struct Question<'a> {
    pub sides: [&'a Side; 2],
    /// Their indices in the sides' inventories.
    pub items: [usize; 2],
    pub library: &'a Library,
    /// The names of the functions and constants that are best looked into, as they may differ.
    pub unshared: &'a BTreeSet<String>,
    /// Whether unsafe code of their own crate must be reckoned with.
    pub has_unsafe: bool,
    /// What either crate can observe.
    pub sees: Sees,
    pub checks_overflow: bool,
    pub solver: Option<OutsideSolver>,
}
