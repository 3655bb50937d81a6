//! Lowers calls: to CUDA, the standard library, macros, helpers and anything else.

use smallvec::SmallVec;

use super::standard::{Standard, is_fatal_severity};
use super::{Lowering, Operand};
use crate::api::{self, FamilyId, Function, Role, Word};
use crate::flow::callee::{CallStyle, Callee, Meaning};
use crate::flow::graph::{Call, Event, HostHeap, Target, Usage, VarId};
use crate::limits::Limit;
use crate::source::Span;
use crate::syntax::{self, Code, Expression, ExpressionKind, Kind, Run, is_upper_case};

/// A call as written.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub callee: Callee,
    pub arguments: Run,
    pub whole: Run,
}

impl Callee {
    /// The call whose name is the token at `name`.
    pub fn at(file: crate::flow::FileId, code: Code, name: usize, arguments: Option<Run>, scope: Span) -> Self {
        let owner = || if code.kind(name - 2).is_name() { code.tokens[name - 2].span } else { Span::default() };
        let style = match code.kind_before(name) {
            Kind::Dot | Kind::Arrow if name >= 2 && code.text(name - 2) != "this" => CallStyle::Member(owner()),
            Kind::Scope if code.is_qualified(name) => CallStyle::Qualified(owner()),
            _ => CallStyle::Plain,
        };
        let arguments = arguments.map(|run| code.split_commas(run).len() as u32);
        let leading = (0..name)
            .rev()
            .take(8)
            .map(|index| code.kind(index))
            .find(|kind| !matches!(kind, Kind::Name | Kind::Scope | Kind::Dot | Kind::Arrow));
        let is_operand = matches!(
            leading,
            Some(
                Kind::Assign
                    | Kind::CompoundAssign
                    | Kind::OpenParen
                    | Kind::Equal
                    | Kind::NotEqual
                    | Kind::Not
                    | Kind::Sign
            )
        );
        Self { file, name: code.tokens[name].span, style, scope, arguments, is_operand }
    }
}

