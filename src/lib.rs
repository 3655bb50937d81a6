mod analysis;
mod api;
mod cache;
mod cli;
mod config;
mod discover;
mod execution;
mod fix;
#[cfg(fuzzing)]
pub mod fuzzing;
mod host;
mod index;
mod ir;
mod lang;
mod limits;
mod output;
mod paths;
mod report;
mod rules;
mod server;
mod settings;
mod source;
mod spelling;
mod vfs;

pub use cli::run;
