//! Findings, and what decides which of them a user sees.

pub mod baseline;
pub mod comparison;
mod finding;
pub mod fingerprint;
mod nolint;
#[cfg(test)]
pub mod sample;
mod siblings;
pub mod suppress;
pub mod triage;

pub use finding::*;
