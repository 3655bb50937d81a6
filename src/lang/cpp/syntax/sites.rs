//! Finds the calls and launches that the analysis must account for.

use super::token::{Code, Kind, Run, is_upper_case};
use crate::api::{self, Function, Word};

impl Code<'_> {
    /// The API function whose name is the token at `index`, where it is called.
    pub fn api_call(self, index: usize) -> Option<&'static Function> {
        if self.kind(index) != Kind::Name || !matches!(self.kind(index + 1), Kind::OpenParen | Kind::Less) {
            return None;
        }
        let function = match self.kind_before(index) {
            Kind::Dot | Kind::Arrow | Kind::Tilde | Kind::Type => return None,
            Kind::Scope if self.is_qualified(index) => {
                let class = self.text(index - 2);
                matches!(api::get().word(class)?, Word::Class).then_some(())?;
                api::get().function(&format!("{class}::{}", self.text(index)))?
            }
            Kind::Name if api::get().status_type(self.text(index - 1)).is_some() => return None,
            _ => api::get().function(self.text(index))?,
        };
        let arguments = self.angle_end(self.all(), index + 1).unwrap_or(index + 1);
        (self.kind(arguments) == Kind::OpenParen).then_some(function)
    }

    /// `run` without a macro that stands for a namespace, or for nothing, before an API call.
    pub fn without_leading_macro(self, run: Run) -> Run {
        let rest = run.from(run.start + 1);
        let has_macro = self.kind_in(rest, rest.start + 1) == Kind::Scope
            && self.kind(rest.start) == Kind::Name
            && self.kind(run.start) == Kind::Name
            && is_upper_case(self.text(run.start));
        let called = || self.last_name(rest.until(self.type_name_end(rest, rest.start)));
        if has_macro && called().is_some_and(|name| self.api_call(name).is_some()) { rest } else { run }
    }

    /// Whether a class or namespace comes before the name at `index`. A lone `::` is neither.
    pub fn is_qualified(self, index: usize) -> bool {
        self.kind_before(index) == Kind::Scope
            && (self.kind_before(index - 1).is_name() || self.kind_before(index - 1) == Kind::Greater)
    }

    #[inline]
    pub fn is_site(self, index: usize) -> bool {
        // Nearly every token of a file comes through here, and most fail this first test.
        matches!(self.kind(index + 1), Kind::OpenParen | Kind::Less)
            && (self.kind(index) == Kind::Less
                || self.kind_before(index) == Kind::Scope
                || api::get().word(self.text(index)).is_some())
            && (self.api_call(index).is_some() || self.is_launch(index))
    }

    pub fn is_launch(self, index: usize) -> bool {
        match self.kind(index) {
            Kind::Name => {
                self.kind(index + 1) == Kind::OpenParen
                    && matches!(api::get().word(self.text(index)), Some(Word::LaunchMacro))
            }
            Kind::Less => self.starts_launch(index),
            _ => false,
        }
    }
}
