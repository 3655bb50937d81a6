//! What a rule on memory and handles is given: one function's facts, and the way to those of the project.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::api::Memory;
use crate::execution::{Facts, Field, FieldUse, Fields, Placement};
use crate::ir::Function;
use crate::vfs::Location;

/// The functions of one file that were run.
pub struct FileRun<'a> {
    pub fields: &'a Fields<'a>,
    pub functions: Vec<(&'a Function, Arc<Facts>)>,
    filled: OnceCell<FxHashSet<Field>>,
}

#[derive(Clone, Copy)]
pub struct Ran<'a> {
    pub function: &'a Function,
    pub facts: &'a Facts,
    pub fields: &'a Fields<'a>,
    pub file: &'a FileRun<'a>,
}

impl<'a> FileRun<'a> {
    pub fn new(fields: &'a Fields<'a>, functions: impl Iterator<Item = &'a Function>) -> Self {
        let mut seen = FxHashSet::default();
        let worth_running =
            functions.filter(|function| fields.query.leads_to_fault(function) && seen.insert(function.id));
        let functions = worth_running.map(|function| (function, fields.query.first_facts(function.id))).collect();
        Self { fields, functions, filled: OnceCell::new() }
    }

    pub fn each(&'a self) -> impl Iterator<Item = Ran<'a>> {
        self.functions.iter().map(|(function, facts)| Ran { function, facts, fields: self.fields, file: self })
    }

    /// Whether this file puts a CUDA resource into the field. That spares most fields a search of the project.
    pub fn fills(&self, field: Field) -> bool {
        let find = || {
            let uses = self.functions.iter().flat_map(|(_, facts)| &facts.fields);
            let is_filled = |usage: &FieldUse| matches!(usage, FieldUse::Filled(it) if !it.allocator.is_heap());
            uses.filter(|(_, usage)| is_filled(usage)).map(|&(field, _)| field).collect()
        };
        self.filled.get_or_init(find).contains(&field)
    }

    /// Where a pointer that the host follows was allocated, if that is memory of this kind.
    pub fn allocation_of(&self, placement: Placement, wanted: Memory) -> Option<Location> {
        let is_worth_a_search = !matches!(placement, Placement::OfField { field, .. } if !self.fills(field));
        is_worth_a_search.then(|| self.fields.memory(placement, |it| it == wanted))?.map(|(_, at)| at)
    }
}
