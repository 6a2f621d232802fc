//! The crate `kani_macros`. Its attributes leave marks that veq reads in the expanded source.

extern crate proc_macro;

mod contract;
mod derive;
mod intrinsics;
mod tokens;

use proc_macro::TokenStream;
use tokens::{braced, code};

macro_rules! marks {
    ($rewrite:path; $($name:ident)*) => {$(
        #[cfg_attr(veq_side, proc_macro_attribute)]
        pub fn $name(arguments: TokenStream, item: TokenStream) -> TokenStream {
            [mark(stringify!($name), &arguments.to_string()), $rewrite(item)].into_iter().collect()
        }
    )*};
}

marks!(intrinsics::keep_calls; proof proof_for_contract);
marks!(std::convert::identity; should_panic unwind solver recursion stub stub_verified use_stub_set modifies);

macro_rules! loop_contracts {
    ($($name:ident)*) => {$(
        #[cfg_attr(veq_side, proc_macro_attribute)]
        pub fn $name(_: TokenStream, repetition: TokenStream) -> TokenStream {
            braced([code("::kani::lacks::loop_contracts();"), repetition])
        }
    )*};
}

loop_contracts!(loop_invariant loop_modifies loop_decreases);

#[cfg_attr(veq_side, proc_macro_attribute)]
pub fn requires(condition: TokenStream, item: TokenStream) -> TokenStream {
    contract::expand(contract::Clause::Requires(condition), item)
}

#[cfg_attr(veq_side, proc_macro_attribute)]
pub fn ensures(closure: TokenStream, item: TokenStream) -> TokenStream {
    contract::expand(contract::Clause::Ensures(closure), item)
}

#[cfg_attr(veq_side, proc_macro_derive(Arbitrary, attributes(safety_constraint)))]
pub fn derive_arbitrary(item: TokenStream) -> TokenStream {
    derive::arbitrary(item).unwrap_or_else(error)
}

#[cfg_attr(veq_side, proc_macro_derive(Invariant, attributes(safety_constraint)))]
pub fn derive_invariant(item: TokenStream) -> TokenStream {
    derive::invariant(item).unwrap_or_else(error)
}

fn mark(name: &str, arguments: &str) -> TokenStream {
    code(&format!("#[allow(__kani_{name}, reason = {arguments:?})]"))
}

fn error(message: &str) -> TokenStream {
    code(&format!("::core::compile_error!({message:?});"))
}
