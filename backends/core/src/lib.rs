//! The vocabulary that every backend shares.
