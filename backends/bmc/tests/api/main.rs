//! The prover on small functions in LLVM IR, where `; ` ends a line. Rust itself is covered by the
//! `prover-*` case folders.

mod instructions;
mod support;
mod verdicts;
