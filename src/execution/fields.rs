//! What the whole project does with one field or global, from the facts of each function that names it.

use std::rc::Rc;
use std::sync::Arc;

use super::allocator::{Allocator, Deallocator};
use super::fault::Placement;
use super::field::Field;
use super::field_use::FieldUse;
use super::query::{Facts, Query};
use crate::api::Memory;
use crate::cache::Memo;
use crate::index::Scope;
use crate::ir::{Callee, FunctionId, Lookup, Name, Owner};
use crate::limits;
use crate::vfs::Location;

pub type Users = Rc<[(FunctionId, Arc<Facts>)]>;

/// Fields as one file names them.
pub struct Fields<'a> {
    pub query: &'a Query<'a>,
    scope: &'a Scope<'a>,
    users: Memo<(Owner, Name), Option<Users>>,
    sources: Memo<Field, Option<Allocator>>,
}

impl<'a> Fields<'a> {
    pub fn new(query: &'a Query<'a>, scope: &'a Scope<'a>) -> Self {
        Self { query, scope, users: Memo::default(), sources: Memo::default() }
    }

    /// The functions and lambdas that name it. `None` if they are too many, or its class is unknown.
    pub fn users(&self, field: Field) -> Option<Users> {
        self.users.get_or((field.owner, field.name), || {
            let units = (field.owner != Owner::Unknown).then(|| self.scope.code_naming(field.owner, field.name))??;
            self.facts_of(units)
        })
    }

    /// The facts of some definitions, with their lambdas. `None` if one of them is past a limit.
    pub fn facts_of(&self, units: Vec<FunctionId>) -> Option<Users> {
        let mut ids = Vec::new();
        for unit in units {
            ids.extend(self.query.summaries.functions_in(unit)?.iter().copied());
        }
        Some(ids.into_iter().map(|id| (id, self.query.facts(id))).collect())
    }

    /// Whether `test` holds for anything that the project does with the field, its elements or its container.
    pub fn any_use(&self, field: Field, mut test: impl FnMut(FunctionId, Field, &FieldUse) -> bool) -> Option<bool> {
        let users = self.users(field)?;
        let mut uses =
            users.iter().flat_map(|(id, facts)| facts.fields.iter().map(move |(used, usage)| (*id, *used, usage)));
        Some(uses.any(|(id, used, usage)| used.may_be_named_like(field) && test(id, used, usage)))
    }

    /// What every write in the project fills it from, if that is one kind of thing.
    pub fn source(&self, field: Field) -> Option<Allocator> {
        self.sources.get_or(field, || {
            let (mut found, mut registration): (Option<Allocator>, _) = (None, None);
            let is_unknown = self.any_use(field, |_, used, usage| match usage {
                FieldUse::HandedOn => used.subscripts < field.subscripts,
                _ if used.subscripts != field.subscripts => false,
                FieldUse::Filled(acquired) if acquired.allocator.is_registration() => {
                    registration = Some(acquired.allocator);
                    false
                }
                FieldUse::Filled(acquired) => {
                    found = Some(found.map_or(acquired.allocator, |known| known.or(acquired.allocator)));
                    false
                }
                usage => matches!(usage, FieldUse::Written),
            });
            registration.or(found.filter(|all| is_unknown == Some(false) && !all.varies))
        })
    }

    /// The memory that a pointer points to, and what shows it.
    pub fn memory(&self, placement: Placement) -> Option<(Memory, Location)> {
        match placement {
            Placement::Unknown => None,
            Placement::Known(memory, at) => Some((memory, at)),
            Placement::OfField { field, .. } => self.source(field).and_then(|it| Some((it.memory()?, it.at))),
        }
    }

    /// Whether anything in the project frees the field for good, or hands it to code that may. `on_getter` decides for
    /// a function that returns it.
    pub fn may_be_freed(&self, field: Field, on_getter: &mut dyn FnMut(FunctionId) -> bool) -> bool {
        let mut copies = vec![field];
        let mut position = 0;
        while let Some(&copy) = copies.get(position) {
            position += 1;
            let may_free = self.any_use(copy, |user, used, usage| match *usage {
                _ if used.subscripts > copy.subscripts => false,
                FieldUse::Released { is_renewal, .. } => !is_renewal && used.subscripts == copy.subscripts,
                FieldUse::CopiedTo(other)
                    if used.subscripts == copy.subscripts && copies.len() <= limits::FIELD_COPIES =>
                {
                    copies.extend((!copies.contains(&other)).then_some(other));
                    false
                }
                FieldUse::Returned if used.subscripts == copy.subscripts => on_getter(user),
                FieldUse::HandedOn | FieldUse::CopiedTo(_) | FieldUse::Returned => true,
                _ => false,
            });
            if may_free != Some(false) {
                return true;
            }
        }
        false
    }

    pub fn destructor_of(&self, class: Name) -> Callee {
        let name = Name::of(&format!("~{class}"));
        Callee { file: self.scope.file.id, name, lookup: Lookup::Member(class), arguments: Some(0) }
    }

    /// Where the destructor of the field's class is sure to free it.
    pub fn release_by_destructor(&self, field: Field) -> Option<Deallocator> {
        let Owner::Class(class) = field.owner else { return None };
        let release = |body: FunctionId| {
            let facts = self.query.facts(body);
            facts.summaries.as_ref()?.iter().map(|it| it.release_of_own_field(field.name)).reduce(Option::and)?
        };
        self.query.bodies(&self.destructor_of(class)).into_iter().find_map(release).filter(|it| !it.is_heap())
    }

    /// The functions that name `function`. `None` if they are too many.
    pub fn callers(&self, function: FunctionId) -> Option<Users> {
        self.facts_of(self.query.summaries.scope(function.file).code_naming_function(function)?)
    }

    /// Whether `may` holds for a function that calls this one, directly or not. With too many of them, it is taken to.
    pub fn may_run_under(&self, function: FunctionId, may: impl Fn(FunctionId, &Facts) -> bool) -> bool {
        let (mut known, mut position) = (vec![function], 0);
        while let Some(&callee) = known.get(position) {
            position += 1;
            // A lambda is run by the function that it is written in, which is in the list already.
            if self.query.index().symbol(callee).is_none() && callee != function {
                continue;
            }
            let Some(callers) = self.callers(callee) else { return true };
            for (caller, facts) in callers.iter() {
                if !known.contains(caller) {
                    if known.len() > limits::CALLERS_ABOVE || may(*caller, facts) {
                        return true;
                    }
                    known.push(*caller);
                }
            }
        }
        false
    }
}
