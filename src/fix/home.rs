//! Decides where a generated macro lives, and how a file includes it.

use std::path::{Path, PathBuf};

use super::header::FILE_NAME;
use super::layout::lines_at;
use super::site::Site;
use super::{Fixer, Refusal};
use crate::index::File;
use crate::ir::Name;
use crate::lang::cpp::edit::Preamble;
use crate::lang::cpp::syntax::Include;
use crate::limits;
use crate::report::Edit;
use crate::report::triage::Origins;
use crate::settings::Origin;
use crate::source::Source;
use crate::{api, paths, vfs};

const IN_FRAGMENT: Refusal = "this file is included inside a namespace, class or function, where no header can go";

#[derive(Clone)]
pub struct Home<'a> {
    pub path: PathBuf,
    /// `None` if it must be created.
    pub file: Option<&'a File>,
    /// The check macro that the new one follows.
    pub after: Option<u32>,
    /// As an `#include` spells it, with its quotes or brackets. `None` if none is needed.
    pub spelled: Option<String>,
    /// What the names of its macros start with.
    pub prefix: String,
}

impl<'a> Fixer<'a> {
    pub(super) fn home(&self, site: &Site) -> Result<Home<'a>, Refusal> {
        let (index, at) = (self.scope.index, site.code.start);
        let is_early = self.scope.file.outline().includes.last().is_some_and(|last| at < last.end);
        let find = || {
            let in_file = |file: &'a File| Home {
                path: file.source.path.clone(),
                file: Some(file),
                after: None,
                spelled: None,
                prefix: String::new(),
            };
            let in_header = |path: PathBuf| {
                let is_included =
                    path == self.source.path || self.reached(at).any(|reached| reached.file.source.path == path);
                let spelled = (!is_included).then(|| self.spelled(&path)).transpose()?;
                Ok(Home { file: index.load(&path), path, after: None, spelled, prefix: String::new() })
            };
            match &index.settings.fix.header {
                Some(header) => in_header(paths::absolute(&index.settings.root, header)),
                None if let Some(path) = self.existing_header() => in_header(path),
                None if let Some(home) = self.beside_checks(at) => Ok(home),
                None if let Some(path) = Some(self.new_header()).filter(|it| self.may_create(it)) => in_header(path),
                None if let Some(file) = self.included_host(at) => Ok(in_file(file)),
                None if self.is_fragment(self.scope.file) => Err(IN_FRAGMENT),
                None => Ok(in_file(self.scope.file)),
            }
        };
        // Between two includes, each place may have other headers.
        if is_early { find() } else { self.known.homes.get_or(self.arm_at(at), find) }
    }

    /// The nearest that this file includes, or that lies above it and is installed with it.
    fn existing_header(&self) -> Option<PathBuf> {
        let (index, path, new) = (self.scope.index, &self.source.path, self.new_header());
        let is_usable = |header: &&Path| {
            let is_above = header.parent().is_some_and(|folder| path.starts_with(folder));
            let is_included =
                path == header || index.load(header).is_some_and(|it| index.includes_file(self.scope.file, it.id));
            let is_in_reach = *header == new
                || (is_above && !self.is_linked() && self.include_directory().is_none_or(|it| header.starts_with(it)));
            (is_included || (is_in_reach && self.build_finds(header)))
                && index.load(header).is_none_or(|file| self.why_foreign(file).is_none())
        };
        let all = index.tree.namesakes(FILE_NAME).into_iter().filter(is_usable);
        all.max_by_key(|header| (vfs::nearness(path, header), *header)).map(Path::to_owned)
    }

    fn may_create(&self, header: &Path) -> bool {
        !header.is_file() && !self.is_excluded(header) && self.build_finds(header)
    }

    /// Whether a generated macro can be added to the file, for all that include it.
    fn can_host(&self, file: &File) -> bool {
        // A header without includes may be one that NVRTC is given as text.
        let may_be_embedded =
            || file.id != self.scope.file.id && file.outline().includes.is_empty() && self.is_copied(&file.source.path);
        self.why_foreign(file).is_none() && !self.is_fragment(file) && !self.clashes(file) && !may_be_embedded()
    }

    /// The nearest private header that this file includes itself, and that is plainly host code which uses CUDA.
    fn included_host(&self, at: u32) -> Option<&'a File> {
        let (index, own) = (self.scope.index, self.scope.file);
        let is_host_code = |file: &File| {
            let mut sure = file.outline().includes.iter().filter(|it| it.conditions.is_none());
            let is_toolkit = |path: &str| path.starts_with("cu") || path.starts_with("hip/");
            file.is_header()
                && sure.any(|it| {
                    (file.skim.mentions_cuda || is_toolkit(&it.path)) && index.include(file, &it.path).is_none()
                })
        };
        // An example or a test must not add to the interface of the library that it uses.
        let is_private = |path: &Path| {
            let mut unshared = path.ancestors().take_while(|folder| !self.source.path.starts_with(folder));
            path.starts_with(self.library_of(&self.source.path)) && !unshared.any(|folder| folder.ends_with("include"))
        };
        let is_usable = |file: &&File| {
            is_private(&file.source.path)
                && is_host_code(file)
                && !index.includes_file(file, own.id)
                && !self.may_be_skipped(file)
                && self.can_host(file)
        };
        let included = self.sure_includes(own, at).into_iter().filter(|&(_, end)| end <= at).map(|(file, _)| file);
        included.rev().filter(is_usable).max_by_key(|file| file.nearness(&self.source.path))
    }

    fn beside_checks(&self, at: u32) -> Option<Home<'a>> {
        let mut hosts: Vec<&File> = self.reached(at).map(|reached| reached.file).collect();
        hosts.extend(self.leaned_on(at));
        let uses_its_checks = |file: &&File| {
            let candidates = self.candidates(file);
            self.habits()
                .iter()
                .any(|habit| candidates.iter().any(|it| it.name.text() == self.source.slice(habit[0].name)))
        };
        hosts.sort_by_key(|file| (!uses_its_checks(file), !file.is_header()));
        let file = hosts.into_iter().find(|file| self.can_host(file))?;
        let candidates = self.candidates(file);
        let inside = paths::portable(&self.scope.index.settings.root, &file.source.path).to_lowercase();
        let is_project = |word: &&str| {
            word.len() > 3
                && inside.split('/').rev().skip(1).any(|folder| folder == word.to_lowercase())
                && !api::Hints::of(word).chooses_platform()
        };
        let prefix = candidates.iter().filter_map(|it| Some(it.name.text().split_once('_')?.0)).find(is_project);
        Some(Home {
            path: file.source.path.clone(),
            file: Some(file),
            after: candidates.last().map(|last| last.end),
            spelled: None,
            prefix: prefix.map_or(String::new(), |prefix| format!("{prefix}_")),
        })
    }

    /// The one header that defines a check which this file has used by `at`, however it gets here.
    fn leaned_on(&self, at: u32) -> Option<&'a File> {
        let conditionals = &self.parsed.conditionals;
        let is_compiled = |start: u32| start < at && self.holds_at(conditionals.requirements(self.arm_at(start)), at);
        self.habits().iter().filter(|habit| is_compiled(habit[0].path.start)).find_map(|habit| {
            let name = Name::of(self.source.slice(habit[0].name));
            let index = self.scope.index;
            let [path] = index.names.definers(&*index.tree, name.key() as u32)[..] else { return None };
            index.load(path).filter(|file| {
                file.is_header() && !self.may_be_skipped(file) && self.candidates(file).iter().any(|it| it.name == name)
            })
        })
    }

    /// Why no fix may change `file`, if none may. The linted file was asked for, even if it is ignored or excluded.
    pub(super) fn why_foreign(&self, file: &File) -> Option<Refusal> {
        let (index, path) = (self.scope.index, &file.source.path);
        let by_origin =
            self.style.foreign_files.get_or(file.id, || match Origins::new(&index.settings).of(&file.source) {
                Origin::Generated => Some("the file is generated, so the change belongs in what generates it"),
                Origin::Vendored => {
                    Some("the file is vendored, so the change belongs in the project that it comes from")
                }
                _ => None,
            });
        let is_ours = || {
            let is_listed = index.tree.sources().binary_search_by_key(&path.as_os_str(), |it| it.as_os_str()).is_ok();
            (is_listed || path.ends_with(FILE_NAME))
                && !self.is_excluded(path)
                && !path.with_added_extension("in").exists()
                && !file.source.is_template()
                && !file.source.is_malformed()
        };
        by_origin
            .or_else(|| (file.id != self.scope.file.id && !is_ours()).then_some("the file is not the project's own"))
    }

    fn is_excluded(&self, path: &Path) -> bool {
        self.scope.index.settings.fix.excluded.iter().any(|(base, globs)| {
            let mut parts = path.strip_prefix(base).unwrap_or(path).ancestors();
            parts.any(|part| !part.as_os_str().is_empty() && globs.is_match(part))
        })
    }

    /// One place for each library or program: its include directory if this file can reach that, else the top of its sources.
    fn new_header(&self) -> PathBuf {
        let (root, path) = (&self.scope.index.settings.root, &self.source.path);
        let own = path.parent().unwrap_or(root);
        if !path.starts_with(root) || self.is_linked() {
            return own.join(FILE_NAME);
        }
        let library = self.library_of(path);
        let public = [Some(library), library.parent().filter(|_| library.ends_with("src"))].into_iter().flatten();
        let mut public = public.map(|folder| folder.join("include"));
        let reachable = || public.find(|folder| self.include_roots().any(|(known, ..)| known == *folder));
        if let Some(include) = self.include_directory().map(Path::to_owned).or_else(reachable) {
            let folder = self.folder(&include);
            let only_child = folder.children.first().filter(|_| folder.children.len() == 1).cloned();
            let own_part = own.ancestors().find(|folder| folder.parent() == Some(&include)).map(Path::to_owned);
            if let Some(folder) = if folder.has_sources { Some(include) } else { only_child.or(own_part) } {
                return folder.join(FILE_NAME);
            }
        }
        let holds_its_sources = |folder: &&Path| {
            *folder == own
                || (folder.starts_with(library) && (folder.ends_with("src") || self.folder(folder).has_sources))
        };
        own.ancestors()
            .take(1 + limits::FIX_STEPS_UP)
            .take_while(holds_its_sources)
            .last()
            .unwrap_or(own)
            .join(FILE_NAME)
    }

    /// The `include` directory that this file is in.
    fn include_directory(&self) -> Option<&'a Path> {
        let mut inside = self.source.path.ancestors().take_while(|folder| *folder != self.scope.index.settings.root);
        inside.find(|folder| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("include")))
    }

    /// Through a link, `..` may lead somewhere else.
    fn is_linked(&self) -> bool {
        let root = &self.scope.index.settings.root;
        self.source.path.ancestors().take_while(|part| part != root).any(Path::is_symlink)
    }

    /// The directories that this file's own includes show to be on its search path.
    fn include_roots(&self) -> impl Iterator<Item = (&'a Path, &'a Include, &'a File)> {
        let own = self.scope.file;
        own.outline().includes.iter().filter(|it| it.conditions.is_none()).filter_map(move |include| {
            let (file, spelled) = (self.surely_included(own, include)?, Path::new(&*include.path));
            let root = file
                .source
                .path
                .ancestors()
                .nth(spelled.iter().count())
                .filter(|_| file.source.path.ends_with(spelled))?;
            (!include.is_quoted || Some(root) != own.source.path.parent()).then_some((root, include, file))
        })
    }

    /// The directory from which every includer spells the path of this file, and whether in quotes.
    fn root_of_includers(&self) -> Option<(&'a Path, bool)> {
        let (index, own) = (self.scope.index, self.scope.file);
        let root_in = |includer: &File| {
            let mut spellings = includer.skim.listing.includes.iter();
            let (path, is_quoted) =
                spellings.find(|(path, _)| index.include(includer, path).is_some_and(|it| it.id == own.id))?;
            let root = own.source.path.ancestors().nth(Path::new(&**path).iter().count())?;
            (own.source.path.ends_with(&**path) && includer.source.path.parent() != Some(root))
                .then_some((root, *is_quoted))
        };
        let roots: Option<Vec<_>> = index.direct_includers(own).into_iter().map(root_in).collect();
        roots.filter(|roots| roots.iter().all(|it| it.0 == roots[0].0))?.first().copied()
    }

    /// The path of `header` for an `#include`, the way that this file spells that of its nearest neighbour.
    pub(super) fn spelled(&self, header: &Path) -> Result<String, Refusal> {
        let own = self.source.path.parent().unwrap_or(header);
        let roots = self.include_roots().filter(|(root, ..)| header.starts_with(root));
        let is_bare_and_beside = |root: &Path| header.parent() == Some(own) && root == own;
        let neighbour =
            roots.filter(|(root, ..)| !is_bare_and_beside(root)).max_by_key(|(.., file)| file.nearness(header));
        let neighbour = neighbour.map(|(root, include, _)| (root, include.is_quoted));
        let inherited =
            || self.root_of_includers().filter(|&(root, _)| header.starts_with(root) && !is_bare_and_beside(root));
        let (base, is_quoted) = neighbour.or_else(inherited).unwrap_or((own, true));
        let is_plain = |path: &String| {
            !path.contains(|it: char| matches!(it, '"' | '>' | '\\' | char::REPLACEMENT_CHARACTER) || it.is_control())
        };
        let path = Some(paths::portable(base, header))
            // From another drive only an absolute path leads there, which no other checkout shares.
            .filter(|path| is_plain(path) && Path::new(path).is_relative())
            .ok_or("the header's path cannot be written in an `#include`")?;
        Ok(if is_quoted { format!("\"{path}\"") } else { format!("<{path}>") })
    }

    /// `None` if the file has that line before `at` already.
    pub(super) fn include_line(&self, spelled: &str, at: u32) -> Result<Option<Edit>, Refusal> {
        let is_there = |it: &Include| {
            let conditions =
                it.conditions.iter().flat_map(|all| all.iter()).map(|&(condition, holds)| (condition.text(), holds));
            it.end < at
                && spelled.get(1..spelled.len() - 1) == Some(&it.path)
                && (self.holds_at(conditions.filter(|&it| it != ("__CUDACC_RTC__", false)), at))
        };
        if self.scope.file.outline().includes.iter().any(is_there) {
            return Ok(None);
        }
        if self.is_fragment(self.scope.file) {
            return Err(IN_FRAGMENT);
        }
        let preamble = self.known.preamble.get_or_init(|| Preamble::of(self.source, self.parsed));
        let place = preamble.include_place(at, false).ok_or("the module has no global fragment for an `#include`")?;
        Ok(Some(include_edit(self.source, place, &[spelled])))
    }
}

pub fn include_edit(source: &Source, (at, is_read_by_nvrtc): (u32, bool), spelled: &[&str]) -> Edit {
    let lines: String = spelled.iter().map(|path| format!("#include {path}\n")).collect();
    lines_at(source, at, &if is_read_by_nvrtc { format!("#ifndef __CUDACC_RTC__\n{lines}#endif\n") } else { lines })
}
