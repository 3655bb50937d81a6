//! Lowers the declarations of local variables.

use super::places::Local;
use super::{Lowering, Operand};
use crate::api::{Hint, Hints};
use crate::ir::{Lookup, PlaceId, PlaceKind, Usage};
use crate::lang::cpp::syntax::{Declaration, Declarator, Kind, Run, Type};

impl Lowering<'_> {
    /// `is_element` is true in a range `for`, where the value is what the variable runs over.
    pub(super) fn declaration(&mut self, declaration: &Declaration, is_element: bool) {
        self.understand_all(declaration.specifiers);
        self.spend(declaration.declarators.len());
        for declarator in &declaration.declarators {
            let lower = |this: &mut Self| this.declarator(declaration.specifiers, declarator, is_element);
            let runs_once = self.follows_memory()
                && declarator.value.is_some()
                && self.code.has_word(declaration.specifiers, &["static", "thread_local"]);
            if runs_once { self.sometimes(lower) } else { lower(self) }
        }
    }

    fn declarator(&mut self, specifiers: Run, declarator: &Declarator, is_element: bool) {
        let (code, Declarator { name, run, value, is_reference, .. }) = (self.code, *declarator);
        let span = code.span(run.from(name));
        let family = code.status_family(specifiers).filter(|_| !declarator.is_pointer());
        let is_builtin = family.is_some() || code.kind(specifiers.end - 1) == Kind::Type || declarator.is_pointer();
        let operand = match value {
            Some(_) if self.kernel_arguments(specifiers, declarator) => Operand::Unknown,
            Some(value) if is_element || (declarator.is_constructed && !is_builtin) => {
                self.arguments(value, Usage::Escape);
                // A guard can keep a reference to a pointer that is filled in later.
                if let Some(kept) = self.local(code.key(value)).filter(|&it| !is_element && !self.graph[it].is_tracked)
                {
                    self.share(kept);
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

        let place = self.declare(name, PlaceKind::Local);
        let before_value = value.map_or(run, |value| run.until(value.start));
        let persists = code.has_word(specifiers, &["static", "extern", "thread_local"]);
        if persists || is_reference {
            self.share(place);
        }
        if self.follows_memory() {
            self.shape_variable(place, specifiers, declarator, resolved);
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
        self.store(place, operand, span);

        if self.graph[place].kind != PlaceKind::Local {
            let global = self.name_at(name);
            return self.graph.stored_functions.extend(local.functions.into_iter().map(|function| (global, function)));
        }
        if !persists && !is_reference && !is_element {
            self.begin_lifetime(place, resolved, &local, specifiers, declarator);
        }
        self.describe(place, local);
    }

    fn local_of(&self, specifiers: Run, declarator: &Declarator, is_element: bool) -> Local {
        let (code, spelled) = (self.code, self.code.declared_type(specifiers, declarator));
        let Some(value) = declarator.value.filter(|_| !spelled.is_scalar || declarator.is_function_pointer) else {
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
        Local { declared, functions, lambda }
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
        if self.resolver.is_class(object.class) && (declarator.is_constructed || declarator.value.is_none()) {
            let arguments = declarator.value.map_or(0, |list| code.split_commas(list).len());
            self.implicit_call(object.class, object.class, arguments, code.span(declarator.run));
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
            self.destroy_at_scope_exit(object, &local.functions, is_named_like_guard);
        }
    }

    fn marks_unused(&self, run: Run) -> bool {
        let mut words = run.indices().map(|index| self.code.text(index));
        words.any(|word| word.len() >= 6 && (word.contains("unused") || word.contains("UNUSED")))
    }
}
