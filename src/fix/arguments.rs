//! The fixes that change the arguments of a call or a launch, or put a device guard before them.

use super::{Fixer, Refusal, insert, replace};
use crate::api::{self, libraries};
use crate::execution::Site;
use crate::lang::cpp::edit;
use crate::lang::cpp::syntax::{Code, Kind, Run, is_name_byte};
use crate::report::{Edit, Fix};
use crate::rules::{ArgumentEdit, Guard, StreamSlot};
use crate::source::Span;

const IN_MACRO: Refusal = "a macro makes this call, so the change belongs in that macro";

/// The parts of a list, and the offset at which one more would go.
struct List {
    parts: Vec<Span>,
    end: u32,
}

impl List {
    fn of(code: Code, run: Run) -> Self {
        let parts: Vec<Span> = code.split_commas(run).into_iter().map(|part| code.span(part)).collect();
        Self { end: code.tokens[run.end - 1].span.end, parts }
    }
}

impl Fixer<'_> {
    fn call_arguments(&self, site: Site) -> Result<List, Refusal> {
        let written = self.source.slice(site.name);
        let is_itself =
            site.called.map_or(self.scope.macros(written, site.name.start).is_empty(), |it| it.name.ends_with(written));
        let list = edit::with_tokens(&self.source.text, site.span, |code| {
            let close = code.tokens.len().checked_sub(1).filter(|&last| code.kind(last) == Kind::CloseParen)?;
            Some(List::of(code, code.inside(code.partner(close))))
        });
        list.filter(|_| is_itself && !self.has_directive(site.span)).ok_or(IN_MACRO)
    }

    /// What stands between `<<<` and `>>>`.
    fn configuration(&self, site: Site) -> Result<List, Refusal> {
        let list = edit::with_tokens(&self.source.text, site.span, |code| {
            let start = code.outermost(code.all()).find(|&at| code.starts_launch(at))?;
            Some(List::of(code, Run::new(start + 3, code.launch_end(code.all(), start)? - 3)))
        });
        list.filter(|it| it.parts.len() >= 2).ok_or(IN_MACRO)
    }

    fn swap(&self, list: &List, one: usize, other: usize) -> Result<Vec<Edit>, Refusal> {
        let (&first, &second) = list.parts.get(one).zip(list.parts.get(other)).ok_or(IN_MACRO)?;
        Ok(vec![replace(first, self.source.slice(second)), replace(second, self.source.slice(first))])
    }

    pub(super) fn swap_grid_and_block(&self, site: Site) -> Result<Fix, Refusal> {
        Ok(Fix::new("put the grid first", false, self.swap(&self.configuration(site)?, 0, 1)?))
    }

    pub(super) fn edit_argument(&self, site: Site, position: usize, change: ArgumentEdit) -> Result<Fix, Refusal> {
        let list = self.call_arguments(site)?;
        let argument = *list.parts.get(position).ok_or(IN_MACRO)?;
        // What follows the casts.
        let operand = edit::with_tokens(&self.source.text, argument, |code| {
            let mut run = code.all();
            loop {
                run = match code.kind_in(run, run.start) {
                    Kind::OpenParen if code.after(run.start) < run.end => run.from(code.after(run.start)),
                    Kind::OpenParen | Kind::Cast if code.kind(run.end - 1) == Kind::CloseParen => {
                        code.inside(code.partner(run.end - 1))
                    }
                    _ => break code.span(run),
                }
            }
        });
        let (title, edits) = match change {
            ArgumentEdit::SwapWith(other) => ("swap the two arguments", self.swap(&list, position, other)?),
            ArgumentEdit::AddAddress => ("pass the address", vec![insert(operand.start, "&")]),
            ArgumentEdit::DropAddress if self.source.slice(operand).starts_with('&') => {
                ("pass the pointer itself", vec![replace(Span { end: operand.start + 1, ..operand }, "")])
            }
            ArgumentEdit::DropAddress => return Err("the address is not taken here"),
            ArgumentEdit::TimesElementOf(pointer) => {
                let count = self.source.slice(argument);
                let count = if edit::needs_parentheses(&self.source.text, argument)
                    || count.contains(['+', '<', '?'])
                    || count.contains(" - ")
                {
                    format!("({count})")
                } else {
                    count.into()
                };
                (
                    "multiply by the size of an element",
                    vec![replace(argument, format!("{count} * sizeof({}[0])", self.source.slice(pointer)))],
                )
            }
        };
        Ok(Fix::new(title, false, edits))
    }

    /// Without `stream`, it is the framework's current one.
    pub(super) fn pass_stream(&self, site: Site, slot: StreamSlot, stream: Option<Span>) -> Result<Fix, Refusal> {
        let (stream, include) = match stream {
            Some(stream) => (self.source.slice(stream).to_owned(), None),
            None => self.current_stream(site.span.start)?,
        };
        let list = if slot == StreamSlot::Launch { self.configuration(site)? } else { self.call_arguments(site)? };
        let position = match slot {
            StreamSlot::Launch => 3,
            StreamSlot::Argument(position) => position,
            StreamSlot::Last | StreamSlot::AsyncForm(_) => list.parts.len(),
        };
        let mut edits = match list.parts.get(position) {
            Some(&given) if matches!(self.source.slice(given), "0" | "NULL" | "nullptr") => {
                vec![replace(given, &stream)]
            }
            Some(_) => return Err("a variable holds the default stream, so the change belongs where it is set"),
            None if list.parts.is_empty() && position == 0 => vec![insert(list.end, &stream)],
            None if position == list.parts.len() => vec![insert(list.end, format!(", {stream}"))],
            None if slot == StreamSlot::Launch => vec![insert(list.end, format!(", 0, {stream}"))],
            None => return Err("the call leaves out other arguments that come before the stream"),
        };
        if let StreamSlot::AsyncForm(name) = slot {
            let function =
                api::get().function(&format!("{name}Async")).ok_or("this call has no form that takes a stream")?;
            self.require_mapped(function.family, function.name)?;
            edits.insert(0, replace(site.name, function.name));
        }
        Ok(Fix { include, ..Fix::new(format!("queue it on `{stream}`"), false, edits) })
    }

    /// As this file already asks for it, or else from c10.
    fn current_stream(&self, at: u32) -> Result<(String, Option<Edit>), Refusal> {
        let text = &self.source.text;
        let spelled = libraries::get().current_stream_getters().filter_map(|getter| {
            let start = text.find(&format!("::{getter}()"))?;
            let qualifier =
                text[..start].trim_end_matches(|it: char| it == ':' || (it.is_ascii() && is_name_byte(it as u8)));
            let is_code = !text[..start].rsplit('\n').next()?.contains("//");
            is_code.then(|| format!("{}::{getter}()", &text[qualifier.len()..start]))
        });
        match spelled.min() {
            Some(spelled) => Ok((spelled, None)),
            None => {
                Ok(("c10::cuda::getCurrentCUDAStream()".into(), self.include_from_c10("<c10/cuda/CUDAStream.h>", at)?))
            }
        }
    }

    pub(super) fn add_guard(&self, function: Span, opening: Span, guard: Guard) -> Result<Fix, Refusal> {
        let (statement, include) = match guard {
            Guard::Like(statement) => (self.source.slice(statement).to_owned(), None),
            Guard::OfTensor(tensor) => {
                let guard = format!("const c10::cuda::CUDAGuard device_guard({}.device());", self.source.slice(tensor));
                (guard, self.include_from_c10("<c10/cuda/CUDAGuard.h>", function.start)?)
            }
        };
        if self.source.slice(function).to_ascii_lowercase().contains("cpu") {
            return Err("the function may also work on the CPU, where a guard for CUDA throws");
        }
        if self.source.slice(opening) != "{" || !statement.ends_with(';') {
            return Err("the guard is not a statement that can be copied here");
        }
        Ok(Fix {
            include,
            ..Fix::new("select the device first", false, vec![self.first_statement(opening.start, &statement)])
        })
    }
}
