//! What the rules about lifetimes need to know of a place. It is filled in at [`Detail::Memory`](super::Detail).

use smallvec::SmallVec;

use super::name::Name;
use super::place::PlaceId;

/// Whose variable a place is, or is an element of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Owner {
    #[default]
    Function,
    Global,
    /// The class that declares the field.
    Class(Name),
    /// A field of a class that could not be found.
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub owner: Owner,
    /// For `a[i]`, `*a` or `a->b`, the place of `a`.
    pub base: Option<PlaceId>,
    /// The variables in its spelling, such as an index.
    pub spelled_with: SmallVec<[PlaceId; 2]>,
    /// How many subscripts or stars apply to its name.
    pub subscripts: u8,
    /// `*a` or `a[0]`.
    pub is_first_element: bool,
    /// `a.b`, which lies inside its base.
    pub is_inline: bool,
    /// Two mentions may mean different things, as with `a[i++]`, `next()->p` or a macro's own spelling.
    pub is_vague: bool,
    /// A reference, a kept address or a lambda may take its value over, or it is static.
    pub is_shared: bool,
    /// A lambda names it. That makes it shared unless the lambda evidently only uses it.
    pub is_captured: bool,
    /// A parameter through which the function writes its caller's variable.
    pub is_reference: bool,
    pub is_number: bool,
    /// A local array or standard container, whose elements end with it.
    pub is_storage: bool,
    /// An object of a class, which may take over what it is assigned.
    pub is_instance: bool,
    /// Its elements may be arrays, so one subscript reads nothing.
    pub has_array_elements: bool,
    /// Where a local is declared without a value.
    pub declared_bare_at: Option<u32>,
    /// Where a local's block ends. Zero for any other place.
    pub scope_end: u32,
}
