//! Lowers lambdas: as units of their own, or in place when they are called at once.

use super::places::{Captures, Local};
use super::{Exits, Lowering, Operand, parameters};
use crate::ir::{Computation, Event, FunctionId, PlaceKind, Touch, Usage};
use crate::lang::cpp::syntax::{Kind, Run, Unit, UnitKind};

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
            library: self.unit.library,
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

    pub(super) fn lambda_id(&self, run: Run) -> FunctionId {
        FunctionId { file: self.file, at: self.code.tokens[run.start].span.start }
    }

    pub(super) fn closure(&mut self, run: Run) -> Operand {
        let (lambda, captures) = (self.lambda_id(run), self.capture(run, true));
        self.nested.push((self.lambda_unit(run), captures));
        self.emit(Event::Closure(lambda), self.code.span(run));
        self.computed(Computation::Closure(lambda)).into()
    }

    /// Code that runs at some other time can reach every local that it names, unless it declares that name itself.
    pub(super) fn capture(&mut self, run: Run, is_lambda: bool) -> Captures {
        let code = self.code;
        let mut captures = Captures::new();
        // Each name that the code declares, and the index at which its scope ends.
        let mut shadows: Vec<(u64, usize)> = Vec::new();
        let mut block_ends = vec![run.end];
        for index in run.indices() {
            block_ends.pop_if(|end| *end == index);
            let key = match code.kind(index) {
                Kind::OpenBrace => {
                    block_ends.push(code.after(index));
                    continue;
                }
                Kind::Parameter | Kind::PastedParameter => {
                    self.mention(Run::new(index, index + 1));
                    continue;
                }
                Kind::Name if !matches!(code.kind_before(index), Kind::Dot | Kind::Arrow) => self.token_key(index),
                _ => continue,
            };
            let Some(local) = self.local_named(key) else { continue };
            shadows.retain(|&(_, end)| index < end);
            if self.is_declared_at(index) {
                shadows.push((key, block_ends.last().copied().unwrap_or(run.end)));
            } else if shadows.iter().all(|&(shadow, _)| shadow != key)
                && captures.iter().all(|&(known, _)| known != key)
            {
                captures.push((key, local.clone()));
                if let Some(place) = self.local(key) {
                    self.graph[place].is_aliased = true;
                    // As in `[owner = pointer]`, which the lambda's body knows by another name.
                    let is_renamed = block_ends.len() == 1
                        && !matches!(code.kind_before(index), Kind::Ampersand | Kind::OpenBracket | Kind::Comma);
                    match is_lambda && !is_renamed {
                        true => self.graph.captures.push((self.lambda_id(run), place)),
                        false => self.touch(Operand::AddressOf(place), Touch::Escape, code.span(run)),
                    }
                }
            }
        }
        captures
    }

    /// Whether a type comes before the name at `index`.
    fn is_declared_at(&self, index: usize) -> bool {
        let code = self.code;
        let marks =
            (0..index).rev().take_while(|&at| matches!(code.kind(at), Kind::Star | Kind::Ampersand)).take(4).count();
        let before = code.kind_before(index - marks);
        (before == Kind::Type || (before == Kind::Name && marks == 0))
            && matches!(
                code.kind(index + 1),
                Kind::Assign | Kind::Semicolon | Kind::Comma | Kind::CloseParen | Kind::OpenBrace
            )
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
                match declared.next().and_then(|parameter| Some((parameter.name?, parameter))) {
                    Some((name, parameter)) => {
                        let place = this.declare(name, PlaceKind::Local);
                        this.graph[place].declared = parameter.family;
                        this.describe(place, Local::of_type(parameter.declared));
                        this.graph[place].shape.is_reference = parameter.is_output;
                        this.begin_with(place, operand, code.span(arguments));
                    }
                    None => this.consume(operand, Usage::Escape, code.span(arguments)),
                }
            }
            let inner = Exits {
                on_throw: this.exits.on_throw,
                on_return: Some((this.destination(end), result)),
                ..Exits::default()
            };
            let outer = std::mem::replace(&mut this.exits, inner);
            this.statements(unit.body);
            this.exits = outer;
        });
        self.place(end);
        Operand::Place(result)
    }
}
