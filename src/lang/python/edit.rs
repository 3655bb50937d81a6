//! What the fixes need to know of a module's text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::meaning::{Definition, Meaning};
use super::resolve::{Imports, Need, Resolver};
use super::syntax::{ExpressionId, ExpressionKind, Module, ScopeId};
use crate::api::FamilyId;
use crate::ir::Binding;
use crate::limits;
use crate::source::Span;

/// Python runs these while it unwinds or collects.
const CLEAN_UP_METHODS: [&str; 4] = ["__del__", "__dealloc__", "__exit__", "__aexit__"];

/// The calls of one module, and the helpers that it puts around some of them.
pub struct Checks<'a> {
    module: &'a Module,
    resolver: Resolver<'a>,
    /// By where they start.
    calls: Vec<ApiCall>,
    /// Each call that a check helper is given, with that helper's name.
    checked: Vec<(ApiCall, ExpressionId)>,
}

#[derive(Clone, Copy)]
struct ApiCall {
    id: ExpressionId,
    kind: (FamilyId, Binding),
}

impl<'a> Checks<'a> {
    pub fn of(module: &'a Module, imports: &'a dyn Imports) -> Self {
        let mut checks =
            Self { module, resolver: Resolver::new(imports, Need::Any), calls: Vec::new(), checked: Vec::new() };
        let mut is_check = FxHashMap::default();
        let dropped: FxHashSet<ExpressionId> = module.dropped.iter().copied().collect();
        for (id, callee, arguments) in module.calls_in(ScopeId::MODULE) {
            checks.calls.extend(checks.api_call(id));
            if let [only] = arguments
                && let Some(call) = checks.api_call(only.value).filter(|_| only.keyword.is_none())
            {
                let fits = match checks.resolver.meaning(module, callee) {
                    // Where its own value is used, it may only answer a question about the status.
                    Meaning::Function(helper) if call.kind.1 == Binding::CudaCython => {
                        dropped.contains(&id) && checks.resolver.is_plain(helper) && helper.can_check_plain_status()
                    }
                    Meaning::Function(helper) => *is_check
                        .entry(helper.function_id())
                        .or_insert_with(|| checks.resolver.is_plain(helper) && helper.can_check_any_result()),
                    other => other.is_one_of(&["torch.cuda.check_error"]),
                };
                checks.checked.extend(fits.then_some((call, callee)));
            }
        }
        checks.calls.sort_by_key(|call| module[call.id].span);
        checks.checked.sort_by_key(|(call, _)| module[call.id].span);
        checks
    }

    fn api_call(&self, id: ExpressionId) -> Option<ApiCall> {
        let ExpressionKind::Call { callee, .. } = self.module[id].kind else { return None };
        let is_named =
            super::bindings::is_call_name(self.module.text(self.module.last_name(callee)), self.module.is_cython());
        match is_named.then(|| self.resolver.meaning(self.module, callee))? {
            Meaning::Api(function, binding) => Some(ApiCall { id, kind: (function.family, binding) }),
            _ => None,
        }
    }

    /// The helper that the nearest code puts around calls like the one at `span`, or why none can go there.
    pub fn helper_for(&self, span: Span) -> Result<&'a str, &'static str> {
        const NO_HELPER: &str = "no helper that this module puts around such calls is known to fit here";
        let module = self.module;
        let position = self.calls.binary_search_by_key(&span, |call| module[call.id].span).map_err(|_| NO_HELPER)?;
        let call = self.calls[position];
        let function = Definition { module, id: module.unit_of(module[call.id].scope) };
        if CLEAN_UP_METHODS.contains(&module.text(function.scope().name))
            || module.recovery_blocks.iter().any(|block| block.contains(span))
        {
            return Err("an exception here would hide another one, or cut the clean-up short");
        }
        if function.swallows_exceptions() {
            return Err(
                "this function is `noexcept`, so an exception would only be printed, and would skip the rest of it",
            );
        }
        if call.kind.1 == Binding::Extern {
            return Err("whether a check compiles here depends on the type that the function is declared to return");
        }
        if self.holds_lock(call.id) {
            return Err("an exception here would leave the function while it holds a lock");
        }
        let middle = self.checked.partition_point(|(other, _)| module[other.id].span < span);
        let around = self
            .checked
            .iter()
            .skip(middle.saturating_sub(limits::FIX_PYTHON_HELPERS / 2))
            .take(limits::FIX_PYTHON_HELPERS);
        // A `cdef` function may be `nogil` by its `.pxd` alone.
        let before = module.text(Span { end: span.start, ..function.scope().span });
        let may_lack_gil = function.scope().c_signature.is_some() || (module.is_cython() && before.contains("nogil"));
        let fitting = around.filter(|&&(other, helper)| {
            other.kind == call.kind
                && self.means_the_same_at(helper, call.id)
                && (!may_lack_gil || self.is_nogil(helper))
        });
        let nearest = fitting.min_by_key(|&&(_, helper)| module[helper].span.start.abs_diff(span.start));
        nearest.map(|&(_, helper)| module.spelling(helper)).ok_or(NO_HELPER)
    }

    fn is_nogil(&self, helper: ExpressionId) -> bool {
        matches!(self.resolver.meaning(self.module, helper),
            Meaning::Function(helper) if helper.scope().c_signature.is_some_and(|it| it.is_nogil))
    }

    /// Whether a `release()` further down, and in no `finally`, gives back a lock that is held at `call`.
    fn holds_lock(&self, call: ExpressionId) -> bool {
        let module = self.module;
        let (span, unit) = (module[call].span, module[module.unit_of(module[call].scope)].span);
        let before = module.text(Span { end: span.start, ..unit });
        let release = module.text(Span { start: span.end, ..unit }).find(".release()").map(|at| span.end + at as u32);
        before.rfind(".acquire(") > before.rfind(".release()")
            && release.is_some_and(|at| !module.recovery_blocks.iter().any(|block| block.contains(Span::at(at))))
    }

    /// Whether the dotted name `helper` could be copied to where `site` is.
    fn means_the_same_at(&self, helper: ExpressionId, site: ExpressionId) -> bool {
        let module = self.module;
        let mut first = helper;
        while let ExpressionKind::Attribute { object, .. } = module[first].kind {
            first = object;
        }
        let (name, scope, at) = (module.spelling(first), module[site].scope, module[site].span);
        let Some(((owner, variable), (owner_there, _))) = module.variable(scope, name).zip(module.variable_of(first))
        else {
            return false;
        };
        let meaning = self.resolver.meaning(module, first);
        let is_same = match module.unit_of(owner) == module.unit_of(scope) {
            true => module
                .sure_assignment(scope, name, at)
                .is_some_and(|it| self.resolver.any_of(module, [&it.origin]) == meaning),
            // The function may run as soon as it is defined.
            false => {
                owner == owner_there
                    && !variable.is_assigned_elsewhere
                    && variable.assignments.iter().all(|it| it.reach.start <= at.start)
                    && variable.assignments.iter().any(|it| it.reach.contains(at))
                    && self.resolver.variable(module, owner, name) == meaning
            }
        };
        is_same && !module.spelling(helper).contains('\n')
    }
}
