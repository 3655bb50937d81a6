//! The names that a file defines, kept after its tokens are dropped.

use std::sync::Arc;

use super::Parsed;
use super::conditionals::{ArmId, Conditionals, WHOLE_FILE};
use super::token::{Code, Kind, Run};
use super::units::{Unit, UnitKind};
use crate::api::{FamilyId, Hints};
use crate::ir::{Name, name_key};
use crate::limits;
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub kind: UnitKind,
    pub name: Span,
    /// A macro from its name on, or all of anything else.
    pub span: Span,
    pub scope: Span,
    /// The outermost namespace around it.
    pub library: Span,
    pub is_member: bool,
    pub is_static: bool,
    pub is_kernel: bool,
    pub is_virtual: bool,
    pub is_destructor: bool,
    /// It ends in `= default`.
    pub is_defaulted: bool,
    /// A declaration of a type's other name, rather than of a variable.
    pub is_alias: bool,
    /// Its exception specification is, or may be, `noexcept(false)`.
    pub is_declared_to_throw: bool,
    pub returns: Option<FamilyId>,
    /// The words among which a function's return type is, if that is a plain name.
    pub result: Span,
    pub never_returns: bool,
    /// The fewest and the most arguments that a function takes, by the defaults that are written here.
    pub arguments: (u32, u32),
    /// The position and family of its first parameter that is a status.
    pub status_parameter: Option<(u32, FamilyId)>,
    /// A macro under an `#ifndef` of its own name.
    pub is_default: bool,
    /// Where an `#undef` ends a macro.
    pub undefined_at: Option<u32>,
    /// The `#if` conditions around it, each with the truth that it needs. Its header's guard is left out.
    pub conditions: Option<Arc<[(Name, bool)]>>,
    /// The `#if` arm that holds a macro, or the whole file.
    pub arm: Span,
}

impl Definition {
    pub fn requirements(&self) -> impl Iterator<Item = (&'static str, bool)> {
        self.conditions.iter().flat_map(|all| all.iter()).map(|&(condition, holds)| (condition.text(), holds))
    }

    /// `unit` is this definition, cut from its own text. That lacks the class and the namespaces around it.
    pub fn in_place(&self, unit: &Unit) -> Unit {
        Unit { scope: self.scope, is_member: self.is_member, library: self.library, ..*unit }
    }

    /// Whether it is under an `#if` that chooses whether to use a GPU at all.
    pub fn depends_on_platform(&self) -> bool {
        self.requirements().any(|(condition, _)| Hints::of(condition).chooses_platform())
    }
}

#[derive(Default)]
pub struct Outline {
    /// Sorted by key, then by place.
    definitions: Vec<(u64, Definition)>,
    /// The positions of those that hold code, sorted by where they start.
    by_place: Vec<u32>,
    pub includes: Vec<Include>,
    /// The `#if` arms that no build has, in order.
    pub dead_arms: Vec<Span>,
}

pub struct Include {
    pub path: Box<str>,
    pub is_quoted: bool,
    pub end: u32,
    /// As for a [`Definition`].
    pub conditions: Option<Arc<[(Name, bool)]>>,
    /// It stands inside a namespace, class or function.
    pub is_nested: bool,
}

