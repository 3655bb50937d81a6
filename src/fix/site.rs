//! The place of one fix: what lies around it, and whether a later check may be waiting for its failure.

use std::cell::OnceCell;
use std::rc::Rc;

use memchr::memmem::Finder;

use super::{Fixer, Refusal};
use crate::analysis::{Caller, Later};
use crate::index::{File, Question};
use crate::ir::Name;
use crate::lang::cpp::Resolver;
use crate::lang::cpp::edit::{self, Surroundings};
use crate::lang::cpp::syntax::{Code, Kind, Run, UnitKind, is_upper_case};
use crate::rules::Setting;
use crate::source::Span;
use crate::vfs::{FileId, Location};

/// Past so many uses of a macro, one of them is taken to be followed by a read.
const MOST_USES: usize = 256;

pub const READ_LATER: Refusal = "a later check of the last error may rely on this failure, and no check of the project's \
                                 fits here: name one in `fix.check-macro`";
pub const ON_DEVICE: Refusal = "device code cannot print to standard error";

pub struct Site<'a> {
    /// The call or launch.
    pub code: Span,
    pub is_launch: bool,
    pub setting: Setting,
    pub around: Surroundings<'a>,
    laters: OnceCell<Option<Vec<Later>>>,
}

/// What holds for some use of a macro.
#[derive(Clone, Copy, Default)]
pub struct Users {
    is_on_device: bool,
    must_not_throw: bool,
    may_be_read: bool,
    /// A caller of its user reads the last error before any launch.
    pub is_read_on_return: bool,
    /// It is not a whole statement, with a `;` of its own.
    pub is_in_expression: bool,
}

impl<'a> Fixer<'a> {
    pub(super) fn site(&self, code: Span, setting: Setting) -> Result<Site<'a>, Refusal> {
        let site =
            Site { code, is_launch: false, setting, around: self.survey().around(code.start), laters: OnceCell::new() };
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

    /// Whether the file or a header of it reads the last error or, for a file that uses CUDA, any of its library.
    fn has_reader_near(&self, file: FileId) -> bool {
        self.style.near_readers.get_or(file, || {
            let index = self.scope.index;
            let readers = self.style.readers.get_or_init(|| index.readers().into_iter().map(Into::into).collect());
            let library = self.library_of(&index.file(file).source.path);
            let library = library.parent().filter(|_| library.ends_with("src")).unwrap_or(library);
            let is_reader = |other: &File| {
                readers.binary_search_by_key(&other.source.path.as_os_str(), |it| it.as_os_str()).is_ok()
            };
            let start = library.join("");
            let next = readers.get(readers.partition_point(|it| it.as_os_str() < start.as_os_str()));
            let is_in_library = index.file(file).skim.mentions_cuda && next.is_some_and(|it| it.starts_with(library));
            is_in_library || self.summaries.scope(file).any_file(Question("reads the last error", 0), is_reader)
        })
    }

    pub(super) fn is_read(&self, later: Later, only_at_once: bool) -> bool {
        self.callers.may_be_read(later, only_at_once, &|file| self.has_reader_near(file))
    }

    fn laters<'s>(&self, site: &'s Site) -> Option<&'s [Later]> {
        let find = || {
            self.callers.later_at(Location { file: self.scope.file.id, span: site.code }).filter(|all| !all.is_empty())
        };
        site.laters.get_or_init(|| site.setting.later.map(|later| vec![later]).or_else(find)).as_deref()
    }

    pub(super) fn may_be_read(&self, site: &Site) -> bool {
        let file = self.scope.file;
        let is_seen = match site.around.is_macro {
            true => self.users(site).may_be_read || site.setting.later.is_some_and(|later| later.may_be_read),
            false => self.laters(site).is_none_or(|all| all.iter().any(|&later| self.is_read(later, false))),
        };
        is_seen
            || *self
                .known
                .has_implicit_reader
                .get_or_init(|| self.has_reader_near(file.id) && self.callers.has_implicit_reader(file))
    }

    pub(super) fn must_not_throw(&self, site: &Site) -> bool {
        let is_so = || self.laters(site).is_some_and(|all| all.iter().any(|later| later.within.must_not_throw));
        if site.around.is_macro { self.users(site).must_not_throw } else { is_so() }
    }

    pub(super) fn is_under(&self, site: &Site, test: fn(&Caller) -> bool) -> bool {
        !site.around.is_macro
            && self.laters(site).is_some_and(|all| all.iter().any(|later| self.callers.is_under(later.within, test)))
    }

    pub(super) fn users(&self, site: &Site) -> Users {
        let definition = self.scope.file.outline().holding(site.code.start).filter(|_| site.around.is_macro);
        definition.map_or(Users::default(), |it| {
            self.known
                .macro_users
                .get_or(it.name, || self.find_users(self.scope.file, Name::of(self.source.slice(it.name))))
        })
    }

    pub(super) fn find_users(&self, home: &File, name: Name) -> Users {
        let (index, mut users) = (self.scope.index, Users::default());
        let (mut names, mut searched, mut read) = (vec![name], 0, 0);
        while let Some(word) = names.get(searched).filter(|_| searched < MOST_USES).map(|name| Finder::new(name.text()))
        {
            for file in index.with_includers(home).iter().map(|&id| index.file(id)) {
                for (holder, at) in file.uses(&word) {
                    users.is_in_expression |= searched == 0 && !edit::is_statement_use(file.text(), holder.span, at);
                    if holder.kind == UnitKind::Macro {
                        let outer = Name::of(file.source.slice(holder.name));
                        names.extend((!names.contains(&outer)).then_some(outer));
                        continue;
                    }
                    read += 1;
                    let laters = (read <= MOST_USES)
                        .then(|| self.callers.later_at(Location { file: file.id, span: Span::at(at) }));
                    users.is_on_device |= holder.is_kernel;
                    // Outside a function it may define one, whose callers no search finds.
                    let is_unseen = holder.kind != UnitKind::Function && self.has_reader_near(file.id);
                    users.may_be_read |= is_unseen || !matches!(laters, Some(Some(_)));
                    for later in laters.flatten().unwrap_or_default() {
                        users.is_on_device |= later.within.is_device;
                        users.must_not_throw |= later.within.must_not_throw;
                        users.may_be_read = users.may_be_read || self.is_read(later, false);
                        users.is_read_on_return =
                            users.is_read_on_return || self.is_read(Later::on_return(later.within), true);
                    }
                }
            }
            searched += 1;
        }
        let is_unseen = searched < names.len() || (read == 0 && self.has_reader_near(home.id));
        Users { may_be_read: users.may_be_read || is_unseen, ..users }
    }
}
