//! Lowers expressions. `usage` says what becomes of a value that an expression derives from a variable.

use super::standard::is_fatal_severity;
use super::{Lowering, Operand};
use crate::api::{self, Word};
use crate::flow::graph::{ArgumentUse, Constant, Dropped, Event, HostHeap, Usage, VarId};
use crate::syntax::{self, Code, Expression, ExpressionKind, Kind, Run, is_upper_case};

/// The value of a run that is one number, truth value or status code.
pub fn literal(code: Code, run: Run) -> Option<Constant> {
    let text = code.text(run.end.checked_sub(1)?);
    match code.kind(run.end - 1) {
        Kind::Number if run.len() == 1 => {
            text.trim_end_matches(['u', 'U', 'l', 'L']).parse().ok().map(Constant::Number)
        }
        // As in `assert(!"unreachable")`.
        Kind::String if run.len() == 1 && text.ends_with('"') => Some(Constant::Number(1)),
        Kind::Constant if run.len() == 1 => Some(Constant::Number(i64::from(text == "true"))),
        Kind::Name if run.len() == 1 || (run.len() <= 4 && code.kind(run.end - 2) == Kind::Scope) => {
            match api::get().word(text) {
                Some(&Word::Code(family, number)) => Some(Constant::Code(family, number)),
                _ => None,
            }
        }
        _ => None,
    }
}

