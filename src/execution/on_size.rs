//! Compares the sizes of allocations, copies and memsets with their buffers' types, and with each other.

use rustc_hash::FxHashSet;

use super::amounts::Product;
use super::argument_fault::BadSize;
use super::executor::{Executor, SizedBuffer};
use super::fault::Fault;
use super::state::State;
use super::term::{Origin, Term, Val};
use crate::api::{self, Argument};
use crate::ir::{Call, Operator, Value};

/// A smaller number may well be a size in bytes, whatever else it counts.
const SMALLEST_COUNT: i64 = 32;

impl Executor<'_> {
    /// `made` is what the call has allocated.
    pub fn note_sizes(&mut self, call: &Call, function: &api::Function, values: &[Val], made: Option<Val>) {
        let Some(&size) = function.position(Argument::Bytes).and_then(|position| values.get(position)) else { return };
        let is_of_bytes = |&operand: &Value| {
            self.graph.as_place(operand).is_some_and(|it| self.graph[it].shape.element_bytes() == Some(1))
        };
        // With bytes on one side, a count of them is right whatever the other side holds.
        if made.is_none() && call.arguments.iter().any(is_of_bytes) {
            return;
        }
        for (position, (&operand, &value)) in call.arguments.iter().zip(values).enumerate() {
            let (buffer, pointer, is_allocation) = match (function.argument(position), operand, made) {
                (Argument::New, Value::AddressOf(place), Some(made)) => (made, Some(place), true),
                (role, ..) if role.is_copied() || role == Argument::Filled => {
                    (value, self.graph.as_place(operand), false)
                }
                _ => continue,
            };
            self.seen.sized.push(SizedBuffer { node: self.node, buffer, pointer, size, is_allocation });
        }
    }

    pub fn conclude_sizes(&mut self) {
        let mut all = std::mem::take(&mut self.seen.sized);
        all.sort_by_key(|it| (it.buffer, !it.is_allocation));
        let is_product =
            |&(_, term): &(Val, Term)| !all.is_empty() && matches!(term, Term::Operation(Operator::Multiply, ..));
        let products = self.terms.iter().filter(is_product).map(|(value, _)| self.product(value));
        let counted: FxHashSet<_> = products.filter(is_of_elements).map(|it| (it.scale, it.others)).collect();
        // What is divided by a `sizeof` is a number of bytes.
        let in_bytes = self.terms.iter().filter(|_| !all.is_empty()).filter_map(|(_, term)| match term {
            Term::Operation(Operator::Divide, bytes, by) if matches!(self.terms[by].term, Term::Size(_)) => Some(bytes),
            _ => None,
        });
        let in_bytes: FxHashSet<Val> = in_bytes.collect();
        for same in all.chunk_by(|one, other| one.buffer == other.buffer) {
            let (first, first_size) = (same[0], self.product(same[0].size));
            let has_one_allocation =
                first.is_allocation && same.iter().all(|it| !it.is_allocation || it.size == first.size);
            let in_elements = same.iter().map(|it| self.product(it.size)).find(is_of_elements);
            for sized in same {
                let size = self.product(sized.size);
                let element = sized.pointer.and_then(|it| self.graph[it].shape.element_bytes());
                let is_count = match (size.others.as_slice(), element) {
                    _ if !size.sizes.is_empty() || element == Some(1) || in_bytes.contains(&sized.size) => false,
                    ([], _) if size.scale < SMALLEST_COUNT => false,
                    (&[only], Some(_)) if self.terms[only].origin == Origin::Count && size.scale == 1 => true,
                    (_, Some(_)) => counted.contains(&(size.scale, size.others.clone())),
                    (_, None) => {
                        in_elements.as_ref().is_some_and(|it| (it.scale, &it.others) == (size.scale, &size.others))
                    }
                };
                let overruns = has_one_allocation
                    && size.others == first_size.others
                    && size.bytes().zip(first_size.bytes()).is_some_and(|(used, allocated)| used > allocated);
                let problem =
                    match element.filter(|&bytes| bytes > 1).and_then(|bytes| self.misfit(sized, &size, bytes)) {
                        _ if is_count => BadSize::Count,
                        Some(misfit) => misfit,
                        // An allocation that lacks its `sizeof` is the cause, and has the finding.
                        None if overruns && first_size.sizes.len() >= size.sizes.len() => {
                            BadSize::PastAllocation(self.graph[first.node].span)
                        }
                        None => continue,
                    };
                let subject = sized.pointer.map_or_else(|| self.subject(sized.buffer), |it| self.subject_of_place(it));
                self.seen.faults.push(Fault::Size { site: self.site(sized.node), subject, problem });
            }
        }
    }

    /// How the size contradicts a buffer whose elements have `element` bytes.
    fn misfit(&self, sized: &SizedBuffer, size: &Product, element: u8) -> Option<BadSize> {
        if size.sizes.iter().any(|it| it.is_of_pointer) {
            return (element != 8).then_some(BadSize::OfPointer);
        }
        // A vector type is often counted in its components.
        let is_plain_number = sized.pointer.is_some_and(|it| self.graph[it].shape.class.is_none());
        let given = match size.sizes[..] {
            _ if !sized.is_allocation => return None,
            [only] if only.bytes > 1 && size.scale == 1 && size.others.len() == 1 && is_plain_number => {
                only.bytes.into()
            }
            _ => self.constant_of(sized.size)?,
        };
        (1..element.into()).contains(&given).then_some(BadSize::BelowElement { given, element })
    }

    /// CUB's first call, without scratch memory, stores the size that the second needs.
    pub fn on_scratch(&mut self, state: &mut State, call: &Call, values: &[Val]) {
        let (Some(place), [scratch, size, rest @ ..]) = (call.arguments.get(1).and_then(|it| it.place()), values)
        else {
            return;
        };
        if !self.graph[place].shape.is_number {
            return;
        }
        let is_given_scratch = self.acquisition_of(state, *scratch).is_some();
        if is_given_scratch && !self.terms.is_constant(*size) && rest.contains(size) {
            let (site, subject) = (self.site(self.node), self.subject_of_place(place));
            self.suspect(state, None, None, Fault::Size { site, subject, problem: BadSize::UnmeasuredScratch });
        } else if !is_given_scratch {
            let measured = self.fresh();
            self.define(state, place, measured);
        }
    }
}

fn is_of_elements(product: &Product) -> bool {
    matches!(product.sizes[..], [only] if only.bytes != 1)
}
