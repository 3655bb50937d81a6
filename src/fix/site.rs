//! The place of one fix, and what lies around it. For a macro, that is what lies around its uses.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use memchr::memmem::Finder;

use super::{Fixer, Refusal};
use crate::analysis::{Caller, Later};
use crate::index::File;
use crate::ir::{FunctionId, Name};
use crate::lang::cpp::Resolver;
use crate::lang::cpp::edit::{self, Parallel, Surroundings};
use crate::lang::cpp::syntax::{Code, Definition, Kind, Run, UnitKind, is_upper_case};
use crate::limits;
use crate::rules::Setting;
use crate::source::Span;
use crate::vfs::Location;

pub const ON_DEVICE: Refusal = "device code cannot print to standard error";

pub struct Site<'a> {
    /// The call or launch.
    pub code: Span,
    pub is_launch: bool,
    pub setting: Setting,
    pub around: Surroundings<'a>,
    /// Why the first check that was tried here does not fit.
    pub unfit: Cell<Option<Refusal>>,
    laters: OnceCell<Vec<Later>>,
}

/// What holds for some use of a macro.
#[derive(Default)]
pub struct Users {
    is_on_device: bool,
    parallel: Parallel,
    /// What follows each use.
    pub laters: Vec<Later>,
    /// It is not a whole statement, with a `;` of its own.
    pub is_in_expression: bool,
    /// The code before it takes its value.
    pub is_operand: bool,
}

impl<'a> Fixer<'a> {
    pub(super) fn site(&self, code: Span, setting: Setting) -> Result<Site<'a>, Refusal> {
        let (around, unfit, laters) = (self.survey().around(code.start), Cell::new(None), OnceCell::new());
        let mut site = Site { code, is_launch: false, setting, around, unfit, laters };
        site.around.parallel = site.around.parallel.max(self.users(&site).parallel);
        if site.around.is_constexpr {
            return Err("a check may not compile in a `constexpr` function");
        }
        if self.users(&site).is_on_device || self.follows_device_macro(&site) { Err(ON_DEVICE) } else { Ok(site) }
    }

    /// A macro such as `GPU_LAMBDA` may have opened device code earlier in the function.
    fn follows_device_macro(&self, site: &Site) -> bool {
        let (text, callable) = (&self.source.text, site.around.callable);
        let find = |code: Code| {
            let is_mark = |&at: &usize| {
                code.kind(at) == Kind::Name
                    && is_upper_case(code.text(at))
                    && code.kind(at + 1) == Kind::OpenParen
                    && code.kind(code.after(at + 1)) == Kind::OpenBrace
                    && self.scope.is_macro(code.text(at))
                    && self.scope.marks_device(code.tokens[at].span)
            };
            code.all()
                .indices()
                .filter(is_mark)
                .map(|at| code.span(Run::new(at, code.after(code.after(at + 1)))))
                .collect()
        };
        let bodies: Rc<[Span]> = self.known.device_lambdas.get_or(callable, || edit::with_tokens(text, callable, find));
        bodies.iter().any(|body| body.contains(site.code))
    }

    /// What follows the site in its function or, in a macro, there and after each use.
    fn laters<'s>(&self, site: &'s Site) -> &'s [Later] {
        site.laters.get_or_init(|| match site.setting.later {
            later if site.around.is_macro => self.users(site).laters.iter().copied().chain(later).collect(),
            Some(later) => vec![later],
            None => self.callers.later_at(Location { file: self.scope.file.id, span: site.code }),
        })
    }

    /// Whether a read of the last error is in sight after the site. That none is makes no fix safe.
    pub(super) fn is_read_later(&self, site: &Site, only_at_once: bool) -> bool {
        self.laters(site).iter().any(|&later| self.callers.is_read(later, only_at_once))
    }

    pub(super) fn must_not_throw(&self, site: &Site) -> bool {
        self.laters(site).iter().any(|later| later.within.must_not_throw)
    }

    pub(super) fn is_under(&self, site: &Site, test: fn(&Caller) -> bool) -> bool {
        !site.around.is_macro && self.laters(site).iter().any(|later| self.callers.is_under(later.within, test))
    }

    pub(super) fn users(&self, site: &Site) -> Rc<Users> {
        let definition = self.scope.file.outline().holding(site.code.start).filter(|_| site.around.is_macro);
        definition.map_or_else(Rc::default, |it| {
            let find = || self.find_users(self.scope.file, it).into();
            self.known.macro_users.get_or(it.name, find)
        })
    }

    pub(super) fn find_users(&self, home: &File, definition: &Definition) -> Users {
        let (index, mut users) = (self.scope.index, Users::default());
        let files = match index.symbol(FunctionId { file: home.id, at: definition.name.start }) {
            Some(function) => index.files_seeing(function),
            None => index.with_includers(home).iter().map(|&id| index.file(id)).collect(),
        };
        let (mut names, mut searched, mut read) = (vec![Name::of(home.source.slice(definition.name))], 0, 0);
        while let Some(name) = names.get(searched).filter(|_| searched < limits::FIX_CALLERS) {
            let word = Finder::new(name.text());
            for file in &files {
                for (holder, at) in file.uses(&word) {
                    users.is_in_expression |= searched == 0 && !edit::is_statement_use(file.text(), holder.span, at);
                    users.is_operand |= edit::is_operand(file.text(), at);
                    users.is_on_device |= holder.is_kernel;
                    let before = file.source.slice(Span { end: at, ..holder.span });
                    users.parallel = users.parallel.max(Parallel::at_most_after(before));
                    if holder.kind == UnitKind::Macro {
                        let outer = Name::of(file.source.slice(holder.name));
                        names.extend((!names.contains(&outer)).then_some(outer));
                    } else if read < limits::FIX_CALLERS {
                        read += 1;
                        users.laters.extend(self.callers.later_at(Location { file: file.id, span: Span::at(at) }));
                    }
                }
            }
            searched += 1;
        }
        users.is_on_device |= users.laters.iter().any(|later| later.within.is_device);
        users
    }
}
