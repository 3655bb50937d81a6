//! Reads `cudacheck.toml`.

mod calls;
pub mod compile_commands;
mod expectations;
mod fixes;
mod forbid;
pub mod globs;
mod resources;
pub mod root;
#[cfg(test)]
mod schema;
pub mod unmatched;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow, ensure};
use encoding_rs::Encoding;
use globset::Glob;
use semver::{Version, VersionReq};
use serde::Deserialize;
use toml::Spanned;
use toml::de::DeTable;

pub use self::globs::Excludes;
use crate::api::FamilyId;
use crate::rules::{FORBIDDEN_CALL, RULES};
use crate::settings::{Declared, Level, Levels, NamePattern, Origin, Priority, Settings, split_name};
use crate::source::Source;
use crate::{api, paths, spelling, vfs};

pub const FILE_NAME: &str = "cudacheck.toml";

pub struct Config {
    pub settings: Settings,
    pub excludes: Excludes,
    /// Absolute.
    pub baseline: Option<PathBuf>,
    /// Whether settings further down apply to their directories. `None` if the file does not say.
    pub nested_settings: Option<bool>,
    pub fail_on: Level,
    pub min_priority: Option<Priority>,
    pub expected: Vec<unmatched::Expected>,
}

impl Config {
    pub fn new(root: PathBuf) -> Self {
        Self {
            settings: Settings::new(root),
            excludes: Excludes::default(),
            baseline: None,
            nested_settings: None,
            fail_on: Level::Warning,
            min_priority: None,
            expected: Vec::new(),
        }
    }

    /// Errors call the file `shown_path`.
    pub fn read(root: PathBuf, path: &Path, shown_path: &str) -> Result<Self> {
        let source = Source::read(path).map_err(|error| anyhow!("{shown_path}: {error}"))?;
        Reader { source, shown_path }.config(root)
    }

    /// Turns off every other rule.
    pub fn select(&mut self, selected: &BTreeSet<&'static str>) {
        let names = RULES.iter().map(|rule| rule.name);
        self.settings.disabled_rules = names.filter(|name| !selected.contains(name)).collect();
    }
}

/// The rule of this name, or those that a glob matches. It is an error if there is none.
pub fn rules_matching(pattern: &str) -> Result<Vec<&'static str>> {
    let names = || RULES.iter().map(|rule| rule.name);
    let glob = Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
    let matching: Vec<_> = names().filter(|name| glob.as_ref().is_some_and(|glob| glob.is_match(name))).collect();
    let fault = if pattern.contains(['*', '?']) { "matches no rule" } else { "is not a rule" };
    ensure!(!matching.is_empty(), "`{pattern}` {fault}{}", spelling::hint(pattern, names()));
    Ok(matching)
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    const EXAMPLES: &str = "`utf-8`, `latin1`, `gbk`, `shift_jis`, `big5`, `euc-kr` or `utf-16le`";
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| anyhow!("`{label}` is not an encoding; expected a label such as {EXAMPLES}"))
}

fn family_named(name: &str) -> Result<FamilyId> {
    let families = || api::get().families().iter().map(|family| family.name).collect::<Vec<_>>();
    api::get().family(name).ok_or_else(|| anyhow!("`{name}` is not a status family{}", choices(name, &families())))
}

fn qualified_name(name: &str) -> Result<String> {
    ensure!(name.split("::").all(is_identifier), "`{name}` is not a name, such as `release` or `Pool::release`");
    Ok(name.to_owned())
}

fn name_pattern(pattern: &str) -> Result<NamePattern> {
    let (before, last) = pattern.split_at(pattern.len() - split_name(pattern).1.len());
    let is_valid = qualified_name(&format!("{before}{}", last.replace('*', "_"))).is_ok();
    ensure!(is_valid, "`{pattern}` is not a name, such as `cudaMalloc*` or `Pool::release`");
    Ok(NamePattern::new(pattern)?)
}

fn check_version(requirement: &str) -> Result<()> {
    const OWN: &str = env!("CARGO_PKG_VERSION");
    let wanted = VersionReq::parse(requirement)
        .map_err(|_| anyhow!("`{requirement}` is not a version requirement, such as \">=0.1\""))?;
    ensure!(wanted.matches(&Version::parse(OWN)?), "these settings need cudacheck {wanted}, and this is {OWN}");
    Ok(())
}

