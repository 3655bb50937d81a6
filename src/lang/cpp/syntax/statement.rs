//! Splits a body into statements. Their expressions stay runs of tokens until something needs them.

use std::cell::Cell;

use super::token::{Code, Kind, Run, is_upper_case};
use crate::limits::{self, Limit};

#[derive(Debug)]
pub struct Statement {
    pub run: Run,
    pub kind: StatementKind,
}

/// What is between the parentheses of an `if` or `switch`.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub init: Run,
    pub condition: Run,
}

#[derive(Debug)]
pub struct IfArm {
    pub keyword: usize,
    pub header: Header,
    pub body: Statement,
}

#[derive(Debug)]
pub enum StatementKind {
    /// An expression or declaration, without its semicolon.
    Simple(Run),
    Block(Vec<Statement>),
    /// A whole `else if` chain, flat so that its length costs no stack.
    If {
        arms: Vec<IfArm>,
        otherwise: Option<Box<Statement>>,
    },
    Loop {
        init: Run,
        condition: Run,
        step: Run,
        body: Box<Statement>,
        tests_first: bool,
    },
    ForEach {
        header: Run,
        body: Box<Statement>,
    },
    /// A macro that heads a block, like `FOR_EACH(x) { ... }`.
    MacroBlock {
        call: Run,
        body: Box<Statement>,
    },
    Switch {
        header: Header,
        body: Box<Statement>,
    },
    /// Empty for `default`.
    Case(Run),
    Label(usize),
    Goto(Run),
    Break,
    Continue,
    Return(Run),
    Try {
        body: Box<Statement>,
        handlers: Vec<Statement>,
    },
    /// A local class, or a function that a macro defines.
    Definitions,
}

pub fn statements(code: Code, run: Run) -> Result<Vec<Statement>, Limit> {
    Splitter { code, run, at: run.start, depth: 0, count: &Cell::new(0) }.all()
}

/// Whether a macro's argument is statements rather than an expression.
pub fn holds_statements(code: Code, run: Run) -> bool {
    let is_block =
        code.kind_in(run, run.start) == Kind::OpenBrace && code.find(code.inside(run.start), Kind::Semicolon).is_some();
    let opens_with_block =
        code.kind_in(run, run.start) == Kind::OpenBrace && code.kind(run.start + 1).starts_statement();
    is_block
        || opens_with_block
        || code.outermost(run).any(|index| code.kind(index) == Kind::Semicolon || code.kind(index).starts_statement())
}

struct Splitter<'a> {
    code: Code<'a>,
    run: Run,
    at: usize,
    depth: usize,
    /// The statements so far, at any depth.
    count: &'a Cell<usize>,
}

