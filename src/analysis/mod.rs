//! What happens along the paths of a function, and what each function does to its callers.
//!
//! `flow` has the facts of one graph. `typestate` follows one value through it, and `failure` and `throwing`
//! are tables for that engine. `summarise` reduces a function to a `Summary`, `summaries` does so across
//! the project, and `callers` looks the other way.

mod arguments;
mod arms;
mod attitude;
mod body;
mod caller;
mod callers;
mod certain;
mod codes;
pub mod cycles;
mod describe;
mod earlier;
mod expected;
mod facts;
mod failure;
mod fallback;
mod families;
mod file;
mod flow;
mod guess;
mod handling;
mod last_error;
mod later;
mod later_reads;
mod launchers;
mod launches;
mod lenders;
mod liveness;
mod paths;
mod place_set;
mod program;
mod reaction;
mod solver;
mod status_use;
mod summaries;
mod summarise;
mod summary;
mod throwing;
mod typestate;
mod uncleared;

pub use arms::{Arm, Decision, decision, is_work};
pub use attitude::Attitude;
pub use body::Body;
pub use caller::Caller;
pub use callers::Callers;
pub use describe::describe;
pub use failure::{Ending, FailurePath};
pub use file::FileAnalysis;
pub use last_error::{NextLastErrorUse, UncheckedPath};
pub use later::Later;
pub use launches::{Blame, UncheckedCall};
pub use program::Program;
pub use reaction::Reaction;
pub use status_use::StatusUse;
pub use summaries::Summaries;
pub use summary::{Callees, Summary};
pub use throwing::ThrowingCheck;
pub use typestate::{Action, Exit, Next, Start, Step, Typestate};
pub use uncleared::UnclearedFailure;
