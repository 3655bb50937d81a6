//! C, C++ and CUDA, read with no build and no preprocessor.

mod captures;
pub mod edit;
mod file_facts;
mod listed;
pub mod lower;
mod relevance;
mod resolver;
mod sites;
pub mod syntax;
mod traits;
mod translate;

pub use file_facts::Facts;
pub use resolver::{Meaning, Resolver};
pub use sites::wrapped_calls;
pub use traits::managed_globals;
pub use translate::{Refusal, Translation, Wanted, macro_bodies, translate, translate_definition};
