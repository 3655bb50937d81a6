//! Reads `[[statuses]]` and `[function-table]`, which tell what calls return that no built-in table has.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use toml::Spanned;

use super::{Reader, Text, family_named, identifier, is_identifier};
use crate::api::{self, StatusKind};
use crate::settings::{Renaming, Settings};

/// The family of the statuses that are of no other.
const OWN_FAMILY: &str = "project";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredStatus {
    #[serde(rename = "type")]
    type_name: Option<Text>,
    #[serde(default)]
    functions: Vec<Text>,
    family: Option<Text>,
}

impl Reader<'_> {
    pub(super) fn add_status(&self, settings: &mut Settings, declared: &Spanned<DeclaredStatus>) -> Result<()> {
        let DeclaredStatus { type_name, functions, family } = declared.get_ref();
        if type_name.is_none() && functions.is_empty() {
            return Err(self.error(declared.span().start, "a status needs a `type`, or `functions` that return it"));
        }
        let family = family.as_ref().map_or_else(|| family_named(OWN_FAMILY), |name| self.parse(name, family_named))?;
        if let Some(name) = type_name {
            let is_too_common =
                matches!(name.get_ref().as_str(), "void" | "bool" | "int" | "long" | "unsigned" | "auto");
            if is_too_common || family.status_kind == StatusKind::Bool {
                let message = format!("not every `{name}` is a status; list the `functions` that return one instead");
                return Err(self.error(name.span().start, message));
            }
        }
        let lists =
            [(type_name.as_slice(), &mut settings.status_types), (&functions[..], &mut settings.status_functions)];
        for (names, known) in lists {
            for name in names {
                let fault = match self.parse(name, identifier)? {
                    text if api::get().word(&text).is_some() => "is in the built-in tables, and needs no declaration",
                    text if known.insert(text.clone(), family.status).is_some() => "is declared twice",
                    _ => continue,
                };
                return Err(self.error(name.span().start, format!("`{name}` {fault}")));
            }
        }
        Ok(())
    }

    pub(super) fn function_table(&self, table: &BTreeMap<Text, Text>) -> Result<Vec<Renaming>> {
        let mut renamings = table.iter().map(|(own, api)| self.renaming(own, api)).collect::<Result<Vec<_>>>()?;
        renamings.sort_by_key(|it| (it.own.contains('*'), it.owner.is_none(), usize::MAX - it.own.len()));
        Ok(renamings)
    }

    fn renaming(&self, key: &Text, value: &Text) -> Result<Renaming> {
        let (owner, own) = match key.get_ref().split_once("::") {
            Some((owner, own)) => (Some(owner), own),
            None => (None, key.get_ref().as_str()),
        };
        let api = value.get_ref();
        let is_pattern = |text: &str| is_identifier(&text.replacen('*', "_", 1));
        let (at, fault) = match () {
            _ if !is_pattern(own) || !owner.is_none_or(is_identifier) => {
                (key, "must be a name with at most one `*`, which `Class::` may precede")
            }
            _ if !is_pattern(api) => (value, "must be a name with at most one `*`"),
            _ if own.contains('*') != api.contains('*') => (value, "must have a `*` exactly if its key has one"),
            _ if !api.contains('*') && api::get().function(api).is_none() => {
                (value, "is not a function of the built-in tables")
            }
            _ => return Ok(Renaming { owner: owner.map(str::to_owned), own: own.to_owned(), api: api.clone() }),
        };
        Err(self.error(at.span().start, format!("`{at}` {fault}")))
    }
}
