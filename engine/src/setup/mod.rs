//! The commands that help to set veq up.

pub mod completions;
pub mod doctor;
pub mod init;
