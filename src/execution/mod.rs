//! Runs each function once over symbolic values, to learn what becomes of its memory, handles and queued work.
//!
//! `walk` takes a few `State`s through the graph. `operands` turns places into values, and `memory` reads and writes
//! them. A CUDA call (`api`) and a call of the project's (`calls`) both come down to a list of `Effect`s, which `apply`
//! carries out, and the `on_` files look at for faults. `export` reduces the final states to a `Summary`, and `query`
//! keeps that with the faults, so that no function is run twice.

mod allocator;
mod amounts;
mod api;
mod apply;
mod argument_fault;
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
mod library;
mod memory;
mod merge;
mod on_access;
mod on_arguments;
mod on_call;
mod on_device;
mod on_exit;
mod on_launch;
mod on_release;
mod on_size;
mod on_store;
mod on_work;
mod operands;
mod order;
mod print;
mod query;
mod relevance;
mod reporting;
mod site;
mod sorted_map;
mod state;
mod stream_fault;
mod term;
mod walk;

pub use allocator::Allocator;
pub use argument_fault::{BadArgument, BadLaunch, BadSize, Extent, Overwrite};
pub use fault::{CopySide, Fault, Hazard, Leak, LostBy, Pair, Placement, Reuse, Side};
pub use field::Field;
pub use field_use::FieldUse;
pub use fields::Fields;
pub use query::{AllFacts, Facts, Query};
pub use site::{Acquired, Released, Site, Subject, Trail};
pub use stream_fault::{InSight, Once, Queuing, Race, RacingAccess, Stray, StreamOrigin, Writes};
