//! Which of CUDA's names a fix may write, where a project maps them to another platform, or loads them itself.

use super::header::Form;
use super::{Fixer, Refusal};
use crate::api::{self, FamilyId};
use crate::index::{File, Question, Scope};
use crate::ir::name_key;
use crate::lang::cpp::edit;
use crate::lang::cpp::syntax::{ArmId, Definition, Kind, UnitKind};
use crate::limits;
use crate::source::Span;

const HALF_MAPPED: Refusal = "a portability header maps this call, but not the function that clears the last error";
const UNSEEN: Refusal = "the file may not see the runtime's functions: include its header, and run again";

impl<'a> Fixer<'a> {
    /// The names that a generated macro must do without. `called` is the API function at the site.
    pub(super) fn unmapped(
        &self,
        family: FamilyId,
        called: Option<&'static str>,
    ) -> Result<Vec<&'static str>, Refusal> {
        self.known.unmapped.get_or((family, called), || {
            called.map_or(Ok(()), |called| self.require_linked(family, called))?;
            let layer = self.layer(family.status, called);
            let is_mapped =
                |word: &&str| layer.iter().any(|file| defines(file, word)) || !self.scope.visible(word).is_empty();
            let has_stubs = family.status.last_error.is_some() && called.is_some_and(|it| self.is_stubbed(it));
            let is_missing = |word: &&str| {
                (!layer.is_empty() && !is_mapped(word))
                    || (has_stubs && word.contains("GetError") && !self.is_stubbed(word))
            };
            let unmapped: Vec<_> = Form::Warn(family).words().into_iter().filter(is_missing).collect();
            let lacks_getter = family.status.last_error.is_some_and(|last| unmapped.contains(&last.get.as_str()));
            if lacks_getter { Err(HALF_MAPPED) } else { Ok(unmapped) }
        })
    }

    /// The project's files that stand in for the family's headers in some build.
    fn layer(&self, family: FamilyId, called: Option<&str>) -> Vec<&'a File> {
        let index = self.scope.index;
        let maps_to_other_family = |file: &File, definition: &Definition| {
            let words = edit::names(file.text(), definition.span).into_iter();
            definition.kind == UnitKind::Macro
                && words.filter_map(|word| api::get().function(word)).any(|it| it.family.status != family)
        };
        let in_sight = |scope: &Scope<'a>| {
            let basics =
                [Some(&*family.get().status_types[0]), Some(family.success), family.last_error.map(|last| &*last.get)];
            let mut found: Vec<_> = basics.into_iter().flatten().flat_map(|word| scope.visible(word)).collect();
            found.retain(|(_, definition)| definition.kind != UnitKind::Prototype && !definition.is_member);
            let renames = called.into_iter().flat_map(|called| scope.visible(called));
            found.extend(renames.filter(|(file, definition)| maps_to_other_family(file, definition)));
            found.into_iter().map(|(file, _)| file).collect::<Vec<_>>()
        };
        let mut layer = in_sight(self.scope);
        if layer.is_empty() && self.scope.file.is_header() {
            let includers = index.direct_includers(self.scope.file).into_iter().take(limits::FIX_PORTABLE_INCLUDERS);
            layer.extend(includers.flat_map(|includer| in_sight(&self.summaries.scope(includer.id))));
        }
        layer
    }

    /// A build without a GPU may define the function to return nothing.
    pub(super) fn require_status(&self, called: &str) -> Result<(), Refusal> {
        let is_stub = |(file, definition): &(&File, &Definition)| match definition.kind {
            UnitKind::Macro => !edit::names(file.text(), definition.span)
                .iter()
                .skip(1)
                .any(|word| word.contains(char::is_uppercase) && !word.starts_with("__")),
            UnitKind::Function => {
                let head = edit::names(file.text(), Span { end: definition.name.start, ..definition.span });
                !definition.is_member
                    && definition.returns.is_none()
                    && definition.conditions.is_some()
                    && !head.iter().any(|word| word.ends_with("Error_t"))
            }
            _ => false,
        };
        let has_stub = self.scope.visible(called).iter().any(is_stub);
        if has_stub { Err("some build replaces this call with a stub that returns no status") } else { Ok(()) }
    }

    /// A project that loads the runtime, or links to stubs of its own, may have only the functions that it uses.
    fn require_linked(&self, family: FamilyId, called: &str) -> Result<(), Refusal> {
        let Some(last) = family.status.get().last_error else { return Ok(()) };
        let own = self.scope.file;
        let is_loaded = || {
            own.text().contains(&format!("\"{called}\""))
                && ["dlsym", "GetProcAddress"].iter().any(|it| own.text().contains(it))
        };
        let is_missing = (self.is_stubbed(called) && !self.is_stubbed(&last.get)) || is_loaded();
        if is_missing {
            Err("some build has this function without the runtime, and so without one that clears")
        } else {
            Ok(())
        }
    }

    /// Whether the file's library has a body of its own for an API function.
    fn is_stubbed(&self, function: &str) -> bool {
        let library = self.library_of(&self.source.path);
        let is_body = |(file, it): &(&File, &Definition)| {
            it.kind == UnitKind::Function && it.scope.start == it.scope.end && file.source.path.starts_with(library)
        };
        self.scope.index.anywhere(self.scope.file, name_key(function.as_bytes())).iter().any(is_body)
    }

    /// Whether the function that names a status may be undeclared, or not linked.
    pub(super) fn may_lack_library(&self, family: FamilyId, called: &str) -> bool {
        let (index, own, success) = (self.scope.index, self.scope.file, family.status.get().success);
        let key = name_key(success.as_bytes());
        let is_toolkit = |file: &File, path: &str| {
            path.contains(&success[..2].to_ascii_lowercase()) && index.include(file, path).is_none()
        };
        // A header that includes none of the toolkit's gets its declarations from whoever includes it.
        let leans_on_includer = || {
            let has_toolkit = |file: &File| file.skim.listing.includes.iter().any(|(path, _)| is_toolkit(file, path));
            own.is_header() && !self.scope.any_file(Question("includes the toolkit", key), has_toolkit)
        };
        let is_redefined = !self.scope.visible(called).is_empty()
            || index
                .anywhere(own, name_key(called.as_bytes()))
                .iter()
                .any(|(_, it)| it.kind == UnitKind::Function && !it.is_member);
        is_redefined
            || leans_on_includer()
            || self
                .scope
                .any_file(Question("defines the code", key), |file| file.skim.mentions_cuda && assigns(file, success))
    }

    /// The direct calls of a runtime in this file, by `#if` arm.
    fn runtime_calls(&self) -> &[(FamilyId, ArmId)] {
        self.known.runtime_calls.get_or_init(|| {
            let mut calls = Vec::new();
            for code in self.parsed.configurations(&self.source.text) {
                let names = code
                    .call_starts(code.all())
                    .filter(|&at| code.kind_before(at) != Kind::Scope || !code.is_qualified(at));
                let runtimes = names
                    .filter_map(|at| Some((code.api_call(at)?.family, at)))
                    .filter(|(it, _)| it.last_error.is_some());
                calls.extend(runtimes.map(|(family, at)| (family, self.arm_at(code.tokens[at].span.start))));
                calls.sort_unstable();
                calls.dedup();
            }
            calls
        })
    }

    /// Library headers declare the runtime's status type without its functions.
    pub(super) fn require_runtime(&self, family: FamilyId, at: u32, is_indirect: bool) -> Result<(), Refusal> {
        let calls_it = self.runtime_calls().iter().any(|&(called, _)| called == family.status);
        let is_declared = || {
            let is_compiled_with_it =
                self.source.path.extension().is_some_and(|it| it == "cu" || it == "cuh" || it == "hip");
            let is_its_header =
                |path: &str| path.contains("_runtime") || path.starts_with("cub/") || path.starts_with("hipcub/");
            is_compiled_with_it
                || self.scope.any_file(Question("includes a runtime", 0), |file| {
                    file.skim.listing.includes.iter().any(|(path, _)| is_its_header(path))
                })
        };
        match family.status.last_error {
            Some(_) if !calls_it && is_indirect => Err("the program may load the runtime itself, and not link to it"),
            Some(_) if !calls_it && !is_declared() && self.survey().macro_at(at).is_none() => Err(UNSEEN),
            _ => Ok(()),
        }
    }

    /// The runtime whose names every build of the code at `at` has.
    pub(super) fn runtime_at(&self, at: u32) -> Result<FamilyId, Refusal> {
        let conditionals = &self.parsed.conditionals;
        let mut calls = self.runtime_calls().iter();
        if let Some(&(family, _)) = calls.find(|&&(_, arm)| self.holds_at(conditionals.requirements(arm), at)) {
            return Ok(family);
        }
        let (likely, cuda) = (self.scope.file.likely_runtime(), api::get().family("runtime").ok_or(UNSEEN)?);
        let is_hip = |path: &str| path.starts_with("hip/hip_runtime");
        let surely_includes_hip = |file: &File| {
            let holds = |conditions: &[_]| {
                self.holds_at(conditions.iter().map(|&(it, holds): &(crate::ir::Name, bool)| (it.text(), holds)), at)
            };
            file.outline().includes.iter().any(|it| is_hip(&it.path) && it.conditions.as_deref().is_none_or(holds))
        };
        let surely_includes_cuda = || {
            let includes = &self.scope.file.outline().includes;
            includes.iter().any(|it| it.conditions.is_none() && it.path.starts_with("cuda_runtime"))
        };
        let includes_hip = |file: &File| file.skim.listing.includes.iter().any(|(path, _)| is_hip(path));
        match self.scope.any_file(Question("includes HIP", 0), includes_hip) {
            false if self.source.path.extension().is_some_and(|it| it == "hip") => Ok(likely),
            false => Ok(cuda),
            true if surely_includes_cuda() || !self.layer(cuda, None).is_empty() => Ok(cuda),
            true if surely_includes_hip(self.scope.file)
                || self.source.path.extension().is_some_and(|it| it == "hip") =>
            {
                Ok(likely)
            }
            true if self.scope.file.outline().includes.iter().any(|it| {
                it.conditions.is_none()
                    && self.scope.index.include(self.scope.file, &it.path).is_some_and(surely_includes_hip)
            }) =>
            {
                api::get().family("hip").ok_or(UNSEEN)
            }
            true => {
                Err("the file is built for both CUDA and HIP, and nothing maps their names: set `fix.launch-check`")
            }
        }
    }

    /// Under a portability layer, only a name that it maps can be written.
    pub(super) fn require_mapped(&self, family: FamilyId, word: &str) -> Result<(), Refusal> {
        let layer = self.layer(family.status, None);
        let is_mapped =
            layer.is_empty() || layer.iter().any(|file| defines(file, word)) || !self.scope.visible(word).is_empty();
        is_mapped.then_some(()).ok_or("the project's portability header does not map the name that this needs")
    }
}

fn defines(file: &File, word: &str) -> bool {
    file.outline().named(name_key(word.as_bytes())).next().is_some() || assigns(file, word)
}

/// As an enumerator's definition does.
pub fn assigns(file: &File, word: &str) -> bool {
    memchr::memmem::find_iter(file.text().as_bytes(), word).any(|at| {
        let rest = file.text()[at + word.len()..].trim_start();
        rest.starts_with('=') && !rest.starts_with("==")
    })
}
