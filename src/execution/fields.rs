//! What the whole project does with one field or global, from the facts of each function that names it.

use std::rc::Rc;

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

/// Fields as one file names them.
pub struct Fields<'a> {
    pub query: &'a Query<'a>,
    scope: &'a Scope<'a>,
    users: Memo<(Owner, Name), Option<Rc<[FunctionId]>>>,
}

impl<'a> Fields<'a> {
    pub fn new(query: &'a Query<'a>, scope: &'a Scope<'a>) -> Self {
        Self { query, scope, users: Memo::default() }
    }

    /// Whether `test` holds for a function or lambda that names the field. They are run only until one does.
    /// `None` if they are too many, one is past a limit, or the field's class is unknown.
    pub fn any_user(&self, field: Field, test: impl FnMut(FunctionId, &Facts) -> bool) -> Option<bool> {
        let find = || (field.owner != Owner::Unknown).then(|| self.scope.code_naming(field.owner, field.name))?;
        self.any_in(&self.users.get_or((field.owner, field.name), || find().map(Rc::from))?, test)
    }

    /// The same for the functions that name `function`.
    pub fn any_caller(&self, function: FunctionId, test: impl FnMut(FunctionId, &Facts) -> bool) -> Option<bool> {
        self.any_in(&self.query.summaries.scope(function.file).code_naming_function(function)?, test)
    }

    /// The same for the functions and lambdas of these definitions.
    pub fn any_in(&self, units: &[FunctionId], mut test: impl FnMut(FunctionId, &Facts) -> bool) -> Option<bool> {
        for &unit in units {
            if self.query.summaries.functions_in(unit)?.iter().any(|&id| test(id, &self.query.facts(id))) {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Whether `test` holds for anything that the project does with the field, its elements or its container.
    pub fn any_use(&self, field: Field, mut test: impl FnMut(FunctionId, Field, &FieldUse) -> bool) -> Option<bool> {
        self.any_user(field, |user, facts| {
            facts.fields.iter().any(|(used, usage)| used.may_be_named_like(field) && test(user, *used, usage))
        })
    }

    /// What every write in the project fills it from, if that is one kind of thing and is `wanted`. The search ends at
    /// the first write that is not.
    pub fn source(&self, field: Field, wanted: impl Fn(Allocator) -> bool) -> Option<Allocator> {
        let (mut found, mut registration): (Option<Allocator>, _) = (None, None);
        let is_settled = self.any_use(field, |_, used, usage| match usage {
            FieldUse::HandedOn => used.subscripts < field.subscripts,
            _ if used.subscripts != field.subscripts => false,
            FieldUse::Filled(acquired) if acquired.allocator.is_registration() => {
                registration = Some(acquired.allocator);
                true
            }
            FieldUse::Filled(acquired) => {
                let all = *found.insert(found.map_or(acquired.allocator, |known| known.or(acquired.allocator)));
                // Memory from the heap may be registered later.
                !all.is_heap() && (all.varies || !wanted(all))
            }
            usage => matches!(usage, FieldUse::Written),
        });
        registration.or(found.filter(|all| is_settled == Some(false) && !all.varies)).filter(|&it| wanted(it))
    }

    /// The memory that a pointer points to and what shows it, if that is known to be `wanted`.
    pub fn memory(&self, placement: Placement, wanted: impl Fn(Memory) -> bool) -> Option<(Memory, Location)> {
        match placement {
            Placement::Unknown => None,
            Placement::Known(memory, at) => wanted(memory).then_some((memory, at)),
            Placement::OfField { field, .. } => {
                self.source(field, |it| it.memory().is_some_and(&wanted)).and_then(|it| Some((it.memory()?, it.at)))
            }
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

    /// Whether `may` holds for a function that calls this one, directly or not. With too many of them, it is taken to.
    pub fn may_run_under(&self, function: FunctionId, may: impl Fn(FunctionId, &Facts) -> bool) -> bool {
        let (mut known, mut position) = (vec![function], 0);
        while let Some(&callee) = known.get(position) {
            position += 1;
            // A lambda is run by the function that it is written in, which is in the list already.
            if self.query.index().symbol(callee).is_none() && callee != function {
                continue;
            }
            let is_one = self.any_caller(callee, |caller, facts| {
                let is_new = !known.contains(&caller);
                known.extend(is_new.then_some(caller));
                is_new && (known.len() > limits::CALLERS_ABOVE || may(caller, facts))
            });
            if is_one != Some(false) {
                return true;
            }
        }
        false
    }
}
