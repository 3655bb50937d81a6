//! Turns a rule's remedy into edits, and edits into new files. Only `write` changes the disk.
//!
//! A safe fix is safe by its form: it clears only a failed release, or a failure that the same function tolerates.
//! `checks` finds the project's own check for a `Site`, and `warn` a macro that only logs. `fits`, `needs`, `reach` and
//! `portability` tell whether one compiles there. `home` tells where a generated macro goes, by `build` and `clash`.

mod arguments;
mod build;
mod candidates;
mod checks;
mod clash;
mod clear;
mod configured;
mod diff;
mod fits;
pub mod header;
mod home;
mod launch;
mod layout;
mod libraries;
mod macro_edit;
mod needs;
mod plan;
mod portability;
mod python;
mod reach;
mod rewrite;
mod site;
mod warn;
mod wrap;
mod write;

use std::cell::OnceCell;
use std::ffi::OsString;
use std::rc::Rc;
use std::sync::Arc;

use crate::analysis::{Callers, Reaction, Summaries};
use crate::api::FamilyId;
use crate::cache::{Cache, Memo};
use crate::index::Scope;
use crate::ir::Name;
use crate::lang::cpp::edit::{Preamble, Survey};
use crate::lang::cpp::syntax::{ArmId, Parsed};
use crate::report::{Edit, Fix};
use crate::rules::Remedy;
use crate::source::{Source, Span};
use crate::vfs::FileId;
pub use plan::{Change, Plan, plan};
pub use python::PythonFixer;
pub use write::{lock, write_whole};

/// Why a finding has no fix.
pub type Refusal = &'static str;

/// What the fixes of all files share.
#[derive(Default)]
pub struct ProjectStyle {
    candidates: Cache<FileId, Arc<[candidates::Candidate]>>,
    folders: Cache<OsString, Arc<build::Folder>>,
    /// Whether the file throws or exits when a call of the family fails.
    stopping_files: Cache<(FileId, FamilyId), bool>,
    /// Why no fix may change the file, if none may.
    foreign_files: Cache<FileId, Option<Refusal>>,
    /// Whether the file, as a unit of its own, would clash.
    clashing_files: Cache<FileId, bool>,
    /// Whether the file includes the library at this position of the table.
    library_users: Cache<(FileId, usize), bool>,
    namespaces: Cache<FileId, Arc<[(Name, Span)]>>,
    fragments: Cache<FileId, bool>,
    /// Whether the file itself is included inside something.
    nested_files: Cache<FileId, bool>,
    leads: Cache<reach::Route, Arc<[reach::Lead]>>,
}

type ApiNames = Vec<&'static str>;

/// Writes the fixes of one file.
pub struct Fixer<'a> {
    summaries: &'a Summaries<'a>,
    callers: &'a Callers<'a>,
    scope: &'a Scope<'a>,
    source: &'a Source,
    parsed: &'a Parsed,
    style: &'a ProjectStyle,
    known: Known<'a>,
}

/// What is worked out on first need. A macro is known by its name, and by the start of its definition.
#[derive(Default)]
struct Known<'a> {
    survey: OnceCell<Survey<'a>>,
    preamble: OnceCell<Preamble<'a>>,
    habits: OnceCell<Vec<checks::Habit>>,
    is_c: OnceCell<bool>,
    build_folders: OnceCell<Vec<Arc<build::Folder>>>,
    stops_on_failure: Memo<FamilyId, bool>,
    hides_printing: OnceCell<bool>,
    is_built_without_exceptions: OnceCell<bool>,
    device_lambdas: Memo<Span, Rc<[Span]>>,
    licence: OnceCell<Arc<str>>,
    runtime_calls: OnceCell<Vec<(FamilyId, ArmId)>>,
    reached: Memo<ArmId, Rc<[reach::Reached<'a>]>>,
    reached_headers: Memo<(ArmId, FileId), Rc<[reach::Reached<'a>]>>,
    needs: Memo<(Name, u32), Rc<needs::Needs>>,
    reactions: Memo<(Name, u32, u32, Option<FamilyId>), Option<Reaction>>,
    macro_users: Memo<Span, Rc<site::Users>>,
    unmapped: Memo<(FamilyId, Option<&'static str>), Result<ApiNames, Refusal>>,
    homes: Memo<ArmId, Result<home::Home<'a>, Refusal>>,
    libraries: Memo<(ArmId, usize), Rc<[&'static libraries::Library]>>,
    taken_names: Memo<Name, bool>,
}

fn insert(at: u32, text: impl Into<String>) -> Edit {
    Edit { span: Span::at(at), text: text.into() }
}

fn replace(span: Span, text: impl Into<String>) -> Edit {
    Edit { span, text: text.into() }
}

impl<'a> Fixer<'a> {
    pub fn new(
        summaries: &'a Summaries<'a>,
        callers: &'a Callers<'a>,
        scope: &'a Scope<'a>,
        parsed: &'a Parsed,
        style: &'a ProjectStyle,
    ) -> Self {
        Self { summaries, callers, scope, source: &scope.file.source, parsed, style, known: Known::default() }
    }

    pub fn fix(&self, remedy: &Remedy) -> Result<Fix, Refusal> {
        match remedy {
            Remedy::None(reason) => Err(reason),
            _ if self.source.is_template() => Err("this is a template, and what it generates cannot be checked"),
            _ if let Some(reason) = self.why_foreign(self.scope.file) => Err(reason),
            Remedy::Wrap(wrap) => self.wrap(wrap),
            Remedy::SwapCheck(wrap) => self.swap_check(wrap),
            Remedy::Clear(clear) => self.clear(clear),
            Remedy::CheckLaunch(launch) => self.check_launch(launch),
            Remedy::Rewrite(rewrite) => self.rewrite(rewrite),
            Remedy::TakeStatus(_) | Remedy::GiveToHelper(_) => Err("this fix is only for Python"),
        }
    }

    fn survey(&self) -> &Survey<'a> {
        self.known.survey.get_or_init(|| Survey::of(&self.source.text, self.parsed))
    }

    fn arm_at(&self, offset: u32) -> ArmId {
        self.parsed.conditionals.arm_at(offset)
    }

    /// Whether a C compiler may read this file.
    fn is_c(&self) -> bool {
        *self.known.is_c.get_or_init(|| self.is_read_as_c(self.scope.file))
    }
}