fn extension(spelled: &str) -> Result<String> {
    let ending = spelled.strip_prefix('.').unwrap_or(spelled);
    let is_part = |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || "+-_".contains(it));
    ensure!(ending.split('.').all(is_part), "`{spelled}` is not an extension, such as \"cuk\" or \"cu.tmpl\"");
    ensure!(!vfs::is_python(Path::new(&format!("a.{ending}"))), "`{spelled}` is Python's, and cannot be read as C++");
    Ok(ending.to_owned())
}

fn major_version(version: &str) -> Result<u32> {
    let numbers: Option<Vec<u32>> = version.split('.').map(|number| number.parse().ok()).collect();
    numbers.map(|numbers| numbers[0]).ok_or_else(|| anyhow!("`{version}` is not a version, such as \"6.4\""))
}

/// A value with its place in the file.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(transparent)]
struct At<T>(Spanned<T>);

impl<T> Deref for At<T> {
    type Target = Spanned<T>;

    fn deref(&self) -> &Spanned<T> {
        &self.0
    }
}

impl<T: Display> Display for At<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.get_ref().fmt(out)
    }
}

type Text = At<String>;

/// The settings of cudacheck. Paths and patterns are relative to this file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "cudacheck.toml"))]
struct File {
    /// The only rules to run.
    #[cfg_attr(test, schemars(with = "Vec<schema::Rule>"))]
    select: Option<At<Vec<Text>>>,
    /// Rules to turn off.
    #[cfg_attr(test, schemars(with = "Vec<schema::Rule>"))]
    ignore: Vec<Text>,
    /// Files and directories to skip, as in `.gitignore`.
    exclude: Vec<Text>,
    /// Where to look for included headers.
    include_dirs: Vec<Text>,
    /// The file of accepted findings.
    baseline: Option<PathBuf>,
    /// Whether a `cudacheck.toml` further down applies to its directory.
    nested_settings: Option<bool>,
    /// The versions of cudacheck that may use this file, such as ">=0.1".
    #[serde(rename = "required-version")]
    _required_version: Option<String>,
    /// The lowest level that makes the exit code 1. The default is "warning".
    fail_on: Option<Level>,
    /// Leaves out the findings below this priority.
    min_priority: Option<Priority>,
    /// Patterns of the files that are tests, examples, vendored, generated or your own source.
    origins: BTreeMap<Origin, Vec<Text>>,
    /// How sources are read, such as "shift_jis". The default is "utf-8".
    encoding: Option<Text>,
    /// Whether `(void)cudaFree(p)` counts as deliberate. The default is true.
    allow_void_cast: Option<bool>,
    /// Rules to turn off, by pattern.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, Vec<schema::Rule>>"))]
    per_path_ignores: BTreeMap<Text, Vec<Text>>,
    /// The level of each rule.
    #[cfg_attr(test, schemars(with = "schema::Levels"))]
    levels: BTreeMap<Text, Level>,
    /// Levels by pattern. The last that matches wins.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, schema::Levels>"))]
    per_path_levels: BTreeMap<Text, BTreeMap<Text, Level>>,
    /// The macros that fixes write.
    #[cfg_attr(test, schemars(with = "schema::Fix"))]
    fix: BTreeMap<Text, fixes::Entry>,
    /// What macros do whose definitions are out of reach.
    macros: BTreeMap<Text, Declared>,
    /// What functions do whose definitions are out of reach.
    functions: BTreeMap<Text, Declared>,
    resources: Vec<resources::DeclaredResource>,
    /// Further endings of C++ and CUDA files, such as "cuk".
    extensions: Vec<Text>,
    /// The oldest ROCm that you build for, such as "6.4".
    rocm_version: Option<Text>,
    /// You build with `--default-stream per-thread`.
    per_thread_default_stream: bool,
    statuses: Vec<At<calls::DeclaredStatus>>,
    /// Your own names for CUDA functions, such as "*_f" = "*".
    function_table: BTreeMap<Text, Text>,
    forbid: Vec<At<forbid::Forbid>>,
}

