//! Lists every call and launch of a file, so that each ends up analysed or named.

use rustc_hash::FxHashMap;

use super::resolver::Resolver;
use super::syntax::{Code, Kind, Parsed};
use crate::api::{FamilyId, Role};
use crate::ir::{Callee, Lookup, Name, name_key};
use crate::source::Span;
use crate::vfs::FileId;

#[derive(Default)]
pub struct Sites {
    /// Sorted: a call's name, or a launch's first `<`.
    pub spans: Vec<Span>,
    /// The wrappers that are given a status which records an error, by name.
    given: FxHashMap<u64, FamilyId>,
    uses: FxHashMap<FamilyId, usize>,
}

impl Sites {
    pub fn of<'a>(codes: impl Iterator<Item = Code<'a>>, resolver: &dyn Resolver) -> Self {
        let mut sites = Self::default();
        for code in codes {
            for index in code.call_starts(code.all()).filter(|&index| code.is_site(index)) {
                sites.add(code, index, resolver);
            }
        }
        sites.spans.sort_unstable();
        sites.spans.dedup();
        sites
    }

    fn add(&mut self, code: Code, index: usize, resolver: &dyn Resolver) {
        let span = code.tokens[index].span;
        let Some(function) = code.api_call(index) else {
            return self.spans.push(span);
        };
        if resolver.is_declaration(span)
            || code.kind(index.wrapping_sub(2)) == Kind::Unevaluated
            || !resolver.is_api(function)
        {
            return;
        }
        self.spans.push(span);
        if function.family.last_error.is_some() {
            *self.uses.entry(function.family).or_default() += 1;
            if code.kind_before(index) == Kind::OpenParen
                && code.kind(index.wrapping_sub(2)) == Kind::Name
                && !function.is(Role::ReadsLastError)
            {
                self.given.entry(name_key(code.bytes(index - 2))).or_insert(function.family);
            }
        }
    }

    pub fn any_in(&self, span: Span) -> bool {
        self.spans
            .get(self.spans.partition_point(|site| site.start < span.start))
            .is_some_and(|site| site.start < span.end)
    }

    pub fn family_given_to(&self, wrapper: &str) -> Option<FamilyId> {
        if self.given.is_empty() { None } else { self.given.get(&name_key(wrapper.as_bytes())).copied() }
    }

    pub fn most_used_runtime(&self) -> Option<FamilyId> {
        self.uses.iter().max_by_key(|&(family, count)| (count, family)).map(|(&family, _)| family)
    }
}

/// One use of each macro or function that is given an API call directly: the use, its offset, and the call's family.
pub fn wrapped_calls(text: &str, parsed: &Parsed, file: FileId) -> Vec<(Callee, u32, FamilyId)> {
    let mut uses = Vec::new();
    for code in parsed.configurations(text) {
        for name in code
            .call_starts(code.all())
            .filter(|&at| code.kind(at) == Kind::Name && code.kind(at + 1) == Kind::OpenParen)
        {
            let Some(wrapped) = code.api_call(name + 2) else { continue };
            let lookup = if code.is_qualified(name) {
                Lookup::Qualified(Name::of(code.text(name - 2)))
            } else {
                Lookup::InScope(Name::NONE)
            };
            let arguments = Some(code.split_commas(code.inside(name + 1)).len() as u32);
            let callee = Callee { file, name: Name::of(code.text(name)), lookup, arguments };
            uses.push((callee, code.tokens[name].span.start, wrapped.family.status));
        }
    }
    uses.sort_by_key(|(callee, ..)| callee.name.text());
    uses.dedup_by_key(|(callee, ..)| callee.name);
    uses
}
