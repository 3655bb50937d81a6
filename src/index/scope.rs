//! Answers lowering's questions about the names in sight from one file, and remembers the answers.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use super::file::File;
use super::kept::{Ancestry, Lead, Mentions, Question};
use super::project::{Found, Index};
use crate::api::{self, FamilyId};
use crate::cache::Memo;
use crate::ir::{BuildFlags, Callee, Constant, Name, Wrapper, name_key};
use crate::lang::cpp::syntax::{Definition, Type, UnitKind, is_upper_case, needed_flags};
use crate::lang::cpp::{Global, Meaning, Resolver, Translated, UnitKey};
use crate::limits::{self, Limit};
use crate::settings::Settings;
use crate::source::Span;
use crate::vfs::FileId;

pub struct Scope<'a> {
    pub index: &'a Index,
    pub file: &'a File,
    /// How many wrappers lie between a function and this code.
    pub(super) depth: u8,
    /// For reading a macro with this status code in place of an argument.
    pub(super) given_code: Option<(u32, Constant)>,
    meanings: Memo<(Callee, bool), Meaning>,
    functions: Memo<Callee, bool>,
    pub(super) plain_structs: Memo<Name, bool>,
    /// For a class, whether it has a destructor.
    classes: Memo<Name, Option<bool>>,
    types: Memo<(Name, Name), Type>,
    pub(super) ancestries: Memo<Name, Ancestry>,
    pub(super) globals: Memo<(Name, bool), Option<Global>>,
    pub(super) leads: Memo<Name, Rc<[Lead]>>,
    /// By file, word, and whether that is a field's name.
    pub(super) mentions: Memo<(FileId, Name, bool), Rc<Mentions>>,
    /// The named constants, by key.
    pub(super) numbers: Memo<u64, Option<i64>>,
    pub(super) is_extension: Memo<(), bool>,
    families_with_legacy_header: OnceCell<Vec<FamilyId>>,
}

impl<'a> Scope<'a> {
    pub fn new(index: &'a Index, file: &'a File) -> Self {
        let (meanings, functions, plain_structs, classes, types, ancestries, globals) = Default::default();
        let families_with_legacy_header = OnceCell::new();
        Self {
            index,
            file,
            depth: 0,
            given_code: None,
            meanings,
            functions,
            plain_structs,
            classes,
            types,
            ancestries,
            globals,
            leads: Memo::default(),
            mentions: Memo::default(),
            numbers: Memo::default(),
            is_extension: Memo::default(),
            families_with_legacy_header,
        }
    }

    pub(super) fn at_depth(self, depth: u8) -> Self {
        Self { depth, ..self }
    }

    /// Whether this file, or one that it includes, passes `test`.
    pub fn any_file(&self, question: Question, test: impl Fn(&'a File) -> bool) -> bool {
        test(self.file) || self.index.included_where(self.file, question, test).next().is_some()
    }

    /// Whether this file, or one that it includes, has `text` anywhere.
    pub fn any_text(&self, text: &'static str) -> bool {
        self.any_file(Question(text, 0), |file| file.has_in_code(text))
    }

    pub fn visible(&self, name: &str) -> Found<'a> {
        self.index.visible(self.file, name_key(name.as_bytes()), u32::MAX, |_| true)
    }

    pub(super) fn needed_flags(&self, definition: &Definition) -> BuildFlags {
        needed_flags(definition.requirements(), &|name| self.is_macro(name))
    }

    fn class(&self, name: Name) -> Option<bool> {
        self.classes.get_or(name, || {
            let has_destructor =
                || self.ancestry(name).iter().any(|(ancestor, _)| !self.destructors(*ancestor).is_empty());
            (!self.class_definitions(name).is_empty()).then(has_destructor)
        })
    }

    fn word_marks_device(&self, word: &str, at: u32, depth: usize) -> bool {
        if matches!(word, "__global__" | "__device__") {
            return true;
        }
        if !is_upper_case(word) || depth > 2 {
            return false;
        }
        let definitions = self.macros(word, at);
        let mut words = definitions.iter().flat_map(|(file, definition)| {
            file.source.slice(definition.span).split(|c: char| !c.is_alphanumeric() && c != '_').skip(1).take(32)
        });
        (definitions.is_empty() && (word.contains("DEVICE") || word.ends_with("GLOBAL") || word.ends_with("LAMBDA")))
            || words.any(|inner| self.word_marks_device(inner, at, depth + 1))
    }
}

