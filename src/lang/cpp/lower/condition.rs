//! Lowers conditions to tests and edges.

use super::{Lowering, Operand};
use crate::ir::{Constant, Event, NodeId, Operator, PlaceId, PlaceKind, Test, Usage, Value};
use crate::lang::cpp::syntax::{self, Expression, ExpressionKind, Kind, Run};
use crate::source::Span;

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
                let declared = declaration.declarators.first();
                declared.map_or(Operand::Unknown, |declarator| Operand::Place(self.variable(declarator.name)))
            }
            None => self.evaluate(run, Usage::Escape),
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
            Operand::Place(place) if self.can_test(place, is_stable) => {
                return Some((self.test(place, Constant::ZERO, span, [no, yes]), false));
            }
            _ if is_stable => {
                let (key, is_negated) = self.as_less_than(run).unwrap_or((self.code.key(run), false));
                let (place, zero) = (self.condition_place(key), Operand::Constant(Constant::ZERO));
                let truth = if is_negated { self.binary(Operator::Equal, operand, zero) } else { operand };
                self.compute_condition(place, truth, span);
                self.test(place, Constant::ZERO, span, if is_negated { [yes, no] } else { [no, yes] });
            }
            _ => {
                self.consume(operand, Usage::Read, span);
                self.fork([yes, no])
            }
        }
        None
    }

    /// The analysis of statuses knows a condition by its spelling, and that of memory by this value.
    fn compute_condition(&mut self, to: PlaceId, truth: Operand, span: Span) {
        let value = self.unfollowed(truth);
        self.emit(Event::Store { to, value }, span);
    }

    /// One key for `a < b`, `b > a`, `a >= b` and `b <= a`, and whether `run` is one of the last two.
    fn as_less_than(&self, run: Run) -> Option<(u64, bool)> {
        let code = self.code;
        let binds_loosely = |kind| matches!(kind, Kind::Bitwise | Kind::Ampersand | Kind::Question | Kind::Comma);
        let mut operators =
            code.outermost(run).filter(|&at| code.text(at).starts_with(['<', '>']) || binds_loosely(code.kind(at)));
        let operator = operators.next().filter(|&at| !binds_loosely(code.kind(at)) && operators.next().is_none())?;
        let right = run.from(operator + 1 + usize::from(code.kind(operator + 1) == Kind::Assign));
        let allows_equal = code.text(right.start - 1).ends_with('=');
        let (left, right) = (code.key(run.until(operator)), code.key(right));
        let (less, more) =
            if code.text(operator).starts_with('<') != allows_equal { (left, right) } else { (right, left) };
        Some((less.rotate_left(1) ^ !more, allows_equal))
    }

    /// Anything can change a global while a loop runs.
    fn can_test(&self, place: PlaceId, is_stable: bool) -> bool {
        is_stable || !self.graph[place].kind.is_outside() || self.graph[place].is_tracked
    }

    /// Goes to the first target if the sides are equal. `spelling` lets a later, like comparison agree.
    pub(super) fn compare(
        &mut self,
        sides: [(Operand, Run); 2],
        span: Span,
        targets: [NodeId; 2],
        spelling: Option<(Run, Run)>,
    ) -> Option<NodeId> {
        match self.place_and_constant(sides) {
            Some((place, constant)) if self.can_test(place, spelling.is_some()) => {
                return Some(self.test(place, constant, span, targets));
            }
            _ => _ = self.consume_compared(sides),
        }
        if let [(Operand::Constant(left), _), (Operand::Constant(right), _)] = sides
            && let Some((left, right)) = left.number().zip(right.number())
        {
            self.go(targets[usize::from(left != right)]);
        } else if let Some((left, right)) = spelling {
            let (left, right) = (self.code.key(left), self.code.key(right));
            let place = self.condition_place(left.min(right).rotate_left(2) ^ left.max(right));
            let truth = self.binary(Operator::Equal, sides[0].0, sides[1].0);
            self.compute_condition(place, truth, span);
            self.test(place, Constant::ZERO, span, [targets[1], targets[0]]);
        } else {
            self.fork(targets);
        }
        None
    }

    fn place_and_constant(&mut self, [left, right]: [(Operand, Run); 2]) -> Option<(PlaceId, Constant)> {
        [(left.0, right), (right.0, left)].into_iter().find_map(|(subject, (other, spelled))| {
            let Operand::Place(place) = subject else { return None };
            let may_be_alias =
                self.graph[place].carries_status && spelled.len() == 1 && self.code.kind(spelled.start) == Kind::Name;
            let aliased = || may_be_alias.then(|| self.resolver.constant(self.code.span(spelled))).flatten();
            match other {
                Operand::Constant(constant @ Constant::Symbol(_)) => Some((place, aliased().unwrap_or(constant))),
                Operand::Constant(constant) => Some((place, constant)),
                Operand::Place(other) if self.graph[other].kind.is_outside() => Some((place, aliased()?)),
                _ => None,
            }
        })
    }

    /// Returns the side that is a status, if one is.
    fn consume_compared(&mut self, sides: [(Operand, Run); 2]) -> Option<PlaceId> {
        let mut status = None;
        for (operand, run) in sides {
            let this_side = operand.place().filter(|&place| self.graph[place].carries_status);
            self.note_use(operand, if this_side.is_some() { Usage::Compare } else { Usage::Read }, self.code.span(run));
            status = status.or(this_side);
        }
        status
    }

    /// The value of `left == right` or its negation.
    pub(super) fn verdict(&mut self, sides: [(Operand, Run); 2], is_equal: bool, span: Span) -> Operand {
        if let [(Operand::Constant(left), _), (Operand::Constant(right), _)] = sides
            && let Some((left, right)) = left.number().zip(right.number())
        {
            return Operand::Constant(Constant::Number(i64::from((left == right) == is_equal)));
        }
        let is_followed = |this: &Self, place: PlaceId| {
            let place = &this.graph[place];
            place.is_tracked || place.is_concurrency_flag || matches!(place.kind, PlaceKind::Parameter(_))
        };
        let Some((place, constant)) = self.place_and_constant(sides).filter(|&(place, _)| is_followed(self, place))
        else {
            let Some(from) = self.consume_compared(sides) else {
                let equal = self.binary(Operator::Equal, sides[0].0, sides[1].0);
                return if is_equal {
                    equal
                } else {
                    self.binary(Operator::Equal, equal, Operand::Constant(Constant::ZERO))
                };
            };
            let to = self.temporary();
            self.emit(Event::Derive { to, from }, span);
            return Operand::Place(to);
        };
        let (to, next) = (self.temporary(), self.label());
        self.branch(
            Event::Test(Test { place, constant, verdict: Some((to, is_equal)), branch: None, is_muted: false }),
            span,
            [next; 2],
        );
        self.place(next);
        Operand::Place(to)
    }

    /// The value of `&&` or `||`.
    pub(super) fn logic_value(&mut self, expression: &Expression) -> Operand {
        let span = self.code.span(expression.run);
        let first_node = self.graph.nodes.len();
        let (result, yes, no, end) = (self.temporary(), self.label(), self.label(), self.label());
        self.branch_on(expression, [yes, no], true);
        let tests_status = |event: &Event| matches!(event, Event::Test(test) if self.graph[test.place].carries_status);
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
        Operand::Place(result)
    }
}
