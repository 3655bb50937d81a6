//! What a call means where the settings, or a family's list of methods, know more than the definitions in sight.

use super::resolver::{Meaning, Resolver};
use super::syntax::is_name_byte;
use crate::api::{self, FamilyId, StatusKind};
use crate::ir::{Callee, Lookup, Name};
use crate::settings::{OwnStatus, Settings, split_name};

/// Like [`Resolver::meaning`], with those.
pub fn meaning(resolver: &dyn Resolver, callee: &Callee, at: u32, search: bool) -> Meaning {
    declared(resolver, callee).unwrap_or_else(|| match resolver.meaning(callee, at, search) {
        read @ (Meaning::Function | Meaning::Unknown) => {
            let family =
                status_by_type(resolver, callee).map(|it| it.family).or_else(|| library_method(resolver, callee));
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
    let names = resolver.names_in_settings(callee);
    if callee.arguments.is_none() || names.iter().any(|name| settings.wrappers.contains_key(name.text())) {
        return None;
    }
    if let Some(status) = status_by_name(resolver, callee) {
        return Some(Meaning::StatusFunction(status.family, false));
    }
    let name = callee.name.text();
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
    table.filter_map(move |renaming| renaming.renamed(name))
}

/// Whether a family lists the call operator of the class.
pub fn is_functor(class: Name) -> bool {
    api::get().methods_named("operator(").any(|(_, methods)| methods.classes.iter().any(|it| it == class.text()))
}

/// The value by which a function that returns a status says that it has worked.
pub fn success(resolver: &dyn Resolver, callee: &Callee) -> i32 {
    status_by_name(resolver, callee).or_else(|| status_by_type(resolver, callee)).map_or(0, |status| status.success)
}

fn status_by_name(resolver: &dyn Resolver, callee: &Callee) -> Option<OwnStatus> {
    let functions = Some(&resolver.settings().status_functions).filter(|it| !it.is_empty())?;
    resolver.names_in_settings(callee).iter().find_map(|name| functions.get(name.text()).copied())
}

/// Every function that the call can mean must return the status.
fn status_by_type(resolver: &dyn Resolver, callee: &Callee) -> Option<OwnStatus> {
    let types = &resolver.settings().status_types;
    if types.is_empty() || callee.lookup == Lookup::Member(Name::NONE) {
        return None;
    }
    let status_of = |[result, scopes @ ..]: [&str; 3]| {
        let mut written =
            result.split(|it: char| it.is_ascii() && !is_name_byte(it as u8) && it != ':').map(split_name);
        written.find_map(|(written_owner, word)| {
            // Inside its own class or namespace, a type goes by its last part.
            let is_owner = |owner: &str| written_owner.map_or(scopes.contains(&owner), |it| it == owner);
            let is_meant = |(owner, last): (Option<&str>, &str)| last == word && owner.is_some_and(is_owner);
            types.iter().find(|(name, _)| is_meant(split_name(name))).map(|(_, status)| status).or(types.get(word))
        })
    };
    let mut statuses = resolver.spelled_results(callee).into_iter().map(status_of);
    statuses.next()?.filter(|&first| statuses.all(|other| other == Some(first))).copied()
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
    let agrees =
        |[result, ..]: &[&str; 3]| family.status_kind == StatusKind::Bool && result.trim_end().ends_with("bool");
    resolver.spelled_results(callee).iter().all(agrees).then_some(family)
}
