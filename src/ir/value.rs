//! What an operand can be.

use super::ids::ComputationId;
use super::ids::PlaceId;
use crate::api::FamilyId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Number(i64),
    Code(FamilyId, i64),
    /// An enumerator or macro, known only by its spelling.
    Symbol(u64),
}

impl Constant {
    pub const ZERO: Self = Constant::Number(0);

    pub fn number(self) -> Option<i64> {
        match self {
            Constant::Number(number) | Constant::Code(_, number) => Some(number),
            Constant::Symbol(_) => None,
        }
    }

    pub fn is_not_ready(self) -> bool {
        matches!(self, Constant::Code(family, number) if family.not_ready_code() == Some(number))
    }

    pub fn is_unloading(self) -> bool {
        matches!(self, Constant::Code(family, number) if family.unloading_code() == Some(number))
    }

    /// `None` for a symbol and a number, which may or may not be equal.
    pub fn equals(self, other: Self) -> Option<bool> {
        match (self.number(), other.number()) {
            (Some(ours), Some(theirs)) => Some(ours == theirs),
            (None, None) => Some(self == other),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Unknown,
    Constant(Constant),
    Place(PlaceId),
    /// Only as a call's argument. An address that is kept is computed, and makes its place aliased.
    AddressOf(PlaceId),
    /// The analysis of statuses sees this as unknown.
    Computed(ComputationId),
}

impl Value {
    pub const ZERO: Self = Value::Constant(Constant::ZERO);

    pub fn place(self) -> Option<PlaceId> {
        if let Value::Place(place) = self { Some(place) } else { None }
    }

    pub fn named_place(self) -> Option<PlaceId> {
        if let Value::AddressOf(place) = self { Some(place) } else { self.place() }
    }
}
