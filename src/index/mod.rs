//! What the project defines, and where: macros, functions, classes, and who mentions them. All of it is lazy.

mod classes;
mod declared;
mod defaults;
mod expansion;
mod file;
mod file_set;
mod functions;
mod includes;
mod kept;
mod leads;
mod macros;
mod mentions;
mod named;
mod names;
mod objects;
mod pasted;
mod project;
mod python;
mod scope;
mod text;
mod update;
mod word_filter;
mod wrapper;

pub use declared::built_in;
pub use file::File;
pub use functions::Targets;
pub use kept::{Expansion, Question};
pub use mentions::Symbol;
pub use objects::StaticObject;
pub use project::{Found, Index};
pub use python::skim;
pub use scope::Scope;
pub use text::ChangedOnDisk;