impl Splitter<'_> {
    fn all(mut self) -> Result<Vec<Statement>, Limit> {
        let mut statements = Vec::new();
        while self.at < self.run.end {
            statements.push(self.statement()?);
        }
        Ok(statements)
    }

    fn peek(&self, ahead: usize) -> Kind {
        self.code.kind_in(self.run, self.at + ahead)
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.peek(0) == kind;
        self.at += usize::from(found);
        found
    }

    /// The inside of the parentheses that follow a keyword, or the macro that stands for them.
    fn parenthesized(&mut self) -> Run {
        self.eat(Kind::Qualifier);
        let start = self.at;
        if self.peek(0).is_name() {
            self.at += 1;
        }
        if self.peek(0) == Kind::OpenParen {
            self.at = self.code.after(self.at);
        }
        let whole = Run::new(start, self.at);
        if self.code.kind_in(whole, start) == Kind::OpenParen { self.code.inside(start) } else { whole }
    }

    fn header(&mut self) -> Header {
        let inside = self.parenthesized();
        match self.code.find(inside, Kind::Semicolon) {
            Some(semicolon) => Header { init: inside.until(semicolon), condition: inside.from(semicolon + 1) },
            None => Header { init: inside.until(inside.start), condition: inside },
        }
    }

    /// The statement that a keyword controls. Labels in front of it stay with it.
    fn body(&mut self) -> Result<Box<Statement>, Limit> {
        let start = self.at;
        let (mut labels, mut last) = (Vec::new(), self.statement()?);
        while matches!(last.kind, StatementKind::Case(_) | StatementKind::Label(_)) && self.at < self.run.end {
            labels.push(std::mem::replace(&mut last, self.statement()?));
        }
        if labels.is_empty() {
            return Ok(Box::new(last));
        }
        labels.push(last);
        Ok(Box::new(Statement { run: Run::new(start, self.at), kind: StatementKind::Block(labels) }))
    }

    fn statement(&mut self) -> Result<Statement, Limit> {
        if self.depth > limits::NESTING {
            return Err(Limit::Nesting);
        }
        if self.count.replace(self.count.get() + 1) > limits::GRAPH_NODES {
            return Err(Limit::GraphSize);
        }
        self.depth += 1;
        // An attribute stays with a declaration, where it may mark the variable as unused.
        while let Some(end) = self.code.attribute_end(self.at).filter(|&end| end <= self.run.end)
            && (self.code.kind(end).starts_statement()
                || self.code.kind(end) == Kind::OpenBrace
                || self.code.text(self.at).ends_with("ragma"))
        {
            self.at = end;
        }
        let start = self.at;
        let kind = self.statement_kind()?;
        self.depth -= 1;
        Ok(Statement { run: Run::new(start, self.at), kind })
    }

    fn statement_kind(&mut self) -> Result<StatementKind, Limit> {
        let (first, start) = (self.peek(0), self.at);
        if first.starts_statement() {
            self.at += 1;
        }
        Ok(match first {
            Kind::OpenBrace => {
                let inside = self.code.inside(start);
                self.at = inside.end + 1;
                StatementKind::Block(Splitter { run: inside, at: inside.start, ..*self }.all()?)
            }
            Kind::If => self.if_chain()?,
            Kind::For => self.for_loop()?,
            Kind::While => {
                let (condition, none) = (self.parenthesized(), Run::default());
                StatementKind::Loop { init: none, condition, step: none, body: self.body()?, tests_first: true }
            }
            Kind::Do => {
                let (body, none) = (self.body()?, Run::default());
                if !self.eat(Kind::While) {
                    return Ok(body.kind);
                }
                let condition = self.parenthesized();
                self.eat(Kind::Semicolon);
                StatementKind::Loop { init: none, condition, step: none, body, tests_first: false }
            }
            Kind::Switch => StatementKind::Switch { header: self.header(), body: self.body()? },
            Kind::Case | Kind::Default => {
                let colon =
                    self.code.outermost(self.run.from(self.at)).take(256).find(|&at| self.code.kind(at) == Kind::Colon);
                self.at = colon.map_or(self.at, |colon| colon + 1);
                StatementKind::Case(Run::new(start + 1, colon.unwrap_or(start)))
            }
            Kind::Break | Kind::Continue => {
                self.eat(Kind::Semicolon);
                if first == Kind::Break { StatementKind::Break } else { StatementKind::Continue }
            }
            Kind::Goto => StatementKind::Goto(self.until_semicolon()),
            Kind::Return => StatementKind::Return(self.until_semicolon()),
            Kind::Try => {
                let (body, mut handlers) = (self.body()?, Vec::new());
                while self.eat(Kind::Catch) {
                    self.parenthesized();
                    handlers.push(*self.body()?);
                }
                StatementKind::Try { body, handlers }
            }
            // A macro hid the `if` or `try` that this belongs to, so it may or may not run.
            Kind::Else | Kind::Catch => {
                let header = if first == Kind::Catch { self.parenthesized() } else { Run::default() };
                StatementKind::ForEach { header, body: self.body()? }
            }
            Kind::Stray => {
                self.at += 1;
                StatementKind::Block(Vec::new())
            }
            _ if first.is_name() && self.peek(1) == Kind::Colon => {
                self.at += 2;
                StatementKind::Label(start)
            }
            _ => self.simple()?,
        })
    }

    fn if_chain(&mut self) -> Result<StatementKind, Limit> {
        let mut arms = Vec::new();
        loop {
            arms.push(IfArm { keyword: self.at - 1, header: self.header(), body: *self.body()? });
            if !self.eat(Kind::Else) {
                return Ok(StatementKind::If { arms, otherwise: None });
            }
            if !self.eat(Kind::If) {
                return Ok(StatementKind::If { arms, otherwise: Some(self.body()?) });
            }
        }
    }

    fn for_loop(&mut self) -> Result<StatementKind, Limit> {
        let header = self.parenthesized();
        let first = self.code.find(header, Kind::Semicolon);
        let second = first.and_then(|first| self.code.find(header.from(first + 1), Kind::Semicolon));
        let body = self.body()?;
        Ok(match first.zip(second) {
            Some((first, second)) => {
                let (init, condition, step) =
                    (header.until(first), Run::new(first + 1, second), header.from(second + 1));
                StatementKind::Loop { init, condition, step, body, tests_first: true }
            }
            None => StatementKind::ForEach { header, body },
        })
    }

    fn until_semicolon(&mut self) -> Run {
        let start = self.at;
        while !matches!(self.peek(0), Kind::Semicolon | Kind::End) && !self.peek(0).starts_statement() {
            self.at = self.code.after(self.at);
        }
        let run = Run::new(start, self.at);
        self.eat(Kind::Semicolon);
        run
    }

    fn simple(&mut self) -> Result<StatementKind, Limit> {
        let start = self.at;
        if let Some(end) = self.macro_without_semicolon() {
            self.at = end;
            let call = Run::new(start, end);
            let heads_block = self.peek(0) == Kind::OpenBrace && self.code.kind(start) == Kind::Name;
            return Ok(if heads_block {
                StatementKind::MacroBlock { call, body: self.body()? }
            } else {
                StatementKind::Simple(call)
            });
        }
        if let Some(end) = self.definition_end() {
            self.at = end;
            return Ok(StatementKind::Definitions);
        }
        Ok(StatementKind::Simple(self.until_semicolon()))
    }

    /// Where a statement macro ends when the next statement follows it directly.
    fn macro_without_semicolon(&self) -> Option<usize> {
        let code = self.code;
        self.peek(0).is_name().then_some(())?;
        let has_arguments = self.peek(1) == Kind::OpenParen;
        let end = if has_arguments { code.after(self.at + 1) } else { self.at + 1 };
        let looks_like_macro = || is_upper_case(code.text(self.at)) || self.peek(0) == Kind::Parameter;
        let stands_alone = || looks_like_macro() && code.starts_line(end);
        let ends = match code.kind_in(self.run, end) {
            Kind::OpenBrace => {
                has_arguments || (looks_like_macro() && holds_statements(code, Run::new(end, code.after(end))))
            }
            Kind::Throw | Kind::Delete => true,
            Kind::Name if code.api_call(end).is_some() => true,
            kind if kind.is_name()
                || matches!(kind, Kind::Type | Kind::Qualifier | Kind::Cast | Kind::Class | Kind::Using) =>
            {
                has_arguments || stands_alone()
            }
            Kind::Star | Kind::Step | Kind::Scope => stands_alone(),
            Kind::OpenParen => has_arguments && code.text(end + 1) == "void",
            _ => false,
        };
        ends.then_some(end)
    }

    /// Where a class, namespace or function that starts here ends.
    fn definition_end(&self) -> Option<usize> {
        let code = self.code;
        let mut defines = false;
        let mut index = self.at;
        loop {
            match code.kind_in(self.run, index) {
                Kind::OpenBrace => return defines.then(|| code.after(index)),
                Kind::Class | Kind::Namespace => defines = true,
                Kind::String => defines = code.text(index.wrapping_sub(1)) == "extern",
                Kind::OpenParen => defines |= index > self.at + 1 && code.kind_before(index).is_name(),
                Kind::Operator => {
                    (defines, index) = (true, index + usize::from(!code.kind_in(self.run, index + 1).opens()))
                }
                Kind::Less => index = code.angle_end(self.run, index)? - 1,
                Kind::OpenBracket if code.attribute_end(index).is_none() => return None,
                Kind::Assign | Kind::Semicolon | Kind::End | Kind::Dot | Kind::Question | Kind::Throw | Kind::New => {
                    return None;
                }
                kind if kind.starts_statement() => return None,
                _ => {}
            }
            index = code.after(index);
        }
    }
}
