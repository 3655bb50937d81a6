//! Finds the functions that a call can mean: by name, scope, class and number of arguments.

use std::sync::Arc;

use smallvec::SmallVec;

use super::file::File;
use super::project::Found;
use super::scope::Scope;
use super::wrapper::{self, Variant};
use crate::api::{self, FamilyId, Hints};
use crate::ir::{BuildFlags, Callee, FunctionId, Lookup, Name, Wrapper};
use crate::lang::cpp::Meaning;
use crate::lang::cpp::syntax::{Definition, Type, UnitKind};

/// What a call may run.
#[derive(Debug, Default)]
pub struct Targets {
    /// Each with the flags that a build needs to have it.
    pub bodies: SmallVec<[(FunctionId, BuildFlags); 1]>,
    pub is_declared: bool,
    /// A constructor that the compiler writes.
    pub is_generated: bool,
    pub never_returns: bool,
    /// Like `printf`, every body takes any number of arguments.
    pub is_variadic: bool,
    /// A class that overrides it may run something else.
    pub is_virtual: bool,
    /// The object's class is unknown, so these are only the methods of that name.
    pub is_by_name_alone: bool,
}

fn is_function(definition: &Definition) -> bool {
    matches!(definition.kind, UnitKind::Function | UnitKind::Prototype) && !definition.is_kernel
}

fn takes(definition: &Definition, callee: &Callee) -> bool {
    callee.arguments.is_none_or(|given| definition.arguments.0 <= given && given <= definition.arguments.1)
}

/// A body has the default arguments of its prototype. If nothing `declared` fits the call, that is out of sight.
fn takes_with_defaults(definition: &Definition, callee: &Callee, declared: &Found) -> bool {
    let most = definition.arguments.1;
    let fitting = || declared.iter().map(|(_, it)| it).filter(|it| takes(it, callee));
    takes(definition, callee)
        || (definition.kind == UnitKind::Function
            && callee.arguments.is_some_and(|given| given <= most)
            && (fitting().next().is_none()
                || fitting().any(|it| it.kind == UnitKind::Prototype && it.arguments.1 == most)))
}

fn scope_of<'a>(&(file, definition): &(&'a File, &Definition)) -> &'a str {
    &file.text()[definition.scope.range()]
}

