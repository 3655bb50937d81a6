//! Works out the class of the object in `a.b->c()`, from declarations alone.

use super::Lowering;
use crate::ir::{Lookup, Name};
use crate::lang::cpp::resolver::Meaning;
use crate::lang::cpp::syntax::{Kind, Run, Type};
use crate::limits;

/// The methods of standard containers and pointers that give an element.
const ELEMENT_GETTERS: [&str; 4] = ["at", "front", "back", "value"];

impl Lowering<'_> {
    /// The class of the object before the `.` or `->` at `operator`. None if it is unknown.
    pub(super) fn receiver_class(&self, operator: usize) -> Name {
        self.receiver(operator, 0)
            .map_or(Name::NONE, |object| if object.layers == 0 { object } else { Type::standard() }.class)
    }

    pub(super) fn receiver_type(&self, operator: usize) -> Option<Type> {
        self.receiver(operator, 0)
    }

    /// The type of a variable's initial value, for `auto`.
    pub(super) fn type_of_value(&self, value: Run) -> Type {
        self.type_of_run(value, 0).unwrap_or_default()
    }

    /// A template's own type parameter hides any class of that name.
    pub(super) fn resolved(&self, spelled: Type) -> Type {
        match spelled.class {
            class if self.scopes.type_parameters.contains(&class) => Type::default(),
            class if class.is_none() => spelled,
            _ => self.resolver.without_aliases(self.scope, spelled),
        }
    }

    fn receiver(&self, operator: usize, links: usize) -> Option<Type> {
        let object = self.type_before(operator, links + 1)?;
        Some(if self.code.kind(operator) == Kind::Arrow { self.resolved(object.element()) } else { object })
    }

    fn type_of_run(&self, run: Run, links: usize) -> Option<Type> {
        let code = self.code;
        let rest = || self.type_of_run(run.from(code.after(run.start)), links + 1);
        match code.kind_in(run, run.start) {
            _ if links > limits::RECEIVER_LINKS => None,
            Kind::Star => Some(self.resolved(rest()?.element())),
            Kind::Ampersand => Some(rest()?.within(1)),
            Kind::New => {
                let class = run.from(run.start + 1).until(code.type_name_end(run, run.start + 1));
                Some(self.resolved(code.spelled_type(class)).within(1))
            }
            Kind::OpenParen if code.kind_in(run, code.after(run.start)).is_name() => {
                Some(self.resolved(code.spelled_type(code.inside(run.start))))
            }
            _ if code.is_chain(run) => self.type_before(run.end, links),
            _ => None,
        }
    }

    /// The type of the name, call, element or bracket that ends just before `end`.
    fn type_before(&self, end: usize, links: usize) -> Option<Type> {
        let (code, last) = (self.code, end.checked_sub(1).filter(|_| links <= limits::RECEIVER_LINKS)?);
        let found = match code.kind(last) {
            Kind::Name => self.type_of_name(last, links)?,
            Kind::CloseBracket => self.type_before(code.partner(last), links + 1)?.element(),
            Kind::CloseParen | Kind::CloseBrace => self.type_of_group(code.partner(last), links)?,
            _ => return None,
        };
        Some(self.resolved(found))
    }

    fn type_of_name(&self, index: usize, links: usize) -> Option<Type> {
        let (code, name) = (self.code, self.name_at(index));
        match code.kind_before(index) {
            Kind::Dot | Kind::Arrow => {
                let object = self.receiver(index - 1, links).filter(|object| object.layers == 0)?;
                self.resolver.field(object.class, name)
            }
            Kind::Scope if code.is_qualified(index) => self.resolver.variable(self.name_at(index - 2), name),
            _ if name.text() == "this" => Some(Type::of_class(self.scope).within(1)),
            _ => match self.local_named(name.key()) {
                Some(local) => Some(local.declared),
                None => self.resolver.variable(self.scope, name),
            },
        }
    }

    /// A call, a cast, a temporary, or plain parentheses.
    fn type_of_group(&self, open: usize, links: usize) -> Option<Type> {
        let code = self.code;
        let name = match code.kind_before(open) {
            Kind::Name => open - 1,
            Kind::Greater => (0..open)
                .rev()
                .take(limits::QUALIFIER_TOKENS)
                .find(|&at| code.angle_end(code.all(), at + 1) == Some(open))?,
            _ => return self.type_of_run(code.inside(open), links + 1),
        };
        if code.kind(name) == Kind::Cast {
            return Some(code.spelled_type(Run::new(name + 2, open - 1)));
        }
        let is_member = matches!(code.kind_before(name), Kind::Dot | Kind::Arrow);
        let lookup = match is_member.then(|| self.receiver(name - 1, links)) {
            Some(Some(holder)) if holder.layers > 0 && code.text(name) == "get" => return Some(holder),
            Some(Some(holder)) if holder.layers > 0 => {
                return ELEMENT_GETTERS.contains(&code.text(name)).then(|| holder.element());
            }
            Some(object) => Lookup::Member(object?.class),
            None => self.lookup(name),
        };
        let callee = self.callee_with(self.name_at(name), lookup, Some(code.split_commas(code.inside(open)).len()));
        let made = code.spelled_type(Run::new(name, open));
        Some(match self.meaning(&callee, code.tokens[name].span, false) {
            Meaning::Class => made,
            _ if made.layers > 0 => made,
            _ => self.resolver.result_type(&callee),
        })
    }
}
