//! Lowers statements.

use super::{Exits, Lowering, Operand};
use crate::api::{Hint, Hints};
use crate::ir::{Branch, Dropped, Event, Jump, NodeId, PlaceId, Timing, Usage};
use crate::lang::cpp::syntax::{self, Header, IfArm, Kind, Run, Statement, StatementKind, UnitKind};

/// The labels of a `switch` with this body, in order.
fn case_values(statement: &Statement, values: &mut Vec<Run>) {
    match &statement.kind {
        StatementKind::Case(value) => values.push(*value),
        StatementKind::Block(statements) => statements.iter().for_each(|inner| case_values(inner, values)),
        StatementKind::Loop { body, .. } | StatementKind::MacroBlock { body, .. } => case_values(body, values),
        _ => {}
    }
}

/// The position of a statement in a `switch` that only a label inside a macro can lead to.
fn hidden_case(body: &Statement) -> Option<usize> {
    use StatementKind::*;
    let Block(statements) = &body.kind else { return None };
    let is_cut_off = |at: usize| at == 0 || matches!(statements[at - 1].kind, Break | Continue | Return(_) | Goto(_));
    (0..statements.len()).find(|&at| is_cut_off(at) && matches!(statements[at].kind, Simple(_) | MacroBlock { .. }))
}

