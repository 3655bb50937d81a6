//! The formats of `rules/families/` and `rules/api/`, described in `docs/families.md`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::roles::{ConstantMeaning, Resource, Role};

/// Each family's name, hand-written description and derived names.
pub const EMBEDDED: &[(&str, &str, Names)] = include!(concat!(env!("OUT_DIR"), "/families.rs"));

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Description {
    pub title: String,
    pub status_of: Option<String>,
    pub status_types: Vec<String>,
    pub success: String,
    pub decoders: Vec<String>,
    pub unless_included: Vec<String>,
    pub launch_macros: Vec<String>,
    pub last_error: Option<LastError>,
    pub warn: Option<Warn>,
    pub may_wait: bool,
    pub needs_context: bool,
    pub roles: BTreeMap<Role, Vec<String>>,
    pub resources: Vec<Resource>,
    /// For each function, one word for each argument.
    pub arguments: BTreeMap<String, String>,
    pub constants: BTreeMap<String, ConstantMeaning>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LastError {
    pub get: String,
    pub peek: String,
    /// Codes that do no harm when left behind.
    pub harmless: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warn {
    #[serde(rename = "macro")]
    pub macro_name: String,
    /// C expressions that yield the name of `$status` or store it in `$name`, the preferred one first.
    #[serde(default)]
    pub names: Vec<String>,
    #[serde(default)]
    pub quiet: Vec<String>,
}

/// Each is a list with blanks between its entries.
pub struct Names {
    pub calls: &'static str,
    pub cleanups: &'static str,
    pub codes: &'static str,
}
