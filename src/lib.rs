mod diagnostic;
mod limits;
mod rules;
mod settings;
mod source;
