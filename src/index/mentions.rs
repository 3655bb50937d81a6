//! Finds where a function may be used, and which files a file may call into.
//!
//! Code can only use a function that it sees declared. So the search for its name covers the files that declare it, and
//! all that include one of those.

use std::path::Path;
use std::sync::Arc;

use memchr::memmem::Finder;
use rustc_hash::FxHashSet;

use super::file::File;
use super::kept::Includers;
use super::names::file_name_key;
use super::project::Index;
use super::scope::Scope;
use crate::ir::{Callee, FunctionId, Lookup, Name};
use crate::lang::cpp::syntax::{Code, Definition, UnitKind, is_name_byte, lex_directive, with_code};
use crate::source::Span;
use crate::vfs::FileId;

/// A named function, as its users know it.
#[derive(Clone, Copy)]
pub struct Symbol {
    pub id: FunctionId,
    /// As a [`Callee`] gives it.
    pub name: Name,
    /// Its class, if it is a method.
    pub class: Option<Name>,
}

impl Symbol {
    /// The word that any user must spell. For a constructor, destructor or operator, that is the class.
    pub fn word(self) -> Name {
        let is_implicit = self.name.text().starts_with('~') || self.name.text().starts_with("operator");
        self.class.filter(|_| is_implicit).unwrap_or(self.name)
    }
}

impl Index {
    /// `None` for a lambda, an initializer, or the method of a local class.
    pub fn symbol(&self, id: FunctionId) -> Option<Symbol> {
        let file = self.file(id.file);
        let definition =
            file.outline().holding(id.at).filter(|it| it.kind == UnitKind::Function && it.name.start == id.at)?;
        let name = match &file.text()[definition.name.range()] {
            class if definition.is_destructor => Name::of(&format!("~{class}")),
            "operator" => {
                let rest = lex_directive(file.text(), Span { start: definition.name.end, end: definition.span.end });
                Name::of(&format!("operator{}", file.source.slice(rest.first()?.span)))
            }
            name => Name::of(name),
        };
        Some(Symbol { id, name, class: definition.is_member.then(|| Name::of(&file.text()[definition.scope.range()])) })
    }

    /// The function or initializer that a lambda is written in. `None` in a macro.
    pub fn code_holding(&self, lambda: FunctionId) -> Option<FunctionId> {
        let holder =
            self.file(lambda.file).outline().holding(lambda.at).filter(|holder| holder.kind != UnitKind::Macro)?;
        Some(FunctionId { file: lambda.file, at: holder.span.start })
    }

    /// The files that can see `symbol`, sorted by path.
    pub fn files_seeing(&self, symbol: Symbol) -> Vec<&File> {
        let mut seen: FxHashSet<FileId> = FxHashSet::default();
        let all = self.files_declaring(symbol).into_iter().flat_map(|file| self.with_includers(file).iter());
        let mut all: Vec<&File> = all.filter(|&&id| seen.insert(id)).map(|&id| self.file(id)).collect();
        all.sort_unstable_by_key(|file| file.source.path.as_os_str());
        all
    }

    /// Whether a file that can see the function has the name of one that takes a callback.
    pub fn may_be_callback(&self, function: FunctionId) -> bool {
        let Some(symbol) = self.symbol(function) else { return true };
        let at_or_above = |file: &File| {
            self.above_callbacks
                .get_or(file.id, || self.with_includers(file).iter().any(|&id| self.file(id).names_callback_function()))
        };
        self.files_declaring(symbol).into_iter().any(|file| {
            // Many headers have one includer, whose answer serves for all of them.
            file.names_callback_function() || self.direct_includers(file).into_iter().any(at_or_above)
        })
    }

    fn files_declaring(&self, symbol: Symbol) -> Vec<&File> {
        let home = self.file(symbol.id.file);
        let is_private =
            !home.is_header() && home.outline().holding(symbol.id.at).is_some_and(|it| it.is_static && !it.is_member);
        let mut files = vec![home];
        if !is_private {
            let key = symbol.word().key();
            let (in_reach, anywhere) =
                (self.definers_in_reach(home, key as u32), self.nearest_definers(home, key as u32));
            // A tree may hold several programs, each with a header and a body of its own.
            let is_of_other_program = |header: &File| {
                let is_its_body = |other: &&File| {
                    !other.is_header()
                        && other.nearness(&header.source.path) > home.nearness(&header.source.path)
                        && self.includes_file(other, header.id)
                };
                !in_reach.is_empty() && anywhere.iter().any(is_its_body)
            };
            let others = anywhere.iter().filter(|file| !is_of_other_program(file));
            let candidates = in_reach.iter().chain(others).copied();
            let declares = |file: &&File| {
                file.outline().named(symbol.name.key()).any(|it| it.kind == UnitKind::Prototype || it.is_virtual)
            };
            files.extend(candidates.filter(declares));
        }
        files
    }

    /// `file`, and all that include it, directly or not.
    pub fn with_includers<'a>(&'a self, file: &'a File) -> &'a [FileId] {
        file.includers.get_or_init(|| self.nearest_includers(file, usize::MAX))
    }

