//! What the build files near a source say of it. They are searched for words, and none is run or parsed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Fixer;
use crate::lang::cpp::syntax::Kind;
use crate::settings::NO_EXCEPTIONS;
use crate::{limits, paths, vfs};

/// Each makes a library or a program of its folder.
const TARGET_FILES: &[&str] =
    &["Makefile", "makefile", "GNUmakefile", "meson.build", "BUILD", "BUILD.bazel", "setup.py"];
/// With these a compiler sees only the files that a target names.
const SANDBOX_FILES: &[&str] = &["BUILD", "BUILD.bazel", "BUCK", "TARGETS"];
const OTHER_BUILD_FILES: &[&str] =
    &["CMakeLists.txt", "SConstruct", "SConscript", "Dockerfile", "build.rs", ".bazelrc", "Makevars"];
const BUILD_ENDINGS: &[&str] =
    &["cmake", "mk", "mak", "am", "bzl", "gn", "gyp", "sh", "bat", "ps1", "pro", "qrc", "vcxproj"];
/// A program in one of these languages that names a source is taken to read it.
const PROGRAM_ENDINGS: &[&str] = &["py", "rs", "go", "jl", "js", "lua", "java", "cs"];
#[rustfmt::skip]
const COPY_WORDS: &[&str] = &[
    "cp", "copy", "copyfile", "copy2", "copy_file", "copy_if_different", "configure_file", "rsync", "ln", "cat", "read",
    "read_text", "open", "xxd", "bin2c", "embed", "stringify", "hipify", "load_inline", "sed", "m4", "awk", "tar", "zip", "mv",
    "install_data",
];
/// Each lists what goes into a package.
const PACKAGE_FILES: &[&str] = &["MANIFEST.in", "pyproject.toml", "setup.cfg", "Cargo.toml"];

#[derive(Default)]
pub struct Folder {
    is_target: bool,
    is_sandboxed: bool,
    turns_exceptions_off: bool,
    pub has_sources: bool,
    /// Sorted.
    pub children: Vec<PathBuf>,
    /// The first of those that may hold the project's own scripts.
    own_children: OnceLock<Vec<PathBuf>>,
    headers: Vec<String>,
    /// The file names, and patterns like `*.cuh`, that its build files hold.
    named: FxHashSet<String>,
    /// The sources that a script builds as a PyTorch extension.
    in_extension: FxHashSet<String>,
    /// Those that are copied or read as text.
    copied: FxHashSet<String>,
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.contains(&word)
}

fn is_among_in_any_case(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn pattern_of(name: &str) -> String {
    format!("*.{}", name.rsplit('.').next().unwrap_or_default())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"_.*-".contains(it)).filter(|word| !word.is_empty())
}

fn source_names<'t>(words: impl Iterator<Item = &'t str>) -> impl Iterator<Item = String> {
    words.filter(|word| word.contains('.') && vfs::is_source(Path::new(word))).map(str::to_owned)
}

fn quoted_sources(program: &str) -> impl Iterator<Item = String> {
    source_names(program.split(['"', '\'']).filter_map(|part| part.rsplit(['/', ' ', '\n']).next()))
}

/// Without comments. One goes on while a bracket is open, after a backslash, and through a Makefile's recipe.
fn commands(text: &str) -> Vec<String> {
    let mut commands: Vec<String> = Vec::new();
    let (mut depth, mut is_continued) = (0, false);
    for line in text.lines().map(|line| line.split('#').next().unwrap_or_default()) {
        match commands.last_mut().filter(|_| depth > 0 || is_continued || line.starts_with('\t')) {
            Some(command) => command.extend([" ", line]),
            None => commands.push(line.into()),
        }
        depth = (depth + line.matches(['(', '[']).count()).saturating_sub(line.matches([')', ']']).count());
        is_continued = line.trim_end().ends_with('\\');
    }
    commands
}