impl Lowering<'_> {
    fn split(&mut self, run: Run) -> Vec<Statement> {
        self.spend(run.len() / 16);
        syntax::statements(self.code, run).unwrap_or_else(|limit| {
            self.exceeded.get_or_insert(limit);
            Vec::new()
        })
    }

    pub(super) fn is_single_expression(&self, run: Run) -> bool {
        let statements = syntax::statements(self.code, run);
        matches!(statements.as_deref(), Ok([Statement { kind: StatementKind::Simple(simple), .. }]) if *simple == run)
            && self.code.kind(run.start) != Kind::OpenBrace
            && self.code.declaration(run).is_none()
    }

    pub(super) fn statements(&mut self, run: Run) {
        let statements = self.split(run);
        // The user of a macro with one statement may put it under an `if` without braces.
        let in_block = statements.len() > 1 && self.splicing.is_none();
        statements.iter().for_each(|statement| self.lower(statement, in_block));
    }

    /// The body of `({ ... })`, whose last statement is its value.
    pub(super) fn statement_expression(&mut self, run: Run, usage: Usage) -> Operand {
        let statements = self.split(run);
        let Some((last, others)) = statements.split_last() else { return Operand::Unknown };
        self.scoped(|this| {
            others.iter().for_each(|statement| this.lower(statement, true));
            match last.kind {
                StatementKind::Simple(value) if this.code.declaration(value).is_none() => this.evaluate(value, usage),
                _ => {
                    this.lower(last, true);
                    Operand::Unknown
                }
            }
        })
    }

    fn block(&mut self, statements: &[Statement]) {
        // Only labels in macros lead to what stands before the first label of a `switch`. So those hide the `break`s too.
        let is_label = |statement: &Statement| matches!(statement.kind, StatementKind::Case(_));
        let first_label = self
            .cases
            .first()
            .and_then(|(value, _)| statements.iter().position(|it| is_label(it) && it.run.start + 1 == value.start));
        for (position, statement) in statements.iter().enumerate() {
            if position > 0 && Some(position) == first_label {
                self.jump(Jump::Break, self.statement);
            }
            self.lower(statement, true);
        }
    }

    fn lower(&mut self, statement: &Statement, in_block: bool) {
        let outer = (self.statement, self.in_block);
        (self.statement, self.in_block) = (self.code.span(statement.run), in_block);
        self.nest((), |this| this.lower_kind(statement));
        (self.statement, self.in_block) = outer;
    }

    fn lower_kind(&mut self, statement: &Statement) {
        let (code, span) = (self.code, self.statement);
        match &statement.kind {
            StatementKind::Simple(run) => {
                let is_whole = run.end < statement.run.end;
                self.simple(*run, if is_whole { Dropped::Statement(self.in_block) } else { Dropped::Expression });
            }
            StatementKind::Block(statements) => self.scoped(|this| this.block(statements)),
            StatementKind::If { arms, otherwise } => {
                self.scoped(|this| this.if_chain(arms, otherwise.as_deref(), statement.run))
            }
            StatementKind::Loop { init, condition, step, body, tests_first } => self.scoped(|this| {
                this.in_header(*init, |this| this.simple(*init, Dropped::Expression));
                this.repeat(Some(*condition), *step, body, *tests_first, None);
            }),
            StatementKind::ForEach { header, body } => self.scoped(|this| {
                let varying = this.in_header(*header, |this| this.range_variable(*header));
                this.repeat(None, Run::default(), body, true, varying);
            }),
            StatementKind::MacroBlock { call, body } => {
                self.in_header(*call, |this| this.opaque(call.from(call.start + 1)));
                let block = |this: &mut Self| {
                    let end = this.label();
                    this.loop_body(body, end, end);
                    this.place(end);
                };
                // A semicolon after the block shows that it is the body of a lambda.
                let may_run_later =
                    code.kind(body.run.end) == Kind::Semicolon || Hints::of(code.text(call.start)).has(Hint::Guard);
                if may_run_later { self.timed(Timing::Deferred, block) } else { block(self) }
            }
            StatementKind::Switch { header, body } => self.scoped(|this| this.switch(*header, body)),
            StatementKind::Case(value) => {
                if let Ok(index) = self.cases.binary_search_by_key(&value.start, |(known, _)| known.start) {
                    self.place(self.cases[index].1);
                }
            }
            StatementKind::Label(name) => self.place_named(*name),
            StatementKind::Goto(target) => self.jump(self.jump_to(*target), span),
            StatementKind::Break => self.jump(Jump::Break, span),
            StatementKind::Continue => self.jump(Jump::Continue, span),
            StatementKind::Return(value) => {
                self.return_functions(*value);
                let operand = self.evaluate(*value, Usage::Escape);
                self.leave(operand, span);
            }
            StatementKind::Try { body, handlers } => {
                self.try_block(body, handlers, self.unit.is_destructor && statement.run.start == self.unit.body.start)
            }
            StatementKind::Definitions => self.local_definitions(statement.run),
        }
    }

    pub(super) fn jump_to(&self, target: Run) -> Jump {
        let target = self.code.without_parens(target);
        match self.code.kind_in(target, target.start) {
            Kind::Parameter => Jump::Argument(self.code.tokens[target.start].link),
            _ => Jump::Label(self.code.key(target)),
        }
    }

    fn place_named(&mut self, name: usize) {
        let key = self.token_key(name);
        let mut label = self.named_label(key);
        // Two `#if` arms or two copies of a macro's argument can hold the same label.
        if self.labels[&key].1 {
            label = self.label();
        }
        self.labels.insert(key, (label, true));
        self.place(label);
        self.scopes.cycle_start.get_or_insert(self.graph.nodes.len());
    }

    fn in_header<T>(&mut self, run: Run, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.statement, self.in_block);
        (self.statement, self.in_block) = (self.code.span(run), false);
        let result = lower(self);
        (self.statement, self.in_block) = outer;
        result
    }

    fn loop_body(&mut self, body: &Statement, on_break: NodeId, on_continue: NodeId) {
        let (on_break, on_continue) = (Some(self.destination(on_break)), Some(self.destination(on_continue)));
        self.with_exits(Exits { on_break, on_continue, ..self.exits }, body);
    }

    fn with_exits(&mut self, exits: Exits, body: &Statement) {
        let outer = std::mem::replace(&mut self.exits, exits);
        self.scoped(|this| this.lower(body, false));
        self.exits = outer;
    }

    fn if_chain(&mut self, arms: &[IfArm], otherwise: Option<&Statement>, whole: Run) {
        let code = self.code;
        let end = self.label();
        for IfArm { keyword, header, body } in arms {
            let (yes, no) = (self.label(), self.label());
            let single_test = self.in_header(Run::new(*keyword, body.run.start), |this| {
                this.simple(header.init, Dropped::Expression);
                this.condition(header.condition, [yes, no], true)
            });
            if let Some((node, then_is_equal)) = single_test
                && let Event::Test(test) = &mut self.graph.nodes[node as usize].event
            {
                let otherwise = (body.run.end < whole.end).then(|| code.span(whole.from(body.run.end + 1)));
                let keyword = code.tokens[*keyword].span;
                test.branch = Some(Box::new(Branch { keyword, then: code.span(body.run), otherwise, then_is_equal }));
            }
            self.place(yes);
            self.with_exits(self.exits, body);
            self.go(end);
            self.place(no);
        }
        if let Some(otherwise) = otherwise {
            self.with_exits(self.exits, otherwise);
        }
        self.place(end);
    }

    /// A loop. Without a condition it may end before any round. `varying` has another value in each.
    fn repeat(
        &mut self,
        condition: Option<Run>,
        step: Run,
        body: &Statement,
        tests_first: bool,
        varying: Option<PlaceId>,
    ) {
        let (start, next_round, end) = (self.label(), self.label(), self.label());
        let outer_cycle = self.scopes.cycle_start;
        let runs_once =
            condition.is_some_and(|run| run.len() == 1 && matches!(self.code.text(run.start), "0" | "false"));
        if !runs_once {
            self.scopes.cycle_start.get_or_insert(self.graph.nodes.len());
        }
        let test = |this: &mut Self, targets: [NodeId; 2]| {
            this.timed(Timing::LoopTest, |this| match condition {
                Some(run) if run.is_empty() => this.go(targets[0]),
                Some(run) => _ = this.in_header(run, |this| this.condition(run, targets, false)),
                None => this.fork(targets),
            })
        };
        // A loop with the bound of an earlier one has a round for whatever that one did.
        let bound = condition
            .filter(|&run| tests_first && (!step.is_empty() || run.len() > 2) && !run.is_empty() && self.is_plain(run));
        let retraces = bound.is_some_and(|run| !self.loop_bounds.insert(self.code.key(run)));
        if retraces {
            self.branch(Event::Unlikely, self.statement, [start, end]);
        }
        let tests_first = tests_first && !retraces;
        self.place(start);
        if tests_first {
            let enter = self.label();
            test(self, [enter, end]);
            self.place(enter);
        }
        varying.into_iter().for_each(|place| self.begin_with(place, Operand::Unknown, self.graph[place].span));
        self.loop_body(body, end, next_round);
        self.place(next_round);
        self.in_header(step, |this| this.simple(step, Dropped::Expression));
        if tests_first {
            self.go(start)
        } else {
            test(self, [start, end])
        }
        self.place(end);
        if !self.labels.values().take(8).any(|&(_, is_placed)| is_placed) {
            self.scopes.cycle_start = outer_cycle;
        }
    }

    fn switch(&mut self, header: Header, body: &Statement) {
        let span = self.code.span(header.condition);
        let subject = self.in_header(header.condition, |this| {
            this.simple(header.init, Dropped::Expression);
            this.condition_operand(header.condition)
        });
        let mut values = Vec::new();
        case_values(body, &mut values);
        let cases: Vec<(Run, NodeId)> = values.into_iter().map(|value| (value, self.label())).collect();
        let end = self.label();
        self.in_header(header.condition, |this| {
            if cases.iter().all(|(value, _)| value.is_empty()) {
                // Macros hide the labels.
                this.consume(subject, Usage::Escape, span);
            }
            for &(value, label) in cases.iter().filter(|(value, _)| !value.is_empty()) {
                let (next, constant) = (this.label(), this.evaluate(value, Usage::Read));
                this.compare(
                    [(subject, header.condition), (constant, value)],
                    this.code.span(value),
                    [label, next],
                    Some((header.condition, value)),
                );
                this.place(next);
            }
        });
        let default = cases.iter().find(|(value, _)| value.is_empty()).map_or(end, |&(_, label)| label);
        let top = self.label();
        match hidden_case(body) {
            None => self.go(default),
            Some(0) => self.fork([top, default]),
            Some(_) => _ = self.branch(Event::Unlikely, span, [default, end]),
        }
        self.place(top);

        let outer = std::mem::replace(&mut self.cases, cases);
        self.with_exits(Exits { on_break: Some(self.destination(end)), ..self.exits }, body);
        self.cases = outer;
        self.place(end);
    }

    /// The handlers of a destructor's function-try-block throw again as they end.
    fn try_block(&mut self, body: &Statement, handlers: &[Statement], rethrows: bool) {
        let (catch, enter, end) = (self.label(), self.label(), self.label());
        self.branch(Event::Unlikely, self.statement, [enter, catch]);
        self.place(enter);
        self.with_exits(Exits { on_throw: Some(self.destination(catch)), ..self.exits }, body);
        self.go(end);
        self.place(catch);
        for (index, handler) in handlers.iter().enumerate() {
            // The handler can run after any statement of the block, and read what that left.
            for name in handler.run.indices().filter(|&name| self.code.kind(name) == Kind::Name) {
                if let Some(place) = self.local(self.token_key(name)) {
                    self.graph[place].may_be_unused = true;
                }
            }
            let (this_one, others) = (self.label(), self.label());
            if index + 1 < handlers.len() {
                self.fork([this_one, others]);
            }
            self.place(this_one);
            self.with_exits(self.exits, handler);
            if rethrows {
                self.throw(self.code.span(handler.run.from(handler.run.end - 1)));
            }
            self.go(end);
            self.place(others);
        }
        self.place(end);
    }

    fn local_definitions(&mut self, run: Run) {
        match syntax::cut(self.code, run) {
            Ok(units) => {
                let is_smaller = |unit: &syntax::Unit| match unit.kind {
                    UnitKind::Initializer => unit.body.len() < run.len(),
                    kind => kind == UnitKind::Function,
                };
                self.nested.extend(units.into_iter().filter(is_smaller).map(|unit| (unit, Vec::new())));
            }
            Err(limit) => _ = self.exceeded.get_or_insert(limit),
        }
        _ = self.capture(run, false);
    }

    pub(super) fn simple(&mut self, run: Run, dropped: Dropped) {
        let run = self.code.without_leading_macro(run);
        match self.code.kind_in(run, run.start) {
            Kind::End => {}
            Kind::Using => self.understand_all(run),
            // As in `defer { ... };`.
            Kind::Name
                if self.code.kind_in(run, run.start + 1) == Kind::OpenBrace
                    && self.code.kind_before(run.end - 1) == Kind::Semicolon =>
            {
                self.timed(Timing::Deferred, |this| this.discard(run, dropped))
            }
            _ => match self.code.declaration(run) {
                Some(declaration) => self.declaration(&declaration, false),
                None => self.discard(run.from(self.code.attribute_end(run.start).unwrap_or(run.start)), dropped),
            },
        }
    }
}
