//! What a macro or helper does with its arguments.

use super::name::Name;
use super::value::Constant;
use crate::api::FamilyId;
use crate::source::Span;
use crate::vfs::Location;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    /// The family whose codes it is compared with.
    pub family: Option<FamilyId>,
    pub evaluation: Evaluation,
    /// Nothing looks at its value.
    pub is_ignored: bool,
    /// A branch depends on it.
    pub is_branched_on: bool,
    /// The wrapper's value is this argument's.
    pub is_yielded: bool,
    /// The constant that a function takes when the argument is left out.
    pub default: Option<Constant>,
}

/// How often a macro evaluates one argument, over all its definitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Evaluation {
    pub may_drop: bool,
    pub may_repeat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentUse {
    Value,
    /// `true` outside any block, where what it declares stays in the user's scope.
    Statement(bool),
    /// Given to an unknown macro or a lambda, so it runs any number of times.
    Uncertain,
}

/// Part of a name that a macro pastes together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(Name),
    Argument(u32),
}

/// A name that a macro makes of its arguments, as in `cuda##tail` or `fn(__VA_ARGS__)`.
#[derive(Clone, Debug)]
pub struct BuiltName {
    pub pieces: Box<[Piece]>,
    /// If the macro calls it: for each argument of that call, which of the macro's own it is.
    pub called_with: Option<Box<[Option<u32>]>>,
}

/// A call that is the argument of a macro which does not run it exactly once.
#[derive(Clone, Copy, Debug)]
pub struct RiskyArgument {
    pub macro_name: Span,
    /// Where the macro is defined.
    pub definition: Location,
    pub call: Span,
    pub call_name: Span,
    pub statement: Span,
    pub evaluation: Evaluation,
}
