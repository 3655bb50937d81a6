//! The options that shape an analysis, after flags and `cudacheck.toml` were merged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use encoding_rs::{Encoding, UTF_8};
use globset::{Glob, GlobMatcher, GlobSet};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::api::{self, FamilyId, Resource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Level {
    Note,
    Warning,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::Note => "note",
            Level::Warning => "warning",
            Level::Error => "error",
        }
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
}

impl Priority {
    pub fn name(self) -> &'static str {
        match self {
            Priority::Low => "low",
            Priority::Normal => "normal",
            Priority::High => "high",
        }
    }
}

/// Whose code a file is. Where the patterns of several match, the first wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Origin {
    #[default]
    Source,
    Generated,
    Vendored,
    Test,
    Example,
}

/// How a build turns exceptions off.
pub const NO_EXCEPTIONS: [&str; 3] = ["-fno-exceptions", "cpp_eh=none", "/EHs-c-"];

/// What `compile_commands.json` says.
#[derive(Debug, Default)]
pub struct BuildIncludes {
    /// Some command gives each thread a default stream of its own.
    pub has_per_thread_stream: bool,
    /// The files that some command builds with exceptions turned off.
    pub without_exceptions: FxHashSet<PathBuf>,
    pub by_file: FxHashMap<PathBuf, Arc<SearchPath>>,
    /// For a file without a command, such as a header: those of all commands, in the order of their first use.
    pub all: Vec<PathBuf>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct SearchPath {
    pub directories: Vec<PathBuf>,
    /// So many of the first are not searched for `<name>`.
    pub quoted_only: usize,
}

pub type Levels = BTreeMap<&'static str, Level>;

#[derive(Clone, Debug)]
pub struct Settings {
    /// Absolute. Globs and the generated header are relative to it.
    pub root: PathBuf,
    pub disabled_rules: BTreeSet<&'static str>,
    pub per_path_ignores: Vec<(GlobSet, BTreeSet<&'static str>)>,
    pub levels: Levels,
    /// The last that matches wins, also over `levels`.
    pub per_path_levels: Vec<(GlobSet, Levels)>,
    pub bans: Vec<Ban>,
    /// Absolute, in search order.
    pub include_dirs: Vec<PathBuf>,
    /// Searched after those.
    pub build_includes: Arc<BuildIncludes>,
    /// Sorted by origin.
    pub origins: Vec<(Origin, GlobSet)>,
    /// Of the sources that have no byte order mark.
    pub encoding: &'static Encoding,
    pub allow_void_cast: bool,
    pub fix: FixSettings,
    /// What macros and functions do, by name. It wins over definitions and the built-in table.
    pub wrappers: BTreeMap<String, Declared>,
    pub resources: Vec<OwnResource>,
    /// The endings of further sources, without their first dot.
    pub extensions: Vec<String>,
    /// `None` stands for the latest.
    pub rocm_major_version: Option<u32>,
    pub per_thread_default_stream: bool,
    /// The project's own status types, by name.
    pub status_types: BTreeMap<String, OwnStatus>,
    /// The functions that return a status, whatever their declarations say.
    pub status_functions: BTreeMap<String, OwnStatus>,
    /// The more specific come first.
    pub function_table: Vec<Renaming>,
    /// The functions that are declared above with their class or namespace, by their last part.
    pub qualified_names: BTreeMap<String, Vec<String>>,
}

/// The last part of a name such as `space::Pool::release`, and the one before it. Outer ones are not compared.
pub fn split_name(name: &str) -> (Option<&str>, &str) {
    let mut parts = name.rsplit("::");
    let last = parts.next().unwrap_or(name);
    (parts.next(), last)
}

/// A name that may have a class or namespace, and wildcards in its last part.
#[derive(Clone, Debug)]
pub struct NamePattern {
    text: String,
    glob: Option<GlobMatcher>,
}

impl NamePattern {
    pub fn new(text: &str) -> Result<Self, globset::Error> {
        let glob = text.contains('*').then(|| Glob::new(split_name(text).1)).transpose()?;
        Ok(Self { text: text.to_owned(), glob: glob.map(|glob| glob.compile_matcher()) })
    }

    pub fn exact(text: &str) -> Self {
        Self { text: text.to_owned(), glob: None }
    }

    pub fn owner(&self) -> Option<&str> {
        split_name(&self.text).0
    }

    pub fn matches_last_part(&self, word: &str) -> bool {
        let is_own = || self.text.strip_suffix(word).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"));
        self.glob.as_ref().map_or_else(is_own, |glob| glob.is_match(word))
    }

