mod diagnostic;
mod discover;
mod limits;
mod rules;
mod settings;
mod source;
mod spelling;
mod suppress;
