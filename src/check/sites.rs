//! Lists every call and launch of a file, so that each ends up analysed or named.

use rustc_hash::FxHashMap;

use crate::api::{self, FamilyId, Role};
use crate::flow::Definitions;
use crate::source::Span;
use crate::summary::Scope;
use crate::syntax::{Code, Kind, name_key};

#[derive(Default)]
pub struct Sites {
    /// Sorted: a call's name, or a launch's first `<`.
    pub spans: Vec<Span>,
    launches: Vec<u32>,
    /// The wrappers that are given a status which records an error, by name.
    pub fed: FxHashMap<u64, FamilyId>,
    uses: FxHashMap<FamilyId, usize>,
}

impl Sites {
    pub fn of<'a>(codes: impl Iterator<Item = Code<'a>>, scope: &Scope) -> Self {
        let mut sites = Self::default();
        for code in codes {
            for index in code.call_starts(code.all()).filter(|&index| code.is_site(index)) {
                sites.add(code, index, scope);
            }
        }
        sites.spans.sort_unstable();
        sites.spans.dedup();
        sites.launches.sort_unstable();
        sites
    }

    fn add(&mut self, code: Code, index: usize, scope: &Scope) {
        let span = code.tokens[index].span;
        let Some(function) = code.api_call(index) else {
            self.launches.push(span.start);
            return self.spans.push(span);
        };
        let is_declaration =
            scope.file.outline().named(name_key(code.bytes(index))).any(|definition| definition.name == span);
        if is_declaration || code.kind(index.wrapping_sub(2)) == Kind::Unevaluated || !scope.is_api(function, span) {
            return;
        }
        self.spans.push(span);
        if function.family.last_error.is_some() {
            *self.uses.entry(function.family).or_default() += 1;
            if code.kind_before(index) == Kind::OpenParen
                && code.kind(index.wrapping_sub(2)) == Kind::Name
                && !function.is(Role::ReadsLastError)
            {
                self.fed.entry(name_key(code.bytes(index - 2))).or_insert(function.family);
            }
        }
    }

    pub fn any_in(&self, span: Span) -> bool {
        self.spans
            .get(self.spans.partition_point(|site| site.start < span.start))
            .is_some_and(|site| site.start < span.end)
    }

    pub fn launch_in(&self, span: Span) -> bool {
        self.launches
            .get(self.launches.partition_point(|&launch| launch < span.start))
            .is_some_and(|&launch| launch < span.end)
    }

    /// The runtime that the file calls most, else the one that its name or includes suggest.
    pub fn launch_family(&self, scope: &Scope) -> FamilyId {
        let api = api::get();
        let is_named = |family: &FamilyId| {
            scope.file.source.path.extension().is_some_and(|extension| extension == family.name)
                || scope.file.skim.includes.iter().any(|(path, _)| path.split('/').next() == Some(family.name))
        };
        let most_used = self.uses.iter().max_by_key(|&(family, count)| (count, family)).map(|(&family, _)| family);
        let named = || api.family_ids().filter(|family| family.last_error.is_some()).find(is_named);
        most_used.or_else(named).or_else(|| api.family("runtime")).expect("the runtime's table is embedded")
    }
}
