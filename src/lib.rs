mod api;
mod check;
mod cli;
mod config;
mod discover;
mod fix;
mod flow;
#[cfg(fuzzing)]
pub mod fuzzing;
mod limits;
mod output;
mod paths;
mod project;
mod report;
mod rules;
mod settings;
mod source;
mod spelling;
mod summary;
mod syntax;

pub use cli::run;
