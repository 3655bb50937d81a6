//! What runs when a scope ends: destructors, the lambdas of guards, and `cleanup` attributes.

use super::callee::Written;
use super::{Destination, Lowering, Operand};
use crate::api::{Hint, Hints};
use crate::ir::{Call, CallContext, Callee, Event, Lookup, NOWHERE, Name, NodeId, PlaceId, Projection, Target, Value};
use crate::lang::cpp::resolver::Meaning;
use crate::lang::cpp::syntax::{Kind, Run, Type, is_upper_case};
use crate::source::Span;

#[derive(Clone, Copy)]
pub(super) struct Cleanup {
    callee: Callee,
    /// The variable whose address it is given.
    argument: Option<PlaceId>,
    object: Option<PlaceId>,
    /// How many blocks were open at its declaration.
    depth: usize,
}

impl Lowering<'_> {
    /// `node` as a target that lies in the current scope.
    pub(super) fn destination(&self, node: NodeId) -> Destination {
        Destination { node, cleanups: self.cleanups.len() }
    }

    /// Runs the pending clean-ups but for the first `kept`, the latest first.
    pub(super) fn run_cleanups(&mut self, kept: usize, span: Span) {
        for index in (kept..self.cleanups.len()).rev() {
            if self.cursor != NOWHERE && self.exceeded.is_none() {
                self.run_cleanup(self.cleanups[index], span);
            }
        }
    }

    /// How many clean-ups a `goto` leaves pending. Its label is taken to be in the function's own block.
    pub(super) fn cleanups_at_labels(&self) -> usize {
        self.cleanups.partition_point(|cleanup| cleanup.depth <= 1)
    }

    fn run_cleanup(&mut self, Cleanup { callee, argument, object, .. }: Cleanup, span: Span) {
        let arguments = argument.map(Value::AddressOf).into_iter().collect();
        let call = self.new_call(Target::Project(callee), arguments, &Written::implicit(callee, span));
        self.emit(Event::Call(Box::new(Call { context: CallContext::ScopeExit, object, ..call })), span);
    }

    fn at_scope_exit(&mut self, callee: Callee, argument: Option<PlaceId>, object: Option<PlaceId>) {
        self.cleanups.push(Cleanup { callee, argument, object, depth: self.scopes.open_blocks });
    }

    fn destructor(&self, class: Name) -> Option<Callee> {
        let name = self.resolver.has_destructor(class).then(|| Name::of(&format!("~{class}")))?;
        Some(self.callee_with(name, Lookup::Member(class), Some(0)))
    }

    /// For a local object. `holds` are the functions that it was made with.
    pub(super) fn destroy_at_scope_exit(
        &mut self,
        place: PlaceId,
        object: Type,
        holds: &[Callee],
        is_named_like_guard: bool,
    ) {
        let destructor = self.destructor(object.class);
        let runs_lambda = if self.resolver.is_class(object.class) { destructor.is_some() } else { is_named_like_guard };
        let lambdas = holds.iter().filter(|held| runs_lambda && matches!(held.lookup, Lookup::Lambda(_)));
        lambdas.copied().chain(destructor).for_each(|callee| self.at_scope_exit(callee, None, Some(place)));
    }

    /// Whether a macro may keep its arguments for later, as `DEFER(cudaFree(p))` does.
    pub(super) fn may_defer(&self, meaning: &Meaning, written: &Written) -> bool {
        let name = written.callee.name.text();
        let has_call = || written.arguments.iter().any(|&argument| self.code.call_starts(argument).next().is_some());
        let makes_lambda = |event: &Event| matches!(event, Event::Closure(_));
        let may_keep = || match meaning {
            Meaning::Wrapper(wrapper) if wrapper.graph.has(makes_lambda) => true,
            Meaning::Wrapper(_) | Meaning::Unknown => {
                is_upper_case(name) && Hints::of(name).has(Hint::Guard) && !Hints::of(name).has(Hint::Check)
            }
            _ => false,
        };
        may_keep() && has_call()
    }

    /// Reads `__attribute__((cleanup(f)))` in `head`.
    pub(super) fn apply_cleanup_attribute(&mut self, head: Run, place: PlaceId) {
        let code = self.code;
        let attributes = code.outermost(head).filter_map(|index| Some(Run::new(index, code.attribute_end(index)?)));
        for word in attributes.flat_map(Run::indices) {
            if matches!(code.text(word), "cleanup" | "__cleanup__") && code.kind(word + 2) == Kind::Name {
                self.graph[place].is_aliased = true;
                self.graph[place].shape.is_owner = true;
                self.at_scope_exit(self.callee(word + 2, Some(1)), Some(place), None);
            }
        }
    }

    /// Destroys the object that the call `whole` makes, where nothing keeps it: `Fatal().stream()`, `Fatal() << x`.
    pub(super) fn end_temporary(&mut self, name: usize, whole: Run) {
        let code = self.code;
        let is_dropped = match code.kind(whole.end) {
            Kind::Dot | Kind::Less => true,
            Kind::Semicolon | Kind::End => code.span(whole).start == self.statement.start,
            _ => false,
        };
        if let Some(destructor) =
            is_dropped.then(|| self.class_made_by(name)).flatten().and_then(|it| self.destructor(it))
        {
            self.run_cleanup(Cleanup { callee: destructor, argument: None, object: None, depth: 0 }, code.span(whole));
        }
    }

    /// For `delete pointer`.
    pub(super) fn destroy_pointee(&mut self, pointer: Operand, declared: Type, span: Span) {
        let destructor = (declared.layers == 1).then(|| self.destructor(declared.class)).flatten();
        if let Some((destructor, pointer)) = destructor.zip(pointer.place()) {
            let object = self.part(pointer, Projection::Index(Value::ZERO), span);
            self.run_cleanup(Cleanup { callee: destructor, argument: None, object: Some(object), depth: 0 }, span);
        }
    }

    /// The class, if the call at `name` makes an object.
    pub(super) fn class_made_by(&self, name: usize) -> Option<Name> {
        let code = self.code;
        let class =
            Some(self.resolved(Type::of_class(self.name_at(name))).class).filter(|&it| self.resolver.is_class(it))?;
        let callee = self.callee(name, Some(code.split_commas(code.call_arguments(name)?).len()));
        matches!(self.meaning(&callee, code.tokens[name].span, false), Meaning::Class).then_some(class)
    }
}
