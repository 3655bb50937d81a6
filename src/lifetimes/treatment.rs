//! What an event, or a whole function, does with one pointer or handle.

use std::sync::LazyLock;

use crate::api::{self, Argument, Memory, Resource, Role};
use crate::ir::{HostHeap, Name};
use crate::vfs::Location;

#[derive(Clone, Copy, Debug)]
pub struct Allocator {
    pub name: &'static str,
    pub resource: &'static Resource,
    /// `None` for the host's heap, and for what the settings declare.
    pub api: Option<&'static api::Function>,
    /// The call of it, which may be inside a wrapper.
    pub at: Location,
    /// A wrapper can succeed without acquiring.
    pub is_conditional: bool,
    /// A wrapper also keeps what it gives out, as a pool does.
    pub is_also_kept: bool,
    /// A wrapper gives other kinds of thing too.
    pub varies: bool,
}

impl Allocator {
    pub fn new(name: &'static str, resource: &'static Resource, at: Location) -> Self {
        Self { name, resource, api: None, at, is_conditional: false, is_also_kept: false, varies: false }
    }

    pub fn of_heap(heap: HostHeap, at: Location) -> Self {
        fn released_by(release: &str) -> Resource {
            let (what, memory) = ("heap memory".into(), Some(Memory::Pageable));
            Resource { what, memory, release: vec![release.into()], survives_reset: true, ..Resource::default() }
        }
        static HEAPS: LazyLock<[Resource; 2]> = LazyLock::new(|| [released_by("free"), released_by("delete")]);
        match heap {
            HostHeap::Malloc => Self::new("malloc", &HEAPS[0], at),
            HostHeap::New => Self::new("new", &HEAPS[1], at),
        }
    }

    pub fn is_heap(self) -> bool {
        self.resource.memory == Some(Memory::Pageable)
    }

    /// For messages.
    pub fn what(self) -> &'static str {
        if self.varies { "a CUDA resource" } else { &self.resource.what }
    }

    /// It pins memory that something else allocated.
    pub fn is_registration(self) -> bool {
        self.api.is_some_and(|function| function.position(Argument::Registered).is_some())
    }

    pub fn memory(self) -> Option<Memory> {
        self.resource.memory.filter(|_| !self.varies)
    }

    /// Mixing `malloc` with `delete` is left to tools for plain C++.
    pub fn fits(self, release: Deallocator) -> bool {
        self.varies
            || release.varies
            || self.is_registration() != release.unregisters()
            || (self.is_heap() && release.is_heap())
            || release.declared_for.is_some_and(|resource| resource.what == self.resource.what)
            || self.resource.release.iter().any(|name| name == release.name)
    }

    /// For a value that comes from one of the two.
    pub fn or(self, other: Self) -> Self {
        let chosen = if self.is_heap() { other } else { self };
        Self {
            is_conditional: self.is_conditional || other.is_conditional,
            is_also_kept: self.is_also_kept || other.is_also_kept,
            varies: self.varies || other.varies || self.resource.what != other.resource.what,
            ..chosen
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Deallocator {
    pub name: &'static str,
    pub api: Option<&'static api::Function>,
    /// What the settings say that it releases.
    pub declared_for: Option<&'static Resource>,
    pub at: Location,
    /// A wrapper chooses among several.
    pub varies: bool,
}

impl Deallocator {
    pub fn new(name: &'static str, at: Location) -> Self {
        Self { name, api: None, declared_for: None, at, varies: false }
    }

    pub fn is_heap(self) -> bool {
        self.api.is_none() && self.declared_for.is_none()
    }

    /// It drops one reference, so two releases of one value can be right.
    pub fn is_counted(self) -> bool {
        api::get().resources().iter().any(|it| it.counted && it.release.iter().any(|name| name == self.name))
    }

    /// It leaves the memory itself valid.
    pub fn unregisters(self) -> bool {
        self.api.is_some_and(|function| function.is(Role::Unregisters))
    }

    pub fn or(self, other: Self) -> Self {
        let chosen = if self.is_heap() || self.unregisters() { other } else { self };
        Self { varies: self.varies || other.varies || self.name != other.name, ..chosen }
    }
}

/// An asynchronous copy that is still unfinished when the call returns.
#[derive(Clone, Copy, Debug)]
pub struct Pending {
    pub at: Location,
    pub is_destination: bool,
    /// Its direction says that this side is on the host.
    pub is_named_host: bool,
}

/// The `may_` fields only withhold findings. The others are certain, unless they say otherwise.
#[derive(Clone, Copy, Debug, Default)]
pub struct Treatment {
    pub may_keep: bool,
    /// Some release of it was seen.
    pub may_release: bool,
    /// The variable that holds it may get another value.
    pub may_replace: bool,
    pub release: Option<Deallocator>,
    /// The variable gets a new resource, or its memory is registered.
    pub acquisition: Option<Allocator>,
    /// Where it reaches a CUDA call, a launch or a dereference.
    pub used_at: Option<Location>,
    /// Where the host reads or writes what it points to.
    pub accessed_at: Option<Location>,
    pub pending: Option<Pending>,
}

impl Treatment {
    /// For code that was not read.
    pub fn unknown() -> Self {
        Self { may_keep: true, may_replace: true, ..Self::default() }
    }

    pub fn releasing(release: Deallocator) -> Self {
        Self { may_release: true, release: Some(release), ..Self::default() }
    }

    pub fn only_borrows(&self) -> bool {
        !self.may_keep && !self.may_release
    }

    /// For two things that both run.
    pub fn and_also(self, other: Self) -> Self {
        Self {
            may_keep: self.may_keep || other.may_keep,
            may_release: self.may_release || other.may_release,
            may_replace: self.may_replace || other.may_replace,
            release: self.release.or(other.release),
            acquisition: self.acquisition.or(other.acquisition),
            used_at: self.used_at.or(other.used_at),
            accessed_at: self.accessed_at.or(other.accessed_at),
            pending: self.pending.or(other.pending),
        }
    }

    /// For two definitions of which one runs.
    pub fn or_else(self, other: Self) -> Self {
        let acquisition = match (self.acquisition, other.acquisition) {
            (Some(one), Some(other)) => Some(one.or(other)),
            (one, other) => one.or(other).map(|only| Allocator { is_conditional: true, varies: true, ..only }),
        };
        Self {
            release: self.release.zip(other.release).map(|(one, other)| one.or(other)),
            acquisition,
            used_at: other.used_at.and(self.used_at),
            accessed_at: other.accessed_at.and(self.accessed_at),
            pending: other.pending.and(self.pending),
            ..self.and_also(other)
        }
    }
}

/// Where a function finds a value of its caller's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Parameter(u32),
    /// What a parameter points to.
    Pointee(u32),
    /// A field of the object that a method runs on.
    Field(Name),
}

/// Where the value that a function returns comes from.
#[derive(Clone, Copy, Debug, Default)]
pub enum Origin {
    #[default]
    Unknown,
    Acquired(Allocator),
    /// A getter gives this field of this class.
    Field(Name, Name),
}
