//! Lowers names, fields, elements and addresses to places.

use super::expression::literal;
use super::{Lowering, Operand};
use crate::api;
use crate::ir::{
    ArgumentUse, Computation, ComputationId, Constant, Event, Home, Name, Place, PlaceId, PlaceKind, Projection, Usage,
    Value,
};
use crate::lang::cpp::syntax::{self, Expression, ExpressionKind, Kind, Run, UnitKind, is_upper_case};
use crate::limits;
use crate::source::Span;

impl Lowering<'_> {
    /// Equal computations share their id, so that `a[i + 1]` is one place.
    pub(super) fn computed(&mut self, computation: Computation) -> Value {
        let next = ComputationId(self.graph.computations.len() as u32);
        let id = *self.scopes.computations.entry(computation).or_insert(next);
        if id == next {
            self.graph.computations.push(computation);
        }
        Value::Computed(id)
    }

    pub(super) fn part(&mut self, base: PlaceId, projection: Projection, span: Span) -> PlaceId {
        if let Some(&known) = self.scopes.parts.get(&(base, projection)) {
            return known;
        }
        if self.graph.bases(base).nth(limits::NESTING).is_some() {
            self.exceeded.get_or_insert(limits::Limit::Nesting);
            return base;
        }
        let name = if let Projection::Field(name) = projection { name } else { self.graph[base].name };
        let is_concurrency_flag = name.text() == "concurrentManagedAccess";
        let home = Home::Part(base, projection);
        let place =
            self.add_place(Place { kind: PlaceKind::Part, home, name, span, is_concurrency_flag, ..Place::default() });
        if projection != Projection::Index(Value::Unknown) {
            self.scopes.parts.insert((base, projection), place);
        }
        // A macro's user may keep a status in it.
        if self.unit.kind == UnitKind::Macro {
            self.track(place);
        }
        place
    }

    /// Notes that the name at `index`, which is that of `place`, depends on a macro's arguments.
    pub(super) fn note_pasted(&mut self, place: PlaceId, index: usize) {
        self.graph.pasted_names.extend(self.pieces_of(index).map(|pieces| (place, pieces.into())));
    }

    /// A name, a constant, or a chain such as `a::b.c->d`.
    pub(super) fn path(&mut self, run: Run) -> Operand {
        let code = self.code;
        if run.len() == 1 && code.kind(run.start) != Kind::Name {
            return self.status_code(run).map_or_else(
                || Operand::Place(self.evaluate_argument(run.start, ArgumentUse::Value)),
                Operand::Constant,
            );
        }
        if let Some(place) = (run.len() == 1).then(|| self.known(self.token_key(run.start))).flatten() {
            return Operand::Place(place);
        }
        if let Some(constant) = literal(code, run).or_else(|| self.own_success(run)) {
            return Operand::Constant(constant);
        }
        let is_like_constant =
            self.first_member(run) == run.end && (run.len() > 1 || is_upper_case(code.text(run.start)));
        if is_like_constant && !self.names_handle(run) && !(run.len() == 1 && self.is_variable_macro(run.start)) {
            // `Status::kFailed` is `space::Status::kFailed` inside that namespace.
            let is_plain = run.len() > 3 && run.indices().all(|at| matches!(code.kind(at), Kind::Name | Kind::Scope));
            return Operand::Constant(Constant::Symbol(code.key(if is_plain { run.from(run.end - 3) } else { run })));
        }
        Operand::Place(self.path_place(run, Usage::Access))
    }

    /// The status code that `run` names, or that this macro is given for it.
    pub(super) fn status_code(&self, run: Run) -> Option<Constant> {
        let (code, run) = (self.code, self.code.without_parens(run));
        match (run.len(), code.kind(run.start)) {
            (1, Kind::Parameter) => {
                self.given_code.filter(|&(at, _)| at == code.tokens[run.start].link).map(|(_, given)| given)
            }
            (1, Kind::Name) => literal(code, run).filter(|it| matches!(it, Constant::Code(..))),
            _ => None,
        }
    }

    /// As in `Status::kSuccess`, inside the namespace `cutlass`.
    fn own_success(&self, path: Run) -> Option<Constant> {
        let library = (path.len() == 3).then(|| &self.code.source[self.unit.library.range()])?;
        let (name, family) = api::get().status_type_in(library)?;
        let is_success = self.code.text(path.start) == name
            && family.success.rsplit("::").next() == Some(self.code.text(path.end - 1));
        is_success.then_some(Constant::Code(family, 0))
    }

    fn is_variable_macro(&self, name: usize) -> bool {
        is_upper_case(self.code.text(name))
            && self.known(self.token_key(name)).is_none()
            && self.resolver.is_variable_macro(self.code.tokens[name].span)
    }

    /// The index of the first `.` or `->`, or else the end.
    fn first_member(&self, path: Run) -> usize {
        self.code.outermost(path).find(|&at| matches!(self.code.kind(at), Kind::Dot | Kind::Arrow)).unwrap_or(path.end)
    }

    /// `usage` is what the analysis of statuses is told of the name that a chain starts with.
    fn path_place(&mut self, run: Run, usage: Usage) -> PlaceId {
        let (code, span) = (self.code, self.code.span(run));
        let head = run.until(self.first_member(run));
        let members = run.from(head.end);
        if code.text(run.start) == "this" && !members.is_empty() {
            let field = members.from(members.start + 1);
            let field = field.until(self.first_member(field));
            let own = code.last_name(field).map_or(Name::NONE, |name| self.name_at(name));
            let place = self.outside(own, span);
            self.note_pasted(place, field.end - 1);
            return self.members(place, run.from(field.end), run);
        }
        let root = match code.last_name(head) {
            Some(name) if head.len() == 1 && code.kind(name) != Kind::Name => {
                self.evaluate_argument(name, ArgumentUse::Value)
            }
            Some(name) if head.len() == 1 && self.is_variable_macro(name) => {
                self.lone_name(name).place().unwrap_or_else(|| self.temporary())
            }
            Some(name) if head.len() == 1 => self.variable(name),
            Some(name) => self.qualified_variable(name, code.span(head)),
            None => self.temporary(),
        };
        if !members.is_empty() {
            self.note_use(Operand::Place(root), usage, span);
        }
        self.members(root, members, run)
    }

    /// Follows the `.a->b` of `members` from `place`. `whole` starts where the chain does.
    fn members(&mut self, mut place: PlaceId, mut members: Run, whole: Run) -> PlaceId {
        let code = self.code;
        while !members.is_empty() {
            let (operator, rest) = (members.start, members.from(members.start + 1));
            let field = rest.until(self.first_member(rest));
            let span = code.span(whole.until(field.end));
            if code.kind(operator) == Kind::Arrow {
                place = self.part(place, Projection::Index(Value::ZERO), code.span(whole.until(operator)));
            }
            let Some(name) = code.last_name(field) else { break };
            let count = self.graph.places.len();
            place = self.part(place, Projection::Field(self.name_at(name)), span);
            if self.graph.places.len() > count {
                self.note_pasted(place, name);
                self.shape_field(place, self.receiver_class(operator));
            }
            members = members.from(field.end);
        }
        place
    }

    /// The object of the method that ends `path`. `None` for a plain function.
    pub(super) fn receiver_in(&mut self, path: Run) -> Option<PlaceId> {
        let operator = self.last_member(path).filter(|&operator| operator > path.start)?;
        let object = self.path_place(path.until(operator), Usage::Escape);
        if operator == path.start + 1 {
            self.note_use(Operand::Place(object), Usage::Escape, self.code.span(path));
        }
        Some(self.through(object, operator, path))
    }

    /// The same for `start.a.method`, where `start` is no name.
    pub(super) fn receiver_after(&mut self, start: &Expression, path: Run) -> PlaceId {
        let (operator, whole) = (self.last_member(path).unwrap_or(path.start), Run::new(start.run.start, path.end));
        let base = self.base(start, Usage::Escape, self.code.span(start.run));
        let object = self.members(base, path.until(operator), whole);
        self.through(object, operator, whole)
    }

    fn last_member(&self, path: Run) -> Option<usize> {
        self.code.outermost(path).filter(|&at| matches!(self.code.kind(at), Kind::Dot | Kind::Arrow)).last()
    }

    /// What the `.` or `->` at `operator` applies to.
    fn through(&mut self, place: PlaceId, operator: usize, whole: Run) -> PlaceId {
        match self.code.kind(operator) {
            Kind::Arrow => self.part(place, Projection::Index(Value::ZERO), self.code.span(whole.until(operator))),
            _ => place,
        }
    }

    /// The place of `p[i]`, `*p` or `(x).y`.
    pub(super) fn element(&mut self, expression: &Expression, usage: Usage) -> PlaceId {
        let (run, span) = (expression.run, self.code.span(expression.run));
        let (base, index) = match &expression.kind {
            ExpressionKind::Subscript { base, index } => {
                let indices = self.argument_values(&self.code.split_commas(*index), Usage::Read, true);
                (base, if let [only] = *indices { only } else { Value::Unknown })
            }
            ExpressionKind::Member(base) => {
                let start = self.base(base, usage, span);
                return self.members(start, run.from(base.run.end), run);
            }
            ExpressionKind::Unary { operand, .. } if self.is_optional_pointer(operand.run) => {
                return self.base(operand, usage, span);
            }
            ExpressionKind::Unary { operand, .. } => (operand, Value::ZERO),
            _ => return self.temporary(),
        };
        let base = self.base(base, usage, span);
        self.part(base, Projection::Index(index), span)
    }

    fn is_optional_pointer(&self, value: Run) -> bool {
        // Only a local or a call's result is followed from the `return` that made it.
        let is_local = value.len() == 1 && self.local_named(self.token_key(value.start)).is_some();
        (is_local || self.code.kind_before(value.end) == Kind::CloseParen)
            && self.type_of_value(value).is_optional_pointer
    }

    /// A place that holds the value of `expression`.
    fn base(&mut self, expression: &Expression, usage: Usage, span: Span) -> PlaceId {
        let operand = match expression.kind {
            ExpressionKind::Path => Operand::Place(self.path_place(expression.run, usage)),
            _ => self.value(expression, usage),
        };
        self.note_use(operand, usage, span);
        match operand {
            Operand::Place(place) => place,
            Operand::ResultOf(node) => self.yielded_by(node),
            Operand::Computed(id) if let Computation::Copy(place) = self.graph[id] => place,
            _ => {
                let (to, value) = (self.temporary(), self.unfollowed(operand));
                self.emit(Event::Store { to, value }, span);
                to
            }
        }
    }

    pub(super) fn address_of(&mut self, operand: &Expression, usage: Usage) -> Operand {
        let place = match &operand.kind {
            ExpressionKind::Parens(inner) => {
                let inner = syntax::expression(self.code, *inner);
                return inner.map_or(Operand::Unknown, |inner| {
                    self.nest(Operand::Unknown, |this| this.address_of(&inner, usage))
                });
            }
            ExpressionKind::Path => self.path_place(operand.run, usage),
            ExpressionKind::Subscript { .. }
            | ExpressionKind::Member(_)
            | ExpressionKind::Unary { operator: Kind::Star, .. } => self.element(operand, usage),
            _ => match self.value(operand, usage) {
                Operand::Place(place) if self.graph[place].kind != PlaceKind::Temporary => place,
                other => {
                    self.consume(other, Usage::Escape, self.code.span(operand.run));
                    return Operand::Unknown;
                }
            },
        };
        self.note_address(place);
        Operand::AddressOf(place)
    }
}
