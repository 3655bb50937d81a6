//! Runs each function once over symbolic values, to learn what becomes of its memory, handles and queued work.
//!
//! `walk` takes a few `State`s through the graph. `operands` turns places into values, and `memory` reads and writes
//! them. A CUDA call (`api`) and a call of the project's (`calls`) both come down to a list of `Effect`s, which `apply`
//! carries out, and the `on_` files look at for faults. `export` reduces the final states to a `Summary`, and `query`
//! keeps that with the faults, so that no function is run twice.

mod allocator;
mod api;
mod apply;
mod branch;
mod calls;
mod conditions;
mod effect;
mod executor;
mod export;
mod fault;
mod field;
mod field_use;
mod fields;
mod layout;
mod memory;
mod merge;
mod on_access;
mod on_call;
mod on_exit;
mod on_release;
mod operands;
mod print;
mod query;
mod relevance;
mod reporting;
mod sorted_map;
mod state;
mod term;
mod walk;

pub use allocator::Allocator;
pub use fault::{
    Acquired, CopySide, Fault, Hazard, Leak, LostBy, Pair, Placement, Released, Reuse, Side, Site, Subject, Trail,
};
pub use field::Field;
pub use field_use::FieldUse;
pub use fields::Fields;
pub use query::{AllFacts, Facts, Query};
