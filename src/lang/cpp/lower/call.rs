//! Lowers calls: to macros, helpers, the standard library and any function of the project.

use std::sync::Arc;

use smallvec::SmallVec;

use super::built_name::{first_argument, joined};
use super::callee::Written;
use super::standard::{Standard, is_fatal_severity};
use super::{Lowering, Operand};
use crate::api::{self, Argument, FamilyId, Hint, Hints, StatusKind, Word};
use crate::ir::{
    Call, CallContext, Constant, Event, HostHeap, Lookup, Name, NodeId, PlaceId, Target, Timing, Touch, Usage, Value,
    Wrapper,
};
use crate::lang::cpp::listed;
use crate::lang::cpp::resolver::Meaning;
use crate::lang::cpp::syntax::{self, Expression, ExpressionKind, Kind, Run, is_upper_case};
use crate::limits::{self, Limit};
use crate::source::{Span, TAG_MARK};

impl Lowering<'_> {
    pub(super) fn call(&mut self, callee: &Expression, arguments: Run, whole: Run) -> Operand {
        let code = self.code;
        let (path, object) = match &callee.kind {
            ExpressionKind::Lambda => return self.inline_lambda(callee.run, arguments),
            ExpressionKind::Parens(inner) if code.is_lambda(*inner) => return self.inline_lambda(*inner, arguments),
            ExpressionKind::Parens(inner) if let Some(name) = self.name_in_parentheses(*inner) => {
                (Run::new(name, name + 1), None)
            }
            ExpressionKind::Path => (callee.run, self.receiver_in(callee.run)),
            ExpressionKind::Member(start) => {
                let path = callee.run.from(start.run.end);
                (path, Some(self.receiver_after(start, path)))
            }
            ExpressionKind::Call { .. } if let Some(pieces) = self.spelling(callee.run) => {
                return self.call_built(&pieces, code.split_commas(arguments), code.span(callee.run), code.span(whole));
            }
            _ => {
                self.use_value(callee, Usage::Escape);
                return self.pointer_call(callee.run, arguments, whole);
            }
        };
        let Some(name) = code.last_name(path) else { return self.pointer_call(path, arguments, whole) };
        if let Some(pieces) = self.pieces_of(name).filter(|_| path.start == name) {
            return self.call_built(&pieces, code.split_commas(arguments), code.tokens[name].span, code.span(whole));
        }
        if code.kind(name) != Kind::Name {
            self.mention(Run::new(name, name + 1));
            self.unknown_arguments(&code.split_commas(arguments), true);
            return Operand::Unknown;
        }
        // After `object.~Class()`, nothing is known of what the object held.
        if let Some(object) = object.filter(|_| code.text(name.wrapping_sub(1)) == "~") {
            self.touch(Operand::AddressOf(object), Touch::Escape, code.span(whole));
        }
        if let Some(result) = object.and_then(|object| self.container_call(object, name, arguments, code.span(whole))) {
            return result;
        }
        let mut written = Written { object, ..self.written(name, Some(arguments), whole) };
        if object.is_none() && !matches!(written.callee.lookup, Lookup::InScope(_) | Lookup::Qualified(_)) {
            written.object = Some(self.variable(name));
        }
        let result = self.named_call(name, written);
        self.end_temporary(name, whole);
        result
    }

    /// The name in `(cudaFree)` or `(*release)`.
    pub(super) fn name_in_parentheses(&self, inner: Run) -> Option<usize> {
        let name = inner.from(inner.start + usize::from(self.code.kind(inner.start) == Kind::Star));
        (name.len() == 1 && self.code.kind(name.start) == Kind::Name).then_some(name.start)
    }

    /// A call through any expression, such as `table[i](x)`. It is named after the variable that it starts from.
    fn pointer_call(&mut self, pointer: Run, arguments: Run, whole: Run) -> Operand {
        let code = self.code;
        let Some(root) = pointer.indices().find(|&index| code.kind(index) == Kind::Name) else {
            self.unknown_arguments(&code.split_commas(arguments), true);
            return Operand::Unknown;
        };
        let mut written = self.written(root, Some(arguments), whole);
        written.callee = self.callee_with(self.name_at(root), Lookup::Pointer, Some(written.arguments.len()));
        self.call_by_meaning(self.meaning(&written.callee, written.name, false), written)
    }

    fn named_call(&mut self, name: usize, written: Written) -> Operand {
        let code = self.code;
        if let Some(function) = code.api_call(name) {
            self.understand(name);
            if self.resolver.is_api(function) {
                return self.api_call(function, false, written);
            }
        } else if code.is_launch(name) {
            self.understand(name);
        } else if let Some(standard) = self.standard_function(name, written.callee.lookup) {
            // The graph shows no call of a standard function, unless `forbidden-call` must see it.
            if self.resolver.settings().may_forbid(code.text(name)) {
                self.reporting(|this| _ = this.emit_call(Target::Project(written.callee), SmallVec::new(), &written));
            }
            // As `begin` and `end` do.
            let object = written.object.map_or(Operand::Unknown, Operand::Place);
            if written.object.is_none()
                && let Some(value) = self.measuring_call(code.text(name), &written.arguments)
            {
                return value;
            }
            self.touch(object, if code.text(name) == "size" { Touch::Read } else { Touch::Escape }, written.span);
            return self.standard_call(standard, written);
        }
        // As in `LOG(FATAL, ...)`. A stream's operands come first, so `stream` deals with `LOG(FATAL) << ...`.
        let is_severity = |run: &&Run| run.len() <= 3 && is_fatal_severity(code.text(run.end.wrapping_sub(1)));
        let is_fatal_log = written.arguments.first().filter(is_severity).is_some()
            && Hints::of(code.text(name)).has(Hint::Logs)
            && code.kind(code.after(name + 1)) != Kind::Less;
        let span = written.span;
        let result = self.call_by_name(written);
        if is_fatal_log {
            self.emit(Event::Abort, span);
        }
        result
    }

    /// For a name that is neither the standard library's nor, as written, an API call.
    pub(super) fn call_by_name(&mut self, written: Written) -> Operand {
        let (code, name) = (self.code, written.callee.name.text());
        match api::get().word(name) {
            Some(&Word::Decoder(family)) => {
                self.each_argument(&written.arguments, Usage::Decode(family));
                return Operand::Unknown;
            }
            Some(Word::LaunchMacro) => {
                // The kernel's name is no call, though `HIP_KERNEL_NAME(k<T>)` looks like one.
                let Some((&kernel, rest)) = written.arguments.split_first() else { return Operand::Unknown };
                if code.kind(code.without_parens(kernel).start) != Kind::Name {
                    self.mention(kernel);
                }
                let arguments = self.argument_values(rest, Usage::Read, true);
                let configuration = std::array::from_fn(|at| arguments.get(at).copied().unwrap_or(Value::Unknown));
                self.emit_launch(Name::NONE, arguments, configuration, written.span);
                return Operand::Unknown;
            }
            Some(Word::StatusType(_)) => {
                return self.evaluate(written.arguments.first().copied().unwrap_or_default(), Usage::Escape);
            }
            // The name is in parentheses, or was pasted together.
            Some(Word::Function(function))
                if matches!(written.callee.lookup, Lookup::InScope(_)) && self.resolver.is_api(function) =>
            {
                return self.api_call(function, false, written);
            }
            _ => {}
        }
        let mut tokens = written.arguments.iter().flat_map(|argument| argument.indices()).take(64);
        let may_wrap = is_upper_case(name) || tokens.any(|index| code.api_call(index).is_some());
        let meaning = self.meaning(&written.callee, written.name, may_wrap);
        match self.may_defer(&meaning, &written) {
            true => self.timed(Timing::Deferred, |this| this.call_by_meaning(meaning, written)),
            false => self.call_by_meaning(meaning, written),
        }
    }

    /// A name that is a statement on its own must be a macro.
    pub(super) fn lone_name(&mut self, name: usize) -> Operand {
        let written = self.written(name, None, Run::new(name, name + 1));
        self.call_by_meaning(self.meaning(&written.callee, written.name, true), written)
    }

    pub(super) fn call_by_meaning(&mut self, meaning: Meaning, written: Written) -> Operand {
        let code = self.code;
        let tokens = || written.arguments.iter().flat_map(|argument| argument.indices());
        match meaning {
            Meaning::Wrapper(_) | Meaning::Unknown if self.resolver.is_declared_allocator(&written.callee) => {
                self.function_call(None, written)
            }
            Meaning::Alias(function, varies) => self.api_call(function, varies, written),
            Meaning::Wrapper(wrapper) if let Some(code) = self.spelled_code(&wrapper, &written) => {
                Operand::Constant(code)
            }
            Meaning::Wrapper(wrapper) => self.splice_macro(&self.with_given_code(wrapper, &written), written),
            Meaning::CallsByDefault(position, function) => {
                let mut given = self.given_values(&written);
                given.resize(position as usize, (Operand::Unknown, written.span));
                let call = Written::implicit(
                    self.callee_with(Name::of(function.name), Lookup::Qualified(Name::NONE), Some(0)),
                    written.span,
                );
                // The function answers for this call, as for one in its body.
                let outer = self.splicing.replace(written.span);
                given.push((self.api_call(function, false, call), written.span));
                self.splicing = outer;
                self.call_with(&given, None, written)
            }
            Meaning::TooLarge => {
                if tokens().any(|index| code.is_site(index)) {
                    self.exceeded.get_or_insert(Limit::MacroExpansion);
                }
                self.graph.is_truncated |= tokens().any(|index| code.kind(index) == Kind::Parameter);
                written.arguments.iter().for_each(|&argument| _ = self.mention(argument));
                self.emit(Event::Opaque, written.span);
                Operand::Unknown
            }
            // A generator may put anything in place of a tag.
            Meaning::Unknown if written.callee.name.text().contains(TAG_MARK) => {
                self.unknown_arguments(&written.arguments, true);
                self.expose_statuses(written.span);
                self.emit(Event::Opaque, written.span);
                Operand::Unknown
            }
            Meaning::Unknown if is_upper_case(written.callee.name.text()) || written.callee.arguments.is_none() => {
                let wraps_call = tokens().any(|index| code.api_call(index).is_some());
                let arguments = self.unknown_arguments(&written.arguments, true);
                if !wraps_call {
                    self.expose_statuses(written.span);
                    self.emit_call(Target::Project(written.callee), arguments, &written);
                }
                Operand::Unknown
            }
            Meaning::StatusFunction(family, varies) => self.function_call(Some((family, varies)), written),
            Meaning::Class | Meaning::Function | Meaning::Unknown => self.function_call(None, written),
        }
    }

    /// The status code that a macro pastes together, as in `GPU(Success)`.
    fn spelled_code(&self, wrapper: &Wrapper, written: &Written) -> Option<Constant> {
        let pieces = self.substitute(wrapper.spelling.as_deref()?, &written.arguments)?;
        match api::get().word(joined(&pieces).text()) {
            Some(&Word::Code(family, number)) if first_argument(&pieces).is_none() => {
                Some(Constant::Code(family, number))
            }
            _ => None,
        }
    }

    /// In `VERIFY(call(), cudaSuccess)`, the code tells what the macro's comparison is a test of.
    fn with_given_code(&self, wrapper: Arc<Wrapper>, written: &Written) -> Arc<Wrapper> {
        let given = (0..).zip(&written.arguments).find_map(|(position, &run)| Some((position, self.status_code(run)?)));
        let compares = || wrapper.graph.has(|event| matches!(event, Event::Use { usage: Usage::Compare, .. }));
        match given
            .filter(|_| compares())
            .map(|code| self.resolver.meaning_with_code(&written.callee, written.name.start, code))
        {
            Some(Meaning::Wrapper(exact)) => exact,
            _ => wrapper,
        }
    }

    pub(super) fn unknown_arguments(&mut self, arguments: &[Run], may_be_macro: bool) -> SmallVec<[Value; 4]> {
        let outer = self.in_unknown_macro;
        self.in_unknown_macro |= may_be_macro;
        let values = self.each_argument(arguments, if self.in_message { Usage::Read } else { Usage::Escape });
        self.in_unknown_macro = outer;
        values
    }

    /// Emits a call that has no result yet.
    pub(super) fn emit_call(&mut self, target: Target, arguments: SmallVec<[Value; 4]>, written: &Written) -> NodeId {
        let call = self.new_call(target, arguments, written);
        self.emit(Event::Call(Box::new(call)), written.span)
    }

    pub(super) fn new_call(&mut self, target: Target, arguments: SmallVec<[Value; 4]>, written: &Written) -> Call {
        let context = match written.is_operand {
            _ if self.in_message => CallContext::Message,
            true => CallContext::Operand,
            false => CallContext::Statement,
        };
        Call {
            target,
            name: written.name,
            arguments,
            object: written.object,
            yields: None,
            results: SmallVec::new(),
            family: None,
            may_run: match target {
                Target::Api(function) if function.position(Argument::Callback).is_none() => Vec::new(),
                _ => self.functions_reached(written),
            },
            context,
            needs: self.needed_flags(written.span),
            is_caught: self.exits.on_throw.is_some(),
            varies: false,
            is_assembled: written.is_assembled,
            has_pack: written.arguments.iter().any(|it| self.code.kind_before(it.end) == Kind::Ellipsis),
            is_indirect: !matches!(written.callee.lookup, Lookup::InScope(_) | Lookup::Qualified(_))
                || self.code.source.get(written.name.range()) != Some(written.callee.name.text())
                || matches!(target, Target::Api(function) if function.name != written.callee.name.text() && !self.resolver.is_macro(written.callee.name.text())),
        }
    }

    /// Emits `call` with a place for its status.
    pub(super) fn emit_status_call(&mut self, mut call: Call, family: FamilyId, span: Span) -> Operand {
        let status = self.temporary();
        self.graph[status].declared = Some(family.status);
        call.results.push(status);
        call.family = Some(family);
        self.emit(Event::Call(Box::new(call)), span);
        Operand::Place(status)
    }

    fn standard_call(&mut self, standard: Standard, Written { arguments, span, .. }: Written) -> Operand {
        let first = arguments.first().copied().unwrap_or_default();
        match standard {
            Standard::Forwards => return self.evaluate(first, Usage::Escape),
            Standard::Moves => {
                let moved = self.evaluate(first, Usage::Escape);
                self.touch(moved, Touch::Escape, span);
                return moved;
            }
            Standard::Frees => {
                let freed = self.evaluate(first, Usage::Escape);
                self.host_release(freed, HostHeap::Malloc, span);
                self.each_argument(arguments.get(1..).unwrap_or_default(), Usage::Escape);
            }
            Standard::Allocates => {
                self.each_argument(&arguments, Usage::Escape);
                return self.host_allocation(HostHeap::Malloc, span);
            }
            Standard::Prints => {
                self.reporting(|this| _ = this.each_argument(&arguments, Usage::Read));
                self.print(span);
            }
            Standard::EndsProcess => {
                self.each_argument(&arguments, Usage::Read);
                self.emit(Event::Abort, span);
            }
            Standard::Throws => {
                self.each_argument(&arguments, Usage::Read);
                self.throw(span);
            }
            Standard::Exchanges if let [target, value] = arguments[..] => return self.exchange(target, value, span),
            Standard::Swaps | Standard::Exchanges => self.swap(&arguments, span),
            Standard::Reads | Standard::Writes => {
                for (position, &argument) in arguments.iter().enumerate().rev() {
                    let operand = self.evaluate(argument, Usage::Access);
                    self.note_use(operand, Usage::Access, self.code.span(argument));
                    let is_written = position == 0 && standard == Standard::Writes;
                    let is_buffer = position == 0 || (position == 1 && arguments.len() == 3);
                    let how = if is_written {
                        Touch::CopyTo
                    } else if is_buffer {
                        Touch::CopyFrom
                    } else {
                        Touch::Read
                    };
                    self.touch(operand, how, self.code.span(argument));
                }
            }
            Standard::Forks if arguments.is_empty() => {
                let process = self.temporary();
                self.emit(Event::Fork(process), span);
                return Operand::Place(process);
            }
            Standard::Inert | Standard::Forks => _ = self.unknown_arguments(&arguments, false),
        }
        Operand::Unknown
    }

    /// Lowers `swap(a, b)`. What `exchange` yields is not followed.
    fn swap(&mut self, arguments: &[Run], span: Span) {
        let operands: SmallVec<[Operand; 2]> = arguments.iter().map(|&it| self.evaluate(it, Usage::Escape)).collect();
        for operand in operands {
            self.consume(operand.place().map_or(operand, Operand::AddressOf), Usage::Escape, span);
        }
    }

    fn exchange(&mut self, target: Run, value: Run, span: Span) -> Operand {
        let (target, value) = (self.evaluate(target, Usage::Escape), self.evaluate(value, Usage::Escape));
        let Operand::Place(place) = target else {
            self.consume(value, Usage::Escape, span);
            return Operand::Unknown;
        };
        let old = self.temporary();
        self.store(old, target, span);
        self.store(place, value, span);
        Operand::Place(old)
    }

    fn function_call(&mut self, returns: Option<(FamilyId, bool)>, written: Written) -> Operand {
        let given = self.given_values(&written);
        self.call_with(&given, returns, written)
    }

    fn given_values(&mut self, written: &Written) -> SmallVec<[(Operand, Span); 8]> {
        let code = self.code;
        let mut given: SmallVec<[(Operand, Span); 8]> = SmallVec::new();
        for &argument in &written.arguments {
            if syntax::holds_statements(code, argument) {
                self.maybe_statements(argument);
                given.push((Operand::Unknown, written.span));
            } else {
                given.push((self.evaluate(argument, Usage::Escape), code.span(argument)));
            }
        }
        given
    }

    fn call_with(&mut self, given: &[(Operand, Span)], returns: Option<(FamilyId, bool)>, written: Written) -> Operand {
        let status = (0..).zip(given).find_map(|(position, (operand, _))| match *operand {
            Operand::Place(place) if self.graph[place].carries_status && !self.in_message => Some((position, place)),
            _ => None,
        });
        let helper =
            status.and_then(|(at, place)| self.resolver.helper(&written.callee, at, self.graph[place].declared));
        // Copies of a long helper must not take a function past its limit.
        let fits =
            |nodes: usize| nodes <= limits::SHORT_HELPER_NODES || self.graph.nodes.len() < limits::GRAPH_NODES / 8;
        if let Some(helper) = helper.filter(|helper| fits(helper.graph.nodes.len())) {
            return self.splice_helper(&helper, given, &written);
        }

        let only_logs = (status.is_some() || self.keeps_prints)
            && returns.is_none()
            && Hints::of(written.callee.name.text()).only_logs();
        for &(operand, span) in given {
            let is_status = matches!(operand, Operand::Place(place) if self.graph[place].carries_status);
            let is_printed = only_logs || (self.in_message && is_status);
            self.note_use(operand, if is_printed { Usage::Read } else { Usage::Escape }, span);
        }
        if only_logs {
            self.print(written.span);
        }
        let arguments = given.iter().map(|&(operand, _)| self.exact(operand)).collect();
        let mut call = self.new_call(Target::Project(written.callee), arguments, &written);
        // An unread wrapper that yields a status has handled the one that it was given.
        let is_new_status = |&(family, _): &(FamilyId, bool)| {
            status.is_none_or(|(_, given)| self.graph[given].declared != Some(family))
        };
        if let Some((family, varies)) = returns.filter(is_new_status) {
            let status = self.emit_status_call(Call { varies, ..call }, family, written.span);
            if let Operand::Place(place) = status {
                self.graph[place].success = listed::success(self.resolver, &written.callee);
            }
            if family.status_kind != StatusKind::Bool {
                return status;
            }
            // The analysis takes zero for success, so the `bool` is the verdict on such a status.
            let sides = [status, Operand::Constant(Constant::ZERO)].map(|side| (side, Run::default()));
            return self.verdict(sides, true, written.span);
        }
        let object =
            written.object.and_then(|object| self.graph.bases(object).find(|&it| self.graph[it].carries_status));
        let Some(from) = status.map(|(_, place)| place).or(object).filter(|_| !only_logs && !self.in_message) else {
            return Operand::ResultOf(self.emit(Event::Call(Box::new(call)), written.span));
        };
        let result = self.temporary();
        call.results.push(result);
        self.emit(Event::Call(Box::new(call)), written.span);
        self.emit(Event::Derive { to: result, from }, written.span);
        Operand::Place(result)
    }

    /// Calls a method that the source does not spell out: a constructor or an operator.
    pub(super) fn implicit_call(
        &mut self,
        class: Name,
        method: Name,
        object: Option<PlaceId>,
        arguments: SmallVec<[Value; 4]>,
        span: Span,
    ) {
        let callee = self.callee_with(method, Lookup::Member(class), Some(arguments.len()));
        self.emit_call(Target::Project(callee), arguments, &Written { object, ..Written::implicit(callee, span) });
    }
}
