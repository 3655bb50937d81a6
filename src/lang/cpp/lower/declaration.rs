//! Lowers the declarations of local variables.

use smallvec::SmallVec;

use super::places::Local;
use super::{Lowering, Operand};
use crate::api::{Hint, Hints};
use crate::ir::{Event, Home, Lookup, PlaceId, PlaceKind, Timing, Touch, Usage, Value};
use crate::lang::cpp::syntax::{Declaration, Declarator, Kind, Run, Type, UnitKind};
use crate::source::Span;

impl Lowering<'_> {
    /// `is_element` is true in a range `for`, where the value is what the variable runs over.
    pub(super) fn declaration(&mut self, declaration: &Declaration, is_element: bool) {
        self.understand_all(declaration.specifiers);
        self.spend(declaration.declarators.len());
        for declarator in &declaration.declarators {
            let lower = |this: &mut Self| this.declarator(declaration.specifiers, declarator, is_element);
            let runs_once =
                declarator.value.is_some() && self.code.has_word(declaration.specifiers, &["static", "thread_local"]);
            if runs_once { self.timed(Timing::Deferred, lower) } else { lower(self) }
        }
    }

    fn declarator(&mut self, specifiers: Run, declarator: &Declarator, is_element: bool) {
        let (code, Declarator { name, run, value, is_reference, .. }) = (self.code, *declarator);
        let span = code.span(run.from(name));
        let family = code.status_family(specifiers).filter(|_| !declarator.is_pointer());
        let is_builtin = family.is_some() || code.kind(specifiers.end - 1) == Kind::Type || declarator.is_pointer();
        // The arguments of a constructor, or the entries of a list in braces.
        let mut listed = None;
        let mut operand = match value {
            Some(value) if is_element => {
                self.arguments(value, Usage::Escape);
                Operand::Unknown
            }
            Some(value) if let Some(list) = self.listed_values(declarator, value, is_builtin) => {
                listed = Some(self.argument_values(&code.split_commas(list), Usage::Escape, true));
                // A guard can keep a reference to a pointer that is filled in later.
                if let Some(kept) = self.local(code.key(list)).filter(|&it| !self.graph[it].is_tracked) {
                    self.graph[kept].is_aliased = true;
                }
                Operand::Unknown
            }
            Some(value) => self.evaluate(value, Usage::Escape),
            None => Operand::Unknown,
        };
        if let (true, Operand::Place(referent)) = (is_reference && !code.has_word(specifiers, &["const"]), operand)
            && self.graph[referent].kind != PlaceKind::Temporary
        {
            self.alias(referent, span);
        }
        // The value is read before the new name can hide another.
        let local = self.local_of(specifiers, declarator, is_element);
        let resolved =
            if local.declared.layers == 0 && family.is_none() { self.resolved(local.declared) } else { local.declared };

        if resolved.class.text() == "dim3" && resolved.layers == 0 && value.is_some() && !is_reference && !is_element {
            let given = listed.take().unwrap_or_else(|| [self.exact(operand)][..].into());
            operand = self.dimensions(&given);
        }
        let place = self.declare(name, PlaceKind::Local);
        let before_value = value.map_or(run, |value| run.until(value.start));
        let persists = code.has_word(specifiers, &["static", "extern", "thread_local"]);
        self.graph[place].is_aliased |= persists || is_reference;
        if self.graph[place].kind == PlaceKind::Local {
            self.graph[place].home = if persists { Home::Static } else { Home::Function };
            self.shape_variable(place, specifiers, declarator, resolved);
            self.graph[place].shape.is_bare = value.is_none() && !is_element;
        }
        self.graph[place].may_be_unused =
            self.marks_unused(specifiers) || self.marks_unused(before_value.from(name + 1));
        let is_of_unknown_type = |index| matches!(code.kind(index), Kind::Type | Kind::Unevaluated | Kind::Parameter);
        self.graph[place].is_object = !is_builtin
            && !resolved.is_scalar
            && (resolved.is_known() || !local.declared.is_scalar)
            && !specifiers.indices().any(is_of_unknown_type);
        if let Some(family) = family {
            self.graph[place].declared = Some(family);
            self.carry_status(place);
        }
        // A guard runs its lambda unseen.
        if !local.functions.is_empty() && (local.lambda.is_none() || !local.declared.class.is_none()) {
            self.touch(operand, Touch::Escape, span);
        }
        self.begin_with(place, operand, span);
        let is_object = self.graph[place].kind == PlaceKind::Local && !persists && !is_reference && !is_element;
        let is_constructed = is_object
            && resolved.layers == 0
            && self.resolver.is_class(resolved.class)
            && (declarator.is_constructed || value.is_none());
        let listed = listed.unwrap_or_default();
        if !self.fill_aggregate(place, resolved, declarator, &listed) && !is_constructed {
            listed.iter().for_each(|&entry| self.touch(entry.into(), Touch::Escape, span));
        } else if is_constructed {
            self.construct(place, resolved, listed, code.span(run));
        }
        if !is_reference && self.unit.kind != UnitKind::Initializer && self.is_unseen_guard(resolved) {
            self.implicit_call(resolved.class, resolved.class, None, SmallVec::new(), code.span(run));
        }
        if self.graph[place].kind != PlaceKind::Local {
            let global = self.name_at(name);
            return self.graph.stored_functions.extend(local.functions.into_iter().map(|function| (global, function)));
        }
        if is_object {
            self.begin_lifetime(place, resolved, &local, specifiers, declarator);
        }
        self.describe(place, local);
    }

    /// Gives a variable that was just declared its first value.
    pub(super) fn begin_with(&mut self, to: PlaceId, operand: Operand, span: Span) {
        let value = self.stored(to, operand, span);
        let is_local = self.graph[to].kind == PlaceKind::Local;
        self.emit(if is_local { Event::Declare { to, value } } else { Event::Store { to, value } }, span);
    }

    fn listed_values(&self, declarator: &Declarator, value: Run, is_builtin: bool) -> Option<Run> {
        let code = self.code;
        let is_in_braces = code.kind_in(value, value.start) == Kind::OpenBrace && code.after(value.start) == value.end;
        let is_array = code.kind(declarator.name + 1) == Kind::OpenBracket;
        match declarator.is_constructed {
            true => (!is_builtin || is_array).then_some(value),
            false => is_in_braces.then(|| code.inside(value.start)),
        }
    }

    fn construct(&mut self, place: PlaceId, object: Type, mut arguments: SmallVec<[Value; 4]>, span: Span) {
        // Without a constructor, the entries went into the fields.
        if self.is_aggregate(place, object) {
            arguments.fill(Value::Unknown);
        }
        self.implicit_call(object.class, object.class, Some(place), arguments, span);
    }

    fn local_of(&self, specifiers: Run, declarator: &Declarator, is_element: bool) -> Local {
        let (code, spelled) = (self.code, self.code.declared_type(specifiers, declarator));
        let Some(value) = declarator
            .value
            .filter(|_| !spelled.is_scalar || !spelled.class.is_none() || declarator.is_function_pointer)
        else {
            return Local::of_type(spelled);
        };
        let declared = match spelled.is_known() || !code.has_word(specifiers, &["auto"]) {
            true => spelled,
            false if is_element => self.type_of_value(value).element(),
            false => self.type_of_value(value),
        };
        let values = if declarator.is_constructed { code.split_commas(value) } else { [value][..].into() };
        let functions: Vec<_> = values.into_iter().flat_map(|value| self.functions_in(value)).collect();
        let lambda = match functions.first().map(|function| function.lookup) {
            Some(Lookup::Lambda(lambda)) if code.is_lambda(value) && !self.resolver.is_class(declared.class) => {
                Some(lambda)
            }
            _ => None,
        };
        Local { declared, functions, lambda, source: self.source_of(value) }
    }

    fn begin_lifetime(
        &mut self,
        place: PlaceId,
        object: Type,
        local: &Local,
        specifiers: Run,
        declarator: &Declarator,
    ) {
        let (code, run) = (self.code, declarator.run);
        [specifiers, run].into_iter().for_each(|part| self.apply_cleanup_attribute(part, place));
        if object.layers > 0 || (object.class.is_none() && local.functions.is_empty()) {
            return;
        }
        // A lambda that is only named is run by its calls.
        if !declarator
            .value
            .is_some_and(|value| !declarator.is_constructed && object.class.is_none() && code.is_lambda(value))
        {
            let before_lambda = run.indices().take_while(|&index| code.kind(index) != Kind::OpenBracket);
            let is_guard_word = |index| code.kind(index) == Kind::Name && Hints::of(code.text(index)).has(Hint::Guard);
            let is_named_like_guard =
                !local.functions.is_empty() && specifiers.indices().chain(before_lambda).any(is_guard_word);
            self.destroy_at_scope_exit(place, object, &local.functions, is_named_like_guard);
        }
    }

    fn marks_unused(&self, run: Run) -> bool {
        let mut words = run.indices().map(|index| self.code.text(index));
        words.any(|word| word.len() >= 6 && (word.contains("unused") || word.contains("UNUSED")))
    }
}
