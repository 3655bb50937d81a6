//! Copies the graph of a macro or helper into its user, with the arguments bound.

use smallvec::SmallVec;

use super::call::Written;
use super::{Lowering, Operand};
use crate::api::Role;
use crate::flow::callee::{Callee, Duty, Meaning, Summary};
use crate::flow::graph::{
    ArgumentUse, Call, Dropped, Event, Handling, Jump, NOWHERE, Node, NodeId, RiskyArgument, Test, Usage, Value, Var,
    VarId, VarKind,
};
use crate::source::Span;
use crate::syntax::{self, Kind, Run, UnitKind};

struct Splice<'s> {
    summary: &'s Summary,
    span: Span,
    name: Span,
    is_operand: bool,
    /// It was given a status, or makes one.
    has_status: bool,
    /// A macro's arguments, lowered each time that it evaluates them.
    arguments: SmallVec<[Run; 8]>,
    vars: Vec<Option<VarId>>,
    labels: Vec<NodeId>,
    result: Option<VarId>,
    end: NodeId,
}

impl Summary {
    /// The position of the argument that is a macro's whole body.
    pub fn only_argument(&self) -> Option<u32> {
        match self.graph.nodes.as_slice() {
            [
                _,
                Node { event: Event::Argument { var, .. }, .. },
                Node { event: Event::End(Value::Var(yielded)), .. },
            ] if var == yielded => position_of(&self.graph[*var]),
            _ => None,
        }
    }

    pub fn evaluates(&self, position: usize) -> bool {
        self.graph.has(|event| matches!(event, Event::Argument { var, .. } if self.graph[*var].kind == VarKind::Argument(position as u32)))
    }

    fn duty(&self, position: u32) -> Duty {
        self.parameters.get(position as usize).map_or(Duty::Leaves, |parameter| parameter.duty)
    }
}

fn position_of(var: &Var) -> Option<u32> {
    if let VarKind::Argument(position) | VarKind::Parameter(position) = var.kind { Some(position) } else { None }
}