/// It is read first, since a file for a later version may have keys that this one does not know.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Versioned {
    required_version: Text,
}

struct Reader<'a> {
    source: Source,
    shown_path: &'a str,
}

impl Reader<'_> {
    fn config(&self, root: PathBuf) -> Result<Config> {
        self.check_bytes()?;
        if let Ok(Versioned { required_version }) = toml::from_str(&self.source.text) {
            self.parse(&required_version, check_version)?;
        }
        let file: File = toml::from_str(&self.source.text)
            .map_err(|error| self.error(error.span().map_or(0, |span| span.start), reword(error.message())))?;
        let mut config = Config::new(root);
        if let Some(select) = &file.select {
            if select.get_ref().is_empty() {
                return Err(self.error(select.span().start, "`select` names no rule; leave it out to run them all"));
            }
            config.select(&self.rules(select.get_ref())?);
        }
        let settings = &mut config.settings;
        settings.disabled_rules.extend(self.rules(&file.ignore)?);
        let excluded = file.exclude.iter().map(|pattern| self.parse(pattern, globs::entry));
        config.excludes.add(&settings.root, excluded.collect::<Result<_>>()?)?;
        let absolute = |path: &Text| paths::absolute(&settings.root, path.get_ref().as_ref());
        settings.include_dirs = file.include_dirs.iter().map(absolute).collect();
        config.baseline = file.baseline.as_ref().map(|path| paths::absolute(&settings.root, path));
        config.nested_settings = file.nested_settings;
        config.fail_on = file.fail_on.unwrap_or(config.fail_on);
        config.min_priority = file.min_priority;
        for (&origin, patterns) in &file.origins {
            for pattern in patterns {
                settings.origins.push((origin, self.parse(pattern, globs::subtree)?));
            }
        }
        if let Some(label) = &file.encoding {
            settings.encoding = self.parse(label, encoding_named)?;
        }
        settings.allow_void_cast = file.allow_void_cast.unwrap_or(settings.allow_void_cast);
        for (pattern, rules) in &file.per_path_ignores {
            settings.per_path_ignores.push((self.parse(pattern, globs::subtree)?, self.rules(rules)?));
        }
        settings.levels = self.levels(&file.levels)?;
        for (pattern, levels) in in_order(&file.per_path_levels) {
            settings.per_path_levels.push((self.parse(pattern, globs::subtree)?, self.levels(levels)?));
        }
        settings.bans = file.forbid.iter().map(|entry| self.ban(entry)).collect::<Result<_>>()?;
        if let Some(entry) = file.forbid.first().filter(|_| settings.disabled_rules.contains(FORBIDDEN_CALL)) {
            let message =
                format!("`[[forbid]]` needs the rule `{FORBIDDEN_CALL}`, which `select` or `ignore` turns off");
            return Err(self.error(entry.span().start, message));
        }
        settings.extensions = file.extensions.iter().map(|it| self.parse(it, extension)).collect::<Result<_>>()?;
        settings.per_thread_default_stream = file.per_thread_default_stream;
        settings.rocm_major_version = file.rocm_version.as_ref().map(|it| self.parse(it, major_version)).transpose()?;
        file.statuses.iter().try_for_each(|declared| self.add_status(settings, declared))?;
        settings.function_table = self.function_table(&file.function_table)?;
        settings.fix = self.fix_settings(&file.fix)?;
        settings.fix.excluded = config.excludes.patterns();
        for (table, wrappers) in [("macros", &file.macros), ("functions", &file.functions)] {
            for (name, declared) in wrappers {
                self.check_wrapper(table, name, declared)?;
                if settings.wrappers.insert(name.get_ref().clone(), declared.clone()).is_some() {
                    return Err(self.error(name.span().start, format!("`{name}` is declared as a macro too")));
                }
            }
        }
        for declared in &file.resources {
            let resource = declared.resolve(settings).map_err(|(at, message)| self.error(at, message))?;
            settings.resources.push(resource);
        }
        let allocators =
            settings.resources.iter().flat_map(|it| it.resource.acquire.iter().chain(&it.resource.release));
        for name in allocators.chain(settings.wrappers.keys()).chain(settings.status_functions.keys()) {
            if let (Some(_), last) = split_name(name) {
                settings.qualified_names.entry(last.to_owned()).or_default().push(name.clone());
            }
        }
        config.expected = self.expectations(&file, settings)?;
        Ok(config)
    }

    /// A rule's own entry wins over a glob, and a later glob over an earlier one.
    fn levels(&self, table: &BTreeMap<Text, Level>) -> Result<Levels> {
        let mut levels = Levels::new();
        for (pattern, &level) in in_order(table) {
            let is_meant = |name: &&str| name == pattern.get_ref() || !table.keys().any(|it| it.get_ref() == name);
            levels.extend(self.parse(pattern, rules_matching)?.into_iter().filter(is_meant).map(|it| (it, level)));
        }
        Ok(levels)
    }

    /// A path with a malformed byte would match nothing, in silence. In a comment one does no harm.
    fn check_bytes(&self) -> Result<()> {
        let mut lines = self
            .source
            .text
            .split_inclusive('\n')
            .scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line)));
        let malformed =
            |(start, line): (usize, &str)| Some(start + line.split('#').next()?.find(char::REPLACEMENT_CHARACTER)?);
        match lines.find_map(malformed).filter(|_| self.source.is_malformed()) {
            Some(at) => Err(self.error(at, "this is not valid UTF-8; save the file as UTF-8")),
            None => Ok(()),
        }
    }

    fn check_wrapper(&self, table: &str, name: &Text, declared: &Declared) -> Result<()> {
        self.parse(name, qualified_name)?;
        let refuse =
            |key, why: &dyn Display| self.error(self.offset_of(&[table, name.get_ref(), key]).unwrap_or(0), why);
        let family = declared.family.as_deref().map(family_named).transpose().map_err(|it| refuse("family", &it))?;
        match family {
            Some(family) if declared.success != 0 => {
                calls::check_own_success(family).map_err(|it| refuse("success", &it))
            }
            _ => Ok(()),
        }
    }

    fn rules(&self, names: &[Text]) -> Result<BTreeSet<&'static str>> {
        let each: Result<Vec<_>> = names.iter().map(|name| self.parse(name, rules_matching)).collect();
        Ok(each?.into_iter().flatten().collect())
    }

    fn parse<T>(&self, text: &Text, parse: fn(&str) -> Result<T>) -> Result<T> {
        parse(text.get_ref()).map_err(|error| self.error(text.span().start, error))
    }

    /// Where the value under `keys` starts.
    fn offset_of(&self, keys: &[&str]) -> Option<usize> {
        let (document, _) = DeTable::parse_recoverable(&self.source.text);
        let table = document.get_ref().get(keys[0]);
        let value = keys[1..].iter().fold(table, |value, key| value?.get_ref().get(*key));
        value.map(|value| value.span().start)
    }

    fn place(&self, offset: usize) -> String {
        let place = self.source.position(self.source.text.floor_char_boundary(offset) as u32);
        format!("{}:{}:{}", self.shown_path, place.line, place.column)
    }

    fn error(&self, offset: usize, message: impl Display) -> Error {
        anyhow!("{}: {message}", self.place(offset))
    }
}

/// As they stand in the file.
fn in_order<T>(table: &BTreeMap<Text, T>) -> Vec<(&Text, &T)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion.
fn reword(message: &str) -> String {
    let reworded = [("unknown field `", "key"), ("unknown variant `", "value")].iter().find_map(|(prefix, kind)| {
        let (typed, expected) = message.strip_prefix(prefix)?.rsplit_once("`, expected ")?;
        let names: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
        Some(format!("unknown {kind} `{typed}`{}", choices(typed, &names)))
    });
    reworded.unwrap_or_else(|| message.to_owned())
}

fn choices(typed: &str, names: &[&str]) -> String {
    match spelling::hint(typed, names.iter().copied()) {
        hint if hint.is_empty() => format!("; expected one of `{}`", names.join("`, `")),
        hint => hint,
    }
}

fn is_identifier(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word && name.starts_with(|first: char| !first.is_ascii_digit())
}
