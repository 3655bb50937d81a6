//! The front ends. Each turns text into `ir`, and tokens go no further.

pub mod cpp;
mod cython;
pub mod python;