    /// The first `most` of those.
    pub fn nearest_includers(&self, file: &File, most: usize) -> Vec<FileId> {
        let (mut found, mut seen, mut index) = (vec![file.id], FxHashSet::from_iter([file.id]), 0);
        while let Some(path) = found.get(index).filter(|_| found.len() < most).map(|&id| &self.file(id).source.path) {
            let includers = self.includers_by_name(path);
            let direct = includers.get(path).into_iter().flatten().filter_map(|includer| self.load(includer));
            found.extend(direct.map(|includer| includer.id).filter(|&id| seen.insert(id)).take(most - found.len()));
            index += 1;
        }
        found
    }

    pub fn direct_includers(&self, file: &File) -> Vec<&File> {
        let (path, includers) = (&file.source.path, self.includers_by_name(&file.source.path));
        includers.get(path).into_iter().flatten().filter_map(|includer| self.load(includer)).collect()
    }

    fn includers_by_name(&self, path: &Path) -> Arc<Includers> {
        let key = file_name_key(&path.file_name().unwrap_or_default().to_string_lossy());
        self.includers.get_or(key, || {
            let mut includers = Includers::default();
            for (from, spelled, is_quoted) in self.names.includers(&*self.tree, key) {
                if let Some(included) = self.tree.find_include(from, spelled, is_quoted) {
                    includers.entry(included).or_default().push(from.to_owned());
                }
            }
            Arc::new(includers)
        })
    }
}

impl<'a> Scope<'a> {
    /// Whether a call of `callee`, written in this file, may run `symbol` in place of what it names.
    pub fn may_dispatch_to(&self, callee: &Callee, symbol: Symbol) -> bool {
        let (Lookup::Member(_) | Lookup::InScope(_), Some(class)) = (callee.lookup, symbol.class) else {
            return false;
        };
        let home = Scope::new(self.index, self.index.file(symbol.id.file));
        let declarations = self.declarations(callee);
        let is_of_ancestor = |(file, definition): &(&File, &Definition)| {
            definition.is_virtual
                && home.ancestry(class).iter().any(|(it, _)| it.text() == file.source.slice(definition.scope))
        };
        declarations.iter().any(is_of_ancestor)
    }
}

impl File {
    /// The macros, and the functions and initializers, whose text holds `word`. Lowering tells which is a real use.
    pub fn mentioning(&self, word: &Finder) -> (Vec<Name>, Vec<FunctionId>) {
        self.mentioning_where(word, |_, _| true)
    }

    /// Each function, initializer or macro that names `word`, with the offset at which it does.
    pub fn uses(&self, word: &Finder) -> Vec<(&Definition, u32)> {
        let holder = |at: usize| Some((self.outline().holding(at as u32)?, at as u32));
        self.whole_words(word).filter_map(holder).filter(|(holder, at)| holder.name.start != *at).collect()
    }

    /// What `read` makes of each token that is `word`, in the definition that holds it or else in its line.
    pub fn read_uses<T>(
        &self,
        word: &Finder,
        mut read: impl FnMut(Option<&Definition>, Code, usize) -> Option<T>,
    ) -> Vec<T> {
        let (text, mut found, mut read_until) = (self.text(), Vec::new(), 0);
        for at in self.whole_words(word) {
            if at < read_until {
                continue;
            }
            let line = || {
                let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
                Span::new(start, text[at..].find('\n').map_or(text.len(), |length| at + length))
            };
            let span = self.outline().holding(at as u32).map_or_else(line, |holder| holder.span);
            read_until = span.end as usize;
            with_code(text, span, |code| {
                let uses = code.all().indices().filter(|&index| code.bytes(index) == word.needle());
                let holder = |index: usize| self.outline().holding(code.tokens[index].span.start);
                found.extend(uses.filter_map(|index| read(holder(index), code, index)));
            });
        }
        found
    }

    pub fn whole_words<'a>(&'a self, word: &'a Finder) -> impl Iterator<Item = usize> {
        let bytes = if self.may_hold(word.needle()) { self.text().as_bytes() } else { &[] };
        let is_edge = |at: usize| bytes.get(at).is_none_or(|&byte| !is_name_byte(byte));
        word.find_iter(bytes).filter(move |&at| is_edge(at.wrapping_sub(1)) && is_edge(at + word.needle().len()))
    }

    /// Like [`Self::mentioning`], without the code for which `counts` is false at each offset of the word.
    pub(super) fn mentioning_where(
        &self,
        word: &Finder,
        mut counts: impl FnMut(&Definition, usize) -> bool,
    ) -> (Vec<Name>, Vec<FunctionId>) {
        let (mut macros, mut code) = (Vec::new(), Vec::new());
        for at in self.whole_words(word) {
            match self.outline().holding(at as u32) {
                Some(holder) if holder.name.start == at as u32 && holder.kind != UnitKind::Initializer => {}
                Some(holder) if holder.kind == UnitKind::Macro => {
                    macros.push(Name::of(&self.text()[holder.name.range()]))
                }
                Some(holder) if !holder.is_kernel && counts(holder, at) => {
                    code.push(FunctionId { file: self.id, at: holder.span.start })
                }
                _ => {}
            }
        }
        (macros, code)
    }
}
