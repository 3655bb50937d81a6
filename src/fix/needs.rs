//! What a macro, with all that it expands to, needs to be in scope where it is used.

use std::rc::Rc;

use super::Fixer;
use super::portability::assigns;
use crate::api::Hints;
use crate::index::{File, Found, Question, Scope, built_in};
use crate::ir::Name;
use crate::lang::cpp::Resolver;
use crate::lang::cpp::edit::{self, Fit, FreeName, MacroShape};
use crate::lang::cpp::syntax::{Definition, MacroBody, UnitKind, is_upper_case, lex};
use crate::limits;
use crate::source::Span;

/// Names of the standard library that checks use, and the headers that each comes with.
const STANDARD: [(&str, &str); 8] = [
    ("printf fprintf snprintf sprintf puts fputs fflush perror stderr stdout NULL", "stdio.h cstdio"),
    ("exit abort EXIT_FAILURE", "stdlib.h cstdlib iostream stdexcept string"),
    ("cerr cout clog endl flush", "iostream"),
    ("runtime_error logic_error invalid_argument", "stdexcept"),
    ("string to_string", "string iostream sstream stdexcept"),
    ("stringstream ostringstream", "sstream"),
    ("assert", "assert.h cassert"),
    ("errno", "errno.h cerrno"),
];

/// What builds or prints a message, although its name does not say so.
const PRINTING: &str = "puts fputs fputc fflush perror snprintf sprintf syslog strerror string format";

#[derive(Default)]
pub struct Needs {
    pub fit: Fit,
    /// It would capture these names in its argument.
    pub locals: Vec<Name>,
    /// What it names that only some functions may have: variables and members.
    pub variables: Vec<Name>,
    pub members: Vec<Name>,
    pub labels: Vec<Name>,
    /// The macros and functions that it runs, in none of which it can be used.
    pub called: Vec<Name>,
    /// It names what these declare without saying so.
    pub namespaces: Vec<Name>,
    /// Only a use in this file shows that all it names is declared.
    pub needs_witness: bool,
    /// It uses a macro that could not be read, and that may hold a `return`.
    pub has_unread_macro: bool,
    pub needs_cpp: bool,
    pub has_assertion: bool,
    /// It is, or calls, a `__device__` function. Fixes go only into host code.
    pub is_for_device: bool,
    /// An `#undef` in another file may have ended it, or a macro that it uses.
    pub may_be_undefined: bool,
    /// The offset by which this file has declared what it names.
    pub declared_from: u32,
}

