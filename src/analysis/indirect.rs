//! The ways in which code runs without a call that the search for callers can see.

use memchr::memmem::Finder;

use super::caller::Head;
use super::callers::Callers;
use crate::index::{File, Question};
use crate::ir::{Call, FunctionId, FunctionKind};

impl Callers<'_> {
    /// As a constructor or operator does, or a function whose address is taken or whose name is pasted together.
    pub(super) fn may_run_unseen(&self, function: Head, has_callers: bool) -> bool {
        let index = &self.summaries.program.index;
        let Some(symbol) = index.symbol(function.id).filter(|_| function.kind == FunctionKind::Function) else {
            return true;
        };
        if symbol.class == Some(symbol.word()) {
            return true;
        }
        let word = Finder::new(symbol.word().text());
        let hides_a_call = |file: &&File| file.has_indirect_use(&word) || (!has_callers && file.text().contains("##"));
        // Other classes have methods of the same name, and their users do not see this one's class.
        let sees_class = |file: &File| {
            symbol.class.is_none_or(|class| {
                file.text().contains(class.text()) || !self.summaries.scope(file.id).visible(class.text()).is_empty()
            })
        };
        !function.is_entry_point && index.files_seeing(symbol).iter().any(|file| hides_a_call(file) && sees_class(file))
    }

    /// Whether the function that `call` runs is held in a variable or a field.
    pub(super) fn is_through_variable(&self, call: &Call) -> bool {
        call.callee().is_some_and(|callee| self.summaries.scope(callee.file).is_variable(&callee))
    }

    /// Whether a destructor, an operator or a default argument in sight reads the last error, or an exit handler may.
    pub fn has_implicit_reader(&self, file: &File) -> bool {
        let scope = self.summaries.scope(file.id);
        scope.any_file(Question("reads the last error unseen", 0), |file| {
            let reads = |at: u32| {
                let checks = self.summaries.of_function(FunctionId { file: file.id, at }).checks_last_error;
                checks.is_possible() && !checks.is_guessed()
            };
            file.skim.mentions_cuda
                && (file.text().contains("atexit(") || file.has_default_read() || file.implicit_functions().any(reads))
        })
    }
}
