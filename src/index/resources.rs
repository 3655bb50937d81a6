//! Tells, from tokens alone, which names may lead to an acquisition, a release or an asynchronous copy.

use std::sync::Arc;

use super::file::File;
use super::scope::Scope;
use crate::api::{self, Argument, Hint, Hints};
use crate::ir::{FunctionId, Name};
use crate::lang::cpp::syntax::{Definition, Kind, UnitKind, lex, lex_directive};

/// Wrappers between a call and the CUDA call that it stands for.
const DEEPEST_WRAPPER: u8 = 4;
/// A function that calls more others than this, or has more definitions, is seldom the wrapper of a wrapper.
const THIN_WRAPPER: usize = 4;

/// What a call may come to.
#[derive(Clone, Copy, Default)]
pub struct Leads {
    pub to_resources: bool,
    pub to_fork: bool,
}

impl Leads {
    fn and(self, other: Self) -> Self {
        Self { to_resources: self.to_resources || other.to_resources, to_fork: self.to_fork || other.to_fork }
    }
}

/// What the text of one function or macro calls.
#[derive(Default)]
pub struct Called {
    directly: Leads,
    queues_callback: bool,
    others: Vec<Name>,
}

fn suggests_resource(name: Name) -> bool {
    Hints::of(name.text()).has(Hint::Resource)
}

impl Scope<'_> {
    pub fn leads(&self, name: Name) -> Leads {
        self.leads_at(name, 0)
    }

    fn leads_at(&self, name: Name, depth: u8) -> Leads {
        self.leads.get_or((name, depth), || {
            if self.index.settings.resource_of(name.text()).is_some() {
                return Leads { to_resources: true, to_fork: false };
            }
            let mut found = self.visible(name.text());
            if found.iter().any(|(_, definition)| definition.kind == UnitKind::Prototype && !definition.is_kernel) {
                let is_code = |(_, it): &(&File, &Definition)| matches!(it.kind, UnitKind::Function | UnitKind::Macro);
                let (bodies, _) = self.index.bodies_anywhere(self.file, (name.key(), name.key()), &found, is_code);
                found.extend(bodies);
            }
            found.retain(|(_, it)| matches!(it.kind, UnitKind::Function | UnitKind::Macro) && !it.is_kernel);
            let follows_all = found.len() <= THIN_WRAPPER;
            let of_each = found.iter().map(|&(file, definition)| match depth < DEEPEST_WRAPPER {
                true if follows_all || suggests_resource(name) => self.leads_through(file, definition, depth),
                _ => self.called_by(file, definition).directly,
            });
            of_each.fold(Leads::default(), Leads::and)
        })
    }

    fn leads_through(&self, file: &File, definition: &Definition, depth: u8) -> Leads {
        let find = |scope: &Scope| {
            let called = self.called_by(file, definition);
            let follows_all = called.others.len() <= THIN_WRAPPER
                || definition.kind == UnitKind::Macro
                || suggests_resource(Name::of(file.source.slice(definition.name)));
            let others = called
                .others
                .iter()
                .filter(|&&other| !called.directly.to_resources && (follows_all || suggests_resource(other)));
            others.map(|&other| scope.leads_at(other, depth + 1)).fold(called.directly, Leads::and)
        };
        // A macro's names mean what they do where it is used.
        if file.id == self.file.id || definition.kind == UnitKind::Macro {
            return find(self);
        }
        self.index
            .lead_to_resources
            .get_or((file.id, definition.span.start, depth), || find(&Scope::new(self.index, file)))
    }

    /// Whether the code that holds `id` names a function that takes a callback.
    pub fn may_queue_callback(&self, id: FunctionId) -> bool {
        let file = self.index.file(id.file);
        file.outline().holding(id.at).is_some_and(|holder| self.called_by(file, holder).queues_callback)
    }

    fn called_by(&self, file: &File, definition: &Definition) -> Arc<Called> {
        self.index.called.get_or((file.id, definition.span.start), || {
            let tokens = match definition.kind {
                UnitKind::Macro => lex_directive(file.text(), definition.span),
                _ => lex(file.text(), definition.span).tokens,
            };
            let mut called = Called::default();
            for (index, token) in tokens.iter().enumerate() {
                let is_pasted = tokens.get(index + 1).is_some_and(|next| next.kind == Kind::Paste);
                called.directly.to_resources |=
                    is_pasted && api::get().starts_like_a_name(file.source.slice(token.span).as_bytes());
                let is_call =
                    tokens.get(index + 1).is_none_or(|next| matches!(next.kind, Kind::OpenParen | Kind::Less));
                if token.kind != Kind::Name || !is_call || token.span == definition.name {
                    continue;
                }
                let name = file.source.slice(token.span);
                match api::get().function(name) {
                    Some(function) => {
                        called.directly.to_resources |= function.bears_on_lifetimes();
                        called.queues_callback |= function.position(Argument::Callback).is_some();
                    }
                    None if name == "fork" => called.directly.to_fork = true,
                    None => called.others.push(Name::of(name)),
                }
            }
            called.others.sort_unstable_by_key(|name| name.key());
            called.others.dedup();
            Arc::new(called)
        })
    }
}