impl Lowering<'_> {
    pub(super) fn callee(&self, name: usize, arguments: Option<Run>) -> Callee {
        let callee = Callee::at(self.file, self.code, name, arguments, self.unit.scope);
        let local = self.local(self.token_key(name)).filter(|_| callee.style == CallStyle::Plain);
        local.map_or(callee, |var| Callee { style: CallStyle::Local(self.graph[var].lambda), ..callee })
    }

    pub(super) fn invoke(&mut self, callee: Callee, span: Span) {
        self.emit(
            Event::Invoke {
                callee: Box::new(callee),
                is_caught: self.exits.on_throw.is_some(),
                is_message: self.in_message,
            },
            span,
        );
    }

    pub(super) fn call(&mut self, callee: &Expression, arguments: Run, whole: Run) -> Operand {
        let code = self.code;
        let path = match &callee.kind {
            ExpressionKind::Lambda => return self.inline_lambda(callee.run, arguments),
            ExpressionKind::Parens(inner)
                if code.kind(inner.start) == Kind::OpenBracket
                    && code.lambda_body(*inner).map(|body| code.after(body)) == Some(inner.end) =>
            {
                return self.inline_lambda(*inner, arguments);
            }
            ExpressionKind::Path => {
                self.path_root(callee.run, Usage::Escape);
                callee.run
            }
            ExpressionKind::Member(object) => {
                let operand = self.value(object, Usage::Escape);
                self.consume(operand, Usage::Escape, code.span(object.run));
                callee.run.from(object.run.end)
            }
            ExpressionKind::Call { callee: selector, arguments: choices }
                if let Some(chosen) = self.selected(selector.run, *choices) =>
            {
                chosen
            }
            _ => {
                let operand = self.value(callee, Usage::Escape);
                self.consume(operand, Usage::Escape, code.span(callee.run));
                Run::default()
            }
        };
        match self.last_name(path) {
            Some(name) if code.kind(name) == Kind::Name => self.named_call(name, arguments, whole),
            name => {
                self.mention(name.map_or(Run::default(), |name| Run::new(name, name + 1)));
                self.unknown_arguments(arguments, true);
                Operand::Unknown
            }
        }
    }

    fn last_name(&self, path: Run) -> Option<usize> {
        let (mut index, mut name) = (path.start, None);
        while index < path.end {
            name = if self.code.kind(index).is_name() { Some(index) } else { name };
            index = self.code.angle_end(path, index).unwrap_or(self.code.after(index));
        }
        name
    }

    /// The argument that a macro like `PICK(a, b, NAME, ...) NAME` yields, which is how macros are overloaded.
    fn selected(&self, selector: Run, choices: Run) -> Option<Run> {
        let Meaning::Wrapper(summary) = self.definitions.meaning(&self.callee(selector.start, Some(choices)), false)
        else {
            return None;
        };
        let chosen = *self.code.split_commas(choices).get(summary.only_argument()? as usize)?;
        (selector.len() == 1 && chosen.len() == 1).then_some(chosen)
    }

    fn named_call(&mut self, name: usize, arguments: Run, whole: Run) -> Operand {
        let code = self.code;
        let written = Written { callee: self.callee(name, Some(arguments)), arguments, whole };
        if let Some(function) = code.api_call(name) {
            self.understand(name);
            if self.definitions.is_api(function, written.callee.name) {
                return self.api_call(function, false, written);
            }
        }
        match api::get().word(code.text(name)) {
            Some(&Word::Decoder(family)) => {
                self.arguments(arguments, Usage::Decode(family));
                return Operand::Unknown;
            }
            Some(Word::LaunchMacro) => {
                self.arguments(arguments, Usage::Read);
                self.understand(name);
                self.emit(Event::Launch(self.file, code.span(whole)), code.span(whole));
                return Operand::Unknown;
            }
            Some(Word::StatusType(_)) => return self.evaluate(arguments, Usage::Escape),
            _ => {}
        }
        if let Some(standard) = self.standard_function(name, written.callee.style) {
            return self.standard_call(standard, written);
        }
        let may_wrap =
            is_upper_case(code.text(name)) || arguments.indices().take(64).any(|index| code.api_call(index).is_some());
        let meaning = self.definitions.meaning(&written.callee, may_wrap);
        let result = self.call_by_meaning(meaning, name, written);
        let first = code
            .split_commas(arguments)
            .first()
            .copied()
            .filter(|first| code.kind(whole.end) != Kind::Less && first.len() <= 3);
        if first.is_some_and(|first| is_fatal_severity(code.text(first.end.wrapping_sub(1)))) {
            self.emit(Event::Abort, code.span(whole));
        }
        result
    }

    /// A name that is a statement on its own must be a macro.
    pub(super) fn lone_name(&mut self, name: usize) -> Operand {
        let whole = Run::new(name, name + 1);
        let written = Written { callee: self.callee(name, None), arguments: whole.until(name), whole };
        self.call_by_meaning(self.definitions.meaning(&written.callee, true), name, written)
    }

    fn call_by_meaning(&mut self, meaning: Meaning, name: usize, written: Written) -> Operand {
        let span = self.code.span(written.whole);
        match meaning {
            Meaning::Alias(function, varies) => self.api_call(function, varies, written),
            Meaning::Wrapper(summary) => self.splice_macro(&summary, written),
            Meaning::TooLarge => {
                if written.arguments.indices().any(|index| self.code.is_site(index)) {
                    self.exceeded.get_or_insert(Limit::MacroExpansion);
                }
                self.graph.is_truncated |=
                    written.arguments.indices().any(|index| self.code.kind(index) == Kind::Parameter);
                self.mention(written.arguments);
                self.emit(Event::Opaque, span);
                Operand::Unknown
            }
            Meaning::Unknown if is_upper_case(self.code.text(name)) || written.callee.arguments.is_none() => {
                let wraps_call = written.arguments.indices().any(|index| self.code.api_call(index).is_some());
                self.unknown_arguments(written.arguments, true);
                if !wraps_call {
                    self.expose_statuses(span);
                    self.invoke(written.callee, span);
                }
                Operand::Unknown
            }
            Meaning::StatusFunction(family) => self.function_call(Some(family), name, written),
            Meaning::Function | Meaning::Unknown => self.function_call(None, name, written),
        }
    }

    fn unknown_arguments(&mut self, arguments: Run, may_be_macro: bool) {
        let outer = self.in_unknown_macro;
        self.in_unknown_macro |= may_be_macro;
        self.arguments(arguments, if self.in_message { Usage::Read } else { Usage::Escape });
        self.in_unknown_macro = outer;
    }

    fn api_call(&mut self, function: &'static Function, varies: bool, written: Written) -> Operand {
        let code = self.code;
        let writes_handle = function.acquires.is_some() || function.is(Role::GetsDevice);
        let reads_handle = function.is(Role::Releases) || function.is(Role::SetsDevice);
        let decodes = function.name.contains("GetError");
        let asks_concurrency = function.name.contains("Attribute")
            && written.arguments.indices().any(|index| {
                code.text(index).to_ascii_lowercase().replace('_', "").ends_with("concurrentmanagedaccess")
            });
        let mut handle = None;
        for (position, argument) in code.split_commas(written.arguments).into_iter().enumerate() {
            let span = code.span(argument);
            let is_handle = position == 0 && (writes_handle || reads_handle);
            let is_output = code.kind(argument.start) == Kind::Ampersand && argument.len() == 2;
            let operand = if is_handle || is_output {
                self.evaluate_exactly(argument, Usage::Read)
            } else {
                self.evaluate(argument, Usage::Read)
            };
            match operand {
                Operand::AddressOf(var) if is_handle && writes_handle => {
                    handle = Some(var);
                    self.depend_on_names(var, argument);
                }
                Operand::Var(var) if is_handle && reads_handle => handle = Some(var),
                Operand::AddressOf(var) => {
                    self.graph[var].is_concurrency_flag |= asks_concurrency;
                    self.consume(Operand::Var(var), Usage::Escape, span);
                    self.store(var, Operand::Unknown, span);
                }
                _ if position > 0 && function.is(Role::TakesCallback) => self.consume(operand, Usage::Escape, span),
                _ => self.consume(
                    operand,
                    if decodes { Usage::Decode(function.family.status) } else { Usage::Read },
                    span,
                ),
            }
        }
        self.status_call(Target::Api(function), function.family, handle, varies, written)
    }

    fn status_call(
        &mut self,
        target: Target,
        family: FamilyId,
        handle: Option<VarId>,
        varies: bool,
        written: Written,
    ) -> Operand {
        let result = self.temporary();
        self.graph[result].declared = Some(family.status);
        let call = Call { target, family, name: written.callee.name, result, handle, varies };
        self.emit(Event::Call(Box::new(call)), self.code.span(written.whole));
        Operand::Var(result)
    }

    fn standard_call(&mut self, standard: Standard, Written { arguments, whole, .. }: Written) -> Operand {
        let span = self.code.span(whole);
        match standard {
            Standard::Forwards => {
                let first = self.code.split_commas(arguments).first().copied().unwrap_or_default();
                return self.evaluate_exactly(first, Usage::Escape);
            }
            Standard::Frees => {
                if let Operand::Var(var) = self.evaluate_exactly(arguments, Usage::Escape) {
                    self.emit(Event::HostRelease(var, HostHeap::Malloc), span);
                }
            }
            Standard::Allocates => {
                self.arguments(arguments, Usage::Escape);
                return self.host_allocation(HostHeap::Malloc, whole);
            }
            Standard::Prints => {
                self.reporting(|this| this.arguments(arguments, Usage::Read));
                self.print(span);
            }
            Standard::EndsProcess => {
                self.arguments(arguments, Usage::Read);
                self.emit(Event::Abort, span);
            }
            Standard::Throws => {
                self.arguments(arguments, Usage::Read);
                self.throw(span);
            }
            Standard::Swaps => {
                for argument in self.code.split_commas(arguments) {
                    if let Operand::Var(var) = self.evaluate_exactly(argument, Usage::Escape) {
                        self.alias(var, span);
                    }
                }
            }
            Standard::Accesses => self.arguments(arguments, Usage::Access),
            Standard::Inert => self.unknown_arguments(arguments, false),
        }
        Operand::Unknown
    }

    fn function_call(&mut self, returns: Option<FamilyId>, name: usize, written: Written) -> Operand {
        let (code, span) = (self.code, self.code.span(written.whole));
        let mut given: SmallVec<[(Operand, Span); 8]> = SmallVec::new();
        for argument in code.split_commas(written.arguments) {
            if syntax::holds_statements(code, argument) {
                self.maybe_statements(argument);
                given.push((Operand::Unknown, span));
            } else {
                given.push((self.evaluate(argument, Usage::Escape), code.span(argument)));
            }
        }
        let status = given.iter().enumerate().find_map(|(position, (operand, _))| match *operand {
            Operand::Var(var) if self.graph[var].carries_status && !self.in_message => {
                Some((position as u32, self.graph[var].declared))
            }
            _ => None,
        });
        if let Some(helper) =
            status.and_then(|(position, family)| self.definitions.helper(&written.callee, position, family))
        {
            let template = code.angle_end(written.whole, name + 1).map(|end| Run::new(name + 2, end - 1));
            return self.splice_helper(&helper, &given, template, span);
        }
        if (status.is_some() || self.keeps_prints) && returns.is_none() && self.definitions.only_logs(&written.callee) {
            given.into_iter().for_each(|(operand, span)| self.consume(operand, Usage::Read, span));
            self.print(span);
            return Operand::Unknown;
        }
        for (operand, span) in given {
            let is_printed = self.in_message && matches!(operand, Operand::Var(var) if self.graph[var].carries_status);
            self.consume(operand, if is_printed { Usage::Read } else { Usage::Escape }, span);
        }
        self.invoke(written.callee, span);
        // An unread wrapper that yields a status has handled the one that it was given.
        match returns.filter(|&family| status.is_none_or(|(_, given)| given != Some(family))) {
            Some(family) => self.status_call(Target::Project(written.callee), family, None, false, written),
            None => Operand::Unknown,
        }
    }
}
