//! The ways out of a block, and the `try` statements that they pass.
//!
//! A `finally` block is lowered once. Each way into it stores its own number, by which it goes on afterwards.

use super::emit::Label;
use super::{Lowering, Operand};
use crate::ir::{Constant, Event, PlaceId, Value};
use crate::lang::python::syntax::{ExpressionId, Handler, Statement, StatementKind, Try};
use crate::source::Span;

#[derive(Clone, Copy)]
pub enum Exit<'a> {
    Break,
    Continue,
    Return(Value),
    /// With the name of the exception's class, where that is written.
    Raise(Option<&'a str>),
    /// Something that was called raises.
    Unwind,
}

pub enum Frame<'a> {
    Loop {
        next: Label,
        done: Label,
    },
    /// `caught_first` has the classes of the first handler. `None` if it takes anything.
    Handlers {
        entry: Label,
        caught_first: Option<Vec<&'a str>>,
    },
    Finally {
        entry: Label,
        landing: Label,
        way: PlaceId,
        exits: Vec<(Exit<'a>, Span)>,
    },
    Noexcept {
        end: Label,
    },
}

const FALLS_THROUGH: i64 = 0;
const UNWINDS: i64 = -1;

fn number(way: i64) -> Operand {
    Operand::Constant(Constant::Number(way))
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn leave(&mut self, exit: Exit<'a>, span: Span) {
        for position in (0..self.frames.len()).rev() {
            match (&mut self.frames[position], exit) {
                (&mut Frame::Loop { done, .. }, Exit::Break) => return self.go(done),
                (&mut Frame::Loop { next, .. }, Exit::Continue) => return self.go(next),
                (&mut Frame::Handlers { entry, .. }, Exit::Unwind) => return self.go(entry),
                (&mut Frame::Handlers { entry, ref caught_first }, Exit::Raise(class)) => {
                    if caught_first.as_ref().is_some_and(|caught| class.is_none_or(|class| !caught.contains(&class))) {
                        // Which handler runs, if any, is not known.
                        self.emit(Event::Opaque, span);
                    }
                    return self.branch(Event::Throw, span, &[entry]);
                }
                (&mut Frame::Finally { entry, way, ref mut exits, .. }, _) => {
                    exits.push((exit, span));
                    let own = exits.len() as i64;
                    self.store(way, number(own), span);
                    return self.go(entry);
                }
                (&mut Frame::Noexcept { end }, Exit::Raise(_) | Exit::Unwind) => {
                    self.emit(Event::Print, span);
                    return self.go(end);
                }
                _ => {}
            }
        }
        let event = if let Exit::Return(value) = exit { Event::Return(value) } else { Event::Throw };
        self.emit(event, span);
    }

    /// Any statement may raise, so a handler may see the variables as they are here.
    pub(super) fn may_unwind(&mut self) {
        let landing = self.frames.iter().rev().find_map(|frame| match *frame {
            Frame::Loop { .. } | Frame::Noexcept { .. } => None,
            Frame::Handlers { entry: landing, .. } | Frame::Finally { landing, .. } => Some(landing),
        });
        landing.into_iter().for_each(|landing| self.unlikely(landing));
    }

    pub(super) fn is_caught(&self) -> bool {
        self.frames.iter().any(|frame| matches!(frame, Frame::Handlers { .. } | Frame::Noexcept { .. }))
    }

    /// The body of a function whose exceptions are only printed. It then ends as it does when all goes well.
    pub(super) fn printing_exceptions(&mut self, body: &'a [Statement]) {
        let returns_constant = |last: &&Statement| matches!(last.kind, StatementKind::Return(value) if value.is_none_or(|it| self.constant(it).is_some()));
        let (work, ending) = body.split_at(body.len() - usize::from(body.last().filter(returns_constant).is_some()));
        let [end] = self.labels();
        self.frames.push(Frame::Noexcept { end });
        self.block(work);
        self.frames.pop();
        self.place(end);
        self.block(ending);
    }

    pub(super) fn attempt(&mut self, attempt: &'a Try) {
        let guarded = |this: &mut Self| match attempt.handlers.is_empty() {
            true => this.block(&attempt.body),
            false => this.with_handlers(attempt),
        };
        match attempt.finally.is_empty() {
            true => guarded(self),
            false => self.with_finally(guarded, |this| this.block(&attempt.finally)),
        }
    }

    fn with_handlers(&mut self, Try { body, handlers, otherwise, .. }: &'a Try) {
        let [entry, done] = self.labels();
        self.frames.push(Frame::Handlers { entry, caught_first: self.classes_caught_by(&handlers[0]) });
        self.block(body);
        self.frames.pop();
        self.block(otherwise);
        self.go(done);
        self.place(entry);
        for handler in handlers {
            let [other] = self.labels();
            self.unlikely(other);
            self.block(&handler.body);
            self.go(done);
            self.place(other);
        }
        self.leave(Exit::Unwind, self.statement);
        self.place(done);
    }

    fn classes_caught_by(&self, handler: &Handler) -> Option<Vec<&'a str>> {
        let name = |&class: &ExpressionId| self.module.text(self.module.last_name(class));
        let classes: Vec<&str> = handler.caught.iter().map(name).collect();
        let takes_any = classes.is_empty() || classes.contains(&"Exception") || classes.contains(&"BaseException");
        (!takes_any).then_some(classes)
    }

    /// For a context manager that may swallow an exception.
    pub(super) fn swallowing(&mut self, body: impl FnOnce(&mut Self)) {
        let [entry] = self.labels();
        self.frames.push(Frame::Handlers { entry, caught_first: Some(Vec::new()) });
        body(self);
        self.frames.pop();
        self.place(entry);
    }

    pub(super) fn with_finally(&mut self, body: impl FnOnce(&mut Self), finally: impl FnOnce(&mut Self)) {
        let ([entry, landing], way, span) = (self.labels(), self.temporary(), self.statement);
        self.frames.push(Frame::Finally { entry, landing, way, exits: Vec::new() });
        body(self);
        let Some(Frame::Finally { exits, .. }) = self.frames.pop() else { unreachable!("frames nest") };
        self.store(way, number(FALLS_THROUGH), span);
        self.go(entry);
        self.place(landing);
        self.store(way, number(UNWINDS), span);
        self.place(entry);
        finally(self);
        for (own, (exit, span)) in (1..).zip(exits).chain([(UNWINDS, (Exit::Unwind, span))]) {
            let [taken, other] = self.labels();
            self.test(way, Constant::Number(own), span, [taken, other]);
            self.place(taken);
            self.leave(exit, span);
            self.place(other);
        }
    }
}
