//! The place of one fix: what lies around it, and whether a later check may be waiting for its failure.

use std::cell::OnceCell;

use memchr::memmem::Finder;

use super::{Fixer, Refusal};
use crate::analysis::Later;
use crate::ir::Name;
use crate::lang::cpp::edit::Surroundings;
use crate::lang::cpp::syntax::UnitKind;
use crate::rules::Setting;
use crate::source::Span;
use crate::vfs::Location;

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
}

impl<'a> Fixer<'a> {
    pub(super) fn site(&self, code: Span, setting: Setting) -> Result<Site<'a>, Refusal> {
        let site =
            Site { code, is_launch: false, setting, around: self.survey().around(code.start), laters: OnceCell::new() };
        if self.users(&site).is_on_device { Err(ON_DEVICE) } else { Ok(site) }
    }

    fn laters<'s>(&self, site: &'s Site) -> Option<&'s [Later]> {
        let find = || {
            self.callers.later_at(Location { file: self.scope.file.id, span: site.code }).filter(|all| !all.is_empty())
        };
        site.laters.get_or_init(|| site.setting.later.map(|later| vec![later]).or_else(find)).as_deref()
    }

    pub(super) fn may_be_read(&self, site: &Site) -> bool {
        match site.around.is_macro {
            true => self.users(site).may_be_read || site.setting.later.is_some_and(|later| later.may_be_read),
            false => {
                self.laters(site).is_none_or(|all| all.iter().any(|&later| self.callers.may_be_read(later, false)))
            }
        }
    }

    pub(super) fn must_not_throw(&self, site: &Site) -> bool {
        let is_so = || self.laters(site).is_some_and(|all| all.iter().any(|later| later.within.must_not_throw));
        if site.around.is_macro { self.users(site).must_not_throw } else { is_so() }
    }

    pub(super) fn is_under_no_throw(&self, site: &Site) -> bool {
        !site.around.is_macro
            && self.laters(site).is_some_and(|all| all.iter().any(|later| self.callers.is_under_no_throw(later.within)))
    }

    fn users(&self, site: &Site) -> Users {
        let definition = self.scope.file.outline().holding(site.code.start).filter(|_| site.around.is_macro);
        definition.map_or(Users::default(), |it| {
            self.known.macro_users.get_or(it.name, || self.find_users(Name::of(self.source.slice(it.name))))
        })
    }

    fn find_users(&self, name: Name) -> Users {
        let (index, mut users) = (self.scope.index, Users::default());
        let (mut names, mut searched, mut read) = (vec![name], 0, 0);
        while let Some(word) = names.get(searched).filter(|_| searched < MOST_USES).map(|name| Finder::new(name.text()))
        {
            for file in index.with_includers(self.scope.file).iter().map(|&id| index.file(id)) {
                for (holder, at) in file.uses(&word) {
                    if holder.kind == UnitKind::Macro {
                        let outer = Name::of(file.source.slice(holder.name));
                        names.extend((!names.contains(&outer)).then_some(outer));
                        continue;
                    }
                    read += 1;
                    let laters = (read <= MOST_USES)
                        .then(|| self.callers.later_at(Location { file: file.id, span: Span::at(at) }));
                    users.is_on_device |= holder.is_kernel;
                    users.may_be_read |= !matches!(laters, Some(Some(_)));
                    for later in laters.flatten().unwrap_or_default() {
                        users.is_on_device |= later.within.is_device;
                        users.must_not_throw |= later.within.must_not_throw;
                        users.may_be_read = users.may_be_read || self.callers.may_be_read(later, false);
                    }
                }
            }
            searched += 1;
        }
        Users { may_be_read: users.may_be_read || searched < names.len(), ..users }
    }
}
