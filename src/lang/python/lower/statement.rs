//! Lowers statements.

use super::call::may_clear_around;
use super::emit::Label;
use super::exits::{Exit, Frame};
use super::{Form, Lowering, Operand};
use crate::ir::{Event, Usage};
use crate::lang::python::syntax::{
    Arm, Case, ExpressionId, ExpressionKind, Pattern, ScopeKind, Statement, StatementKind, WithItem,
};
use crate::limits;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn block(&mut self, block: &'a [Statement]) {
        self.may_unwind();
        for statement in block {
            if self.graph.nodes.len() > limits::GRAPH_NODES {
                return;
            }
            self.statement = statement.span;
            self.one_statement(statement);
            self.may_unwind();
        }
    }

    fn one_statement(&mut self, Statement { kind, span }: &'a Statement) {
        match kind {
            StatementKind::Expression(expression) => self.expression_statement(*expression),
            StatementKind::Assign { targets, value } => self.assignment(targets, *value),
            StatementKind::Define { scope, evaluated } => {
                self.use_all(evaluated, Usage::Escape);
                if self.module[*scope].kind == ScopeKind::Class {
                    self.block(&self.module[*scope].body);
                }
            }
            StatementKind::Return(value) => {
                let operand = value.map_or(Operand::Unknown, |value| self.evaluate(value));
                self.examine(operand);
                self.leave(Exit::Return(operand.value()), *span);
            }
            StatementKind::Raise(operands) => self.raise(operands),
            StatementKind::Assert { keyword, condition, message } => {
                let [holds, fails] = self.labels();
                self.assertion = Some(*keyword);
                self.condition(*condition, [holds, fails]);
                self.assertion = None;
                self.place(fails);
                self.use_all(message.as_slice(), Usage::Read);
                self.emit(Event::Abort, *span);
                self.place(holds);
            }
            StatementKind::If { arms, otherwise } => self.conditional(arms, otherwise),
            StatementKind::While { condition, body, otherwise } => {
                self.repeat(|this, targets| this.condition(*condition, targets), body, otherwise)
            }
            StatementKind::For { target, iterable, body, otherwise } => {
                self.use_all(&[*iterable], Usage::Escape);
                self.repeat(|this, targets| this.next_item(*target, targets), body, otherwise);
            }
            StatementKind::Try(attempt) => self.attempt(attempt),
            StatementKind::With { items, body } => self.with(items, body),
            StatementKind::Match { subject, cases } => self.choose(*subject, cases),
            StatementKind::Break => self.leave(Exit::Break, *span),
            StatementKind::Continue => self.leave(Exit::Continue, *span),
            StatementKind::Nothing => {}
        }
    }

    fn raise(&mut self, operands: &[ExpressionId]) {
        let mut class = operands.first().copied();
        match class.map(|exception| &self.module[exception].kind) {
            Some(ExpressionKind::Call { callee, arguments }) => {
                class = Some(*callee);
                self.callees.push(self.module.last_name(*callee));
                arguments.iter().for_each(|argument| self.use_all(&[argument.value], Usage::Read));
                self.use_all(&operands[1..], Usage::Escape);
            }
            _ => self.use_all(operands, Usage::Escape),
        }
        match class.map(|class| self.module.text(self.module.last_name(class))) {
            Some("SystemExit") => _ = self.emit(Event::Abort, self.statement),
            class => self.leave(Exit::Raise(class), self.statement),
        }
    }

    fn conditional(&mut self, arms: &'a [Arm], otherwise: &'a [Statement]) {
        let [done] = self.labels();
        for Arm { header, condition, body } in arms {
            let [holds, fails] = self.labels();
            self.statement = *header;
            self.condition(*condition, [holds, fails]);
            self.place(holds);
            self.block(body);
            self.go(done);
            self.place(fails);
        }
        self.block(otherwise);
        self.place(done);
    }

    /// `head` goes to the first target for another round.
    fn repeat(&mut self, head: impl FnOnce(&mut Self, [Label; 2]), body: &'a [Statement], otherwise: &'a [Statement]) {
        let [next, round, exhausted, done] = self.labels();
        self.place(next);
        head(self, [round, exhausted]);
        self.place(round);
        self.frames.push(Frame::Loop { next, done });
        self.block(body);
        self.frames.pop();
        self.go(next);
        self.place(exhausted);
        self.block(otherwise);
        self.place(done);
    }

    pub(super) fn next_item(&mut self, target: ExpressionId, [round, exhausted]: [Label; 2]) {
        let [has_item] = self.labels();
        self.either([has_item, exhausted]);
        self.place(has_item);
        self.assign(target, Operand::Unknown);
        self.go(round);
    }

    fn with(&mut self, items: &[WithItem], body: &'a [Statement]) {
        let (mut may_clear, mut swallows, expected_before) = (false, false, self.expects_exception);
        for &WithItem { manager, target } in items {
            self.use_all(&[manager], Usage::Escape);
            target.into_iter().for_each(|target| self.assign(target, Operand::Unknown));
            may_clear |= may_clear_around(&self.names.others.called_or_named(self.module, manager));
            if let ExpressionKind::Call { callee, .. } = self.module[manager].kind {
                let name = self.module.text(self.module.last_name(callee));
                self.expects_exception |= name == "raises" || name.starts_with("assertRaises");
                swallows |= self.expects_exception || name == "suppress";
            }
        }
        let header = self.statement;
        let inner = |this: &mut Self| if swallows { this.swallowing(|it| it.block(body)) } else { this.block(body) };
        if may_clear {
            self.with_finally(inner, |this| _ = this.emit(Event::Opaque, header))
        } else {
            inner(self)
        }
        self.expects_exception = expected_before;
    }

    fn choose(&mut self, subject: ExpressionId, cases: &'a [Case]) {
        let (operand, [done]) = (self.evaluate(subject), self.labels());
        let is_tuple = matches!(operand, Operand::Status(status) if status.form == Form::Tuple);
        for case in cases {
            let [matches, other] = self.labels();
            self.statement = case.header;
            match &case.pattern {
                Pattern::Anything => self.go(matches),
                Pattern::Values(values) if !is_tuple => {
                    self.is_among(subject, operand, values, case.header, [matches, other])
                }
                _ => {
                    self.consume(operand, Usage::Escape, self.span(subject));
                    self.either([matches, other]);
                }
            }
            self.place(matches);
            case.captures.iter().for_each(|&capture| self.assign(capture, Operand::Unknown));
            if let Some(guard) = case.guard {
                let [holds] = self.labels();
                self.condition(guard, [holds, other]);
                self.place(holds);
            }
            self.block(&case.body);
            self.go(done);
            self.place(other);
        }
        self.place(done);
    }
}