/// The sources that a command which copies names, itself or through variables.
fn copied_by(commands: &[String]) -> impl Iterator<Item = String> {
    let mut variables: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    let copies = |command: &&String| {
        command.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| is_among_in_any_case(word, COPY_WORDS))
    };
    let mut pending: Vec<&str> = commands.iter().filter(copies).flat_map(|command| words(command)).collect();
    for command in commands.iter().filter(|_| !pending.is_empty()) {
        let is_keyword = |word: &&str| {
            is_among_in_any_case(word, &["set", "list", "append", "file", "glob", "glob_recurse", "foreach", "for"])
        };
        let is_assignment = command.split_once('=').is_some_and(|(left, _)| words(left).count() == 1);
        if is_assignment || words(command).next().as_ref().is_some_and(is_keyword) {
            let mut rest = words(command).skip_while(is_keyword);
            variables.entry(rest.next().unwrap_or_default()).or_default().extend(rest);
        }
    }
    let mut position = 0;
    while let Some(word) = pending.get(position) {
        pending.extend(variables.remove(word).unwrap_or_default());
        position += 1;
    }
    source_names(pending.into_iter())
}

impl Folder {
    fn read(path: &Path) -> Self {
        let mut entries: Vec<_> = fs::read_dir(path).into_iter().flatten().flatten().collect();
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        let (mut folder, mut programs) = (Self::default(), 0);
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
            let text = || {
                let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= limits::FIX_SCRIPT_BYTES);
                String::from_utf8_lossy(&is_small.then(|| fs::read(&path).ok()).flatten().unwrap_or_default())
                    .into_owned()
            };
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folder.children.push(path);
            } else if [TARGET_FILES, SANDBOX_FILES, PACKAGE_FILES, OTHER_BUILD_FILES]
                .iter()
                .any(|list| is_among(&name, list))
                || is_among(ending, BUILD_ENDINGS)
                || name.starts_with("Makefile")
            {
                let text = text();
                folder.add_build_file(&name, &text);
                folder.add_extension(&text);
            } else if vfs::is_source(&path) {
                folder.has_sources = true;
                folder.headers.extend(vfs::is_header(&path).then_some(name));
            } else if is_among(ending, PROGRAM_ENDINGS) && programs < limits::FIX_SCRIPTS {
                programs += 1;
                let text = text();
                if !folder.add_extension(&text) {
                    folder.copied.extend(quoted_sources(&text));
                }
            }
        }
        folder
    }

    fn own_children(&self) -> &[PathBuf] {
        let is_own = |path: &&PathBuf| {
            let name = name_of(path);
            !name.starts_with('.') && !name.starts_with("build") && !paths::is_vendored(path)
        };
        self.own_children
            .get_or_init(|| self.children.iter().filter(is_own).take(limits::FIX_FOLDERS + 1).cloned().collect())
    }

    /// Returns whether the script has PyTorch compile the sources that it names where they lie.
    fn add_extension(&mut self, script: &str) -> bool {
        let has_any = |words: &[&str]| words.iter().any(|word| script.contains(word));
        let is_so = has_any(&["torch.utils.cpp_extension"]) && !has_any(&["load_inline", "CppExtension("]);
        // The stable ABI has no c10.
        if is_so && !has_any(&["py_limited_api", "TORCH_TARGET_VERSION"]) {
            self.in_extension.extend(quoted_sources(script));
        }
        is_so
    }

    fn add_build_file(&mut self, name: &str, text: &str) {
        let commands = commands(text);
        let has = |word: &str| commands.iter().any(|command| command.contains(word));
        let adds_target = || ["add_library", "add_executable"].iter().any(|it| text.to_ascii_lowercase().contains(it));
        self.is_target |= is_among(name, TARGET_FILES) || (name == "CMakeLists.txt" && adds_target());
        self.is_sandboxed |= is_among(name, SANDBOX_FILES);
        self.turns_exceptions_off |= NO_EXCEPTIONS.into_iter().any(has);
        self.named.extend(source_names(commands.iter().flat_map(|command| words(command))));
        self.copied.extend(copied_by(&commands));
        let is_package =
            |command: &&String| is_among(name, PACKAGE_FILES) || words(command).take(2).eq(["install", "FILES"]);
        let packaged: Vec<String> = source_names(commands.iter().filter(is_package).flat_map(|it| words(it))).collect();
        if !packaged.iter().any(|it| it == "*.h") {
            self.copied.extend(packaged);
        }
    }
}

