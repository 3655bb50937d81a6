//! Reads `cudacheck.toml`.

mod calls;
pub mod compile_commands;
mod fixes;
pub mod globs;
mod resources;
pub mod root;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow, ensure};
use encoding_rs::Encoding;
use globset::Glob;
use serde::Deserialize;
use toml::Spanned;
use toml::de::DeTable;

pub use self::globs::Excludes;
use crate::api::FamilyId;
use crate::rules::RULES;
use crate::settings::{Declared, Level, Origin, Settings};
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
}

impl Config {
    pub fn new(root: PathBuf) -> Self {
        Self { settings: Settings::new(root), excludes: Excludes::default(), baseline: None, nested_settings: None }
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

fn identifier(name: &str) -> Result<String> {
    ensure!(is_identifier(name), "`{name}` is not an identifier; leave out any namespace, class or arguments");
    Ok(name.to_owned())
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

type Text = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    select: Option<Spanned<Vec<Text>>>,
    ignore: Vec<Text>,
    exclude: Vec<Text>,
    include_dirs: Vec<PathBuf>,
    baseline: Option<PathBuf>,
    nested_settings: Option<bool>,
    origins: BTreeMap<Origin, Vec<Text>>,
    encoding: Option<Text>,
    allow_void_cast: Option<bool>,
    per_path_ignores: BTreeMap<Text, Vec<Text>>,
    levels: BTreeMap<Text, Level>,
    fix: BTreeMap<Text, fixes::Entry>,
    macros: BTreeMap<Text, Declared>,
    functions: BTreeMap<Text, Declared>,
    resources: Vec<resources::DeclaredResource>,
    extensions: Vec<Text>,
    rocm_version: Option<Text>,
    statuses: Vec<Spanned<calls::DeclaredStatus>>,
    function_table: BTreeMap<Text, Text>,
}

struct Reader<'a> {
    source: Source,
    shown_path: &'a str,
}

impl Reader<'_> {
    fn config(&self, root: PathBuf) -> Result<Config> {
        self.check_bytes()?;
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
        settings.include_dirs = file.include_dirs.iter().map(|path| paths::absolute(&settings.root, path)).collect();
        config.baseline = file.baseline.as_ref().map(|path| paths::absolute(&settings.root, path));
        config.nested_settings = file.nested_settings;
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
        for (rule, level) in &file.levels {
            // A rule's own entry wins over a glob.
            let is_meant = |name: &&str| name == rule.get_ref() || !file.levels.keys().any(|it| it.get_ref() == name);
            settings
                .levels
                .extend(self.parse(rule, rules_matching)?.into_iter().filter(is_meant).map(|it| (it, *level)));
        }
        settings.extensions = file.extensions.iter().map(|it| self.parse(it, extension)).collect::<Result<_>>()?;
        settings.rocm_major_version = file.rocm_version.as_ref().map(|it| self.parse(it, major_version)).transpose()?;
        file.statuses.iter().try_for_each(|declared| self.add_status(settings, declared))?;
        settings.function_table = self.function_table(&file.function_table)?;
        settings.fix = self.fix_settings(&file.fix)?;
        settings.fix.excluded = config.excludes.patterns();
        for (table, wrappers) in [("macros", file.macros), ("functions", file.functions)] {
            for (name, declared) in wrappers {
                self.check_wrapper(table, &name, &declared)?;
                if settings.wrappers.insert(name.get_ref().clone(), declared).is_some() {
                    return Err(self.error(name.span().start, format!("`{name}` is declared as a macro too")));
                }
            }
        }
        for declared in file.resources {
            let resource = declared.resolve(settings).map_err(|(at, message)| self.error(at, message))?;
            settings.resources.push(resource);
        }
        Ok(config)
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
        self.parse(name, identifier)?;
        match declared.family.as_deref().map(family_named) {
            Some(Err(error)) => Err(self.error(self.offset_of(&[table, name.get_ref(), "family"]), error)),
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
    fn offset_of(&self, keys: &[&str]) -> usize {
        let (document, _) = DeTable::parse_recoverable(&self.source.text);
        let table = document.get_ref().get(keys[0]);
        let value = keys[1..].iter().fold(table, |value, key| value?.get_ref().get(*key));
        value.map_or(0, |value| value.span().start)
    }

    fn error(&self, offset: usize, message: impl Display) -> Error {
        let place = self.source.position(self.source.text.floor_char_boundary(offset) as u32);
        anyhow!("{}:{}:{}: {message}", self.shown_path, place.line, place.column)
    }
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
