//! Answers the flow analysis's questions about the names of one file, and remembers the answers.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::file::File;
use super::guess::{Hint, Hints};
use super::library::{Found, Library};
use crate::api::{self, FamilyId, Function};
use crate::flow::{CallStyle, Callee, Constant, Definitions, Effects, FileId, Meaning, Summary};
use crate::source::Span;
use crate::syntax::{UnitKind, name_key};

pub struct Scope<'a> {
    pub library: &'a Library,
    pub file: &'a File,
    /// How many macros and helpers lie between the linted code and this.
    pub(super) depth: u8,
    /// A macro does not expand inside itself.
    pub(super) own_macro: Option<&'a str>,
    managed_globals: FxHashSet<u64>,
    meanings: RefCell<FxHashMap<(Question, bool), Meaning>>,
    effects: RefCell<FxHashMap<Question, Effects>>,
    includes_legacy_header: OnceCell<Vec<FamilyId>>,
}

/// A callee without its place, so that like calls share an answer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    file: FileId,
    name: u64,
    style: (u8, u64),
    arguments: Option<u32>,
}

impl<'a> Scope<'a> {
    pub fn new(library: &'a Library, file: &'a File, depth: u8) -> Self {
        let (managed_globals, meanings, effects, includes_legacy_header) = Default::default();
        Self { library, file, depth, own_macro: None, managed_globals, meanings, effects, includes_legacy_header }
    }

    pub fn within_macro(self, name: Span) -> Self {
        Self { own_macro: Some(self.file.source.slice(name)), ..self }
    }

    pub fn with_managed_globals(self, managed_globals: FxHashSet<u64>) -> Self {
        Self { managed_globals, ..self }
    }

    fn question(&self, callee: &Callee) -> Question {
        let source = &self.library.file(callee.file).source;
        let key = |span| name_key(source.slice(span).as_bytes());
        let style = match callee.style {
            CallStyle::Plain => (0, key(callee.scope)),
            CallStyle::Qualified(owner) => (1, key(owner)),
            CallStyle::Member(object) => (2, key(object)),
            CallStyle::Local(lambda) => (3, u64::from(lambda.start)),
        };
        Question { file: callee.file, name: key(callee.name), style, arguments: callee.arguments }
    }

    /// This file, then all that it includes.
    pub fn files(&self) -> impl Iterator<Item = &'a File> + use<'a> {
        let library = self.library;
        std::iter::once(self.file).chain(library.reach(self.file).iter().map(move |&id| library.file(id)))
    }

    pub fn visible(&self, name: &str) -> Found<'a> {
        self.library.visible(self.file, name_key(name.as_bytes()), u32::MAX, |_| true)
    }

    /// A cheap test that spares most names a look-up: a file that shows no CUDA defines none that does.
    pub fn may_involve_cuda(&self, name: &str) -> bool {
        let found =
            self.library.visible(self.file, name_key(name.as_bytes()), u32::MAX, |file| file.skim.mentions_cuda);
        found.iter().any(|(_, definition)| definition.kind == UnitKind::Macro || definition.returns.is_some())
    }
}

impl Definitions for Scope<'_> {
    fn meaning(&self, callee: &Callee, search: bool) -> Meaning {
        let question = (self.question(callee), search);
        if let Some(known) = self.meanings.borrow().get(&question) {
            return known.clone();
        }
        let meaning = self.resolve(callee, search, 0);
        // A macro that this file defines again means something else at each place.
        let mut own = self
            .file
            .outline()
            .named(question.0.name)
            .filter(|definition| definition.kind == UnitKind::Macro)
            .enumerate();
        if !own.any(|(index, definition)| index > 0 || definition.undefined_at.is_some()) {
            self.meanings.borrow_mut().insert(question, meaning.clone());
        }
        meaning
    }

    fn helper(&self, callee: &Callee, position: u32, family: Option<FamilyId>) -> Option<Arc<Summary>> {
        self.find_helper(callee, position, family)
    }

    fn constant(&self, name: Span) -> Option<Constant> {
        self.find_constant(name)
    }

    fn is_api(&self, function: &Function, name: Span) -> bool {
        let is_legacy = !function.family.unless_included.is_empty() && {
            let legacy = self.includes_legacy_header.get_or_init(|| {
                let spelled: Vec<&str> =
                    self.files().flat_map(|file| &file.skim.includes).map(|(path, _)| &**path).collect();
                api::get()
                    .family_ids()
                    .filter(|family| family.unless_included.iter().any(|header| spelled.contains(&header.as_str())))
                    .collect()
            });
            legacy.contains(&function.family)
        };
        // A function of the project's own may share the name and return nothing.
        let key = name_key(self.file.source.slice(name).as_bytes());
        let is_shadowed = || {
            self.file
                .outline()
                .named(key)
                .any(|own| own.kind == UnitKind::Function && own.returns.is_none() && !own.is_member)
        };
        !is_legacy && (function.name.contains(':') || !is_shadowed())
    }

    fn only_logs(&self, callee: &Callee) -> bool {
        let hints = Hints::of(self.file.source.slice(callee.name));
        let does_more = |effects: Effects| {
            effects.stops.is_some() || effects.clears_last_error || (effects.may_stop && !effects.is_guess)
        };
        hints.has(Hint::Describes)
            || (hints.has(Hint::Logs) && !hints.has(Hint::Fatal) && !does_more(self.effects(callee)))
    }

    fn is_managed_global(&self, key: u64) -> bool {
        self.managed_globals.contains(&key)
    }

    fn effects(&self, callee: &Callee) -> Effects {
        let question = self.question(callee);
        if let Some(&known) = self.effects.borrow().get(&question) {
            return known;
        }
        let effects = self.find_effects(callee);
        self.effects.borrow_mut().insert(question, effects);
        effects
    }
}
