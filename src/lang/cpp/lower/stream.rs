//! Lowers log statements of the form `LOG(level) << a << b`.

use super::standard::is_fatal_severity;
use super::{Lowering, Operand};
use crate::ir::{Callee, Event, Name, Usage};
use crate::lang::cpp::Meaning;
use crate::lang::cpp::syntax::{Expression, ExpressionKind, Kind, Run, is_upper_case};

impl Lowering<'_> {
    pub(super) fn is_stream(&self, head: &Expression) -> bool {
        (head.run.end..head.run.end + 2).all(|index| self.code.kind(index) == Kind::Less)
            && !matches!(head.kind, ExpressionKind::Literal | ExpressionKind::Parens(_))
    }

    pub(super) fn stream(&mut self, head: &Expression, parts: &[Expression], whole: Run, usage: Usage) {
        let (code, span) = (self.code, self.code.span(whole));
        // A log object throws or aborts once the message is whole. A head that tests a status decides first.
        let decides = head.run.indices().any(|index| {
            code.kind(index) == Kind::Parameter || code.is_site(index) || self.watched.contains(&self.token_key(index))
        });
        if decides {
            self.stream_head(head, usage);
        }
        self.reporting(|this| parts.iter().for_each(|part| _ = this.use_value(part, Usage::Read)));
        self.print(span);
        if !decides {
            self.stream_head(head, usage);
        }
        if head.run.indices().any(|index| is_fatal_severity(code.text(index))) {
            let (stop, end) = (self.label(), self.label());
            // As in `LOG_IF(FATAL, condition)`.
            if matches!(head.kind, ExpressionKind::Call { arguments, .. } if code.split_commas(arguments).len() > 1) {
                self.fork([stop, end]);
            }
            self.place(stop);
            self.emit(Event::Abort, span);
            self.place(end);
        }
    }

    fn stream_head(&mut self, head: &Expression, usage: Usage) -> Operand {
        if let ExpressionKind::Call { arguments, .. } = head.kind
            && self.code.text(head.run.start) == "CHECK"
        {
            let written = self.written(head.run.start, Some(arguments), head.run);
            if matches!(self.meaning(&written.callee, written.name, true), Meaning::Unknown) {
                let of_glog = Callee { name: Name::of("CHECK<<"), ..written.callee };
                return self.call_by_meaning(self.meaning(&of_glog, written.name, false), written);
            }
        }
        match head.run.len() == 1 && self.starts_log_statement(head.run.start) {
            true => self.lone_name(head.run.start),
            false => self.use_value(head, usage),
        }
    }

    /// Whether the name at `index` is the macro in a statement like `FATAL_LOG << message`.
    pub(super) fn starts_log_statement(&self, index: usize) -> bool {
        use Kind::*;
        let code = self.code;
        (code.kind(index), code.kind(index + 1), code.kind(index + 2)) == (Name, Less, Less)
            && matches!(code.kind_before(index), End | Semicolon | OpenBrace | CloseBrace | CloseParen | Else | Colon)
            && is_upper_case(code.text(index))
            && self.local(self.token_key(index)).is_none()
    }
}
