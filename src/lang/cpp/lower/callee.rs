//! Resolves the name in a call: to a local, a method of a known class, or something for `index` to find.

use smallvec::SmallVec;

use super::Lowering;
use crate::ir::{Callee, Lookup, Name, PlaceId};
use crate::lang::cpp::listed;
use crate::lang::cpp::resolver::Meaning;
use crate::lang::cpp::syntax::{Callable, Kind, Run, UnitKind};
use crate::limits;
use crate::source::Span;

pub(super) type Arguments = SmallVec<[Run; 8]>;

/// A call as written.
pub(super) struct Written {
    pub callee: Callee,
    pub name: Span,
    pub span: Span,
    pub arguments: Arguments,
    pub template: Option<Run>,
    /// The object of a method, or the variable that is called.
    pub object: Option<PlaceId>,
    pub is_operand: bool,
    pub is_assembled: bool,
}

impl Lowering<'_> {
    /// The call whose name is the token at `name`. Without `arguments`, a name on its own.
    pub(super) fn written(&self, name: usize, arguments: Option<Run>, whole: Run) -> Written {
        let code = self.code;
        let list = arguments.map(|run| code.split_commas(run));
        Written {
            callee: self.callee(name, list.as_ref().map(Arguments::len)),
            name: code.tokens[name].span,
            span: code.span(whole),
            arguments: list.unwrap_or_default(),
            template: code.angle_end(whole, name + 1).map(|end| Run::new(name + 2, end - 1)),
            object: None,
            is_operand: self.is_operand(name),
            is_assembled: false,
        }
    }

    pub(super) fn callee(&self, name: usize, arguments: Option<usize>) -> Callee {
        let lookup = self.lookup(name);
        // A local of a class is called through that class's operator.
        let functor = (lookup == Lookup::Pointer).then(|| self.local_named(self.token_key(name))).flatten();
        match functor.map(|local| self.resolved(local.declared)) {
            Some(object)
                if object.layers == 0 && (self.resolver.is_class(object.class) || listed::is_functor(object.class)) =>
            {
                self.callee_with(Name::of("operator("), Lookup::Member(object.class), arguments)
            }
            _ => self.callee_with(self.name_at(name), lookup, arguments),
        }
    }

    pub(super) fn callee_with(&self, name: Name, lookup: Lookup, arguments: Option<usize>) -> Callee {
        Callee { file: self.file, name, lookup, arguments: arguments.map(|count| count as u32) }
    }

    pub(super) fn lookup(&self, name: usize) -> Lookup {
        let code = self.code;
        match code.kind_before(name) {
            Kind::Dot | Kind::Arrow => Lookup::Member(self.receiver_class(name - 1)),
            Kind::Scope if code.is_qualified(name) => Lookup::Qualified(self.qualifier(name)),
            _ => self.plain_lookup(self.token_key(name)),
        }
    }

    pub(super) fn plain_lookup(&self, key: u64) -> Lookup {
        let is_own_macro = || self.unit.kind == UnitKind::Macro && self.token_key_of(self.unit.name) == key;
        match self.local_named(key) {
            Some(local) => local.lambda.map_or(Lookup::Pointer, Lookup::Lambda),
            // A macro does not expand inside itself.
            None if is_own_macro() => Lookup::Qualified(Name::NONE),
            None => Lookup::InScope(self.scope),
        }
    }

    /// The class or namespace before `name`, without its template arguments.
    fn qualifier(&self, name: usize) -> Name {
        let (code, colons) = (self.code, name - 1);
        let is_owner = |&at: &usize| {
            code.kind(at).is_name() && (at + 1 == colons || code.angle_end(code.all(), at + 1) == Some(colons))
        };
        // No class is called this, so an owner that cannot be read finds nothing.
        self.name_at((0..colons).rev().take(limits::QUALIFIER_TOKENS).find(is_owner).unwrap_or(colons))
    }

    pub(super) fn meaning(&self, callee: &Callee, at: Span, search: bool) -> Meaning {
        match callee.lookup {
            Lookup::Lambda(_) => Meaning::Function,
            Lookup::Pointer if let Some(declared) = listed::declared(self.resolver, callee) => declared,
            Lookup::Pointer => {
                let local = self.local_named(callee.name.key()).map(|local| local.declared);
                let variable = local.or_else(|| self.resolver.variable(self.scope, callee.name));
                variable.and_then(|variable| self.resolved(variable).callable).map_or(Meaning::Function, Meaning::from)
            }
            _ => listed::meaning(self.resolver, callee, at.start, search),
        }
    }

    /// Whether the call's result is assigned, compared or passed on.
    fn is_operand(&self, name: usize) -> bool {
        use Kind::*;
        let mut before = (0..name).rev().take(8).map(|index| self.code.kind(index));
        let leading = before.find(|kind| !matches!(kind, Name | Scope | Dot | Arrow));
        matches!(leading, Some(Assign | CompoundAssign | OpenParen | Equal | NotEqual | Not | Sign))
    }
}

impl From<Callable> for Meaning {
    fn from(callable: Callable) -> Self {
        match callable {
            Callable::Api(function) => Meaning::Alias(function, false),
            Callable::Returns(family) => Meaning::StatusFunction(family, false),
        }
    }
}

impl Written {
    /// A call with no name or arguments of its own in the source.
    pub fn implicit(callee: Callee, span: Span) -> Self {
        let (arguments, template, object) = Default::default();
        Self { callee, name: span, span, arguments, template, object, is_operand: false, is_assembled: true }
    }
}
