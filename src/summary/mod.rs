//! What the project's own macros and functions do, read from their definitions.

mod cache;
mod declared;
mod definition;
mod describe;
mod effects;
mod file;
mod functions;
mod guess;
mod library;
mod macros;
mod objects;
mod scope;
mod wrapper;

pub use cache::Cache;
pub use declared::built_in;
pub use definition::Made;
pub use describe::describe;
pub use file::{File, is_header};
pub use library::{Library, Tree};
pub use scope::Scope;
pub use wrapper::{Conduct, conduct, subjects};
