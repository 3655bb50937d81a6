//! Code that is only scanned: what the grammar rejects, and what names no status.

use super::standard::{Standard, is_fatal_severity, standard};
use super::{Lowering, Operand};
use crate::api;
use crate::ir::{ArgumentUse, Event, Lookup, Target, Usage, Value};
use crate::lang::cpp::resolver::Meaning;
use crate::lang::cpp::syntax::{self, Kind, Run, UnitKind, is_upper_case};
use crate::source::TAG_MARK;

impl Lowering<'_> {
    /// Whether `run` names no status, and calls nothing that is more than a plain function.
    pub(super) fn is_plain(&mut self, run: Run) -> bool {
        let code = self.code;
        self.spend(run.len() / 64);
        self.unit.kind != UnitKind::Macro
            && run.indices().all(|index| match code.kind(index) {
                Kind::Name => self.is_plain_name(index),
                Kind::Less => !code.starts_launch(index),
                Kind::OpenParen => !self.calls_pointer(index),
                Kind::OpenBrace => !matches!(code.kind_before(index), Kind::CloseParen | Kind::CloseBracket),
                Kind::Semicolon | Kind::Throw | Kind::New | Kind::Delete | Kind::Parameter | Kind::PastedParameter => {
                    false
                }
                kind => !kind.starts_statement(),
            })
    }

    /// Whether the `(` at `open` gives the arguments of `table[i](...)`, `(*f)(...)` or `(cudaFree)(...)`.
    fn calls_pointer(&self, open: usize) -> bool {
        let code = self.code;
        match code.kind_before(open) {
            Kind::CloseBracket => true,
            Kind::CloseParen => {
                let first = code.partner(open - 1) + 1;
                code.kind(first) == Kind::Star || api::get().function(code.text(first)).is_some()
            }
            _ => false,
        }
    }

    fn is_plain_name(&self, index: usize) -> bool {
        let (code, key) = (self.code, self.token_key(index));
        if self.watched.contains(&key) {
            return false;
        }
        let name = code.text(index);
        match code.kind(index + 1) {
            Kind::OpenParen | Kind::Less if code.is_site(index) => false,
            Kind::CloseParen | Kind::Comma => {
                code.kind_before(index) != Kind::OpenParen && code.kind_before(index) != Kind::Scope
                    || !is_fatal_severity(name)
            }
            Kind::Less if self.starts_log_statement(index) => false,
            Kind::OpenParen | Kind::Less if let Some(arguments) = code.call_arguments(index) => {
                let callee = self.callee(index, Some(code.split_commas(arguments).len()));
                match self.standard_function(index, callee.lookup) {
                    Some(standard) => matches!(
                        standard,
                        Standard::Inert | Standard::Prints | Standard::Reads | Standard::Writes | Standard::Forks
                    ),
                    None => match self.meaning(&callee, code.tokens[index].span, false) {
                        Meaning::Unknown => !is_upper_case(name) && !name.contains(TAG_MARK),
                        Meaning::Class => {
                            code.kind(arguments.end + 1) != Kind::Assign && !self.resolver.has_destructor(callee.name)
                        }
                        meaning => matches!(meaning, Meaning::Function),
                    },
                }
            }
            _ => true,
        }
    }

    pub(super) fn standard_function(&self, name: usize, lookup: Lookup) -> Option<Standard> {
        let known = standard(self.code.text(name));
        match lookup {
            Lookup::InScope(_) => {
                // Networks have a `forward` of their own, and buffers a `free`.
                let is_own = |known| {
                    known == Standard::Moves
                        || (known == Standard::Frees && self.code.kind(name + 2) == Kind::CloseParen)
                };
                known.filter(|&known| !is_own(known) || !self.resolver.is_function(&self.callee(name, None)))
            }
            Lookup::Qualified(owner) if owner.is_none() => known,
            Lookup::Qualified(_) => {
                let outermost = (0..name)
                    .rev()
                    .take(8)
                    .take_while(|&index| matches!(self.code.kind(index), Kind::Name | Kind::Scope))
                    .last();
                let is_library =
                    outermost.is_some_and(|start| self.code.has_word(Run::new(start, name), &["std", "fmt"]));
                is_library.then(|| known.unwrap_or(Standard::Inert))
            }
            Lookup::Member(class) if known.is_some() && self.resolver.is_class(class) => None,
            _ => known.filter(|&known| known == Standard::Inert),
        }
    }

    /// Notes the places that `run` names and the functions that it calls. Gives the result of a call that ends it.
    pub(super) fn mention(&mut self, run: Run) -> Operand {
        let (code, mut result) = (self.code, Operand::Unknown);
        for index in run.indices().filter(|&index| code.kind(index).is_name()) {
            let span = code.tokens[index].span;
            if code.kind(index) != Kind::Name {
                let place = self.evaluate_argument(index, ArgumentUse::Uncertain);
                self.consume(Operand::Place(place), Usage::Escape, span);
            } else if let Some(arguments) = code.call_arguments(index) {
                let operand = self.mention_call(index, arguments, run);
                if arguments.end + 1 == run.end && code.is_chain(run) {
                    result = operand;
                }
            } else if matches!(code.text(index), "cerr" | "cout" | "clog") {
                self.print(span);
            } else if !matches!(code.kind_before(index), Kind::Dot | Kind::Arrow | Kind::Scope) {
                self.mention_variable(index);
            }
        }
        result
    }

    fn mention_call(&mut self, name: usize, arguments: Run, within: Run) -> Operand {
        let code = self.code;
        let path = (within.start..name).rev().take_while(|&at| {
            code.kind(at).is_name() || matches!(code.kind(at), Kind::Scope | Kind::Dot | Kind::Arrow)
        });
        let written =
            self.written(name, Some(arguments), Run::new(path.take(16).last().unwrap_or(name), arguments.end + 1));
        match self.standard_function(name, written.callee.lookup) {
            Some(Standard::Prints) => self.print(written.name),
            Some(_) => {}
            None => {
                let values = written.arguments.iter().map(|&argument| self.plain_value(argument)).collect();
                return Operand::ResultOf(self.emit_call(Target::Project(written.callee), values, &written));
            }
        }
        Operand::Unknown
    }

    /// The value of an argument that is a constant, a known place or its address.
    fn plain_value(&self, run: Run) -> Value {
        let known = |index| self.known(self.token_key(index));
        let value = match (run.len(), self.code.kind(run.start)) {
            (1, Kind::Name) => known(run.start).map(Value::Place),
            (2, Kind::Ampersand) => known(run.start + 1).map(Value::AddressOf),
            _ => None,
        };
        value.or_else(|| super::literal(self.code, run).map(Value::Constant)).unwrap_or(Value::Unknown)
    }

    fn mention_variable(&mut self, index: usize) {
        let code = self.code;
        let place = self.variable(index);
        let (span, before, after) = (code.tokens[index].span, code.kind_before(index), code.kind(index + 1));
        let is_prefix =
            !matches!(code.kind_before(index.wrapping_sub(1)), Kind::Name | Kind::Number | Kind::CloseBracket);
        if before == Kind::Ampersand && is_prefix && !matches!(after, Kind::OpenBracket | Kind::Arrow) {
            return self.consume(Operand::AddressOf(place), Usage::Escape, span);
        }
        if after != Kind::Assign || before == Kind::Star {
            self.consume(Operand::Place(place), Usage::Escape, span);
        }
        if (matches!(after, Kind::Assign | Kind::CompoundAssign | Kind::Step) && before != Kind::Star)
            || before == Kind::Step
        {
            self.store(place, Operand::Unknown, span);
        }
    }

    /// Reads what it can of a run that is no expression: the brackets in it, each on its own.
    pub(super) fn opaque(&mut self, run: Run) {
        let code = self.code;
        let mut index = run.start;
        while index < run.end {
            let lambda = (code.kind(index) == Kind::OpenBracket && !code.kind_before(index).is_name())
                .then(|| code.lambda_body(run.from(index)));
            let token = Run::new(index, code.after(lambda.flatten().unwrap_or(index)));
            match code.kind(index) {
                _ if lambda.flatten().is_some() => {
                    let closure = self.closure(token);
                    self.consume(closure, Usage::Escape, code.span(token));
                }
                Kind::OpenBrace if syntax::holds_statements(code, token) => self.maybe_statements(token),
                Kind::OpenParen if code.kind_before(index) == Kind::Unevaluated => self.understand_all(token),
                kind if kind.opens() => self.nest((), |this| this.arguments(code.inside(index), Usage::Escape)),
                _ if code.is_site(index) => _ = self.emit(Event::Opaque, code.span(run)),
                _ => _ = self.mention(token),
            }
            index = token.end;
        }
    }
}
