//! Decides how far to follow a name, so that a file's ordinary calls do not pull its whole project into memory.

use super::meaning::Meaning;
use super::resolve::{Imports, Need, Resolver};
use super::syntax::{ExpressionId, Module};
use crate::api;

pub struct Names<'a> {
    /// For a name that ends in one of CUDA's, through any module.
    pub of_cuda: Resolver<'a>,
    /// For any other, only through modules that use CUDA.
    pub others: Resolver<'a>,
}

impl<'a> Names<'a> {
    pub fn new(imports: &'a dyn Imports) -> Self {
        Self { of_cuda: Resolver::new(imports, Need::Any), others: Resolver::new(imports, Need::CudaOnly) }
    }

    pub fn meaning(&self, module: &'a Module, id: ExpressionId) -> Meaning<'a> {
        let is_of_cuda = api::get().word(module.text(module.last_name(id))).is_some();
        (if is_of_cuda { &self.of_cuda } else { &self.others }).meaning(module, id)
    }
}
