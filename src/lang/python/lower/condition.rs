//! Lowers conditions to tests and edges. In each pair of targets, the first is for a condition that holds.

use super::emit::Label;
use super::expression::NONE;
use super::{Form, Lowering, Operand, Status};
use crate::ir::{Constant, ConstantTest, Event, Mistake, Usage};
use crate::lang::python::syntax::{Comparison, ExpressionId, ExpressionKind};
use crate::source::Span;

impl Lowering<'_, '_> {
    pub(super) fn condition(&mut self, id: ExpressionId, targets @ [yes, no]: [Label; 2]) {
        match self.module[id].kind {
            ExpressionKind::Not(operand) => self.condition(operand, [no, yes]),
            ExpressionKind::Logic { is_and, ref operands } => {
                for &operand in operands {
                    let [next] = self.labels();
                    self.condition(operand, if is_and { [next, no] } else { [yes, next] });
                    self.place(next);
                }
                self.go(if is_and { yes } else { no });
            }
            ExpressionKind::Compare { left, operator, right } => match operator {
                Comparison::Equal => self.equals(left, right, self.span(id), targets),
                Comparison::NotEqual => self.equals(left, right, self.span(id), [no, yes]),
                Comparison::In => self.is_in(left, right, self.span(id), targets),
                Comparison::NotIn => self.is_in(left, right, self.span(id), [no, yes]),
            },
            _ => {
                let operand = self.evaluate(id);
                self.truth_of(id, operand, targets);
            }
        }
    }

    /// A condition as a value.
    pub(super) fn verdict(&mut self, id: ExpressionId) -> Operand {
        let ([holds, fails, done], result, first) = (self.labels(), self.temporary(), self.graph.nodes.len());
        self.condition(id, [holds, fails]);
        let is_of_status = |event: &Event| match event {
            Event::Test(test) => self.graph[test.place].carries_status || self.graph[test.place].is_verdict,
            _ => false,
        };
        self.graph[result].is_verdict = self.graph.nodes[first..].iter().any(|node| is_of_status(&node.event));
        for (label, value) in [(holds, 1), (fails, 0)] {
            self.place(label);
            self.store(result, Operand::Constant(Constant::Number(value)), self.span(id));
            self.go(done);
        }
        self.place(done);
        Operand::Place(result)
    }

    pub(super) fn truth_of(&mut self, id: ExpressionId, operand: Operand, targets @ [yes, no]: [Label; 2]) {
        let span = self.span(id);
        match operand {
            Operand::Constant(constant) => self.go(if constant.number().unwrap_or(0) == 0 { no } else { yes }),
            Operand::Status(status @ Status { form: Form::Tuple, .. }) => {
                self.constant_test(id, status, Mistake::TupleAsTruth, span, targets)
            }
            Operand::Status(status @ Status { form: Form::AlwaysTrue, .. }) => {
                self.constant_test(id, status, Mistake::EnumAsTruth, span, targets)
            }
            Operand::Status(Status { place, .. }) | Operand::Place(place) => {
                self.examine(operand);
                self.test(place, Constant::ZERO, span, [no, yes]);
            }
            Operand::Unknown => self.either(targets),
        }
    }

    fn equals(&mut self, left: ExpressionId, right: ExpressionId, span: Span, targets: [Label; 2]) {
        let is_reversed = self.constant(right).is_none() && self.constant(left).is_some();
        let (subject, other) = if is_reversed { (right, left) } else { (left, right) };
        let operand = self.evaluate(subject);
        self.is_among(subject, operand, &[other], span, targets);
    }

    fn is_in(&mut self, item: ExpressionId, collection: ExpressionId, span: Span, targets: [Label; 2]) {
        let operand = self.evaluate(item);
        match &self.module[collection].kind {
            ExpressionKind::Sequence(values) => self.is_among(item, operand, values, span, targets),
            _ => self.compare_unknown(operand, &[collection], span, targets),
        }
    }

    /// Whether `subject`, which evaluated to `operand`, equals one of `values`.
    pub(super) fn is_among(
        &mut self,
        subject: ExpressionId,
        operand: Operand,
        values: &[ExpressionId],
        span: Span,
        targets @ [yes, no]: [Label; 2],
    ) {
        let is_path = |&value: &ExpressionId| !matches!(self.module[value].kind, ExpressionKind::Call { .. });
        let constant = |value: &ExpressionId| self.constant(*value).filter(|_| is_path(value));
        let constants: Option<Vec<Constant>> = values.iter().map(constant).collect();
        let Some((place, constants)) = operand.place().zip(constants).filter(|(_, all)| !all.is_empty()) else {
            return self.compare_unknown(operand, values, span, targets);
        };
        if let Operand::Status(status @ Status { form: Form::Tuple, .. }) = operand
            && !constants.contains(&NONE)
        {
            return self.constant_test(subject, status, Mistake::TupleAsCode, span, targets);
        }
        self.examine(operand);
        for constant in constants {
            let [next] = self.labels();
            self.test(place, constant, span, [yes, next]);
            self.place(next);
        }
        self.go(no);
    }

    fn compare_unknown(&mut self, operand: Operand, others: &[ExpressionId], span: Span, targets: [Label; 2]) {
        self.consume(operand, Usage::Compare, span);
        self.use_all(others, Usage::Compare);
        self.either(targets);
    }

    /// The code was written as if either edge could be taken, so both stay.
    fn constant_test(&mut self, id: ExpressionId, status: Status, mistake: Mistake, test: Span, targets: [Label; 2]) {
        let node = self.emit(Event::Use { place: status.place, usage: Usage::Compare }, self.span(id));
        let can_be_indexed = matches!(self.module[id].kind, ExpressionKind::Name | ExpressionKind::Call { .. });
        let needs_index = Vec::from_iter((can_be_indexed && mistake == Mistake::TupleAsCode).then(|| self.span(id)));
        self.graph.constant_tests.push(ConstantTest { node, call: status.call, test, mistake, needs_index });
        self.either(targets);
    }
}
