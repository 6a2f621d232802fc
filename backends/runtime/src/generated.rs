//! Everything that generated code names, in one place and under short names.

pub use crate::api::{deliver, make, observe, ok, some};
pub use crate::describe::{
    Describer, Obstacle, Style, call as describe_call, entry as describe_entry,
};
pub use crate::errors::name_errors;
pub use crate::facet::Facet;
pub use crate::hooks::{At, Stage};
pub use crate::hooks::{
    veq_part as part, veq_read_size as read_size, veq_stage as stage, veq_write_size as write_size,
};
pub use crate::lazy::{Abilities, Take, drain, each};
pub use crate::loans::encode_changes;
pub use crate::probe::{Probe, never_built};
pub use crate::stand_ins::{Closure, Recorder};
pub use crate::steps::{Items, Place, restart};
pub use crate::walk::Walk;
pub use crate::{Codec, Pointee, Request, Scope, claim};
pub use std::any::type_name;
pub use std::convert::Infallible;
pub use std::iter::IntoIterator;
pub use std::mem::{MaybeUninit, forget, replace, transmute};
pub use std::option::Option;
pub use std::vec::Vec;

/// The probe for a value's type.
#[inline(always)]
pub fn probe<T>(_: &T) -> Probe<T> {
    Probe::NEW
}

/// Keeps a receiver until the case is over, and returns its address.
pub fn keep<T>(receiver: T) -> usize {
    unsafe fn release<T>(address: *mut u8, _: usize) {
        // SAFETY: this is the box below.
        drop(unsafe { Box::from_raw(address as *mut T) });
    }
    let address = Box::into_raw(Box::new(receiver)) as *mut u8;
    crate::hooks::veq_keep(address, 0, release::<T>);
    address as usize
}

#[inline(never)]
pub fn no_such_variant() -> ! {
    unreachable!("every backend picks a variant that exists")
}

/// Goes before code that is there for its types alone. The borrow checker ignores what follows it.
#[inline(never)]
pub fn never() -> ! {
    unreachable!("this code never runs")
}
