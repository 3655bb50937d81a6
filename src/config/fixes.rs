//! Reads `[fix]` and each `[fix.FAMILY]`. Their values end up in the user's source files, so each is checked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::Value;

use super::{Reader, Text, choices, is_identifier};
use crate::api;
use crate::settings::{FamilyFixes, FixSettings};

/// A setting of the runtime's, or the table of a family.
pub type Entry = Value;

/// Each with its description in the schema.
pub const KEYS: [(&str, &str); 4] = [
    ("warn-macro", "Your macro that logs a failure, clears it and carries on."),
    ("check-macro", "The macro that `--fix` puts around a discarded call."),
    ("launch-check", "The statement that `--fix` adds after a launch, without its `;`."),
    ("include", "What follows `#include` for those macros, if their header is outside the project."),
];

fn key_names() -> [&'static str; 4] {
    KEYS.map(|(key, _)| key)
}

impl Reader<'_> {
    pub(super) fn fix_settings(&self, table: &BTreeMap<Text, Entry>) -> Result<FixSettings> {
        let mut fix = FixSettings::default();
        let runtime = api::get().family("runtime").expect("the runtime's table is embedded");
        for (key, entry) in table {
            let (name, value) = (key.get_ref().as_str(), entry);
            match (api::get().family(name), value) {
                (Some(family), Value::Table(entries)) => {
                    for (inner, value) in entries {
                        self.set_fix(fix.families.entry(family).or_default(), &["fix", name, inner], value)?;
                    }
                }
                (Some(_), _) => return Err(self.error(key.span().start, format!("`fix.{name}` must be a table"))),
                _ if name == "header" => fix.header = Some(self.header_path(entry)?),
                _ if key_names().contains(&name) => {
                    self.set_fix(fix.families.entry(runtime).or_default(), &["fix", name], value)?
                }
                _ => {
                    let families = api::get().families().iter().map(|family| family.name);
                    let known: Vec<&str> = key_names().into_iter().chain(["header"]).chain(families).collect();
                    return Err(self.error(key.span().start, format!("unknown key `{name}`{}", choices(name, &known))));
                }
            }
        }
        Ok(fix)
    }

    fn set_fix(&self, fixes: &mut FamilyFixes, keys: &[&str], value: &Value) -> Result<()> {
        const MACRO: &str = "must be the name of a macro, such as \"CUDA_CHECK\"";
        let refuse =
            |why: &str| Err(self.error(self.offset_of(keys).unwrap_or(0), format!("`{}` {why}", keys.join("."))));
        let (setting, is_valid, why): (_, fn(&str) -> bool, _) = match keys[keys.len() - 1] {
            "warn-macro" => (&mut fixes.warn_macro, is_identifier, MACRO),
            "check-macro" => (&mut fixes.check_macro, is_identifier, MACRO),
            "launch-check" => (
                &mut fixes.launch_check,
                is_plain_statement,
                "must be one statement without its `;`, such as \"CHECK(cudaGetLastError())\"",
            ),
            "include" => (
                &mut fixes.include,
                is_header_name,
                "must be what follows `#include`, such as \"<corp/check.h>\" or '\"check.h\"'",
            ),
            key => return refuse(&format!("is an unknown key{}", choices(key, &key_names()))),
        };
        match value.as_str().filter(|text| is_valid(text)) {
            Some(_) if setting.is_some() => refuse("is set twice: the keys right under `[fix]` are the runtime's"),
            Some(text) => Ok(_ = setting.replace(text.to_owned())),
            None => refuse(why),
        }
    }

    fn header_path(&self, entry: &Entry) -> Result<PathBuf> {
        let is_includable = |text: &&str| {
            let is_special = |character: char| character.is_control() || character == '"';
            Path::new(text).is_relative() && Path::new(text).file_name().is_some() && !text.contains(is_special)
        };
        let why = "`fix.header` must be a file's path from the root, without quotes or control characters";
        entry
            .as_str()
            .filter(is_includable)
            .map(PathBuf::from)
            .ok_or_else(|| self.error(self.offset_of(&["fix", "header"]).unwrap_or(0), why))
    }
}

fn is_header_name(text: &str) -> bool {
    let inside = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
    let is_plain = |path: &str| !path.is_empty() && !path.contains(|it: char| it.is_control() || "\"<>".contains(it));
    [('<', '>'), ('"', '"')].into_iter().filter_map(inside).any(is_plain)
}

fn is_plain_statement(text: &str) -> bool {
    let is_balanced = text.matches('(').count() == text.matches(')').count();
    let breaks_out = text.contains(|c: char| c.is_control() || c == ';') || text.contains("//") || text.contains("/*");
    is_balanced && !breaks_out && text.starts_with(|first: char| first.is_ascii_alphabetic() || "_:".contains(first))
}
