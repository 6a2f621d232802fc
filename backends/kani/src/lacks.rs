//! The parts of Kani's interface that veq does not support.
//!
//! They compile, so that the other harnesses of a file still run. A harness that can reach a
//! function of this module is `unknown`, with the function's name as the reason.

macro_rules! lacking {
    ($($name:ident)*) => {$(
        #[inline(never)]
        pub const fn $name() -> bool {
            std::hint::black_box(false)
        }
    )*};
}

lacking!(loop_contracts unbounded_quantifiers memory_predicates contracts_of_const_or_async_functions);

/// Predicates on pointers.
pub mod mem {
    macro_rules! predicates {
        ($($name:ident($($pointer:ident: $kind:ty),*))*) => {$(
            pub fn $name<T: ?Sized>($($pointer: $kind),*) -> bool {
                super::memory_predicates()
            }
        )*};
    }

    predicates! {
        can_dereference(_pointer: *const T)
        can_read_unaligned(_pointer: *const T)
        can_write(_pointer: *mut T)
        can_write_unaligned(_pointer: *const T)
        is_inbounds(_pointer: *const T)
        same_allocation(_one: *const T, _other: *const T)
    }
}
