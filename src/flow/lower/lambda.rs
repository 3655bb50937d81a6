//! Lowers lambdas: as units of their own, or in place when they are called at once.

use super::{Exits, Lowering, Operand, parameters};
use crate::flow::graph::{Event, Usage, VarKind};
use crate::syntax::{Kind, Run, Unit, UnitKind};

impl Lowering<'_> {
    fn lambda_unit(&self, run: Run) -> Unit {
        let code = self.code;
        let body = Run::new(code.partner(run.end - 1), run.end);
        let head = Run::new(code.after(run.start), body.start);
        let list = code.find(head, Kind::OpenParen);
        // `name = [...]` names it for the calls that follow.
        let is_named =
            code.kind_before(run.start) == Kind::Assign && code.kind(run.start.wrapping_sub(2)) == Kind::Name;
        Unit {
            kind: UnitKind::Lambda,
            name: if is_named { code.tokens[run.start - 2].span } else { Default::default() },
            scope: self.unit.scope,
            is_member: self.unit.is_member,
            is_destructor: false,
            before_name: run.until(list.unwrap_or(head.start)),
            parameters: list.map_or(Run::default(), |list| code.inside(list)),
            after_parameters: head.from(list.map_or(head.start, |list| code.after(list))),
            body,
        }
    }

    pub(super) fn closure(&mut self, run: Run) {
        self.nested.push(self.lambda_unit(run));
        self.capture(run);
        let span = self.code.span(run);
        self.emit(Event::Closure(span.start), span);
    }

    /// A lambda that is called where it is written is part of this unit's flow.
    pub(super) fn inline_lambda(&mut self, run: Run, arguments: Run) -> Operand {
        let (code, unit) = (self.code, self.lambda_unit(run));
        let given: Vec<Operand> =
            code.split_commas(arguments).into_iter().map(|argument| self.evaluate(argument, Usage::Escape)).collect();
        let (result, end) = (self.temporary(), self.label());
        self.scoped(|this| {
            let mut declared = parameters(code, unit.parameters).into_iter();
            for operand in given {
                match declared.next().and_then(|parameter| Some((parameter.name?, parameter.family))) {
                    Some((name, family)) => {
                        let var = this.declare(name, VarKind::Local);
                        this.graph[var].declared = family;
                        this.store(var, operand, code.span(arguments));
                    }
                    None => this.consume(operand, Usage::Escape, code.span(arguments)),
                }
            }
            let inner = Exits { on_throw: this.exits.on_throw, on_return: Some((end, result)), ..Exits::default() };
            let outer = std::mem::replace(&mut this.exits, inner);
            this.statements(unit.body);
            this.exits = outer;
        });
        self.place(end);
        Operand::Var(result)
    }
}
