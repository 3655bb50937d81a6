//! Names that a macro puts together: `cuda##tail`, or `fn` in `fn(__VA_ARGS__)`.
//!
//! The macro's own graph records how the name is built. Each use fills in its arguments, and lowers the call there.

use super::callee::{Arguments, Written};
use super::{Lowering, Operand};
use crate::api;
use crate::ir::{ArgumentUse, BuiltName, Event, Lookup, Name, Piece, PlaceId, Touch, name_key};
use crate::lang::cpp::resolver::Meaning;
use crate::lang::cpp::syntax::{Kind, Run, is_upper_case};
use crate::limits;
use crate::source::Span;

impl Lowering<'_> {
    /// The parts of the token at `index`, if it is a macro's parameter or is pasted together.
    pub(super) fn pieces_of(&self, index: usize) -> Option<Vec<Piece>> {
        let code = self.code;
        if code.kind(index) == Kind::Parameter {
            return Some(vec![Piece::Argument(code.tokens[index].link)]);
        }
        let piece = |part: &str| {
            let part = part.trim_matches(|c: char| c.is_whitespace() || c == '\\');
            let position = self.macro_parameters.iter().position(|&key| key == name_key(part.as_bytes()));
            position.map_or_else(|| Piece::Text(Name::of(part)), |position| Piece::Argument(position as u32))
        };
        (!self.macro_parameters.is_empty() && code.text(index).contains("##"))
            .then(|| code.text(index).split("##").map(piece).collect())
    }

    /// The name that `run` spells: one token, or the use of a macro that only spells a name.
    pub(super) fn spelling(&self, run: Run) -> Option<Vec<Piece>> {
        let code = self.code;
        let is_word = code.kind_in(run, run.start).is_name() || code.kind_in(run, run.start) == Kind::Number;
        if is_word && run.len() == 1 {
            return Some(self.pieces_of(run.start).unwrap_or_else(|| vec![Piece::Text(self.name_at(run.start))]));
        }
        let arguments =
            code.split_commas(code.call_arguments(run.start).filter(|list| is_word && list.end + 1 == run.end)?);
        let callee = self.callee(run.start, Some(arguments.len()));
        let Meaning::Wrapper(wrapper) = self.meaning(&callee, code.span(run), false) else { return None };
        self.substitute(wrapper.spelling.as_deref()?, &arguments)
    }

    pub(super) fn substitute(&self, pieces: &[Piece], arguments: &[Run]) -> Option<Vec<Piece>> {
        let mut filled = Vec::new();
        for &piece in pieces.iter().take(limits::NAME_PIECES) {
            match piece {
                Piece::Text(_) => filled.push(piece),
                Piece::Argument(position) => filled.extend(self.spelling(*arguments.get(position as usize)?)?),
            }
        }
        (pieces.len().max(filled.len()) <= limits::NAME_PIECES).then_some(filled)
    }

    /// Calls a built name or, in a macro whose own arguments are part of it, leaves that to its users.
    pub(super) fn call_built(&mut self, pieces: &[Piece], arguments: Arguments, name: Span, span: Span) -> Operand {
        if let Some(position) = first_argument(pieces) {
            let called_with = arguments.iter().map(|&argument| self.passed_on(argument)).collect();
            let built = BuiltName { pieces: pieces.into(), called_with: Some(called_with) };
            return Operand::Place(self.emit_argument(position, ArgumentUse::Value, Some(built), name));
        }
        let is_assembled = !span.contains(name) || span == name;
        let written = Written { name, is_assembled, arguments, ..self.built(pieces, span) };
        let callee = self.callee_with(written.callee.name, written.callee.lookup, Some(written.arguments.len()));
        let written = Written { callee, ..written };
        // `pfn_##name` is how a library that is loaded at run time calls the API.
        let is_unknown = || matches!(self.meaning(&callee, name, false), Meaning::Unknown);
        match pieces {
            [Piece::Text(prefix), Piece::Text(last)]
                if prefix.text().ends_with('_')
                    && let Some(function) = api::get().function(last.text())
                    && is_unknown() =>
            {
                self.api_call(function, false, written)
            }
            _ => self.call_by_name(written),
        }
    }

    /// Which of the macro's arguments `run` is. Anything else is evaluated now.
    fn passed_on(&mut self, run: Run) -> Option<u32> {
        let inner = self.code.without_parens(run);
        if inner.len() == 1 && self.code.kind(inner.start) == Kind::Parameter {
            return Some(self.code.tokens[inner.start].link);
        }
        self.unknown_arguments(&[run], true);
        None
    }

    fn built(&self, pieces: &[Piece], span: Span) -> Written {
        let name = joined(pieces);
        Written::implicit(self.callee_with(name, self.plain_lookup(name.key()), None), span)
    }

    /// Lowers a built name at a use of its macro. `None` if the argument is better evaluated as it stands.
    pub(super) fn fill_in(&mut self, built: &BuiltName, how: ArgumentUse, given: &[Run]) -> Option<Operand> {
        let code = self.code;
        let position = first_argument(&built.pieces)?;
        let argument = *given.get(position as usize)?;
        let span = code.span(argument);
        let Some(called_with) = &built.called_with else { return self.fill_in_pasted(built, how, position, given) };
        let argument_at = |position: &Option<u32>| given.get((*position)? as usize).copied();
        let mut arguments: Arguments = called_with.iter().map(|at| argument_at(at).unwrap_or_default()).collect();
        // As in `TRY(cudaMalloc, (&p, n))`.
        if let [list] = arguments[..]
            && code.kind_in(list, list.start) == Kind::OpenParen
            && code.after(list.start) == list.end
        {
            arguments = code.split_commas(code.inside(list.start));
        }
        if let Some(pieces) = self.substitute(&built.pieces, given) {
            return Some(self.call_built(&pieces, arguments, span, span));
        }
        let path = code.without_parens(argument);
        let is_path = built.pieces.len() == 1 && code.is_chain(path) && !code.kind_before(path.end).is_bracket();
        let callee = match code.last_name(path).filter(|&name| is_path && code.kind(name) == Kind::Name) {
            Some(name) => {
                let object = self.receiver_in(path).map_or(Operand::Unknown, Operand::AddressOf);
                self.touch(object, Touch::Escape, span);
                self.callee(name, Some(arguments.len()))
            }
            None => {
                self.unknown_arguments(&[argument], true);
                let lambda = code.is_lambda(path).then(|| Lookup::Lambda(self.lambda_id(path)));
                self.callee_with(Name::NONE, lambda.unwrap_or(Lookup::Pointer), Some(arguments.len()))
            }
        };
        Some(self.call_by_name(Written { arguments, ..Written::implicit(callee, span) }))
    }

    /// `cuda##tail` given `Free(p)`, or `SAY_##level` given `FATAL`.
    fn fill_in_pasted(&mut self, built: &BuiltName, how: ArgumentUse, position: u32, given: &[Run]) -> Option<Operand> {
        let (code, argument) = (self.code, given[position as usize]);
        let (head, span) = (argument.until(argument.start + 1), code.span(argument));
        let mut heads = Arguments::from_slice(given);
        heads[position as usize] = head;
        let pieces = self.substitute(&built.pieces, &heads)?;
        if argument.len() > 1 {
            let list = code.call_arguments(head.start).filter(|list| list.end + 1 == argument.end)?;
            let is_api = api::get().function(self.built(&pieces, span).callee.name.text()).is_some();
            return (is_api && !code.is_site(head.start))
                .then(|| self.call_built(&pieces, code.split_commas(list), span, span));
        }
        if let Some(position) = first_argument(&pieces) {
            let built = BuiltName { pieces: pieces.into(), called_with: None };
            return Some(Operand::Place(self.emit_argument(position, how, Some(built), span)));
        }
        let written = self.built(&pieces, span);
        let name = written.callee.name;
        if !is_upper_case(name.text()) {
            let is_variable = how == ArgumentUse::Value && api::get().word(name.text()).is_none();
            return is_variable
                .then(|| Operand::Place(self.known(name.key()).unwrap_or_else(|| self.outside(name, span))));
        }
        let meaning = self.meaning(&written.callee, span, false);
        matches!(meaning, Meaning::Wrapper(_)).then(|| self.call_by_meaning(meaning, written))
    }

    pub(super) fn emit_argument(
        &mut self,
        position: u32,
        how: ArgumentUse,
        built: Option<BuiltName>,
        span: Span,
    ) -> PlaceId {
        let place = self.argument_place(position);
        let how = if self.in_unknown_macro { ArgumentUse::Uncertain } else { how };
        let is_pasted = built.is_some() || self.in_pasted_argument;
        self.emit(Event::Argument { place, how, built: built.map(Box::new), is_pasted }, span);
        place
    }
}

pub(super) fn first_argument(pieces: &[Piece]) -> Option<u32> {
    pieces.iter().find_map(|piece| if let Piece::Argument(position) = piece { Some(*position) } else { None })
}

pub(super) fn joined(pieces: &[Piece]) -> Name {
    let text = |piece: &Piece| if let Piece::Text(text) = piece { text.text() } else { "" };
    Name::of(&pieces.iter().map(text).collect::<String>())
}
