//! Copies the graph of a Cython helper, such as `check_status`, into each call that gives it a status.

use std::sync::Arc;

use super::emit::Label;
use super::exits::Exit;
use super::{Form, Lowering, Operand, Status};
use crate::ir::{Call, Event, NOWHERE, Name, Node, Parameter, Place, PlaceId, PlaceKind, Test, Usage, Value, Wrapper};
use crate::lang::python::meaning::Definition;
use crate::lang::python::names::Names;
use crate::limits;
use crate::source::Span;
use crate::vfs::Location;

/// The helper's graph where its parameter at `position` is a status. `None` if it neither tests nor raises, or is past a limit.
fn wrapper<'a>(helper: Definition<'a>, position: u32, names: &Names<'a>) -> Option<Arc<Wrapper>> {
    let key = (helper.function_id(), position);
    if let Some(known) = names.wrappers.get(&key) {
        return known;
    }
    if names.wrapper_depth.get() >= limits::WRAPPER_DEPTH {
        return None;
    }
    // A helper that calls itself finds this.
    names.wrappers.insert(key, None);
    names.wrapper_depth.update(|depth| depth + 1);
    let graph = super::with_subject(helper, names, Some(position)).ok().map(|lowered| lowered.function.graph);
    names.wrapper_depth.update(|depth| depth - 1);
    let graph = graph.filter(|graph| graph.nodes.len() <= limits::CYTHON_HELPER_NODES);
    let found = graph.filter(|graph| graph.has(|event| matches!(event, Event::Test(_) | Event::Throw))).map(|graph| {
        let mut parameters = vec![Parameter::default(); helper.scope().parameters.len()];
        parameters[position as usize].family =
            names.recorded_status_given_to(helper).filter(|&(at, _)| at == position).map(|(_, family)| family);
        Arc::new(Wrapper {
            graph: (*graph).clone(),
            whole: None,
            is_macro: false,
            defined_at: Location { file: helper.module.file, span: helper.scope().name },
            parameters,
            spelling: None,
            varies: false,
            is_inert: false,
        })
    });
    names.wrappers.insert(key, found.clone());
    found
}

/// One copy of a helper's graph.
struct Splice {
    whole: Span,
    name: Span,
    /// The helper's places follow the caller's, from this one on.
    first_place: u32,
    result: PlaceId,
    end: Label,
}

impl Splice {
    fn place(&self, theirs: PlaceId) -> PlaceId {
        PlaceId(self.first_place + theirs.0)
    }

    fn operand(&self, value: Value) -> Operand {
        match value {
            Value::Place(theirs) => Operand::Place(self.place(theirs)),
            Value::Constant(constant) => Operand::Constant(constant),
            _ => Operand::Unknown,
        }
    }
}

impl<'a> Lowering<'_, 'a> {
    /// `given` has the values of the helper's parameters, in order. `None` if the call has to stay a call.
    pub(super) fn splice(
        &mut self,
        helper: Definition<'a>,
        given: &[Operand],
        whole: Span,
        name: Span,
    ) -> Option<Operand> {
        let is_status = |operand: &Operand| match *operand {
            Operand::Status(Status { form, .. }) => form == Form::Code,
            other => other.place().is_some_and(|it| self.graph[it].carries_status && !self.graph[it].is_verdict),
        };
        let parameters = &helper.scope().parameters;
        let fits = given.len() <= parameters.len() && parameters.iter().all(|it| !it.is_starred);
        let position = given.iter().position(is_status).filter(|_| fits && self.names.others.is_plain(helper))? as u32;
        let wrapper = wrapper(helper, position, self.names)?;
        let subject = wrapper.subject(position)?;

        let (first_place, [end]) = (self.graph.places.len() as u32, self.labels());
        for &theirs in &wrapper.graph.places {
            self.add_place(Place {
                kind: PlaceKind::Temporary,
                name: Name::NONE,
                span: whole,
                declared: None,
                ..theirs
            });
        }
        let splice = Splice { whole, name, first_place, result: self.temporary(), end };
        self.is_splicing = true;
        for (at, &operand) in (0..).zip(given).filter(|&(at, _)| at != position) {
            match wrapper.graph.place_ids().find(|&it| wrapper.graph[it].kind.position() == Some(at)) {
                Some(theirs) => self.store(splice.place(theirs), operand, whole),
                None => self.consume(operand, Usage::Read, whole),
            }
        }
        self.examine(given[position as usize]);
        self.store(splice.place(subject), given[position as usize], whole);
        // A helper that is known to be given such statuses is judged once, and not in each use.
        if wrapper.parameters[position as usize].family.is_some() {
            self.emit(Event::Delegate { place: splice.place(subject), wrapper: wrapper.clone(), position }, whole);
        }
        let labels: Vec<Label> = wrapper.graph.nodes.iter().map(|_| self.labels::<1>()[0]).collect();
        for (node, &label) in wrapper.graph.nodes.iter().zip(&labels) {
            self.place(label);
            let targets = node.next.iter().take_while(|&&next| next != NOWHERE).map(|&next| labels[next as usize]);
            self.copy(&splice, node, &targets.collect::<Vec<_>>());
        }
        self.place(end);
        self.is_splicing = false;
        Some(Operand::Place(splice.result))
    }

    fn copy(&mut self, splice: &Splice, node: &Node, targets: &[Label]) {
        let event = match node.event {
            Event::Throw if targets.is_empty() => return self.leave(Exit::Raise(None), splice.whole),
            Event::Return(value) | Event::End(value) => {
                self.store(splice.result, splice.operand(value), splice.whole);
                return self.go(splice.end);
            }
            Event::Pass | Event::Closure(_) if let [next] = *targets => return self.go(next),
            Event::Test(ref test) => Event::Test(Test { place: splice.place(test.place), ..test.clone() }),
            Event::Store { to, value } => Event::Store { to: splice.place(to), value: splice.operand(value).value() },
            Event::Use { place, usage } => Event::Use { place: splice.place(place), usage },
            Event::Discard { place, how } => Event::Discard { place: splice.place(place), how },
            Event::Fork(place) => Event::Fork(splice.place(place)),
            Event::Delegate { place, ref wrapper, position } => {
                Event::Delegate { place: splice.place(place), wrapper: wrapper.clone(), position }
            }
            Event::Call(ref call) => Event::Call(Box::new(Call {
                name: splice.name,
                results: call.results.iter().map(|&result| splice.place(result)).collect(),
                is_caught: call.is_caught || self.is_caught(),
                ..(**call).clone()
            })),
            // The other events that Python has hold no place.
            ref event => event.clone(),
        };
        self.branch(event, splice.whole, targets);
    }
}
