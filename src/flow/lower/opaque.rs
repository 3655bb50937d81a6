//! Code that is not parsed: because nothing in it matters, or because the grammar rejects it.

use super::standard::{Standard, is_fatal_severity, standard};
use super::{Lowering, Operand};
use crate::flow::callee::{CallStyle, Meaning};
use crate::flow::graph::{ArgumentUse, Event, Usage};
use crate::syntax::{self, Kind, Run, UnitKind, is_upper_case};

impl Lowering<'_> {
    /// Whether a scan of its tokens tells all there is to know about `run`.
    pub(super) fn is_plain(&mut self, run: Run) -> bool {
        let code = self.code;
        self.spend(run.len() / 64);
        self.unit.kind != UnitKind::Macro
            && run.indices().all(|index| match code.kind(index) {
                Kind::Name => self.is_plain_name(index),
                Kind::Less => !code.starts_launch(index),
                Kind::OpenBrace => !matches!(code.kind_before(index), Kind::CloseParen | Kind::CloseBracket),
                Kind::Semicolon | Kind::Throw | Kind::New | Kind::Delete | Kind::Parameter | Kind::PastedParameter => {
                    false
                }
                kind => !kind.starts_statement(),
            })
    }

    fn is_plain_name(&self, index: usize) -> bool {
        let (code, key) = (self.code, self.token_key(index));
        if self.watched.contains(&key) || self.definitions.is_managed_global(key) {
            return false;
        }
        let name = code.text(index);
        match code.kind(index + 1) {
            Kind::OpenParen | Kind::Less if code.is_site(index) => false,
            Kind::CloseParen => !is_fatal_severity(name),
            Kind::OpenParen | Kind::Less if let Some(arguments) = code.call_arguments(index) => {
                let callee = self.callee(index, Some(arguments));
                match self.standard_function(index, callee.style) {
                    Some(standard) => matches!(standard, Standard::Inert | Standard::Prints | Standard::Accesses),
                    None => match self.definitions.meaning(&callee, false) {
                        Meaning::Unknown => !is_upper_case(name),
                        meaning => matches!(meaning, Meaning::Function),
                    },
                }
            }
            _ => true,
        }
    }

    pub(super) fn standard_function(&self, name: usize, style: CallStyle) -> Option<Standard> {
        let known = standard(self.code.text(name));
        match style {
            CallStyle::Plain => known,
            CallStyle::Qualified(_) => {
                let outermost = (0..name)
                    .rev()
                    .take(8)
                    .take_while(|&index| matches!(self.code.kind(index), Kind::Name | Kind::Scope))
                    .last();
                let is_library =
                    outermost.is_some_and(|start| self.code.has_word(Run::new(start, name), &["std", "fmt"]));
                is_library.then(|| known.unwrap_or(Standard::Inert))
            }
            _ => known.filter(|&known| known == Standard::Inert),
        }
    }

    /// Notes the variables that `run` names and the functions that it calls.
    pub(super) fn mention(&mut self, run: Run) {
        let code = self.code;
        for index in run.indices().filter(|&index| code.kind(index).is_name()) {
            let span = code.tokens[index].span;
            if code.kind(index) != Kind::Name {
                let var = self.evaluate_argument(index, ArgumentUse::Uncertain);
                self.consume(Operand::Var(var), Usage::Escape, span);
            } else if let Some(arguments) = code.call_arguments(index) {
                let callee = self.callee(index, Some(arguments));
                match self.standard_function(index, callee.style) {
                    Some(Standard::Prints) => self.print(span),
                    Some(_) => {}
                    None => self.invoke(callee, span),
                }
            } else if matches!(code.text(index), "cerr" | "cout" | "clog") {
                self.print(span);
            } else if !matches!(code.kind_before(index), Kind::Dot | Kind::Arrow | Kind::Scope) {
                self.mention_variable(index);
            }
        }
    }

    fn mention_variable(&mut self, index: usize) {
        let code = self.code;
        let Some(var) = self.known(self.token_key(index)) else { return };
        let (span, before, after) = (code.tokens[index].span, code.kind_before(index), code.kind(index + 1));
        let is_prefix =
            !matches!(code.kind_before(index.wrapping_sub(1)), Kind::Name | Kind::Number | Kind::CloseBracket);
        if before == Kind::Ampersand && is_prefix && !matches!(after, Kind::OpenBracket | Kind::Arrow) {
            return self.alias(var, span);
        }
        if after != Kind::Assign || before == Kind::Star {
            self.consume(Operand::Var(var), Usage::Escape, span);
        }
        if (matches!(after, Kind::Assign | Kind::CompoundAssign | Kind::Step) && before != Kind::Star)
            || before == Kind::Step
        {
            self.store(var, Operand::Unknown, span);
        }
    }

    /// Code that runs at some other time can reach every variable that it names.
    pub(super) fn capture(&mut self, run: Run) {
        let code = self.code;
        for index in run.indices().filter(|&index| code.kind(index).is_name()) {
            if code.kind(index) != Kind::Name {
                self.mention(Run::new(index, index + 1));
            } else if let Some(var) = self.local(self.token_key(index)) {
                self.graph[var].is_aliased = true;
            }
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
                _ if lambda.flatten().is_some() => self.closure(token),
                Kind::OpenBrace if syntax::holds_statements(code, token) => self.maybe_statements(token),
                Kind::OpenParen if code.kind_before(index) == Kind::Unevaluated => self.understand_all(token),
                kind if kind.opens() => self.nest((), |this| this.arguments(code.inside(index), Usage::Escape)),
                _ if code.is_site(index) => _ = self.emit(Event::Opaque, code.span(run)),
                _ => self.mention(token),
            }
            index = token.end;
        }
    }
}
