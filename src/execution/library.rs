//! Runs the calls of libraries whose headers are out of sight, by their rows in the table.

use smallvec::SmallVec;

use super::effect::{Access, Effect, Task};
use super::executor::Executor;
use super::state::State;
use super::stream_fault::{Queuing, Writes};
use super::term::Val;
use crate::api::Hints;
use crate::api::libraries::{self, Class, Does};
use crate::ir::{Call, Callee, Computation, Constant, Lookup, Operator, Sort, Value, tokens_key};

impl Executor<'_> {
    /// Returns its result, or `None` if the table does not say what it does.
    pub fn call_library(&mut self, state: &mut State, call: &Call) -> Option<Val> {
        let does = call.in_library().filter(|&does| does != Does::Copies || call.arguments.len() == 4)?;
        let values: SmallVec<[Val; 4]> = call.arguments.iter().map(|&operand| self.value(state, operand)).collect();
        match (does, &values[..]) {
            (Does::Copies, &[destination, source, _, stream]) => {
                let at = self.here();
                self.on_work(state, stream, &[(destination, Writes::Yes), (source, Writes::No)], Queuing::Library);
                for (buffer, access) in [(destination, Access::Receive), (source, Access::Send)] {
                    self.apply(state, Effect::Use { value: buffer, access, at });
                    let (is_destination, is_part) = (access == Access::Receive, self.terms[buffer].base != buffer);
                    let task = Task::Copy { buffer, is_destination, is_named_host: false, is_part };
                    self.apply(state, Effect::Enqueue { task, stream, at });
                }
            }
            (Does::Forwards, &[pointer]) if self.graph.as_place(call.arguments[0]).is_none() => return Some(pointer),
            (Does::RoundsUp, &[count, divisor]) => {
                let one = self.terms.of_number(1);
                let added = self.terms.operation(Operator::Subtract, divisor, one);
                let sum = self.terms.offset(count, added);
                return Some(self.terms.operation(Operator::Divide, sum, divisor));
            }
            _ => {}
        }
        Some(self.fresh())
    }

    /// What the form of a call shows, whether or not its body is read: a guard, or a stream that is left out.
    pub fn on_any_call(&mut self, state: &mut State, call: &Call, callee: Callee) {
        let is_guard = || {
            libraries::get().class(callee.name.text()) == Some(Class::Guard)
                || Hints::of(callee.name.text()).is_device_guard()
        };
        if call.object.is_none() && callee.lookup == Lookup::Member(callee.name) && is_guard() {
            return self.on_selection(state);
        }
        let is_run = call.family.is_some_and(|family| libraries::get().runs(family.name, callee.name.text()));
        let how = match self.may_have_stream.then(|| self.project.omitted_stream(&callee)).flatten() {
            Some((parameter, position)) => Queuing::LeftOut { parameter, position },
            None if (is_run && self.lacks_stream(call)) || self.has_default_policy(call, callee) => Queuing::Library,
            None => return,
        };
        let default = self.terms.of_number(0);
        self.on_need(state, self.here());
        self.on_work(state, default, &[], how);
    }

    /// Whether the call's last argument, which is where a stream would stand, is surely none.
    pub fn lacks_stream(&self, call: &Call) -> bool {
        let is_stream = |it: &Value| it.place().is_some_and(|place| self.graph[place].shape.sort == Sort::Stream);
        let is_surely_none = |last: &Value| match *last {
            Value::Place(place) => {
                self.graph[place].shape.is_number || self.graph[place].shape.class.text() == "Arguments"
            }
            Value::Constant(constant) => constant.number().is_some_and(|it| it > 1),
            Value::Computed(id) => matches!(self.graph[id], Computation::Binary(..)),
            _ => false,
        };
        !call.arguments.iter().any(is_stream) && call.arguments.last().is_none_or(is_surely_none)
    }

    fn has_default_policy(&self, call: &Call, callee: Callee) -> bool {
        let (Lookup::Qualified(namespace), [Value::Constant(Constant::Symbol(key)), _, ..]) =
            (callee.lookup, &call.arguments[..])
        else {
            return false;
        };
        let mut policies =
            libraries::get().default_policies(namespace.text()).iter().filter_map(|it| it.split_once("::"));
        policies.any(|(scope, name)| tokens_key([scope, "::", name].map(str::as_bytes)) == *key)
    }
}
