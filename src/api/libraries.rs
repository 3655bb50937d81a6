//! What well-known C++ libraries do with streams and devices, from `rules/libraries.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Library {
    headers: Vec<String>,
    signs: Vec<String>,
    streams: Vec<String>,
    tensors: Vec<String>,
    guards: Vec<String>,
    binders: Vec<String>,
    namespace: Option<String>,
    default_policies: Vec<String>,
    family: Option<String>,
    runs: Vec<String>,
    calls: BTreeMap<String, Does>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Does {
    /// It returns the stream that the framework's user has chosen for the moment.
    CurrentStream,
    GivesStream,
    /// It queues a copy, given its destination, source, count and stream.
    Copies,
    /// It returns the pointer that it is given.
    Forwards,
    /// It divides, and rounds up.
    RoundsUp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Stream,
    Tensor,
    /// It selects a device for as long as it lives.
    Guard,
}

pub struct Libraries {
    all: Vec<&'static Library>,
    classes: FxHashMap<&'static str, Class>,
    /// By name, with the namespace that must be written before it.
    calls: FxHashMap<&'static str, (Option<&'static str>, Does)>,
}

pub fn get() -> &'static Libraries {
    static TABLE: LazyLock<BTreeMap<String, Library>> = LazyLock::new(|| {
        toml::from_str(include_str!("../../rules/libraries.toml")).expect("the embedded table of libraries is valid")
    });
    static LIBRARIES: LazyLock<Libraries> = LazyLock::new(|| {
        let (mut classes, mut calls) = (FxHashMap::default(), FxHashMap::default());
        for library in TABLE.values() {
            let lists =
                [(&library.streams, Class::Stream), (&library.tensors, Class::Tensor), (&library.guards, Class::Guard)];
            for (names, class) in lists {
                classes.extend(names.iter().map(|name| (name.as_str(), class)));
            }
            for (spelled, &does) in &library.calls {
                let (namespace, name) =
                    spelled.split_once("::").map_or((None, spelled.as_str()), |it| (Some(it.0), it.1));
                calls.insert(name, (namespace, does));
            }
        }
        Libraries { all: TABLE.values().collect(), classes, calls }
    });
    &LIBRARIES
}

impl Libraries {
    pub fn class(&self, name: &str) -> Option<Class> {
        self.classes.get(name).copied()
    }

    pub fn call(&self, written_namespace: &str, name: &str) -> Option<Does> {
        let &(namespace, does) = self.calls.get(name)?;
        namespace.is_none_or(|namespace| namespace == written_namespace).then_some(does)
    }

    /// Text that makes a file worth linting, though it shows no name of CUDA's.
    pub(super) fn signs(&self) -> impl Iterator<Item = &'static String> {
        self.all.iter().flat_map(|library| &library.signs)
    }

    /// Whether the header is a framework's, whose extensions must work on its current stream.
    pub fn is_of_framework(&self, header: &str) -> bool {
        self.all.iter().flat_map(|library| &library.headers).any(|start| header.starts_with(start))
    }

    pub fn current_stream_getters(&self) -> impl Iterator<Item = &'static str> {
        self.calls.iter().filter(|(_, (_, does))| *does == Does::CurrentStream).map(|(&name, _)| name)
    }

    /// Whether the macro binds functions to Python.
    pub fn is_binder(&self, name: &str) -> bool {
        self.all.iter().flat_map(|library| &library.binders).any(|binder| binder == name)
    }

    /// The execution policies with which the algorithms of `namespace` run on the default stream.
    pub fn default_policies(&self, namespace: &str) -> &[String] {
        let library = self.all.iter().find(|library| library.namespace.as_deref() == Some(namespace));
        library.map_or(&[], |library| &library.default_policies)
    }

    /// Whether a method that returns the status of `family` launches a kernel, on a stream that can be left out.
    pub fn runs(&self, family: &str, method: &str) -> bool {
        let mut libraries = self.all.iter().filter(|library| library.family.as_deref() == Some(family));
        libraries.any(|library| library.runs.iter().any(|name| name == method))
    }
}
