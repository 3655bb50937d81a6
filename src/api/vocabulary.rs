//! The words of one family. NPP alone has over 12,000, so they are indexed only once a name starts like one of them.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::tables::{Description, LastError, Names};
use super::{Argument, FamilyId, Function, Role, Roles, Word};

/// No word of the tables is shorter. That leaves out `int` and `bool`, which are some families' status types.
const SHORTEST_WORD: usize = 6;

/// The first letters of a word.
pub type Opening = [u8; 4];

pub fn opening(word: &str) -> Option<&Opening> {
    word.as_bytes().first_chunk().filter(|_| word.len() >= SHORTEST_WORD)
}

pub struct Vocabulary {
    family: FamilyId,
    description: &'static Description,
    names: &'static Names,
    words: OnceLock<FxHashMap<&'static str, Word>>,
}

impl Vocabulary {
    pub fn new(family: FamilyId, description: &'static Description, names: &'static Names) -> Self {
        Self { family, description, names, words: OnceLock::new() }
    }

    pub fn openings(&self) -> impl Iterator<Item = &'static Opening> + use<> {
        let derived = self.names.openings.iter().filter_map(|opening| opening.as_bytes().first_chunk());
        derived.chain(described_words(self.description, self.family).filter_map(|(word, _)| opening(word)))
    }

    pub fn words(&self) -> &FxHashMap<&'static str, Word> {
        self.words.get_or_init(|| {
            let (mut words, status) = (FxHashMap::default(), self.family.status);
            add_functions(&mut words, self.family, self.description, self.names);
            words.extend(self.family.codes.iter().map(|&(name, number)| (name, Word::Code(status, number))));
            words.extend(described_words(self.description, status));
            words
        })
    }
}

/// The words that the family's own file brings.
fn described_words(description: &'static Description, status: FamilyId) -> impl Iterator<Item = (&'static str, Word)> {
    let types = description.status_types.iter().map(move |name| (name, Word::StatusType(status)));
    let decoders = description.decoders.iter().map(move |name| (name, Word::Decoder(status)));
    let launch_macros = description.launch_macros.iter().map(|name| (name, Word::LaunchMacro));
    let constants = description.constants.keys().map(|name| (name, Word::Constant));
    let all = types.chain(decoders).chain(launch_macros).chain(constants);
    all.map(|(name, word)| (name.as_str(), word)).filter(|(name, _)| opening(name).is_some())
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
            let function = Function { name, family, acquires: None, roles, arguments: &[], argument_words: "" };
            words.insert(name, Word::Function(function));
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
    for (name, list) in &description.argument_words {
        update(std::slice::from_ref(name), &|function| function.argument_words = list);
    }
    let mut give = |names: &[String], role: Role| update(names, &|function| function.roles = function.roles.with(role));
    description.roles.iter().for_each(|(&role, names)| give(names, role));
    let registers = |name: &String| description.arguments.get(name).is_some_and(|list| list.contains("registered"));
    for resource in description.resources.iter().filter(|resource| resource.acquire.iter().any(registers)) {
        give(&resource.release, Role::Unregisters);
    }
    if let Some(LastError { get, peek, .. }) = &description.last_error {
        give(&[get.clone(), peek.clone()], Role::ReadsLastError);
        give(std::slice::from_ref(get), Role::ClearsLastError);
    }
}
