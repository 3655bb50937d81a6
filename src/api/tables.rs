//! The formats of `rules/families/` and `rules/api/`, described in `docs/families.md`.

use serde::Deserialize;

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
    pub roles: RoleLists,
    pub resources: Vec<Resource>,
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
    /// A C expression that stores the name of `$status` in `$name`.
    pub name: Option<String>,
    #[serde(default)]
    pub quiet: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RoleLists {
    pub recoverable: Vec<String>,
    pub polls: Vec<String>,
    pub synchronizes: Vec<String>,
    pub launches: Vec<String>,
    pub gets_device: Vec<String>,
    pub sets_device: Vec<String>,
    pub releases_all: Vec<String>,
    pub attaches_managed: Vec<String>,
    pub takes_callback: Vec<String>,
}

#[derive(Debug, Deserialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Resource {
    pub what: String,
    pub acquire: Vec<String>,
    /// The first is the one that a fix uses.
    pub release: Vec<String>,
    #[serde(default)]
    pub managed: bool,
}

/// Each is a list with blanks between its entries.
pub struct Names {
    pub calls: &'static str,
    pub cleanups: &'static str,
    pub codes: &'static str,
}