impl Fixer<'_> {
    pub(super) fn folder(&self, path: &Path) -> Arc<Folder> {
        let (folders, key) = (&self.style.folders, path.as_os_str());
        folders.get(key).unwrap_or_else(|| folders.get_or(key.to_owned(), || Folder::read(path).into()))
    }

    /// The directory of the library or program that a file belongs to.
    pub(super) fn library_of<'p>(&self, file: &'p Path) -> &'p Path {
        let root = &self.scope.index.settings.root;
        file.ancestors().skip(1).find(|folder| *folder == root || self.folder(folder).is_target).unwrap_or(file)
    }

    fn folders_above<'p>(&self, file: &'p Path) -> impl Iterator<Item = &'p Path> {
        file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.scope.index.settings.root))
    }

    /// Those whose build files may build the fixed file.
    fn build_folders(&self) -> impl Iterator<Item = &Arc<Folder>> {
        let with_cmake = |path: &Path| {
            let folder = self.folder(path);
            let cmake = folder.children.binary_search_by(|it| it.file_name().cmp(&Some("cmake".as_ref()))).ok();
            let cmake = cmake.map(|at| self.folder(&folder.children[at]));
            std::iter::once(folder).chain(cmake)
        };
        self.known
            .build_folders
            .get_or_init(|| self.folders_above(&self.source.path).flat_map(with_cmake).collect())
            .iter()
    }

    pub(super) fn is_built_without_exceptions(&self) -> bool {
        let catches = || {
            self.parsed
                .configurations(&self.source.text)
                .any(|code| code.select(code.all(), |it| it == Kind::Catch).next().is_some())
        };
        let index = self.scope.index;
        let commands = &index.settings.build_includes.without_exceptions;
        let has_such_command = || {
            !commands.is_empty()
                && index
                    .with_includers(self.scope.file)
                    .iter()
                    .any(|&id| commands.contains(&index.file(id).source.path))
        };
        let is_turned_off = || has_such_command() || self.build_folders().any(|it| it.turns_exceptions_off);
        *self.known.is_built_without_exceptions.get_or_init(|| is_turned_off() && !catches())
    }

    /// Whether PyTorch builds the fixed file, and no other build file names it.
    pub(super) fn is_in_extension(&self) -> bool {
        let name = name_of(&self.source.path);
        !self.scope.file.is_header()
            && !self.is_c()
            && self.build_folders().any(|folder| folder.in_extension.contains(&name))
            && self.build_folders().all(|folder| folder.in_extension.contains(&name) || !folder.named.contains(&name))
    }

    /// Whether the build would find `header` for the fixed file, with no change to a build file.
    pub(super) fn build_finds(&self, header: &Path) -> bool {
        let folders: Vec<_> = self.build_folders().collect();
        let is_named = |name: &String| folders.iter().any(|folder| folder.named.contains(name));
        let is_listed = |name: &String| is_named(name) || (is_named(&pattern_of(name)) && !is_named(&"*.h".into()));
        let beside = [header, &self.source.path].into_iter().filter_map(Path::parent);
        let lists_headers = folders.iter().any(|folder| folder.is_sandboxed)
            || beside.map(|folder| self.folder(folder)).any(|folder| folder.headers.iter().any(is_listed));
        (!lists_headers || is_named(&name_of(header))) && !self.is_copied(&self.source.path)
    }

    /// Whether a build file or a program nearby copies `file`, or reads it as text.
    pub(super) fn is_copied(&self, file: &Path) -> bool {
        let name = name_of(file);
        let above: Vec<PathBuf> = self.folders_above(file).map(Path::to_owned).collect();
        let (mut queue, mut position) = (above.clone(), 0);
        while let Some(folder) = queue.get(position).map(|path| self.folder(path)) {
            // A pattern in a folder to the side is likely to mean that folder's own files.
            if folder.copied.contains(&name) || (position < above.len() && folder.copied.contains(&pattern_of(&name))) {
                return true;
            }
            let room = (above.len() + limits::FIX_FOLDERS).saturating_sub(queue.len());
            let is_new = |path: &&PathBuf| above.iter().all(|it| it.as_os_str() != path.as_os_str());
            queue.extend(folder.own_children().iter().filter(is_new).take(room).cloned());
            position += 1;
        }
        false
    }
}
