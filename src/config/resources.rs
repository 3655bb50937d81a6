//! Reads a `[[resources]]` table, which describes an allocator whose definition is out of reach.

use std::num::NonZeroUsize;

use serde::Deserialize;

use super::{Text, qualified_name};
use crate::api::{self, Memory, Resource, Role};
use crate::settings::{OwnResource, Settings};

/// An allocator whose definition is out of reach, or whose pool hides the CUDA call.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DeclaredResource {
    /// Its name in messages. Without `release`, a built-in kind such as "device memory".
    what: Text,
    /// Where it lies. Leave it out for a handle.
    memory: Option<Memory>,
    /// The functions that allocate or create it.
    #[serde(default)]
    pub acquire: Vec<Text>,
    /// All the functions that may free it, CUDA's own too.
    #[serde(default)]
    pub release: Vec<Text>,
    /// The argument that receives it, counted from one. Zero is the result.
    acquired_argument: Option<usize>,
    /// The argument that is freed, counted from one.
    released_argument: Option<NonZeroUsize>,
}

impl DeclaredResource {
    /// An error has the offset of its cause.
    pub fn resolve(&self, known: &Settings) -> Result<OwnResource, (usize, String)> {
        let names: Vec<&Text> = self.acquire.iter().chain(&self.release).collect();
        for (position, name) in names.iter().enumerate() {
            let text = name.get_ref();
            let is_repeated = names[..position].contains(name)
                || known
                    .resources
                    .iter()
                    .any(|it| it.resource.acquire.contains(text) || it.resource.release.contains(text));
            qualified_name(text).map_err(|error| (name.span().start, error.to_string()))?;
            let fault = match api::get().function(text) {
                Some(function) if position >= self.acquire.len() && function.is(Role::Cleanup) => continue,
                Some(_) => "is a CUDA function, which needs no declaration",
                _ if is_repeated => "is declared twice",
                _ => continue,
            };
            return Err((name.span().start, format!("`{name}` {fault}")));
        }
        let built_in = || api::get().resources().iter().filter(|it| it.what == *self.what.get_ref());
        if self.release.is_empty() && built_in().next().is_none() {
            return Err((self.what.span().start, format!("`{}` needs a `release` function", self.what)));
        }
        let texts = |names: &[Text]| names.iter().map(Text::to_string).collect();
        // A label that happens to be a built-in kind's must not let `cudaFree` pass for the pool's own function.
        let release = match self.release.is_empty() {
            true => built_in().flat_map(|it| it.release.iter().cloned()).collect(),
            false => texts(&self.release),
        };
        let resource = Resource {
            what: self.what.get_ref().clone(),
            release,
            memory: self.memory.or_else(|| built_in().find_map(|it| it.memory)),
            acquire: texts(&self.acquire),
            survives_reset: true,
            ..Resource::default()
        };
        // Findings name it for as long as the process runs.
        let resource = Box::leak(Box::new(resource));
        let released = self.released_argument.map_or(0, |position| position.get() - 1);
        Ok(OwnResource { resource, acquired: self.acquired_argument, released })
    }
}
