//! How Python reaches CUDA, and what can go wrong with the results that it gets.

use super::ids::NodeId;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// `cuda.bindings`, whose calls return a tuple. It has a copy of the runtime to itself.
    CudaPython,
    /// `torch.cuda.cudart()`
    Torch,
    Ctypes,
    /// The Cython modules of `cuda.bindings`, such as `cyruntime`. They return a plain status from that same copy.
    CudaCython,
    /// A C function that Cython code declares.
    Extern,
}

impl Binding {
    /// Whether its last error is one that other code checks, as PyTorch does after each operation.
    pub fn shares_last_error(self) -> bool {
        !matches!(self, Binding::CudaPython | Binding::CudaCython)
    }

    pub fn name(self) -> &'static str {
        match self {
            Binding::CudaPython | Binding::CudaCython => "cuda.bindings",
            Binding::Extern => "cdef extern",
            Binding::Torch => "torch.cuda.cudart()",
            Binding::Ctypes => "ctypes",
        }
    }
}

/// A test of a call's result that comes out the same whatever the status.
#[derive(Clone, Debug)]
pub struct ConstantTest {
    /// The use of the result.
    pub node: NodeId,
    pub call: NodeId,
    /// The whole comparison.
    pub test: Span,
    pub mistake: Mistake,
    /// The mentions of the tuple that `[0]` would mend: this one, and any that is turned into text. Sorted.
    pub needs_index: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    TupleAsCode,
    TupleAsTruth,
    EnumAsTruth,
}
