//! What a crate's code can observe that most code cannot.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sees {
    /// A panic's payload.
    pub panics: bool,
    /// A collection's capacity.
    pub capacity: bool,
    /// A type's name or identity.
    pub type_names: bool,
    /// Pinned values, a `&mut` to which may have aliases.
    pub pins: bool,
}

impl Sees {
    /// By the items of std that a crate's MIR names.
    pub fn in_text(mir: &str) -> Sees {
        let mentions = |names: &[&str]| names.iter().any(|name| mir.contains(name));
        Sees {
            panics: mentions(&["any::Any", "PanicInfo", "PanicHookInfo"]),
            capacity: mentions(&[
                "::capacity",
                "spare_capacity",
                "::as_slices",
                "::as_mut_slices",
            ]),
            type_names: mentions(&["any::type_name", "any::TypeId", "any::Any"]),
            pins: mentions(&["pin::Pin", "PhantomPinned"]),
        }
    }

    pub fn or(self, other: Sees) -> Sees {
        Sees {
            panics: self.panics || other.panics,
            capacity: self.capacity || other.capacity,
            type_names: self.type_names || other.type_names,
            pins: self.pins || other.pins,
        }
    }
}
