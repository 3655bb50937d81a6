//! Functions as values: lambdas, pointers and tables, and the calls that may run them.

use super::Lowering;
use super::callee::Written;
use super::places::Local;
use crate::ir::{Callee, Lookup, Name};
use crate::lang::cpp::syntax::{Kind, Run, is_upper_case};
use crate::limits;

impl Lowering<'_> {
    /// The functions that a call is given, and those that its pointer may hold.
    pub(super) fn functions_reached(&self, written: &Written) -> Vec<Callee> {
        let pointer = (written.callee.lookup == Lookup::Pointer).then(|| self.local_named(written.callee.name.key()));
        let held = |pointer: &Local| {
            let source = (!pointer.source.is_none()).then(|| self.callee_with(pointer.source, Lookup::Pointer, None));
            pointer.functions.iter().copied().chain(source).collect()
        };
        let mut found = pointer.flatten().map_or(Vec::new(), held);
        written.arguments.iter().for_each(|&argument| self.add_functions(argument, 0, &mut found));
        found
    }

    /// The functions that the value of `run` may be or hold.
    pub(super) fn functions_in(&self, run: Run) -> Vec<Callee> {
        let mut found = Vec::new();
        self.add_functions(run, 0, &mut found);
        // What a call makes of a lambda, such as a guard or a `std::function`, holds it.
        let code = self.code;
        if code.kind_before(run.end) == Kind::CloseParen && !run.is_empty() && code.is_chain(run) {
            let arguments = code.split_commas(code.inside(code.partner(run.end - 1)));
            arguments.into_iter().for_each(|argument| self.add_functions(argument, 0, &mut found));
        }
        found
    }

    fn add_functions(&self, run: Run, depth: usize, found: &mut Vec<Callee>) {
        let code = self.code;
        let run = code.without_parens(run);
        let run = run.from(run.start + usize::from(code.kind_in(run, run.start) == Kind::Ampersand));
        match code.kind_in(run, run.start) {
            _ if depth > limits::TABLE_DEPTH || found.len() > limits::HELD_FUNCTIONS => {}
            Kind::OpenBracket | Kind::Name if code.is_lambda(run) => {
                found.push(self.callee_with(Name::NONE, Lookup::Lambda(self.lambda_id(run)), None));
            }
            Kind::OpenBrace if code.after(run.start) == run.end => {
                let entries = code.split_commas(code.inside(run.start));
                entries.into_iter().for_each(|entry| self.add_functions(entry, depth + 1, found));
            }
            Kind::Name | Kind::Scope if code.type_name_end(run, run.start) == run.end => self.add_named(run, found),
            Kind::Name if code.kind(run.start + 1) == Kind::OpenBracket => {
                found.extend(self.local_named(self.token_key(run.start)).iter().flat_map(|table| &table.functions));
            }
            _ => {
                let Some(question) = code.find(run, Kind::Question) else { return };
                let colon = code.find(run.from(question), Kind::Colon).unwrap_or(run.end);
                self.add_functions(Run::new(question + 1, colon), depth + 1, found);
                self.add_functions(run.from(colon + 1), depth + 1, found);
            }
        }
    }

    fn add_named(&self, path: Run, found: &mut Vec<Callee>) {
        let Some(name) = self.code.last_name(path).filter(|&name| self.code.kind(name) == Kind::Name) else { return };
        if let Some(local) = self.local_named(self.token_key(name)).filter(|_| path.len() == 1) {
            found.extend(&local.functions);
        } else if !is_upper_case(self.code.text(name)) {
            found.extend(Some(self.callee(name, None)).filter(|callee| self.resolver.is_function(callee)));
        }
    }

    /// The function or table that a value comes from: `get` in `space::get(kind)`, and `table` in `table[i]`.
    pub(super) fn source_of(&self, value: Run) -> Name {
        let code = self.code;
        let is_taken =
            matches!(code.kind_before(value.end), Kind::CloseParen | Kind::CloseBracket) && code.is_chain(value);
        let name = is_taken.then(|| code.last_name(value)).flatten();
        name.filter(|&name| code.kind(name) == Kind::Name).map_or(Name::NONE, |name| self.name_at(name))
    }

    /// Notes the functions that `return value` gives out, as if the function were a variable that holds them.
    pub(super) fn return_functions(&mut self, value: Run) {
        let (code, mut functions) = (self.code, Vec::new());
        self.add_functions(value, 0, &mut functions);
        if code.kind_in(value, value.start + 1) == Kind::OpenBracket
            && self.local_named(self.token_key(value.start)).is_none()
        {
            functions.push(self.callee_with(self.name_at(value.start), Lookup::Pointer, None));
        }
        let getter = || Name::of(&code.source[self.unit.name.range()]);
        let returned =
            functions.into_iter().filter(|it| !matches!(it.lookup, Lookup::Lambda(_))).map(|it| (getter(), it));
        self.graph.stored_functions.extend(returned);
    }

    /// Notes the functions that `target = value` stores.
    pub(super) fn assign_functions(&mut self, target: Run, value: Run) {
        let (code, functions) = (self.code, self.functions_in(value));

        if let Some(local) = self.local(self.token_key(target.start)).filter(|_| target.len() == 1)
            && self.scopes.described.contains_key(&local)
        {
            let source = self.source_of(value);
            self.scopes.described.entry(local).and_modify(|local| local.source = source);
        }
        let Some(name) = code.last_name(target).filter(|_| !functions.is_empty()) else { return };
        match self.local(self.token_key(name)).filter(|_| name == target.start) {
            Some(place) => {
                let local = self.scopes.described.entry(place).or_default();
                local.lambda = None;
                local
                    .functions
                    .extend(functions.into_iter().take(limits::HELD_FUNCTIONS.saturating_sub(local.functions.len())));
            }
            None => {
                let name = self.name_at(name);
                self.graph.stored_functions.extend(functions.into_iter().map(|function| (name, function)));
            }
        }
    }
}
