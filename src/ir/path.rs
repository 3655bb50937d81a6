//! Access paths: where a place lies, and the values that are computed from places.

use super::ids::{FunctionId, PlaceId};
use super::name::Name;
use super::value::Value;
use crate::vfs::FileId;

/// A root, or a step from another place. `p->a` is the field `a` of `p[0]`, however it is spelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Home {
    /// A local, a parameter or a temporary.
    #[default]
    Function,
    /// A local that outlives the call.
    Static,
    /// The pointer `this`.
    This,
    /// A field of the object that the method runs on.
    OwnField,
    /// With the file that declares it, since two files can each have a `static` of one name.
    Global(FileId),
    /// Its declaration was not found.
    Undeclared,
    /// A local of the function that the lambda is written in.
    Captured,
    Part(PlaceId, Projection),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Projection {
    Field(Name),
    /// What a pointer points to, or an element of an array or container.
    Index(Value),
}

/// Whose variable a place is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Owner {
    /// A local, or a field whose class could not be found.
    #[default]
    Unknown,
    Global,
    /// The class that declares the field.
    Class(Name),
}

/// What its declared type tells of a place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// It stands for another place.
    pub is_reference: bool,
    pub is_number: bool,
    /// A local array or standard container, whose elements end with it.
    pub is_storage: bool,
    /// An object that may take over what it is assigned, as a smart pointer does.
    pub is_owner: bool,
    /// A struct, or an array of them, whose end frees nothing.
    pub is_plain_struct: bool,
    /// Its elements may be arrays, so one subscript reads nothing.
    pub has_array_elements: bool,
    /// A `__managed__` global.
    pub is_managed: bool,
    /// Where a local's block ends. Zero for any other place.
    pub scope_end: u32,
}

/// A value that no place holds. It is worked out when the event that takes it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Computation {
    /// What the place holds, where the analysis of statuses is not to follow it.
    Copy(PlaceId),
    Address(PlaceId),
    Binary(Operator, Value, Value),
    Closure(FunctionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Less,
    Equal,
    /// `&` or `|`, whose result may still be a pointer.
    Mask,
    /// Known by its first character. Its result is a number.
    Other(u8),
}
