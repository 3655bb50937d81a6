//! Lowers sums, comparisons and other arithmetic to computed values.

use smallvec::SmallVec;

use super::{Lowering, Operand};
use crate::ir::{Computation, Constant, Event, Operator, PlaceId, Size, Usage, Value};
use crate::lang::cpp::syntax::{Expression, Kind, Run};
use crate::limits;
use crate::source::Span;

/// An operator as it is written. `a >= b` is `a < b`, negated.
#[derive(Clone, Copy)]
struct Infix {
    operator: Operator,
    /// The higher binds the tighter.
    precedence: u8,
    is_swapped: bool,
    is_negated: bool,
}

impl Lowering<'_> {
    /// `operands` are those of a chain such as `a + b * c < d`, whatever its precedence.
    pub(super) fn arithmetic(&mut self, operands: &[Expression], usage: Usage) -> Operand {
        if operands.len() > limits::COMPUTED_OPERANDS {
            operands.iter().for_each(|operand| _ = self.use_value(operand, usage));
            return Operand::Unknown;
        }
        let mut values: SmallVec<[Operand; 4]> = SmallVec::new();
        let mut waiting: SmallVec<[Infix; 4]> = SmallVec::new();
        for (position, operand) in operands.iter().enumerate() {
            let value = self.value(operand, usage);
            self.note_use(value, usage, self.code.span(operand.run));
            values.push(value);
            let next = operands.get(position + 1).map(|next| self.infix(operand.run.end, next.run.start));
            while let Some(&infix) =
                waiting.last().filter(|top| next.is_none_or(|next| next.precedence <= top.precedence))
            {
                waiting.pop();
                let (Some(right), Some(left)) = (values.pop(), values.pop()) else { break };
                values.push(self.apply(infix, left, right));
            }
            waiting.extend(next);
        }
        values.pop().unwrap_or(Operand::Unknown)
    }

    /// The operator whose tokens lie from `start` to `end`.
    fn infix(&self, start: usize, end: usize) -> Infix {
        let (text, operator) = (self.code.text(start), self.operator_at(start));
        let plain = |operator, precedence| Infix { operator, precedence, is_swapped: false, is_negated: false };
        let allows_equal = self.code.text(end - 1).ends_with('=');
        match text.as_bytes()[0] {
            b'<' | b'>' if end > start + 1 && !allows_equal => plain(operator, 3),
            first @ (b'<' | b'>') => Infix {
                is_swapped: (first == b'>') != allows_equal,
                is_negated: allows_equal,
                ..plain(Operator::Less, 2)
            },
            b'+' | b'-' => plain(operator, 4),
            _ if matches!(self.code.kind(start), Kind::Ampersand | Kind::Bitwise) => plain(operator, 1),
            _ => plain(operator, 5),
        }
    }

    /// Also that of a compound assignment.
    pub(super) fn operator_at(&self, index: usize) -> Operator {
        match self.code.bytes(index).first() {
            Some(b'+') => Operator::Add,
            Some(b'-') => Operator::Subtract,
            Some(b'&' | b'|') => Operator::Mask,
            Some(b'*') => Operator::Multiply,
            Some(b'/') => Operator::Divide,
            Some(b'%') => Operator::Remainder,
            Some(b'<') => Operator::ShiftLeft,
            first => Operator::Other(first.copied().unwrap_or_default()),
        }
    }

    fn apply(&mut self, infix: Infix, left: Operand, right: Operand) -> Operand {
        let (left, right) = if infix.is_swapped { (right, left) } else { (left, right) };
        let value = self.binary(infix.operator, left, right);
        if infix.is_negated { self.binary(Operator::Equal, value, Operand::Constant(Constant::ZERO)) } else { value }
    }

    pub(super) fn binary(&mut self, operator: Operator, left: Operand, right: Operand) -> Operand {
        let computation = Computation::Binary(operator, self.exact(left), self.exact(right));
        self.computed(computation).into()
    }

    /// Lowers `min`, `max` and `dim3`.
    pub(super) fn measuring_call(&mut self, name: &str, arguments: &[Run]) -> Option<Operand> {
        let operator = match (name, arguments.len()) {
            ("min", 2) => Operator::Min,
            ("max", 2) => Operator::Max,
            ("dim3", 1..=3) => Operator::Dimensions,
            _ => return None,
        };
        let values = self.argument_values(arguments, if self.in_message { Usage::Read } else { Usage::Escape }, true);
        Some(match operator {
            Operator::Dimensions => self.dimensions(&values),
            _ => self.binary(operator, values[0].into(), values[1].into()),
        })
    }

    pub(super) fn dimensions(&mut self, given: &[Value]) -> Operand {
        let [x, y, z] =
            std::array::from_fn(|at| given.get(at).map_or(Operand::Constant(Constant::Number(1)), |&it| it.into()));
        let rest = self.binary(Operator::Dimensions, y, z);
        self.binary(Operator::Dimensions, x, rest)
    }

    /// Lowers the `sizeof` of a type, a variable or its first element.
    pub(super) fn size_of(&mut self, operand: Run) -> Operand {
        let code = self.code;
        let of_value = Some(self.type_of_value(operand)).filter(|it| it.is_known());
        let is_type = || {
            code.kind(operand.start) != Kind::Star
                && operand.indices().all(|at| code.kind(at) != Kind::OpenBracket && code.kind(at) != Kind::Dot)
        };
        let measured = of_value.or_else(|| is_type().then(|| self.resolved(code.spelled_type(operand))));
        let measured = measured.unwrap_or_default();
        let local = self.local(self.token_key(operand.start)).filter(|_| operand.len() == 1);
        let is_reference = local.is_some_and(|it| self.graph[it].shape.is_reference);
        let is_of_pointer = measured.layers == 1 && measured.has_plain_pointer && !is_reference;
        let bytes = match measured.layers {
            0 => measured.bytes,
            _ if is_of_pointer => 8,
            _ => 0,
        };
        self.computed(Computation::Size(Size { spelling: code.key(operand) as u32, bytes, is_of_pointer })).into()
    }

    /// Lowers `place += other` and its like.
    pub(super) fn update(&mut self, place: PlaceId, operator: Operator, other: Operand, span: Span) {
        self.note_use(Operand::Place(place), Usage::Escape, span);
        let value = self.binary(operator, Operand::Place(place), other).as_argument();
        self.emit(Event::Store { to: place, value }, span);
    }
}
