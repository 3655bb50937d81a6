//! What each name of CUDA and its libraries means. Nothing is matched by prefix.

mod tables;
mod words;

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::{FxHashMap, FxHashSet};

use tables::{Description, Names};
pub use tables::{LastError, Resource, Warn};
pub use words::{Hint, Hints};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FamilyId(u8);

impl std::ops::Deref for FamilyId {
    type Target = Family;

    fn deref(&self) -> &Family {
        self.get()
    }
}

impl FamilyId {
    pub fn get(self) -> &'static Family {
        &get().families[usize::from(self.0)]
    }
}

pub struct Family {
    pub name: &'static str,
    pub title: &'static str,
    /// The family whose type and codes this one returns: usually itself.
    pub status: FamilyId,
    pub status_types: &'static [String],
    pub success: &'static str,
    pub codes: Vec<(&'static str, i64)>,
    /// Headers in which the same function names return no status.
    pub unless_included: &'static [String],
    pub last_error: Option<&'static LastError>,
    pub warn: Option<&'static Warn>,
}

impl Family {
    pub fn code_name(&self, code: i64) -> Option<&'static str> {
        self.codes.iter().find(|&&(_, number)| number == code).map(|&(name, _)| name)
    }

    /// Whether a code does no harm when it stays recorded.
    pub fn is_harmless(&self, code: i64) -> bool {
        let harmless = |name: &str| self.last_error.is_some_and(|last| last.harmless.iter().any(|known| known == name));
        self.codes.iter().any(|&(name, number)| number == code && harmless(name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Cleanup,
    Recoverable,
    Polls,
    Synchronizes,
    Launches,
    GetsDevice,
    SetsDevice,
    ReleasesAll,
    AttachesManaged,
    TakesCallback,
    /// Releases the handle in its first argument.
    Releases,
    ReadsLastError,
    ClearsLastError,
}

/// A function that returns a status.
#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub family: FamilyId,
    pub acquires: Option<&'static Resource>,
    roles: u16,
}

impl Function {
    pub fn is(&self, role: Role) -> bool {
        self.roles & (1 << role as u16) != 0
    }

    /// Whether it writes a resource or the current device through its first argument.
    pub fn writes_handle(&self) -> bool {
        self.acquires.is_some() || self.is(Role::GetsDevice)
    }

    /// Whether its first argument is a resource to release or a device to switch to.
    pub fn reads_handle(&self) -> bool {
        self.is(Role::Releases) || self.is(Role::SetsDevice)
    }
}

#[derive(Debug)]
pub enum Word {
    Function(Function),
    Code(FamilyId, i64),
    StatusType(FamilyId),
    /// Turns the status in its first argument into text.
    Decoder(FamilyId),
    /// The class in a name like `DeviceReduce::Sum`.
    Class,
    /// Launches a kernel and returns nothing.
    LaunchMacro,
}

pub struct Api {
    families: Vec<Family>,
    words: FxHashMap<&'static str, Word>,
    /// The first letters of every word, to find candidates at memory speed.
    openings: AhoCorasick,
    first_bytes: [bool; 256],
}

pub fn get() -> &'static Api {
    static API: LazyLock<Api> = LazyLock::new(Api::load);
    &API
}

impl Api {
    pub fn families(&self) -> &[Family] {
        &self.families
    }

    pub fn family_ids(&self) -> impl Iterator<Item = FamilyId> + use<> {
        (0..self.families.len() as u8).map(FamilyId)
    }

    pub fn family(&self, name: &str) -> Option<FamilyId> {
        self.families.iter().position(|family| family.name == name).map(|index| FamilyId(index as u8))
    }

    pub fn word(&self, name: &str) -> Option<&Word> {
        let possible = name.len() > 5 && self.first_bytes[usize::from(name.as_bytes()[0])];
        if possible { self.words.get(name) } else { None }
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        match self.word(name) {
            Some(Word::Function(function)) => Some(function),
            _ => None,
        }
    }

    pub fn status_type(&self, name: &str) -> Option<FamilyId> {
        match self.word(name) {
            Some(Word::StatusType(family)) => Some(*family),
            _ => None,
        }
    }

    /// The function that one of the toolkit's pointer types, like `PFN_cuMemFree_v3020`, is for.
    pub fn function_of_pointer_type(&self, name: &str) -> Option<&Function> {
        self.function(name.strip_prefix("PFN_")?.split('_').next()?)
    }

    /// Whether pasting onto `start` could give a name of the tables.
    pub fn starts_like_a_name(&self, start: &[u8]) -> bool {
        start == b"cu" || self.openings.find(start).is_some_and(|found| found.start() == 0)
    }

    /// Whether `text` holds any word of the tables, comments and strings included.
    pub fn is_mentioned(&self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        self.openings.find_iter(bytes).map(|found| found.start()).any(|start| {
            let starts_word = start == 0 || !in_word(&bytes[start - 1]);
            let word = || &text[start..][..bytes[start..].iter().take_while(|byte| in_word(byte)).count()];
            (starts_word && self.word(word()).is_some()) || bytes[..start].ends_with(b"PFN_")
        })
    }

