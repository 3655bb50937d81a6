//! The calls that make and free a resource.

use std::sync::LazyLock;

use crate::api::{self, Argument, ConstantMeaning, Memory, Resource, Role};
use crate::ir::HostHeap;
use crate::vfs::Location;

#[derive(Clone, Copy, Debug)]
pub struct Allocator {
    pub name: &'static str,
    pub resource: &'static Resource,
    /// `None` for the host's heap, and for what the settings declare.
    pub api: Option<&'static api::Function>,
    /// The call of it, which may be inside a wrapper.
    pub at: Location,
    /// A wrapper also keeps what it gives out, as a pool does.
    pub is_also_kept: bool,
    /// A wrapper gives other kinds of thing too.
    pub varies: bool,
    /// What the call's flags say, if they are one known enumerator.
    pub flags: Option<ConstantMeaning>,
}

impl Allocator {
    pub fn new(name: &'static str, resource: &'static Resource, at: Location) -> Self {
        Self { name, resource, api: None, at, is_also_kept: false, varies: false, flags: None }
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

    /// Whether it makes a stream that waits for the default one, as that does for it.
    pub fn is_blocking_stream(self) -> bool {
        self.api.is_some_and(|it| it.is(Role::MakesBlockingStream)) || self.flags == Some(ConstantMeaning::Blocking)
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
            || self.resource.is_released_by(release.name)
    }

    /// For a value that comes from one of the two.
    pub fn or(self, other: Self) -> Self {
        let chosen = if self.is_heap() { other } else { self };
        Self {
            is_also_kept: self.is_also_kept || other.is_also_kept,
            varies: self.varies || other.varies || self.resource.what != other.resource.what,
            flags: self.flags.filter(|_| self.flags == other.flags),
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
    pub fn of_heap(heap: HostHeap, at: Location) -> Self {
        Self::new(if heap == HostHeap::New { "delete" } else { "free" }, at)
    }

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

    pub fn refuses_null(self) -> bool {
        self.api.is_some_and(|it| it.refuses_null())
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
