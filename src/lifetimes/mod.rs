//! Who holds each resource, where its memory lies, and which work on it is unfinished.
//!
//! These analyses run on graphs with [`Detail::Memory`](crate::ir::Detail), and on the engine of `analysis`. `touch`
//! says what one event does to a value, as a `Treatment`. `wrappers` reduces a whole function to the same, so a
//! project's own allocator is followed like `cudaMalloc`. `project` finds other functions, and `answers` keeps
//! what they were found to do.

mod accesses;
mod answers;
mod certain;
mod copies;
mod fields;
mod found;
mod in_flight;
mod leaks;
mod members;
mod mismatches;
mod operations;
mod owners;
mod project;
mod released;
mod sources;
mod touch;
mod tracked;
mod treatment;
mod wrappers;

pub use answers::Answers;
pub use copies::{CopySide, Side};
pub use found::{Acquisition, Hazard, InFlight, Leak, LostBy, Release, ReuseKind};
pub use mismatches::Mismatch;
pub use project::Lifetimes;
pub use touch::Holders;
pub use tracked::Tracked;
pub use treatment::Allocator;
