//! Which headers a file is sure to have included at some point, in every build that compiles that point.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Fixer;
use crate::index::{File, Question};
use crate::ir::Name;
use crate::lang::cpp::syntax::{Definition, Include, UnitKind};
use crate::vfs::FileId;
use crate::{limits, paths};

#[derive(Clone, Copy)]
pub struct Reached<'a> {
    pub file: &'a File,
    /// The offset in the fixed file from which its macros are known.
    pub from: u32,
}

/// All that a search from one `#include` depends on, so that the files which share it share the result.
#[derive(PartialEq, Eq, Hash)]
pub struct Route {
    start: FileId,
    header: Option<FileId>,
    conditions: Vec<(Name, bool)>,
    is_cpp: bool,
}

/// A header that such a search found, and how many includes away it is.
pub type Lead = (FileId, u32);

impl<'a> Fixer<'a> {
    /// Whether these `#if` conditions hold wherever the code at `at` is compiled.
    pub(super) fn holds_at<'c>(&self, mut requirements: impl Iterator<Item = (&'c str, bool)>, at: u32) -> bool {
        let is_given = |condition: &str| condition == "__cplusplus" && self.is_cpp_source();
        requirements.all(|(condition, holds)| {
            (holds && is_given(condition))
                || self.parsed.conditionals.requirements(self.arm_at(at)).any(|known| known == (condition, holds))
        })
    }

    /// The file that `include` means, unless another of that name may be meant, in its library or outside the project.
    pub(super) fn surely_included(&self, from: &File, include: &Include) -> Option<&'a File> {
        let index = self.scope.index;
        let included = index.include(from, &include.path)?;
        let is_in = |folder: &Path| paths::absolute(folder, Path::new(&*include.path)) == included.source.path;
        let is_exact = (include.is_quoted && from.source.path.parent().is_some_and(is_in))
            || index.settings.include_dirs.iter().chain(&index.settings.build_includes.all).any(|folder| is_in(folder));
        // `<util.h>` is as likely to be an installed package's.
        let looks_like_ours = || {
            include.is_quoted
                || include.path.contains('/')
                || included.source.path.parent().is_some_and(|folder| folder.ends_with("include"))
                || self.candidates(included).iter().any(|candidate| from.text().contains(candidate.name.text()))
        };
        let is_sole = || {
            let (namesakes, library) = (index.tree.namesakes(&include.path), self.library_of(&from.source.path));
            let library = library
                .parent()
                .filter(|_| library.ends_with("src") && !included.source.path.starts_with(library))
                .unwrap_or(library);
            namesakes.len() == 1
                || namesakes.iter().filter(|path| path.starts_with(library)).eq([&&*included.source.path])
        };
        (is_exact || (is_sole() && looks_like_ours())).then_some(included)
    }

    /// The file itself and the headers with check macros that it has included at `at`, the nearest first.
    pub(super) fn reached(&self, at: u32) -> impl Iterator<Item = Reached<'a>> + use<'a> {
        let all = self.known.reached.get_or(self.arm_at(at), || self.find_reached(at, None));
        (0..all.len()).map(move |position| all[position]).filter(move |reached| reached.from <= at)
    }

    pub(super) fn has_reached(&self, header: &File, at: u32) -> bool {
        let all =
            self.known.reached_headers.get_or((self.arm_at(at), header.id), || self.find_reached(at, Some(header.id)));
        all.iter().any(|reached| reached.from <= at)
    }

    /// `header` is the one that is wanted, or else any with check macros is.
    fn find_reached(&self, at: u32, header: Option<FileId>) -> Rc<[Reached<'a>]> {
        let (index, own) = (self.scope.index, self.scope.file);
        let is_worth_it = match header {
            Some(header) => index.includes_file(own, header),
            None => {
                index.included_where(own, Question("has checks", 0), |it| self.is_wanted(it, None)).next().is_some()
            }
        };
        let mut found = Vec::from_iter(self.is_wanted(own, header).then_some((0, Reached { file: own, from: 0 })));
        let requirements = self.parsed.conditionals.requirements(self.arm_at(at));
        let conditions: Vec<_> = requirements.map(|(text, holds)| (Name::of(text), holds)).collect();
        for (included, from) in is_worth_it.then(|| self.sure_includes(own, at)).into_iter().flatten() {
            // In an include cycle, the other file's macros may come after this file's code.
            if own.is_header() && index.includes_file(included, own.id) {
                continue;
            }
            let route =
                Route { start: included.id, header, conditions: conditions.clone(), is_cpp: self.is_cpp_source() };
            let leads = self.style.leads.get_or(route, || self.find_leads(included, at, header));
            found.extend(leads.iter().map(|&(id, depth)| (depth, Reached { file: index.file(id), from })));
        }
        found.sort_by_key(|&(depth, _)| depth);
        let mut seen = FxHashSet::default();
        let found = found.into_iter().map(|(_, reached)| reached);
        found.filter(|reached| seen.insert(reached.file.id) && !self.may_be_skipped(reached.file)).collect()
    }

    /// Whether another file in reach defines the header's include guard, and so may hide all that it holds.
    pub(super) fn may_be_skipped(&self, header: &File) -> bool {
        let first = header.outline().all().min_by_key(|it| it.name.start).filter(|it| it.kind == UnitKind::Macro);
        first.filter(|it| header.id != self.scope.file.id && !it.is_default).is_some_and(|first| {
            let (guard, before) = (header.source.slice(first.name), &header.text()[..first.name.start as usize]);
            before.lines().any(|line| line.contains("if") && line.contains(guard))
                && self.scope.visible(guard).iter().any(|(file, _)| file.id != header.id)
        })
    }

    fn find_leads(&self, start: &'a File, at: u32, header: Option<FileId>) -> Arc<[Lead]> {
        let (mut queue, mut seen, mut position) = (vec![(start, 1)], FxHashSet::from_iter([start.id]), 0);
        while let Some(&(file, depth)) = queue.get(position).filter(|&&(_, depth)| depth < limits::FIX_INCLUDE_DEPTH) {
            let new = self.sure_includes(file, at).into_iter().filter(|(included, _)| seen.insert(included.id));
            queue.extend(new.map(|(included, _)| (included, depth + 1)));
            position += 1;
        }
        queue
            .into_iter()
            .filter(|(file, _)| self.is_wanted(file, header))
            .map(|(file, depth)| (file.id, depth))
            .collect()
    }

    /// What `file` includes in every build of the fixed file's code at `at`, and where each `#include` ends.
    pub(super) fn sure_includes(&self, file: &File, at: u32) -> Vec<(&'a File, u32)> {
        let includes = if file.skim.listing.includes.is_empty() { &[][..] } else { &file.outline().includes };
        let holds = |include: &&Include| {
            let conditions = include.conditions.iter().flat_map(|all| all.iter());
            self.holds_at(conditions.map(|&(it, holds)| (it.text(), holds)), at)
        };
        includes.iter().filter(holds).filter_map(|it| Some((self.surely_included(file, it)?, it.end))).collect()
    }

    fn is_wanted(&self, file: &File, header: Option<FileId>) -> bool {
        header.map_or_else(|| !self.candidates(file).is_empty(), |header| header == file.id)
    }

    fn is_cpp_source(&self) -> bool {
        !self.scope.file.is_header() && self.source.path.extension().unwrap_or_default() != "c"
    }

    /// Whether every build has a definition of the macro at `at`, and all of them are in `file`.
    pub(super) fn is_defined_by(&self, file: &File, name: Name, at: u32) -> bool {
        let found = self.scope.macros(name.text(), at);
        let conditions = |definition: &Definition| -> Vec<_> {
            definition
                .requirements()
                .filter(|&it| it != (name.text(), false) && !self.holds_at([it].into_iter(), at))
                .collect()
        };
        let mut open: Vec<_> = found.iter().map(|(_, definition)| conditions(definition)).collect();
        // `#if A` and its `#else` together need nothing.
        while let [.., one, other] = &open[..]
            && let ([(last, true)], [(same, false)]) = (&one[..one.len().min(1)], &other[..other.len().min(1)])
            && last == same
            && one[1..] == other[1..]
        {
            let outer = one[1..].to_vec();
            open.splice(open.len() - 2.., [outer]);
        }
        let has_opposite =
            |one: &Vec<(&str, bool)>| matches!(one[..], [(it, holds)] if open.contains(&vec![(it, !holds)]));
        let is_in_time = |definition: &Definition| file.id != self.scope.file.id || definition.span.end <= at;
        found
            .iter()
            .all(|(home, definition)| home.id == file.id && definition.undefined_at.is_none() && is_in_time(definition))
            && open.iter().any(|conditions| conditions.is_empty() || has_opposite(conditions))
    }

    /// Whether some file includes this one inside a namespace, class or function, where no system header can go.
    pub(super) fn is_fragment(&self, file: &File) -> bool {
        self.style.fragments.get_or(file.id, || self.find_whether_fragment(file))
    }

    fn find_whether_fragment(&self, file: &File) -> bool {
        let index = self.scope.index;
        let is_nested_directly = |inner: &File| {
            let nests = |outer: &&File| {
                let is_it = |include: &Include| index.include(outer, &include.path).is_some_and(|it| it.id == inner.id);
                outer.outline().includes.iter().any(|include| include.is_nested && is_it(include))
            };
            self.style.nested_files.get_or(inner.id, || index.direct_includers(inner).iter().any(nests))
        };
        let is_in_fragment =
            || index.direct_includers(file).into_iter().any(|outer| outer.is_header() && is_nested_directly(outer));
        // With a system header of its own it could not be one.
        let has_system_include = file
            .outline()
            .includes
            .iter()
            .any(|it| it.conditions.is_none() && !it.is_quoted && index.include(file, &it.path).is_none());
        !has_system_include && (is_nested_directly(file) || is_in_fragment())
    }

    pub(super) fn is_read_as_c(&self, file: &File) -> bool {
        let index = self.scope.index;
        let has_extension = |file: &File, wanted: &str| file.source.path.extension().is_some_and(|it| it == wanted);
        has_extension(file, "c")
            || (file.is_header() && index.with_includers(file).iter().any(|&id| has_extension(index.file(id), "c")))
    }
}
