//! Lowers calls to CUDA and its libraries, and launches.

use smallvec::SmallVec;

use super::callee::Written;
use super::{Lowering, Operand};
use crate::api::{self, Argument, Role};
use crate::ir::{Call, Constant, Dropped, Event, Launch, Target, Usage, Value};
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
            let (writes, reads) =
                (function.written_handle() == Some(position), function.read_handle() == Some(position));
            let is_output = code.kind(argument.start) == Kind::Ampersand && argument.len() == 2;
            let operand = match writes || reads || is_output {
                true if !self.follows_memory() => self.evaluate_exactly(argument, Usage::Read),
                _ => self.passed(argument, Usage::Read),
            };
            let operand =
                if function.argument(position) == Argument::Registered { self.registered(operand) } else { operand };
            match operand {
                // The call itself stands for the use of its handle.
                Operand::AddressOf(place) if writes => self.depend_on_names(place, argument),
                Operand::Place(_) if reads => {}
                Operand::AddressOf(place) if self.is_shown_by_call(operand) => {
                    self.graph[place].is_concurrency_flag |= asks_concurrency
                }
                _ if self.is_shown_by_call(operand) => {}
                // An API writes its output at once and keeps no pointer, so the place is not aliased.
                Operand::AddressOf(place) => {
                    self.graph[place].is_concurrency_flag |= asks_concurrency;
                    self.consume(Operand::Place(place), Usage::Escape, span);
                    self.store(place, Operand::Unknown, span);
                }
                _ if function.argument(position) == Argument::Kept => self.consume(operand, Usage::Escape, span),
                _ => self.consume(operand, usage, span),
            }
            arguments.push(operand.as_argument());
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

    /// In `cudaHostRegister(matrix.Data(), ...)` the object stands for the memory that it gives.
    fn registered(&self, operand: Operand) -> Operand {
        let getter = self.graph.nodes.get(self.cursor as usize).and_then(|node| node.event.call());
        let gives_it =
            |call: &&Call| call.arguments.is_empty() && call.results.first().copied() == operand.as_argument().place();
        getter.filter(gives_it).and_then(|call| call.object).map_or(operand, Operand::Within)
    }

    /// `tail` runs from the `<<<` to the end of the arguments.
    pub(super) fn launch(&mut self, kernel: Run, tail: Run, whole: Run) {
        let code = self.code;
        let Some(open) = code.launch_end(tail, tail.start) else { return };
        if code.kind(kernel.start) != Kind::Name {
            self.mention(kernel.until(kernel.start + 1));
        }
        let configuration = Run::new(tail.start + 3, open - 3);
        let stream = if self.follows_memory() {
            let values = self.each_argument(&code.split_commas(configuration), Usage::Read);
            values.get(3).copied().unwrap_or(if values.len() > 1 {
                Value::Constant(Constant::ZERO)
            } else {
                Value::Unknown
            })
        } else {
            self.arguments(configuration, Usage::Read);
            Value::Unknown
        };
        let arguments = if code.kind_in(tail, open) == Kind::OpenParen {
            self.argument_values(&code.split_commas(code.inside(open)), Usage::Read, true)
        } else {
            self.mention(tail.from(open));
            SmallVec::new()
        };
        self.understand(tail.start);
        self.emit_launch(arguments, stream, code.span(whole));
    }

    pub(super) fn emit_launch(&mut self, arguments: SmallVec<[Value; 4]>, stream: Value, span: Span) {
        let launch =
            Launch { written: Location { file: self.file, span }, arguments, stream, needs: self.needed_flags(span) };
        self.emit(Event::Launch(Box::new(launch)), span);
    }
}
