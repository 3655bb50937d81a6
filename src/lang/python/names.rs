//! Decides how far to follow a name, so that a file's ordinary calls do not pull its whole project into memory.

use std::cell::Cell;
use std::sync::Arc;

use super::meaning::Meaning;
use super::resolve::{Imports, Need, Resolver};
use super::syntax::{ExpressionId, Module};
use crate::api;
use crate::cache::Memo;
use crate::ir::{FunctionId, Wrapper};

pub struct Names<'a> {
    /// For a name that ends in one of CUDA's, through any module.
    pub of_cuda: Resolver<'a>,
    /// For any other, only through modules that use CUDA.
    pub others: Resolver<'a>,
    /// The graphs of helpers, by the position of the status that they are given.
    pub wrappers: Memo<(FunctionId, u32), Option<Arc<Wrapper>>>,
    /// How many of those are being lowered.
    pub wrapper_depth: Cell<u8>,
}

impl<'a> Names<'a> {
    pub fn new(imports: &'a dyn Imports) -> Self {
        let (of_cuda, others) = (Resolver::new(imports, Need::Any), Resolver::new(imports, Need::CudaOnly));
        Self { of_cuda, others, wrappers: Memo::default(), wrapper_depth: Cell::new(0) }
    }

    pub fn meaning(&self, module: &'a Module, id: ExpressionId) -> Meaning<'a> {
        let is_of_cuda = api::get().word(module.text(module.last_name(id))).is_some();
        (if is_of_cuda { &self.of_cuda } else { &self.others }).meaning(module, id)
    }
}
