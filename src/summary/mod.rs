//! What the project's own macros and functions do, read from their definitions.

mod declared;
mod definition;
mod describe;
mod effects;
mod functions;
mod guess;
mod library;
mod macros;
mod objects;
mod scope;
mod wrapper;

pub use declared::built_in;
pub use definition::Made;
pub use describe::describe;
pub use library::{Cache, File, Library, Tree, is_header};
pub use scope::Scope;
pub use wrapper::{Conduct, conduct, subjects};
