//! Reads a `[[resources]]` table, which describes an allocator whose definition is out of reach.

use std::num::NonZeroUsize;

use serde::Deserialize;

use super::{Text, is_identifier};
use crate::api::{self, Memory, Resource};
use crate::settings::{OwnResource, Settings};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct DeclaredResource {
    what: Text,
    memory: Option<Memory>,
    #[serde(default)]
    acquire: Vec<Text>,
    #[serde(default)]
    release: Vec<Text>,
    /// Counted from one. Zero is the result.
    acquired_argument: Option<usize>,
    /// Counted from one.
    released_argument: Option<NonZeroUsize>,
}

impl DeclaredResource {
    /// An error has the offset of its cause.
    pub fn resolve(self, known: &Settings) -> Result<OwnResource, (usize, String)> {
        let names: Vec<&Text> = self.acquire.iter().chain(&self.release).collect();
        for (position, name) in names.iter().enumerate() {
            let text = name.get_ref();
            let is_repeated = names[..position].contains(name)
                || known
                    .resources
                    .iter()
                    .any(|it| it.resource.acquire.contains(text) || it.resource.release.contains(text));
            let fault = match text {
                _ if !is_identifier(text) => "is not an identifier; leave out any namespace, class or arguments",
                _ if api::get().function(text).is_some() => "is a CUDA function, which needs no declaration",
                _ if is_repeated => "is declared twice",
                _ => continue,
            };
            return Err((name.span().start, format!("`{name}` {fault}")));
        }
        // With the name of a built-in kind it is that kind, and CUDA's own releases fit it too.
        let built_in = || api::get().resources().iter().filter(|it| it.what == *self.what.get_ref());
        if self.release.is_empty() && built_in().next().is_none() {
            return Err((self.what.span().start, format!("`{}` needs a `release` function", self.what)));
        }
        let own = self.release.iter().map(|name| name.get_ref().clone());
        let resource = Resource {
            what: self.what.get_ref().clone(),
            release: own.chain(built_in().flat_map(|it| it.release.iter().cloned())).collect(),
            memory: self.memory.or_else(|| built_in().find_map(|it| it.memory)),
            acquire: self.acquire.into_iter().map(Text::into_inner).collect(),
            survives_reset: true,
            ..Resource::default()
        };
        // Findings name it for as long as the process runs.
        let resource = Box::leak(Box::new(resource));
        let released = self.released_argument.map_or(0, |position| position.get() - 1);
        Ok(OwnResource { resource, acquired: self.acquired_argument, released })
    }
}
