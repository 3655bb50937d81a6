//! Lowers calls to CUDA and its libraries, and launches.

use smallvec::SmallVec;

use super::callee::Written;
use super::{Lowering, Operand};
use crate::api::{self, Role};
use crate::ir::{Call, Event, Launch, Target, Usage, Value};
use crate::lang::cpp::syntax::{Kind, Run};
use crate::source::Span;
use crate::vfs::Location;

impl Lowering<'_> {
    pub(super) fn api_call(&mut self, function: &'static api::Function, varies: bool, written: Written) -> Operand {
        let code = self.code;
        let usage =
            if function.name.contains("GetError") { Usage::Decode(function.family.status) } else { Usage::Read };
        let is_concurrency =
            |index| code.text(index).to_ascii_lowercase().replace('_', "").ends_with("concurrentmanagedaccess");
        let asks_concurrency = function.name.contains("Attribute")
            && written.arguments.iter().flat_map(|argument| argument.indices()).any(is_concurrency);
        let mut arguments = SmallVec::new();
        for (position, &argument) in written.arguments.iter().enumerate() {
            let span = code.span(argument);
            let (writes, reads) = (position == 0 && function.writes_handle(), position == 0 && function.reads_handle());
            let is_output = code.kind(argument.start) == Kind::Ampersand && argument.len() == 2;
            let operand = match writes || reads || is_output {
                true => self.evaluate_exactly(argument, Usage::Read),
                false => self.evaluate(argument, Usage::Read),
            };
            match operand {
                // The call itself stands for the use of its handle.
                Operand::AddressOf(place) if writes => self.depend_on_names(place, argument),
                Operand::Place(_) if reads => {}
                // An API writes its output at once and keeps no pointer, so the place is not aliased.
                Operand::AddressOf(place) => {
                    self.graph[place].is_concurrency_flag |= asks_concurrency;
                    self.consume(Operand::Place(place), Usage::Escape, span);
                    self.store(place, Operand::Unknown, span);
                }
                _ if position > 0 && function.is(Role::TakesCallback) => self.consume(operand, Usage::Escape, span),
                _ => self.consume(operand, usage, span),
            }
            arguments.push(operand.as_argument());
        }
        let call = Call { varies, ..self.new_call(Target::Api(function), arguments, &written) };
        self.emit_status_call(call, function.family, written.span)
    }

    /// `tail` runs from the `<<<` to the end of the arguments.
    pub(super) fn launch(&mut self, kernel: Run, tail: Run, whole: Run) {
        let code = self.code;
        let Some(open) = code.launch_end(tail, tail.start) else { return };
        if code.kind(kernel.start) != Kind::Name {
            self.mention(kernel.until(kernel.start + 1));
        }
        self.arguments(Run::new(tail.start + 3, open - 3), Usage::Read);
        let arguments = if code.kind_in(tail, open) == Kind::OpenParen {
            self.each_argument(&code.split_commas(code.inside(open)), Usage::Read)
        } else {
            self.mention(tail.from(open));
            SmallVec::new()
        };
        self.understand(tail.start);
        self.emit_launch(arguments, code.span(whole));
    }

    pub(super) fn emit_launch(&mut self, arguments: SmallVec<[Value; 4]>, span: Span) {
        let launch = Launch { written: Location { file: self.file, span }, arguments, needs: self.needed_flags(span) };
        self.emit(Event::Launch(Box::new(launch)), span);
    }
}
