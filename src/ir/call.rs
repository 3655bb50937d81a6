//! Calls and launches.

use smallvec::SmallVec;

use super::ids::{FunctionId, PlaceId};
use super::name::{Name, name_key};
use super::value::{Constant, Value};
use crate::api::libraries::{self, Does};
use crate::api::{self, Argument, ConstantMeaning, FamilyId, Role};
use crate::source::Span;
use crate::vfs::{FileId, Location};

/// Where to look for the function that a name means. Locals and the receiver's class are already resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lookup {
    /// A plain name, written in this class or namespace.
    InScope(Name),
    /// After this class or namespace. With none, a function outside any class, and never a macro.
    Qualified(Name),
    /// On an object of this class, which may be unknown.
    Member(Name),
    /// This very function: a lambda, or one that Python's scopes lead to.
    Lambda(FunctionId),
    /// Through a variable.
    Pointer,
}

/// A function of the project, as a call names it. `index` finds its definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    /// The file whose includes say what is in sight.
    pub file: FileId,
    pub name: Name,
    pub lookup: Lookup,
    /// `None` for a name on its own.
    pub arguments: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Api(&'static api::Function),
    Project(Callee),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallContext {
    #[default]
    Statement,
    /// Its result is assigned or compared, so it is meant to return.
    Operand,
    /// It builds part of a message or an exception.
    Message,
    /// A destructor or clean-up function that runs as its variable's scope ends.
    ScopeExit,
}

/// The `#if` conditions, beyond those of a plain release build, without which some code is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BuildFlags(u32);

impl BuildFlags {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);

    /// Two conditions may share a bit, which at worst lets a check count.
    pub fn of(condition: &str) -> Self {
        Self(1 << (name_key(condition.as_bytes()) % u64::from(u32::BITS)))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub target: Target,
    /// The name as written at the node's place: for spliced code, the macro's.
    pub name: Span,
    pub arguments: SmallVec<[Value; 4]>,
    /// The object of a method, a constructor or a destructor, or the variable that is called.
    pub object: Option<PlaceId>,
    /// Where the result goes if the analysis of statuses does not follow it.
    pub yields: Option<PlaceId>,
    /// Empty where nothing follows the result. A language with tuples gives each part a place, the status first.
    pub results: SmallVec<[PlaceId; 1]>,
    /// Set if the first result is a status.
    pub family: Option<FamilyId>,
    /// The functions that it is given, or that its pointer may hold.
    pub may_run: Vec<Callee>,
    pub context: CallContext,
    pub needs: BuildFlags,
    /// A `try` of this function encloses it.
    pub is_caught: bool,
    /// Under another `#if` arm the same words call something else.
    pub varies: bool,
    /// A macro puts it together, as in `TRY(cudaFree, p)`, so the node's span is no expression.
    pub is_assembled: bool,
    /// It goes through a pointer or an object, or its name is not written out.
    pub is_indirect: bool,
    /// An argument such as `rest...` stands for any number of them.
    pub has_pack: bool,
}

impl Call {
    pub fn api(&self) -> Option<&'static api::Function> {
        if let Target::Api(function) = self.target { Some(function) } else { None }
    }

    pub fn callee(&self) -> Option<Callee> {
        if let Target::Project(callee) = self.target { Some(callee) } else { None }
    }

    /// What the table of libraries says of it.
    pub fn in_library(&self) -> Option<Does> {
        let callee = self.callee()?;
        let namespace = if let Lookup::Qualified(namespace) = callee.lookup { namespace } else { Name::NONE };
        libraries::get().call(namespace.text(), callee.name.text())
    }

    pub fn is(&self, role: Role) -> bool {
        self.api().is_some_and(|function| function.is(role))
    }

    /// The place of the status that it returns, and the family.
    pub fn status(&self) -> Option<(PlaceId, FamilyId)> {
        Some((*self.results.first()?, self.family?))
    }

    /// What an API call is given in this role.
    pub fn argument(&self, role: Argument) -> Option<Value> {
        self.arguments.get(self.api()?.position(role)?).copied()
    }

    /// For each argument, whether it is written as `&variable`.
    pub fn takes_addresses(&self) -> impl Iterator<Item = bool> {
        self.arguments.iter().map(|value| matches!(value, Value::AddressOf(_)))
    }

    /// What the enumerator in this role means.
    pub fn constant(&self, role: Argument) -> Option<ConstantMeaning> {
        let Value::Constant(Constant::Symbol(key)) = self.argument(role)? else { return None };
        api::get().constants().iter().find(|(name, _)| name_key(name.as_bytes()) == key).map(|&(_, meaning)| meaning)
    }

    /// Whether the host blocks here until earlier work on the GPU is done.
    pub fn waits(&self) -> bool {
        self.is(Role::Synchronizes)
            && self.constant(Argument::Direction) != Some(ConstantMeaning::DeviceToDevice)
            && !matches!(self.argument(Argument::Released), Some(Value::Constant(Constant::ZERO)))
    }

    /// A poll that succeeds has seen the work finish.
    pub fn may_wait(&self) -> bool {
        self.waits() || self.is(Role::Polls) || self.api().is_some_and(|function| function.family.may_wait)
    }

    /// The place that receives the resource or the current device.
    pub fn written_handle(&self) -> Option<PlaceId> {
        if let Value::AddressOf(place) = *self.arguments.get(self.api()?.written_handle()?)? {
            Some(place)
        } else {
            None
        }
    }

    /// The place with the resource that it releases, or the device that it sets.
    pub fn read_handle(&self) -> Option<PlaceId> {
        self.arguments.get(self.api()?.read_handle()?)?.place()
    }

    pub fn handle(&self) -> Option<PlaceId> {
        self.written_handle().or_else(|| self.read_handle())
    }
}

#[derive(Clone, Debug)]
pub struct Launch {
    /// Where it is written, which may be a macro's body.
    pub written: Location,
    /// None where a macro or a pointer hides it.
    pub kernel: Name,
    pub arguments: SmallVec<[Value; 4]>,
    /// The grid, the block, the bytes of shared memory and the stream. Those that are left out are zero.
    pub configuration: [Value; 4],
    pub needs: BuildFlags,
}

impl Launch {
    pub fn stream(&self) -> Value {
        self.configuration[3]
    }
}
