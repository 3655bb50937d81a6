//! The check macros that a file gets from a well-known library outside the project.

use std::rc::Rc;
use std::sync::LazyLock;

use serde::Deserialize;

use super::checks::{Choice, Wanted};
use super::site::Site;
use super::{Fixer, Refusal};
use crate::index::{File, Question, built_in};
use crate::ir::Name;
use crate::lang::cpp::syntax::Include;
use crate::limits;
use crate::report::Edit;
use crate::settings::{OnFailure, Role};

#[derive(Deserialize)]
struct Table {
    libraries: Vec<Library>,
}

#[derive(Deserialize)]
pub struct Library {
    /// Each is a header or, if it ends in `/`, any header in that folder.
    headers: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
    /// What a fix must include, where those headers only show that the library is on the search path.
    include: Option<String>,
    macros: Vec<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/check_headers.toml")).expect("the embedded table is valid")
});

impl Library {
    fn has(&self, path: &str) -> bool {
        let names_it = |entry: &String| entry == path || (entry.ends_with('/') && path.starts_with(entry));
        self.headers.iter().any(names_it) && !self.except.iter().any(names_it)
    }
}

pub fn stopping_checks() -> impl Iterator<Item = &'static str> {
    let names = TABLE.libraries.iter().flat_map(|library| &library.macros).map(String::as_str);
    names.filter(|name| built_in(name).is_some_and(|it| it.on_failure != OnFailure::Continue))
}

impl Fixer<'_> {
    pub(super) fn library_check(&self, wanted: Wanted, site: &Site) -> Option<Choice> {
        let is_launch_check = |name: &str| built_in(name).is_some_and(|it| it.role == Role::LaunchCheck);
        self.libraries(site.code.start).iter().find_map(|library| {
            let mut names = library.macros.iter().filter(|name| is_launch_check(name) != wanted.takes_status());
            let check = names.find_map(|name| self.if_it_fits(Name::of(name), None, wanted, site))?;
            let include = library.include.as_ref().map(|spelled| self.include_line(spelled, site.code.start));
            Some(Choice { check, include: include.transpose().ok()?.flatten(), needs: None })
        })
    }

    /// The line that brings one of c10's headers to the code at `at`, unless that has it.
    pub(super) fn include_from_c10(&self, header: &str, at: u32) -> Result<Option<Edit>, Refusal> {
        match self.libraries(at).is_empty() {
            true => Err("nothing shows that the build of this file finds the headers of c10"),
            false => self.include_line(header, at),
        }
    }

    /// Those that every build of the code at `at` has included.
    fn libraries(&self, at: u32) -> Rc<[&'static Library]> {
        let own = self.scope.file;
        let includes_before = own.outline().includes.partition_point(|it| it.end <= at);
        self.known.libraries.get_or((self.arm_at(at), includes_before), || {
            let is_included = |library: &&Library| {
                self.has_included(own, library, at, at)
                    || self.inherits(library, at)
                    || (library.include.is_some() && !self.includes_exception(library) && self.is_in_extension())
            };
            TABLE.libraries.iter().filter(is_included).collect()
        })
    }

    fn includes_exception(&self, library: &Library) -> bool {
        self.scope
            .file
            .skim
            .listing
            .includes
            .iter()
            .any(|(path, _)| library.except.iter().any(|it| path.starts_with(it)))
    }

    fn leads_to(&self, file: &File, library: &Library) -> bool {
        let position = TABLE.libraries.element_offset(library).unwrap_or(0);
        let names_it = |file: &File| file.skim.listing.includes.iter().any(|(path, _)| library.has(path));
        self.style.library_users.get_or((file.id, position), || {
            let question = Question("includes the library", position as u64);
            names_it(file) || self.scope.index.included_where(file, question, names_it).next().is_some()
        })
    }

    /// Before `end`, directly or through headers of the project's, in every build of the fixed file's code at `at`.
    fn has_included(&self, file: &File, library: &Library, end: u32, at: u32) -> bool {
        let leads_to_it = |file: &File| self.leads_to(file, library);
        let holds = |include: &&Include| {
            let conditions = include.conditions.iter().flat_map(|all| all.iter());
            self.holds_at(conditions.map(|&(it, holds)| (it.text(), holds)), at)
        };
        let (mut queue, mut position) = (Vec::from_iter(leads_to_it(file).then_some((file, end))), 0);
        while let Some(&(file, end)) = queue.get(position).filter(|_| position < limits::FIX_INCLUDERS) {
            for include in file.outline().includes.iter().filter(|it| it.end <= end).filter(holds) {
                if library.has(&include.path) {
                    return true;
                }
                let inner = self.surely_included(file, include).filter(|inner| leads_to_it(inner));
                let is_new = |inner: &&File| queue.iter().all(|(known, _)| known.id != inner.id);
                queue.extend(inner.filter(is_new).map(|inner| (inner, u32::MAX)));
            }
            position += 1;
        }
        false
    }

    /// Whether this is a header that each of its includers includes after one of the library's.
    fn inherits(&self, library: &Library, at: u32) -> bool {
        let (index, own) = (self.scope.index, self.scope.file);
        let includers = if own.is_header() { index.direct_includers(own) } else { Vec::new() };
        let has_it_first = |includer: &&File| {
            let is_ours = |path: &str| index.include(includer, path).is_some_and(|it| it.id == own.id);
            let line = includer.outline().includes.iter().find(|it| is_ours(&it.path));
            line.is_some_and(|line| self.has_included(includer, library, line.end - 1, at))
        };
        !includers.is_empty() && includers.iter().all(|it| self.leads_to(it, library) && has_it_first(it))
    }
}
