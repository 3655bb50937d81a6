//! Appends nodes and edges to the graph.

use super::{Destination, Lowering, Operand};
use crate::ir::{
    BuildFlags, Computation, Constant, Event, Home, Jump, NOWHERE, Node, NodeId, PlaceId, PlaceKind, Test, Timing,
    Touch, Usage, Value,
};
use crate::lang::cpp::syntax::{UnitKind, needed_flags};
use crate::source::Span;

impl Lowering<'_> {
    fn add(&mut self, event: Event, span: Span) -> NodeId {
        self.spend(1);
        self.graph.nodes.push(Node {
            event,
            span: self.splicing.unwrap_or(span),
            statement: self.statement,
            in_block: self.in_block,
            is_spliced: self.splicing.is_some(),
            timing: self.timing,
            next: [NOWHERE; 2],
        });
        (self.graph.nodes.len() - 1) as NodeId
    }

    /// A place to jump to. [`Self::place`] puts it in the flow.
    pub(super) fn label(&mut self) -> NodeId {
        self.add(Event::Pass, self.statement)
    }

    /// Deferred code stays deferred, whatever lies inside it.
    pub(super) fn timed<T>(&mut self, timing: Timing, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.timing;
        if outer != Timing::Deferred {
            self.timing = timing;
        }
        let result = lower(self);
        self.timing = outer;
        result
    }

    /// Ends the current path at `target`.
    pub(super) fn go(&mut self, target: NodeId) {
        if self.cursor != NOWHERE {
            self.graph.nodes[self.cursor as usize].next[0] = target;
        }
        self.cursor = NOWHERE;
    }

    /// Goes on at `label`, which the current path also falls into.
    pub(super) fn place(&mut self, label: NodeId) {
        self.go(label);
        self.cursor = label;
    }

    pub(super) fn emit(&mut self, event: Event, span: Span) -> NodeId {
        self.notice(&event);
        let leaves = event.leaves();
        let node = self.add(event, span);
        self.place(node);
        if leaves {
            self.cursor = NOWHERE;
        }
        node
    }

    pub(super) fn branch(&mut self, event: Event, span: Span, targets: [NodeId; 2]) -> NodeId {
        let node = self.emit(event, span);
        self.graph.nodes[node as usize].next = targets;
        self.cursor = NOWHERE;
        node
    }

    pub(super) fn fork(&mut self, targets: [NodeId; 2]) {
        self.branch(Event::Pass, self.statement, targets);
    }

    pub(super) fn test(&mut self, place: PlaceId, constant: Constant, span: Span, targets: [NodeId; 2]) -> NodeId {
        self.branch(Event::Test(Test { place, constant, verdict: None, branch: None, is_muted: false }), span, targets)
    }

    /// Starts to track the variables that `event` puts a status or a resource into.
    fn notice(&mut self, event: &Event) {
        match *event {
            Event::Call(ref call) => {
                call.status().into_iter().for_each(|(status, _)| self.carry_status(status));
                if let Some(handle) = call.written_handle() {
                    self.track(handle);
                }
            }
            Event::Derive { to, .. } => {
                self.carry_status(to);
                self.graph[to].is_verdict = true;
            }
            Event::Store { to, value } | Event::Declare { to, value } => match value {
                Value::Place(from) => self.inherit(to, from),
                Value::Constant(_) => self.expect_facts(to),
                _ => {}
            },
            Event::Test(Test { place, verdict, .. }) => {
                self.expect_facts(place);
                if let Some((to, _)) = verdict {
                    self.inherit(to, place);
                    self.graph[to].is_verdict |= self.graph[place].carries_status;
                }
            }
            _ => {}
        }
    }

    pub(super) fn store(&mut self, to: PlaceId, operand: Operand, span: Span) {
        let value = self.stored(to, operand, span);
        self.emit(Event::Store { to, value }, span);
    }

    /// The value that `to` gets.
    pub(super) fn stored(&mut self, to: PlaceId, operand: Operand, span: Span) -> Value {
        if self.graph[to].is_object && matches!(operand, Operand::Place(from) if self.graph[from].carries_status) {
            self.note_use(operand, Usage::Escape, span);
        }
        self.settle(operand, span)
    }

    /// For a value that goes nowhere that the graph shows.
    pub(super) fn consume(&mut self, operand: Operand, usage: Usage, span: Span) {
        self.note_use(operand, usage, span);
        self.touch(operand, if usage == Usage::Escape { Touch::Escape } else { Touch::Read }, span);
    }

    /// Shows a use to the analysis of statuses, which does not look into operands.
    pub(super) fn note_use(&mut self, operand: Operand, usage: Usage, span: Span) {
        match operand {
            Operand::Place(place) if self.graph[place].is_tracked => _ = self.emit(Event::Use { place, usage }, span),
            Operand::Place(place) => self.note_untracked_use(place),
            Operand::AddressOf(place) => self.alias(place, span),
            _ => {}
        }
    }

    pub(super) fn touch(&mut self, operand: Operand, how: Touch, span: Span) {
        let matters = match (operand, how) {
            (_, Touch::Return) => true,
            (Operand::Unknown | Operand::Constant(_), _) | (Operand::ResultOf(_), Touch::Read) => false,
            (Operand::Place(place), Touch::Read) => self.may_be_shared_memory(place),
            _ => true,
        };
        if matters {
            let value = self.exact(operand);
            self.emit(Event::Touch { value, how }, span);
        }
    }

    /// A local whose address was never taken is none that the GPU may be writing.
    fn may_be_shared_memory(&self, place: PlaceId) -> bool {
        let found = &self.graph[place];
        let is_own = found.home == Home::Function
            && matches!(found.kind, PlaceKind::Temporary | PlaceKind::Local | PlaceKind::Parameter(_));
        !is_own || found.shape.is_reference || self.is_addressed(place)
    }

    /// The operand as a value, with a place for the result of a call.
    pub(super) fn exact(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::ResultOf(node) => {
                let result = self.yielded_by(node);
                self.computed(Computation::Copy(result))
            }
            _ => operand.as_argument(),
        }
    }

    /// The same, for the analysis of memory alone.
    pub(super) fn unfollowed(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Place(place) => self.computed(Computation::Copy(place)),
            Operand::AddressOf(place) => self.computed(Computation::Address(place)),
            _ => self.exact(operand),
        }
    }

    pub(super) fn yielded_by(&mut self, node: NodeId) -> PlaceId {
        let result = self.temporary();
        match &mut self.graph.nodes[node as usize].event {
            Event::Call(call) => *call.yields.get_or_insert(result),
            _ => result,
        }
    }

    /// The operand as a value that can be stored. A kept address lets anything reach the variable.
    pub(super) fn settle(&mut self, operand: Operand, span: Span) -> Value {
        match operand {
            Operand::AddressOf(place) => {
                self.alias(place, span);
                self.unfollowed(operand)
            }
            // A macro that yields a call stays a condition known by its spelling, which two uses share.
            Operand::ResultOf(node) if self.unit.kind != UnitKind::Macro => {
                let result = self.temporary();
                if let Event::Call(call) = &mut self.graph.nodes[node as usize].event {
                    call.results.push(result);
                }
                Value::Place(result)
            }
            _ => self.exact(operand),
        }
    }

    pub(super) fn print(&mut self, span: Span) {
        if self.keeps_prints {
            self.emit(Event::Print, span);
        }
    }

    pub(super) fn throw(&mut self, span: Span) {
        let handler = self.exits.on_throw.unwrap_or(Destination { node: NOWHERE, cleanups: 0 });
        self.run_cleanups(handler.cleanups, span);
        self.branch(Event::Throw, span, [handler.node, NOWHERE]);
    }

    fn go_out(&mut self, destination: Destination, span: Span) {
        self.run_cleanups(destination.cleanups, span);
        self.go(destination.node);
    }

    /// The build flags without which the code at `span` is left out.
    pub(super) fn needed_flags(&mut self, span: Span) -> BuildFlags {
        let Some(conditionals) = self.conditionals else { return BuildFlags::NONE };
        let arm = conditionals.arm_at(self.splicing.unwrap_or(span).start);
        let is_defined = |name: &str| self.resolver.is_macro(name);
        *self.flags_by_arm.entry(arm).or_insert_with(|| needed_flags(conditionals.requirements(arm), &is_defined))
    }

    pub(super) fn leave(&mut self, operand: Operand, span: Span) {
        if let Some((end, result)) = self.exits.on_return {
            self.store(result, operand, span);
            self.go_out(end, span);
        } else {
            let value = self.settle(operand, span);
            if value != Value::Unknown && self.unit.kind != UnitKind::Macro {
                self.touch(value.into(), Touch::Return, span);
            }
            self.run_cleanups(0, span);
            self.emit(Event::Return(value), span);
        }
    }

    pub(super) fn jump(&mut self, jump: Jump, span: Span) {
        let target = match jump {
            Jump::Break => self.exits.on_break,
            Jump::Continue => self.exits.on_continue,
            Jump::Label(key) => Some(Destination { node: self.named_label(key), cleanups: self.cleanups_at_labels() }),
            Jump::Argument(_) => None,
        };
        match target {
            Some(target) => self.go_out(target, span),
            None => self.jump_out(jump, span),
        }
    }

    /// In a macro the target is the user's. Anywhere else a macro hid it, so the path is lost.
    fn jump_out(&mut self, jump: Jump, span: Span) {
        self.emit(if self.unit.kind == UnitKind::Macro { Event::Jump(jump) } else { Event::Opaque }, span);
        self.cursor = NOWHERE;
    }

    pub(super) fn named_label(&mut self, key: u64) -> NodeId {
        if let Some(&(label, _)) = self.labels.get(&key) {
            return label;
        }
        let label = self.label();
        self.labels.insert(key, (label, false));
        label
    }

    pub(super) fn resolve_gotos(&mut self) {
        let mut missing: Vec<_> = self
            .labels
            .iter()
            .filter(|(_, (_, is_placed))| !is_placed)
            .map(|(&key, &(label, _))| (label, key))
            .collect();
        missing.sort_unstable();
        for (label, key) in missing {
            self.cursor = label;
            self.statement = self.graph[label].statement;
            self.jump_out(Jump::Label(key), self.statement);
        }
    }
}
