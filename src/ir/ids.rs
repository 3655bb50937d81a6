//! The numbers by which the parts of a graph name each other.

use crate::source::Span;
use crate::vfs::FileId;
use crate::vfs::Location;

pub type NodeId = u32;

pub const ENTRY: NodeId = 0;

pub const NOWHERE: NodeId = NodeId::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlaceId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ComputationId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId {
    pub file: FileId,
    /// The offset of its name or, for a lambda or an initializer, of its start.
    pub at: u32,
}

impl From<FunctionId> for Location {
    fn from(FunctionId { file, at }: FunctionId) -> Self {
        Self { file, span: Span::at(at) }
    }
}