    fn load() -> Self {
        let mut families = Vec::new();
        let mut words = FxHashMap::with_capacity_and_hasher(7000, Default::default());
        for (index, (name, description, names)) in tables::EMBEDDED.iter().enumerate() {
            let description = parse(name, description);
            let id = FamilyId(index as u8);
            let shared = tables::EMBEDDED.iter().position(|other| Some(other.0) == description.status_of.as_deref());
            let status = shared.map_or(id, |index| FamilyId(index as u8));
            let code = |entry: &'static str| {
                entry.split_once('=').and_then(|(name, number)| Some((name, number.parse().ok()?)))
            };
            let codes: Vec<_> = names.codes.split_ascii_whitespace().filter_map(code).collect();
            add_functions(&mut words, id, description, names);
            words.extend(codes.iter().map(|&(name, number)| (name, Word::Code(status, number))));
            words.extend(description.status_types.iter().map(|name| (name.as_str(), Word::StatusType(status))));
            words.extend(description.decoders.iter().map(|name| (name.as_str(), Word::Decoder(status))));
            words.extend(description.launch_macros.iter().map(|name| (name.as_str(), Word::LaunchMacro)));
            families.push(Family {
                name,
                title: &description.title,
                status,
                status_types: &description.status_types,
                success: &description.success,
                codes,
                unless_included: &description.unless_included,
                last_error: description.last_error.as_ref(),
                warn: description.warn.as_ref(),
            });
        }
        let openings: FxHashSet<&[u8]> = words.keys().map(|word| &word.as_bytes()[..3]).collect();
        let mut first_bytes = [false; 256];
        openings.iter().for_each(|opening| first_bytes[usize::from(opening[0])] = true);
        let openings = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(openings);
        Self { families, words, openings: openings.expect("a few short patterns"), first_bytes }
    }
}

fn parse(family: &str, text: &str) -> &'static Description {
    let table =
        toml::from_str(text).unwrap_or_else(|error| panic!("the embedded table of {family} is broken: {error}"));
    Box::leak(Box::new(table))
}

fn add_functions(
    words: &mut FxHashMap<&'static str, Word>,
    family: FamilyId,
    description: &'static Description,
    names: &'static Names,
) {
    for (list, roles) in [(&names.calls, 0), (&names.cleanups, 1 << Role::Cleanup as u16)] {
        for name in list.split_ascii_whitespace() {
            words.insert(name, Word::Function(Function { name, family, acquires: None, roles }));
            if let Some((class, _)) = name.split_once(':') {
                words.insert(class, Word::Class);
            }
        }
    }
    let mut update = |names: &[String], change: &dyn Fn(&mut Function)| {
        for name in names {
            if let Some(Word::Function(function)) = words.get_mut(name.as_str()) {
                change(function);
            }
        }
    };
    for resource in &description.resources {
        update(&resource.acquire, &|function| function.acquires = Some(resource));
    }
    let mut give = |names: &[String], role: Role| update(names, &|function| function.roles |= 1 << role as u16);
    let roles = &description.roles;
    give(&roles.recoverable, Role::Recoverable);
    give(&roles.polls, Role::Polls);
    give(&roles.takes_callback, Role::TakesCallback);
    give(&roles.synchronizes, Role::Synchronizes);
    give(&roles.launches, Role::Launches);
    give(&roles.gets_device, Role::GetsDevice);
    give(&roles.sets_device, Role::SetsDevice);
    give(&roles.releases_all, Role::ReleasesAll);
    give(&roles.attaches_managed, Role::AttachesManaged);
    for resource in &description.resources {
        give(&resource.release, Role::Releases);
    }
    if let Some(LastError { get, peek, .. }) = &description.last_error {
        give(&[get.clone(), peek.clone()], Role::ReadsLastError);
        give(std::slice::from_ref(get), Role::ClearsLastError);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_whole() {
        assert!(get().function("cudaFree").unwrap().is(Role::Cleanup));
        assert!(!get().function("cudaMemGetInfo").unwrap().is(Role::Cleanup));
        assert!(get().function("cudaThreadSynchronize").is_some());
        assert!(get().function("cudaFreeEverything").is_none());
        assert!(get().is_mentioned("x = cuInit(0);"));
        assert!(!get().is_mentioned("accuracy my_cudaFree cudaFreedom"));
    }

    #[test]
    fn every_table_entry_can_be_found() {
        for word in get().words.keys() {
            assert!(get().word(word).is_some(), "{word}");
        }
    }

    #[test]
    fn zero_means_success_in_every_family() {
        for family in get().family_ids().filter(|family| family.status == *family) {
            assert!(family.codes.contains(&(family.success, 0)), "{}", family.name);
        }
    }
}
