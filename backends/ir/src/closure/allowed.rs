//! The allow-lists: what a call to a function without a body in the user modules can do.

use super::names::{is_within, paths};

/// What reaching one symbol can do. A name that mentions several things gets the last that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    Harmless,
    HashSeeds,
    Prints,
    Exits,
    Dispatch,
    MutableStatic,
    Assembly,
    Outside,
}

/// Modules and items of the sysroot that touch nothing but memory.
const HARMLESS: &str = "core alloc hashbrown compiler_builtins std_detect __rustc
    std::alloc std::ascii std::collections std::error std::f32 std::f64 std::ffi std::hash std::num
    std::panic std::panicking std::path std::sync std::thread::local std::thread::functions::panicking
    std::io::error std::io::cursor std::io::impls std::io::buffered std::io::util
    std::io::Read std::io::Write std::io::BufRead std::io::Seek std::io::IoSlice std::io::IoSliceMut
    std::io::default_write_fmt std::io::Guard
    std::sys::alloc std::sys::os_str std::sys::path::unix::is_sep_byte std::sys::sync
    std::sys::thread_local std::sys::pal::unix::futex std::time::SystemTime std::time::SystemTimeError
    std::sys::io::error::unix::decode_error_kind std::sys::io::error::unix::is_interrupted";

const PRINTS: &str = "std::io::stdio::_print std::io::stdio::_eprint
    std::io::stdio::stdout std::io::stdio::Stdout std::io::stdio::StdoutLock std::io::stdio::StdoutRaw
    std::io::stdio::stderr std::io::stdio::Stderr std::io::stdio::StderrLock std::io::stdio::StderrRaw
    std::io::stdio::STDOUT std::io::stdio::attempt_print_to_stderr
    std::sys::stdio::unix::Stdout std::sys::stdio::unix::Stderr";

const EXITS: &str = "std::process::exit std::process::abort std::sys::pal::unix::abort_internal";

const PANIC_HOOKS: [&str; 4] = ["set_hook", "take_hook", "update_hook", "HOOK"];

/// `Path` also has methods that ask the file system, so its harmless ones are named.
const PATH_METHODS: &str = "_ends_with _join _starts_with _strip_prefix _with_added_extension
    _with_extension _with_file_name ancestors components display extension file_name file_prefix
    file_stem has_root into_path_buf is_absolute is_relative iter join new parent to_path_buf to_str
    to_string_lossy has_trailing_sep trim_trailing_sep with_trailing_sep";

/// Those of `SystemTime` that do not read the clock.
const TIME_METHODS: &str = "checked_add checked_sub duration_since";

const MEMORY: &str = "bcmp memchr memcmp memcpy memmove memrchr memset strlen strnlen
    aligned_alloc calloc free malloc posix_memalign realloc rust_eh_personality";

/// Each also comes with the suffixes `f`, `l` and `f128`.
const MATHS: &str =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp
    exp10 exp2 expm1 fabs fdim floor fma fmax fmaximum fmaximum_num fmin fminimum fminimum_num fmod
    frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf
    nearbyint nextafter pow remainder rint round roundeven scalbn sin sincos sinh sqrt tan tanh
    tgamma trunc";

/// What allow-listed parts of std call in libc, to panic, print, lock and draw hash keys.
const UNDER_STD: &str = "abort clock_gettime close dl_iterate_phdr dlsym environ exit fcntl fstat
    fstat64 getauxval getcwd getenv getpid getrandom gettid lseek lseek64 mmap mmap64 munmap open
    open64 pause poll read readlink realpath sched_yield stat stat64 statx syscall sysconf write
    writev";

/// Intrinsics that read a clock, a random source or the state of the processor.
const IMPURE_INTRINSICS: &str = "llvm.readcyclecounter llvm.readsteadycounter llvm.read_register
    llvm.read_volatile_register llvm.write_register llvm.x86.rd llvm.x86.wr llvm.aarch64.rndr
    llvm.x86.sse.ldmxcsr llvm.x86.sse.stmxcsr";

/// Judges a symbol of the sysroot by every path in its name, so that neither
/// `drop_in_place::<File>` nor `<File as Debug>::fmt` passes as part of `core`.
pub(super) fn sysroot_effect(demangled: &str) -> Effect {
    let path_method = demangled.strip_prefix("<std::path::Path>::");
    let time_method = demangled.strip_prefix("<std::time::SystemTime>::");
    if is_panic_hook(demangled)
        || time_method.is_some_and(|method| !is_listed(TIME_METHODS, method))
        || path_method.is_some_and(|method| !is_listed(PATH_METHODS, method))
    {
        return Effect::Outside;
    }
    let effect = |path: &str| match path {
        _ if path.starts_with("std::sys::random::") && path.ends_with("::hashmap_random_keys") => {
            Effect::HashSeeds
        }
        "std::path::absolute" => Effect::Outside,
        _ if is_listed(HARMLESS, path) => Effect::Harmless,
        _ if is_listed(PRINTS, path) => Effect::Prints,
        _ if is_listed(EXITS, path) => Effect::Exits,
        _ => Effect::Outside,
    };
    // A method of a primitive type, such as `<f64>::cbrt`, has no path at all.
    let primitive = if demangled.starts_with('<') {
        Effect::Harmless
    } else {
        Effect::Outside
    };
    paths(demangled)
        .map(|path| effect(path.text))
        .max()
        .unwrap_or(primitive)
}

/// The effect of an intrinsic or of a pure function of libc; `None` for any other name.
pub(super) fn system_effect(name: &str) -> Option<Effect> {
    if name.starts_with("llvm.") {
        let impure = IMPURE_INTRINSICS
            .split_ascii_whitespace()
            .any(|start| name.starts_with(start));
        return Some(if impure {
            Effect::Outside
        } else {
            Effect::Harmless
        });
    }
    (is_named(MEMORY, name) || is_maths(name)).then_some(Effect::Harmless)
}

pub(crate) fn is_maths(name: &str) -> bool {
    let stems = ["", "f", "l", "f128", "_r", "f_r"].map(|suffix| name.strip_suffix(suffix));
    stems
        .into_iter()
        .flatten()
        .any(|stem| is_named(MATHS, stem))
}

/// Whether LLVM may turn plain instructions into calls of this name. The helpers for arithmetic,
/// such as `__udivti3` and `__floattidf`, end in the machine modes of their operands.
pub(crate) fn is_compiler_support(name: &str) -> bool {
    let stem = name.trim_end_matches(['2', '3', '4']);
    let ends_in_mode = ["si", "di", "ti", "hf", "sf", "df", "tf"]
        .iter()
        .any(|mode| stem.ends_with(mode));
    is_named("bcmp memcmp memcpy memmove memset", name) || name.starts_with("__") && ends_in_mode
}

/// Whether an export of this name would capture calls that LLVM, the loader or allow-listed parts
/// of std make. Compiler helpers, the unwinder and libc's internals start with an underscore.
pub(super) fn is_called_implicitly(name: &str) -> bool {
    name.starts_with('_')
        || name.starts_with("pthread_")
        || system_effect(name).is_some()
        || is_named(UNDER_STD, name)
}

pub(super) fn is_panic_hook(demangled: &str) -> bool {
    let item = demangled.strip_prefix("std::panicking::");
    item.is_some_and(|item| PANIC_HOOKS.iter().any(|hook| is_within(item, hook)))
}

fn is_listed(list: &str, path: &str) -> bool {
    list.split_ascii_whitespace()
        .any(|entry| is_within(path, entry))
}

fn is_named(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == name)
}
