//! Cuts code outside functions into units: functions, their declarations, and initializers.

use std::borrow::Cow;

use super::token::{Code, Kind, Run, is_upper_case};
use crate::api::{self, FamilyId};
use crate::limits::{self, Limit};
use crate::source::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnitKind {
    Function,
    /// A function without a body.
    Prototype,
    Lambda,
    Macro,
    /// With its template parameters, up to its closing brace.
    Class,
    /// Variables or type aliases, outside any class. Their values are initializers as well.
    Declaration,
    /// Any other code outside a function.
    #[default]
    Initializer,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Unit {
    pub kind: UnitKind,
    pub name: Span,
    /// The innermost class or namespace.
    pub scope: Span,
    /// `scope` is a class, or was written before the name.
    pub is_member: bool,
    pub is_destructor: bool,
    /// The outermost namespace around it.
    pub library: Span,
    /// The return type and what qualifies it.
    pub before_name: Run,
    pub parameters: Run,
    /// Between the parameters and the body.
    pub after_parameters: Run,
    pub body: Run,
}

impl Unit {
    pub fn run(&self) -> Run {
        match self.kind {
            UnitKind::Function | UnitKind::Prototype | UnitKind::Lambda => {
                Run::new(self.before_name.start, self.body.end)
            }
            _ => self.body,
        }
    }

    /// The name by which calls find it: `~Class` for a destructor, and `operator=` or `operator(` for an operator.
    pub fn symbol<'a>(&self, code: Code<'a>) -> Cow<'a, str> {
        match &code.source[self.name.range()] {
            class if self.is_destructor => format!("~{class}").into(),
            "operator" => {
                let name = (0..self.parameters.start).rfind(|&index| code.kind(index) == Kind::Operator);
                format!("operator{}", name.map_or("", |name| code.text(name + 1))).into()
            }
            name => name.into(),
        }
    }

    fn result(&self, code: Code) -> Run {
        let trailing = code.find(self.after_parameters, Kind::Arrow).map(|arrow| self.after_parameters.from(arrow + 1));
        trailing.unwrap_or(self.before_name)
    }

    /// The end of its return type that no star, reference or bracket follows.
    pub fn plain_result(&self, code: Code) -> Run {
        let result = self.result(code);
        let is_word =
            |&index: &usize| matches!(code.kind(index), Kind::Name | Kind::Scope | Kind::Type | Kind::Qualifier);
        result.from(result.indices().rev().take_while(is_word).last().unwrap_or(result.end))
    }

    pub fn returned_status(&self, code: Code) -> Option<FamilyId> {
        let result = self.result(code);
        // Inside its own namespace, `cutlass::Status` goes by `Status`.
        let unqualified = || {
            let (name, family) = api::get().status_type_in(&code.source[self.library.range()])?;
            let plain = self.plain_result(code);
            (code.has_word(plain, &[name]) && code.find(plain, Kind::Scope).is_none()).then_some(family)
        };
        code.status_family(result).filter(|_| code.find(result, Kind::Ampersand).is_none()).or_else(unqualified)
    }

    /// Whether it has a conditional `noexcept`, or a macro that seems to stand for `noexcept(false)`.
    pub fn may_throw(&self, code: Code) -> bool {
        let hides_specifier =
            |index| ["FALSE", "THROWS", "MAY_THROW", "CAN_THROW"].iter().any(|word| code.text(index).contains(word));
        self.no_throw(code) == Some(false) || code.outermost(self.after_parameters).any(hides_specifier)
    }

    /// `Some(true)` for `noexcept` and `throw()`, `Some(false)` for a conditional `noexcept`.
    pub fn no_throw(&self, code: Code) -> Option<bool> {
        let run = self.after_parameters;
        code.outermost(run).find_map(|index| {
            let operand = (code.kind_in(run, index + 1) == Kind::OpenParen).then(|| code.inside(index + 1));
            match code.text(index) {
                "noexcept" => {
                    Some(operand.is_none_or(|operand| operand.len() == 1 && code.text(operand.start) == "true"))
                }
                "throw" => Some(operand.is_some_and(Run::is_empty)),
                _ => None,
            }
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Scope {
    name: Span,
    is_class: bool,
    /// The outermost namespace.
    library: Span,
    depth: usize,
}

/// What has been seen of the declaration being read.
#[derive(Default)]
struct Head {
    start: usize,
    /// The name and the `(` of the likeliest parameter list.
    function: Option<(usize, usize)>,
    is_settled: bool,
    class: Option<usize>,
    namespace: Option<usize>,
    has_value: bool,
    has_colon: bool,
    is_alias: bool,
    has_group: bool,
}

pub fn cut(code: Code, run: Run) -> Result<Vec<Unit>, Limit> {
    let mut cutter = Cutter { code, units: Vec::new() };
    cutter.scope(run, Scope::default())?;
    Ok(cutter.units)
}

struct Cutter<'a> {
    code: Code<'a>,
    units: Vec<Unit>,
}

impl Cutter<'_> {
    fn scope(&mut self, run: Run, scope: Scope) -> Result<(), Limit> {
        if scope.depth > limits::NESTING {
            return Err(Limit::Nesting);
        }
        let code = self.code;
        let mut head = Head { start: run.start, ..Head::default() };
        let mut index = run.start;
        while index < run.end {
            if self.units.len() > limits::UNITS {
                return Err(Limit::Units);
            }
            let end = match code.kind(index) {
                Kind::Semicolon => {
                    self.declaration(&head, index, scope);
                    Some(index + 1)
                }
                Kind::OpenBrace if !head.has_value => self.braces(&head, run, index, scope)?,
                Kind::Stray => Some(index + 1),
                // `public:`, Qt's `signals:`, or a bit-field.
                Kind::Colon
                    if scope.is_class
                        && head.class.is_none()
                        && !head.has_value
                        && (head.function.is_none()
                            || code.has_word(
                                Run::new(index.saturating_sub(2), index),
                                &["public", "private", "protected"],
                            )) =>
                {
                    Some(index + 1)
                }
                _ => None,
            };
            index = end.unwrap_or_else(|| self.read(&mut head, run, index));
            if end.is_some() {
                head = Head { start: index, ..Head::default() };
            }
        }
        self.initializer(&head, run.end, scope);
        Ok(())
    }

    /// Adds the token at `index` to `head`, and returns the next index.
    fn read(&self, head: &mut Head, run: Run, index: usize) -> usize {
        let code = self.code;
        match code.kind(index) {
            Kind::Less => return code.angle_end(run, index).unwrap_or(index + 1),
            Kind::Operator if !head.has_value => {
                let list = (index + 2..run.end).take(16).find(|&at| code.kind(at) == Kind::OpenParen);
                if let Some(list) = list {
                    (head.function, head.is_settled) = (Some((index, list)), true);
                    return code.after(list);
                }
            }
            Kind::Assign => head.has_value = true,
            Kind::Colon => head.has_colon = true,
            Kind::Using => head.is_alias = true,
            Kind::Namespace => head.namespace = Some(index),
            Kind::Class if !head.is_settled => (head.class, head.function) = (Some(index), None),
            Kind::OpenParen => {
                head.has_group = true;
                if let Some(name) = self.name_before(head, index) {
                    let has_type = !matches!(code.kind_before(name), Kind::CloseParen) && name > head.start;
                    head.is_settled = has_type && !is_upper_case(code.text(name));
                    head.function = Some((name, index));
                }
            }
            Kind::OpenBrace => head.has_group = true,
            _ => {}
        }
        code.after(index)
    }

    /// The name that the `(` at `open` would declare as a function.
    fn name_before(&self, head: &Head, open: usize) -> Option<usize> {
        let code = self.code;
        if head.is_settled || head.has_value || head.has_colon || open == head.start {
            return None;
        }
        let name = match code.kind(open - 1) {
            Kind::Greater => {
                (head.start..open).rev().take(64).find(|&at| code.angle_end(code.all(), at + 1) == Some(open))?
            }
            _ => open - 1,
        };
        let is_plausible = code.kind(name).is_name()
            && code.kind_before(name) != Kind::Class
            && code.text(name) != "requires"
            && api::get().status_type(code.text(name)).is_none();
        is_plausible.then_some(name)
    }

    /// Handles the braces at `open`. Returns where the declaration ends, unless it goes on after them.
    fn braces(&mut self, head: &Head, run: Run, open: usize, scope: Scope) -> Result<Option<usize>, Limit> {
        let code = self.code;
        let inner = |name: Span, is_class| Scope { name, is_class, depth: scope.depth + 1, ..scope };
        let before = code.kind_before(open);
        if head.namespace.is_some() || before == Kind::String {
            self.initializer(head, head.namespace.unwrap_or(head.start), scope);
            let name = if before == Kind::Name { code.tokens[open - 1].span } else { scope.name };
            let outermost = head.namespace.filter(|_| scope.depth == 0).map(|keyword| code.tokens[keyword + 1].span);
            self.scope(code.inside(open), Scope { library: outermost.unwrap_or(scope.library), ..inner(name, false) })?;
        } else if let (Some(keyword), None) = (head.class, head.function) {
            self.initializer(head, keyword, scope);
            if !code.has_word(Run::new(keyword.saturating_sub(1).max(head.start), keyword + 1), &["enum"]) {
                let (name, body) = (self.class_name(Run::new(keyword, open)), Run::new(head.start, code.after(open)));
                // C names its structures with a `typedef`.
                let alias =
                    (head.is_alias && code.kind_in(run, body.end) == Kind::Name).then(|| code.tokens[body.end].span);
                for name in [name].into_iter().chain(alias).filter(|name| name.start < name.end) {
                    self.units.push(Unit { kind: UnitKind::Class, name, scope: scope.name, body, ..Unit::default() });
                }
                self.scope(code.inside(open), inner(name, true))?;
            }
        } else if head.function.is_some() {
            if head.has_colon && (before.is_name() || before == Kind::Greater) {
                return Ok(None);
            }
            let mut body = Run::new(open, code.after(open));
            while code.kind_in(run, body.end) == Kind::Catch
                && code.kind_in(run, code.after(body.end + 1)) == Kind::OpenBrace
            {
                body.end = code.after(code.after(body.end + 1));
            }
            body.start -= usize::from(before == Kind::Try);
            self.function(head, UnitKind::Function, body, scope);
            return Ok(Some(body.end));
        } else {
            let body = Run::new(head.start, code.after(open));
            self.units.push(Unit { body, scope: scope.name, ..Unit::default() });
        }
        Ok(Some(code.after(open)))
    }

    fn class_name(&self, head: Run) -> Span {
        let code = self.code;
        let before_bases =
            code.outermost(head).take_while(|&index| !matches!(code.kind(index), Kind::Colon | Kind::Less));
        let names = before_bases.filter(|&index| code.kind(index).is_name() && code.text(index) != "final");
        names.last().map_or(Span::default(), |index| code.tokens[index].span)
    }

    fn declaration(&mut self, head: &Head, end: usize, scope: Scope) {
        if !scope.is_class && head.function.is_none() && end > head.start + 1 {
            self.units.push(Unit {
                kind: UnitKind::Declaration,
                body: Run::new(head.start, end),
                scope: scope.name,
                ..Unit::default()
            });
        }
        let is_constructor =
            |name: usize| scope.is_class && self.code.text(name) == &self.code.source[scope.name.range()];
        match head.function {
            _ if head.is_alias => {}
            Some((name, open)) if name > head.start || is_constructor(name) => {
                self.function(head, UnitKind::Prototype, Run::new(end, end), scope);
                // It may as well be a variable with constructor arguments.
                self.units.push(Unit {
                    body: Run::new(open, self.code.after(open)),
                    scope: scope.name,
                    ..Unit::default()
                });
            }
            _ => self.initializer(head, end, scope),
        }
    }

    fn initializer(&mut self, head: &Head, end: usize, scope: Scope) {
        if head.has_group && end > head.start {
            self.units.push(Unit { body: Run::new(head.start, end), scope: scope.name, ..Unit::default() });
        }
    }

    fn function(&mut self, head: &Head, kind: UnitKind, body: Run, scope: Scope) {
        let code = self.code;
        let Some((name, open)) = head.function else { return };
        let is_destructor = code.kind_before(name) == Kind::Tilde;
        let mut first = name - usize::from(is_destructor && name > head.start);
        let mut owner = None;
        while first >= head.start + 2 && code.is_qualified(first) {
            let closer = first - 1;
            let is_owner = |&at: &usize| {
                code.kind(at).is_name() && (at + 1 == closer || code.angle_end(code.all(), at + 1) == Some(closer))
            };
            let Some(qualifier) = (head.start..closer).rev().take(64).find(is_owner) else { break };
            owner = owner.or(Some(code.tokens[qualifier].span));
            first = qualifier;
        }
        // Macro calls without a semicolon run into the next declaration, and may hold code.
        let leading = Run::new(head.start, first);
        let holds_code = |&at: &usize| {
            code.kind(at) == Kind::OpenParen && code.inside(at).indices().any(|at| code.kind(at) == Kind::Semicolon)
        };
        let start = code.outermost(leading).filter(holds_code).last().map_or(head.start, |at| code.after(at));
        self.initializer(head, start, scope);
        self.units.push(Unit {
            kind,
            name: code.tokens[name].span,
            scope: owner.unwrap_or(scope.name),
            is_member: owner.is_some() || scope.is_class,
            is_destructor,
            library: scope.library,
            before_name: Run::new(start, first),
            parameters: code.inside(open),
            after_parameters: Run::new(code.after(open), body.start),
            body,
        });
    }
}
