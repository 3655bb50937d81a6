//! What each name of CUDA and its libraries means. Nothing is matched by prefix.

pub mod libraries;
mod roles;
mod tables;
mod vocabulary;
pub mod words;

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use roles::{Argument, ConstantMeaning, Memory, Resource, Role, Roles};
use tables::Description;
pub use tables::{LastError, Methods, StatusKind, Warn};
use vocabulary::{Opening, Vocabulary};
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
    pub status_kind: StatusKind,
    pub success: &'static str,
    /// The family that this one stands in for on another platform, or else itself.
    original: FamilyId,
    pub codes: Vec<(&'static str, i64)>,
    /// Headers in which the same function names return no status.
    pub unless_included: &'static [String],
    pub last_error: Option<&'static LastError>,
    pub warn: Option<&'static Warn>,
    /// Any of its calls may block the host until the GPU is done.
    pub may_wait: bool,
    /// Its calls queue work, on a stream that is their last argument and can be left out.
    pub takes_stream_last: bool,
    /// Many of its devices map their memory into the host's address space.
    pub host_may_reach_device_memory: bool,
}

impl Family {
    /// Whether it is a fault to take a status of this family for one of `other`.
    pub fn clashes_with(&self, other: &Family) -> bool {
        // A portability header maps a library's names onto those of its port.
        self.original != other.original && [self, other].iter().all(|family| family.status_kind == StatusKind::Enum)
    }

    /// Whether a macro that knows nothing of the family can test its status against zero, and print it.
    pub fn has_numeric_status(&self) -> bool {
        matches!(self.status_kind, StatusKind::Enum | StatusKind::Integer)
    }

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

