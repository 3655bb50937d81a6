//! Expression trees over the original tokens.

use super::grammar::{self, Shape, ShapeKind};
use super::repair::{Form, Piece, Skeleton};
use super::token::{Code, Kind, Run};

#[derive(Debug)]
pub struct Expression {
    pub run: Run,
    pub kind: ExpressionKind,
}

type Operand = Box<Expression>;

#[derive(Debug)]
pub enum ExpressionKind {
    Path,
    Literal,
    Unevaluated,
    Parens(Run),
    Braces(Run),
    Lambda,
    New,
    Throw(Run),
    Cast {
        to: Run,
        operand: Operand,
    },
    Call {
        callee: Operand,
        arguments: Run,
    },
    /// `tail` runs from the `<<<` to the end of the arguments.
    Launch {
        kernel: Operand,
        tail: Run,
    },
    Subscript {
        base: Operand,
        index: Run,
    },
    Member(Operand),
    /// The operator is the first token, or for `x++` the last.
    Unary {
        operator: Kind,
        operand: Operand,
    },
    Assignment {
        is_compound: bool,
        target: Operand,
        value: Operand,
    },
    Conditional {
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    },
    Equality {
        is_equal: bool,
        left: Operand,
        right: Operand,
    },
    Logic {
        is_and: bool,
        operands: Vec<Expression>,
    },
    Comma(Vec<Expression>),
    Arithmetic(Vec<Expression>),
}

/// `None` when `run` is not an expression that the grammar accepts.
pub fn expression(code: Code, run: Run) -> Option<Expression> {
    let skeleton = Skeleton::of(code, run)?;
    match skeleton.pieces.as_slice() {
        [only] => Some(atom(code, *only)),
        pieces => build(code, &*grammar::parse(&skeleton)?, pieces),
    }
}

fn atom(code: Code, Piece { run, form }: Piece) -> Expression {
    let kind = match form {
        Form::Path => ExpressionKind::Path,
        Form::Unevaluated => ExpressionKind::Unevaluated,
        Form::Parens => ExpressionKind::Parens(code.inside(run.start)),
        Form::Braces => ExpressionKind::Braces(code.inside(run.start)),
        Form::Lambda => ExpressionKind::Lambda,
        Form::New => ExpressionKind::New,
        Form::Throw => ExpressionKind::Throw(run.from(run.start + 1)),
        Form::WholeCast => {
            let open = code.partner(run.end - 1);
            let to =
                if code.kind(run.start) == Kind::Cast { Run::new(run.start + 2, open - 1) } else { run.until(open) };
            let operand = Expression { run: run.from(open), kind: ExpressionKind::Parens(code.inside(open)) };
            ExpressionKind::Cast { to, operand: Box::new(operand) }
        }
        _ => ExpressionKind::Literal,
    };
    Expression { run, kind }
}

fn build(code: Code, shape: &Shape, pieces: &[Piece]) -> Option<Expression> {
    let (first, last) = (pieces[shape.first_piece], pieces[shape.last_piece]);
    let child = |index: usize| build(code, shape.children.get(index)?, pieces).map(Box::new);
    let children = || shape.children.iter().map(|child| build(code, child, pieces)).collect::<Option<Vec<_>>>();
    let infix = || code.kind(pieces[shape.children[0].last_piece + 1].run.start);
    let kind = match shape.kind {
        ShapeKind::Atom => return Some(atom(code, first)),
        ShapeKind::Prefix if first.form == Form::Cast => {
            ExpressionKind::Cast { to: code.inside(first.run.start), operand: child(0)? }
        }
        ShapeKind::Prefix => ExpressionKind::Unary { operator: code.kind(first.run.start), operand: child(0)? },
        ShapeKind::Postfix => match last.form {
            Form::Arguments => ExpressionKind::Call { callee: child(0)?, arguments: code.inside(last.run.start) },
            Form::Launch => ExpressionKind::Launch { kernel: child(0)?, tail: last.run },
            Form::Subscript => ExpressionKind::Subscript { base: child(0)?, index: code.inside(last.run.start) },
            Form::Member => ExpressionKind::Member(child(0)?),
            _ => ExpressionKind::Unary { operator: Kind::Step, operand: child(0)? },
        },
        ShapeKind::Assignment => ExpressionKind::Assignment {
            is_compound: infix() == Kind::CompoundAssign,
            target: child(0)?,
            value: child(1)?,
        },
        ShapeKind::Conditional => {
            ExpressionKind::Conditional { condition: child(0)?, then: child(1)?, otherwise: child(2)? }
        }
        ShapeKind::Equality => {
            ExpressionKind::Equality { is_equal: infix() == Kind::Equal, left: child(0)?, right: child(1)? }
        }
        ShapeKind::And | ShapeKind::Or => {
            ExpressionKind::Logic { is_and: shape.kind == ShapeKind::And, operands: children()? }
        }
        ShapeKind::Comma => ExpressionKind::Comma(children()?),
        ShapeKind::Arithmetic => ExpressionKind::Arithmetic(children()?),
    };
    Some(Expression { run: Run::new(first.run.start, last.run.end), kind })
}
