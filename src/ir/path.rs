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
    /// A local that is declared without a value.
    pub is_bare: bool,
    /// A `thread_local`.
    pub is_per_thread: bool,
    pub sort: Sort,
    /// The class that it is, or holds. None where that is unknown or built in.
    pub class: Name,
    /// How many pointers, arrays and containers lie around that.
    pub layers: u8,
    /// The size of the number inside those layers. Zero for any other type.
    pub bytes: u8,
    /// Where a local's block ends. Zero for any other place.
    pub scope_end: u32,
}

impl Shape {
    /// The size of each element, for a pointer, array or container of numbers.
    pub fn element_bytes(self) -> Option<u8> {
        (self.layers == 1 && self.bytes > 0).then_some(self.bytes)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sort {
    #[default]
    Other,
    Stream,
    /// Any other handle of CUDA or its libraries.
    Handle,
    /// A plain pointer, with one star.
    Pointer,
    /// A framework's tensor.
    Tensor,
}

/// A `sizeof`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// Tells apart the sizes that are unknown.
    pub spelling: u32,
    /// Zero where it is unknown.
    pub bytes: u8,
    pub is_of_pointer: bool,
}

/// A value that no place holds. It is worked out when the event that takes it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Computation {
    /// What the place holds, where the analysis of statuses is not to follow it.
    Copy(PlaceId),
    Address(PlaceId),
    Binary(Operator, Value, Value),
    Closure(FunctionId),
    Size(Size),
    /// The length of a container whose elements are larger than a byte.
    Count,
    /// A floating-point literal other than zero.
    Real,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Less,
    Equal,
    /// `&` or `|`, whose result may still be a pointer.
    Mask,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    Min,
    Max,
    /// A `dim3`: its `x`, and then its `y` and `z` as another such pair.
    Dimensions,
    /// Known by its first character. Its result is a number.
    Other(u8),
}

impl Operator {
    /// `None` unless both sides are counts, for which C++ gives one result whatever their types.
    pub fn on_counts(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Operator::Add => left.checked_add(right),
            Operator::Subtract => left.checked_sub(right),
            _ if left < 0 || right < 0 => None,
            Operator::Multiply => left.checked_mul(right),
            Operator::Divide => left.checked_div(right),
            Operator::Remainder => left.checked_rem(right),
            Operator::ShiftLeft => left.checked_mul(2_i64.checked_pow(right.try_into().ok()?)?),
            Operator::Min => Some(left.min(right)),
            Operator::Max => Some(left.max(right)),
            _ => None,
        }
    }
}