    /// What the count of devices fails with where there is none.
    pub fn no_device_code(&self) -> Option<i64> {
        self.code_ending(&["ErrorNoDevice"])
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
    /// For each argument, the words that suit its name, with `|` between them.
    pub argument_words: &'static str,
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

    /// Whether it acts on the device or context that is current.
    pub fn needs_device(&self) -> bool {
        self.is(Role::NeedsDevice) || self.is(Role::Launches) || self.is_for_one_device()
    }

    /// Whether what it makes or sets serves the current device alone.
    pub fn is_for_one_device(&self) -> bool {
        self.is(Role::SetsForDevice) || self.acquires.is_some_and(|resource| resource.per_device)
    }

    /// Whether it is a release that fails on a null handle.
    pub fn refuses_null(&self) -> bool {
        get().resources().iter().any(|it| it.refuses_null && it.is_released_by(self.name))
    }

    /// Whether it copies, fills, frees or launches on the stream that it is given.
    pub fn queues_work(&self) -> bool {
        use Role::*;
        let only_orders = [Synchronizes, Polls, RecordsEvent, OrdersStreams, BeginsCapture, EndsCapture];
        self.position(Argument::Stream).is_some()
            && self.acquires.is_none()
            && !only_orders.into_iter().any(|role| self.is(role))
    }

    /// Whether it is a library's call that computes with the handle in its first argument.
    pub fn computes(&self) -> bool {
        self.family.may_wait && !self.is(Role::Cleanup) && !Hints::of(self.name).has(Hint::Bookkeeping)
    }

    /// The argument through which it writes a resource or the current device.
    pub fn written_handle(&self) -> Option<usize> {
        self.position(Argument::New).or(self.is(Role::GetsDevice).then_some(0))
    }

    /// The argument that is a resource to release or a device to switch to.
    pub fn read_handle(&self) -> Option<usize> {
        self.position(Argument::Released).or(self.is(Role::SetsDevice).then_some(0))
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

/// Each function that takes a callback has one of these in its name.
pub const CALLBACK_TAKERS: [&str; 3] = ["LaunchHostFunc", "StreamAddCallback", "UserObjectCreate"];

pub struct Api {
    families: Vec<Family>,
    vocabularies: Vec<Vocabulary>,
    /// The families that have a word with this opening.
    by_opening: FxHashMap<Opening, SmallVec<[FamilyId; 4]>>,
    methods: Vec<(FamilyId, &'static Methods)>,
    /// The status types that are known only with their namespace, and that namespace.
    scoped_types: Vec<(&'static str, &'static str, FamilyId)>,
    /// Those types, and the classes and distinctive names of `methods`.
    cpp_names: AhoCorasick,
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
        let opening = vocabulary::opening(name).filter(|opening| self.first_bytes[usize::from(opening[0])])?;
        let mut families = self.by_opening.get(opening)?.iter();
        families.find_map(|family| self.vocabularies[usize::from(family.0)].words().get(name))
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        match self.word(name) {
            Some(Word::Function(function)) => Some(function),
            _ => None,
        }
    }

    pub fn function_names(&self) -> impl Iterator<Item = &'static str> {
        let words = self.vocabularies.iter().flat_map(Vocabulary::words);
        words.filter_map(|(_, word)| if let Word::Function(function) = word { Some(function.name) } else { None })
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

    /// The name and family of the status type in a namespace such as `cutlass`.
    pub fn status_type_in(&self, namespace: &str) -> Option<(&'static str, FamilyId)> {
        self.scoped_types.iter().find(|&&(known, ..)| known == namespace).map(|&(_, name, family)| (name, family))
    }

    /// The entries that list a method of this name.
    pub fn methods_named(&self, name: &str) -> impl Iterator<Item = (FamilyId, &'static Methods)> {
        self.methods.iter().copied().filter(move |(_, methods)| methods.names.iter().any(|known| known == name))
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
        let has_word = self.openings.find_iter(bytes).map(|found| found.start()).any(|start| {
            let starts_word = start == 0 || !in_word(&bytes[start - 1]);
            let word = || &text[start..][..bytes[start..].iter().take_while(|byte| in_word(byte)).count()];
            (starts_word && self.word(word()).is_some()) || bytes[..start].ends_with(b"PFN_")
        });
        has_word || self.cpp_names.is_match(bytes)
    }

    fn load() -> Self {
        let (mut families, mut vocabularies, mut constants, mut resources) =
            <(Vec<_>, Vec<_>, Vec<_>, Vec<_>)>::default();
        let (mut methods, mut scoped_types, mut cpp_names) = <(Vec<_>, Vec<_>, Vec<&String>)>::default();
        let mut by_opening: FxHashMap<Opening, SmallVec<_>> = FxHashMap::default();
        for (id, (name, description, names)) in (0..).map(FamilyId).zip(tables::EMBEDDED) {
            let description = parse(name, description);
            families.push(family(id, name, description, names.codes));
            let vocabulary = Vocabulary::new(id, description, names);
            for opening in vocabulary.openings() {
                let known = by_opening.entry(*opening).or_default();
                known.extend((known.last() != Some(&id)).then_some(id));
            }
            vocabularies.push(vocabulary);
            constants.extend(description.constants.iter().map(|(name, &meaning)| (name.as_str(), meaning)));
            resources.extend(&description.resources);
            for entry in &description.methods {
                methods.push((id, entry));
                cpp_names.extend(entry.classes.iter().chain(&entry.distinctive));
            }
            for spelled in &description.status_types {
                if let Some((namespace, name)) = spelled.split_once("::") {
                    scoped_types.push((namespace, name, id));
                    cpp_names.push(spelled);
                }
            }
        }
        // Three letters keep the patterns few enough for the vectorised search.
        let starts: FxHashSet<&[u8]> = by_opening.keys().map(|opening| &opening[..3]).collect();
        let mut first_bytes = [false; 256];
        starts.iter().for_each(|start| first_bytes[usize::from(start[0])] = true);
        cpp_names.extend(libraries::get().signs());
        let (openings, cpp_names) = (searcher(starts), searcher(cpp_names));
        Self {
            families,
            vocabularies,
            by_opening,
            methods,
            scoped_types,
            cpp_names,
            constants,
            resources,
            openings,
            first_bytes,
        }
    }
}

fn searcher(patterns: impl IntoIterator<Item: AsRef<[u8]>>) -> AhoCorasick {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(patterns).expect("a few short patterns")
}

fn family(id: FamilyId, name: &'static str, description: &'static Description, codes: &'static str) -> Family {
    let named = |wanted: &Option<String>| {
        let found = tables::EMBEDDED.iter().position(|(name, ..)| Some(*name) == wanted.as_deref());
        found.map_or(id, |index| FamilyId(index as u8))
    };
    let code = |entry: &'static str| {
        let (name, number) = entry.split_once('=')?;
        Some((name, number.parse().ok()?))
    };
    Family {
        name,
        title: &description.title,
        status: named(&description.status_of),
        status_types: &description.status_types,
        status_kind: description.status_kind,
        success: &description.success,
        original: named(&description.port_of),
        codes: codes.split_ascii_whitespace().filter_map(code).collect(),
        unless_included: &description.unless_included,
        last_error: description.last_error.as_ref(),
        warn: description.warn.as_ref(),
        may_wait: description.may_wait,
        takes_stream_last: description.takes_stream_last,
        host_may_reach_device_memory: description.host_may_reach_device_memory,
    }
}

fn parse(family: &str, text: &str) -> &'static Description {
    let table =
        toml::from_str(text).unwrap_or_else(|error| panic!("the embedded table of {family} is broken: {error}"));
    Box::leak(Box::new(table))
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
        for (name, word) in get().vocabularies.iter().flat_map(Vocabulary::words) {
            assert!(get().word(name).is_some_and(|found| std::ptr::eq(found, word)), "{name}");
        }
    }

    #[test]
    fn each_resource_is_acquired_and_released_through_some_argument() {
        let has_any = |name: &String, roles: &[Argument]| {
            get().function(name).is_some_and(|function| roles.iter().any(|&role| function.position(role).is_some()))
        };
        for resource in get().resources() {
            for name in &resource.acquire {
                assert!(has_any(name, &[Argument::New, Argument::NewPitched, Argument::Registered]), "{name}");
            }
            for name in &resource.release {
                let returns_no_status = include_str!("../../rules/allocators.toml").contains(name.as_str());
                assert!(returns_no_status || has_any(name, &[Argument::Released, Argument::ReleasedAt]), "{name}");
            }
        }
    }

    #[test]
    fn zero_means_success_in_every_family_with_codes() {
        for family in get().family_ids().filter(|family| !family.codes.is_empty()) {
            assert!(family.codes.contains(&(family.success, 0)), "{}", family.name);
        }
    }
}
