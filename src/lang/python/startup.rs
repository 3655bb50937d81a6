//! What starts CUDA in a process, beside a call of the API: PyTorch, and the import of a module that does so.

use super::meaning::Meaning;
use super::resolve::Resolver;
use super::syntax::{Argument, ExpressionId, ExpressionKind, Module, Origin, ScopeId, StatementKind};
use crate::api::Role;
use crate::limits;
use crate::source::Span;

/// Of `torch.cuda`. Its `is_available` and `device_count` can ask NVML instead.
const TORCH_STARTERS: [&str; 11] = [
    "init",
    "set_device",
    "current_device",
    "synchronize",
    "current_stream",
    "Stream",
    "mem_get_info",
    "get_device_name",
    "get_device_properties",
    "get_device_capability",
    "_lazy_init",
];

/// Whether a file that names no CUDA function is still worth parsing.
pub fn may_fork_with_torch(text: &str) -> bool {
    ["os.fork(", "\"fork\"", "'fork'"].iter().any(|fork| text.contains(fork))
        && text.contains("torch")
        && text.contains("cuda")
}

/// Whether PyTorch needs CUDA for this call, whose callee means `meaning`.
pub fn starts_through_torch(module: &Module, callee: ExpressionId, meaning: &Meaning, arguments: &[Argument]) -> bool {
    let is_gpu = |it: &Argument| matches!(module[it.value].kind, ExpressionKind::Text(name) if module.text(name).starts_with("cuda"));
    match (meaning, &module[callee].kind) {
        (Meaning::External(path), _) => match path.strip_prefix("torch.cuda.") {
            Some(name) => TORCH_STARTERS.contains(&name),
            // Only the functions at the top make tensors.
            None => {
                path.strip_prefix("torch.")
                    .is_some_and(|name| !name.contains('.') && name.starts_with(char::is_lowercase))
                    && arguments
                        .iter()
                        .any(|it| is_gpu(it) && it.keyword.is_some_and(|key| module.text(key) == "device"))
            }
        },
        (Meaning::Unknown, &ExpressionKind::Attribute { name, .. }) => {
            let moves = module.text(name) == "cuda" || (module.text(name) == "to" && arguments.iter().any(is_gpu));
            moves && module[ScopeId::MODULE].variables.contains_key("torch")
        }
        _ => false,
    }
}

impl<'a> Resolver<'a> {
    /// The name in an import that always comes before `at`, and that starts CUDA.
    pub(super) fn starting_import(&self, module: &'a Module, unit: ScopeId, at: Span) -> Option<Span> {
        let mut seen = vec![module];
        self.sure_imports(module, unit, at).into_iter().find_map(|(name, first)| {
            let mut pending = vec![first];
            while let Some(imported) = pending.pop().filter(|_| seen.len() <= limits::PYTHON_IMPORTS) {
                if seen.contains(&imported) {
                    continue;
                }
                seen.push(imported);
                let simple = imported[ScopeId::MODULE].body.iter().filter_map(|statement| match statement.kind {
                    StatementKind::Expression(value) | StatementKind::Assign { value, .. } => Some(value),
                    _ => None,
                });
                if simple.into_iter().any(|value| self.starts_cuda(imported, value)) {
                    return Some(name);
                }
                let end = Span::at(imported[ScopeId::MODULE].span.end);
                pending.extend(self.sure_imports(imported, ScopeId::MODULE, end).into_iter().map(|(_, inner)| inner));
            }
            None
        })
    }

    /// The project's modules that are surely imported by `at`, in the order of the source.
    fn sure_imports(&self, module: &'a Module, unit: ScopeId, at: Span) -> Vec<(Span, &'a Module)> {
        let variables = [ScopeId::MODULE, unit].into_iter().flat_map(|scope| module[scope].variables.values());
        let assignments = variables.flat_map(|variable| &variable.assignments).filter(|it| it.reach.contains(at));
        let mut found: Vec<_> = assignments
            .filter_map(|it| {
                if let Origin::Import(import) = &it.origin {
                    Some((it.name, self.imported(module, import)?))
                } else {
                    None
                }
            })
            .collect();
        found.sort_unstable_by_key(|&(name, _)| name);
        found
    }

    fn starts_cuda(&self, module: &'a Module, value: ExpressionId) -> bool {
        let ExpressionKind::Call { callee, ref arguments } = module[value].kind else { return false };
        let starts = match self.meaning(module, callee) {
            Meaning::Api(function, _) => {
                function.is(Role::NeedsContext)
                    && !function.is(Role::LeavesCudaUnstarted)
                    && !function.is(Role::ReadsLastError)
            }
            meaning => starts_through_torch(module, callee, &meaning, arguments),
        };
        starts || arguments.iter().any(|argument| self.starts_cuda(module, argument.value))
    }
}
