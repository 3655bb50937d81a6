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
    pub status_kind: StatusKind,
    pub success: String,
    pub port_of: Option<String>,
    pub decoders: Vec<String>,
    pub unless_included: Vec<String>,
    pub launch_macros: Vec<String>,
    pub last_error: Option<LastError>,
    pub warn: Option<Warn>,
    pub may_wait: bool,
    pub takes_stream_last: bool,
    pub host_may_reach_device_memory: bool,
    pub needs_context: bool,
    pub roles: BTreeMap<Role, Vec<String>>,
    pub resources: Vec<Resource>,
    /// For each function, one word for each argument.
    pub arguments: BTreeMap<String, String>,
    /// For each function, the words that suit the name of each argument.
    pub argument_words: BTreeMap<String, String>,
    pub constants: BTreeMap<String, ConstantMeaning>,
    pub methods: Vec<Methods>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StatusKind {
    /// It converts to an integer, and so by mistake to another family's.
    #[default]
    Enum,
    /// A plain `int`, which says nothing about its family.
    Integer,
    /// It may not convert to an integer: a struct, or an `enum class`.
    Opaque,
    /// `true` is success.
    Bool,
}

/// Each of `classes` has each of `names`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Methods {
    pub classes: Vec<String>,
    pub names: Vec<String>,
    /// The names that tell the class, where an object's is unknown.
    #[serde(default)]
    pub distinctive: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct LastError {
    pub get: String,
    pub peek: String,
    /// Codes that do no harm when left behind.
    pub harmless: Vec<String>,
    /// Before this major version of ROCm every call overwrites it, also with success.
    pub overwritten_before_rocm: Option<u32>,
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
    /// The first letters of all those, each once.
    pub openings: &'static [&'static str],
}
