//! The two sides of a copy, and the asynchronous copies that a call leaves unfinished.

use super::touch::Passing;
use super::tracked::Tracked;
use super::treatment::Pending;
use crate::api::{Argument, ConstantMeaning};
use crate::ir::{Call, Event, NodeId, PlaceId, PlaceKind, Target, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
}

#[derive(Clone, Copy)]
pub struct CopySide {
    pub value: Value,
    pub is_destination: bool,
    /// Where the function or its direction says that it lies.
    pub named: Option<Side>,
}

/// The memory that an argument names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Buffer {
    pub place: PlaceId,
    /// It is the variable itself, rather than what that points to.
    pub is_variable: bool,
    /// It may start anywhere inside.
    pub is_offset: bool,
}

impl Tracked<'_> {
    pub fn copy_sides(&self, call: &Call) -> Vec<CopySide> {
        use {ConstantMeaning::*, Side::*};
        let Some(function) = call.api() else { return Vec::new() };
        let [from, to] = match call.constant(Argument::Direction) {
            Some(HostToDevice) => [Some(Host), Some(Device)],
            Some(DeviceToHost) => [Some(Device), Some(Host)],
            Some(DeviceToDevice) => [Some(Device); 2],
            Some(HostToHost) => [Some(Host); 2],
            _ => [None; 2],
        };
        let side = |(position, &value): (usize, &Value)| {
            let role = function.argument(position);
            let named = match role {
                Argument::HostDestination | Argument::HostSource => Some(Host),
                Argument::DeviceDestination | Argument::DeviceSource => Some(Device),
                Argument::Destination => to,
                Argument::Source => from,
                _ => return None,
            };
            Some(CopySide { value, is_destination: role.is_destination(), named })
        };
        call.arguments.iter().enumerate().filter_map(side).collect()
    }

    pub fn buffer(&self, value: Value) -> Option<Buffer> {
        let place = value.named_place()?;
        let shape = &self.graph[place].shape;
        Some(match value {
            Value::AddressOf(_) if self.graph[place].kind == PlaceKind::Element => {
                Buffer { place: shape.base?, is_variable: false, is_offset: !shape.is_first_element }
            }
            Value::AddressOf(_) => Buffer { place, is_variable: true, is_offset: false },
            _ => Buffer { place, is_variable: false, is_offset: matches!(value, Value::Within(_)) },
        })
    }

    /// The arguments that may be on the host and are still being copied once the call has returned.
    pub(super) fn pending_copies(&self, node: NodeId, call: &Call) -> Vec<(Value, Pending)> {
        let at = self.location(node);
        match call.target {
            Target::Api(function)
                if function.is_asynchronous_copy()
                    && call.constant(Argument::Direction) != Some(ConstantMeaning::HostToHost) =>
            {
                let sides = self.copy_sides(call).into_iter().filter(|side| side.named != Some(Side::Device));
                sides
                    .map(|side| {
                        (
                            side.value,
                            Pending { at, is_destination: side.is_destination, is_named_host: side.named.is_some() },
                        )
                    })
                    .collect()
            }
            Target::Project(callee) if self.project.may_handle_resources(&callee) => {
                let pending = |(position, &value): (usize, &Value)| {
                    value
                        .named_place()
                        .filter(|&place| self.graph[place].is_tracked || value == Value::AddressOf(place))?;
                    Some((value, self.given(at, call, position, Passing::Inside).pending?))
                };
                call.arguments.iter().enumerate().filter_map(pending).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Tracked<'_> {
    /// The next copy in the same straight run of code, if it fills the same buffer but puts that on the other side.
    pub fn opposite_copy(&self, node: NodeId, call: &Call) -> Option<(PlaceId, Side, NodeId)> {
        const FARTHEST: usize = 64;
        let destination = |call: &Call| {
            let sides = self.copy_sides(call);
            let (to, from) =
                (sides.iter().find(|side| side.is_destination)?, sides.iter().find(|side| !side.is_destination)?);
            let buffer = self.buffer(to.value).filter(|it| !it.is_variable && !self.graph[it.place].shape.is_vague)?;
            Some((buffer.place, to.named.filter(|&named| Some(named) != from.named)?, to.value))
        };
        let (place, named, value) = destination(call)?;
        let only_next = |&at: &NodeId| {
            let mut successors = self.flow.expected_successors(at);
            successors.next().filter(|_| successors.next().is_none())
        };
        let is_changed = |&at: &NodeId| {
            matches!(self.graph[at].event, Event::Store { to, .. } if to == place) || self.may_respell(at, place)
        };
        let run = std::iter::successors(only_next(&node), only_next).take(FARTHEST).take_while(|at| !is_changed(at));
        let mut copies = run.filter_map(|at| Some((at, destination(self.graph[at].event.call()?)?)));
        let (other, _) = copies.find(|&(_, (other, side, _))| other == place && side != named)?;
        self.placement(value).is_none().then_some((place, named, other))
    }
}
