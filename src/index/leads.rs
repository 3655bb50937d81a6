//! Tells whether the names that a function mentions lead to CUDA, at any depth. Most functions' do not.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::file::File;
use super::kept::{Lead, Mentioned};
use super::project::Index;
use super::scope::Scope;
use crate::api::libraries::{self, Does};
use crate::api::{self, Argument};
use crate::cache::watch;
use crate::ir::{FunctionId, Name, name_key};
use crate::lang::cpp::listed;
use crate::lang::cpp::syntax::{Definition, Kind, UnitKind, is_upper_case, lex, lex_directive};
use crate::limits;
use crate::vfs::FileId;

impl Index {
    pub fn leads_to_cuda<'a>(&'a self, id: FunctionId, scope_of: &dyn Fn(FileId) -> Rc<Scope<'a>>) -> bool {
        let file = self.file(id.file);
        let Some(holder) = file.outline().holding(id.at) else { return file.is_python() };
        let start = (FunctionId { at: holder.name.start, ..id }, id.file);
        self.leads.get(&start).unwrap_or_else(|| {
            let ((found, known), depends_on_unsaved) = watch(|| self.search_for_cuda(start, scope_of));
            self.leads.insert_all(known.into_iter().map(|lead| (lead, found)), depends_on_unsaved);
            found
        })
    }

    /// Also gives the leads of which the answer holds too: those on the way to CUDA, or else all that were seen.
    fn search_for_cuda<'a>(&'a self, start: Lead, scope_of: &dyn Fn(FileId) -> Rc<Scope<'a>>) -> (bool, Vec<Lead>) {
        let (mut queue, mut seen, mut position) = (vec![(start, 0)], FxHashSet::from_iter([start]), 0);
        while let Some(&(lead @ (id, context), _)) = queue.get(position) {
            let known = self.leads.get(&lead);
            let mentioned = if known.is_none() { self.mentioned(id) } else { Arc::default() };
            if known == Some(true) || mentioned.has_cuda {
                let way = std::iter::successors(Some(position), |&at| (at > 0).then(|| queue[at].1));
                return (true, way.map(|at| queue[at].0).collect());
            }
            let scope = scope_of(context);
            for &name in &mentioned.names {
                queue.extend(
                    scope.leads_of(name).iter().filter(|&&next| seen.insert(next)).map(|&next| (next, position)),
                );
            }
            position += 1;
        }
        (false, queue.into_iter().map(|(lead, _)| lead).collect())
    }

    /// Whether the function is about as short as a getter.
    pub fn is_short(&self, id: FunctionId) -> bool {
        self.mentioned(id).is_short
    }

    /// Whether the code that holds `id` names a function that takes a callback.
    pub fn may_queue_callback(&self, id: FunctionId) -> bool {
        self.mentioned(id).queues_callback
    }

    fn mentioned(&self, id: FunctionId) -> Arc<Mentioned> {
        let file = self.file(id.file);
        let Some(definition) = file.outline().holding(id.at) else { return Arc::default() };
        self.mentioned.get_or((file.id, definition.span.start), || Arc::new(self.read_mentions(file, definition)))
    }

    fn read_mentions(&self, file: &File, definition: &Definition) -> Mentioned {
        let tokens = match definition.kind {
            UnitKind::Macro => lex_directive(file.text(), definition.span),
            _ => lex(file.text(), definition.span).tokens,
        };
        let mut found = Mentioned { is_short: tokens.len() <= limits::SHORT_FUNCTION_TOKENS, ..Mentioned::default() };
        let kind = |index: usize| tokens.get(index).map_or(Kind::End, |token| token.kind);
        let queues_copy =
            |namespace, name| libraries::get().call(file.source.slice(namespace), name) == Some(Does::Copies);
        for (index, token) in tokens.iter().enumerate() {
            let name = file.source.slice(token.span);
            found.has_cuda |= match token.kind {
                Kind::Less => (kind(index + 1), kind(index + 2)) == (Kind::Less, Kind::Less),
                Kind::Name if kind(index + 1) == Kind::Paste => api::get().starts_like_a_name(name.as_bytes()),
                Kind::Name if let Some(function) = api::get().function(name) => {
                    found.queues_callback |= function.position(Argument::Callback).is_some();
                    true
                }
                Kind::Name if token.span == definition.name => false,
                Kind::Name
                    if index >= 2 && kind(index - 1) == Kind::Scope && queues_copy(tokens[index - 2].span, name) =>
                {
                    true
                }
                // A name that another follows is a class, whose constructor and destructor run.
                Kind::Name
                    if matches!(kind(index + 1), Kind::OpenParen | Kind::Less | Kind::Name) || is_upper_case(name) =>
                {
                    found.names.push(Name::of(name));
                    false
                }
                _ => false,
            };
        }
        found.names.sort_unstable_by_key(|name| name.key());
        found.names.dedup();
        let is_declared = |name: &str| {
            self.settings.qualified(name).chain([name]).any(|name| self.settings.resource_of(name).is_some())
                || listed::renamed(&self.settings, name).next().is_some()
                || matches!(api::get().word(name), Some(api::Word::LaunchMacro))
        };
        found.has_cuda =
            found.has_cuda || found.names.iter().any(|name| name.text() == "fork" || is_declared(name.text()));
        if found.has_cuda {
            found.names = Vec::new();
        }
        found
    }
}

impl Scope<'_> {
    /// Every function and macro that a name may mean here, whatever its arguments or its object.
    fn leads_of(&self, name: Name) -> Rc<[Lead]> {
        self.leads.get_or(name, || {
            let mut found = self.visible(name.text());
            let mut keys = vec![name.key()];
            if found.iter().any(|(_, it)| it.kind == UnitKind::Class) {
                found.extend(self.destructors(name));
                keys.push(name_key(format!("~{name}").as_bytes()));
            }
            if found.iter().any(|(_, it)| it.kind == UnitKind::Prototype && !it.is_kernel) {
                let has_body = |(_, it): &(&File, &Definition)| it.kind == UnitKind::Function;
                let bodies = keys
                    .iter()
                    .flat_map(|&key| self.index.bodies_anywhere(self.file, (name.key(), key), &found, has_body).0);
                found.extend(bodies.collect::<Vec<_>>());
            }
            found.retain(|(_, it)| matches!(it.kind, UnitKind::Function | UnitKind::Macro) && !it.is_kernel);
            // A macro's names mean what they do where it is used. Most macros are constants.
            let lead = |&(file, it): &(&File, &Definition)| {
                let (id, is_macro) = (FunctionId { file: file.id, at: it.name.start }, it.kind == UnitKind::Macro);
                let mentioned = is_macro.then(|| self.index.mentioned(id));
                let is_constant = mentioned.is_some_and(|it| !it.has_cuda && it.names.is_empty());
                (!is_constant).then_some((id, if is_macro { self.file.id } else { file.id }))
            };
            found.iter().filter_map(lead).collect()
        })
    }
}
