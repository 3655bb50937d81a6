//! C, C++ and CUDA, read with no build and no preprocessor.

pub mod edit;
mod file_facts;
pub mod listed;
pub mod lower;
mod resolver;
mod sites;
pub mod syntax;
mod traits;
mod translate;

pub use file_facts::Facts;
pub use resolver::{Global, Meaning, Resolver, Translated, UnitKey};
pub use sites::wrapped_calls;
pub use translate::{Refusal, Translation, macro_bodies, translate, translate_definition};
