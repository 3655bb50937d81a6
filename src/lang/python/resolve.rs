//! Tells what an expression means, by scopes and imports and never by its spelling.
//!
//! A variable means what the assignment that surely reaches it gave it. Where there is no such one, all of its
//! assignments must agree.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::bindings::{self, KNOWN_PACKAGES, LIBRARY_LOADERS, PLAIN_DECORATORS};
use super::meaning::{Definition, Library, Meaning};
use super::syntax::{Argument, ExpressionId, ExpressionKind, Import, Index, Module, Origin, ScopeId, ScopeKind};
use crate::cache::Memo;
use crate::lang::cython::CKind;
use crate::limits;
use crate::vfs::FileId;

/// How much may be parsed for an answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Any module, to learn what a CUDA function is called on.
    Any,
    /// Only Cython, a module that names a CUDA function, or a package that may pass one of those on.
    CudaOnly,
}

/// The project's modules. A module's path is without `.py`, `.pyx` or `/__init__.py`.
pub trait Imports {
    fn exists(&self, path: &Path) -> bool;
    fn module(&self, path: &Path, need: Need) -> Option<&Module>;
    /// The directories that an absolute import in `file` may start from, the likeliest first.
    fn roots(&self, file: &Path) -> Vec<PathBuf>;
    /// By its whole path.
    fn cython_file(&self, file: &Path) -> Option<&Module>;
    /// The Cython files whose text has the name of `file`.
    fn cython_files_naming(&self, file: &Path) -> Arc<[PathBuf]>;
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Question<'a> {
    Expression(ExpressionId),
    Variable(ScopeId, &'a str),
    Attribute(ScopeId, &'a str),
    Borrowed(&'a str),
    Result(ScopeId),
}

pub struct Resolver<'a> {
    pub(super) imports: &'a dyn Imports,
    pub(super) need: Need,
    answers: Memo<(FileId, Question<'a>), Meaning<'a>>,
    pub(super) always_forks: Memo<FileId, bool>,
    pub(super) fellows: Memo<FileId, Rc<[&'a Module]>>,
    depth: Cell<usize>,
}

impl<'a> Resolver<'a> {
    pub fn new(imports: &'a dyn Imports, need: Need) -> Self {
        let (answers, always_forks, fellows, depth) = Default::default();
        Self { imports, need, answers, always_forks, fellows, depth }
    }

    /// Answers each question once. One that leads back to itself is unknown.
    pub(super) fn ask(
        &self,
        module: &Module,
        question: Question<'a>,
        find: impl FnOnce() -> Meaning<'a>,
    ) -> Meaning<'a> {
        let key = (module.file, question);
        if let Some(known) = self.answers.get(&key) {
            return known;
        }
        if self.depth.get() >= limits::PYTHON_LINKS {
            return Meaning::Unknown;
        }
        self.answers.insert(key.clone(), Meaning::Unknown);
        self.depth.update(|depth| depth + 1);
        let answer = find();
        self.depth.update(|depth| depth - 1);
        self.answers.insert(key, answer.clone());
        answer
    }

    pub fn meaning(&self, module: &'a Module, id: ExpressionId) -> Meaning<'a> {
        self.ask(module, Question::Expression(id), || match &module[id].kind {
            ExpressionKind::Name => self.name(module, id),
            &ExpressionKind::Attribute { object, name } => self.attribute_of(module, object, module.text(name)),
            ExpressionKind::Call { callee, arguments } => self.result(module, *callee, arguments),
            &ExpressionKind::Number(number) => Meaning::Number(number),
            &ExpressionKind::Text(content) => Meaning::Text(module.text(content)),
            ExpressionKind::Sequence(items) if !module.spelling(id).starts_with(['[', '{']) => {
                Meaning::Items(module, items)
            }
            &ExpressionKind::Subscript { object, index: Index::At(position @ 0..) } => {
                self.part(module, object, position as usize)
            }
            ExpressionKind::Subscript { object, index: Index::Other(keys) } if let [key] = keys[..] => {
                self.item(module, *object, key)
            }
            ExpressionKind::Other(_) if module.spelling(id).starts_with('{') => Meaning::Dictionary(module, id),
            ExpressionKind::None => Meaning::Nothing,
            &ExpressionKind::Conditional { then, otherwise, .. } => {
                self.meaning(module, then).or(self.meaning(module, otherwise))
            }
            &ExpressionKind::Walrus { value, .. } => self.meaning(module, value),
            &ExpressionKind::Lambda(id) => Meaning::Function(Definition { module, id }),
            _ => Meaning::Unknown,
        })
    }

    fn name(&self, module: &'a Module, id: ExpressionId) -> Meaning<'a> {
        let name = module.spelling(id);
        match (module.assignment_read_by(id), module.variable_of(id)) {
            (Some(assignment), _) => self.origin(module, &assignment.origin),
            (None, Some((owner, _))) => self.variable(module, owner, name),
            (None, None) => match self.borrowed(module, name) {
                Meaning::Unknown => Meaning::External(format!("builtins.{name}")),
                found => found,
            },
        }
    }

    pub(super) fn variable(&self, module: &'a Module, owner: ScopeId, name: &'a str) -> Meaning<'a> {
        self.ask(module, Question::Variable(owner, name), || match module[owner].variables.get(name) {
            Some(variable) => self.any_of(module, variable.assignments.iter().map(|it| &it.origin)),
            None => Meaning::Unknown,
        })
    }

    pub(super) fn any_of(&self, module: &'a Module, origins: impl IntoIterator<Item = &'a Origin>) -> Meaning<'a> {
        let mut all = Meaning::Nothing;
        for origin in origins {
            all = all.or(self.origin(module, origin));
            if all == Meaning::Unknown {
                break;
            }
        }
        all
    }

    fn origin(&self, module: &'a Module, origin: &'a Origin) -> Meaning<'a> {
        match *origin {
            Origin::Value(value) => self.meaning(module, value),
            Origin::Part(whole, position) => self.part(module, whole, position),
            Origin::Import(ref import) => self.import(module, import),
            Origin::Definition(id) if module[id].kind == ScopeKind::Class => Meaning::Class(Definition { module, id }),
            Origin::Definition(id) => Meaning::Function(Definition { module, id }),
            Origin::Receiver(id) => Meaning::Instance(Definition { module, id }),
            Origin::C(CKind::Cuda(word)) => bindings::declared(word),
            Origin::C(CKind::Function(ref returns)) => match self.c_type(module, returns) {
                Meaning::StatusType(family, _) => Meaning::ReturnsStatus(family),
                _ => Meaning::Unknown,
            },
            Origin::Unknown => Meaning::Unknown,
        }
    }

    fn part(&self, module: &'a Module, whole: ExpressionId, position: usize) -> Meaning<'a> {
        let Meaning::Items(home, items) = self.meaning(module, whole) else { return Meaning::Unknown };
        let has_star = || items.iter().any(|&item| matches!(home[item].kind, ExpressionKind::Starred(_)));
        items.get(position).filter(|_| !has_star()).map_or(Meaning::Unknown, |&item| self.meaning(home, item))
    }

    fn import(&self, module: &'a Module, import: &Import) -> Meaning<'a> {
        let parts: Vec<&str> = import.parts.iter().map(|&part| module.text(part)).collect();
        let taken = if import.gives_first_part { &parts[..1] } else { &parts[..] };
        match (self.root_of(module, import, &parts), taken) {
            (Some(root), []) => Meaning::Package(root),
            (Some(root), [only]) if import.dots == 0 => Meaning::Package(root.join(only)),
            (Some(root), [path @ .., last]) => {
                self.member(&path.iter().fold(root, |outer, part| outer.join(part)), last)
            }
            (None, [first, rest @ ..]) if import.dots == 0 => {
                rest.iter().fold(bindings::external((*first).to_owned()), |outer, part| self.attribute(outer, part))
            }
            (None, _) => Meaning::Unknown,
        }
    }

    fn root_of(&self, module: &Module, import: &Import, parts: &[&str]) -> Option<PathBuf> {
        match import.dots {
            0 => self.root_with(module, parts),
            dots => module.source.path.ancestors().nth(dots).map(Path::to_owned),
        }
    }

    /// The innermost module of the project that an import runs.
    pub(super) fn imported(&self, module: &'a Module, import: &Import) -> Option<&'a Module> {
        let parts: Vec<&str> = import.parts.iter().map(|&part| module.text(part)).collect();
        let path = parts.iter().fold(self.root_of(module, import, &parts)?, |outer, part| outer.join(part));
        path.ancestors().take(2).find_map(|path| self.imports.module(path, self.need))
    }

    /// The directory of the project from which `parts` lead to a module.
    fn root_with(&self, module: &Module, parts: &[&str]) -> Option<PathBuf> {
        let (file, first) = (module.source.path.as_path(), parts.first()?);
        if KNOWN_PACKAGES.contains(first) {
            if let Some(root) = module.is_cython().then(|| self.root_with_declarations(file, parts)).flatten() {
                return Some(root);
            }
            // Only a script's own neighbour hides an installed package.
            let beside = file.parent().filter(|directory| !self.imports.exists(directory))?;
            let is_hidden = beside.join(first).with_extension("py") != file
                && self.imports.exists(&beside.join(first))
                && !self.imports.exists(&beside.join(first).join("__init__"));
            return is_hidden.then(|| beside.to_owned());
        }
        let leads_to_module = |root: &PathBuf| {
            let mut path = root.clone();
            parts.iter().any(|part| {
                path.push(part);
                self.imports.exists(&path)
            })
        };
        self.imports.roots(file).into_iter().find(leads_to_module)
    }

    /// The same for a `.pxd`. A known package is itself written in Cython, and there its helpers have to be read.
    fn root_with_declarations(&self, file: &Path, parts: &[&str]) -> Option<PathBuf> {
        let prefixes = || (1..=parts.len()).map(|length| &parts[..length]);
        if prefixes().any(|prefix| bindings::module(&prefix.join(".")).is_some()) {
            return None;
        }
        let has =
            |root: &Path, prefix: &[&str]| self.imports.cython_file(&root.join(prefix.join("/") + ".pxd")).is_some();
        self.imports.roots(file).into_iter().find(|root| prefixes().any(|prefix| has(root, prefix)))
    }

    /// What a name means at the top of a module.
    pub(super) fn global(&self, module: &'a Module, name: &'a str) -> Meaning<'a> {
        match module[ScopeId::MODULE].variables.contains_key(name) {
            true => self.variable(module, ScopeId::MODULE, name),
            false => self.borrowed(module, name),
        }
    }

    /// What the dotted name of a type means there.
    pub(super) fn c_type(&self, module: &'a Module, dotted: &'a str) -> Meaning<'a> {
        let mut parts = dotted.split('.');
        let first = parts.next().map_or(Meaning::Unknown, |first| self.global(module, first));
        parts.fold(first, |outer, part| self.attribute(outer, part))
    }

    /// For a name that the module does not assign: it comes from a `.pxd`, an `include` or an `import *`.
    fn borrowed(&self, module: &'a Module, name: &'a str) -> Meaning<'a> {
        self.ask(module, Question::Borrowed(name), || {
            self.of_fellows(module, name).unwrap_or_else(|| {
                let fellows = self.fellows(module);
                let imports = fellows.iter().flat_map(|&it| it.star_imports.iter().rev().map(move |star| (it, star)));
                let mut offered = imports.map(|(home, import)| self.attribute(self.import(home, import), name));
                let found = offered.find(|it| !matches!(it, Meaning::Unknown | Meaning::Other | Meaning::External(_)));
                found.unwrap_or(Meaning::Unknown)
            })
        })
    }

    fn result(&self, module: &'a Module, callee: ExpressionId, arguments: &[Argument]) -> Meaning<'a> {
        let text = |position: usize| match self.meaning(module, arguments.get(position)?.value) {
            Meaning::Text(text) => Some(text),
            _ => None,
        };
        // `import_module`, and whatever a project uses in its place.
        let name = module.text(module.last_name(callee));
        let imported = |argument: &Argument| {
            let ExpressionKind::Text(path) = module[argument.value].kind else { return None };
            let is_known = |path: &str| path.split('.').next().is_some_and(|first| KNOWN_PACKAGES.contains(&first));
            let is_import = || ["import", "lazy"].iter().any(|word| name.to_ascii_lowercase().contains(word));
            let found = is_known(module.text(path)).then(|| bindings::external(module.text(path).to_owned()))?;
            (name != "__import__" && (matches!(found, Meaning::Library(_)) || is_import())).then_some(found)
        };
        if let Some(found) = arguments.iter().rev().find_map(imported) {
            return found;
        }
        if let (&ExpressionKind::Attribute { object, .. }, "get", [key]) = (&module[callee].kind, name, arguments)
            && matches!(self.meaning(module, object), Meaning::Dictionary(..))
        {
            return self.item(module, object, key.value);
        }
        let callee = self.meaning(module, callee);
        match callee {
            Meaning::Function(function) => self.returned_by(function),
            Meaning::Class(class) => Meaning::Instance(class),
            Meaning::ForkingClass => {
                let target = arguments.iter().find(|it| it.keyword.is_some_and(|name| module.text(name) == "target"));
                match target.map(|target| self.meaning(module, target.value)) {
                    Some(Meaning::Function(target)) => Meaning::Process(target),
                    _ => Meaning::Other,
                }
            }
            _ if callee.is_one_of(&["torch.cuda.cudart"]) => Meaning::Library(Library::Torch),
            // A path that is computed needs no following: whichever library has `cudaFree`, it is CUDA's.
            _ if callee.is_one_of(&LIBRARY_LOADERS) => match text(0).is_none_or(|path| path.contains("cuda")) {
                true => Meaning::Library(Library::Ctypes(module)),
                false => Meaning::Other,
            },
            _ if callee.is_one_of(&["multiprocessing.get_context"]) && text(0) == Some("fork") => Meaning::ForkContext,
            _ if callee.is_one_of(&["builtins.getattr"]) => {
                text(1).map_or(Meaning::Unknown, |name| self.attribute_of(module, arguments[0].value, name))
            }
            _ => Meaning::Unknown,
        }
    }

    pub(super) fn returned_by(&self, function: Definition<'a>) -> Meaning<'a> {
        let (module, scope) = (function.module, function.scope());
        self.ask(module, Question::Result(function.id), || {
            if !self.is_plain(function) || scope.is_async || scope.returns.is_empty() {
                return Meaning::Unknown;
            }
            scope.returns.iter().flatten().fold(Meaning::Nothing, |all, &value| all.or(self.meaning(module, value)))
        })
    }

    /// Whether the function was read whole, and a call gives what it returns.
    pub(super) fn is_plain(&self, function: Definition<'a>) -> bool {
        let scope = function.scope();
        let is_read = !scope.is_too_deep && !function.module.is_broken(function.id);
        let is_directive = |it: &Meaning| matches!(it, Meaning::External(path) if path.starts_with("cython."));
        is_read
            && !scope.is_generator
            && self.decorators(function).all(|it| it.is_one_of(&PLAIN_DECORATORS) || is_directive(&it))
    }

    pub(super) fn decorators(&self, function: Definition<'a>) -> impl Iterator<Item = Meaning<'a>> {
        function.scope().decorators.iter().map(move |&decorator| self.called_or_named(function.module, decorator))
    }

    /// What `f` means in `f` or `f(...)`.
    pub(super) fn called_or_named(&self, module: &'a Module, id: ExpressionId) -> Meaning<'a> {
        match module[id].kind {
            ExpressionKind::Call { callee, .. } => self.meaning(module, callee),
            _ => self.meaning(module, id),
        }
    }
}
