//! Wrappers: macros, and helpers that are given a status. Each use gets a copy of the wrapper's graph.

use super::argument::{BuiltName, Piece};
use super::graph::{Event, Graph, Wrapper};
use super::ids::PlaceId;
use super::place::PlaceKind;
use super::value::Value;
use crate::api::Role;

impl Wrapper {
    /// The graph that each use gets a copy of.
    pub fn copied(&self) -> &Graph {
        self.whole.as_ref().unwrap_or(&self.graph)
    }

    pub fn weight(&self) -> usize {
        self.graph.weight() + self.copied().weight()
    }

    /// The position of the argument that is a macro's whole body.
    pub fn only_argument(&self) -> Option<u32> {
        let [_, evaluates, ends] = self.graph.nodes.as_slice() else { return None };
        match (&evaluates.event, &ends.event) {
            (Event::Argument { place, .. }, Event::End(Value::Place(yielded))) if place == yielded => {
                self.graph[*place].kind.position()
            }
            _ => None,
        }
    }

    pub fn evaluates(&self, position: u32) -> bool {
        self.graph.has(|event| match event {
            Event::Argument { place, built, .. } => {
                let is_passed_on = |built: &BuiltName| {
                    built.pieces.contains(&Piece::Argument(position))
                        || built.called_with.as_ref().is_some_and(|given| given.contains(&Some(position)))
                };
                self.graph[*place].kind == PlaceKind::Argument(position) || built.as_deref().is_some_and(is_passed_on)
            }
            _ => false,
        })
    }

    /// The place that stands for the status in one argument.
    pub fn subject(&self, position: u32) -> Option<PlaceId> {
        self.graph.given_statuses().find(|&(at, _)| at == position).map(|(_, place)| place)
    }

    pub fn reads_last_error(&self) -> bool {
        self.graph.calls().any(|(_, call)| call.is(Role::ReadsLastError))
    }
}
