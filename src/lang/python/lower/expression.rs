//! Lowers expressions for their values.

use super::{Form, Lowering, Operand, Status};
use crate::api::{self, Argument, Word};
use crate::ir::{CallContext, Constant, Dropped, Event, PlaceKind, Usage};
use crate::lang::python::meaning::{Definition, Meaning};
use crate::lang::python::syntax::{Clause, ExpressionId, ExpressionKind, Index};
use crate::source::Span;

/// What a variable is after `= None`. It equals no number.
pub const NONE: Constant = Constant::Symbol(0);

impl Lowering<'_, '_> {
    pub(super) fn expression_statement(&mut self, id: ExpressionId) {
        self.for_effect(id, Dropped::Statement(true));
    }

    /// Evaluates an expression whose value nothing takes.
    fn for_effect(&mut self, id: ExpressionId, how: Dropped) {
        match self.module[id].kind {
            ExpressionKind::Call { callee, ref arguments } => {
                let result = self.call(id, callee, arguments, CallContext::Statement);
                self.discard(result, how);
            }
            ExpressionKind::Comprehension { ref clauses, element, is_lazy: false } => {
                self.comprehension(clauses, |this| this.for_effect(element, Dropped::Fixed))
            }
            ExpressionKind::Logic { is_and, ref operands } if let Some((&last, conditions)) = operands.split_last() => {
                let [done] = self.labels();
                for &condition in conditions {
                    let [next] = self.labels();
                    self.condition(condition, if is_and { [next, done] } else { [done, next] });
                    self.place(next);
                }
                self.for_effect(last, Dropped::Fixed);
                self.place(done);
            }
            ExpressionKind::Conditional { condition, then, otherwise } => {
                self.one_of(condition, [then, otherwise], |this, side| this.for_effect(side, Dropped::Fixed))
            }
            _ => {
                let operand = self.evaluate(id);
                self.discard(operand, Dropped::Fixed);
            }
        }
    }

    fn discard(&mut self, operand: Operand, how: Dropped) {
        match operand {
            Operand::Status(Status { place, call, .. }) if self.graph[place].kind == PlaceKind::Temporary => {
                self.emit(Event::Discard { place, how }, self.graph[call].span);
            }
            // A variable on its own is a way to tell a linter that it is known to be unused.
            _ => self.consume(operand, Usage::Read, self.statement),
        }
    }

    /// Only the outputs of a result are taken. A variable keeps its status for later.
    pub(super) fn pass_over(&mut self, whole: Operand) {
        match whole {
            Operand::Status(status) if self.graph[status.place].kind == PlaceKind::Temporary => {
                self.discard(whole, Dropped::Fixed)
            }
            _ if whole.place().is_some_and(|place| self.graph[place].carries_status) => {}
            _ => self.consume(whole, Usage::Read, self.statement),
        }
    }

    pub(super) fn first_part(&mut self, whole: Operand, span: Span) -> Operand {
        match whole {
            Operand::Status(status) => Operand::Status(Status { form: Form::Code, ..status }),
            Operand::Place(place) if self.graph[place].carries_status => whole,
            _ => self.escape(whole, span),
        }
    }

    pub(super) fn escape(&mut self, operand: Operand, span: Span) -> Operand {
        self.consume(operand, Usage::Escape, span);
        Operand::Unknown
    }

    pub(super) fn use_all(&mut self, expressions: &[ExpressionId], usage: Usage) {
        for &id in expressions {
            let operand = self.evaluate(id);
            self.consume(operand, usage, self.span(id));
        }
    }

    pub(super) fn evaluate(&mut self, id: ExpressionId) -> Operand {
        let span = self.span(id);
        match self.module[id].kind {
            ExpressionKind::Name if let Some(code) = self.code(id) => Operand::Constant(code),
            ExpressionKind::Name => self.read_variable(id),
            ExpressionKind::Number(number) => Operand::Constant(Constant::Number(number)),
            ExpressionKind::None => Operand::Constant(NONE),
            ExpressionKind::Attribute { object, name } => self.attribute(id, object, name),
            ExpressionKind::Subscript { object, ref index } => self.subscript(object, index, span),
            ExpressionKind::Call { callee, ref arguments } => self.call(id, callee, arguments, CallContext::Operand),
            ExpressionKind::Not(_) | ExpressionKind::Compare { .. } => self.verdict(id),
            ExpressionKind::Logic { is_and, ref operands } => self.logic(is_and, operands, span),
            ExpressionKind::Conditional { condition, then, otherwise } => {
                let result = self.temporary();
                self.one_of(condition, [then, otherwise], |this, side| {
                    let operand = this.evaluate(side);
                    this.examine(operand);
                    this.store(result, operand, span);
                });
                Operand::Place(result)
            }
            ExpressionKind::Walrus { target, value } => {
                let operand = self.evaluate(value);
                self.assign(target, operand);
                match (operand, self.read_variable(target)) {
                    (Operand::Status(status), Operand::Place(place) | Operand::Status(Status { place, .. })) => {
                        Operand::Status(Status { place, ..status })
                    }
                    _ => operand,
                }
            }
            ExpressionKind::Lambda(id) => {
                self.emit(Event::Closure(Definition { module: self.module, id }.function_id()), span);
                Operand::Unknown
            }
            ExpressionKind::Comprehension { ref clauses, element, .. } => {
                self.comprehension(clauses, |this| this.use_all(&[element], Usage::Escape));
                Operand::Unknown
            }
            ExpressionKind::Formatted(ref parts) => self.unknown_of(parts, Usage::Read),
            ExpressionKind::Sequence(ref parts) | ExpressionKind::Other(ref parts) => {
                self.unknown_of(parts, Usage::Escape)
            }
            ExpressionKind::Starred(inner) | ExpressionKind::Await(inner) => self.unknown_of(&[inner], Usage::Escape),
            ExpressionKind::Text(_) | ExpressionKind::Target => Operand::Unknown,
        }
    }

