//! Chooses the macro that a fix uses: the settings', then one that the file reaches, then a generated one.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::candidates::{Candidate, Purpose, candidates, shape};
use super::header::{ALTERNATE_PREFIX, Form, MARK};
use super::{Fixer, MacroChoice, Refusal};
use crate::api::{self, FamilyId};
use crate::cache::Cache;
use crate::index::{Expansion, File};
use crate::ir::{Dropped, name_key};
use crate::lang::cpp::edit::MacroShape;
use crate::lang::cpp::syntax::Definition;
use crate::report::GeneratedMacro;
use crate::rules::Wrap;
use crate::source::Span;
use crate::vfs::FileId;

/// For each file and family, the macros in it that a fix could use.
pub type ProjectMacros = Cache<(FileId, FamilyId), Arc<[Candidate]>>;

/// A file that this one includes under no `#if`, and the offset from which its macros are known.
pub struct Reached<'a>(&'a File, u32);

impl<'a> Fixer<'a> {
    pub(super) fn warn_macro(&self, wrap: &Wrap) -> Result<MacroChoice, Refusal> {
        let settings = &self.scope.index.settings.fix;
        let configured =
            settings.check_macro.as_ref().filter(|_| wrap.takes_check_macro).into_iter().chain(&settings.warn_macro);
        let mut usable = configured
            .filter(|_| wrap.family.status.name == "runtime")
            .filter(|name| self.fits(&self.shape_of_named(name, wrap), wrap));
        let own = usable.next().map(|name| Arc::from(name.as_str()));
        match own.or_else(|| {
            self.reachable(wrap.family.status, Purpose::Warns, wrap.expression, |shape| self.fits(shape, wrap))
        }) {
            Some(name) => Ok(MacroChoice { name, needs: None }),
            None => self.generated(Form::warn(wrap), wrap.function),
        }
    }

    /// The project's launch check, as a statement without its semicolon.
    pub(super) fn launch_check(&self, family: FamilyId, launch: Span) -> Option<String> {
        let found = || self.reachable(family, Purpose::ChecksLaunch, launch, |_| true).map(|name| format!("{name}()"));
        self.scope.index.settings.fix.launch_check.clone().or_else(found)
    }

    fn shape_of_named(&self, name: &str, wrap: &Wrap) -> MacroShape {
        let definitions = self.scope.macros(name, wrap.expression.start);
        let shape = definitions.first().and_then(|(file, definition)| {
            let Expansion::Wrapper(wrapper) = self.scope.index.macro_expansion(file, definition, Some(1), 0) else {
                return None;
            };
            Some(shape(file, definition, &wrapper))
        });
        shape.unwrap_or_default()
    }

    fn fits(&self, shape: &MacroShape, wrap: &Wrap) -> bool {
        let has_place = shape.is_expression
            || matches!(wrap.position, Dropped::Statement(in_block) if in_block || !shape.needs_block);
        has_place && shape.takes(&self.source.text, wrap.expression)
    }

    fn reachable(
        &self,
        family: FamilyId,
        purpose: Purpose,
        at: Span,
        fits: impl Fn(&MacroShape) -> bool,
    ) -> Option<Arc<str>> {
        let candidates_in =
            |file: &File| self.project_macros.get_or((file.id, family), || candidates(self.summaries, file, family));
        let has_any = || self.scope.files().any(|file| file.skim.mentions_cuda && !candidates_in(file).is_empty());
        if !*self.has_candidates.borrow_mut().entry(family).or_insert_with(has_any) {
            return None;
        }
        let mut files =
            self.reached().iter().filter(|Reached(file, from)| *from <= at.start && file.skim.mentions_cuda);
        files.find_map(|&Reached(file, _)| {
            let candidates = candidates_in(file);
            let is_known = |candidate: &Candidate| file.id != self.scope.file.id || candidate.defined_until <= at.start;
            let is_sole = |candidate: &Candidate| self.scope.visible(&candidate.name).len() == 1;
            let mut usable = candidates.iter().filter(|candidate| candidate.purpose == purpose && is_known(candidate));
            usable
                .find(|candidate| fits(&candidate.shape) && is_sole(candidate))
                .map(|candidate| candidate.name.clone())
        })
    }

