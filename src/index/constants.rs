//! The numbers that `#define`s and `const` globals stand for.

use super::file::File;
use super::scope::Scope;
use crate::ir::{Constant, Operator, name_key};
use crate::lang::cpp::lower::literal;
use crate::lang::cpp::syntax::{Code, Definition, Kind, MacroBody, Run, UnitKind, with_code};
use crate::limits;

impl Scope<'_> {
    /// What the name with this key stands for, if all its definitions in sight agree.
    pub fn number(&self, key: u64) -> Option<i64> {
        self.number_at_depth(key, 0)
    }

    fn number_at_depth(&self, key: u64, depth: u8) -> Option<i64> {
        self.numbers.get_or(key, || {
            let definitions = self.index.visible(self.file, key, u32::MAX, |_| true);
            let mut values = definitions.iter().map(|&(file, definition)| self.defined_number(file, definition, depth));
            values.next().flatten().filter(|&first| values.all(|other| other == Some(first)))
        })
    }

    fn defined_number(&self, file: &File, definition: &Definition, depth: u8) -> Option<i64> {
        match definition.kind {
            UnitKind::Macro => {
                let body = MacroBody::read(file.text(), definition.span, None);
                let code = body.code(file.text());
                // Without brackets, a sum binds to whatever stands around the macro's use.
                let is_whole = code.outermost(code.all()).all(|at| code.kind(at) != Kind::Sign);
                self.evaluate(code, code.all(), depth).filter(|_| is_whole && body.parameters.is_none())
            }
            UnitKind::Declaration => with_code(file.text(), definition.span, |code| {
                let mut declared = code.declared(code.all()).into_iter();
                let declared = declared.find(|it| code.tokens[it.name].span == definition.name)?;
                let is_constant =
                    code.has_word(code.all(), &["const", "constexpr"]) && code.type_of(&declared).layers == 0;
                self.evaluate(code, code.value_of(&declared).filter(|_| is_constant)?, depth)
            }),
            _ => None,
        }
    }

    fn evaluate(&self, code: Code, run: Run, depth: u8) -> Option<i64> {
        let (run, depth) = (code.without_parens(run), Some(depth + 1).filter(|&it| it < limits::CONSTANT_DEPTH)?);
        if run.len() == 1 {
            let named = || self.number_at_depth(name_key(code.bytes(run.start)), depth);
            return if code.kind(run.start) == Kind::Name {
                named()
            } else {
                literal(code, run).and_then(Constant::number)
            };
        }
        let operator_at = |at: usize| match code.text(at) {
            "<" if code.text(at + 1) == "<" => Some((0, Operator::ShiftLeft, at, 2)),
            "+" => Some((1, Operator::Add, at, 1)),
            "-" => Some((1, Operator::Subtract, at, 1)),
            "*" => Some((2, Operator::Multiply, at, 1)),
            "/" => Some((2, Operator::Divide, at, 1)),
            _ => None,
        };
        // The last of those that bind least is applied last.
        let operators = code.outermost(run).filter_map(operator_at);
        let (_, operator, at, length) = operators.min_by_key(|&(precedence, _, at, _)| (precedence, !at))?;
        operator
            .on_counts(self.evaluate(code, run.until(at), depth)?, self.evaluate(code, run.from(at + length), depth)?)
    }
}