    /// For a name that is written in full.
    pub fn matches(&self, name: &str) -> bool {
        let (owner, last) = split_name(name);
        self.matches_last_part(last) && (self.owner().is_none() || self.owner() == owner)
    }
}

/// One `[[forbid]]`.
#[derive(Clone, Debug)]
pub struct Ban {
    pub calls: Vec<NamePattern>,
    pub default_stream: bool,
    /// With none, it applies everywhere.
    pub paths: Vec<GlobSet>,
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnStatus {
    pub family: FamilyId,
    pub success: i32,
}

/// The project's own names for API functions, such as the fields of a table that it fills with `dlsym`.
#[derive(Clone, Debug)]
pub struct Renaming {
    /// Only the members of this class or namespace are meant.
    pub owner: Option<String>,
    /// Either both have one `*`, which stands for the same text, or neither has.
    pub own: String,
    pub api: String,
}

impl Renaming {
    pub fn api_function(&self, owner: &str, name: &str) -> Option<&'static api::Function> {
        self.owner.as_ref().is_none_or(|wanted| wanted == owner).then(|| self.renamed(name))?
    }

    /// Whatever its class.
    pub fn renamed(&self, name: &str) -> Option<&'static api::Function> {
        let varying = match self.own.split_once('*') {
            Some((before, after)) => name.strip_prefix(before)?.strip_suffix(after)?,
            None => (name == self.own).then_some("")?,
        };
        api::get().function(&self.api.replace('*', varying))
    }
}

/// A resource whose functions are declared rather than read.
#[derive(Clone, Copy, Debug)]
pub struct OwnResource {
    pub resource: &'static Resource,
    /// The argument that receives it, counted from one. Zero is the result.
    pub acquired: Option<usize>,
    /// The argument that its releases take, counted from zero.
    pub released: usize,
}

impl OwnResource {
    /// Where an acquisition with these arguments puts it, counted like `acquired`. `None` if that cannot be told.
    pub fn receiver(self, is_address: impl Iterator<Item = bool>) -> Option<usize> {
        let mut addresses = is_address.zip(1..).filter(|&(is_address, _)| is_address).map(|(_, position)| position);
        self.acquired.or(match (addresses.next(), addresses.next()) {
            (first, None) => Some(first.unwrap_or(0)),
            _ => None,
        })
    }
}

impl Settings {
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            disabled_rules: BTreeSet::new(),
            per_path_ignores: Vec::new(),
            levels: BTreeMap::new(),
            per_path_levels: Vec::new(),
            bans: Vec::new(),
            include_dirs: Vec::new(),
            build_includes: Arc::default(),
            origins: Vec::new(),
            encoding: UTF_8,
            allow_void_cast: true,
            fix: FixSettings::default(),
            wrappers: BTreeMap::new(),
            resources: Vec::new(),
            extensions: Vec::new(),
            rocm_major_version: None,
            per_thread_default_stream: false,
            status_types: BTreeMap::new(),
            status_functions: BTreeMap::new(),
            function_table: Vec::new(),
            qualified_names: BTreeMap::new(),
        }
    }

    /// Whether a file that shows no CUDA, and includes none, may still make a call that matters.
    pub fn declares_calls(&self) -> bool {
        !(self.status_types.is_empty() && self.status_functions.is_empty() && self.function_table.is_empty())
            || self.wrappers.values().any(|declared| declared.role == Role::Launch)
    }

    /// Whether a text that shows no CUDA may call a declared allocator, or break a ban.
    pub fn has_name_in(&self, text: &str) -> bool {
        let mut allocators =
            self.resources.iter().flat_map(|it| it.resource.acquire.iter().chain(&it.resource.release));
        let mut words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        allocators.any(|name| text.contains(split_name(name).1))
            || (!self.bans.is_empty() && words.any(|word| !word.is_empty() && self.may_forbid(word)))
    }

    pub fn may_forbid(&self, name: &str) -> bool {
        self.bans.iter().flat_map(|ban| &ban.calls).any(|pattern| pattern.matches_last_part(name))
    }

    pub fn bans_in(&self, path: &Path) -> impl Iterator<Item = &Ban> {
        let covers =
            move |ban: &&Ban| ban.paths.is_empty() || ban.paths.iter().any(|it| it.is_match(self.relative(path)));
        self.bans.iter().filter(covers)
    }

    /// The declared functions whose name ends in `::name`.
    pub fn qualified(&self, name: &str) -> impl Iterator<Item = &str> {
        self.qualified_names.get(name).into_iter().flatten().map(String::as_str)
    }

    /// Whether one check macro cannot fit all the statuses that are declared for the family.
    pub fn has_mixed_successes(&self, family: FamilyId) -> bool {
        let all = self.status_types.values().chain(self.status_functions.values());
        let mut successes = all.filter(|it| it.family == family).map(|it| it.success);
        successes.next().is_some_and(|first| successes.any(|other| other != first))
    }

    /// Whether each call of the family replaces the last error, even with success.
    pub fn overwrites_last_error(&self, family: FamilyId) -> bool {
        let changed_in = family.last_error.and_then(|last| last.overwritten_before_rocm);
        self.rocm_major_version.zip(changed_in).is_some_and(|(version, changed_in)| version < changed_in)
    }

    /// By the project's own entries, and then by `rules/allocators.toml`.
    pub fn resource_of(&self, function: &str) -> Option<OwnResource> {
        static WELL_KNOWN: LazyLock<BTreeMap<String, Vec<Resource>>> = LazyLock::new(|| {
            toml::from_str(include_str!("../rules/allocators.toml")).expect("the embedded allocators are valid")
        });
        let well_known =
            WELL_KNOWN.values().flatten().map(|resource| OwnResource { resource, acquired: None, released: 0 });
        let mut all = self.resources.iter().copied().chain(well_known);
        all.find(|it| it.resource.acquire.iter().chain(&it.resource.release).any(|name| name == function))
    }

    pub fn is_enabled(&self, rule: &str, path: &Path) -> bool {
        let relative = self.relative(path);
        !self.disabled_rules.contains(rule)
            && !self.per_path_ignores.iter().any(|(paths, rules)| rules.contains(rule) && paths.is_match(relative))
    }

    /// `None` if the settings leave the rule at its own.
    pub fn level(&self, rule: &str, path: &Path) -> Option<Level> {
        let by_path = self.per_path_levels.iter().rev().filter(|(paths, _)| paths.is_match(self.relative(path)));
        by_path.map(|(_, levels)| levels).chain([&self.levels]).find_map(|levels| levels.get(rule).copied())
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }
}

