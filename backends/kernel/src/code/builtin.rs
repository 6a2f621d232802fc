//! The functions that the machine models instead of running.

use veq_ir::{Origin, Program, SymbolId};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Builtin {
    Part,
    Facets,
    Distance,
    Share,
    Read,
    ReadSize,
    Write,
    WriteSize,
    Stage,
    Claim(ClaimHook),
    Nothing,
    Allocate {
        zeroed: bool,
    },
    Reallocate,
    Free,
    Copy {
        may_overlap: bool,
    },
    Fill,
    /// `by_std` if the call is std's own, which uses nothing but the sign of the result.
    CompareBytes {
        by_std: bool,
    },
    /// std's check that two ranges of memory do not overlap.
    Disjoint,
    Panic,
    /// A panic that cannot unwind. Its first argument leads to its message.
    FatalPanic,
    Abort,
    Undefined(&'static str),
    Unsupported(&'static str),
}

/// What the code of a claim calls.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ClaimHook {
    Draw,
    Assume,
    Refuse,
    Cover,
    Note,
    Print,
    /// Goes before a volatile access, which in a harness is a plain one.
    Volatile,
}

impl Builtin {
    /// The model of a function, if it has one.
    pub fn of(program: &Program, id: SymbolId) -> Option<Builtin> {
        let symbol = program.symbol(id);
        let name = &**symbol.demangled();
        let is_std = !symbol.defined || program.origin(id) == Origin::Sysroot;
        Some(match &*symbol.name {
            "veq_part" => Builtin::Part,
            "veq_facets" => Builtin::Facets,
            "veq_distance" => Builtin::Distance,
            "veq_share" => Builtin::Share,
            "veq_read" => Builtin::Read,
            "veq_read_size" => Builtin::ReadSize,
            "veq_write" => Builtin::Write,
            "veq_write_size" => Builtin::WriteSize,
            "veq_stage" => Builtin::Stage,
            "veq_keep" | "veq_compared" | "veq_spec_work" => Builtin::Nothing,
            "veq_rewind" | "veq_begin_draws" => Builtin::Nothing,
            "veq_draw" => Builtin::Claim(ClaimHook::Draw),
            "veq_assume" => Builtin::Claim(ClaimHook::Assume),
            "veq_refuse" => Builtin::Claim(ClaimHook::Refuse),
            "veq_cover" => Builtin::Claim(ClaimHook::Cover),
            "veq_note_text" | "veq_note_number" => Builtin::Claim(ClaimHook::Note),
            "veq_violate" => Builtin::Panic,
            "memcpy" if is_std => Builtin::Copy { may_overlap: false },
            "memmove" if is_std => Builtin::Copy { may_overlap: true },
            "memset" if is_std => Builtin::Fill,
            "memcmp" if is_std => Builtin::CompareBytes { by_std: false },
            "abort" if is_std => Builtin::Abort,
            _ => match name.strip_prefix("__rustc::").unwrap_or(name) {
                "__rust_alloc" | "__rdl_alloc" => Builtin::Allocate { zeroed: false },
                "__rust_alloc_zeroed" | "__rdl_alloc_zeroed" => Builtin::Allocate { zeroed: true },
                "__rust_realloc" | "__rdl_realloc" => Builtin::Reallocate,
                "__rust_dealloc" | "__rdl_dealloc" => Builtin::Free,
                "__rust_no_alloc_shim_is_unstable_v2" => Builtin::Nothing,
                "core::ub_checks::maybe_is_nonoverlapping"
                | "core::ub_checks::maybe_is_nonoverlapping::runtime" => Builtin::Disjoint,
                "std::io::stdio::_print" | "std::io::stdio::_eprint" => {
                    Builtin::Claim(ClaimHook::Print)
                }
                "std::io::stdio::stdout" | "std::io::stdio::stderr" => {
                    Builtin::Unsupported("printing")
                }
                "std::process::abort" | "alloc::alloc::handle_alloc_error" => Builtin::Abort,
                "std::panic::resume_unwind" => Builtin::Panic,
                _ if name.starts_with("std::panicking::begin_panic") => Builtin::Panic,
                _ => return panic_entry(program, id, name, is_std),
            },
        })
    }
}

/// `core` has no way to unwind but to panic, so its functions that never return and can unwind all
/// do. One that cannot unwind may be an abort or a check for undefined behaviour, so it must be named.
fn panic_entry(program: &Program, id: SymbolId, name: &str, is_std: bool) -> Option<Builtin> {
    let is_entry = name.starts_with("core::panicking::") || (is_std && name.starts_with("core::"));
    let attributes = program.signature(id).ok().filter(|_| is_entry)?.attributes;
    if !attributes.noreturn {
        return None;
    }
    Some(match name.trim_start_matches("core::panicking::") {
        "panic_null_pointer_dereference" => Builtin::Undefined("a null pointer is dereferenced"),
        "panic_null_reference_constructed" => {
            Builtin::Undefined("a reference is made from a null pointer")
        }
        "panic_misaligned_pointer_dereference" => {
            Builtin::Undefined("a misaligned pointer is dereferenced")
        }
        "panic_invalid_enum_construction" => {
            Builtin::Undefined("an enum is made from an invalid value")
        }
        "panic_nounwind"
        | "panic_nounwind_nobacktrace"
        | "panic_nounwind_fmt"
        | "panic_nounwind_fmt::runtime" => Builtin::FatalPanic,
        "panic_cannot_unwind" | "panic_in_cleanup" => Builtin::Abort,
        _ if attributes.nounwind => Builtin::Unsupported("a check in std that veq does not know"),
        _ => Builtin::Panic,
    })
}