    fn reached(&self) -> &[Reached<'a>] {
        self.reached.get_or_init(|| {
            let (index, own) = (self.scope.index, self.scope.file);
            let mut reached = vec![Reached(own, 0)];
            let mut seen = FxHashSet::default();
            let mut position = 0;
            while let Some(&Reached(file, from)) = reached.get(position) {
                for (end, spelled) in &file.outline().unconditional_includes {
                    let included = index.include(file, spelled).filter(|included| seen.insert(included.id));
                    // In an include cycle, the other file's macros may come after this file's code.
                    let is_acyclic = |included: &&File| {
                        included.id != own.id && (!own.is_header() || !index.includes_file(included, own.id))
                    };
                    let has_any =
                        |included: &&File| included.skim.mentions_cuda || !included.skim.listing.includes.is_empty();
                    reached.extend(
                        included
                            .filter(has_any)
                            .filter(is_acyclic)
                            .map(|included| Reached(included, if position == 0 { *end } else { from })),
                    );
                }
                position += 1;
            }
            reached
        })
    }

    /// `called` is the API function at the site, which a portability header may have redefined.
    pub(super) fn generated(&self, form: Form, called: Option<&str>) -> Result<MacroChoice, Refusal> {
        if called.is_some_and(|called| self.is_half_ported(form, called)) {
            return Err("a portability header renames this call, but not all that the generated macro uses");
        }
        let choose = || self.name_and_place(if self.has_own_declarations(form) { Form::WarnByNumber } else { form });
        self.generated.borrow_mut().entry(form).or_insert_with(choose).clone()
    }

    /// A project that loads a library itself declares the codes, and only the functions that it needs.
    fn has_own_declarations(&self, form: Form) -> bool {
        let Form::Warn(family) = form else { return false };
        let (index, own, success) = (self.scope.index, self.scope.file, family.status.get().success);
        let declares = |file: &File| {
            memchr::memmem::find_iter(file.text().as_bytes(), success).any(|at| {
                let rest = file.text()[at + success.len()..].trim_start();
                rest.starts_with('=') && !rest.starts_with("==")
            })
        };
        let files = || self.scope.files();
        // A header that includes none of the toolkit's gets its declarations from whoever includes it.
        let is_toolkit = |file: &File, path: &str| {
            path.contains(&success[..2].to_ascii_lowercase()) && index.include(file, path).is_none()
        };
        let leans_on_includer = || {
            own.is_header()
                && !files().any(|file| file.skim.listing.includes.iter().any(|(path, _)| is_toolkit(file, path)))
        };
        family.status.last_error.is_none()
            && (leans_on_includer() || files().any(|file| file.skim.mentions_cuda && declares(file)))
    }

    fn is_half_ported(&self, form: Form, called: &str) -> bool {
        let words = |text: &str| {
            text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').map(str::to_owned).collect::<Vec<_>>()
        };
        let family = |name: &str| api::get().function(name).map(|function| function.family);
        let renames = |(file, definition): &(&File, &Definition)| {
            words(file.source.slice(definition.span))
                .iter()
                .any(|word| family(word).is_some_and(|other| Some(other) != family(called)))
        };
        self.scope.macros(called, u32::MAX).iter().any(renames)
            && words(&form.block(""))
                .iter()
                .any(|word| api::get().word(word).is_some() && self.scope.macros(word, u32::MAX).is_empty())
    }

    fn name_and_place(&self, form: Form) -> Result<MacroChoice, Refusal> {
        let is_taken = |name: &str| {
            let elsewhere = self.scope.index.anywhere(self.scope.file, name_key(name.as_bytes()));
            let is_foreign = |(file, _): &(&File, &Definition)| !file.text().contains(MARK);
            self.scope.visible(name).iter().any(is_foreign)
                || elsewhere.iter().filter(|(file, _)| file.is_header()).any(is_foreign)
        };
        let names = [form.name(), format!("{ALTERNATE_PREFIX}{}", form.name())];
        let name = names
            .into_iter()
            .find(|name| !is_taken(name))
            .ok_or("the project uses both names that the generated macro can have")?;
        let header = self.header_path();
        let include = self.include_edit(&header)?;
        Ok(MacroChoice { name: name.as_str().into(), needs: Some(Arc::new(GeneratedMacro { name, header, include })) })
    }
}
