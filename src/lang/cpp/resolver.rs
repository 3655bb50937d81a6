//! What lowering asks about names that are declared outside the function. `index` answers.

use std::sync::Arc;

use super::syntax::Type;
use crate::api::{self, FamilyId};
use crate::ir::{Callee, Constant, Function, Name, Wrapper};
use crate::limits::Limit;
use crate::settings::Settings;
use crate::source::Span;
use crate::vfs::FileId;

#[derive(Clone, Default)]
pub enum Meaning {
    /// Another name for an API function; `true` if not under every `#if` arm.
    Alias(&'static api::Function, bool),
    Wrapper(Arc<Wrapper>),
    /// A macro that expands past the limits.
    TooLarge,
    /// `true` if its overloads return the statuses of different families.
    StatusFunction(FamilyId, bool),
    /// A function whose status parameter, at this position, is left out and defaults to a call of the API.
    CallsByDefault(u32, &'static api::Function),
    /// A class, so the call makes an object.
    Class,
    Function,
    #[default]
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Global {
    pub declared: Type,
    /// The file that declares it for all its users.
    pub file: FileId,
    pub is_managed: bool,
}

/// A function or initializer, followed by the lambdas in it.
#[derive(Clone, Default)]
pub struct Translated {
    pub functions: Arc<[Function]>,
    /// The offsets of the sites that were understood.
    pub understood: Arc<[u32]>,
    /// How much of the limit on events it took.
    pub cost: usize,
}

/// Where a unit starts and, for one choice among the `#if`s inside it, which tokens it has.
pub type UnitKey = (u32, Option<u64>);

/// The names in sight from one file. A `scope` is the class or namespace that the code is in.
pub trait Resolver {
    fn file(&self) -> FileId;
    fn settings(&self) -> &Settings;
    /// A unit of this file, which is lowered only if nobody has done that lately.
    fn translated(
        &self,
        key: UnitKey,
        lower: &mut dyn FnMut() -> Result<Translated, Limit>,
    ) -> Result<Translated, Limit>;
    /// Whether the file is this one, or is included by it.
    fn sees(&self, file: FileId) -> bool;
    /// What a name used `at` an offset means, by the definitions in sight. With `search`, by the project's as well.
    fn meaning(&self, callee: &Callee, at: u32, search: bool) -> Meaning;
    /// The same for a macro whose argument at some position is a status code. Its body is read with that in place.
    fn meaning_with_code(&self, callee: &Callee, at: u32, code: (u32, Constant)) -> Meaning;
    /// Whether the name is a macro that only spells a variable or a field.
    fn is_variable_macro(&self, name: Span) -> bool;
    /// The function that is given a status of `family`, or a test of one, in argument `position`.
    fn helper(&self, callee: &Callee, position: u32, family: Option<FamilyId>) -> Option<Arc<Wrapper>>;
    /// The status code that a macro stands for.
    fn constant(&self, name: Span) -> Option<Constant>;
    /// Whether an API name means that API here.
    fn is_api(&self, function: &api::Function) -> bool;
    /// Whether this name is being declared or defined at this place.
    fn is_declaration(&self, name: Span) -> bool;
    fn is_function(&self, callee: &Callee) -> bool;
    fn is_macro(&self, name: &str) -> bool;
    /// Whether a word in a function's head stands for `__global__` or `__device__`.
    fn marks_device(&self, word: Span) -> bool;
    /// Whether the settings or the built-in table say that this name acquires or releases.
    fn is_declared_allocator(&self, callee: &Callee) -> bool;
    /// The names by which the settings may know it, with and without its class or namespace.
    fn names_in_settings(&self, callee: &Callee) -> Vec<Name>;

    fn is_class(&self, name: Name) -> bool;
    /// Whether the project defines a destructor for the class or one of its bases.
    fn has_destructor(&self, class: Name) -> bool;
    /// Whether the end of such an object runs no destructor of the project's.
    fn is_plain_struct(&self, class: Name) -> bool;
    /// Whether `=` on such an object runs code of the project's.
    fn has_own_assignment(&self, class: Name) -> bool;
    /// Empty unless a list in braces surely fills just these.
    fn fields_in_order(&self, class: Name) -> Vec<Name>;
    fn global(&self, name: Name) -> Option<Global>;
    fn field(&self, class: Name, name: Name) -> Option<Type>;
    /// The class, or the base of it, that declares the field.
    fn field_owner(&self, class: Name, name: Name) -> Option<Name>;
    /// A field of `scope`, or else a global.
    fn variable(&self, scope: Name, name: Name) -> Option<Type>;
    fn result_type(&self, callee: &Callee) -> Type;
    /// The [`result`](super::syntax::Definition::result) of each function in sight that the call can mean, with its
    /// `scope` and its `library`.
    fn spelled_results(&self, callee: &Callee) -> Vec<[&str; 3]>;
    fn without_aliases(&self, scope: Name, spelled: Type) -> Type;
}
