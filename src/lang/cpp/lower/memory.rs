//! What [`Detail::Memory`] adds: how places relate, pointers into them, and the methods of containers.

use super::places::Local;
use super::{Lowering, Operand};
use crate::api::Role;
use crate::ir::{Detail, Event, Graph, Name, Owner, Place, PlaceId, PlaceKind, Shape, Usage, Value};
use crate::lang::cpp::syntax::{Declaration, Declarator, Expression, Kind, Run, Type};
use crate::source::Span;

/// A place that is spelled with more tokens is not followed.
const LONGEST_SPELLING: usize = 48;

/// In tokens, from a table of kernel arguments to its launch.
const FARTHEST_LAUNCH: usize = 1024;

/// What a method of a standard container does with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ContainerMethod {
    /// Gives a pointer to its first element.
    Data,
    Append,
    /// Hands out no element.
    Inert,
}

fn container_method(name: &str) -> Option<ContainerMethod> {
    Some(match name {
        "data" | "c_str" => ContainerMethod::Data,
        "push_back" | "emplace_back" => ContainerMethod::Append,
        "size" | "empty" | "capacity" | "length" | "resize" | "reserve" | "clear" => ContainerMethod::Inert,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn follows_memory(&self) -> bool {
        self.detail == Detail::Memory
    }

    /// Whether the place gets an event at each use.
    pub(super) fn is_followed(&self, place: PlaceId) -> bool {
        self.graph[place].is_tracked || (self.follows_memory() && self.graph[place].kind != PlaceKind::Condition)
    }

    /// Whether a call's own argument list shows this use, so that it needs no event.
    pub(super) fn is_shown_by_call(&self, operand: Operand) -> bool {
        let place = operand.as_argument().named_place();
        self.follows_memory() && place.is_some_and(|place| !self.graph[place].carries_status)
    }

    /// Evaluates a call's argument. A nested call's result gets a place, so that it can be followed.
    pub(super) fn passed(&mut self, run: Run, usage: Usage) -> Operand {
        match self.evaluate(run, usage) {
            result @ Operand::ResultOf(_) if self.follows_memory() => self.settle(result, self.code.span(run)).into(),
            operand => operand,
        }
    }

    /// Notes what the declaration of a local or a parameter tells.
    pub(super) fn shape_variable(&mut self, place: PlaceId, specifiers: Run, declarator: &Declarator, resolved: Type) {
        let (code, last) = (self.code, specifiers.end.saturating_sub(1));
        let is_integer_alias = |name: &str| name == "size_t" || name.trim_start_matches('u').starts_with("int");
        let is_arithmetic =
            code.text(last) != "auto" && (code.kind(last) == Kind::Type || is_integer_alias(code.text(last)));
        let is_container = || {
            let head = specifiers.until(code.find(specifiers, Kind::Less).unwrap_or(specifiers.end));
            !declarator.is_pointer()
                && code.has_word(head, &["vector", "array", "string"])
                && !self.resolver.is_class(self.name_at(head.end - 1))
        };
        let is_storage =
            !declarator.is_reference && (code.kind(declarator.name + 1) == Kind::OpenBracket || is_container());
        let (is_local, is_instance) = (self.graph[place].kind == PlaceKind::Local, self.is_instance(resolved));
        let shape = &mut self.graph.places[place.0 as usize].shape;
        shape.is_number = is_arithmetic && !declarator.is_pointer();
        shape.has_array_elements = !is_arithmetic
            && resolved.class.text().len() > 1
            && !resolved.is_scalar
            && resolved.layers == 1
            && !self.resolver.is_class(resolved.class);
        shape.declared_bare_at =
            declarator.value.is_none_or(|value| value.is_empty()).then_some(code.tokens[declarator.name].span.start);
        (shape.is_storage, shape.is_instance) = (is_storage && is_local, is_instance);
    }

    fn is_instance(&self, declared: Type) -> bool {
        match declared.layers {
            0 => {
                self.resolver.is_class(declared.class)
                    || (declared.class == Type::standard().class && !declared.is_scalar)
            }
            _ => declared.is_smart_pointer,
        }
    }

    /// Notes what the spelling of a field, an element or a global tells. `last` is the index of its last name.
    pub(super) fn shape_part(&mut self, place: PlaceId, run: Run, last: Option<usize>, is_of_this: bool) {
        let code = self.code;
        let is_unsteady = |index: usize| match code.kind(index) {
            Kind::Step | Kind::Assign | Kind::CompoundAssign | Kind::Parameter | Kind::PastedParameter => true,
            kind => kind == Kind::OpenParen && code.kind_before(index) == Kind::Name && index > run.start,
        };
        let after_name = run.from(last.map_or(run.end, |last| last + 1));
        let subscripts = code.outermost(after_name).filter(|&index| code.kind(index) == Kind::OpenBracket).count()
            + usize::from(code.kind(run.start) == Kind::Star);
        let (owner, declared) = last.map_or((Owner::Function, None), |last| self.owner_of(last, is_of_this));
        let held = (0..subscripts).fold(declared.unwrap_or_default(), |outer, _| outer.element());
        let is_instance = self.is_instance(held);
        let is_inline = subscripts == 0 && last.is_some_and(|last| code.kind_before(last) == Kind::Dot);
        let base =
            (subscripts == 0 && !is_of_this || last != Some(run.start)).then(|| self.path_before(run, last?)).flatten();
        let shape = &mut self.graph[place].shape;
        (shape.owner, shape.subscripts, shape.is_instance) = (owner, subscripts as u8, is_instance);
        (shape.base, shape.is_inline) = (base, is_inline);
        shape.is_vague = run.len() > LONGEST_SPELLING || run.indices().any(is_unsteady);
    }

    /// For a field or a global that a wrapper names. Only a macro's plain name surely means what it does here.
    pub(super) fn shape_spliced(&mut self, place: PlaceId, is_macro: bool) {
        let (name, is_plain) = (
            self.graph[place].name,
            is_macro && self.graph[place].kind == PlaceKind::Global && !self.graph[place].name.text().contains('#'),
        );
        let field = self.resolver.field_owner(self.scope, name).filter(|_| is_plain && self.unit.is_member);
        let global = || (is_plain && self.resolver.variable(Name::NONE, name).is_some()).then_some(Owner::Global);
        let owner = field.map(Owner::Class).or_else(global).unwrap_or(Owner::Unknown);
        let shape = &mut self.graph[place].shape;
        if shape.owner == Owner::Function {
            (shape.owner, shape.is_vague) = (owner, !is_plain);
        }
    }

    /// The place of `a->b` in `a->b.c`.
    fn path_before(&mut self, run: Run, name: usize) -> Option<PlaceId> {
        let code = self.code;
        let is_path = |index| matches!(code.kind(index), Kind::Name | Kind::Dot | Kind::Arrow | Kind::Scope);
        let is_member = name > run.start + 1 && matches!(code.kind_before(name), Kind::Dot | Kind::Arrow);
        (is_member && run.len() <= LONGEST_SPELLING && run.indices().all(is_path))
            .then(|| self.variable(run.until(name - 1)))
    }

    fn owner_of(&self, name: usize, is_of_this: bool) -> (Owner, Option<Type>) {
        let (code, spelled) = (self.code, self.name_at(name));
        let field_of = |class: Name| {
            let owner = self.resolver.field_owner(class, spelled)?;
            Some((Owner::Class(owner), self.resolver.field(class, spelled)))
        };
        let global = || self.resolver.variable(Name::NONE, spelled).map(|declared| (Owner::Global, Some(declared)));
        let found = match code.kind_before(name) {
            Kind::Dot | Kind::Arrow => field_of(self.receiver_class(name - 1)),
            Kind::Scope if code.is_qualified(name) => field_of(self.name_at(name - 2)).or_else(global),
            _ if !is_of_this && let Some(local) = self.local_named(spelled.key()) => {
                Some((Owner::Function, Some(local.declared)))
            }
            _ => self.unit.is_member.then(|| field_of(self.scope)).flatten().or_else(global),
        };
        found.unwrap_or((Owner::Unknown, None))
    }

    /// Ties `a[i]`, `*a` or `(a).b`, spelled as `run`, to its base and to the variables that it names.
    pub(super) fn link_element(&mut self, place: PlaceId, run: Run, base: Operand) {
        let code = self.code;
        let names = run.until(run.start + LONGEST_SPELLING).indices().filter(|&index| code.kind(index) == Kind::Name);
        let named: Vec<PlaceId> = names.filter_map(|index| self.known(self.token_key(index))).collect();
        let is_zero_index =
            run.len() > 3 && code.text(run.end - 2) == "0" && code.kind(run.end - 3) == Kind::OpenBracket;
        let shape = &mut self.graph[place].shape;
        shape.base = base.as_argument().pointer().filter(|&base| base != place);
        shape.is_first_element =
            matches!(base, Operand::Place(_)) && (code.kind(run.start) == Kind::Star || is_zero_index);
        shape.is_inline = false;
        for variable in named {
            if !shape.spelled_with.contains(&variable) && variable != place {
                shape.is_vague |= shape.spelled_with.len() >= LONGEST_SPELLING;
                shape.spelled_with.extend((!shape.is_vague).then_some(variable));
            }
        }
    }

    /// Lowers `p + n`, if `operands` are that.
    pub(super) fn offset_pointer(&mut self, operands: &[Expression], whole: Run, usage: Usage) -> Option<Operand> {
        let (code, (first, others)) = (self.code, operands.split_first()?);
        let compares = |index| matches!(code.kind(index), Kind::Less | Kind::Greater | Kind::Bitwise);
        let is_sum = self.follows_memory() && code.text(first.run.end) == "+";
        if !is_sum || code.outermost(whole.from(first.run.end)).any(compares) {
            return None;
        }
        let start = self.value(first, usage);
        let pointer = start
            .as_argument()
            .pointer()
            .filter(|&it| !self.graph[it].shape.is_number && !self.graph[it].carries_status);
        if pointer.is_none() {
            self.consume(start, usage, code.span(first.run));
        }
        others
            .iter()
            .for_each(|operand| _ = self.use_value(operand, if pointer.is_some() { Usage::Read } else { usage }));
        Some(pointer.map_or(Operand::Unknown, Operand::Within))
    }

    /// Makes the access that was lowered last, since `first`, a write.
    pub(super) fn mark_write(&mut self, first: usize) {
        for node in self.graph.nodes[first..].iter_mut().rev() {
            if let Event::Use { usage: usage @ (Usage::Access | Usage::Member), .. } = &mut node.event {
                *usage = Usage::Write;
                return;
            }
        }
    }

    /// The object before the method that ends `path`.
    pub(super) fn object_in(&mut self, path: Run) -> Operand {
        let name =
            self.code.last_name(path).filter(|&name| matches!(self.code.kind_before(name), Kind::Dot | Kind::Arrow));
        name.filter(|&name| name > path.start + 1).map_or(Operand::Unknown, |name| self.path(path.until(name - 1)))
    }

    /// Lowers a call of the method at `name`, if it is one of a standard container.
    pub(super) fn container_call(
        &mut self,
        object: Operand,
        name: usize,
        arguments: Run,
        span: Span,
    ) -> Option<Operand> {
        let (code, container) = (self.code, object.as_argument().place().filter(|_| self.follows_memory())?);
        let method = container_method(code.text(name))?;
        let declared = self.receiver_type(name - 1);
        let (is_standard, element) = (declared.is_some_and(|it| it.layers > 0), declared.unwrap_or_default().element());
        match method {
            ContainerMethod::Data if arguments.is_empty() => Some(object),
            ContainerMethod::Inert if is_standard || self.graph[container].shape.is_storage => {
                self.arguments(arguments, Usage::Escape);
                Some(Operand::Unknown)
            }
            ContainerMethod::Append
                if is_standard && !self.is_instance(element) && code.split_commas(arguments).len() == 1 =>
            {
                let (value, new) = (self.evaluate(arguments, Usage::Escape), self.any_element(container));
                self.store(new, value, span);
                Some(Operand::Unknown)
            }
            _ => None,
        }
    }

    /// A place for some element of `container`.
    fn any_element(&mut self, container: PlaceId) -> PlaceId {
        let Place { name, key, span, ref shape, .. } = self.graph[container];
        let shape = Shape {
            owner: shape.owner,
            base: Some(container),
            subscripts: shape.subscripts.saturating_add(1),
            is_vague: true,
            ..Shape::default()
        };
        self.add_place(Place { kind: PlaceKind::Element, name, key: !key, span, shape, ..Place::default() })
    }

    /// Makes the variable of `for (auto& x : container)` an element of the container, if that is a plain name.
    pub(super) fn range_variable(&mut self, declaration: &Declaration) -> bool {
        let code = self.code;
        let is_path =
            |range: &Run| range.indices().all(|index| matches!(code.kind(index), Kind::Name | Kind::Dot | Kind::Arrow));
        let [declarator] = *declaration.declarators else { return false };
        let Some(range) = declarator.value.filter(|range| self.follows_memory() && !range.is_empty() && is_path(range))
        else {
            return false;
        };
        let (held, container) = (self.type_of_value(range), self.path(range));
        let Operand::Place(place) = container else { return false };
        if held.layers == 0 {
            return false;
        }
        self.consume(
            container,
            if declarator.is_reference && !code.has_word(declaration.specifiers, &["const"]) {
                Usage::Read
            } else {
                Usage::Access
            },
            code.span(range),
        );
        let element = self.any_element(place);
        self.graph[element].shape.is_instance = self.is_instance(self.resolved(held.element()));
        self.describe(element, Local::of_type(held.element()));
        self.bring_into_scope(self.token_key(declarator.name), element);
        true
    }

    /// Lowers `void* arguments[] = {&a, &b}` in a function that launches by the API, which only reads through them.
    pub(super) fn kernel_arguments(&mut self, specifiers: Run, declarator: &Declarator) -> bool {
        let code = self.code;
        let is_table = self.follows_memory()
            && declarator.layers == 2
            && code.has_word(specifiers, &["void"])
            && code.kind(declarator.name + 1) == Kind::OpenBracket;
        let Some(value) = declarator.value.filter(|value| is_table && code.kind(value.start) == Kind::OpenBrace) else {
            return false;
        };
        let rest = self.unit.body.from(value.end).until(value.end + FARTHEST_LAUNCH);
        if !code.call_starts(rest).any(|index| code.api_call(index).is_some_and(|function| function.is(Role::Launches)))
        {
            return false;
        }
        for entry in code.split_commas(code.inside(value.start)) {
            match self.evaluate(entry, Usage::Escape) {
                Operand::AddressOf(place) => self.consume(Operand::Place(place), Usage::Read, code.span(entry)),
                other => self.consume(other, Usage::Escape, code.span(entry)),
            }
        }
        true
    }

    /// Lowers `: a(x), b{y}` as stores to the fields.
    pub(super) fn field_initializers(&mut self, list: Run) {
        let code = self.code;
        for entry in code.split_commas(list) {
            let is_simple = code.kind(entry.start) == Kind::Name
                && code.kind(entry.start + 1).opens()
                && code.after(entry.start + 1) == entry.end;
            let is_field = is_simple && self.resolver.field_owner(self.scope, self.name_at(entry.start)).is_some();
            if !is_field || code.split_commas(code.inside(entry.start + 1)).len() != 1 {
                self.opaque(entry);
                continue;
            }
            self.statement = code.span(entry);
            let value = self.evaluate(code.inside(entry.start + 1), Usage::Escape);
            let field = self.variable_in(entry.until(entry.start + 1), true);
            self.store(field, value, code.span(entry));
        }
    }
}

/// Tracks each place that may hold a pointer or a handle, or whose address CUDA is given. Drops the uses of the rest.
pub(super) fn keep_memory(graph: &mut Graph) {
    graph.follows_memory = true;
    for node in &graph.nodes {
        let given = node.event.call().filter(|call| call.api().is_some()).into_iter().flat_map(|call| &call.arguments);
        for value in given {
            if let Value::AddressOf(place) = value {
                graph.places[place.0 as usize].is_tracked = true;
            }
        }
    }
    for index in 0..graph.places.len() {
        graph.places[index].is_tracked |=
            !graph.places[index].shape.is_number && graph.places[index].kind != PlaceKind::Condition;
        // A store to an index must show, since it makes `a[i]` another place.
        for variable in graph.places[index].shape.spelled_with.clone() {
            graph[variable].is_tracked = true;
        }
    }
    for node in &mut graph.nodes {
        let is_idle = match node.event {
            Event::Use { place, .. } => !graph.places[place.0 as usize].is_tracked,
            _ => false,
        };
        if is_idle {
            node.event = Event::Pass;
        }
    }
}
