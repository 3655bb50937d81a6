//! What a unit is, beyond its code: device code, a deleter, a holder of a status.

use memchr::memmem;
use rustc_hash::FxHashSet;

use super::lower;
use super::resolver::Resolver;
use super::syntax::{Code, Kind, Parsed, Run, Unit, UnitKind};
use crate::api::{self, Word};
use crate::ir::{Callee, Lookup, Name, NoThrow, name_key};

pub fn is_device(code: Code, unit: &Unit, resolver: &dyn Resolver, parsed: &Parsed) -> bool {
    let mut conditions = parsed.conditionals.requirements(parsed.conditionals.arm_at(code.span(unit.body).start));
    let mut head = code.outermost(unit.before_name).chain(code.outermost(unit.after_parameters));
    conditions.any(|condition| condition == ("__CUDA_ARCH__", true))
        || head.any(|index| resolver.marks_device(code.tokens[index].span))
}

pub fn takes_void_pointer(code: Code, unit: &Unit) -> bool {
    let start = unit.parameters.start;
    unit.parameters.len() > 1 && code.text(start) == "void" && code.kind(start + 1) == Kind::Star
}

/// The parameter that a function compares with a runtime's status code, or that is declared as such a status.
pub fn status_parameter(code: Code, unit: &Unit) -> Option<u32> {
    let is_code = |index: usize| matches!(api::get().word(code.text(index)), Some(Word::Code(family, _)) if family.last_error.is_some());
    let mut compared = code.select(unit.body, |kind| matches!(kind, Kind::Equal | Kind::NotEqual));
    let other_side = compared.find_map(|index: usize| {
        if is_code(index + 1) { index.checked_sub(1) } else { is_code(index.wrapping_sub(1)).then_some(index + 1) }
    });
    if other_side.is_none()
        && !unit.parameters.indices().any(|index| api::get().status_type(code.text(index)).is_some())
    {
        return None;
    }
    let position = lower::parameters(code, unit.parameters).iter().position(|parameter| {
        let is_compared = parameter.name.zip(other_side).is_some_and(|(name, side)| code.text(name) == code.text(side));
        !parameter.is_output
            && !parameter.is_pointer
            && (is_compared || parameter.family.is_some_and(|family| family.last_error.is_some()))
    });
    position.map(|position| position as u32)
}

/// The classes, functions and lambdas that the file gives to a smart pointer as its deleter.
#[derive(Default)]
pub struct Deleters {
    names: FxHashSet<u64>,
    lambdas: FxHashSet<u32>,
}

impl Deleters {
    pub fn of(text: &str, parsed: &Parsed) -> Self {
        let mut deleters = Self::default();
        let has_any = memmem::find(text.as_bytes(), b"_ptr<").is_some();
        for code in parsed.configurations(text).filter(|_| has_any) {
            for index in code.all().indices().filter(|&index| code.kind(index) == Kind::Name) {
                let mut next = match code.text(index) {
                    "unique_ptr" | "shared_ptr" if let Some(end) = code.angle_end(code.all(), index + 1) => {
                        deleters.add_second(code, Run::new(index + 2, end - 1));
                        end
                    }
                    "reset" if code.kind_before(index) == Kind::Dot => index + 1,
                    _ => continue,
                };
                next += usize::from(code.kind(next) == Kind::Name);
                if matches!(code.kind(next), Kind::OpenParen | Kind::OpenBrace)
                    && code.kind(code.after(next)) != Kind::OpenBrace
                {
                    deleters.add_second(code, code.inside(next));
                }
            }
        }
        deleters
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.lambdas.is_empty()
    }

    fn add_second(&mut self, code: Code, list: Run) {
        let Some(&second) = code.split_commas(list).get(1) else { return };
        if code.kind(second.start) == Kind::OpenBracket {
            self.lambdas.insert(code.tokens[second.start].span.start);
        } else {
            let names = second
                .indices()
                .take_while(|&index| code.kind(index) != Kind::Less)
                .filter(|&index| code.kind(index) == Kind::Name);
            self.names.extend(names.last().map(|index| name_key(code.bytes(index))));
        }
    }

    pub fn no_throw(&self, code: Code, unit: &Unit, resolver: &dyn Resolver) -> Option<NoThrow> {
        let (name, class) = (&code.source[unit.name.range()], &code.source[unit.scope.range()]);
        let is_named = |name: &str| !self.names.is_empty() && self.names.contains(&name_key(name.as_bytes()));
        let is_deleter = || match unit.kind {
            UnitKind::Lambda => self.lambdas.contains(&code.span(unit.run()).start) || is_named(name),
            _ if name == "operator" => is_named(class) || class.to_ascii_lowercase().ends_with("deleter"),
            _ => is_named(name),
        };
        let is_of_allocator = || {
            let (name, lookup) = (Name::of(&name.replace("deallocate", "allocate")), Lookup::Member(Name::of(class)));
            unit.is_member && resolver.is_function(&Callee { file: resolver.file(), name, lookup, arguments: None })
        };
        match unit.no_throw(code) {
            _ if !matches!(unit.kind, UnitKind::Function | UnitKind::Lambda) => None,
            Some(false) => None,
            _ if unit.is_destructor => (!unit.may_throw(code)).then_some(NoThrow::Destructor),
            Some(true) => Some(NoThrow::Declared),
            None if matches!(name, "deallocate" | "do_deallocate") => is_of_allocator().then_some(NoThrow::Deallocate),
            None => is_deleter().then_some(NoThrow::Deleter),
        }
    }
}
