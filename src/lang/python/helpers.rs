//! What a function of the project does with a status: whether it hands one back, drops one, or checks one.

use super::bindings::is_left_alone;
use super::meaning::{Definition, Meaning};
use super::names::Names;
use super::syntax::{ExpressionId, ExpressionKind, Index, Module, Origin, ScopeKind, StatementKind};
use crate::api::{self, FamilyId, Role};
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
                Meaning::ReturnsStatus(family) => Some(StatusResult::of(family, Binding::Extern)),
                // As in a binding that calls through a pointer. Nothing shows that its runtime is anyone else's.
                Meaning::Unknown if matches!(function.module[callee].kind, ExpressionKind::Name) => {
                    Some(StatusResult::of(function.scope().c_signature?.returns?, Binding::CudaCython))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The parameter of a Cython helper that takes a status whose failure also stays recorded as the last error.
    pub(super) fn recorded_status_given_to(&self, helper: Definition<'a>) -> Option<(u32, FamilyId)> {
        let (module, scope) = (helper.module, helper.scope());
        let declared = (0..).zip(&scope.parameters).find_map(|(position, parameter)| {
            let written = parameter.c_type.as_deref()?;
            api::get().status_type(written.rsplit('.').next()?)?;
            match self.of_cuda.c_type(module, written) {
                Meaning::StatusType(family, binding) => Some((position, StatusResult::of(family, binding))),
                _ => None,
            }
        });
        let (position, given) = declared.or_else(|| Some((0, self.first_status_given_to(helper)?)))?;
        // A stream's callback is told of a failure on another thread.
        let is_callback = position == 1 && scope.parameters.len() == 3;
        let is_recorded = given.binding == Binding::Extern && given.family.last_error.is_some();
        (is_recorded && !is_callback).then_some((position, given.family))
    }

    /// What its own module passes first, as in `check(call())`, or in `check(status)` after `status = call()`.
    fn first_status_given_to(&self, helper: Definition<'a>) -> Option<StatusResult> {
        let module = helper.module;
        let name = Some(module.text(helper.scope().name)).filter(|_| module.is_cython())?;
        let callers = module.callers_of(name).iter().filter_map(|&caller| module.unit_at(caller));
        let mut calls = callers.flat_map(|caller| module.calls_in(caller));
        calls.find_map(|(_, callee, arguments)| {
            let value = arguments.first().filter(|_| module.spelling(callee) == name)?.value;
            let assignments = module.variable_of(value).into_iter().flat_map(|(_, variable)| &variable.assignments);
            let stored =
                assignments.filter_map(|it| if let Origin::Value(value) = it.origin { Some(value) } else { None });
            let found = stored.chain([value]).find_map(|value| self.api_result(module, value))?;
            (self.meaning(module, callee) == Meaning::Function(helper)).then_some(found)
        })
    }

    fn api_result(&self, module: &'a Module, value: ExpressionId) -> Option<StatusResult> {
        let ExpressionKind::Call { callee, .. } = module[value].kind else { return None };
        match self.meaning(module, callee) {
            Meaning::Api(called, binding) => Some(StatusResult::of(called.family, binding)),
            _ => None,
        }
    }
}

impl<'a> Definition<'a> {
    /// Whether its first parameter is `self`.
    pub fn is_method(self) -> bool {
        let scope = self.scope();
        let is_static = scope.decorators.iter().any(|&decorator| self.module.spelling(decorator) == "staticmethod");
        scope.parent.is_some_and(|parent| self.module[parent].kind == ScopeKind::Class) && !is_static
    }

    /// Whether Cython prints an exception that would leave it, and returns.
    pub fn swallows_exceptions(self) -> bool {
        let scope = self.scope();
        scope.c_signature.is_some_and(|it| it.is_noexcept) || self.module.text(scope.name) == "__dealloc__"
    }

    /// Whether it can raise to its caller, and needs only one argument.
    pub fn can_check_plain_status(self) -> bool {
        let scope = self.scope();
        let can_raise = scope.raises || scope.c_signature.is_some_and(|it| it.declares_exception);
        can_raise && !scope.is_async && !self.swallows_exceptions() && self.only_parameter().is_some()
    }

    /// The parameter that the one argument of a call goes to, if no other is required.
    fn only_parameter(self) -> Option<&'a str> {
        let (first, others) = self.scope().parameters.get(usize::from(self.is_method())..)?.split_first()?;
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