    fn one_of(&mut self, condition: ExpressionId, sides: [ExpressionId; 2], lower: impl Fn(&mut Self, ExpressionId)) {
        let [holds, fails, done] = self.labels();
        self.condition(condition, [holds, fails]);
        for (label, side) in [holds, fails].into_iter().zip(sides) {
            self.place(label);
            lower(self, side);
            self.go(done);
        }
        self.place(done);
    }

    fn unknown_of(&mut self, parts: &[ExpressionId], usage: Usage) -> Operand {
        self.use_all(parts, usage);
        Operand::Unknown
    }

    fn attribute(&mut self, whole: ExpressionId, object: ExpressionId, name: Span) -> Operand {
        let operand = self.evaluate(object);
        match self.module.text(name) {
            "value" => self.first_part(operand, self.span(whole)),
            "name" => {
                self.consume(operand, Usage::Read, self.span(whole));
                Operand::Unknown
            }
            _ => {
                self.consume(operand, Usage::Escape, self.span(whole));
                self.code(whole).map_or(Operand::Unknown, Operand::Constant)
            }
        }
    }

    /// The value of a name such as `cudaSuccess`.
    fn code(&self, id: ExpressionId) -> Option<Constant> {
        let may_be_code = matches!(api::get().word(self.module.text(self.module.last_name(id))), Some(Word::Code(..)));
        may_be_code.then(|| self.constant(id))?
    }

    pub(super) fn constant(&self, id: ExpressionId) -> Option<Constant> {
        match (&self.module[id].kind, self.meaning(id)) {
            (ExpressionKind::None, _) => Some(NONE),
            (_, Meaning::Number(number)) => Some(Constant::Number(number)),
            (_, Meaning::Code(family, number)) => Some(Constant::Code(family, number)),
            _ => None,
        }
    }

    fn subscript(&mut self, object: ExpressionId, index: &Index, span: Span) -> Operand {
        let whole = self.evaluate(object);
        match index {
            Index::At(0) => return self.first_part(whole, span),
            Index::At(1..) | Index::From(1..) => self.pass_over(whole),
            // Without any output, the last part is the status.
            Index::At(-1) if self.has_output(whole) => self.pass_over(whole),
            Index::Other(operands) => {
                self.consume(whole, Usage::Escape, span);
                self.use_all(operands, Usage::Escape);
            }
            _ => self.consume(whole, Usage::Escape, span),
        }
        Operand::Unknown
    }

    fn has_output(&self, result: Operand) -> bool {
        let Operand::Status(Status { call, form: Form::Tuple, .. }) = result else { return false };
        let function = self.graph[call].event.call().and_then(|call| call.api());
        function.is_some_and(|function| function.position(Argument::New).is_some())
    }

    /// `a or b` has the value of the operand that decides it.
    fn logic(&mut self, is_and: bool, operands: &[ExpressionId], span: Span) -> Operand {
        let ([done], result) = (self.labels(), self.temporary());
        for (position, &id) in operands.iter().enumerate() {
            let operand = self.evaluate(id);
            self.examine(operand);
            self.store(result, operand, span);
            if position + 1 < operands.len() {
                let [next] = self.labels();
                self.truth_of(id, operand, if is_and { [next, done] } else { [done, next] });
                self.place(next);
            }
        }
        self.place(done);
        Operand::Place(result)
    }

    fn comprehension(&mut self, clauses: &[Clause], element: impl FnOnce(&mut Self)) {
        let [done] = self.labels();
        // Where to go for another item, in the innermost loop so far.
        let mut next = done;
        for clause in clauses {
            let [inner] = self.labels();
            match *clause {
                Clause::For { target, iterable } => {
                    let [head] = self.labels();
                    self.use_all(&[iterable], Usage::Escape);
                    self.place(head);
                    self.next_item(target, [inner, std::mem::replace(&mut next, head)]);
                }
                Clause::If(condition) => self.condition(condition, [inner, next]),
            }
            self.place(inner);
        }
        element(self);
        self.go(next);
        self.place(done);
    }
}
