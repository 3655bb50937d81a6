//! A function of a ctypes library returns its status, unless `errcheck` or `restype` makes it do something else.

use rustc_hash::FxHashSet;

use super::{ExpressionId, ExpressionKind, Module, Origin, ScopeId};

/// Built-in functions that leave their argument as it is.
const ONLOOKERS: [&str; 5] = ["getattr", "hasattr", "isinstance", "print", "repr"];

/// What one module does to the functions of its libraries.
#[derive(Default)]
pub struct Hooks {
    /// The functions that no longer return their status.
    pub named: FxHashSet<Box<str>>,
    /// It does that to a function whose name is computed, which may be any.
    pub has_unnamed: bool,
    /// The spellings of what it gives to functions that it does not define.
    pub handed_out: FxHashSet<Box<str>>,
}

impl Hooks {
    pub(super) fn of(module: &Module) -> Self {
        let mut hooks = Self::default();
        for &(target, value) in &module.attribute_stores {
            let ExpressionKind::Attribute { object, name } = module[target].kind else { continue };
            let is_hook = match module.text(name) {
                "errcheck" => true,
                "restype" => !is_c_type(module, value),
                _ => false,
            };
            if is_hook {
                hooks.add(module, object);
            }
        }
        for (_, callee, arguments) in module.calls_in(ScopeId::MODULE) {
            let is_own = module.variable_of(callee).is_some_and(|(_, variable)| {
                variable.assignments.iter().all(|assignment| matches!(assignment.origin, Origin::Definition(_)))
            });
            let names_hook = |&name: &ExpressionId| module.spelling(name).contains("errcheck");
            match module.spelling(callee) {
                "setattr" => hooks.has_unnamed |= arguments.get(1).is_some_and(|name| names_hook(&name.value)),
                name if is_own || ONLOOKERS.contains(&name) => {}
                _ => hooks.handed_out.extend(arguments.iter().map(|it| it.value).filter_map(|it| path(module, it))),
            }
        }
        hooks
    }

    fn add(&mut self, module: &Module, function: ExpressionId) {
        match module[function].kind {
            // `lib.name` or `self.lib.name`. But `self.name` is a variable that holds some function.
            ExpressionKind::Attribute { object, name } if module.spelling(object) != "self" => {
                self.named.insert(module.text(name).into());
            }
            _ => self.has_unnamed = true,
        }
    }
}

fn path(module: &Module, id: ExpressionId) -> Option<Box<str>> {
    matches!(module[id].kind, ExpressionKind::Name | ExpressionKind::Attribute { .. })
        .then(|| module.spelling(id).into())
}

/// `ctypes.c_int`, or a variable that was given that.
fn is_c_type(module: &Module, value: ExpressionId) -> bool {
    let is_spelled_so = |value: ExpressionId| module.text(module.last_name(value)).starts_with("c_");
    let is_alias = module.variable_of(value).is_some_and(|(_, variable)| {
        variable.assignments.iter().all(|it| matches!(it.origin, Origin::Value(aliased) if is_spelled_so(aliased)))
    });
    is_spelled_so(value) || is_alias
}
