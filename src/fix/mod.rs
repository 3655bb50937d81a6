//! Turns a rule's remedy into edits, and edits into new files. Only `write` touches the disk.

mod candidates;
mod choice;
mod clear;
mod diff;
pub mod header;
mod include;
mod layout;
mod plan;
mod write;

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::Summaries;
use crate::api::FamilyId;
use crate::index::Scope;
use crate::ir::Dropped;
use crate::lang::cpp::edit;
use crate::lang::cpp::syntax::Parsed;
use crate::report::{Edit, Fix, GeneratedMacro};
use crate::rules::{Remedy, Wrap};
use crate::source::{Source, Span};
pub use choice::ProjectMacros;
use header::Form;
pub use plan::{Change, Plan, plan};

/// Why a finding has no fix.
type Refusal = &'static str;

/// Writes the fixes of one file.
pub struct Fixer<'a> {
    summaries: &'a Summaries<'a>,
    scope: &'a Scope<'a>,
    source: &'a Source,
    parsed: &'a Parsed,
    project_macros: &'a ProjectMacros,
    reached: OnceCell<Vec<choice::Reached<'a>>>,
    sees_runtime: OnceCell<bool>,
    has_candidates: RefCell<FxHashMap<FamilyId, bool>>,
    generated: RefCell<FxHashMap<Form, Result<MacroChoice, Refusal>>>,
}

#[derive(Clone)]
struct MacroChoice {
    name: Arc<str>,
    needs: Option<Arc<GeneratedMacro>>,
}

fn insert(at: u32, text: impl Into<String>) -> Edit {
    Edit { span: Span::at(at), text: text.into() }
}

impl<'a> Fixer<'a> {
    pub fn new(
        summaries: &'a Summaries<'a>,
        scope: &'a Scope<'a>,
        parsed: &'a Parsed,
        project_macros: &'a ProjectMacros,
    ) -> Self {
        Self {
            summaries,
            scope,
            source: &scope.file.source,
            parsed,
            project_macros,
            reached: OnceCell::new(),
            sees_runtime: OnceCell::new(),
            has_candidates: RefCell::default(),
            generated: RefCell::default(),
        }
    }

    pub fn fix(&self, remedy: &Remedy) -> Result<Fix, Refusal> {
        match remedy {
            Remedy::None(reason) => Err(reason),
            Remedy::Wrap(wrap) => self.wrap(wrap),
            Remedy::Clear(clear) => self.clear(clear),
            Remedy::SwapCheck { statement, wrap } => {
                let check = edit::sole_wrapper(&self.source.text, *statement, wrap.expression)
                    .ok_or("the check is more than one wrapper around the call")?;
                let MacroChoice { name, needs } = self.warn_macro(wrap)?;
                let edits = vec![Edit { span: check, text: name.to_string() }];
                Ok(Fix { title: format!("use `{name}`, which does not throw").into(), safe: false, edits, needs })
            }
            &Remedy::CheckLaunch { launch, statement, in_block, family } => {
                self.check_launch(launch, statement, in_block, family)
            }
            &Remedy::Rename { name, to } => Ok(Fix {
                title: format!("call `{to}`").into(),
                safe: false,
                edits: vec![Edit { span: name, text: to.into() }],
                needs: None,
            }),
        }
    }

    /// Library headers declare the runtime's status type without its functions.
    fn require_runtime(&self, family: FamilyId, at: Span) -> Result<(), Refusal> {
        let is_in_reach = *self.sees_runtime.get_or_init(|| {
            let is_for_nvcc = self.source.path.extension().is_some_and(|extension| {
                ["cu", "cuh", "hip"].iter().any(|known| extension.eq_ignore_ascii_case(known))
            });
            is_for_nvcc
                || self
                    .scope
                    .files()
                    .any(|file| file.skim.listing.includes.iter().any(|(path, _)| path.contains("_runtime")))
                || edit::calls_runtime(&self.source.text, self.parsed)
        });
        let is_safe = is_in_reach || family.last_error.is_none() || self.is_in_macro(at.start);
        is_safe.then_some(()).ok_or("the file may not see the runtime's functions: include its header, and run again")
    }

    fn wrap(&self, wrap: &Wrap) -> Result<Fix, Refusal> {
        self.require_runtime(wrap.family, wrap.expression)?;
        let choice = match wrap.position {
            Dropped::OnPurpose => self.generated(Form::warn(wrap), wrap.function)?,
            _ => self.warn_macro(wrap)?,
        };
        Ok(Fix { safe: wrap.is_safe, ..self.surround(wrap.expression, choice)? })
    }

    fn surround(&self, expression: Span, MacroChoice { name, needs }: MacroChoice) -> Result<Fix, Refusal> {
        if self.has_directive(expression) {
            return Err("a preprocessor line inside the call cannot be a macro's argument");
        }
        let edits = vec![insert(expression.start, format!("{name}(")), insert(expression.end, ")")];
        Ok(Fix { title: format!("wrap it in `{name}`").into(), safe: true, edits, needs })
    }

    fn check_launch(&self, launch: Span, statement: Span, in_block: bool, family: FamilyId) -> Result<Fix, Refusal> {
        let getter = family.last_error.ok_or("this family records no last error")?;
        let is_statement = statement.start == launch.start
            && self.source.slice(Span { start: launch.end, end: statement.end.max(launch.end) }).trim() == ";";
        let (check, needs) = match self.launch_check(family, launch).filter(|_| is_statement) {
            Some(own) => (own, None),
            None => {
                let position = if is_statement { Dropped::Statement(true) } else { Dropped::Expression };
                let wrap = Wrap {
                    expression: Span::at(launch.end),
                    position,
                    family,
                    function: Some(&getter.get),
                    takes_check_macro: false,
                    is_safe: false,
                };
                let MacroChoice { name, needs } = self.warn_macro(&wrap)?;
                (format!("{name}({}())", getter.get), needs)
            }
        };
        let edits = match (is_statement, in_block) {
            (true, true) => vec![self.statement_after(statement, &format!("{check};"))],
            _ if self.has_directive(launch) => return Err("a preprocessor line splits the launch"),
            (true, false) => vec![insert(statement.start, "{ "), insert(statement.end, format!(" {check}; }}"))],
            (false, _) if !self.source.slice(launch).contains('>') => {
                return Err("this launch macro is a statement, and no other fits after it here");
            }
            (false, _) if self.source.slice(launch).ends_with('>') => {
                return Err("the macro's user supplies the launch's arguments");
            }
            (false, _) => vec![insert(launch.start, "("), insert(launch.end, format!(", {check})"))],
        };
        Ok(Fix { title: format!("add `{check}`").into(), safe: false, edits, needs })
    }
}