impl Lowering<'_> {
    /// Parses `run` only if something in it matters.
    pub(super) fn evaluate(&mut self, run: Run, usage: Usage) -> Operand {
        let is_member = run.len() == 3 && matches!(self.code.kind(run.start + 1), Kind::Dot | Kind::Scope);
        let is_false = matches!(
            (self.code.kind(run.start), self.code.kind(run.start + 1)),
            (Kind::Constant | Kind::Number, Kind::And) | (Kind::Not, Kind::String)
        );
        if run.len() > 1 && !is_member && !is_false && self.is_plain(run) {
            self.mention(run);
            return Operand::Unknown;
        }
        self.evaluate_exactly(run, usage)
    }

    pub(super) fn evaluate_exactly(&mut self, run: Run, usage: Usage) -> Operand {
        match self.code.kind_in(run, run.start) {
            Kind::End => Operand::Unknown,
            kind if kind.is_name() && run.len() == 1 => self.path(run),
            _ => self.nest(Operand::Unknown, |this| match syntax::expression(this.code, run) {
                Some(expression) => this.value(&expression, usage),
                None => {
                    this.opaque(run);
                    Operand::Unknown
                }
            }),
        }
    }

    pub(super) fn discard(&mut self, run: Run, how: Dropped) {
        let code = self.code;
        let is_lone_name = run.len() == 1 && code.kind(run.start) == Kind::Name;
        let sets_constant = run.len() == 3 && code.kind(run.start + 1) == Kind::Assign;
        if !is_lone_name && !sets_constant && self.is_plain(run) {
            return self.mention(run);
        }
        self.nest((), |this| match syntax::expression(code, run) {
            Some(expression) => this.drop_value(&expression, how),
            None => this.opaque(run),
        });
    }

    fn drop_value(&mut self, expression: &Expression, how: Dropped) {
        let (code, run) = (self.code, expression.run);
        let operand = match &expression.kind {
            ExpressionKind::Path if run.len() == 1 && code.kind(run.start) != Kind::Name => {
                self.evaluate_argument(run.start, ArgumentUse::Statement);
                return;
            }
            ExpressionKind::Path if run.len() == 1 && self.local(self.token_key(run.start)).is_none() => {
                self.lone_name(run.start)
            }
            ExpressionKind::Parens(inner) if code.kind(inner.start) != Kind::OpenBrace => {
                return self.discard(*inner, Dropped::Expression);
            }
            ExpressionKind::Comma(operands) => {
                return operands.iter().for_each(|operand| self.drop_value(operand, Dropped::Expression));
            }
            ExpressionKind::Logic { is_and, operands } => {
                let Some((last, others)) = operands.split_last() else { return };
                let end = self.label();
                for operand in others {
                    let next = self.label();
                    self.branch_on(operand, if *is_and { [next, end] } else { [end, next] }, true);
                    self.place(next);
                }
                self.drop_value(last, Dropped::Fixed);
                return self.place(end);
            }
            ExpressionKind::Assignment { .. } => {
                self.value(expression, Usage::Escape);
                return;
            }
            _ => self.value(expression, Usage::Read),
        };
        self.drop_operand(operand, how, run);
    }

    pub(super) fn drop_operand(&mut self, operand: Operand, how: Dropped, run: Run) {
        if let Operand::Var(var) = operand
            && self.graph[var].is_tracked
        {
            let is_fixed = how != Dropped::OnPurpose && (self.in_pasted_argument || self.graph[var].is_verdict);
            self.emit(Event::Discard { var, how: if is_fixed { Dropped::Fixed } else { how } }, self.code.span(run));
        }
    }

    fn use_value(&mut self, expression: &Expression, usage: Usage) {
        let operand = self.value(expression, usage);
        self.consume(operand, usage, self.code.span(expression.run));
    }

    pub(super) fn value(&mut self, expression: &Expression, usage: Usage) -> Operand {
        self.nest(Operand::Unknown, |this| this.value_of_kind(expression, usage))
    }

    fn value_of_kind(&mut self, expression: &Expression, usage: Usage) -> Operand {
        let (code, run) = (self.code, expression.run);
        let span = code.span(run);
        match &expression.kind {
            ExpressionKind::Path => return self.path(run),
            ExpressionKind::Literal if run.len() == 1 => {
                return literal(code, run).map_or(Operand::Unknown, Operand::Constant);
            }
            ExpressionKind::Literal => self.mention(run),
            ExpressionKind::Unevaluated => self.understand_all(run),
            ExpressionKind::Parens(inner)
                if code.kind(inner.start) == Kind::OpenBrace && code.after(inner.start) == inner.end =>
            {
                return self.statement_expression(code.inside(inner.start), usage);
            }
            ExpressionKind::Parens(inner) => return self.evaluate_exactly(*inner, usage),
            ExpressionKind::Braces(inner) => self.arguments(*inner, Usage::Escape),
            ExpressionKind::Lambda => self.closure(run),
            ExpressionKind::New => {
                self.opaque(run.from(run.start + 1));
                let is_placement = code.kind(run.start + 1) == Kind::OpenParen;
                return if is_placement { Operand::Unknown } else { self.host_allocation(HostHeap::New, run) };
            }
            ExpressionKind::Throw(thrown) => {
                // An exception that holds the status does not make the handler clear the error.
                self.reporting(|this| this.arguments(*thrown, Usage::Read));
                self.throw(span);
            }
            ExpressionKind::Cast { to, operand } => {
                let operand = self.value(operand, usage);
                if to.len() != 1 || code.text(to.start) != "void" {
                    return operand;
                }
                self.drop_operand(operand, Dropped::OnPurpose, run);
            }
            ExpressionKind::Call { callee, arguments } => return self.call(callee, *arguments, run),
            ExpressionKind::Launch { kernel, tail } => self.launch(kernel.run, *tail, run),
            ExpressionKind::Subscript { .. }
            | ExpressionKind::Member(_)
            | ExpressionKind::Unary { operator: Kind::Star, .. } => {
                self.element(expression, Usage::Access);
                return Operand::Var(self.variable(run));
            }
            ExpressionKind::Unary { operator, operand } => return self.unary(*operator, operand, run, usage),
            ExpressionKind::Assignment { is_compound, target, value } => {
                return self.assignment(*is_compound, target, value, run);
            }
            ExpressionKind::Conditional { condition, then, otherwise } => {
                let (result, yes, no, end) = (self.temporary(), self.label(), self.label(), self.label());
                self.branch_on(condition, [yes, no], true);
                for (label, arm) in [(yes, then), (no, otherwise)] {
                    self.place(label);
                    let operand = self.value(arm, usage);
                    self.store(result, operand, span);
                    self.go(end);
                }
                self.place(end);
                return Operand::Var(result);
            }
            ExpressionKind::Equality { is_equal, left, right } => {
                let sides = [left, right].map(|side| (self.value(side, Usage::Escape), side.run));
                return self.verdict(sides, *is_equal, span);
            }
            ExpressionKind::Logic { .. } => return self.logic_value(expression),
            ExpressionKind::Comma(operands) => {
                let Some((last, others)) = operands.split_last() else { return Operand::Unknown };
                others.iter().for_each(|operand| self.drop_value(operand, Dropped::Expression));
                return self.value(last, usage);
            }
            ExpressionKind::Arithmetic(operands) => self.arithmetic(operands, run, usage),
        }
        Operand::Unknown
    }

    pub(super) fn path(&mut self, run: Run) -> Operand {
        let code = self.code;
        if run.len() == 1 && code.kind(run.start) != Kind::Name {
            return Operand::Var(self.evaluate_argument(run.start, ArgumentUse::Value));
        }
        if let Some(constant) = literal(code, run) {
            return Operand::Constant(constant);
        }
        if run.len() == 1
            && let Some(var) = self.known(self.token_key(run.start))
        {
            return self.named(var, run);
        }
        if code.find(run, Kind::Scope).is_some() || (run.len() == 1 && is_upper_case(code.text(run.start))) {
            return Operand::Constant(Constant::Symbol(code.key(run)));
        }
        self.path_root(run, Usage::Access);
        let var = self.variable(run);
        self.named(var, run)
    }

    /// A `__managed__` global is touched by naming it.
    fn named(&mut self, var: VarId, run: Run) -> Operand {
        if self.graph[var].is_managed && self.definitions.is_managed_global(self.graph[var].key) {
            self.consume(Operand::Var(var), Usage::Access, self.code.span(run));
        }
        Operand::Var(var)
    }

    /// Uses the object at the start of `a.b` or `a->b`.
    pub(super) fn path_root(&mut self, run: Run, usage: Usage) {
        let root = Run::new(run.start, run.start + 1);
        if matches!(self.code.kind_in(run, root.end), Kind::Dot | Kind::Arrow) && self.code.kind(root.start).is_name() {
            let operand = self.path(root);
            self.consume(operand, usage, self.code.span(run));
        }
    }

    pub(super) fn evaluate_argument(&mut self, parameter: usize, how: ArgumentUse) -> VarId {
        let token = self.code.tokens[parameter];
        let var = self.argument_var(token.link);
        let how = if self.in_unknown_macro { ArgumentUse::Uncertain } else { how };
        let is_pasted = token.kind == Kind::PastedParameter || self.in_pasted_argument;
        self.emit(Event::Argument { var, how, is_pasted }, token.span);
        var
    }

    /// Evaluates the parts of `p[i]`, `*p` or `(x).y`, and uses the base as `usage` says.
    fn element(&mut self, expression: &Expression, usage: Usage) {
        let span = self.code.span(expression.run);
        let base = match &expression.kind {
            ExpressionKind::Subscript { base, index } => {
                self.arguments(*index, Usage::Read);
                base
            }
            ExpressionKind::Member(base) if matches!(base.kind, ExpressionKind::Subscript { .. }) => {
                return self.element(base, usage);
            }
            ExpressionKind::Member(base) | ExpressionKind::Unary { operand: base, .. } => base,
            _ => return,
        };
        let operand = self.value(base, usage);
        self.consume(operand, usage, span);
    }

    fn unary(&mut self, operator: Kind, operand: &Expression, run: Run, usage: Usage) -> Operand {
        let span = self.code.span(run);
        match operator {
            Kind::Ampersand => return self.address_of(operand, usage),
            Kind::Not => {
                let sides =
                    [(self.value(operand, Usage::Escape), operand.run), (Operand::Constant(Constant::ZERO), run)];
                return self.verdict(sides, true, span);
            }
            Kind::Delete | Kind::Step => match self.value(operand, Usage::Escape) {
                Operand::Var(var) if operator == Kind::Delete => {
                    _ = self.emit(Event::HostRelease(var, HostHeap::New), span)
                }
                changed @ Operand::Var(var) => {
                    self.consume(changed, Usage::Escape, span);
                    self.store(var, Operand::Unknown, span);
                }
                _ => {}
            },
            _ => self.use_value(operand, usage),
        }
        Operand::Unknown
    }

    fn address_of(&mut self, operand: &Expression, usage: Usage) -> Operand {
        let run = operand.run;
        match &operand.kind {
            ExpressionKind::Parens(inner) => {
                let inner = syntax::expression(self.code, *inner);
                return inner.map_or(Operand::Unknown, |inner| {
                    self.nest(Operand::Unknown, |this| this.address_of(&inner, usage))
                });
            }
            ExpressionKind::Path if run.len() == 1 && self.code.kind(run.start) != Kind::Name => _ = self.path(run),
            ExpressionKind::Path => self.path_root(run, usage),
            ExpressionKind::Subscript { .. }
            | ExpressionKind::Member(_)
            | ExpressionKind::Unary { operator: Kind::Star, .. } => {
                self.element(operand, usage);
            }
            _ => {
                self.use_value(operand, usage);
                return Operand::Unknown;
            }
        }
        Operand::AddressOf(self.variable(run))
    }

    fn assignment(&mut self, is_compound: bool, target: &Expression, value: &Expression, run: Run) -> Operand {
        let span = self.code.span(run);
        let operand = self.value(value, Usage::Escape);
        if self.code.text(target.run.end - 1) == "ignore" && self.code.kind_before(target.run.end - 1) == Kind::Scope {
            self.drop_operand(operand, Dropped::OnPurpose, run);
            return Operand::Unknown;
        }
        match self.value(target, Usage::Escape) {
            Operand::Var(var) if !is_compound => {
                self.store(var, operand, span);
                return Operand::Var(var);
            }
            Operand::Var(var) => {
                self.consume(Operand::Var(var), Usage::Escape, span);
                self.store(var, Operand::Unknown, span);
            }
            _ => {}
        }
        self.consume(operand, Usage::Escape, span);
        Operand::Unknown
    }

    fn arithmetic(&mut self, operands: &[Expression], run: Run, usage: Usage) {
        let code = self.code;
        let Some((first, others)) = operands.split_first() else { return };
        let is_stream = (first.run.end..first.run.end + 2).all(|index| code.kind(index) == Kind::Less)
            && !matches!(first.kind, ExpressionKind::Literal | ExpressionKind::Parens(_));
        self.use_value(first, usage);
        if !is_stream {
            return others.iter().for_each(|operand| self.use_value(operand, usage));
        }
        self.reporting(|this| others.iter().for_each(|operand| this.use_value(operand, Usage::Read)));
        self.print(code.span(run));
        if first.run.indices().any(|index| is_fatal_severity(code.text(index))) {
            self.emit(Event::Abort, code.span(run));
        }
    }

    /// Lowers code that builds a message, where a status given to an unknown function is only printed.
    pub(super) fn reporting(&mut self, lower: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.in_message, true);
        lower(self);
        self.in_message = outer;
    }

    pub(super) fn host_allocation(&mut self, heap: HostHeap, run: Run) -> Operand {
        let var = self.temporary();
        self.emit(Event::HostAllocate(var, heap), self.code.span(run));
        Operand::Var(var)
    }

    /// Evaluates each comma-separated part of `run`. A macro's arguments may be types or statements.
    pub(super) fn arguments(&mut self, run: Run, usage: Usage) {
        if self.is_plain(run) {
            return self.mention(run);
        }
        self.code.split_commas(run).into_iter().for_each(|argument| self.argument(argument, usage));
    }

    pub(super) fn argument(&mut self, run: Run, usage: Usage) {
        if syntax::holds_statements(self.code, run) {
            return self.maybe_statements(run);
        }
        let operand = self.evaluate(run, usage);
        self.consume(operand, usage, self.code.span(run));
    }

    /// Statements given to an unknown macro. One that starts by leaving is surely conditional.
    pub(super) fn maybe_statements(&mut self, run: Run) {
        let (enter, end) = (self.label(), self.label());
        if matches!(self.code.kind(run.start), Kind::Return | Kind::Goto | Kind::Break | Kind::Continue) {
            self.branch(Event::Unlikely, self.statement, [end, enter]);
        }
        self.place(enter);
        self.scoped(|this| this.statements(run));
        self.place(end);
    }

    fn launch(&mut self, kernel: Run, tail: Run, run: Run) {
        let code = self.code;
        let Some(arguments) = code.launch_end(tail, tail.start) else { return };
        self.mention(kernel.until(kernel.start + usize::from(code.kind(kernel.start) != Kind::Name)));
        self.arguments(Run::new(tail.start + 3, arguments - 3), Usage::Read);
        match code.kind_in(tail, arguments) {
            Kind::OpenParen => self.arguments(code.inside(arguments), Usage::Read),
            _ => self.mention(tail.from(arguments)),
        }
        self.understand(tail.start);
        self.emit(Event::Launch(self.file, code.span(run)), code.span(run));
    }
}
