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
