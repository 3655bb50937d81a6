//! What an expression can stand for.

use std::path::PathBuf;

use super::syntax::{ExpressionId, Module, Scope, ScopeId};
use crate::api::{self, FamilyId};
use crate::ir::{Binding, FunctionId};

#[derive(Clone, PartialEq)]
pub enum Meaning<'a> {
    /// It could be anything.
    Unknown,
    /// It is known to be none of the things below.
    Other,
    /// `None`, which stands in for a value that is not there yet.
    Nothing,
    Number(i64),
    Text(&'a str),
    /// A tuple that is written out in this module.
    Items(&'a Module, &'a [ExpressionId]),
    /// A dictionary that is written out in this module.
    Dictionary(&'a Module, ExpressionId),
    /// Something outside the project, by its dotted name.
    External(String),
    /// A module or package of the project, by its path without `.py`.
    Package(PathBuf),
    Function(Definition<'a>),
    Class(Definition<'a>),
    Instance(Definition<'a>),

    Library(Library<'a>),
    Api(&'static api::Function, Binding),
    /// A C function that is not known, and is declared to return a status.
    ReturnsStatus(FamilyId),
    /// A function that turns a status into text.
    Decoder(FamilyId),
    StatusType(FamilyId, Binding),
    Code(FamilyId, i64),

    /// `multiprocessing.get_context("fork")`
    ForkContext,
    /// Its `Process` class.
    ForkingClass,
    /// Such a process, with its target.
    Process(Definition<'a>),
    /// The method `start` of one.
    Start(Definition<'a>),
}

impl Meaning<'_> {
    /// For a variable that has one value or the other.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Meaning::Nothing, only) | (only, Meaning::Nothing) => only,
            (one, other) if one == other => one,
            // One arm of an `IF` declares what the other cimports.
            (Meaning::Api(one, Binding::Extern), Meaning::Api(other, Binding::CudaCython))
            | (Meaning::Api(one, Binding::CudaCython), Meaning::Api(other, Binding::Extern))
                if one == other =>
            {
                Meaning::Api(one, Binding::Extern)
            }
            _ => Meaning::Unknown,
        }
    }

    pub fn is_one_of(&self, paths: &[&str]) -> bool {
        matches!(self, Meaning::External(path) if paths.contains(&path.as_str()))
    }
}

/// An object whose attributes are CUDA's functions.
#[derive(Clone, Copy, PartialEq)]
pub enum Library<'a> {
    Tuples(FamilyId),
    /// A module for `cimport`, such as `cuda.bindings.cydriver`.
    Cython,
    Torch,
    /// With the module that loads it.
    Ctypes(&'a Module),
}

/// A function, lambda or class of the project.
#[derive(Clone, Copy, PartialEq)]
pub struct Definition<'a> {
    pub module: &'a Module,
    pub id: ScopeId,
}

impl<'a> Definition<'a> {
    pub fn scope(self) -> &'a Scope {
        &self.module[self.id]
    }

    pub fn function_id(self) -> FunctionId {
        FunctionId { file: self.module.file, at: self.scope().name.start }
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        self.file == other.file
    }
}

impl PartialEq for api::Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
