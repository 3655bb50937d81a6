//! The front end for Python and respelled Cython. `syntax` reads a module, `resolve` tells what its names mean, and `lower` makes graphs of it.

mod attributes;
mod bindings;
pub mod edit;
mod fellows;
mod helpers;
mod lower;
mod meaning;
mod names;
mod resolve;
mod startup;
mod stored;
mod syntax;
mod translate;

pub use bindings::names_a_call;
pub use resolve::{Imports, Need};
pub use startup::may_fork_with_torch;
pub use syntax::{Module, Unreadable};
pub use translate::{Facts, Translation, translate, translate_function};
