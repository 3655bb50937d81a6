//! Chooses the macro that a fix uses: the settings', then one that the file reaches, then a generated one.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::header::{ALTERNATE_PREFIX, Form, MARK};
use super::{Fixer, MacroChoice, Refusal};
use crate::api::{self, FamilyId, Role};
use crate::flow::{Dropped, Duty, Ending, Event, FileId, Flow, Handling, Summary, VarKind};
use crate::report::GeneratedMacro;
use crate::rules::Wrap;
use crate::source::Span;
use crate::summary::{Cache, File, Made, Scope, conduct, subjects};
use crate::syntax::{self, Code, Definition, Kind, MacroBody, UnitKind, is_upper_case, name_key};

/// For each file and family, the macros in it that a fix could use.
pub type ProjectMacros = Cache<(FileId, FamilyId), Arc<[Candidate]>>;

pub struct Candidate {
    name: Arc<str>,
    defined_until: u32,
    purpose: Purpose,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Warns,
    ChecksLaunch,
}

/// What limits the places where a macro can stand.
#[derive(Default)]
struct Shape {
    is_expression: bool,
    /// It is no single statement, so an `if` without braces would come apart.
    needs_block: bool,
    takes_commas: bool,
    /// It would capture these names in its argument.
    locals: Vec<u64>,
}

/// A file that this one includes under no `#if`, and the offset from which its macros are known.
pub struct Reached<'a>(&'a File, u32);

impl<'a> Fixer<'a> {
    pub(super) fn warn_macro(&self, wrap: &Wrap) -> Result<MacroChoice, Refusal> {
        let settings = &self.scope.library.settings.fix;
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
        self.scope.library.settings.fix.launch_check.clone().or_else(found)
    }

    fn shape_of_named(&self, name: &str, wrap: &Wrap) -> Shape {
        let definitions = self.scope.macros(name, wrap.expression.start);
        let shape = definitions.first().and_then(|(file, definition)| {
            let Made::Summary(summary) = self.scope.library.macro_summary(file, definition, Some(1), 0) else {
                return None;
            };
            Some(shape(file, definition, &summary))
        });
        shape.unwrap_or_default()
    }

    fn fits(&self, shape: &Shape, wrap: &Wrap) -> bool {
        let mut tokens = syntax::lex_directive(&self.source.text, wrap.expression);
        syntax::link_brackets(&mut tokens);
        let code = Code { source: &self.source.text, tokens: &tokens };
        let has_place = shape.is_expression
            || matches!(wrap.position, Dropped::Statement(in_block) if in_block || !shape.needs_block);
        let is_captured = code.all().indices().any(|index| shape.locals.contains(&name_key(code.bytes(index))));
        has_place
            && !is_captured
            && (shape.takes_commas || code.find(code.all(), Kind::Comma).is_none())
            && code.find(code.all(), Kind::Question).is_none()
    }

