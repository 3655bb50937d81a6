//! Notes the calls that a macro may drop or repeat.

use super::Lowering;
use crate::api::Role;
use crate::ir::{Evaluation, RiskyArgument};
use crate::lang::cpp::resolver::Meaning;
use crate::lang::cpp::syntax::{Kind, Run};
use crate::source::Span;
use crate::vfs::Location;

impl Lowering<'_> {
    /// Records the calls in an argument that the macro may drop or repeat, and passes that on to our own parameters.
    pub(super) fn note_evaluation(
        &mut self,
        argument: Run,
        evaluation: Evaluation,
        macro_name: Span,
        definition: Location,
    ) {
        let code = self.code;
        let mut index = argument.start;
        while index < argument.end {
            match code.kind(index) {
                Kind::Unevaluated => index = code.after(index + 1) - 1,
                Kind::OpenBrace => index = code.partner(index),
                Kind::Parameter => {
                    let position = code.tokens[index].link as usize;
                    self.graph
                        .evaluations
                        .resize(self.graph.evaluations.len().max(position + 1), Evaluation::default());
                    let certain = self.certain_uses.get_or_insert_with(|| {
                        let uses = code.all().indices().filter(|&at| code.kind(at) == Kind::Parameter);
                        uses.map(|at| (code.tokens[at].link as usize, at)).collect()
                    });
                    if evaluation.may_drop {
                        certain.remove(&(position, index));
                    }
                    self.graph.evaluations[position].may_drop =
                        certain.range((position, 0)..(position + 1, 0)).next().is_none();
                    self.graph.evaluations[position].may_repeat |= evaluation.may_repeat;
                }
                Kind::Name if self.is_status_call(index) => {
                    let open = code.angle_end(argument, index + 1).unwrap_or(index + 1);
                    let (call, call_name) = (code.span(Run::new(index, code.after(open))), code.tokens[index].span);
                    self.graph.risky_arguments.push(RiskyArgument {
                        macro_name,
                        definition,
                        call,
                        call_name,
                        statement: self.statement,
                        evaluation,
                    });
                }
                _ => {}
            }
            index += 1;
        }
    }

    fn is_status_call(&self, name: usize) -> bool {
        match self.code.api_call(name) {
            // A peek changes nothing, however often it runs, and decoding a status is part of a message.
            Some(function) => {
                (!function.is(Role::ReadsLastError) || function.is(Role::ClearsLastError))
                    && !function.name.contains("GetError")
            }
            None if self.code.kind(name + 1) == Kind::OpenParen => {
                let callee = self.callee(name, Some(self.code.split_commas(self.code.inside(name + 1)).len()));
                matches!(
                    self.meaning(&callee, self.code.tokens[name].span, false),
                    Meaning::StatusFunction(..) | Meaning::Alias(..)
                )
            }
            None => false,
        }
    }
}
