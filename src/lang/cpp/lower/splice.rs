//! Copies the graph of a macro or helper into its user, with the arguments bound.

use std::sync::Arc;

use smallvec::SmallVec;

use super::binding::Splice;
use super::callee::Written;
use super::{Lowering, Operand};
use crate::ir::{
    ArgumentUse, BuiltName, Call, CallContext, Callee, Dropped, Evaluation, Event, Graph, Jump, Launch, Lookup,
    NOWHERE, Node, NodeId, Place, PlaceId, PlaceKind, Target, Test, Timing, Touch, Usage, Value, Wrapper,
};
use crate::lang::cpp::syntax::{self, Kind, Run};
use crate::limits;
use crate::source::Span;

impl Lowering<'_> {
    pub(super) fn splice_macro(&mut self, wrapper: &Arc<Wrapper>, written: Written) -> Operand {
        let names_tracked = |place: &Place| place.kind.is_outside() && self.watched.contains(&place.name.key());
        let is_idle = wrapper.is_inert && wrapper.whole.is_none() && !wrapper.graph.places.iter().any(names_tracked);
        if is_idle && written.arguments.iter().all(|&argument| self.is_plain(argument)) {
            for (position, &argument) in (0..).zip(&written.arguments).filter(|&(at, _)| wrapper.evaluates(at)) {
                let is_kept = wrapper.subject(position).is_some_and(|it| wrapper.graph.has(|event| escapes(event, it)));
                self.each_argument(&[argument], if is_kept { Usage::Escape } else { Usage::Read });
            }
            // Only its calls are left to copy.
            let mut splice = self.start_splice(wrapper, &written);
            let outer = self.splicing.replace(written.span);
            for node in wrapper.graph.nodes.iter().filter(|node| matches!(node.event, Event::Call(_) | Event::Print)) {
                self.copy_event(&mut splice, node, [NOWHERE; 2]);
            }
            self.splicing = outer;
            return Operand::Unknown;
        }
        let mut splice = self.start_splice(wrapper, &written);
        splice.arguments = written.arguments;
        for (position, &argument) in (0..).zip(&splice.arguments) {
            if !wrapper.evaluates(position) {
                self.understand_all(argument);
            }
            let evaluation =
                wrapper.parameters.get(position as usize).map(|parameter| parameter.evaluation).unwrap_or_default();
            if evaluation != Evaluation::default() {
                self.note_evaluation(argument, evaluation, splice.name, wrapper.defined_at);
            }
        }
        let opens_no_scope =
            wrapper.graph.has(|event| matches!(event, Event::Argument { how: ArgumentUse::Statement(true), .. }));
        if opens_no_scope { self.copy(splice) } else { self.scoped(|this| this.copy(splice)) }
    }

    pub(super) fn splice_helper(
        &mut self,
        wrapper: &Arc<Wrapper>,
        given: &[(Operand, Span)],
        written: &Written,
    ) -> Operand {
        let span = written.span;
        let mut splice = Splice { name: span, ..self.start_splice(wrapper, written) };
        let outer = self.splicing.replace(span);
        let mut is_bound: SmallVec<[bool; 8]> = given.iter().map(|_| false).collect();
        for theirs in wrapper.graph.place_ids() {
            let Some(position) = wrapper.graph[theirs].kind.position() else { continue };
            let default = wrapper.parameters.get(position as usize).and_then(|parameter| parameter.default);
            let operand = given
                .get(position as usize)
                .map_or(default.map_or(Operand::Unknown, Operand::Constant), |given| given.0);
            // The helper's graph shows every use of the status alone.
            if !matches!(operand, Operand::Place(place) if self.graph[place].is_tracked)
                || wrapper.graph[theirs].is_tracked
            {
                let ours = self.bound(&mut splice, theirs);
                self.store(ours, operand, span);
                if operand.place().is_none_or(|place| !self.graph[place].carries_status) {
                    self.touch(operand, Touch::Escape, span);
                }
                self.delegate(&splice, position, ours);
                is_bound.get_mut(position as usize).into_iter().for_each(|is_bound| *is_bound = true);
            }
        }
        for (&(operand, _), _) in given.iter().zip(is_bound).filter(|(_, is_bound)| !is_bound) {
            self.consume(operand, Usage::Escape, span);
        }
        if let Some(template) = written.template {
            self.bind_template(&mut splice, template);
        }
        self.splicing = outer;
        self.copy(splice)
    }

    /// In `check<true>(status)` the flag decides whether the helper throws. With one flag and one test, they match.
    fn bind_template(&mut self, splice: &mut Splice, template: Run) {
        let flags: Vec<_> = self
            .code
            .split_commas(template)
            .into_iter()
            .filter(|flag| self.code.kind(flag.start) == Kind::Constant)
            .collect();
        let mut tested = splice.wrapper.graph.place_ids().filter(|&place| splice.wrapper.graph[place].is_template_flag);
        if let ([flag], Some(theirs), None) = (flags.as_slice(), tested.next(), tested.next()) {
            let (ours, operand) = (self.bound(splice, theirs), self.evaluate(*flag, Usage::Read));
            self.store(ours, operand, splice.span);
        }
    }

    fn start_splice<'s>(&mut self, wrapper: &'s Arc<Wrapper>, written: &Written) -> Splice<'s> {
        let Written { span, name, is_operand, .. } = *written;
        if wrapper.varies || !wrapper.graph.portable_uses.is_empty() {
            self.graph.portable_uses.push(span);
        }
        let graph = wrapper.copied();
        let places = vec![None; graph.places.len()];
        let mut labels = vec![NOWHERE; graph.nodes.len()];
        for (id, node) in graph.iter() {
            let falls_through = node.next == [id + 1, NOWHERE] && !node.event.leaves();
            for target in node.next.into_iter().filter(|&target| target != NOWHERE && !falls_through) {
                if labels[target as usize] == NOWHERE {
                    labels[target as usize] = self.label();
                }
            }
        }
        Splice {
            wrapper,
            span,
            name,
            is_operand,
            has_status: !wrapper.is_macro || wrapper.graph.status_calls().next().is_some(),
            arguments: SmallVec::new(),
            places,
            yielded: None,
            applied_to: None,
            labels,
            result: None,
            end: self.label(),
        }
    }

    fn copy(&mut self, mut splice: Splice) -> Operand {
        let outer = self.splicing.replace(splice.span);
        for (id, node) in splice.wrapper.copied().iter() {
            if splice.labels[id as usize] != NOWHERE {
                self.place(splice.labels[id as usize]);
            }
            let targets = node.next.map(|next| splice.labels.get(next as usize).copied().unwrap_or(NOWHERE));
            let timing = if node.timing == Timing::InOrder { self.timing } else { node.timing };
            self.timed(timing, |this| this.copy_event(&mut splice, node, targets));
            if node.next[0] != id + 1 {
                self.go(targets[0]);
            }
            if self.exceeded.is_some() {
                break;
            }
        }
        self.splicing = outer;
        self.place(splice.end);
        splice.result.map(Operand::Place).or(splice.yielded).unwrap_or(Operand::Unknown)
    }

    fn copy_event(&mut self, splice: &mut Splice, node: &Node, targets: [NodeId; 2]) {
        let (span, wrapper) = (splice.span, splice.wrapper);
        let event = match node.event {
            Event::Pass if node.next[1] == NOWHERE => return,
            Event::Pass | Event::Unlikely => {
                self.branch(node.event.clone(), span, targets);
                return;
            }
            Event::Throw if node.next[0] == NOWHERE => return self.throw(span),
            Event::Throw => {
                self.branch(Event::Throw, span, targets);
                return;
            }
            Event::Test(ref test) => {
                let verdict = test.verdict.map(|(to, truth)| (self.bound(splice, to), truth));
                let is_muted = test.is_muted || wrapper.parameters.iter().any(|parameter| parameter.is_yielded);
                let test = Test {
                    place: self.bound(splice, test.place),
                    constant: test.constant,
                    verdict,
                    branch: None,
                    is_muted,
                };
                self.branch(Event::Test(test), span, targets);
                return;
            }
            Event::Argument { place, how, ref built, is_pasted } => {
                let outer = self.in_message;
                self.in_message |= is_part_of_throw(wrapper.copied(), node);
                self.copy_argument(splice, place, how, built.as_deref(), is_pasted);
                self.in_message = outer;
                return;
            }
            Event::Use { place, usage } => {
                let operand = Operand::Place(self.bound(splice, place));
                // A graph without its `Touch` events shows a use only thus.
                return if wrapper.whole.is_some() {
                    self.note_use(operand, usage, span)
                } else {
                    self.consume(operand, usage, span)
                };
            }
            Event::Touch { value, how } => {
                let operand = self.bound_value(splice, value).into();
                return self.touch(operand, how, span);
            }
            Event::Forget(place) => Event::Forget(self.bound(splice, place)),
            Event::Return(value) if wrapper.is_macro => {
                let operand = self.bound_value(splice, value).into();
                return self.leave(operand, span);
            }
            Event::Return(value) | Event::End(value) => {
                match self.bound_value(splice, value) {
                    Value::Unknown => {}
                    value @ Value::Computed(_) if wrapper.is_macro => splice.yielded = Some(value.into()),
                    // The macro names a variable, which its user may write.
                    Value::Place(place) if wrapper.is_macro && self.is_variable(place) => {
                        splice.yielded = Some(Operand::Place(place))
                    }
                    value => {
                        let to = *splice.result.get_or_insert_with(|| self.temporary());
                        self.graph[to].declared = value.place().and_then(|place| self.graph[place].declared);
                        self.emit(Event::Store { to, value }, span);
                    }
                }
                return self.go(splice.end);
            }
            Event::Jump(Jump::Argument(position)) => {
                let label = splice.arguments.get(position as usize).copied().unwrap_or_default();
                return self.jump(self.jump_to(label), span);
            }
            Event::Jump(jump) => return self.jump(jump, span),
            Event::Print => return self.print(span),
            Event::Closure(_) => return,
            Event::Call(ref call) => Event::Call(Box::new(self.bound_call(splice, call))),
            Event::Launch(ref launch) => {
                let arguments = launch.arguments.iter().map(|&value| self.bound_value(splice, value)).collect();
                let needs = launch.needs.and(self.needed_flags(span));
                let configuration = launch.configuration.map(|value| self.bound_value(splice, value));
                Event::Launch(Box::new(Launch { arguments, configuration, needs, ..**launch }))
            }
            Event::Derive { to, from } => match self.bound(splice, from) {
                from if self.graph[from].carries_status => Event::Derive { to: self.bound(splice, to), from },
                _ => return,
            },
            Event::Declare { to, value } => {
                Event::Declare { to: self.bound(splice, to), value: self.bound_value(splice, value) }
            }
            Event::Store { to, value } => {
                Event::Store { to: self.bound(splice, to), value: self.bound_value(splice, value) }
            }
            Event::Discard { place, how } => Event::Discard { place: self.bound(splice, place), how },
            Event::HostAllocate(place, heap) => Event::HostAllocate(self.bound(splice, place), heap),
            Event::HostRelease(value, heap) => Event::HostRelease(self.bound_value(splice, value), heap),
            Event::Delegate { place, ref wrapper, position } => {
                let place = self.bound(splice, place);
                if !self.graph[place].carries_status {
                    return;
                }
                Event::Delegate { place, wrapper: wrapper.clone(), position }
            }
            Event::Fork(place) => Event::Fork(self.bound(splice, place)),
            Event::Opaque | Event::Abort => node.event.clone(),
        };
        self.emit(event, span);
    }

    fn is_variable(&self, place: PlaceId) -> bool {
        let Place { kind, carries_status, .. } = self.graph[place];
        kind == PlaceKind::Part || (kind != PlaceKind::Temporary && !carries_status)
    }

    fn bound_call(&mut self, splice: &mut Splice, call: &Call) -> Call {
        let is_macro = splice.wrapper.is_macro;
        // A macro's names mean what they do where it is used.
        let as_used = |callee: Callee| match callee.lookup {
            _ if !is_macro || !self.resolver.sees(callee.file) => callee,
            Lookup::InScope(_) => Callee { file: self.file, lookup: self.plain_lookup(callee.name.key()), ..callee },
            _ => Callee { file: self.file, ..callee },
        };
        let target = call.callee().map_or(call.target, |callee| Target::Project(as_used(callee)));
        let context = match call.context {
            CallContext::Statement | CallContext::Operand if self.in_message => CallContext::Message,
            CallContext::Statement if splice.is_operand => CallContext::Operand,
            context => context,
        };
        Call {
            target,
            name: splice.name,
            arguments: call.arguments.iter().map(|&value| self.bound_value(splice, value)).collect(),
            results: call.results.iter().map(|&result| self.bound(splice, result)).collect(),
            object: call.object.map(|object| self.bound(splice, object)),
            yields: call.yields.map(|result| self.bound(splice, result)),
            may_run: call.may_run.clone(),
            context,
            needs: call.needs.and(self.needed_flags(splice.span)),
            is_caught: call.is_caught || self.exits.on_throw.is_some(),
            varies: call.varies || splice.wrapper.varies,
            ..*call
        }
    }

    fn copy_argument(
        &mut self,
        splice: &mut Splice,
        theirs: PlaceId,
        how: ArgumentUse,
        built: Option<&BuiltName>,
        is_pasted: bool,
    ) {
        let Some(position) = splice.wrapper.graph[theirs].kind.position() else { return };
        let run = splice.arguments.get(position as usize).copied().unwrap_or_default();
        // A list macro applies a macro whose name is not followed to each entry. One entry stands for them all.
        if let Some(called_with) = built.and_then(|built| built.called_with.as_ref()).filter(|_| run.is_empty())
            && splice.applied_to.replace(called_with.clone()).as_ref() == Some(called_with)
        {
            return;
        }
        let outer = (self.splicing.take(), self.in_pasted_argument, self.in_unknown_macro, self.in_block);
        self.in_pasted_argument |= is_pasted;
        self.in_unknown_macro |= how == ArgumentUse::Uncertain;
        self.in_block = false;
        let filled = built.and_then(|built| self.nest(None, |this| this.fill_in(built, how, &splice.arguments)));
        let operand = if filled.is_some() {
            filled
        } else if matches!(how, ArgumentUse::Statement(_)) && !syntax::holds_statements(self.code, run) {
            self.simple(run, Dropped::Expression);
            None
        } else if syntax::holds_statements(self.code, run) {
            if how == ArgumentUse::Uncertain {
                self.maybe_statements(run)
            } else {
                self.nest((), |this| this.statements(run))
            }
            None
        } else {
            Some(self.evaluate(run, Usage::Escape))
        };
        (self.splicing, self.in_pasted_argument, self.in_unknown_macro, self.in_block) = outer;
        let Some(operand) = operand else { return };
        // Each evaluation is a value of its own; a variable is bound as itself, so that the macro can write it.
        let ours = match operand {
            Operand::Place(place)
                if !is_pasted || filled.is_some() || self.graph[place].kind == PlaceKind::Temporary =>
            {
                place
            }
            _ => {
                let place = self.temporary();
                self.store(place, operand, splice.span);
                place
            }
        };
        splice.places[theirs.0 as usize] = Some(ours);
        splice.has_status |= self.graph[ours].carries_status;
        self.graph[ours].is_aliased |= splice.wrapper.graph[theirs].is_aliased;
        self.delegate(splice, position, ours);
    }

    fn delegate(&mut self, splice: &Splice, position: u32, place: PlaceId) {
        let parameter = splice.wrapper.parameters.get(position as usize);
        if parameter.is_some_and(|parameter| parameter.is_branched_on) && self.graph[place].carries_status {
            self.emit(Event::Delegate { place, wrapper: splice.wrapper.clone(), position }, splice.span);
        }
    }
}

fn escapes(event: &Event, argument: PlaceId) -> bool {
    matches!(*event, Event::Use { place, usage: Usage::Escape } if place == argument)
}

/// Whether a macro evaluates the argument at `node` to build the exception that it throws.
fn is_part_of_throw(graph: &Graph, node: &Node) -> bool {
    let following = std::iter::successors(Some(node), |node| graph.nodes.get(node.next[0] as usize));
    following
        .take(limits::THROW_NODES)
        .any(|later| matches!(later.event, Event::Throw) && later.span.contains(node.span))
}
