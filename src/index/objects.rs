//! The objects of a class: who can name a field, which objects are static, and which members end with their owner.

use std::rc::Rc;

use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::file::File;
use super::kept::Mentions;
use super::scope::Scope;
use crate::ir::{FunctionId, Name, Owner};
use crate::lang::cpp::syntax::{Code, Definition, Kind, Run, Type, UnitKind, with_code};
use crate::limits;
use crate::source::Span;
use crate::vfs::Location;

/// A variable that is destroyed as the process exits.
#[derive(Clone, Copy)]
pub struct StaticObject {
    pub name: Location,
    /// For a local static, the code that holds it.
    pub within: Option<FunctionId>,
}

impl<'a> Scope<'a> {
    /// The files that can name the class or global, this one first.
    pub(super) fn files_knowing(&self, name: Name) -> Vec<&'a File> {
        let mut declarations = self.visible(name.text());
        if declarations.iter().any(|(_, it)| it.kind == UnitKind::Declaration) {
            let others = self.index.anywhere(self.file, name.key());
            let is_extern = |(file, it): &(&File, &Definition)| file.source.slice(it.span).starts_with("extern");
            declarations.extend(others.into_iter().filter(is_extern));
        }
        let mut seen = FxHashSet::from_iter([self.file.id]);
        let users = declarations.iter().flat_map(|(file, _)| self.index.with_includers(file));
        let mut files: Vec<&File> = users.filter(|&&id| seen.insert(id)).map(|&id| self.index.file(id)).collect();
        files.sort_unstable_by_key(|file| file.source.path.as_os_str());
        files.insert(0, self.file);
        files
    }

    /// The code that names a field or a global, also through macros. `None` if there is too much of it to read.
    pub fn code_naming(&self, owner: Owner, name: Name) -> Option<Vec<FunctionId>> {
        match owner {
            Owner::Class(class) => self.units_naming(&self.files_knowing(class), name, Some(class)),
            _ => self.units_naming(&self.files_knowing(name), name, None),
        }
    }

    /// With `class`, a bare `name` counts only in the methods of that class, and of those derived from it.
    fn units_naming(&self, files: &[&File], name: Name, class: Option<Name>) -> Option<Vec<FunctionId>> {
        let (mut words, mut searched) = (vec![name], 0);
        let (mut units, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(&word) = words.get(searched) {
            let (class, finder) = (class.filter(|_| searched == 0), Finder::new(word.text()));
            searched += 1;
            for file in files.iter().filter(|file| file.whole_words(&finder).next().is_some()) {
                let mentions = self.mentions.get_or((file.id, word, class.is_some()), || {
                    Rc::new(self.sort_mentions(file, &finder, class.is_some()))
                });
                let of_class = class.and_then(|class| mentions.in_methods.get(&class)).into_iter().flatten();
                units.extend(of_class.chain(&mentions.elsewhere).filter(|&&unit| seen.insert(unit)));
                mentions.macros.iter().for_each(|name| words.extend((!words.contains(name)).then_some(*name)));
                if units.len() + words.len() > limits::USERS_OF_A_NAME {
                    units.first().into_iter().for_each(|&unit| self.index.note_limit(unit));
                    return None;
                }
            }
        }
        Some(units)
    }

    fn sort_mentions(&self, file: &File, word: &Finder, is_field: bool) -> Mentions {
        let other = (file.id != self.file.id).then(|| Scope::new(self.index, file));
        let mut in_methods: FxHashMap<Name, Vec<FunctionId>> = FxHashMap::default();
        let (macros, elsewhere) = file.mentioning_where(word, |holder, at| {
            let is_bare = is_field && !file.text()[..at].trim_end().ends_with(['.', '>', ':', '/']);
            if is_bare && holder.kind == UnitKind::Function && holder.is_member {
                let ancestry = other.as_ref().unwrap_or(self).ancestry(Name::of(file.source.slice(holder.scope)));
                let unit = FunctionId { file: file.id, at: holder.span.start };
                ancestry.iter().for_each(|(class, _)| in_methods.entry(*class).or_default().push(unit));
            }
            !is_bare || holder.kind != UnitKind::Function
        });
        Mentions { macros, in_methods, elsewhere }
    }

    /// The code that names a function, or `None` if there is too much of it.
    pub fn code_naming_function(&self, function: FunctionId) -> Option<Vec<FunctionId>> {
        let symbol = self.index.symbol(function)?;
        self.units_naming(&self.index.files_seeing(symbol), symbol.word(), None)
    }

    pub fn declares_destructor(&self, class: Name) -> bool {
        !self.destructors(class).is_empty()
    }

    /// Whether it declares a destructor that is neither defaulted nor defined in sight.
    pub fn leaves_destructor_undefined(&self, class: Name) -> bool {
        self.destructors(class).iter().any(|(_, it)| it.kind == UnitKind::Prototype && !it.is_defaulted)
    }

    /// Whether it has a destructor that does something, and no namesake in sight whose destructor could be taken for it.
    pub fn has_own_destructor(&self, class: Name) -> bool {
        let destructors = self.destructors(class);
        !destructors.is_empty()
            && !destructors.iter().any(|(_, it)| it.is_defaulted)
            && self.class_definitions(class).len() <= 1
    }

    pub fn is_private_field(&self, class: Name, name: Name) -> bool {
        self.ancestry(class)[0].1.iter().any(|body| body.private.contains(&name))
    }

    /// Whether the field's declaration gives it a value other than null.
    pub fn is_initialized(&self, class: Name, name: Name) -> bool {
        self.ancestry(class)[0].1.iter().any(|body| body.initialized.contains(&name))
    }

    pub fn field_names(&self, class: Name) -> Vec<Name> {
        self.ancestry(class)[0].1.iter().flat_map(|body| &body.fields).map(|&(name, _)| name).collect()
    }

    /// The fields that are destroyed with an object of `class`, each with its own class.
    pub fn owned_objects(&self, class: Name) -> Vec<(Name, Name)> {
        let ancestry = self.ancestry(class);
        let fields = ancestry[0].1.iter().flat_map(|body| &body.fields);
        let owned = fields.filter(|(_, declared)| !declared.has_plain_pointer);
        owned
            .map(|&(name, declared)| (name, self.resolve_aliases(class, declared)))
            .filter(|(_, it)| !it.has_plain_pointer)
            .map(|(name, it)| (name, it.class))
            .collect()
    }

    pub fn static_objects(&self, class: Name) -> Vec<StaticObject> {
        let mut found = Vec::new();
        for unit in self.units_naming(&self.files_knowing(class), class, None).unwrap_or_default() {
            let file = self.index.file(unit.file);
            let Some(holder) = file.outline().holding(unit.at) else { continue };
            let within = (holder.kind == UnitKind::Function).then_some(unit);
            let names = with_code(file.text(), holder.span, |code| {
                let is_static = |&at: &usize| at > 0 && matches!(code.text(at), "static" | "thread_local");
                let starts = code.all().indices().filter(|at| if within.is_some() { is_static(at) } else { *at == 0 });
                let is_object = |it: Type| it.class == class && it.layers == 0;
                starts.filter_map(|start| Some(object_declared(code, start, is_object)?.0)).collect::<Vec<_>>()
            });
            found.extend(names.into_iter().map(|span| StaticObject { name: Location { file: file.id, span }, within }));
        }
        found
    }

    /// The static smart pointers and containers of this file, each with the class of what it holds.
    pub fn static_holders(&self) -> Vec<(StaticObject, Name)> {
        let (file, text) = (self.file, self.file.text());
        let globals = file
            .outline()
            .all()
            .filter(|it| it.kind == UnitKind::Declaration && !it.is_alias)
            .map(|it| (it.span, None));
        let locals =
            ["static ", "thread_local "].into_iter().flat_map(|word| text.match_indices(word)).filter_map(|(at, _)| {
                let holder = file
                    .outline()
                    .holding(at as u32)
                    .filter(|it| it.kind == UnitKind::Function && it.name.end < at as u32)?;
                let length = text[at..].find([';', '\n'])?;
                Some((Span::new(at, at + length), Some(FunctionId { file: file.id, at: holder.span.start })))
            });
        let holder = |(span, within): (Span, Option<FunctionId>)| {
            let (name, declared) = with_code(text, span, |code| {
                object_declared(code, 0, |it| it.layers > 0 && self.declares_destructor(it.class))
            })?;
            Some((StaticObject { name: Location { file: file.id, span: name }, within }, declared.class))
        };
        globals.chain(locals).filter(|(span, _)| file.source.slice(*span).contains('<')).filter_map(holder).collect()
    }

    /// Whether some code empties the smart pointer or container of this name.
    pub fn is_emptied(&self, holder: Name) -> bool {
        let word = Finder::new(holder.text());
        let empties = |holder: Option<&Definition>, code: Code, at: usize| {
            let empties = match [1, 2, 3, 4].map(|ahead| code.text(at + ahead)) {
                [".", "reset", "(", ")" | "nullptr"] | ["=", "nullptr", ";", _] => true,
                [".", method, "(", _] => matches!(method, "release" | "clear" | "erase") || method.starts_with("pop_"),
                _ => false,
            };
            (empties && holder?.kind == UnitKind::Function).then_some(())
        };
        self.files_knowing(holder).iter().any(|file| !file.read_uses(&word, empties).is_empty())
    }

    /// The flag in `std::call_once(flag, lambda)`, if it is one static and no element of a table.
    pub fn static_once_flag(&self, lambda: Span) -> Option<Span> {
        with_code(self.file.text(), Span { start: 0, end: lambda.start }, |code| {
            let flag = code.tokens.len().checked_sub(2).filter(|&flag| flag >= 2)?;
            let spells = |start: usize, words: &[&str]| (start..).zip(words).all(|(at, word)| code.text(at) == *word);
            let declaration = ["static", "std", "::", "once_flag", code.text(flag), ";"];
            let is_static = || (0..flag).any(|start| spells(start, &declaration));
            (spells(flag - 2, &["call_once", "(", code.text(flag), ","]) && is_static()).then(|| code.tokens[flag].span)
        })
    }

    /// Whether the declaration of this variable gives it an object to hold.
    pub fn is_filled_at_once(&self, variable: Span) -> bool {
        let Some(holder) = self.file.outline().holding(variable.start) else { return false };
        with_code(self.file.text(), Span { start: variable.end, ..holder.span }, |code| {
            let value = code.all().until(code.find(code.all(), Kind::Semicolon).unwrap_or(usize::MAX));
            value.indices().any(|at| code.kind(at) == Kind::New || code.text(at).starts_with("make_"))
        })
    }
}

/// The first variable of the declaration at `start` whose type is `wanted`, and whose end destroys what it holds.
fn object_declared(code: Code, start: usize, wanted: impl Fn(Type) -> bool) -> Option<(Span, Type)> {
    let rest = code.all().from(start);
    let run: Run = rest.until(code.find(rest, Kind::Semicolon).unwrap_or(rest.end));
    let declaration = code.declaration(run).filter(|it| !code.has_word(it.specifiers, &["extern", "typedef"]))?;
    // Outside a function, `T name(...)` may declare a function.
    let variables = declaration.declarators.iter().filter(|it| start > 0 || code.kind(it.name + 1) != Kind::OpenParen);
    let mut typed = variables.map(|it| (code.tokens[it.name].span, code.declared_type(declaration.specifiers, it)));
    typed.find(|&(_, declared)| !declared.has_plain_pointer && wanted(declared))
}