    fn reachable(
        &self,
        family: FamilyId,
        purpose: Purpose,
        at: Span,
        fits: impl Fn(&Shape) -> bool,
    ) -> Option<Arc<str>> {
        let library = self.scope.library;
        let candidates_in = |file: &File| {
            self.project_macros.get_or((file.id, family), || candidates(&Scope::new(library, file, 0), family))
        };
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
            let (library, own) = (self.scope.library, self.scope.file);
            let mut reached = vec![Reached(own, 0)];
            let mut seen = FxHashSet::default();
            let mut index = 0;
            while let Some(&Reached(file, from)) = reached.get(index) {
                for (end, spelled) in &file.outline().unconditional_includes {
                    let included = library.include(file, spelled).filter(|included| seen.insert(included.id));
                    // In an include cycle, the other file's macros may come after this file's code.
                    let is_acyclic = |included: &&File| {
                        included.id != own.id
                            && (!own.is_header() || library.reach(included).binary_search(&own.id).is_err())
                    };
                    let has_any = |included: &&File| included.skim.mentions_cuda || !included.skim.includes.is_empty();
                    reached.extend(
                        included
                            .filter(has_any)
                            .filter(is_acyclic)
                            .map(|included| Reached(included, if index == 0 { *end } else { from })),
                    );
                }
                index += 1;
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
        let (library, own, success) = (self.scope.library, self.scope.file, family.status.get().success);
        let declares = |file: &File| {
            memchr::memmem::find_iter(file.text().as_bytes(), success).any(|at| {
                let rest = file.text()[at + success.len()..].trim_start();
                rest.starts_with('=') && !rest.starts_with("==")
            })
        };
        let files = || self.scope.files();
        // A header that includes none of the toolkit's gets its declarations from whoever includes it.
        let is_toolkit = |file: &File, path: &str| {
            path.contains(&success[..2].to_ascii_lowercase()) && library.include(file, path).is_none()
        };
        let leans_on_includer = || {
            own.is_header() && !files().any(|file| file.skim.includes.iter().any(|(path, _)| is_toolkit(file, path)))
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
            let elsewhere = self.scope.library.anywhere(self.scope.file, name_key(name.as_bytes()));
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

fn candidates(scope: &Scope, family: FamilyId) -> Arc<[Candidate]> {
    let file = scope.file;
    let needed = family.get().last_error.map_or(family.success, |last| &last.get);
    if memchr::memmem::find(file.text().as_bytes(), needed.as_bytes()).is_none() {
        return Arc::new([]);
    }
    let is_plain_macro = |definition: &&Definition| {
        let is_function_like = file.text()[definition.name.end as usize..].starts_with('(');
        definition.kind == UnitKind::Macro
            && is_function_like
            && definition.is_unconditional
            && definition.undefined_at.is_none()
            && !file.source.slice(definition.span).contains(MARK)
    };
    let candidate = |definition: &Definition| {
        let takes_none = file.text()[definition.name.end as usize..].starts_with("()");
        let Made::Summary(summary) = scope.library.macro_summary(file, definition, Some(u32::from(!takes_none)), 0)
        else {
            return None;
        };
        let (purpose, serves) = if takes_none {
            (Purpose::ChecksLaunch, checks_launch(scope, &summary, family))
        } else {
            (Purpose::Warns, only_warns(scope, &summary, family))
        };
        (serves && !needs_callers_names(file, definition, &summary)).then(|| Candidate {
            name: file.source.slice(definition.name).into(),
            defined_until: definition.span.end,
            purpose,
            shape: shape(file, definition, &summary),
        })
    };
    let mut found: Vec<Candidate> = file.outline().all().filter(is_plain_macro).filter_map(candidate).collect();
    found.sort_by_key(|candidate| candidate.defined_until);
    found.into()
}

fn only_warns(scope: &Scope, summary: &Summary, family: FamilyId) -> bool {
    let (graph, parameter) = (&summary.graph, summary.parameters[0]);
    let Some((_, subject)) =
        subjects(graph).next().filter(|_| parameter.duty == Duty::Checks && parameter.family == Some(family))
    else {
        return false;
    };
    let flow = Flow::new(graph, scope, Some(subject));
    let outcomes = conduct(graph, subject, scope).outcomes;
    parameter.handling == Handling::default()
        && !graph.has(|event| matches!(event, Event::Argument { is_pasted: true, .. }))
        && graph.calls().all(|(node, call)| call.is(Role::ClearsLastError) && !flow.runs_on_success(node))
        && outcomes.iter().any(|outcome| outcome.trail.is_reported)
        && outcomes
            .iter()
            .all(|outcome| outcome.ending == Ending::Ends && (outcome.trail.is_cleared || family.last_error.is_none()))
}

/// One that returns or jumps would not compile in every function, and one that waits would change the timing.
fn checks_launch(scope: &Scope, summary: &Summary, family: FamilyId) -> bool {
    let (graph, flow) = (&summary.graph, Flow::new(&summary.graph, scope, None));
    graph.calls().any(|(node, call)| {
        call.family == family
            && call.is(Role::ReadsLastError)
            && flow.runs_on_success(node)
            && flow.is_check(node, call)
    }) && graph.calls().all(|(node, call)| call.is(Role::ReadsLastError) || !flow.runs_on_success(node))
        && !graph.has(|event| matches!(event, Event::Return(_) | Event::Jump(_) | Event::Throw))
}

fn locals(summary: &Summary) -> Vec<u64> {
    summary.graph.vars.iter().filter(|var| var.key != 0 && var.kind != VarKind::Outside).map(|var| var.key).collect()
}

/// Whether the body names a variable that it does not declare, which only some functions will have.
fn needs_callers_names(file: &File, definition: &Definition, summary: &Summary) -> bool {
    let body = MacroBody::read(file.text(), definition.span, None);
    let (code, locals) = (body.code(file.text()), locals(summary));
    code.all().indices().filter(|&index| code.kind(index) == Kind::Name).any(|index| {
        let name = code.text(index);
        let is_variable =
            !matches!(code.kind(index + 1), Kind::OpenParen | Kind::Scope | Kind::Name | Kind::Greater | Kind::Star)
                && !matches!(code.kind_before(index), Kind::Dot | Kind::Arrow | Kind::Scope);
        let is_global = is_upper_case(name)
            || name.starts_with("__")
            || matches!(name, "stderr" | "stdout")
            || api::get().word(name).is_some();
        is_variable && !is_global && !locals.contains(&name_key(name.as_bytes()))
    })
}

fn shape(file: &File, definition: &Definition, summary: &Summary) -> Shape {
    let body = MacroBody::read(file.text(), definition.span, None);
    let code = body.code(file.text());
    let is_do_while = code.kind(0) == Kind::Do && code.find(code.all(), Kind::Semicolon).is_none();
    let is_call = code.kind(0) == Kind::Name && code.after(1) == code.tokens.len() && !is_upper_case(code.text(0));
    Shape {
        is_expression: is_call,
        needs_block: !is_do_while && !is_call,
        takes_commas: body.is_variadic,
        locals: locals(summary),
    }
}
