//! What `object.name` means: for modules, classes, their instances and the bindings.

use std::path::Path;

use super::bindings;
use super::meaning::{Definition, Library, Meaning};
use super::resolve::{Question, Resolver};
use super::stored::shelved;
use super::syntax::{ExpressionId, Hooks, Module, ScopeId};
use crate::ir::Binding;

impl<'a> Resolver<'a> {
    /// For an attribute as `module` writes it.
    pub(super) fn attribute_of(&self, module: &'a Module, object: ExpressionId, name: &'a str) -> Meaning<'a> {
        let owner = self.meaning(module, object);
        match (&owner, self.attribute(owner.clone(), name)) {
            (&Meaning::Library(Library::Ctypes(home)), found @ Meaning::Api(_, Binding::Ctypes)) => {
                let hooks = [module.hooks(), home.hooks()];
                let may_be_hooked = |it: &&Hooks| it.has_unnamed || it.handed_out.contains(module.spelling(object));
                match hooks.iter().any(|it| it.named.contains(name)) {
                    true => Meaning::Other,
                    false if hooks.iter().any(may_be_hooked) => Meaning::Unknown,
                    false => found,
                }
            }
            _ if let Some(library) = shelved(module, &owner, name) => library,
            (Meaning::Unknown | Meaning::Class(_) | Meaning::Instance(_), Meaning::Unknown | Meaning::Other)
                if let Some(assigned) = self.assigned_attribute(module, object, name) =>
            {
                assigned
            }
            (_, found) if found.is_one_of(&["multiprocessing.Process"]) && self.sets_fork_method(module) => {
                Meaning::ForkingClass
            }
            (_, found) => found,
        }
    }

    pub(super) fn attribute(&self, object: Meaning<'a>, name: &'a str) -> Meaning<'a> {
        match object {
            Meaning::External(path) => bindings::external(format!("{path}.{name}")),
            Meaning::Package(path) => self.member(&path, name),
            Meaning::Class(class) => self.class_attribute(class, name),
            Meaning::Instance(class) => match self.class_attribute(class, name) {
                Meaning::Function(getter) if self.is_property(getter) => self.returned_by(getter),
                found => found,
            },
            Meaning::Library(library) => bindings::member(library, name),
            Meaning::StatusType(family, _) => bindings::code(family, name),
            Meaning::Code(_, number) if name == "value" => Meaning::Number(number),
            Meaning::ForkContext if name == "Process" => Meaning::ForkingClass,
            Meaning::Process(target) if name == "start" => Meaning::Start(target),
            Meaning::Other => Meaning::Other,
            _ => Meaning::Unknown,
        }
    }

    /// What a module defines or imports, or else the module of that name in a package.
    pub(super) fn member(&self, package: &Path, name: &'a str) -> Meaning<'a> {
        let inner = package.join(name);
        match self.imports.module(package, self.need).map_or(Meaning::Unknown, |module| self.global(module, name)) {
            // A directory without an `__init__.py` can only hold further modules.
            Meaning::Unknown if self.imports.exists(&inner) || !self.imports.exists(package) => Meaning::Package(inner),
            found => found,
        }
    }

    /// `Other` if neither the class nor a base has it.
    fn class_attribute(&self, class: Definition<'a>, name: &'a str) -> Meaning<'a> {
        let (module, scope) = (class.module, class.scope());
        self.ask(module, Question::Attribute(class.id, name), || {
            let in_body = scope.variables.get(name).into_iter().flat_map(|it| &it.assignments).map(|it| &it.origin);
            let own = self.any_of(module, in_body.chain(scope.attributes.get(name).into_iter().flatten()));
            if own != Meaning::Nothing {
                return own;
            }
            let inherited = scope.bases.iter().filter_map(|&base| match self.meaning(module, base) {
                Meaning::Class(base) => Some(self.class_attribute(base, name)),
                _ => None,
            });
            let is_assigned = scope.variables.contains_key(name) || scope.attributes.contains_key(name);
            let mut found = inherited.filter(|found| *found != Meaning::Other);
            // What is only ever `None` here is filled in by someone else.
            found.next().unwrap_or(if is_assigned { Meaning::Unknown } else { Meaning::Other })
        })
    }

    fn is_property(&self, function: Definition<'a>) -> bool {
        self.decorators(function).any(|it| it.is_one_of(&["builtins.property", "functools.cached_property"]))
    }

    /// Whether the module calls `set_start_method`, and only ever with `"fork"`.
    fn sets_fork_method(&self, module: &'a Module) -> bool {
        self.always_forks.get_or(module.file, || {
            let calls = module.calls_in(ScopeId::MODULE);
            let mut methods = calls
                .filter(|&(_, callee, _)| module.text(module.last_name(callee)) == "set_start_method")
                .map(|(_, _, arguments)| arguments.first().map(|method| self.meaning(module, method.value)))
                .peekable();
            methods.peek().is_some() && methods.all(|method| method == Some(Meaning::Text("fork")))
        })
    }
}
