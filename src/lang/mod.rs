//! The front ends. Each turns text into `ir`, and tokens go no further.

pub mod cpp;
pub mod python;
