//! What each name of CUDA and its libraries means. Nothing is matched by prefix.

mod roles;
mod tables;
pub mod words;

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::{FxHashMap, FxHashSet};

pub use roles::{Argument, ConstantMeaning, Memory, Resource, Role, Roles};
use tables::{Description, Names};
pub use tables::{LastError, Warn};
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
    /// Any of its calls may block the host until the GPU is done.
    pub may_wait: bool,
}

impl Family {
    pub fn code_name(&self, code: i64) -> Option<&'static str> {
        self.codes.iter().find(|&&(_, number)| number == code).map(|&(name, _)| name)
    }

    /// The code that is named like another family's, as `CUDA_ERROR_NOT_READY` is like `cudaErrorNotReady`.
    pub fn code_like(&self, other: &str) -> Option<&'static str> {
        let meaning = |name: &str| {
            let letters = name.replace('_', "").to_ascii_lowercase();
            ["error", "status"].iter().find_map(|word| Some(letters.split_once(word)?.1.to_owned()))
        };
        let wanted = meaning(other)?;
        self.codes.iter().map(|&(name, _)| name).find(|name| meaning(name).as_ref() == Some(&wanted))
    }

    /// What a poll returns while the work is still running.
    pub fn not_ready_code(&self) -> Option<i64> {
        self.code_ending(&["ErrorNotReady", "ERROR_NOT_READY"])
    }

    /// What every call returns once the process has begun to unload CUDA.
    pub fn unloading_code(&self) -> Option<i64> {
        self.code_ending(&["CudartUnloading", "Deinitialized", "DEINITIALIZED"])
    }

    fn code_ending(&self, endings: &[&str]) -> Option<i64> {
        let codes = &self.status.get().codes;
        codes.iter().find(|(name, _)| endings.iter().any(|ending| name.ends_with(ending))).map(|&(_, number)| number)
    }

    /// Whether a code does no harm when it stays recorded.
    pub fn is_harmless(&self, code: i64) -> bool {
        let harmless = |name: &str| self.last_error.is_some_and(|last| last.harmless.iter().any(|known| known == name));
        self.codes.iter().any(|&(name, number)| number == code && harmless(name))
    }
}

/// A function that returns a status.
#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub family: FamilyId,
    pub acquires: Option<&'static Resource>,
    pub roles: Roles,
    arguments: &'static [Argument],
}

impl Function {
    pub fn is(&self, role: Role) -> bool {
        self.roles.has(role)
    }

    pub fn argument(&self, position: usize) -> Argument {
        self.arguments.get(position).copied().unwrap_or(Argument::Plain)
    }

    pub fn position(&self, role: Argument) -> Option<usize> {
        self.arguments.iter().position(|&argument| argument == role)
    }

    /// The argument through which it writes a resource or the current device.
    pub fn written_handle(&self) -> Option<usize> {
        self.position(Argument::New).or(self.is(Role::GetsDevice).then_some(0))
    }

    /// The argument that is a resource to release or a device to switch to.
    pub fn read_handle(&self) -> Option<usize> {
        self.position(Argument::Released).or(self.is(Role::SetsDevice).then_some(0))
    }

    pub fn is_asynchronous_copy(&self) -> bool {
        self.position(Argument::Stream).is_some() && self.arguments.iter().any(|argument| argument.is_copied())
    }

    /// Whether a function that calls it can change what its own caller holds or may touch.
    pub fn bears_on_lifetimes(&self) -> bool {
        self.acquires.is_some() || self.is(Role::Releases) || self.is(Role::ReleasesAll) || self.is_asynchronous_copy()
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
    /// An enumerator such as a copy's direction.
    Constant,
}

pub struct Api {
    families: Vec<Family>,
    words: FxHashMap<&'static str, Word>,
    constants: Vec<(&'static str, ConstantMeaning)>,
    resources: Vec<&'static Resource>,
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

    pub fn constants(&self) -> &[(&'static str, ConstantMeaning)] {
        &self.constants
    }

    pub fn resources(&self) -> &[&'static Resource] {
        &self.resources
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
        let (mut families, mut constants, mut resources) = (Vec::new(), Vec::new(), Vec::new());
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
            words.extend(description.constants.keys().map(|name| (name.as_str(), Word::Constant)));
            constants.extend(description.constants.iter().map(|(name, &meaning)| (name.as_str(), meaning)));
            resources.extend(&description.resources);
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
                may_wait: description.may_wait,
            });
        }
        let openings: FxHashSet<&[u8]> = words.keys().map(|word| &word.as_bytes()[..3]).collect();
        let mut first_bytes = [false; 256];
        openings.iter().for_each(|opening| first_bytes[usize::from(opening[0])] = true);
        let openings = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(openings);
        Self { families, words, constants, resources, openings: openings.expect("a few short patterns"), first_bytes }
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
    for (list, roles) in [(&names.calls, Roles::NONE), (&names.cleanups, Roles::NONE.with(Role::Cleanup))] {
        let roles = if description.needs_context { roles.with(Role::NeedsContext) } else { roles };
        for name in list.split_ascii_whitespace() {
            words.insert(name, Word::Function(Function { name, family, acquires: None, roles, arguments: &[] }));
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
        update(&resource.acquire, &|function| {
            (function.acquires, function.arguments) = (Some(resource), &[Argument::New])
        });
        update(&resource.release, &|function| {
            // Another family's release has its roles from its own table.
            if function.family == family {
                (function.roles, function.arguments) = (function.roles.with(Role::Releases), &[Argument::Released]);
            }
        });
    }
    for (name, list) in &description.arguments {
        let arguments: &[Argument] = list.split_ascii_whitespace().map(Argument::named).collect::<Vec<_>>().leak();
        update(std::slice::from_ref(name), &|function| function.arguments = arguments);
    }
    let mut give = |names: &[String], role: Role| update(names, &|function| function.roles = function.roles.with(role));
    description.roles.iter().for_each(|(&role, names)| give(names, role));
    let registers = |name: &String| description.arguments.get(name).is_some_and(|list| list.starts_with("registered"));
    for resource in description.resources.iter().filter(|resource| resource.acquire.iter().any(registers)) {
        give(&resource.release, Role::Unregisters);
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
    fn each_resource_is_acquired_and_released_through_some_argument() {
        let has_any = |name: &String, roles: [Argument; 2]| {
            get().function(name).is_some_and(|function| roles.iter().any(|&role| function.position(role).is_some()))
        };
        for resource in get().resources() {
            for name in &resource.acquire {
                assert!(has_any(name, [Argument::New, Argument::Registered]), "{name}");
            }
            for name in &resource.release {
                assert!(has_any(name, [Argument::Released, Argument::ReleasedAt]), "{name}");
            }
        }
    }

    #[test]
    fn zero_means_success_in_every_family() {
        for family in get().family_ids().filter(|family| family.status == *family) {
            assert!(family.codes.contains(&(family.success, 0)), "{}", family.name);
        }
    }
}
