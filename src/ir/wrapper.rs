//! Wrappers: macros, and helpers that are given a status. Each use gets a copy of the wrapper's graph.

use super::graph::{Event, Graph};
use super::name::Name;
use super::place::{Constant, PlaceId, PlaceKind, Value};
use crate::api::{self, FamilyId, Role};
use crate::source::Span;
use crate::vfs::Location;

#[derive(Clone, Debug)]
// Threads count their references to it all the time, which must not evict its fields from each other's caches.
#[repr(align(64))]
pub struct Wrapper {
    pub graph: Graph,
    pub is_macro: bool,
    /// Its name in its definition.
    pub defined_at: Location,
    pub parameters: Vec<Parameter>,
    /// For a macro that only spells a name, like `cuda##word`.
    pub spelling: Option<Box<[Piece]>>,
    /// Other definitions expect another family or yield something else.
    pub varies: bool,
    /// A macro that at most computes and prints, so its users need no copy of its branches.
    pub is_inert: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    /// The family whose codes it is compared with.
    pub family: Option<FamilyId>,
    pub evaluation: Evaluation,
    /// Nothing looks at its value.
    pub is_ignored: bool,
    /// A branch depends on it.
    pub is_branched_on: bool,
    /// The wrapper's value is this argument's.
    pub is_yielded: bool,
    /// The constant that a function takes when the argument is left out.
    pub default: Option<Constant>,
}

/// How often a macro evaluates one argument, over all its definitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Evaluation {
    pub may_drop: bool,
    pub may_repeat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentUse {
    Value,
    /// `true` outside any block, where what it declares stays in the user's scope.
    Statement(bool),
    /// Given to an unknown macro or a lambda, so it runs any number of times.
    Uncertain,
}

/// Part of a name that a macro pastes together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(Name),
    Argument(u32),
}

/// A name that a macro makes of its arguments, as in `cuda##tail` or `fn(__VA_ARGS__)`.
#[derive(Clone, Debug)]
pub struct BuiltName {
    pub pieces: Box<[Piece]>,
    /// If the macro calls it: for each argument of that call, which of the macro's own it is.
    pub called_with: Option<Box<[Option<u32>]>>,
}

/// A call that is the argument of a macro which does not run it exactly once.
#[derive(Clone, Copy, Debug)]
pub struct RiskyArgument {
    pub macro_name: Span,
    /// Where the macro is defined.
    pub definition: Location,
    pub call: Span,
    pub call_name: Span,
    pub statement: Span,
    pub evaluation: Evaluation,
}

impl Wrapper {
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

    pub fn pastes_api_names(&self) -> bool {
        let starts_like_api = |pieces: &[Piece]| matches!(pieces, [Piece::Text(start), _, ..] if api::get().starts_like_a_name(start.text().as_bytes()));
        self.spelling.as_deref().is_some_and(starts_like_api)
            || self.graph.has(
                |event| matches!(event, Event::Argument { built: Some(built), .. } if starts_like_api(&built.pieces)),
            )
    }
}
