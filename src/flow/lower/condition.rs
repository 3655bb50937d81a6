//! Lowers conditions to tests and edges.

use super::{Lowering, Operand};
use crate::flow::graph::{Constant, Event, NodeId, Test, Usage, Value, VarId, VarKind};
use crate::source::Span;
use crate::syntax::{self, Expression, ExpressionKind, Kind, Run};

/// The test that is a whole condition, and whether equality makes the condition true.
type SingleTest = Option<(NodeId, bool)>;

impl Lowering<'_> {
    /// Goes to the first target if `run` holds. `is_stable` is false in a loop's header, whose value must change.
    pub(super) fn condition(&mut self, run: Run, targets: [NodeId; 2], is_stable: bool) -> SingleTest {
        let is_declaration = self.declares(run);
        self.nest(None, |this| match syntax::expression(this.code, run).filter(|_| !is_declaration) {
            Some(expression) => this.branch_on(&expression, targets, is_stable),
            None => {
                let operand = this.condition_operand(run);
                this.truth_of(operand, run, targets, is_stable)
            }
        })
    }

    fn declares(&self, run: Run) -> bool {
        self.code.find(run, Kind::Assign).is_some() && self.code.declaration(run).is_some()
    }

    /// The value of a condition, which may declare a variable.
    pub(super) fn condition_operand(&mut self, run: Run) -> Operand {
        match self.code.declaration(run).filter(|_| self.declares(run)) {
            Some(declaration) => {
                self.declaration(&declaration, false);
                let declared =
                    declaration.declarators.first().map(|declarator| Run::new(declarator.name, declarator.name + 1));
                declared.map_or(Operand::Unknown, |name| Operand::Var(self.variable(name)))
            }
            None => self.evaluate_exactly(run, Usage::Escape),
        }
    }

    pub(super) fn branch_on(
        &mut self,
        expression: &Expression,
        targets @ [yes, no]: [NodeId; 2],
        is_stable: bool,
    ) -> SingleTest {
        let code = self.code;
        match &expression.kind {
            ExpressionKind::Parens(inner) if code.kind(inner.start) != Kind::OpenBrace => {
                self.condition(*inner, targets, is_stable)
            }
            ExpressionKind::Unary { operator: Kind::Not, operand } => {
                self.branch_on(operand, [no, yes], is_stable).map(|(test, is_equal)| (test, !is_equal))
            }
            ExpressionKind::Logic { is_and, operands } => {
                for operand in operands {
                    let next = self.label();
                    self.branch_on(operand, if *is_and { [next, no] } else { [yes, next] }, is_stable);
                    self.place(next);
                }
                self.go(if *is_and { yes } else { no });
                None
            }
            ExpressionKind::Equality { is_equal, left, right } => {
                let sides = [left, right].map(|side| (self.value(side, Usage::Escape), side.run));
                let spelling = is_stable.then_some((left.run, right.run));
                let test = self.compare(
                    sides,
                    code.span(expression.run),
                    if *is_equal { targets } else { [no, yes] },
                    spelling,
                );
                test.map(|test| (test, *is_equal))
            }
            _ => {
                let operand = self.value(expression, Usage::Escape);
                self.truth_of(operand, expression.run, targets, is_stable)
            }
        }
    }

    fn truth_of(&mut self, operand: Operand, run: Run, [yes, no]: [NodeId; 2], is_stable: bool) -> SingleTest {
        let span = self.code.span(run);
        match operand {
            Operand::Constant(constant) if let Some(number) = constant.number() => {
                self.go(if number == 0 { no } else { yes })
            }
            Operand::Var(var) if self.can_test(var, is_stable) => {
                return Some((self.test(var, Constant::ZERO, span, [no, yes]), false));
            }
            _ if is_stable => {
                let var = self.condition_var(run);
                self.test(var, Constant::ZERO, span, [no, yes]);
            }
            _ => self.fork([yes, no]),
        }
        None
    }

    /// Anything can change a global while a loop runs.
    fn can_test(&self, var: VarId, is_stable: bool) -> bool {
        is_stable || self.graph[var].kind != VarKind::Outside || self.graph[var].is_tracked
    }

    /// Goes to the first target if the sides are equal. `spelling` lets a later, like comparison agree.
    pub(super) fn compare(
        &mut self,
        sides: [(Operand, Run); 2],
        span: Span,
        targets: [NodeId; 2],
        spelling: Option<(Run, Run)>,
    ) -> Option<NodeId> {
        match self.var_and_constant(sides) {
            Some((var, constant)) if self.can_test(var, spelling.is_some()) => {
                return Some(self.test(var, constant, span, targets));
            }
            _ => self.consume_compared(sides),
        }
        if let [(Operand::Constant(left), _), (Operand::Constant(right), _)] = sides
            && let Some((left, right)) = left.number().zip(right.number())
        {
            self.go(targets[usize::from(left != right)]);
        } else if let Some((left, right)) = spelling {
            let (left, right) = if self.code.key(left) <= self.code.key(right) { (left, right) } else { (right, left) };
            let var = self.condition_var(left);
            self.test(var, Constant::Symbol(self.code.key(right)), span, targets);
        } else {
            self.fork(targets);
        }
        None
    }

    fn var_and_constant(&mut self, [left, right]: [(Operand, Run); 2]) -> Option<(VarId, Constant)> {
        [(left.0, right), (right.0, left)].into_iter().find_map(|(subject, (other, spelled))| {
            let Operand::Var(var) = subject else { return None };
            let may_be_alias =
                self.graph[var].carries_status && spelled.len() == 1 && self.code.kind(spelled.start) == Kind::Name;
            let aliased = || may_be_alias.then(|| self.definitions.constant(self.code.span(spelled))).flatten();
            match other {
                Operand::Constant(constant @ Constant::Symbol(_)) => Some((var, aliased().unwrap_or(constant))),
                Operand::Constant(constant) => Some((var, constant)),
                Operand::Var(other) if self.graph[other].kind == VarKind::Outside => Some((var, aliased()?)),
                _ => None,
            }
        })
    }

    /// A status compared with an unknown value may be handled in any way.
    fn consume_compared(&mut self, sides: [(Operand, Run); 2]) {
        for (operand, run) in sides {
            let is_status = matches!(operand, Operand::Var(var) if self.graph[var].carries_status);
            self.consume(operand, if is_status { Usage::Escape } else { Usage::Read }, self.code.span(run));
        }
    }

    /// The value of `left == right` or its negation.
    pub(super) fn verdict(&mut self, sides: [(Operand, Run); 2], is_equal: bool, span: Span) -> Operand {
        if let [(Operand::Constant(left), _), (Operand::Constant(right), _)] = sides
            && let Some((left, right)) = left.number().zip(right.number())
        {
            return Operand::Constant(Constant::Number(i64::from((left == right) == is_equal)));
        }
        let is_followed = |this: &Self, var: VarId| {
            let var = &this.graph[var];
            var.is_tracked || var.is_concurrency_flag || matches!(var.kind, VarKind::Parameter(_))
        };
        let Some((var, constant)) = self.var_and_constant(sides).filter(|&(var, _)| is_followed(self, var)) else {
            self.consume_compared(sides);
            return Operand::Unknown;
        };
        let (to, next) = (self.temporary(), self.label());
        self.branch(
            Event::Test(Test { var, constant, verdict: Some((to, is_equal)), branch: None, is_muted: false }),
            span,
            [next; 2],
        );
        self.place(next);
        Operand::Var(to)
    }

    /// The value of `&&` or `||`.
    pub(super) fn logic_value(&mut self, expression: &Expression) -> Operand {
        let span = self.code.span(expression.run);
        let first_node = self.graph.nodes.len();
        let (result, yes, no, end) = (self.temporary(), self.label(), self.label(), self.label());
        self.branch_on(expression, [yes, no], true);
        let tests_status = |event: &Event| matches!(event, Event::Test(test) if self.graph[test.var].carries_status);
        if self.graph.nodes[first_node..].iter().any(|node| tests_status(&node.event)) {
            self.carry_status(result);
            self.graph[result].is_verdict = true;
        }
        for (label, truth) in [(yes, 1), (no, 0)] {
            self.place(label);
            self.emit(Event::Store { to: result, value: Value::Constant(Constant::Number(truth)) }, span);
            self.go(end);
        }
        self.place(end);
        Operand::Var(result)
    }
}
