//! The texts of `cudacheck explain`, `rules` and `macros`.

use std::path::Path;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::page;
use super::text::inert;
use crate::report::WrapperReport;
use crate::rules::{self, RULES};
use crate::{api, spelling};

const ADVICE: &str = include_str!("../../rules/errors.toml");
const TEXT_WIDTH: usize = 100;

#[derive(Deserialize)]
struct AdviceFile {
    error: Vec<Advice>,
}

#[derive(Deserialize)]
struct Advice {
    names: Vec<String>,
    causes: String,
    action: String,
    clear: Clear,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Clear {
    Cures,
    ContextFatal,
    Persists,
    NotRecorded,
}

struct Code {
    name: &'static str,
    number: i64,
    family: &'static str,
    /// Its family keeps a last error.
    recorded: bool,
}

pub fn rule_list() -> String {
    RULES.iter().map(|rule| format!("{:<27} {:<8} {}\n", rule.name, rule.level.name(), page::summary(rule))).collect()
}

/// Two lines: where a check macro or helper is defined, and what it does.
pub fn wrapper(report: &WrapperReport, shown: impl Fn(&Path) -> String) -> String {
    let WrapperReport { name, defined_at, origin, family, behaviour, .. } = report;
    let place = defined_at.as_ref().map(|(path, line)| format!("{}:{line}", shown(path)));
    let family = family.map_or_else(String::new, |family| format!("{family} status; "));
    format!("{} ({})\n    {family}{}\n", inert(name), inert(place.as_deref().unwrap_or(origin)), inert(behaviour))
}

pub fn topic(topic: &str) -> Result<String> {
    if let Some(rule) = rules::find(topic) {
        return Ok(format!("# {} ({})\n\n{}\n", rule.name, rule.level.name(), page::body(rule)));
    }
    let all_codes = codes();
    let number = topic.parse::<i64>().ok();
    let is_meant = |code: &&Code| Some(code.number) == number || code.name.eq_ignore_ascii_case(topic);
    let meant: Vec<_> = all_codes.iter().filter(is_meant).collect();
    if meant.is_empty() && number.is_some() {
        bail!("no known error has the number {topic}");
    } else if meant.is_empty() {
        let names = RULES.iter().map(|rule| rule.name).chain(all_codes.iter().map(|code| code.name));
        bail!("`{topic}` is neither a rule nor a known error{}", spelling::hint(topic, names));
    }
    Ok(describe(meant))
}

fn codes() -> Vec<Code> {
    let mut codes = Vec::new();
    for family in api::get().families() {
        let recorded = family.last_error.is_some();
        codes.extend(family.codes.iter().map(|&(name, number)| Code { name, number, family: family.title, recorded }));
    }
    codes
}

/// Codes that share advice are listed together above it, and those without any come last.
fn describe(mut codes: Vec<&Code>) -> String {
    let file: AdviceFile = toml::from_str(ADVICE).expect("the built-in advice is valid");
    let headings = |codes: &[&Code]| -> String {
        codes.iter().map(|code| format!("{} = {} ({})\n", code.name, code.number, code.family)).collect()
    };
    let mut sections = Vec::new();
    for advice in &file.error {
        let take = |name: &String| codes.iter().position(|code| code.name == name).map(|index| codes.remove(index));
        let group: Vec<_> = advice.names.iter().filter_map(take).collect();
        if !group.is_empty() {
            let clear = clear_text(advice.clear, group.iter().any(|code| code.recorded));
            let parts = [
                ("Usual causes", &*advice.causes),
                ("What to do", &advice.action),
                ("Does it help to clear the last error?", clear),
            ];
            let options = textwrap::Options::new(TEXT_WIDTH).initial_indent("  ").subsequent_indent("  ");
            let parts = parts.map(|(title, text)| format!("\n{title}\n{}\n", textwrap::fill(text.trim(), &options)));
            sections.push(headings(&group) + &parts.concat());
        }
    }
    sections.extend((!codes.is_empty()).then(|| headings(&codes)));
    sections.join("\n")
}

fn clear_text(clear: Clear, recorded: bool) -> &'static str {
    match clear {
        Clear::ContextFatal => {
            "No. The context is lost: later calls keep returning this error until the process restarts."
        }
        Clear::Persists => "No. The cause outlasts a clear, so the error comes back.",
        Clear::Cures if recorded => "Yes. cudaGetLastError() removes the recorded error, and later valid calls work.",
        Clear::Cures | Clear::NotRecorded => {
            "There is nothing to clear: this status is not recorded as the last error."
        }
    }
}