impl Resolver for Scope<'_> {
    fn file(&self) -> FileId {
        self.file.id
    }

    fn settings(&self) -> &Settings {
        &self.index.settings
    }

    fn translated(
        &self,
        key: UnitKey,
        lower: &mut dyn FnMut() -> Result<Translated, Limit>,
    ) -> Result<Translated, Limit> {
        self.index.translated.try_get_or((self.file.id, key), || {
            self.file.source.note_read();
            lower()
        })
    }

    fn sees(&self, file: FileId) -> bool {
        file == self.file.id || self.index.includes_file(self.file, file)
    }

    fn meaning(&self, callee: &Callee, at: u32, search: bool) -> Meaning {
        if let Some(known) = self.meanings.get(&(*callee, search)) {
            return known;
        }
        let meaning = self.resolve(callee, at, search, 0);
        // A macro that this file defines again, or takes over from a header, means something else at each place.
        let is_macro = |definition: &&Definition| definition.kind == UnitKind::Macro;
        let own = self.file.outline().named(callee.name.key()).find(is_macro);
        let has_rivals = || self.visible(callee.name.text()).iter().map(|(_, it)| *it).filter(is_macro).count() > 1;
        let is_large = matches!(&meaning, Meaning::Wrapper(it) if it.weight() > limits::LARGE_MACRO);
        if !is_large && own.is_none_or(|own| own.undefined_at.is_none() && !has_rivals()) {
            self.meanings.insert((*callee, search), meaning.clone());
        }
        meaning
    }

    fn meaning_with_code(&self, callee: &Callee, at: u32, code: (u32, Constant)) -> Meaning {
        Scope { given_code: Some(code), depth: self.depth, ..Scope::new(self.index, self.file) }
            .resolve(callee, at, true, 0)
    }

    fn is_variable_macro(&self, name: Span) -> bool {
        self.spells_variable(name)
    }

    fn helper(&self, callee: &Callee, position: u32, family: Option<FamilyId>) -> Option<Arc<Wrapper>> {
        self.find_helper(callee, position, family)
    }

    fn constant(&self, name: Span) -> Option<Constant> {
        self.find_constant(name)
    }

    fn is_api(&self, function: &api::Function) -> bool {
        let includes_legacy_header = |family: &FamilyId| {
            let is_legacy =
                |(path, _): &(Box<str>, bool)| family.unless_included.iter().any(|header| *header == **path);
            let question = Question("includes a legacy header", name_key(family.name.as_bytes()));
            self.any_file(question, |file| file.skim.listing.includes.iter().any(is_legacy))
        };
        let legacy_families = || {
            api::get().family_ids().filter(|it| !it.unless_included.is_empty()).filter(includes_legacy_header).collect()
        };
        let is_legacy = !function.family.unless_included.is_empty()
            && self.families_with_legacy_header.get_or_init(legacy_families).contains(&function.family);
        // A function of the project's own may share the name and return nothing.
        let mut own = self.file.outline().named(name_key(function.name.as_bytes()));
        !is_legacy && !own.any(|own| own.kind == UnitKind::Function && own.returns.is_none() && !own.is_member)
    }

    fn is_declaration(&self, name: Span) -> bool {
        self.file.outline().named(name_key(self.file.source.slice(name).as_bytes())).any(|found| found.name == name)
    }

    fn is_declared_allocator(&self, callee: &Callee) -> bool {
        self.index.declared_allocator(callee).is_some()
    }

    fn names_in_settings(&self, callee: &Callee) -> Vec<Name> {
        self.index.names_of(callee).into_vec()
    }

    fn field_owner(&self, class: Name, name: Name) -> Option<Name> {
        self.find_field_owner(class, name)
    }

    fn is_function(&self, callee: &Callee) -> bool {
        self.functions.get_or(*callee, || !self.declarations(callee).is_empty())
    }

    fn is_macro(&self, name: &str) -> bool {
        self.visible(name).iter().any(|(_, definition)| definition.kind == UnitKind::Macro)
    }

    fn marks_device(&self, word: Span) -> bool {
        self.word_marks_device(self.file.source.slice(word), word.start, 0)
    }

    fn is_class(&self, name: Name) -> bool {
        self.class(name).is_some()
    }

    fn has_destructor(&self, class: Name) -> bool {
        self.class(class) == Some(true)
    }

    fn is_plain_struct(&self, class: Name) -> bool {
        self.frees_nothing(class)
    }

    fn has_own_assignment(&self, class: Name) -> bool {
        self.declares_assignment(class)
    }

    fn fields_in_order(&self, class: Name) -> Vec<Name> {
        match &*self.ancestry(class) {
            [(_, bodies)]
                if let [body] = &bodies[..]
                    && body.is_filled_in_order =>
            {
                self.field_names(class)
            }
            _ => Vec::new(),
        }
    }

    fn global(&self, name: Name) -> Option<Global> {
        self.find_global(name, false)
    }

    fn field(&self, class: Name, name: Name) -> Option<Type> {
        self.find_field(class, name)
    }

    fn variable(&self, scope: Name, name: Name) -> Option<Type> {
        self.find_variable(scope, name)
    }

    fn result_type(&self, callee: &Callee) -> Type {
        self.find_result_type(callee)
    }

    fn spelled_results(&self, callee: &Callee) -> Vec<[&str; 3]> {
        let declared = self.declarations(callee);
        declared
            .iter()
            .map(|(file, it)| [it.result, it.scope, it.library].map(|span| file.source.slice(span)))
            .collect()
    }

    fn without_aliases(&self, scope: Name, spelled: Type) -> Type {
        let class = spelled.class;
        match self.types.get_or((scope, class), || self.resolve_aliases(scope, Type::of_class(class))) {
            meant if meant.class == class => spelled,
            meant => meant.within(spelled.layers),
        }
    }
}
