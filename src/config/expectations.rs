//! Lists what a settings file expects the project to have.

use anyhow::Result;

use super::unmatched::{Expected, Kind};
use super::{File, Reader, Text, extension, globs, name_pattern};
use crate::paths;
use crate::settings::{NamePattern, Settings};

impl Reader<'_> {
    /// `settings` were made of `file`. The result is in the order of the text.
    pub(super) fn expectations(&self, file: &File, settings: &Settings) -> Result<Vec<Expected>> {
        let bans = || file.forbid.iter().map(|it| it.get_ref());
        let patterns = (file.exclude.iter().chain(file.origins.values().flatten()))
            .chain(file.per_path_ignores.keys().chain(file.per_path_levels.keys()))
            .chain(bans().flat_map(|it| it.paths.iter().flatten()));
        let statuses = file.statuses.iter().map(|it| it.get_ref());
        let names = (file.macros.keys().chain(file.functions.keys()))
            .chain(file.resources.iter().flat_map(|it| it.acquire.iter().chain(&it.release)))
            .chain(statuses.flat_map(|it| it.type_name.iter().chain(&it.functions)))
            .chain(bans().flat_map(|it| &it.calls));

        let mut all = Vec::new();
        let mut expect = |text: &Text, kind| all.push((text.span().start, text.to_string(), kind));
        for pattern in patterns {
            expect(pattern, Kind::Path(self.parse(pattern, globs::subtree)?));
        }
        for ending in &file.extensions {
            expect(ending, Kind::Path(globs::subtree(&format!("*.{}", self.parse(ending, extension)?))?));
        }
        for directory in &file.include_dirs {
            expect(directory, Kind::Directory(paths::absolute(&settings.root, directory.get_ref().as_ref())));
        }
        for name in names {
            expect(name, Kind::Name(self.parse(name, name_pattern)?));
        }
        for (own, api) in &file.function_table {
            expect(own, Kind::Renaming(self.renaming(own, api)?));
        }
        // A fix would write these into the sources. With an `include`, they come from outside the project.
        for (family, fixes) in settings.fix.families.iter().filter(|(_, fixes)| fixes.include.is_none()) {
            for (key, name) in [("warn-macro", &fixes.warn_macro), ("check-macro", &fixes.check_macro)] {
                let at = self.offset_of(&["fix", family.name, key]).or_else(|| self.offset_of(&["fix", key]));
                let expected = |name: &String| (at.unwrap_or(0), name.clone(), Kind::Name(NamePattern::exact(name)));
                all.extend(name.as_ref().map(expected));
            }
        }
        all.sort_by_key(|&(at, ..)| at);
        Ok(all.into_iter().map(|(at, text, kind)| Expected { place: self.place(at), text, kind }).collect())
    }
}
