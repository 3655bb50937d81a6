//! Lowers calls.

use super::{Form, Lowering, Operand, Status};
use crate::api::{self, FamilyId, Hints};
use crate::ir::{
    Binding, BuildFlags, Call, CallContext, Callee, Constant, Evaluation, Event, Lookup, Name, Place, PlaceId,
    RiskyArgument, Target, Usage,
};
use crate::lang::python::bindings::{KNOWN_PACKAGES, is_left_alone, is_worth_checking, only_answers};
use crate::lang::python::helpers::StatusResult;
use crate::lang::python::meaning::{Definition, Meaning};
use crate::lang::python::startup::starts_through_torch;
use crate::lang::python::syntax::{Argument, ExpressionId, ExpressionKind};
use crate::source::Span;
use crate::vfs::Location;

const ENDS_THE_PROCESS: [&str; 5] = ["sys.exit", "os._exit", "os.abort", "builtins.exit", "builtins.quit"];
/// Functions and methods that make or write a message, beside those that the word lists know.
const MESSAGE_NAMES: [&str; 7] = ["str", "repr", "format", "write", "error", "exception", "critical"];

/// Whether a decorator or context manager may clear the last error after the code inside it.
pub fn may_clear_around(manager: &Meaning) -> bool {
    match manager {
        Meaning::Function(it) | Meaning::Class(it) | Meaning::Instance(it) => {
            it.module.source.text.contains("GetLastError")
        }
        _ => false,
    }
}

/// Such as `int(status)` and `cudaError_t(number)`.
fn converts_a_code(callee: &Meaning) -> bool {
    matches!(callee, Meaning::StatusType(..)) || callee.is_one_of(&["builtins.int"])
}

/// Where a call is written.
#[derive(Clone, Copy)]
struct Written {
    whole: Span,
    name: Span,
    context: CallContext,
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn call(
        &mut self,
        id: ExpressionId,
        callee: ExpressionId,
        arguments: &[Argument],
        context: CallContext,
    ) -> Operand {
        let written = Written { whole: self.span(id), name: self.module.last_name(callee), context };
        let (meaning, values) = (self.meaning(callee), arguments.iter().map(|it| it.value).collect::<Vec<_>>());
        self.callees.push(written.name);
        let object =
            if let ExpressionKind::Attribute { object, .. } = self.module[callee].kind { object } else { callee };
        self.use_all(&[object], Usage::Escape);
        match meaning {
            Meaning::Api(function, binding) => return self.api_call(function, binding, &values, written),
            Meaning::Function(function) => return self.project_call(function, object, arguments, written),
            Meaning::ReturnsStatus(family) => return self.c_call(family, &values, written),
            Meaning::Decoder(family) => values.iter().for_each(|&value| self.decode(value, family, written.whole)),
            Meaning::Start(target) => self.start_process(target, written),
            _ if meaning.is_one_of(&["os.fork"]) => return Operand::Place(self.fork(written.whole)),
            _ if converts_a_code(&meaning) && values.len() == 1 => {
                let operand = self.evaluate(values[0]);
                return self.first_part(operand, written.whole);
            }
            _ if meaning.is_one_of(&["builtins.bool"]) && values.len() == 1 => return self.verdict(values[0]),
            _ if meaning.is_one_of(&["builtins.isinstance", "builtins.type"]) => self.ask_type(&values),
            Meaning::External(path) if ENDS_THE_PROCESS.contains(&path.as_str()) || path.starts_with("os.exec") => {
                self.use_all(&values, Usage::Read);
                self.emit(Event::Abort, written.whole);
            }
            _ => {
                self.unknown_call(&meaning, &values, written);
                if starts_through_torch(self.module, callee, &meaning, arguments) {
                    self.start_cuda(written.whole);
                }
            }
        }
        Operand::Unknown
    }

    fn api_call(
        &mut self,
        function: &'static api::Function,
        binding: Binding,
        arguments: &[ExpressionId],
        written: Written,
    ) -> Operand {
        self.use_all(arguments, Usage::Read);
        self.sites.push(written.name);
        if is_left_alone(function) {
            return Operand::Unknown;
        }
        if let Some(keyword) = self.assertion.filter(|_| !only_answers(function, binding)) {
            self.graph.risky_arguments.push(RiskyArgument {
                macro_name: keyword,
                definition: Location { file: self.module.file, span: keyword },
                call: written.whole,
                call_name: written.name,
                statement: self.statement,
                evaluation: Evaluation { may_drop: true, may_repeat: false },
            });
        }
        self.emit_call(Target::Api(function), Some(StatusResult::of(function.family, binding)), written)
    }

    /// `object` is what comes before the callee's last dot, or else the callee.
    fn project_call(
        &mut self,
        function: Definition<'a>,
        object: ExpressionId,
        arguments: &[Argument],
        written: Written,
    ) -> Operand {
        let operands: Vec<Operand> = arguments.iter().map(|argument| self.evaluate(argument.value)).collect();
        let is_positional =
            |it: &Argument| it.keyword.is_none() && !matches!(self.module[it.value].kind, ExpressionKind::Starred(_));
        if function.module.is_cython() && arguments.iter().all(is_positional) {
            let has_receiver = function.is_method() && !matches!(self.meaning(object), Meaning::Class(_));
            let given: Vec<Operand> =
                has_receiver.then_some(Operand::Unknown).into_iter().chain(operands.clone()).collect();
            if let Some(result) = self.splice(function, &given, written.whole, written.name) {
                return result;
            }
        }
        for (&Argument { value: argument, .. }, operand) in arguments.iter().zip(operands) {
            match operand {
                result @ Operand::Status(Status { form: Form::Tuple, .. })
                    if arguments.len() == 1 && self.names.others.is_plain(function) && function.skips_the_status() =>
                {
                    self.pass_over(result)
                }
                operand => self.consume(operand, Usage::Escape, self.span(argument)),
            }
        }
        let lookup = Lookup::Lambda(function.function_id());
        self.emit_call(self.target(lookup, written), self.names.status_returned_by(function), written)
    }

