//! Lowers expressions. `usage` says what becomes of a value that an expression derives from a variable.

use smallvec::SmallVec;

use super::{Lowering, Operand};
use crate::api::{self, Word};
use crate::ir::{
    ArgumentUse, BuiltName, Computation, Constant, Dropped, Event, HostHeap, Name, Operator, PlaceId, PlaceKind, Touch,
    Usage, Value, name_key,
};
use crate::lang::cpp::syntax::{self, Code, Expression, ExpressionKind, Kind, Run};
use crate::source::Span;

/// The value of a run that is one number, truth value or status code.
pub fn literal(code: Code, run: Run) -> Option<Constant> {
    let text = code.text(run.end.checked_sub(1)?);
    match code.kind(run.end - 1) {
        Kind::Number if run.len() == 1 => {
            let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
            let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
            hexadecimal
                .map_or_else(|| digits.parse(), |digits| i64::from_str_radix(digits, 16))
                .ok()
                .map(Constant::Number)
        }
        // As in `assert(!"unreachable")`.
        Kind::String if run.len() == 1 && text.ends_with('"') => Some(Constant::Number(1)),
        Kind::Constant if run.len() == 1 => Some(Constant::Number(i64::from(text == "true"))),
        Kind::Name
            if run.len() == 1
                || (code.kind(run.end - 2) == Kind::Scope
                    && run.indices().take(16).all(|at| matches!(code.kind(at), Kind::Name | Kind::Scope))) =>
        {
            match api::get().word(text) {
                Some(&Word::Code(family, number)) => Some(Constant::Code(family, number)),
                Some(Word::Constant) => Some(Constant::Symbol(name_key(text.as_bytes()))),
                _ => scoped_success(code, run),
            }
        }
        _ => None,
    }
}

/// As in `cutlass::Status::kSuccess`.
fn scoped_success(code: Code, path: Run) -> Option<Constant> {
    let family = code.status_type_at(path.end.checked_sub(3).filter(|&scope| scope > path.start)?)?;
    (family.success.rsplit("::").next() == Some(code.text(path.end - 1))).then_some(Constant::Code(family, 0))
}

