//! Rewrites an expression into a skeleton that the C++ grammar accepts.
//!
//! Names, brackets, casts, lambdas and launches each fold into one piece, so `(T *)ns::get<T>(p, n) == x`
//! becomes `*a()==a`: every prefix is a `*`, the one that may stand left of `=`. What a bracket holds is parsed on its own, when needed.

use smallvec::SmallVec;

use super::token::{Code, Kind, Run, is_upper_case};
use crate::api;
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `a`, `ns::a<T>` or `a.b->c`.
    Path,
    Literal,
    /// `sizeof(...)` and its like.
    Unevaluated,
    Parens,
    Braces,
    Lambda,
    New,
    Throw,
    /// `static_cast<T>(x)` or `T(x)` with a built-in type.
    WholeCast,
    /// `(T)` before an operand.
    Cast,
    Arguments,
    Launch,
    Subscript,
    Member,
    Operator,
}

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub run: Run,
    pub form: Form,
}

#[derive(Default)]
pub struct Skeleton {
    /// Each piece takes [`Skeleton::WIDTH`] bytes, so an offset gives its index.
    pub text: SmallVec<[u8; 96]>,
    pub pieces: SmallVec<[Piece; 16]>,
}

impl Skeleton {
    pub const WIDTH: usize = 4;

    pub fn of(code: Code, run: Run) -> Option<Self> {
        let mut skeleton = Self::default();
        let (mut index, mut wants_operand) = (run.start, true);
        while index < run.end {
            if code.kind(index) == Kind::Qualifier || (code.kind(index) == Kind::Ellipsis && !wants_operand) {
                index += 1;
                continue;
            }
            let rest = run.from(index);
            let (end, form, text) = if wants_operand { operand(code, rest)? } else { operator(code, rest)? };
            wants_operand = match form {
                Form::Operator => wants_operand || code.kind(index) != Kind::Step,
                form => form == Form::Cast,
            };
            skeleton.pieces.push(Piece { run: Run::new(index, end), form });
            skeleton.text.extend_from_slice(text);
            if skeleton.pieces.len() > limits::EXPRESSION_PIECES || end > run.end {
                return None;
            }
            index = end;
        }
        (!wants_operand).then_some(skeleton)
    }
}