impl Fixer<'_> {
    pub(super) fn needs(&self, name: Name, at: u32) -> Rc<Needs> {
        self.known.needs.get_or((name, self.definition_key(name, at)), || Rc::new(self.find_needs(name, at)))
    }

    fn find_needs(&self, name: Name, at: u32) -> Needs {
        let mut needs = Needs { fit: Fit::Expression, ..Needs::default() };
        // Each macro, and whether it is the whole body of the first.
        let (mut macros, mut position) = (vec![(name, true)], 0);
        while let Some(&(name, is_whole)) = macros.get(position).filter(|_| position < limits::FIX_NEEDED_MACROS) {
            let definitions = self.definitions_of(name, at);
            needs.may_be_undefined |= !definitions.is_empty() && self.may_be_undefined(name);
            needs.has_assertion |= asserts(&self.scope.visible(name.text()));
            if definitions.is_empty() && is_whole && !self.is_function(name) {
                needs.fit = needs.fit.max(Fit::InBlock);
            }
            for (file, definition) in definitions {
                let shape = MacroShape::of(file.text(), definition);
                needs.fit = if is_whole { needs.fit.max(shape.fit) } else { needs.fit };
                needs.needs_cpp |= shape.needs_cpp;
                needs.locals.extend(shape.locals);
                needs.called.extend(shape.free_names.iter().filter(|it| it.is_applied).map(|it| it.name));
                for (index, &free) in shape.free_names.iter().enumerate() {
                    let is_body = is_whole && index == 0 && shape.fit == Fit::Expression && free.is_applied;
                    let is_known = macros.iter().any(|&(known, _)| known == free.name);
                    if !is_known && free.qualifier.is_none() && self.add_need(&mut needs, free, (file, definition), at)
                    {
                        macros.push((free.name, is_body));
                    } else if !free.qualifier.is_none() {
                        needs.needs_witness |= !self
                            .is_standard_in_reach(free.name)
                            .unwrap_or_else(|| !self.scope.visible(free.name.text()).is_empty());
                        needs.namespaces.extend(self.namespace_above(free));
                    }
                }
            }
            position += 1;
        }
        needs.is_for_device = needs.called.iter().chain([&name]).any(|&called| self.is_device_function(called));
        needs.variables.retain(|variable| !needs.locals.contains(variable));
        needs
    }

    /// For `detail::report`, the namespace that `detail` is in, unless that is the global one.
    fn namespace_above(&self, free: FreeName) -> Option<Name> {
        let above = |(file, definition): (&File, &Definition)| {
            let all = self.style.namespaces.get_or(file.id, || edit::namespace_blocks(file.text()).into());
            let around: Vec<Name> = all.iter().filter(|it| it.1.contains(definition.name)).map(|it| it.0).collect();
            let is_its_class = || file.source.slice(definition.scope) == free.qualifier.text();
            let depth = around.iter().position(|&it| it == free.qualifier).or(is_its_class().then_some(around.len()))?;
            Some(around[..depth].last().copied())
        };
        self.scope.visible(free.name.text()).into_iter().filter_map(above).min_by_key(|it| it.is_some())?
    }

    /// Whether the macro or function, with all that it runs, does no more than print and clear the last error.
    pub(super) fn only_logs(&self, name: Name, at: u32, depth: usize) -> bool {
        let has_body = |(_, it): &(&File, &Definition)| matches!(it.kind, UnitKind::Macro | UnitKind::Function);
        let mut found = self.definitions_of(name, at);
        if found.is_empty() {
            found = self.scope.visible(name.text());
        }
        let is_like_printf = |&(file, it): &(&File, &Definition)| match it.kind {
            UnitKind::Macro => MacroBody::read(file.text(), it.span, None).is_variadic,
            _ => it.arguments.1 == u32::MAX,
        };
        let is_logger = Hints::of(name.text()).only_logs() || PRINTING.split(' ').any(|it| it == name.text());
        // What a logger calls has state of its own, such as a level or a buffer.
        if depth > 0 && is_logger && found.iter().all(is_like_printf) {
            return !found
                .iter()
                .filter(|it| has_body(it))
                .any(|(file, it)| MacroShape::of(file.text(), it).has_effect);
        }
        if !found.is_empty() && !found.iter().any(has_body) {
            found = self.scope.index.anywhere(self.scope.file, name.key());
        }
        found.retain(|it| has_body(it));
        let is_plain = |&(file, definition): &(&File, &Definition)| {
            let shape = MacroShape::of(file.text(), definition);
            let mut called = shape.free_names.iter().filter(|it| it.is_called && it.name != name);
            !shape.has_effect && called.all(|it| self.only_logs(it.name, at, depth + 1))
        };
        // With no body in sight, the check itself is one that a table describes.
        if found.is_empty() {
            depth == 0 || is_logger
        } else {
            depth < limits::FIX_MACRO_DEPTH && found.iter().all(is_plain)
        }
    }

    /// Whether the file, or a header of it, has an `#undef` of a macro that it does not define itself.
    pub(super) fn may_be_undefined(&self, name: Name) -> bool {
        let undefines = |file: &File| {
            let mut lines = memchr::memmem::find_iter(file.text().as_bytes(), "undef").map(|at| &file.text()[at..]);
            lines.any(|line| line.split_whitespace().nth(1) == Some(name.text()))
                && file.outline().named(name.key()).next().is_none()
        };
        self.scope.any_file(Question("undefines", name.key()), undefines)
    }

    /// In sight or, for a file that leans on its includer, in the project's headers.
    fn definitions_of(&self, name: Name, at: u32) -> Found<'_> {
        let mut found = self.scope.macros(name.text(), at);
        if found.is_empty() && self.scope.visible(name.text()).is_empty() && is_upper_case(name.text()) {
            found = self.scope.index.anywhere(self.scope.file, name.key());
            found.retain(|(file, definition)| file.is_header() && definition.kind == UnitKind::Macro);
        }
        found
    }

    /// Whether no function of this name in sight can run on the host.
    fn is_device_function(&self, name: Name) -> bool {
        let is_device_only = |&(file, definition): &(&File, &Definition)| {
            let words = lex(file.text(), Span { end: definition.name.start, ..definition.span }).tokens;
            let home = Scope::new(self.scope.index, file);
            words.iter().any(|word| home.marks_device(word.span))
                && !words.iter().any(|word| file.source.slice(word.span).to_ascii_lowercase().contains("host"))
        };
        let mut found = self.scope.visible(name.text());
        found
            .retain(|(_, it)| matches!(it.kind, UnitKind::Function | UnitKind::Prototype) && it.span.contains(it.name));
        !found.is_empty() && found.iter().all(is_device_only)
    }

    fn is_function(&self, name: Name) -> bool {
        !self.scope.visible(name.text()).is_empty()
    }

    /// Returns whether the name is a macro to read in turn.
    fn add_need(&self, needs: &mut Needs, free: FreeName, (home, user): (&File, &Definition), at: u32) -> bool {
        let (name, found) = (free.name, self.scope.visible(free.name.text()));
        needs.has_assertion |= built_in(name.text()).is_some_and(|it| it.debug_only) || asserts(&found);
        if free.is_label {
            needs.labels.push(name);
        } else if !self.scope.macros(name.text(), at).is_empty() {
            return true;
        } else if let Some(is_in_reach) = self.is_standard_in_reach(name) {
            needs.needs_witness |= !is_in_reach;
        } else if found.iter().any(|(_, it)| it.is_member) && found.iter().all(|(_, it)| it.kind != UnitKind::Class) {
            needs.members.push(name);
        } else if is_upper_case(name.text()) && found.is_empty() && assigns(home, name.text()) {
            needs.namespaces.extend(
                home.outline()
                    .all()
                    .map(|it| (it.is_member, Name::of(home.source.slice(it.scope))))
                    .find(|(is_member, it)| !is_member && !it.is_none())
                    .map(|(_, it)| it),
            );
        } else if is_upper_case(name.text()) && found.is_empty() {
            needs.needs_witness = true;
            needs.has_unread_macro |= free.is_applied && built_in(name.text()).is_none();
            return free.is_applied;
        } else if found.is_empty() {
            needs.needs_witness = true;
            needs.variables.extend((!free.is_applied).then_some(name));
        } else {
            let in_this_file =
                found.iter().map(|(file, it)| if file.id == self.scope.file.id { it.name.start } else { 0 });
            needs.declared_from = needs.declared_from.max(in_this_file.min().unwrap_or(0));
            let comes_with_user =
                |it: &Definition| it.requirements().all(|one| user.requirements().any(|it| it == one));
            needs.needs_witness |= !found.iter().any(|(_, it)| comes_with_user(it));
            let scopes =
                found.iter().filter(|(_, it)| !it.is_member).map(|(file, it)| Name::of(file.source.slice(it.scope)));
            needs.namespaces.extend(scopes.min_by_key(|scope| !scope.is_none()).filter(|scope| !scope.is_none()));
        }
        false
    }

    /// `None` if it is no such name.
    fn is_standard_in_reach(&self, name: Name) -> Option<bool> {
        let (_, headers) = STANDARD.iter().find(|(names, _)| names.split(' ').any(|known| known == name.text()))?;
        let provides = |path: &str| headers.split(' ').any(|header| header == path);
        // nvcc includes `<stdlib.h>` itself.
        let is_implicit =
            provides("stdlib.h") && self.source.path.extension().is_some_and(|extension| extension == "cu");
        let includes_it = |file: &File| {
            file.skim.listing.includes.iter().any(|(path, _)| provides(path))
                && file.outline().includes.iter().any(|it| it.conditions.is_none() && provides(&it.path))
        };
        Some(is_implicit || self.scope.any_file(Question("includes the standard header", name.key()), includes_it))
    }
}

fn asserts(definitions: &Found) -> bool {
    definitions.iter().any(|(file, it)| it.kind == UnitKind::Function && file.source.slice(it.span).contains("assert("))
}
