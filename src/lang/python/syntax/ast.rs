//! The syntax tree, with only the distinctions that the analysis needs.

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExpressionId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub(super) u32);

impl ScopeId {
    pub const MODULE: Self = Self(0);
}

pub struct Expression {
    pub kind: ExpressionKind,
    /// Without the parentheses around it.
    pub span: Span,
    /// The scope that it is written in.
    pub scope: ScopeId,
}

pub enum ExpressionKind {
    /// A variable that is read.
    Name,
    /// A variable that is assigned.
    Target,
    Attribute {
        object: ExpressionId,
        name: Span,
    },
    Subscript {
        object: ExpressionId,
        index: Index,
    },
    Call {
        callee: ExpressionId,
        arguments: Vec<Argument>,
    },
    /// An integer, `True` or `False`.
    Number(i64),
    /// A plain string, with the place of its content.
    Text(Span),
    None,
    /// A tuple, list or set.
    Sequence(Vec<ExpressionId>),
    Starred(ExpressionId),
    Not(ExpressionId),
    Logic {
        is_and: bool,
        operands: Vec<ExpressionId>,
    },
    Compare {
        left: ExpressionId,
        operator: Comparison,
        right: ExpressionId,
    },
    Conditional {
        condition: ExpressionId,
        then: ExpressionId,
        otherwise: ExpressionId,
    },
    Walrus {
        target: ExpressionId,
        value: ExpressionId,
    },
    Await(ExpressionId),
    Lambda(ScopeId),
    Comprehension {
        clauses: Vec<Clause>,
        element: ExpressionId,
        is_lazy: bool,
    },
    /// A string that is built of these.
    Formatted(Vec<ExpressionId>),
    /// Anything else, with its operands.
    Other(Vec<ExpressionId>),
}

pub enum Index {
    /// `x[1]`
    At(i64),
    /// `x[1:]` or `x[1:3]`
    From(i64),
    Other(Vec<ExpressionId>),
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub keyword: Option<Span>,
    pub value: ExpressionId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    /// `==` or `is`
    Equal,
    NotEqual,
    In,
    NotIn,
}

pub enum Clause {
    For { target: ExpressionId, iterable: ExpressionId },
    If(ExpressionId),
}

pub type Block = Vec<Statement>;

pub struct Statement {
    pub kind: StatementKind,
    /// For one that has a block, up to where that begins.
    pub span: Span,
}

pub enum StatementKind {
    Expression(ExpressionId),
    Assign {
        targets: Vec<ExpressionId>,
        value: ExpressionId,
    },
    /// A definition, with its decorators, defaults and bases.
    Define {
        scope: ScopeId,
        evaluated: Vec<ExpressionId>,
    },
    Return(Option<ExpressionId>),
    /// The exception and its cause.
    Raise(Vec<ExpressionId>),
    Assert {
        keyword: Span,
        condition: ExpressionId,
        message: Option<ExpressionId>,
    },
    If {
        arms: Vec<Arm>,
        otherwise: Block,
    },
    While {
        condition: ExpressionId,
        body: Block,
        otherwise: Block,
    },
    For {
        target: ExpressionId,
        iterable: ExpressionId,
        body: Block,
        otherwise: Block,
    },
    Try(Try),
    With {
        items: Vec<WithItem>,
        body: Block,
    },
    Match {
        subject: ExpressionId,
        cases: Vec<Case>,
    },
    Break,
    Continue,
    /// Such as `pass` or an import.
    Nothing,
}

pub struct Arm {
    pub header: Span,
    pub condition: ExpressionId,
    pub body: Block,
}

#[derive(Default)]
pub struct Try {
    pub body: Block,
    pub handlers: Vec<Handler>,
    pub otherwise: Block,
    pub finally: Block,
}

pub struct Handler {
    /// Empty for a bare `except`.
    pub caught: Vec<ExpressionId>,
    pub body: Block,
}

pub struct WithItem {
    pub manager: ExpressionId,
    pub target: Option<ExpressionId>,
}

pub struct Case {
    pub header: Span,
    pub pattern: Pattern,
    pub captures: Vec<ExpressionId>,
    pub guard: Option<ExpressionId>,
    pub body: Block,
}

pub enum Pattern {
    /// `_`
    Anything,
    /// Numbers and dotted names, joined by `|`.
    Values(Vec<ExpressionId>),
    Other,
}
