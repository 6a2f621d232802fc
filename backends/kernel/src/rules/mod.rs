//! The rules of proof.

pub mod bounded;
pub mod induction;
pub mod lemma;
