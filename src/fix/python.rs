//! The fixes for Python. Each changes what a failure leads to, so none is safe.

use std::cell::OnceCell;

use super::{Refusal, insert};
use crate::index::Index;
use crate::lang::python::Module;
use crate::lang::python::edit::Checks;
use crate::report::Fix;
use crate::rules::Remedy;

/// Writes the fixes of one module.
pub struct PythonFixer<'a> {
    index: &'a Index,
    module: &'a Module,
    checks: OnceCell<Checks<'a>>,
}

impl<'a> PythonFixer<'a> {
    pub fn new(index: &'a Index, module: &'a Module) -> Self {
        Self { index, module, checks: OnceCell::new() }
    }

    pub fn fix(&self, remedy: &Remedy) -> Result<Fix, Refusal> {
        match *remedy {
            Remedy::None(reason) => Err(reason),
            Remedy::TakeStatus(ref tuples) => {
                let edits = tuples.iter().map(|tuple| insert(tuple.end, "[0]")).collect();
                Ok(Fix::new("take the status, `[0]`", false, edits))
            }
            Remedy::GiveToHelper(call) => {
                let helper = self.checks.get_or_init(|| Checks::of(self.module, self.index)).helper_for(call)?;
                let edits = vec![insert(call.start, format!("{helper}(")), insert(call.end, ")")];
                Ok(Fix::new(format!("wrap the call in `{helper}`"), false, edits))
            }
            _ => Err("this rule has no fix for Python or Cython"),
        }
    }
}
