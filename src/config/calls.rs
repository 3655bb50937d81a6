//! Reads `[[statuses]]` and `[function-table]`, which tell what calls return that no built-in table has.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::{At, Reader, Text, family_named, is_identifier, qualified_name};
use crate::api::{self, FamilyId, StatusKind};
use crate::settings::{OwnStatus, Renaming, Settings, split_name};

/// The family of the statuses that are of no other.
const OWN_FAMILY: &str = "project";

/// A status of your own, which must be checked as CUDA's is.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DeclaredStatus {
    /// Every function that is declared to return this type, such as "engine::Status".
    #[serde(rename = "type")]
    pub type_name: Option<Text>,
    /// Functions that return it, whatever their declarations say.
    #[serde(default)]
    pub functions: Vec<Text>,
    /// The library whose status it is, if any.
    #[cfg_attr(test, schemars(with = "Option<super::schema::Family>"))]
    family: Option<Text>,
    /// The value that means success. The default is 0; `true` is 1.
    success: Option<At<i32>>,
}

pub fn check_own_success(family: FamilyId) -> Result<()> {
    ensure!(family.name == OWN_FAMILY, "`success` cannot be set for the family `{}`, which has its own", family.name);
    Ok(())
}

impl Reader<'_> {
    pub(super) fn add_status(&self, settings: &mut Settings, declared: &At<DeclaredStatus>) -> Result<()> {
        let DeclaredStatus { type_name, functions, family, success } = declared.get_ref();
        if type_name.is_none() && functions.is_empty() {
            return Err(self.error(declared.span().start, "a status needs a `type`, or `functions` that return it"));
        }
        let family = family.as_ref().map_or_else(|| family_named(OWN_FAMILY), |name| self.parse(name, family_named))?;
        if let Some(success) = success {
            check_own_success(family).map_err(|error| self.error(success.span().start, error))?;
        }
        let status = OwnStatus { family: family.status, success: success.as_ref().map_or(0, |it| *it.get_ref()) };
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
                let fault = match self.parse(name, qualified_name)? {
                    text if api::get().word(&text).is_some() => "is in the built-in tables, and needs no declaration",
                    text if known.insert(text.clone(), status).is_some() => "is declared twice",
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

    pub(super) fn renaming(&self, key: &Text, value: &Text) -> Result<Renaming> {
        let (owner, own) = split_name(key.get_ref());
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