impl Lowering<'_> {
    pub(super) fn splice_macro(&mut self, summary: &Summary, written: Written) -> Operand {
        let names_tracked = |var: &Var| var.kind == VarKind::Outside && self.watched.contains(&var.key);
        if summary.is_inert && !summary.graph.vars.iter().any(names_tracked) && self.is_plain(written.arguments) {
            self.mention(written.arguments);
            if self.keeps_prints && summary.graph.has(|event| matches!(event, Event::Print)) {
                self.print(self.code.span(written.whole));
            }
            return Operand::Unknown;
        }
        let mut splice = self.start_splice(summary, self.code.span(written.whole), written.callee.name);
        splice.arguments = self.code.split_commas(written.arguments);
        splice.is_operand = written.callee.is_operand;
        for (position, &argument) in splice.arguments.iter().enumerate() {
            if !summary.evaluates(position) {
                self.understand_all(argument);
            }
            let handling = summary.parameters.get(position).map(|parameter| parameter.handling).unwrap_or_default();
            if handling != Handling::default() {
                self.note_handling(argument, handling, splice.name);
            }
        }
        self.scoped(|this| this.copy(splice))
    }

    pub(super) fn splice_helper(
        &mut self,
        summary: &Summary,
        given: &[(Operand, Span)],
        template: Option<Run>,
        span: Span,
    ) -> Operand {
        let mut splice = self.start_splice(summary, span, span);
        let outer = self.splicing.replace(span);
        let mut is_bound: SmallVec<[bool; 8]> = given.iter().map(|_| false).collect();
        for theirs in summary.graph.var_ids() {
            let Some(position) = position_of(&summary.graph[theirs]) else { continue };
            let default = summary.parameters.get(position as usize).and_then(|parameter| parameter.default);
            let operand = given
                .get(position as usize)
                .map_or(default.map_or(Operand::Unknown, Operand::Constant), |given| given.0);
            // The helper's graph shows every use of the status alone.
            if !matches!(operand, Operand::Var(var) if self.graph[var].is_tracked) || summary.graph[theirs].is_tracked {
                let ours = self.bound(&mut splice, theirs);
                self.store(ours, operand, span);
                self.delegate(&splice, position, ours);
                is_bound.get_mut(position as usize).into_iter().for_each(|is_bound| *is_bound = true);
            }
        }
        for (&(operand, _), _) in given.iter().zip(is_bound).filter(|(_, is_bound)| !is_bound) {
            self.consume(operand, Usage::Escape, span);
        }
        if let Some(template) = template {
            self.bind_template(&mut splice, template);
        }
        self.splicing = outer;
        self.copy(splice)
    }

    /// In `check<true>(status)` the flag decides whether the helper throws. With one flag and one test, they match.
    fn bind_template(&mut self, splice: &mut Splice, template: Run) {
        let flags: Vec<_> = self
            .code
            .split_commas(template)
            .into_iter()
            .filter(|flag| self.code.kind(flag.start) == Kind::Constant)
            .collect();
        let mut tested = splice.summary.graph.var_ids().filter(|&var| splice.summary.graph[var].is_template_flag);
        if let ([flag], Some(theirs), None) = (flags.as_slice(), tested.next(), tested.next()) {
            let (ours, operand) = (self.bound(splice, theirs), self.evaluate(*flag, Usage::Read));
            self.store(ours, operand, splice.span);
        }
    }

    fn start_splice<'s>(&mut self, summary: &'s Summary, span: Span, name: Span) -> Splice<'s> {
        if summary.varies || !summary.graph.portable_uses.is_empty() {
            self.graph.portable_uses.push(span);
        }
        let vars = vec![None; summary.graph.vars.len()];
        let mut labels = vec![NOWHERE; summary.graph.nodes.len()];
        for (id, node) in summary.graph.iter() {
            let falls_through = node.next == [id + 1, NOWHERE] && !node.event.leaves();
            for target in node.next.into_iter().filter(|&target| target != NOWHERE && !falls_through) {
                if labels[target as usize] == NOWHERE {
                    labels[target as usize] = self.label();
                }
            }
        }
        Splice {
            summary,
            span,
            name,
            is_operand: false,
            has_status: !summary.is_macro || summary.graph.calls().next().is_some(),
            arguments: SmallVec::new(),
            vars,
            labels,
            result: None,
            end: self.label(),
        }
    }

    /// Records the calls in an argument that the macro may drop or repeat, and passes that on to our own parameters.
    fn note_handling(&mut self, argument: Run, handling: Handling, macro_name: Span) {
        let code = self.code;
        let mut index = argument.start;
        while index < argument.end {
            match code.kind(index) {
                Kind::Unevaluated => index = code.after(index + 1) - 1,
                Kind::OpenBrace => index = code.partner(index),
                Kind::Parameter => {
                    let position = code.tokens[index].link as usize;
                    self.graph.handling.resize(self.graph.handling.len().max(position + 1), Handling::default());
                    let certain = self.certain_uses.get_or_insert_with(|| {
                        let uses = code.all().indices().filter(|&at| code.kind(at) == Kind::Parameter);
                        uses.map(|at| (code.tokens[at].link as usize, at)).collect()
                    });
                    if handling.may_drop {
                        certain.remove(&(position, index));
                    }
                    self.graph.handling[position].may_drop =
                        certain.range((position, 0)..(position + 1, 0)).next().is_none();
                    self.graph.handling[position].may_repeat |= handling.may_repeat;
                }
                Kind::Name if self.is_status_call(index) => {
                    let open = code.angle_end(argument, index + 1).unwrap_or(index + 1);
                    let (call, call_name) = (code.span(Run::new(index, code.after(open))), code.tokens[index].span);
                    self.graph.risky_arguments.push(RiskyArgument {
                        macro_name,
                        call,
                        call_name,
                        statement: self.statement,
                        handling,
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
                let callee = self.callee(name, Some(self.code.inside(name + 1)));
                matches!(self.definitions.meaning(&callee, false), Meaning::StatusFunction(_) | Meaning::Alias(..))
            }
            None => false,
        }
    }

    fn copy(&mut self, mut splice: Splice) -> Operand {
        let outer = self.splicing.replace(splice.span);
        for (id, node) in splice.summary.graph.iter() {
            if splice.labels[id as usize] != NOWHERE {
                self.place(splice.labels[id as usize]);
            }
            let targets = node.next.map(|next| splice.labels.get(next as usize).copied().unwrap_or(NOWHERE));
            self.copy_event(&mut splice, node, targets);
            if node.next[0] != id + 1 {
                self.go(targets[0]);
            }
            if self.exceeded.is_some() {
                break;
            }
        }
        self.splicing = outer;
        self.place(splice.end);
        splice.result.map_or(Operand::Unknown, Operand::Var)
    }

    fn copy_event(&mut self, splice: &mut Splice, node: &Node, targets: [NodeId; 2]) {
        let (span, summary) = (splice.span, splice.summary);
        let event = match node.event {
            Event::Pass if node.next[1] == NOWHERE => return,
            Event::Pass | Event::Unlikely => {
                self.branch(node.event.clone(), span, targets);
                return;
            }
            Event::Throw if node.next[0] == NOWHERE => return self.throw(span),
            Event::Throw => {
                self.branch(Event::Throw, span, targets);
                return;
            }
            Event::Test(ref test) => {
                let verdict = test.verdict.map(|(to, truth)| (self.bound(splice, to), truth));
                let is_muted =
                    test.is_muted || summary.parameters.iter().any(|parameter| parameter.duty == Duty::Yields);
                let test = Test {
                    var: self.bound(splice, test.var),
                    constant: test.constant,
                    verdict,
                    branch: None,
                    is_muted,
                };
                self.branch(Event::Test(test), span, targets);
                return;
            }
            Event::Argument { var, how, is_pasted } => return self.copy_argument(splice, var, how, is_pasted),
            // Most of what a macro names outside itself is a global that its user never sees.
            Event::Use { var, .. } if self.is_unknown_global(&summary.graph[var]) => return,
            Event::Use { var, usage } => {
                let var = self.bound(splice, var);
                return self.consume(Operand::Var(var), usage, span);
            }
            Event::Return(value) if summary.is_macro => {
                let operand = self.bound_value(splice, value).into();
                return self.leave(operand, span);
            }
            Event::Return(value) | Event::End(value) => {
                if value != Value::Unknown {
                    let to = *splice.result.get_or_insert_with(|| self.temporary());
                    let value = self.bound_value(splice, value);
                    self.graph[to].declared = value.var().and_then(|var| self.graph[var].declared);
                    self.emit(Event::Store { to, value }, span);
                }
                return self.go(splice.end);
            }
            Event::Jump(Jump::Argument(position)) => {
                let label = splice.arguments.get(position as usize).copied().unwrap_or_default();
                return self.jump(self.jump_to(label), span);
            }
            Event::Jump(jump) => return self.jump(jump, span),
            Event::Print => return self.print(span),
            Event::Closure(_) => return,
            Event::Call(ref call) => {
                let (result, handle) =
                    (self.bound(splice, call.result), call.handle.map(|handle| self.bound(splice, handle)));
                Event::Call(Box::new(Call {
                    result,
                    handle,
                    name: splice.name,
                    varies: call.varies || summary.varies,
                    ..**call
                }))
            }
            Event::Invoke { ref callee, is_caught, is_message } => Event::Invoke {
                callee: Box::new(Callee { is_operand: callee.is_operand || splice.is_operand, ..**callee }),
                is_caught: is_caught || self.exits.on_throw.is_some(),
                is_message: is_message || self.in_message,
            },
            Event::Store { to, value } => {
                Event::Store { to: self.bound(splice, to), value: self.bound_value(splice, value) }
            }
            Event::Discard { var, how } => Event::Discard { var: self.bound(splice, var), how },
            Event::HostAllocate(var, heap) => Event::HostAllocate(self.bound(splice, var), heap),
            Event::HostRelease(var, heap) => Event::HostRelease(self.bound(splice, var), heap),
            Event::Delegate { var, file, name, knows_family } => {
                Event::Delegate { var: self.bound(splice, var), file, name, knows_family }
            }
            Event::Launch(..) | Event::Opaque | Event::Abort => node.event.clone(),
        };
        self.emit(event, span);
    }

    fn copy_argument(&mut self, splice: &mut Splice, theirs: VarId, how: ArgumentUse, is_pasted: bool) {
        let Some(position) = position_of(&splice.summary.graph[theirs]) else { return };
        let run = splice.arguments.get(position as usize).copied().unwrap_or_default();
        let outer = (self.splicing.take(), self.in_pasted_argument, self.in_unknown_macro, self.in_block);
        self.in_pasted_argument |= is_pasted;
        self.in_unknown_macro |= how == ArgumentUse::Uncertain;
        self.in_block = false;
        let operand = if how == ArgumentUse::Statement && !syntax::holds_statements(self.code, run) {
            self.simple(run, Dropped::Expression);
            None
        } else if syntax::holds_statements(self.code, run) {
            if how == ArgumentUse::Uncertain {
                self.maybe_statements(run)
            } else {
                self.nest((), |this| this.statements(run))
            }
            None
        } else {
            Some(self.evaluate(run, Usage::Escape))
        };
        (self.splicing, self.in_pasted_argument, self.in_unknown_macro, self.in_block) = outer;
        let Some(operand) = operand else { return };
        // Each evaluation is a value of its own; a variable is bound as itself, so that the macro can write it.
        let ours = match operand {
            Operand::Var(var) if !is_pasted || self.graph[var].kind == VarKind::Temporary => var,
            _ => {
                let var = self.temporary();
                self.store(var, operand, splice.span);
                var
            }
        };
        splice.vars[theirs.0 as usize] = Some(ours);
        splice.has_status |= self.graph[ours].carries_status;
        self.graph[ours].is_aliased |= splice.summary.graph[theirs].is_aliased;
        self.delegate(splice, position, ours);
    }

    fn delegate(&mut self, splice: &Splice, position: u32, var: VarId) {
        let Summary { file, name, parameters, .. } = splice.summary;
        if splice.summary.duty(position) == Duty::Checks && self.graph[var].carries_status {
            let knows_family = parameters[position as usize].family.is_some();
            self.emit(Event::Delegate { var, file: *file, name: *name, knows_family }, splice.span);
        }
    }

    fn is_unknown_global(&self, var: &Var) -> bool {
        var.kind == VarKind::Outside
            && self.unit.kind != UnitKind::Macro
            && self.known(var.key).is_none()
            && !var.is_managed
    }

    fn bound_value(&mut self, splice: &mut Splice, value: Value) -> Value {
        value.var().map_or(value, |var| Value::Var(self.bound(splice, var)))
    }

    /// Our variable for one of the summary's.
    fn bound(&mut self, splice: &mut Splice, theirs: VarId) -> VarId {
        if let Some(ours) = splice.vars[theirs.0 as usize] {
            return ours;
        }
        let var = &splice.summary.graph[theirs];
        let ours = match var.kind {
            VarKind::Outside if !var.is_template_flag => {
                let local = self.local(var.key).filter(|_| splice.summary.is_macro);
                let ours = local.unwrap_or_else(|| self.outside(var.key, splice.span));
                self.graph[ours].is_aliased |= var.is_aliased;
                ours
            }
            _ => {
                // In the summary any argument might be a status. Here it shows which ones are.
                let is_status = var.declared.is_some() || (var.is_verdict && splice.has_status);
                let flags = Var {
                    carries_status: is_status,
                    is_tracked: is_status,
                    is_verdict: var.is_verdict && is_status,
                    ..var.clone()
                };
                let ours = self.add_var(Var { kind: VarKind::Temporary, name: splice.span, ..flags });
                // A macro's argument can name the macro's own variables.
                if splice.summary.is_macro && var.kind == VarKind::Local && self.local(var.key).is_none() {
                    self.bring_into_scope(var.key, ours);
                }
                ours
            }
        };
        splice.vars[theirs.0 as usize] = Some(ours);
        ours
    }
}