impl<'a> Scope<'a> {
    /// The prototypes and bodies in sight that `callee` can mean.
    pub(super) fn declarations(&self, callee: &Callee) -> Found<'a> {
        let name = callee.name.text();
        let mut found = match callee.lookup {
            Lookup::Lambda(_) | Lookup::Pointer => return Found::new(),
            Lookup::Member(class) if name.starts_with('~') => {
                return self.ancestry(class).iter().flat_map(|(ancestor, _)| self.destructors(*ancestor)).collect();
            }
            // A file's listing does not show operators, so they are looked for beside their class.
            Lookup::Member(class) if name.starts_with("operator") => {
                let beside =
                    |class: Name| self.index.visible_by(self.file, class.key(), callee.name.key(), u32::MAX, |_| true);
                self.ancestry(class).iter().flat_map(|(ancestor, _)| beside(*ancestor)).collect()
            }
            _ => self.visible(name),
        };
        found.retain(|(_, it)| is_function(it) && (it.kind == UnitKind::Function || takes(it, callee)));
        found.retain(|(_, it)| callee.arguments.is_none_or(|given| given <= it.arguments.1));
        let is_constructor = |found: &(&File, &Definition)| found.1.is_member && scope_of(found) == name;
        match callee.lookup {
            _ if found.iter().any(is_constructor) => found.retain(|found| is_constructor(found)),
            Lookup::Member(class) if class.is_none() => found.retain(|(_, definition)| definition.is_member),
            Lookup::Qualified(owner) | Lookup::Member(owner) if !owner.is_none() => {
                let owner = self.nearest_owner(owner, &found);
                found.retain(|found| Some(scope_of(found)) == owner);
            }
            Lookup::InScope(scope) if let Some(owner) = self.nearest_owner(scope, &found) => {
                found.retain(|found| scope_of(found) == owner)
            }
            // A field hides a free function of its name.
            Lookup::InScope(scope)
                if !found.is_empty() && !scope.is_none() && self.find_field(scope, callee.name).is_some() =>
            {
                found.clear()
            }
            _ => found.retain(|(_, definition)| !definition.is_member),
        }
        if found.iter().any(|(_, it)| !takes(it, callee)) {
            let all = found.clone();
            found.retain(|(_, it)| takes_with_defaults(it, callee, &all));
        }
        found
    }

    /// `scope` itself or the nearest of its bases, if one of them has any of `found`.
    fn nearest_owner(&self, scope: Name, found: &Found) -> Option<&'static str> {
        let has_any = |owner: &&str| found.iter().any(|found| scope_of(found) == *owner);
        let inherited = || self.ancestry(scope).iter().map(|(ancestor, _)| ancestor.text()).find(has_any);
        Some(scope.text())
            .filter(has_any)
            .or_else(|| found.iter().any(|(_, it)| it.is_member).then(inherited).flatten())
    }

    /// The bodies of `declared`, in sight or anywhere in the project. Without a declaration, any function of the name.
    fn bodies(&self, callee: &Callee, declared: &Found<'a>) -> Found<'a> {
        let has_body = |(_, definition): &(&File, &Definition)| definition.kind == UnitKind::Function;
        let in_sight: Found = declared.iter().copied().filter(has_body).collect();
        if !in_sight.is_empty() || matches!(callee.lookup, Lookup::Lambda(_) | Lookup::Pointer) {
            return in_sight;
        }
        let listed_name = callee.name.text().trim_start_matches('~');
        let keys = (Name::of(listed_name).key(), callee.name.key());
        let (mut found, sees_declaration) =
            self.index.bodies_anywhere(self.file, keys, declared, |&found @ (file, definition)| {
                let is_same = |other: &(&File, &Definition)| {
                    scope_of(other) == scope_of(&found) || (!other.1.is_member && !definition.is_member)
                };
                has_body(&found)
                    && is_function(definition)
                    && takes_with_defaults(definition, callee, declared)
                    && (file.is_header() || definition.is_member || !definition.is_static)
                    && if declared.is_empty() { !definition.is_member } else { declared.iter().any(is_same) }
            });
        // Only the innermost namespace is known, and a definition may leave it out.
        let is_in_declared_scope =
            |found: &(&File, &Definition)| declared.iter().any(|other| scope_of(other) == scope_of(found));
        if found.iter().any(is_in_declared_scope) {
            found.retain(|found| is_in_declared_scope(found));
        }
        if !sees_declaration {
            let nearest = found.iter().map(|(file, _)| self.file.nearness(&file.source.path)).max();
            found.retain(|(file, _)| Some(self.file.nearness(&file.source.path)) == nearest);
        }
        found
    }

    /// `searches_undeclared` also looks through the project for a function that no declaration in sight names.
    pub fn targets(&self, callee: &Callee, searches_undeclared: bool) -> Targets {
        if let Lookup::Lambda(lambda) = callee.lookup {
            return Targets { bodies: [(lambda, BuildFlags::NONE)].into(), is_declared: true, ..Targets::default() };
        }
        if self.file.is_python() {
            return Targets::default();
        }
        let declared = self.declarations(callee);
        let bodies =
            if searches_undeclared || !declared.is_empty() { self.bodies(callee, &declared) } else { Found::new() };
        let target = |(file, body): &(&File, &Definition)| {
            (FunctionId { file: file.id, at: body.name.start }, self.needed_flags(body))
        };
        let is_dispatched = matches!(callee.lookup, Lookup::Member(_) | Lookup::InScope(_));
        Targets {
            bodies: bodies.iter().map(target).collect(),
            is_declared: !declared.is_empty(),
            is_generated: declared.is_empty() && bodies.is_empty() && self.names_class(callee.name),
            never_returns: declared.iter().any(|(_, definition)| definition.never_returns),
            is_variadic: !bodies.is_empty() && bodies.iter().all(|(_, body)| body.arguments.1 == u32::MAX),
            is_virtual: is_dispatched && declared.iter().any(|(_, it)| it.is_virtual && !it.is_destructor),
            is_by_name_alone: callee.lookup == Lookup::Member(Name::NONE),
        }
    }

    /// `None` unless it is a method.
    pub fn class_of_method(&self, callee: &Callee) -> Option<Name> {
        self.declarations(callee).iter().find(|(_, it)| it.is_member).map(|found| Name::of(scope_of(found)))
    }

    /// What a name means that is no macro. `None` if nothing in sight has it.
    pub(super) fn non_macro_meaning(&self, callee: &Callee) -> Option<Meaning> {
        let functions = self.declarations(callee);
        let is_constructor =
            functions.first().is_some_and(|found| scope_of(found) == callee.name.text() && found.1.is_member);
        if !functions.is_empty() && !is_constructor {
            return Some(
                super::defaults::call_by_default(callee, &functions)
                    .unwrap_or_else(|| function_meaning(callee, &functions)),
            );
        }
        let variable = match callee.lookup {
            Lookup::Member(class) => self.find_field(class, callee.name),
            _ if is_constructor || self.names_class(callee.name) => return Some(Meaning::Class),
            Lookup::InScope(scope) | Lookup::Qualified(scope) => self.find_variable(scope, callee.name),
            _ => None,
        }?;
        let declared = self.resolve_aliases(Name::NONE, variable);
        // The type of a table's entry is often a typedef that is out of reach.
        let is_unread = declared.callable.is_none()
            && !declared.is_scalar
            && declared.class != Type::standard().class
            && self.class_definitions(declared.class).is_empty();
        let meaning = declared.callable.map_or(Meaning::Function, Meaning::from);
        Some(
            is_unread
                .then(|| self.table_entry(callee))
                .flatten()
                .unwrap_or_else(|| as_api_if_named_so(callee, meaning)),
        )
    }

    fn names_class(&self, name: Name) -> bool {
        let meant = self.resolve_aliases(Name::NONE, Type::of_class(name));
        meant.layers == 0 && !self.class_definitions(meant.class).is_empty()
    }

    pub(super) fn find_helper(&self, callee: &Callee, position: u32, family: Option<FamilyId>) -> Option<Arc<Wrapper>> {
        let declared = self.declarations(callee);
        if matches!(callee.lookup, Lookup::Member(class) if class.is_none() || declared.is_empty()) {
            return None;
        }
        let mut bodies = self.bodies(callee, &declared);
        // What a function does with a variable number of arguments does not show in its flow.
        if bodies.iter().any(|(_, body)| body.arguments.1 == u32::MAX && body.status_parameter.is_none())
            && Hints::of(callee.name.text()).only_logs()
        {
            return None;
        }
        let expects = |definition: &Definition| {
            definition.status_parameter.filter(|&(at, _)| at == position).map(|(_, family)| family)
        };
        let first_expects = expects(bodies.first()?.1);
        // The user of a macro may see an overload for another library, in a header that builds on this one.
        let is_later_overload = |&(file, it): &(&File, &Definition)| {
            expects(it).is_some_and(|other| Some(other) != first_expects)
                && file.is_header()
                && self.index.includes_file(file, self.file.id)
        };
        if family.is_none()
            && first_expects.is_some()
            && self.file.is_header()
            && self.index.anywhere(self.file, callee.name.key()).iter().any(is_later_overload)
        {
            return None;
        }
        if declared.iter().chain(&bodies).any(|(_, definition)| expects(definition) != first_expects) {
            let has_exact =
                family.is_some() && declared.iter().chain(&bodies).any(|(_, definition)| expects(definition) == family);
            bodies.retain(|(_, body)| expects(body) == family.filter(|_| has_exact));
        }
        let variant = |&(home, body): &(&File, &'a Definition)| {
            let wrapper =
                self.index.helper_wrapper(home, body, position, family.or(expects(body)).is_some(), self.depth)?;
            Some(Variant { wrapper, definition: body, needs: self.needed_flags(body) })
        };
        let variants = bodies.iter().map(variant).collect::<Option<Vec<_>>>()?;
        let is_one_file = bodies.iter().all(|(home, _)| home.id == bodies[0].0.id);
        let agree = || variants.iter().all(|other| wrapper::are_alike(&other.wrapper, &variants[0].wrapper));
        wrapper::merge(&variants).filter(|_| is_one_file || agree())
    }
}

/// A call yields a status only if every function that it can mean returns one.
fn function_meaning(callee: &Callee, functions: &Found) -> Meaning {
    let Some(families) = functions.iter().map(|(_, it)| it.returns).collect::<Option<SmallVec<[FamilyId; 4]>>>() else {
        return Meaning::Function;
    };
    // Of several, one that records no error claims least.
    let family = families.iter().copied().find(|family| family.last_error.is_none()).unwrap_or(families[0]);
    match as_api_if_named_so(callee, Meaning::StatusFunction(family, families.iter().any(|&other| other != family))) {
        Meaning::StatusFunction(..) if callee.lookup == Lookup::Member(Name::NONE) => Meaning::Function,
        meaning => meaning,
    }
}

/// A method or pointer with an API function's name and status type, such as `driver->cuMemFree`, is that function.
fn as_api_if_named_so(callee: &Callee, meaning: Meaning) -> Meaning {
    let named = api::get().function(callee.name.text()).filter(|_| matches!(callee.lookup, Lookup::Member(_)));
    match (meaning, named) {
        (Meaning::StatusFunction(family, false), Some(function)) if function.family.status == family => {
            Meaning::Alias(function, false)
        }
        (meaning, _) => meaning,
    }
}
