//! Which headers a file is sure to have included at some point, in every build that compiles that point.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Fixer;
use crate::index::File;
use crate::ir::Name;
use crate::lang::cpp::syntax::{Definition, Include};
use crate::paths;

#[derive(Clone, Copy)]
pub struct Reached<'a> {
    pub file: &'a File,
    /// The offset in the fixed file from which its macros are known.
    pub from: u32,
}

impl<'a> Fixer<'a> {
    /// Whether these `#if` conditions hold wherever the code at `at` is compiled.
    pub(super) fn holds_at<'c>(&self, mut requirements: impl Iterator<Item = (&'c str, bool)>, at: u32) -> bool {
        let extension = self.source.path.extension().unwrap_or_default();
        let is_given = |condition: &str| condition == "__cplusplus" && !self.scope.file.is_header() && extension != "c";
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
        let all = self
            .known
            .reached
            .get_or(self.arm_at(at), || self.find_reached(at, &|file| !self.candidates(file).is_empty()));
        (0..all.len()).map(move |position| all[position]).filter(move |reached| reached.from <= at)
    }

    pub(super) fn has_reached(&self, header: &File, at: u32) -> bool {
        let all = self
            .known
            .reached_headers
            .get_or((self.arm_at(at), header.id), || self.find_reached(at, &|file| file.id == header.id));
        all.iter().any(|reached| reached.from <= at)
    }

    fn find_reached(&self, at: u32, is_wanted: &dyn Fn(&File) -> bool) -> Rc<[Reached<'a>]> {
        let (index, own) = (self.scope.index, self.scope.file);
        let mut reached = vec![Reached { file: own, from: 0 }];
        let (mut seen, mut position) = (FxHashSet::from_iter([own.id]), 0);
        let is_worth_it = self.scope.files().skip(1).any(is_wanted);
        while let Some(&Reached { file, from }) = reached.get(position).filter(|_| is_worth_it) {
            for include in file.outline().includes.iter().filter(|_| !file.skim.listing.includes.is_empty()) {
                let conditions =
                    include.conditions.iter().flat_map(|all| all.iter()).map(|&(it, holds)| (it.text(), holds));
                let is_new = |included: &&File| {
                    // In an include cycle, the other file's macros may come after this file's code.
                    (is_wanted(included) || !included.skim.listing.includes.is_empty())
                        && !(own.is_header() && index.includes_file(included, own.id))
                        && seen.insert(included.id)
                };
                let included = self.holds_at(conditions, at).then(|| self.surely_included(file, include)).flatten();
                let from = if position == 0 { include.end } else { from };
                reached.extend(included.filter(is_new).map(|file| Reached { file, from }));
            }
            position += 1;
        }
        reached.retain(|reached| is_wanted(reached.file));
        reached.into()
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
        let index = self.scope.index;
        let is_nested_directly = |inner: &File| {
            let nests = |outer: &&File| {
                let is_it = |include: &Include| index.include(outer, &include.path).is_some_and(|it| it.id == inner.id);
                outer.outline().includes.iter().any(|include| include.is_nested && is_it(include))
            };
            self.style.fragments.get_or(inner.id, || index.direct_includers(inner).iter().any(nests))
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