type Folded = (usize, Form, &'static [u8; Skeleton::WIDTH]);

fn operand(code: Code, run: Run) -> Option<Folded> {
    let start = run.start;
    let atom = |end, form| Some((end, form, b"a   "));
    let group_end =
        |open| matches!(code.kind_in(run, open), Kind::OpenParen | Kind::OpenBrace).then(|| code.after(open));
    match code.kind(start) {
        Kind::Number | Kind::Constant | Kind::Ellipsis => atom(start + 1, Form::Literal),
        Kind::String => atom(string_end(code, run), Form::Literal),
        kind if kind.is_name() && code.kind_in(run, start + 1) == Kind::String => {
            atom(string_end(code, run), Form::Literal)
        }
        Kind::Name if code.is_lambda_macro(run) => atom(code.after(code.lambda_body(run)?), Form::Lambda),
        kind if kind.is_name() || kind == Kind::Scope => atom(path_end(code, run)?, Form::Path),
        Kind::OpenParen if is_cast(code, run) => Some((code.after(start), Form::Cast, b"*   ")),
        Kind::OpenParen => atom(code.after(start), Form::Parens),
        Kind::OpenBrace => atom(code.after(start), Form::Braces),
        Kind::OpenBracket => atom(code.after(code.lambda_body(run)?), Form::Lambda),
        Kind::Cast => atom(group_end(code.angle_end(run, start + 1)?)?, Form::WholeCast),
        Kind::Type => atom(group_end(run.indices().find(|&index| code.kind(index) != Kind::Type)?)?, Form::WholeCast),
        Kind::Unevaluated => {
            let operand = run
                .from(start + 1)
                .indices()
                .find(|&index| !matches!(code.kind(index), Kind::Ellipsis | Kind::Star))?;
            atom(code.after(operand), Form::Unevaluated)
        }
        Kind::New => atom(new_end(code, run), Form::New),
        Kind::Throw => atom(code.find(run, Kind::Colon).unwrap_or(run.end), Form::Throw),
        Kind::Delete if code.kind_in(run, start + 1) == Kind::OpenBracket => {
            Some((code.after(start + 1), Form::Operator, b"*   "))
        }
        Kind::Not | Kind::Tilde | Kind::Sign | Kind::Star | Kind::Ampersand | Kind::Step | Kind::Delete => {
            Some((start + 1, Form::Operator, b"*   "))
        }
        _ => None,
    }
}

fn operator(code: Code, run: Run) -> Option<Folded> {
    let start = run.start;
    let single = |text| Some((start + 1, Form::Operator, text));
    match code.kind(start) {
        Kind::OpenParen | Kind::OpenBrace => Some((code.after(start), Form::Arguments, b"()  ")),
        Kind::OpenBracket => Some((code.after(start), Form::Subscript, b"[a] ")),
        Kind::Dot | Kind::Arrow if code.kind(start + 1) == Kind::Star => Some((start + 2, Form::Operator, b"+   ")),
        Kind::Dot | Kind::Arrow | Kind::Scope => Some((path_end(code, run.from(start + 1))?, Form::Member, b".a  ")),
        Kind::Less if code.starts_launch(start) => {
            let end = code.launch_end(run, start)?;
            // A macro may leave the arguments to its user.
            Some((if end < run.end { code.after(end) } else { end }, Form::Launch, b"()  "))
        }
        kind @ (Kind::Less | Kind::Greater) if code.kind_in(run, start + 1) == kind => {
            Some((start + 2, Form::Operator, b"+   "))
        }
        Kind::Less | Kind::Greater | Kind::Sign | Kind::Star | Kind::Arithmetic => single(b"+   "),
        Kind::Ampersand | Kind::Bitwise => single(b"|   "),
        Kind::Equal | Kind::NotEqual => single(b"==  "),
        Kind::Assign | Kind::CompoundAssign => single(b"=   "),
        Kind::And => single(b"&&  "),
        Kind::Or => single(b"||  "),
        Kind::Step => single(b"++  "),
        Kind::Question => single(b"?   "),
        Kind::Colon => single(b":   "),
        Kind::Comma => single(b",   "),
        _ => None,
    }
}

fn path_end(code: Code, run: Run) -> Option<usize> {
    let mut index = run.start;
    loop {
        while matches!(code.kind_in(run, index), Kind::Scope | Kind::Template | Kind::Tilde) {
            index += 1;
        }
        index = match code.kind_in(run, index) {
            Kind::Operator => run.from(index + 2).indices().find(|&at| code.kind(at) == Kind::OpenParen)?,
            kind if kind.is_name() => code.template_end(run, index + 1).unwrap_or(index + 1),
            _ => return None,
        };
        if !matches!(code.kind_in(run, index), Kind::Scope | Kind::Dot | Kind::Arrow)
            || code.kind(index + 1) == Kind::Star
        {
            return Some(index);
        }
        index += 1;
    }
}

/// String literals, and the macros glued between them.
fn string_end(code: Code, run: Run) -> usize {
    let is_glued = |&index: &usize| match code.kind(index) {
        Kind::OpenParen => code.kind_before(index).is_name(),
        kind => kind == Kind::String || kind.is_name(),
    };
    code.outermost(run).find(|index| !is_glued(index)).unwrap_or(run.end)
}

fn new_end(code: Code, run: Run) -> usize {
    let mut index = run.start + 1;
    loop {
        index = match code.kind_in(run, index) {
            kind if kind.is_name() || kind == Kind::Scope => code.type_name_end(run, index),
            kind if kind.opens() => code.after(index),
            Kind::Type | Kind::Qualifier | Kind::Class | Kind::Star | Kind::Unevaluated => index + 1,
            _ => return index,
        };
    }
}

/// Whether the parentheses that start `run` hold a type.
fn is_cast(code: Code, run: Run) -> bool {
    let inside = code.inside(run.start);
    let next = code.kind_in(run, inside.end + 1);
    let is_evident = matches!(code.kind_in(inside, inside.start), Kind::Type | Kind::Qualifier | Kind::Class)
        || matches!(code.kind_in(inside, inside.end - 1), Kind::Star | Kind::Ampersand)
        || (inside.len() == 1 && api::get().status_type(code.text(inside.start)).is_some());
    match next {
        Kind::OpenParen => is_evident || (inside.len() == 1 && code.text(inside.start).ends_with("_t")),
        Kind::Ampersand | Kind::Star | Kind::Sign | Kind::Step | Kind::Scope | Kind::OpenBracket => is_evident,
        Kind::Number
        | Kind::String
        | Kind::Constant
        | Kind::Not
        | Kind::Tilde
        | Kind::Cast
        | Kind::Unevaluated
        | Kind::New
        | Kind::Type => true,
        kind => kind.is_name(),
    }
}

impl Code<'_> {
    pub fn is_lambda(self, run: Run) -> bool {
        (self.kind_in(run, run.start) == Kind::OpenBracket || self.is_lambda_macro(run))
            && self.lambda_body(run).map(|body| self.after(body)) == Some(run.end)
    }

    /// Whether `run` starts like `ON_DEVICE(int i) { ... }`, where a macro stands for a lambda's captures.
    fn is_lambda_macro(self, run: Run) -> bool {
        let has_list =
            self.kind_in(run, run.start) == Kind::Name && self.kind_in(run, run.start + 1) == Kind::OpenParen;
        let has_body = || match self.kind_in(run, self.after(run.start + 1)) {
            Kind::OpenBrace | Kind::Qualifier | Kind::Unevaluated => true,
            // `CALL(x)->y` has no body, and neither has `CALL(x)->y ? T{} : z`.
            Kind::Arrow => {
                self.lambda_body(run).is_some_and(|body| self.find(self.inside(body), Kind::Return).is_some())
            }
            _ => false,
        };
        // In `FOR_EACH(item, list) { ... }` nothing is declared.
        let declares = || {
            let parameters = self.split_declared(self.inside(run.start + 1));
            parameters.first().is_none_or(|&first| {
                first.len() > 1 && self.declaration(first).is_some() || self.kind(first.start) == Kind::Type
            })
        };
        has_list && has_body() && is_upper_case(self.text(run.start)) && declares()
    }

    /// Whether `run` is a name with any members, calls and subscripts after it, and no operator.
    pub fn is_chain(self, run: Run) -> bool {
        let mut index = run.start;
        while index < run.end {
            index = match self.kind(index) {
                Kind::Less => match self.angle_end(run, index) {
                    Some(end) => end,
                    None => return false,
                },
                Kind::Scope | Kind::Dot | Kind::Arrow | Kind::Cast | Kind::Template => index + 1,
                kind if kind.is_name() || kind.opens() => self.after(index),
                _ => return false,
            };
        }
        !run.is_empty()
    }

    /// The `{` of the lambda that starts `run`.
    pub fn lambda_body(self, run: Run) -> Option<usize> {
        let mut index = self.after(run.start);
        loop {
            index = match self.kind_in(run, index) {
                Kind::OpenBrace => return Some(index),
                Kind::Less => self.angle_end(run, index)?,
                Kind::End | Kind::Semicolon | Kind::Comma | Kind::Assign | Kind::Sign | Kind::Dot => return None,
                _ => self.after(index),
            };
        }
    }
}