impl Outline {
    pub fn of(text: &str, parsed: &Parsed) -> Self {
        let mut outline = Self::default();
        let conditionals = &parsed.conditionals;
        outline.dead_arms = conditionals.arms.iter().filter(|arm| arm.is_dead).map(|arm| arm.span).collect();
        let guard = include_guard(text, conditionals);
        let (mut undefined, mut braces) = (Vec::new(), None);
        let mut known_conditions = vec![None; conditionals.arms.len()];
        let mut conditions_of = |arm: ArmId| {
            let list = || {
                let guard_condition = guard.and_then(|guard| conditionals.arms[guard].condition.as_ref());
                let requirements = conditionals
                    .requirements(arm)
                    .filter(|&(text, _)| guard_condition.is_none_or(|guard| guard.text != text));
                requirements.map(|(text, holds)| (Name::of(text), holds)).collect::<Arc<[_]>>()
            };
            (arm != WHOLE_FILE && Some(arm) != guard).then(|| known_conditions[arm].get_or_insert_with(list).clone())
        };
        for (directive, arm) in &conditionals.directives {
            let name = directive.name(text);
            match directive.word(text) {
                "define" => {
                    let span = Span { start: name.start, ..directive.span };
                    let definition = macro_definition(text, span, name, conditionals, *arm, guard);
                    outline.add(&text[name.range()], Definition { conditions: conditions_of(*arm), ..definition });
                }
                "undef" => undefined.push((name, *arm)),
                _ if let Some((path, is_quoted)) = directive.included(text) => {
                    let end = directive.span.end;
                    let follows_code = conditionals.code_starts.first().is_some_and(|&code| code < end);
                    let is_nested = follows_code && {
                        let braces = braces.get_or_insert_with(|| parsed.outer_braces(text));
                        braces[..braces.partition_point(|it| it.start < end)].last().is_some_and(|it| end < it.end)
                    };
                    let conditions = conditions_of(*arm);
                    outline.includes.push(Include { path: path.into(), is_quoted, end, conditions, is_nested });
                }
                _ => {}
            }
        }
        for (_, code, unit) in parsed.units(text) {
            let plain = Definition {
                kind: unit.kind,
                name: unit.name,
                span: code.span(unit.run()),
                scope: unit.scope,
                library: unit.library,
                ..Definition::default()
            };
            match unit.kind {
                UnitKind::Function | UnitKind::Prototype => {
                    let conditions = conditions_of(conditionals.arm_at(unit.name.start));
                    outline
                        .add(&unit.symbol(code), Definition { conditions, ..function_definition(code, unit, plain) });
                }
                UnitKind::Class => outline.add(&text[unit.name.range()], plain),
                UnitKind::Declaration => {
                    for declared in code.declared(unit.body) {
                        let (name, is_alias) = (code.tokens[declared.name].span, declared.is_alias);
                        outline.add(code.text(declared.name), Definition { name, is_alias, ..plain.clone() });
                    }
                }
                _ if code.select(unit.body, |kind| kind == Kind::OpenBrace).next().is_some() => {
                    outline.add("", Definition { name: Span::at(plain.span.start), ..plain });
                }
                _ => {}
            }
        }
        outline.definitions.sort_by_key(|(key, definition)| (*key, definition.name));
        outline.definitions.dedup_by_key(|(_, definition)| definition.name);
        outline.definitions.shrink_to_fit();
        let holds_code = |definition: &Definition| !matches!(definition.kind, UnitKind::Class | UnitKind::Prototype);
        outline.by_place = (0..).zip(outline.all()).filter(|(_, found)| holds_code(found)).map(|(at, _)| at).collect();
        outline.by_place.sort_by_key(|&at| outline.definitions[at as usize].1.span);
        for (name, arm) in undefined {
            let reach = conditionals.arms[arm].span;
            let range = outline.range_before(name_key(text[name.range()].as_bytes()), name.start);
            let earlier =
                outline.definitions[range].iter_mut().rev().map(|(_, found)| found).filter(|found| found.name < name);
            // An `#undef` under an `#if` ends only the definitions under that `#if` for certain.
            let earlier = earlier.filter(|found| reach.contains(found.name));
            earlier
                .take_while(|found| found.undefined_at.is_none())
                .for_each(|found| found.undefined_at = Some(name.start));
        }
        outline
    }

    fn add(&mut self, symbol: &str, definition: Definition) {
        self.definitions.push((name_key(symbol.as_bytes()), definition));
    }

    /// The function, macro, declaration or initializer that holds `offset`.
    pub fn holding(&self, offset: u32) -> Option<&Definition> {
        let definition = |at: &u32| &self.definitions[*at as usize].1;
        let before = &self.by_place[..self.by_place.partition_point(|at| definition(at).span.start <= offset)];
        // A function can hold the `#define`s that come between its start and the offset.
        before.iter().rev().take(limits::DEFINITIONS).map(definition).find(|found| offset < found.span.end)
    }

    /// All the definitions of a name or, past the limit, those that end with the last one before `at`.
    fn range_before(&self, key: u64, at: u32) -> std::ops::Range<usize> {
        let start = self.definitions.partition_point(|(found, _)| *found < key);
        let rest = &self.definitions[start..];
        let count = rest.iter().take(limits::DEFINITIONS + 1).take_while(|(found, _)| *found == key).count();
        if count <= limits::DEFINITIONS {
            return start..start + count;
        }
        let before = rest.partition_point(|(found, definition)| *found == key && definition.name.start <= at);
        let end = start + before.max(limits::DEFINITIONS);
        end - limits::DEFINITIONS..end
    }

    pub fn named(&self, key: u64) -> impl Iterator<Item = &Definition> {
        self.named_before(key, u32::MAX)
    }

    /// Like [`Self::named`], for a use at `at` in the same file.
    pub fn named_before(&self, key: u64, at: u32) -> impl Iterator<Item = &Definition> {
        self.definitions[self.range_before(key, at)].iter().map(|(_, definition)| definition)
    }

