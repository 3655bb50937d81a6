//! One file of the project, parsed no sooner and no more often than it must be.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use super::file_set::FileSet;
use super::text::Text;
use super::word_filter::WordFilter;
use crate::api::{self, FamilyId};
use crate::ir::FunctionId;
use crate::lang::cpp::syntax::{Kind, Outline, Parsed, Skim, Token, UnitKind, lex, lex_directive};
use crate::lang::python::{Module, Unreadable};
use crate::limits;
use crate::source::{Source, Span};
use crate::vfs::{self, FileId, is_header, is_python};

pub struct File {
    pub id: FileId,
    /// The file whose text this one is a fixed copy of, or else its own id.
    pub(super) original: FileId,
    pub source: Text,
    pub skim: Skim,
    /// What each of the skim's includes resolves to.
    pub(super) includes: OnceLock<Vec<Option<FileId>>>,
    pub(super) closure: OnceLock<Arc<FileSet>>,
    /// Set once the names of all that it includes are in the index.
    pub(super) is_closure_indexed: OnceLock<()>,
    /// Itself, and the files that reach it.
    pub(super) includers: OnceLock<Vec<FileId>>,
    is_header: bool,
    read: OnceLock<Box<Read>>,
}

/// What is made of the text, and let go with it.
#[derive(Default)]
struct Read {
    outline: OnceLock<Outline>,
    searches: AtomicU32,
    words: OnceLock<WordFilter>,
    names_callback_function: OnceLock<bool>,
    python_module: OnceLock<Box<Result<Module, Unreadable>>>,
}

impl File {
    pub(super) fn new(id: FileId, source: Text, skim: Skim) -> Self {
        let (includes, closure, is_closure_indexed, includers, read) = Default::default();
        let is_header = is_header(&source.path);
        Self { id, original: id, source, skim, includes, closure, is_closure_indexed, includers, is_header, read }
    }

    fn read(&self) -> &Read {
        self.source.note_read();
        self.read.get_or_init(Box::default)
    }

    pub(super) fn release(&mut self) {
        self.source.release();
        self.read.take();
    }

    pub fn text(&self) -> &str {
        self.source.code()
    }

    /// Whether `part` is in some name, and not merely in a comment or a string.
    pub fn has_in_code(&self, part: &str) -> bool {
        let text = self.text();
        let has_it = |token: &Token| token.kind != Kind::String && text[token.span.range()].contains(part);
        let is_in_tokens = || {
            let lexed = lex(text, Span::new(0, text.len()));
            lexed.tokens.iter().any(has_it)
                || lexed.directives.iter().any(|&(directive, _)| lex_directive(text, directive).iter().any(has_it))
        };
        text.contains(part) && is_in_tokens()
    }

    pub fn is_python(&self) -> bool {
        is_python(&self.source.path)
    }

    pub fn python_module(&self) -> Result<&Module, Unreadable> {
        let parsed = self.read().python_module.get_or_init(|| Box::new(Module::parse(self.id, self.source.clone())));
        parsed.as_ref().as_ref().map_err(|&cause| cause)
    }

    /// What it defines in C++. A file past the limits defines nothing; it is refused when it is linted itself.
    pub fn outline(&self) -> &Outline {
        self.read().outline.get_or_init(|| {
            if self.is_python() {
                return Outline::default();
            }
            Parsed::heads(self.text()).map(|parsed| Outline::of(self.text(), &parsed)).unwrap_or_default()
        })
    }

    /// Its functions and initializers, apart from kernels.
    pub fn code(&self) -> impl Iterator<Item = FunctionId> {
        let all = self.outline().all().filter(|it| matches!(it.kind, UnitKind::Function | UnitKind::Initializer));
        all.filter(|it| !it.is_kernel).map(|it| FunctionId { file: self.id, at: it.span.start })
    }

    /// Spares the outline a second parse.
    pub fn adopt(&self, parsed: &Parsed) {
        self.read().outline.get_or_init(|| Outline::of(self.text(), parsed));
    }

    pub(super) fn names_callback_function(&self) -> bool {
        let is_in = |source: Arc<Source>| api::CALLBACK_TAKERS.iter().any(|ending| source.code().contains(ending));
        *self.read().names_callback_function.get_or_init(|| is_in(self.source.peek()))
    }

    /// Whether it is worth searching for `word`.
    pub(super) fn may_hold(&self, word: &[u8]) -> bool {
        let is_searched_often = self.read().words.get().is_some()
            || self.source.has_no_room()
            || self.read().searches.fetch_add(1, Ordering::Relaxed) >= limits::SEARCHES_PER_FILTER;
        !is_searched_often
            || self.read().words.get_or_init(|| WordFilter::of(self.source.peek().code().as_bytes())).may_hold(word)
    }

    pub fn nearness(&self, other: &Path) -> usize {
        vfs::nearness(&self.source.path, other)
    }

    /// The runtime that its name or includes suggest.
    pub fn likely_runtime(&self) -> FamilyId {
        let is_named = |family: &FamilyId| {
            self.source.path.extension().is_some_and(|extension| extension == family.name)
                || self.skim.listing.includes.iter().any(|(path, _)| path.split('/').next() == Some(family.name))
        };
        let named = api::get().family_ids().filter(|family| family.last_error.is_some()).find(is_named);
        named.or_else(|| api::get().family("runtime")).expect("the runtime's table is embedded")
    }

    pub fn is_header(&self) -> bool {
        self.is_header
    }
}