impl Lowering<'_> {
    pub(super) fn evaluate(&mut self, run: Run, usage: Usage) -> Operand {
        let run = self.code.without_leading_macro(run);
        match self.code.kind_in(run, run.start) {
            Kind::End => Operand::Unknown,
            kind if kind.is_name() && run.len() == 1 => self.path(run),
            Kind::Number if run.len() == 1 => self.literal(run),
            _ => self.nest(Operand::Unknown, |this| match syntax::expression(this.code, run) {
                Some(expression) => this.value(&expression, usage),
                None => {
                    this.opaque(run);
                    Operand::Unknown
                }
            }),
        }
    }

    fn literal(&mut self, run: Run) -> Operand {
        let real = || self.code.text(run.start).trim_end_matches(['f', 'F']).parse::<f64>().ok();
        match literal(self.code, run) {
            Some(constant) => Operand::Constant(constant),
            None if real().is_some_and(|real| real != 0.0) => self.computed(Computation::Real).into(),
            None => Operand::Unknown,
        }
    }

    pub(super) fn discard(&mut self, run: Run, how: Dropped) {
        let code = self.code;
        self.nest((), |this| match syntax::expression(code, run) {
            Some(expression) => this.drop_value(&expression, how),
            None => this.opaque(run),
        });
    }

    fn drop_value(&mut self, expression: &Expression, how: Dropped) {
        let (code, run) = (self.code, expression.run);
        let operand = match &expression.kind {
            ExpressionKind::Path if run.len() == 1 && code.kind(run.start) != Kind::Name => {
                self.evaluate_argument(run.start, ArgumentUse::Statement(self.scopes.open_blocks == 0));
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
        if let Operand::Place(place) = operand
            && self.graph[place].is_tracked
        {
            let is_fixed = how != Dropped::OnPurpose && (self.in_pasted_argument || self.graph[place].is_verdict);
            self.emit(Event::Discard { place, how: if is_fixed { Dropped::Fixed } else { how } }, self.code.span(run));
        }
    }

    pub(super) fn use_value(&mut self, expression: &Expression, usage: Usage) -> Operand {
        let operand = self.value(expression, usage);
        self.consume(operand, usage, self.code.span(expression.run));
        operand
    }

    pub(super) fn value(&mut self, expression: &Expression, usage: Usage) -> Operand {
        self.nest(Operand::Unknown, |this| this.value_of_kind(expression, usage))
    }

    fn value_of_kind(&mut self, expression: &Expression, usage: Usage) -> Operand {
        let (code, run) = (self.code, expression.run);
        let span = code.span(run);
        match &expression.kind {
            ExpressionKind::Path => return self.path(run),
            ExpressionKind::Literal if run.len() == 1 => return self.literal(run),
            ExpressionKind::Literal => _ = self.mention(run),
            ExpressionKind::Unevaluated => {
                self.understand_all(run);
                if code.text(run.start) == "sizeof" {
                    return self.size_of(code.without_parens(run.from(run.start + 1)));
                }
            }
            ExpressionKind::Parens(inner)
                if code.kind(inner.start) == Kind::OpenBrace && code.after(inner.start) == inner.end =>
            {
                return self.statement_expression(code.inside(inner.start), usage);
            }
            ExpressionKind::Parens(inner) => return self.evaluate(*inner, usage),
            ExpressionKind::Braces(inner) => self.arguments(*inner, Usage::Escape),
            ExpressionKind::Lambda => return self.closure(run),
            ExpressionKind::New => {
                self.opaque(run.from(run.start + 1));
                let is_placement = code.kind(run.start + 1) == Kind::OpenParen;
                return if is_placement { Operand::Unknown } else { self.host_allocation(HostHeap::New, span) };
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
                return Operand::Place(self.element(expression, Usage::Access));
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
                return Operand::Place(result);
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
            ExpressionKind::Arithmetic(operands) => match operands.split_first() {
                Some((head, parts)) if self.is_stream(head) => self.stream(head, parts, run, usage),
                _ => return self.arithmetic(operands, usage),
            },
        }
        Operand::Unknown
    }

    pub(super) fn evaluate_argument(&mut self, parameter: usize, how: ArgumentUse) -> PlaceId {
        let token = self.code.tokens[parameter];
        let pieces = (token.kind == Kind::PastedParameter).then(|| self.pieces_of(parameter).unwrap_or_default());
        let built = pieces.map(|pieces| BuiltName { pieces: pieces.into(), called_with: None });
        self.emit_argument(token.link, how, built, token.span)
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
            Kind::Delete => {
                let deleted = self.value(operand, Usage::Escape);
                if self.code.kind(run.start + 1) != Kind::OpenBracket {
                    self.destroy_pointee(deleted, self.type_of_value(operand.run), span);
                }
                self.host_release(deleted, HostHeap::New, span);
            }
            Kind::Step => {
                if let Operand::Place(place) = self.value(operand, Usage::Escape) {
                    let is_up = [run.start, run.end - 1].iter().any(|&index| self.code.text(index) == "++");
                    let step = Operand::Constant(Constant::Number(if is_up { 1 } else { -1 }));
                    self.update(place, Operator::Add, step, span);
                }
            }
            Kind::Sign if let Some(Constant::Number(number)) = literal(self.code, operand.run) => {
                let signed = if self.code.text(run.start) == "-" { -number } else { number };
                return self.binary(
                    Operator::Add,
                    Operand::Constant(Constant::ZERO),
                    Operand::Constant(Constant::Number(signed)),
                );
            }
            _ => _ = self.use_value(operand, usage),
        }
        Operand::Unknown
    }

    fn assignment(&mut self, is_compound: bool, target: &Expression, value: &Expression, run: Run) -> Operand {
        let span = self.code.span(run);
        let operand = self.value(value, Usage::Escape);
        if self.code.text(target.run.end - 1) == "ignore" && self.code.kind_before(target.run.end - 1) == Kind::Scope {
            self.drop_operand(operand, Dropped::OnPurpose, run);
            return Operand::Unknown;
        }
        self.assign_functions(target.run, value.run);
        let written = self.value(target, Usage::Escape);
        // As in `Fatal() = Message()`, which is how some log macros throw.
        if let ExpressionKind::Call { callee, .. } = &target.kind
            && let Some(class) = self.code.last_name(callee.run).and_then(|name| self.class_made_by(name))
        {
            self.implicit_call(class, Name::of("operator="), None, [Value::Unknown][..].into(), span);
        }
        match written {
            Operand::Place(place) if !is_compound => {
                // A macro or a call that yields a variable gives a copy of it here.
                if self.graph[place].kind == PlaceKind::Temporary && self.graph[place].name.is_none() {
                    self.touch(operand, Touch::Escape, span);
                } else if self.has_own_assignment(place) {
                    // The operator may keep or free what the object holds.
                    self.touch(written, Touch::Escape, span);
                }
                self.store(place, operand, span);
                return Operand::Place(place);
            }
            Operand::Place(place) => {
                self.note_use(operand, Usage::Escape, span);
                self.update(place, self.operator_at(target.run.end), operand, span);
            }
            _ => {
                self.touch(written, Touch::Escape, span);
                self.consume(operand, Usage::Escape, span);
            }
        }
        Operand::Unknown
    }

    /// Lowers code that builds a message, where a status given to an unknown function is only printed.
    pub(super) fn reporting(&mut self, lower: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.in_message, true);
        lower(self);
        self.in_message = outer;
    }

    pub(super) fn host_allocation(&mut self, heap: HostHeap, span: Span) -> Operand {
        let place = self.temporary();
        self.emit(Event::HostAllocate(place, heap), span);
        Operand::Place(place)
    }

    pub(super) fn host_release(&mut self, released: Operand, heap: HostHeap, span: Span) {
        let value = self.exact(released);
        self.emit(Event::HostRelease(value, heap), span);
    }

    /// Evaluates each comma-separated part of `run`, where the values go nowhere that the graph shows.
    pub(super) fn arguments(&mut self, run: Run, usage: Usage) {
        self.each_argument(&self.code.split_commas(run), usage);
    }

    pub(super) fn each_argument(&mut self, arguments: &[Run], usage: Usage) -> SmallVec<[Value; 4]> {
        self.argument_values(arguments, usage, false)
    }

    /// A macro's arguments may be types or statements. With `has_event`, a call or a launch will list the values.
    pub(super) fn argument_values(&mut self, arguments: &[Run], usage: Usage, has_event: bool) -> SmallVec<[Value; 4]> {
        let argument = |&run: &Run| {
            if syntax::holds_statements(self.code, run) {
                self.maybe_statements(run);
                return Value::Unknown;
            }
            let operand = self.evaluate(run, usage);
            match has_event {
                true => self.note_use(operand, usage, self.code.span(run)),
                false => self.consume(operand, usage, self.code.span(run)),
            }
            self.exact(operand)
        };
        arguments.iter().map(argument).collect()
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
}
