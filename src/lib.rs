mod api;
mod baseline;
mod changed;
mod check;
mod cli;
mod config;
mod diagnostic;
mod discover;
mod fingerprint;
mod fix;
mod flow;
#[cfg(fuzzing)]
pub mod fuzzing;
mod limits;
mod output;
mod paths;
mod project;
mod rules;
mod settings;
mod source;
mod spelling;
mod summary;
mod suppress;
mod syntax;

pub use cli::run;
