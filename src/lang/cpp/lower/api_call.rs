//! Lowers calls to CUDA and its libraries, and launches.

use smallvec::SmallVec;

use super::callee::Written;
use super::{Lowering, Operand};
use crate::api::{self, Argument, Role};
use crate::ir::{Call, Dropped, Event, Launch, Name, Target, Usage, Value};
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
            let operand = self.evaluate(argument, Usage::Read);
            match operand {
                // The call itself stands for the use of its handle.
                Operand::AddressOf(_) if function.written_handle() == Some(position) => {}
                Operand::Place(_) if function.read_handle() == Some(position) => {}
                // An API writes its output at once and keeps no pointer, so the place is not aliased.
                Operand::AddressOf(place) => {
                    self.graph[place].is_concurrency_flag |= asks_concurrency;
                    self.graph[place].shape.is_plain_struct |= function.argument(position) == Argument::NewPitched;
                    self.forget(place, span);
                }
                _ if function.argument(position) == Argument::Kept => self.note_use(operand, Usage::Escape, span),
                _ => self.note_use(operand, usage, span),
            }
            arguments.push(self.exact(operand));
        }
        let call = Call { varies, ..self.new_call(Target::Api(function), arguments, &written) };
        if !function.is(Role::ReadsLastError) && self.resolver.settings().overwrites_last_error(function.family) {
            self.lose_last_error(function, &written);
        }
        self.emit_status_call(call, function.family, written.span)
    }

    /// To overwrite the last error is to clear it, and then to record any failure.
    fn lose_last_error(&mut self, function: &api::Function, written: &Written) {
        let Some(getter) = function.family.last_error.and_then(|last| api::get().function(&last.get)) else { return };
        let clear = self.new_call(Target::Api(getter), SmallVec::new(), written);
        if let Operand::Place(place) = self.emit_status_call(clear, getter.family, written.span) {
            self.emit(Event::Discard { place, how: Dropped::OnPurpose }, written.span);
        }
    }

    /// `tail` runs from the `<<<` to the end of the arguments.
    pub(super) fn launch(&mut self, kernel: Run, tail: Run, whole: Run) {
        let code = self.code;
        let Some(open) = code.launch_end(tail, tail.start) else { return };
        if code.kind(kernel.start) != Kind::Name {
            self.mention(kernel.until(kernel.start + 1));
        }
        let configuration = Run::new(tail.start + 3, open - 3);
        let given = self.argument_values(&code.split_commas(configuration), Usage::Read, true);
        // One value is a macro that stands for several.
        let left_out = if given.len() > 1 { Value::ZERO } else { Value::Unknown };
        let configuration = std::array::from_fn(|position| given.get(position).copied().unwrap_or(left_out));
        let arguments = if code.kind_in(tail, open) == Kind::OpenParen {
            self.argument_values(&code.split_commas(code.inside(open)), Usage::Read, true)
        } else {
            self.mention(tail.from(open));
            SmallVec::new()
        };
        self.understand(tail.start);
        let name = code.last_name(kernel).filter(|&name| code.kind(name) == Kind::Name);
        self.emit_launch(
            name.map_or(Name::NONE, |name| self.name_at(name)),
            arguments,
            configuration,
            code.span(whole),
        );
    }

    pub(super) fn emit_launch(
        &mut self,
        kernel: Name,
        arguments: SmallVec<[Value; 4]>,
        configuration: [Value; 4],
        span: Span,
    ) {
        let launch = Launch {
            written: Location { file: self.file, span },
            kernel,
            arguments,
            configuration,
            needs: self.needed_flags(span),
        };
        self.emit(Event::Launch(Box::new(launch)), span);
    }
}
