mod baseline;
mod changed;
mod cli;
mod config;
mod diagnostic;
mod discover;
mod fingerprint;
mod limits;
mod output;
mod paths;
mod rules;
mod settings;
mod source;
mod spelling;
mod suppress;

pub use cli::run;
