//! What a call means where the settings, or a family's list of methods, know more than the definitions in sight.

use super::resolver::{Meaning, Resolver};
use super::syntax::is_name_byte;
use crate::api::{self, FamilyId, StatusKind};
use crate::ir::{Callee, Lookup, Name};
use crate::settings::Settings;

/// Like [`Resolver::meaning`], with those.
pub fn meaning(resolver: &dyn Resolver, callee: &Callee, at: u32, search: bool) -> Meaning {
    declared(resolver, callee).unwrap_or_else(|| match resolver.meaning(callee, at, search) {
        read @ (Meaning::Function | Meaning::Unknown) => {
            let family = own_status(resolver, callee).or_else(|| library_method(resolver, callee));
            family.map_or(read, |family| Meaning::StatusFunction(family, false))
        }
        read => read,
    })
}

/// By the names in the settings alone.
pub fn declared(resolver: &dyn Resolver, callee: &Callee) -> Option<Meaning> {
    let settings = resolver.settings();
    if settings.status_functions.is_empty() && settings.function_table.is_empty() {
        return None;
    }
    let name =
        Some(callee.name.text()).filter(|name| callee.arguments.is_some() && !settings.wrappers.contains_key(*name))?;
    if let Some(&family) = settings.status_functions.get(name) {
        return Some(Meaning::StatusFunction(family, false));
    }
    let owner = match callee.lookup {
        Lookup::InScope(owner) | Lookup::Qualified(owner) | Lookup::Member(owner) => owner,
        Lookup::Lambda(_) | Lookup::Pointer => Name::NONE,
    };
    let function = settings.function_table.iter().find_map(|renaming| renaming.api_function(owner.text(), name))?;
    Some(Meaning::Alias(function, false))
}

/// The API functions that the settings let a name stand for, in any class.
pub fn renamed(settings: &Settings, name: &str) -> impl Iterator<Item = &'static api::Function> {
    let table = settings.function_table.iter();
    table.filter_map(move |renaming| renaming.api_function(renaming.owner.as_deref().unwrap_or_default(), name))
}

/// Whether a family lists the call operator of the class.
pub fn is_functor(class: Name) -> bool {
    api::get().methods_named("operator(").any(|(_, methods)| methods.classes.iter().any(|it| it == class.text()))
}

/// Every function that the call can mean must return the status.
fn own_status(resolver: &dyn Resolver, callee: &Callee) -> Option<FamilyId> {
    let types = &resolver.settings().status_types;
    if types.is_empty() || callee.lookup == Lookup::Member(Name::NONE) {
        return None;
    }
    let family_of = |result: &str| {
        let mut words = result.split(|it: char| it.is_ascii() && !is_name_byte(it as u8));
        words.find_map(|word| types.get(word).copied())
    };
    let mut families = resolver.spelled_results(callee).into_iter().map(family_of);
    families.next()?.filter(|&first| families.all(|other| other == Some(first)))
}

fn library_method(resolver: &dyn Resolver, callee: &Callee) -> Option<FamilyId> {
    let Lookup::Member(class) = callee.lookup else { return None };
    let name = callee.name.text();
    let mut entries = api::get().methods_named(name);
    let (family, _) = entries.find(|(_, methods)| match class.is_none() {
        true => methods.distinctive.iter().any(|it| it == name),
        false => methods.classes.iter().any(|it| it == class.text()),
    })?;
    // A declaration in sight decides. But the type `bool` does not show a status, so there it need only agree.
    let agrees = |result: &&str| family.status_kind == StatusKind::Bool && result.trim_end().ends_with("bool");
    resolver.spelled_results(callee).iter().all(agrees).then_some(family)
}