    pub fn all(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().map(|(_, definition)| definition)
    }
}

/// The arm of an `#ifndef X` that defines `X` at once and reaches to the end of the file's directives.
pub fn include_guard(text: &str, conditionals: &Conditionals) -> Option<ArmId> {
    let arm = conditionals.arms.get(1)?;
    let condition = arm.condition.as_ref().filter(|condition| !condition.holds)?;
    let (first, _) = conditionals.directives.iter().find(|(directive, _)| directive.span.start > arm.span.start)?;
    let defines_it = first.word(text) == "define" && text[first.name(text).range()] == condition.text;
    let is_outermost = conditionals.arms[2..].iter().all(|other| other.parent != WHOLE_FILE);
    (defines_it && is_outermost).then_some(1)
}

fn macro_definition(
    text: &str,
    span: Span,
    name: Span,
    conditionals: &Conditionals,
    arm: ArmId,
    guard: Option<ArmId>,
) -> Definition {
    let conditions = || conditionals.enclosing(arm).filter(|&arm| Some(arm) != guard);
    let guards_itself = |arm: ArmId| {
        let arm = &conditionals.arms[arm];
        arm.previous.is_none()
            && arm.condition.as_ref().is_some_and(|condition| !condition.holds && condition.text == text[name.range()])
    };
    let is_default = conditions().any(guards_itself);
    Definition {
        kind: UnitKind::Macro,
        name,
        span,
        arm: conditionals.arms[arm].span,
        is_default,
        ..Definition::default()
    }
}

fn function_definition(code: Code, unit: &Unit, plain: Definition) -> Definition {
    let is_noreturn = |index| {
        let is_mark = |rest: &[u8]| {
            matches!(rest[0], b'n' | b'N')
                && ["noreturn", "NORETURN", "Noreturn", "NO_RETURN"]
                    .iter()
                    .any(|mark| rest.starts_with(mark.as_bytes()))
        };
        let word = code.bytes(index);
        code.kind(index) == Kind::Name && (0..word.len().saturating_sub(7)).any(|at| is_mark(&word[at..]))
    };
    let parameters = code.split_declared(unit.parameters);
    let is_open = |parameter: &Run| code.find(*parameter, Kind::Ellipsis).is_some();
    let most = if parameters.iter().any(is_open) { u32::MAX } else { parameters.len() as u32 };
    let required =
        parameters.iter().filter(|parameter| !is_open(parameter) && code.find(**parameter, Kind::Assign).is_none());
    let fewest = if code.text(unit.parameters.start) == "void" { 0 } else { required.count() as u32 };
    Definition {
        arguments: (fewest, most),
        status_parameter: (0..)
            .zip(&parameters)
            .find_map(|(position, parameter)| Some((position, code.status_family(*parameter)?))),
        is_member: unit.is_member,
        is_destructor: unit.is_destructor,
        is_defaulted: code.kind_before(unit.run().end) == Kind::Default,
        is_declared_to_throw: unit.is_destructor && unit.may_throw(code),
        is_virtual: code.has_word(unit.before_name, &["virtual"])
            || code.has_word(unit.after_parameters, &["override"]),
        is_static: code.has_word(unit.before_name, &["static"]),
        is_kernel: code.has_word(unit.before_name, &["__global__"]),
        returns: unit.returned_status(code),
        result: code.span(unit.plain_result(code)),
        never_returns: unit.before_name.indices().chain(unit.after_parameters.indices()).any(is_noreturn),
        ..plain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(text: &str, parsed: &Parsed) -> Vec<String> {
        Outline::of(text, parsed)
            .all()
            .filter(|found| found.kind == UnitKind::Function)
            .map(|definition| format!("{definition:?}"))
            .collect()
    }

    #[test]
    fn skipping_the_arms_of_bodies_changes_no_outline() {
        for (count, body) in [
            (2, "#if A\n a();\n#else\n { b(); }\n#endif"),
            (2, "#if A\n if (a) {\n#else\n if (b) {\n#endif\n }"),
            (3, "#if A\n a();\n#else\n } void between() {\n#endif"),
            (4, "}\nstatic\n#if A\n void one()\n#else\n void other()\n#endif\n{"),
        ] {
            let text = format!("void first() {{\n{body}\n}}\n#if B\nint x;\n#else\nvoid last() {{}}\n#endif\n");
            let whole = listed(&text, &Parsed::whole(&text).unwrap());
            assert_eq!(whole.len(), count, "{body}");
            assert_eq!(listed(&text, &Parsed::heads(&text).unwrap()), whole, "{body}");
        }
    }
}
