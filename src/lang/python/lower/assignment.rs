//! Lowers variables and assignments.

use super::{Lowering, Operand};
use crate::api;
use crate::ir::{Name, Place, PlaceId, PlaceKind, Usage};
use crate::lang::python::syntax::{ExpressionId, ExpressionKind, ScopeKind};

impl Lowering<'_, '_> {
    /// `None` for a variable of a class or of another function.
    fn variable(&mut self, name: ExpressionId) -> Option<PlaceId> {
        let (module, text) = (self.module, self.module.spelling(name));
        let (owner, variable) = module.variable_of(name)?;
        if module.unit_of(owner) != self.unit || module[owner].kind == ScopeKind::Class {
            return None;
        }
        if let Some(&known) = self.variables.get(&(owner, text)) {
            return Some(known);
        }
        let position = module[owner].parameters.iter().position(|parameter| module.text(parameter.name) == text);
        let is_subject = position.is_some_and(|position| self.subject == Some(position as u32));
        let c_type = position.filter(|_| is_subject).and_then(|it| module[owner].parameters[it].c_type.as_deref());
        let place = self.add_place(Place {
            carries_status: is_subject,
            declared: c_type.and_then(|name| api::get().status_type(name.rsplit('.').next()?)),
            kind: position.map_or(PlaceKind::Local, |position| PlaceKind::Parameter(position as u32)),
            name: Name::of(text),
            span: self.span(name),
            is_aliased: variable.is_captured || variable.is_assigned_elsewhere || self.reads_all_variables,
            ..Place::default()
        });
        self.variables.insert((owner, text), place);
        Some(place)
    }

    pub(super) fn read_variable(&mut self, name: ExpressionId) -> Operand {
        let Some(place) = self.variable(name) else { return Operand::Unknown };
        let assignment = self.module.assignment_read_by(name);
        match assignment.and_then(|assignment| self.assigned.get(&assignment.name.start)) {
            Some(&status) => Operand::Status(super::Status { place, ..status }),
            None => Operand::Place(place),
        }
    }

    pub(super) fn assignment(&mut self, targets: &[ExpressionId], value: ExpressionId) {
        let operand = self.evaluate(value);
        match *targets {
            [only] if self.is_waiver(only) => self.waive(operand),
            _ => targets.iter().for_each(|&target| self.assign(target, operand)),
        }
    }

    /// `_ = call()` and `(_,) = call()` are written for no other reason than to drop the status.
    fn is_waiver(&self, target: ExpressionId) -> bool {
        let is_unused = |part: ExpressionId| match self.module[part].kind {
            ExpressionKind::Starred(inner) => self.is_throwaway(inner),
            _ => self.is_throwaway(part),
        };
        match &self.module[target].kind {
            ExpressionKind::Sequence(parts) => parts.iter().copied().all(is_unused),
            _ => is_unused(target),
        }
    }

    /// A variable such as `_` or `_status` that nothing reads.
    fn is_throwaway(&self, target: ExpressionId) -> bool {
        let is_unread = self.module.variable_of(target).is_some_and(|(_, variable)| !variable.is_read);
        is_unread && self.module.spelling(target).starts_with('_')
    }

    pub(super) fn waive(&mut self, operand: Operand) {
        let unused = self.add_place(Place { may_be_unused: true, ..Place::default() });
        self.store(unused, operand, self.statement);
    }

    pub(super) fn assign(&mut self, target: ExpressionId, operand: Operand) {
        match &self.module[target].kind {
            ExpressionKind::Target => match self.variable(target) {
                Some(place) => {
                    if let Operand::Status(status) = operand {
                        self.assigned.insert(self.span(target).start, status);
                    }
                    self.store(place, operand, self.statement);
                }
                None => self.consume(operand, Usage::Escape, self.span(target)),
            },
            ExpressionKind::Sequence(parts) => self.unpack(parts, operand),
            &ExpressionKind::Starred(inner) => self.assign(inner, operand),
            _ => {
                self.consume(operand, Usage::Escape, self.span(target));
                self.use_all(&[target], Usage::Escape);
            }
        }
    }

    fn unpack(&mut self, targets: &[ExpressionId], whole: Operand) {
        let Some((&first, others)) = targets.split_first() else { return };
        match self.module[first].kind {
            // It takes the status only if there are enough outputs for the others.
            ExpressionKind::Starred(rest) => {
                self.consume(whole, Usage::Escape, self.span(first));
                self.assign(rest, Operand::Unknown);
            }
            _ if self.module.spelling(first) == "_" && self.is_throwaway(first) => self.pass_over(whole),
            _ => {
                let status = self.first_part(whole, self.span(first));
                self.assign(first, status);
            }
        }
        others.iter().for_each(|&other| self.assign(other, Operand::Unknown));
    }
}
