//! What a function of the project does with a status: whether it hands one back, drops one, or checks one.

use super::bindings::is_left_alone;
use super::meaning::{Definition, Meaning};
use super::names::Names;
use super::syntax::{ExpressionId, ExpressionKind, Index, ScopeKind, StatementKind};
use crate::api::{FamilyId, Role};
use crate::ir::Binding;
use crate::limits;

/// A result that is, or starts with, a status.
#[derive(Clone, Copy, PartialEq)]
pub struct StatusResult {
    pub family: FamilyId,
    pub binding: Binding,
    pub is_tuple: bool,
}

impl StatusResult {
    pub fn of(family: FamilyId, binding: Binding) -> Self {
        Self { family, binding, is_tuple: binding == Binding::CudaPython }
    }
}

impl<'a> Names<'a> {
    /// For a function that always ends in `return call(...)`, so that its caller has to check.
    pub(super) fn status_returned_by(&self, function: Definition<'a>) -> Option<StatusResult> {
        self.status_at_depth(function, 0)
    }

    fn status_at_depth(&self, function: Definition<'a>, depth: usize) -> Option<StatusResult> {
        let scope = function.scope();
        let depth = depth + scope.returns.len();
        let ends_in_return = matches!(scope.body.last()?.kind, StatementKind::Return(_));
        if !ends_in_return || scope.is_async || depth > limits::PYTHON_RETURNS {
            return None;
        }
        let mut results = scope.returns.iter().map(|&value| self.status_of(function, value?, depth));
        let first = results.next()??;
        (results.all(|other| other == Some(first)) && self.others.is_plain(function)).then_some(first)
    }

    fn status_of(&self, function: Definition<'a>, value: ExpressionId, depth: usize) -> Option<StatusResult> {
        match function.module[value].kind {
            ExpressionKind::Subscript { object, index: Index::At(0) } => {
                let whole = self.status_of(function, object, depth).filter(|whole| whole.is_tuple)?;
                Some(StatusResult { is_tuple: false, ..whole })
            }
            ExpressionKind::Call { callee, .. } => match self.meaning(function.module, callee) {
                Meaning::Api(called, _) if is_left_alone(called) || called.is(Role::ReadsLastError) => None,
                Meaning::Api(called, binding) => Some(StatusResult::of(called.family, binding)),
                Meaning::Function(inner) => self.status_at_depth(inner, depth),
                _ => None,
            },
            _ => None,
        }
    }
}

impl<'a> Definition<'a> {
    /// The parameter that the one argument of a call goes to, if no other is required.
    fn only_parameter(self) -> Option<&'a str> {
        let scope = self.scope();
        let is_static = scope.decorators.iter().any(|&decorator| self.module.spelling(decorator) == "staticmethod");
        let is_method = self.module[scope.parent?].kind == ScopeKind::Class && !is_static;
        let (first, others) = scope.parameters.get(usize::from(is_method)..)?.split_first()?;
        (!first.is_starred && others.iter().all(|other| !other.is_required)).then(|| self.module.text(first.name))
    }

    fn is_name(self, id: ExpressionId, name: &str) -> bool {
        matches!(self.module[id].kind, ExpressionKind::Name) && self.module.spelling(id) == name
    }

    /// Whether it only ever takes from its argument what comes after the status, as `return result[1]` does.
    pub fn skips_the_status(self) -> bool {
        let Some(parameter) = self.only_parameter() else { return false };
        let (mut reads, mut reads_of_outputs) = (0, 0);
        for (id, expression) in self.module.expressions_in(self.id) {
            reads += usize::from(self.is_name(id, parameter));
            if let ExpressionKind::Subscript { object, index: Index::At(1..) | Index::From(1..) } = expression.kind {
                reads_of_outputs += usize::from(self.is_name(object, parameter));
            }
        }
        reads > 0 && reads == reads_of_outputs
    }

    /// Whether it can raise, and takes a result with any number of outputs.
    pub fn can_check_any_result(self) -> bool {
        let (module, scope) = (self.module, self.scope());
        let Some(parameter) = self.only_parameter() else { return false };
        let is_starred = |id: ExpressionId| matches!(module[id].kind, ExpressionKind::Starred(_));
        let mut unpackings = module
            .unpackings
            .iter()
            .filter(|&&(targets, value)| scope.span.contains(module[targets].span) && self.is_name(value, parameter));
        let unpacks_any = unpackings.all(|&(targets, _)| {
            matches!(&module[targets].kind, ExpressionKind::Sequence(parts) if parts.len() == 2 && is_starred(parts[1]))
        });

        let (mut takes_an_output, mut tests_the_length, mut passes_it_on) = (false, false, false);
        for (_, expression) in module.expressions_in(self.id) {
            match expression.kind {
                ExpressionKind::Subscript { object, index: Index::At(position) } => {
                    let is_variable = matches!(module[object].kind, ExpressionKind::Name);
                    takes_an_output |= is_variable && !(position == 0 && self.is_name(object, parameter));
                }
                ExpressionKind::Conditional { condition, then, .. } => {
                    tests_the_length |= matches!(module[then].kind, ExpressionKind::Subscript { object, .. }
                        if self.is_name(object, module.spelling(condition)) && !self.is_name(object, parameter));
                }
                ExpressionKind::Call { callee, .. } if self.is_name(callee, "len") => tests_the_length = true,
                ExpressionKind::Call { callee, ref arguments } => {
                    let is_own = module.variable_of(callee).is_some();
                    let returns_it = || scope.returns.iter().flatten().any(|&it| module[it].span == expression.span);
                    passes_it_on |=
                        is_own && arguments.iter().any(|it| self.is_name(it.value, parameter)) && returns_it();
                }
                _ => {}
            }
        }
        scope.raises && !scope.is_async && unpacks_any && !passes_it_on && (tests_the_length || !takes_an_output)
    }
}