#[derive(Clone, Debug, Default)]
pub struct FixSettings {
    /// Where generated macros go, relative to the root. It may be an existing header.
    pub header: Option<PathBuf>,
    pub families: BTreeMap<FamilyId, FamilyFixes>,
    /// The patterns of `exclude`, each set with the directory that it is relative to.
    pub excluded: Vec<(PathBuf, GlobSet)>,
}

impl FixSettings {
    /// CUB, for one, takes the runtime's unless it has its own.
    pub fn of(&self, family: FamilyId) -> Option<&FamilyFixes> {
        self.families.get(&family).or_else(|| self.families.get(&family.status))
    }
}

#[derive(Clone, Debug, Default)]
pub struct FamilyFixes {
    /// The project's macro that logs a failure, clears it and carries on.
    pub warn_macro: Option<String>,
    /// Wraps discarded calls that are not clean-up.
    pub check_macro: Option<String>,
    /// The project's launch check, as a statement without its semicolon.
    pub launch_check: Option<String>,
    /// The header of those macros, with its quotes or brackets.
    pub include: Option<String>,
}

/// What a macro or function does, stated instead of read from a definition.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Declared {
    pub role: Role,
    /// For the roles that test something.
    pub on_failure: OnFailure,
    /// A `check` calls `cudaGetLastError()` on failure.
    pub clears: bool,
    /// The status family that a `check` expects.
    pub family: Option<String>,
    /// The value that a `check` lets pass, if it has no `family`, or `project`.
    pub success: i32,
    /// Release builds do not evaluate the argument, or for a `launch-check` do not check.
    pub debug_only: bool,
    /// A `launch-check` also waits for the device.
    pub waits: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Role {
    /// Tests the status in its first argument.
    #[default]
    Check,
    /// Fails when its first argument is false.
    Assert,
    /// Launches a kernel, and leaves the check to its user.
    Launch,
    /// Reads and tests the last error.
    LaunchCheck,
    /// Yields its first argument and checks nothing.
    PassThrough,
    /// Clears the last error.
    Clear,
    /// Waits for the device.
    Synchronize,
    /// Ends the process.
    Abort,
    /// Always throws.
    Throw,
    /// Only reports, and carries on.
    Log,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum OnFailure {
    #[default]
    Abort,
    Throw,
    Return,
    /// Logs and carries on.
    Continue,
}