    fn c_call(&mut self, family: FamilyId, arguments: &[ExpressionId], written: Written) -> Operand {
        let mut is_given_status = false;
        for &argument in arguments {
            let operand = self.evaluate(argument);
            is_given_status |= operand.place().is_some_and(|place| self.graph[place].carries_status);
            self.consume(operand, Usage::Escape, self.span(argument));
        }
        // One that is given a status may be a check that hands it back.
        let result = (!is_given_status).then(|| StatusResult::of(family, Binding::Extern));
        self.emit_call(self.target(Lookup::Pointer, written), result, written)
    }

    fn unknown_call(&mut self, callee: &Meaning, arguments: &[ExpressionId], written: Written) {
        let name = self.module.text(written.name);
        let may_be_binding = match callee {
            Meaning::External(path) => !path.split('.').next().is_some_and(|first| KNOWN_PACKAGES.contains(&first)),
            other => matches!(other, Meaning::Unknown | Meaning::Package(_)),
        };
        // In Cython a name whose declaration was not found is most likely C's, whatever becomes of its result.
        let in_cython = self.module.is_cython();
        let matters = written.context == CallContext::Statement || (in_cython && *callee != Meaning::Unknown);
        if may_be_binding && matters && is_worth_checking(name, in_cython) {
            self.unresolved.push(written.name);
        }
        if MESSAGE_NAMES.contains(&name) || Hints::of(name).only_logs() {
            self.use_all(arguments, Usage::Read);
            self.emit(Event::Print, written.whole);
        } else {
            self.use_all(arguments, Usage::Escape);
            self.emit_call(self.target(Lookup::Pointer, written), None, written);
        }
    }

    fn decode(&mut self, status: ExpressionId, family: FamilyId, span: Span) {
        let operand = self.evaluate(status);
        if let Operand::Status(Status { call, form: Form::Tuple, .. }) = operand
            && matches!(self.module[status].kind, ExpressionKind::Name)
        {
            let argument = self.span(status);
            self.decoded_tuples.entry(call).or_default().push(argument);
        }
        self.consume(operand, Usage::Decode(family), span);
    }

    /// Code that asks what type a variable has is ready for any, so nothing is claimed about its contents.
    fn ask_type(&mut self, arguments: &[ExpressionId]) {
        for &argument in arguments {
            let operand = self.evaluate(argument);
            operand.place().into_iter().for_each(|place| self.graph[place].is_aliased = true);
            self.escape(operand, self.span(argument));
        }
    }

    /// For code that needs CUDA and raises on a failure, so it has no status.
    fn start_cuda(&mut self, span: Span) {
        let Some(function) = api::get().function("cuInit") else { return };
        self.emit_call(
            Target::Api(function),
            None,
            Written { whole: span, name: span, context: CallContext::Statement },
        );
    }

    fn fork(&mut self, span: Span) -> PlaceId {
        if let Some(import) = self.names.of_cuda.starting_import(self.module, self.unit, span) {
            self.start_cuda(import);
        }
        let process = self.temporary();
        self.emit(Event::Fork(process), span);
        process
    }

    /// The child runs its target and ends.
    fn start_process(&mut self, target: Definition<'a>, written: Written) {
        let ([child, parent], process) = (self.labels(), self.fork(written.whole));
        self.test(process, Constant::ZERO, written.whole, [child, parent]);
        self.place(child);
        self.emit_call(self.target(Lookup::Lambda(target.function_id()), written), None, written);
        self.emit(Event::Abort, written.whole);
        self.place(parent);
    }

    fn target(&self, lookup: Lookup, written: Written) -> Target {
        let text = self.module.text(written.name);
        let is_name = text.chars().all(|character| character.is_alphanumeric() || character == '_');
        let name = if is_name { Name::of(text) } else { Name::NONE };
        Target::Project(Callee { file: self.module.file, name, lookup, arguments: None })
    }

    fn emit_call(&mut self, target: Target, result: Option<StatusResult>, written: Written) -> Operand {
        let place = result.map(|result| {
            self.add_place(Place { carries_status: true, binding: Some(result.binding), ..Place::default() })
        });
        // A caller may fall back on what a function of the project answers.
        let is_asked = written.context == CallContext::Operand
            && matches!(target, Target::Project(Callee { lookup: Lookup::Lambda(_), .. }));
        let place = place.or_else(|| is_asked.then(|| self.temporary()));
        let call = Call {
            target,
            name: written.name,
            arguments: Default::default(),
            object: None,
            yields: None,
            results: place.into_iter().collect(),
            family: result.map(|result| result.family),
            may_run: Vec::new(),
            context: written.context,
            needs: BuildFlags::NONE,
            is_caught: self.is_caught(),
            varies: false,
            is_assembled: false,
            is_indirect: false,
            has_pack: false,
        };
        let call = self.emit(Event::Call(Box::new(call)), written.whole);
        let Some((place, result)) = place.zip(result) else { return place.map_or(Operand::Unknown, Operand::Place) };
        if self.expects_exception {
            return self.escape(Operand::Place(place), written.whole);
        }
        let form = match result {
            StatusResult { is_tuple: true, .. } => Form::Tuple,
            StatusResult { binding: Binding::Torch, .. } => Form::AlwaysTrue,
            _ => Form::Code,
        };
        Operand::Status(Status { place, call, form })
    }
}
