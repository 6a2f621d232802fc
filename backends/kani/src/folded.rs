/// The intrinsics that LLVM computes at once on constants, which erases any undefined behaviour.
pub const FOLDED: &[&str] = &[
    "exact_div",
    "fadd_fast",
    "fdiv_fast",
    "float_to_int_unchecked",
    "fmul_fast",
    "frem_fast",
    "fsub_fast",
    "unchecked_add",
    "unchecked_div",
    "unchecked_mul",
    "unchecked_rem",
    "unchecked_shl",
    "unchecked_shr",
    "unchecked_sub",
];

/// What the path of a plain call of one is made of.
pub const MODULES: &[&str] = &["core", "std", "intrinsics"];
/// What that path does not follow.
pub const NO_PLAIN_CALL: &[&str] = &["fn", ".", ":", "$"];
