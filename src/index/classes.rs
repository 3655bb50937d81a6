//! Classes with their bases and fields, and the types of variables, as one file sees them.

use std::sync::Arc;

use super::file::File;
use super::kept::Ancestry;
use super::project::Found;
use super::scope::Scope;
use crate::ir::{Callee, Name, name_key};
use crate::lang::cpp::Global;
use crate::lang::cpp::syntax::{ClassBody, Definition, Kind, Type, UnitKind, with_code};
use crate::limits;
use crate::source::Span;

impl<'a> Scope<'a> {
    fn named_kind(&self, name: Name, wanted: impl Fn(&Definition) -> bool) -> Found<'a> {
        let mut found = if name.is_none() { Found::new() } else { self.visible(name.text()) };
        found.retain(|(_, definition)| wanted(definition));
        found
    }

    pub(super) fn class_definitions(&self, name: Name) -> Found<'a> {
        self.named_kind(name, |definition| definition.kind == UnitKind::Class)
    }

    pub(super) fn ancestry(&self, class: Name) -> Ancestry {
        self.ancestries.get_or(class, || {
            let mut ancestry = vec![(class, self.class_bodies(class))];
            let mut index = 0;
            while index < ancestry.len().min(limits::ANCESTORS) {
                let bases: Vec<Name> = ancestry[index].1.iter().flat_map(|body| body.bases.iter().copied()).collect();
                for base in bases.into_iter().map(|base| self.global_alias(base).map_or(base, |it| it.class)) {
                    if !base.is_none() && ancestry.iter().all(|(known, _)| *known != base) {
                        ancestry.push((base, self.class_bodies(base)));
                    }
                }
                index += 1;
            }
            ancestry.into()
        })
    }

    fn class_bodies(&self, class: Name) -> Vec<Arc<ClassBody>> {
        let mut found = self.class_definitions(class);
        if found.len() > limits::CLASS_NAMESAKES {
            found.retain(|(file, _)| file.id == self.file.id);
        }
        let read = |&(file, definition): &(&File, &Definition)| {
            let key = (file.id, definition.span.start);
            self.index.classes.get_or(key, || Arc::new(ClassBody::read(file.text(), definition.span)))
        };
        found.iter().filter(|_| found.len() <= limits::CLASS_NAMESAKES).map(read).collect()
    }

    /// The nearest member of this name, with the class that declares it.
    fn member(&self, class: Name, name: Name, list: fn(&ClassBody) -> &[(Name, Type)]) -> Option<(Name, Type)> {
        self.ancestry(class).iter().find_map(|(owner, bodies)| {
            let members = bodies.iter().flat_map(|body| list(body)).filter(|(member, _)| *member == name);
            Some((*owner, agreed(members.map(|&(_, declared)| declared))?))
        })
    }

    pub(super) fn find_field(&self, class: Name, name: Name) -> Option<Type> {
        let (owner, declared) = self.member(class, name, |body| &body.fields)?;
        Some(self.resolve_aliases(owner, declared))
    }

    pub(super) fn find_field_owner(&self, class: Name, name: Name) -> Option<Name> {
        self.member(class, name, |body| &body.fields).map(|(owner, _)| owner)
    }

    pub(super) fn find_variable(&self, scope: Name, name: Name) -> Option<Type> {
        self.find_field(scope, name).or_else(|| Some(self.find_global(name, false)?.declared))
    }

    fn global_alias(&self, name: Name) -> Option<Type> {
        Some(self.find_global(name, true)?.declared)
    }

    pub(super) fn find_global(&self, name: Name, is_alias: bool) -> Option<Global> {
        self.globals.get_or((name, is_alias), || {
            let found = self.named_kind(name, |it| it.kind == UnitKind::Declaration && it.is_alias == is_alias);
            let declared = agreed(found.iter().take(limits::CLASS_NAMESAKES).filter_map(|(file, definition)| {
                with_code(file.text(), definition.span, |code| {
                    let mut declared = code.declared(code.all()).into_iter();
                    declared.find(|it| code.tokens[it.name].span == definition.name).map(|it| code.type_of(&it))
                })
            }))?;
            let (file, _) = found.iter().find(|(file, _)| file.is_header()).or(found.first())?;
            let is_managed = found.iter().any(|(file, it)| file.source.slice(it.span).contains("__managed__"));
            Some(Global { declared, file: file.id, is_managed })
        })
    }

    /// Whether the class, its bases and the objects in it are all in sight and have no destructor.
    pub(super) fn frees_nothing(&self, class: Name) -> bool {
        self.plain_structs.get_or(class, || {
            let (mut classes, mut position) = (vec![class], 0);
            while let Some(&class) = classes.get(position) {
                position += 1;
                for (ancestor, bodies) in self.ancestry(class).iter() {
                    if bodies.is_empty() || position > limits::ANCESTORS || !self.destructors(*ancestor).is_empty() {
                        return false;
                    }
                    for &(_, field) in
                        bodies.iter().flat_map(|body| &body.fields).filter(|(_, it)| !it.has_plain_pointer)
                    {
                        let held = self.resolve_aliases(*ancestor, field);
                        let is_new = !held.has_plain_pointer && !classes.contains(&held.class);
                        classes
                            .extend((is_new && !self.class_definitions(held.class).is_empty()).then_some(held.class));
                    }
                }
            }
            true
        })
    }

    pub(super) fn resolve_aliases(&self, scope: Name, mut spelled: Type) -> Type {
        for _ in 0..limits::TYPE_ALIASES {
            let own = self.member(scope, spelled.class, |body| &body.aliases).map(|(_, meant)| meant);
            match own.or_else(|| self.global_alias(spelled.class)) {
                Some(meant) if meant.class != spelled.class => spelled = meant.within(spelled.layers),
                _ => break,
            }
        }
        spelled
    }

    pub(super) fn find_result_type(&self, callee: &Callee) -> Type {
        let declarations = self.declarations(callee);
        let types = declarations.iter().take(limits::CLASS_NAMESAKES).map(|(file, definition)| {
            let head = Span { start: definition.span.start, end: definition.name.start };
            let spelled = with_code(file.text(), head, |code| {
                // The `Owner::` of a method's name is no part of its type.
                let mut starts = code.all().indices().filter(|&at| code.kind(at) == Kind::Name);
                let is_owner = |&at: &usize| {
                    code.kind_before(code.tokens.len()) == Kind::Scope
                        && code.type_name_end(code.all(), at) == code.tokens.len()
                };
                code.spelled_type(code.all().until(starts.find(is_owner).unwrap_or(code.tokens.len())))
            });
            self.resolve_aliases(Name::of(file.source.slice(definition.scope)), spelled)
        });
        agreed(types).unwrap_or_default()
    }

    /// The declarations of one class's own destructor.
    pub(super) fn destructors(&self, class: Name) -> Found<'a> {
        self.index.visible_by(self.file, class.key(), name_key(format!("~{class}").as_bytes()), u32::MAX, |_| true)
    }

    /// Whether the class's destructor is `noexcept(false)`: by its own word, or through a base or a field.
    pub fn destructor_may_throw(&self, class: Name) -> bool {
        let (mut classes, mut index) = (vec![class], 0);
        while let Some(&class) = classes.get(index).filter(|_| index < limits::ANCESTORS) {
            for (ancestor, bodies) in self.ancestry(class).iter() {
                if self.destructors(*ancestor).iter().any(|(_, destructor)| destructor.is_declared_to_throw) {
                    return true;
                }
                for &(_, field) in bodies.iter().flat_map(|body| &body.fields) {
                    let field = self.resolve_aliases(*ancestor, field);
                    if field.layers == 0 && !classes.contains(&field.class) {
                        classes.push(field.class);
                    }
                }
            }
            index += 1;
        }
        false
    }
}

/// `None` without any, and an unknown type where they differ.
fn agreed(mut types: impl Iterator<Item = Type>) -> Option<Type> {
    let first = types.next()?;
    Some(types.fold(first, |known, other| match (other.class, other.layers) == (first.class, first.layers) {
        true => Type { bytes: if other.bytes == known.bytes { known.bytes } else { 0 }, ..known },
        false => Type::default(),
    }))
}
