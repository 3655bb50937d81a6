//! The printed form of a summary, for `cudacheck dump`.

use super::conditions::{Condition, Relation};
use super::effect::{Effect, Summary, Task, Timeline};
use super::term::{Term, Val};
use crate::ir::Constant;

impl Summary {
    /// A line for each case, followed by one for each of its effects.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for case in &self.cases {
            let guard: Vec<String> = case.guard.iter().map(|&condition| self.condition(condition)).collect();
            lines.push(if guard.is_empty() {
                "case: always".into()
            } else {
                format!("case: if {}", guard.join(" and "))
            });
            lines.extend(case.effects.iter().map(|&effect| format!("  {}", self.effect(effect))));
            lines.extend(case.result.map(|result| format!("  return {}", self.value(result))));
        }
        lines.extend(self.cases.is_empty().then(|| "case: none, it never returns".into()));
        lines.extend((!self.strays.is_empty()).then(|| "on some path: works on the default stream".into()));
        lines.extend(self.needs_device.map(|_| "on some path: works on the caller's device".into()));
        lines.extend(self.may_fail.then(|| "on failure: returns".into()));
        lines.extend(self.throws_on_failure.then(|| "on failure: throws".into()));
        lines
    }

    fn condition(&self, Condition { left, relation, right, holds }: Condition) -> String {
        let sign = match (relation, holds) {
            (Relation::Equal, true) => "==",
            (Relation::Equal, false) => "!=",
            (Relation::Less, true) => "<",
            (Relation::Less, false) => ">=",
        };
        format!("{} {sign} {}", self.value(left), self.value(right))
    }

    fn effect(&self, effect: Effect) -> String {
        let named = |verb: &str, value: Val| format!("{verb} {}", self.value(value));
        match effect {
            Effect::Use { value, access, .. } => format!("{} ({access:?})", named("use", value)).to_owned(),
            Effect::Call { function, .. } => format!("call {}", function.name),
            Effect::Wait(Timeline::Unknown) => "maybe wait".into(),
            Effect::Wait(Timeline::Device) => "wait for the device".into(),
            Effect::Wait(Timeline::Stream(value) | Timeline::Event(value)) => named("wait for", value),
            Effect::OrderStreams => "order streams".into(),
            Effect::Acquire { value, allocator, .. } => format!("{} by {}", named("acquire", value), allocator.name),
            Effect::Release { value, deallocator, .. } => {
                format!("{} by {}", named("release", value), deallocator.name)
            }
            Effect::MayRelease(value) => named("maybe release", value),
            Effect::Escape(value) => named("escape", value),
            Effect::Forget(value) => named("overwrite", value),
            Effect::ForgetGlobals => "overwrite globals".into(),
            Effect::Store { address, value } => format!("store {} = {}", self.cell(address), self.value(value)),
            Effect::Enqueue { task, stream, .. } => {
                let task = match task {
                    Task::Kernel => "a kernel".into(),
                    Task::Record(event) => named("a record of", event),
                    Task::Copy { buffer, is_destination, .. } => {
                        named(if is_destination { "a copy to" } else { "a copy from" }, buffer)
                    }
                };
                format!("enqueue {task} {}", named("on", stream))
            }
            Effect::SetDevice { device, .. } => named("set device", device),
            Effect::MayReset => "maybe reset the device".into(),
        }
    }

    /// What lies at an address.
    fn cell(&self, address: Val) -> String {
        match self.term(address) {
            Term::Argument(position) => format!("arg{position}"),
            Term::This => "this".into(),
            Term::Captured(name) | Term::Global(name, ..) => name.to_string(),
            Term::Field(object, name) => format!("{}.{name}", self.cell(object)),
            Term::Offset(start, index) => format!("{}[{}]", self.value(start), self.value(index)),
            _ => format!("{}[0]", self.value(address)),
        }
    }

    fn value(&self, value: Val) -> String {
        match self.term(value) {
            Term::Constant(Constant::Symbol(key)) => format!("symbol {:04x}", key as u16),
            Term::Constant(Constant::Number(number) | Constant::Code(_, number)) => number.to_string(),
            Term::Size(_) => "sizeof".into(),
            Term::Initial(cell) => self.cell(cell),
            Term::Later(cell, _) => format!("later {}", self.cell(cell)),
            Term::This => "this".into(),
            Term::Argument(_) | Term::Captured(_) | Term::Global(..) | Term::Field(..) => {
                format!("&{}", self.cell(value))
            }
            Term::Offset(start, by) => format!("({} + {})", self.value(start), self.value(by)),
            Term::Part(whole, name) => format!("{}.{name}", self.value(whole)),
            Term::With(rest, name, field) => format!("{{{}, .{name} = {}}}", self.value(rest), self.value(field)),
            Term::Either(one, other, _) => format!("({} or {})", self.value(one), self.value(other)),
            Term::Operation(operator, left, right) => {
                format!("{operator:?}({}, {})", self.value(left), self.value(right))
            }
            Term::Registration(memory) => format!("the pinning of {}", self.value(memory)),
            Term::EntryDevice => "the caller's device".into(),
            _ => format!("v{}", value.0),
        }
    }
}
