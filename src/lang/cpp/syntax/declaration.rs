//! Recognises declarations of variables and parameters, with any macros among their qualifiers.

use smallvec::SmallVec;

use super::token::{Code, Kind, Run, is_upper_case};
use crate::api::{self, FamilyId};
use crate::limits;

#[derive(Clone, Copy, Debug)]
pub struct Declarator {
    pub name: usize,
    /// The whole declarator, with the type if it is the first.
    pub run: Run,
    pub value: Option<Run>,
    /// The value is in brackets, so it may be a constructor's arguments.
    pub is_constructed: bool,
    /// Its stars and array bounds.
    pub layers: u8,
    pub is_reference: bool,
    pub is_function_pointer: bool,
}

impl Declarator {
    pub fn is_pointer(&self) -> bool {
        self.layers > 0
    }
}

#[derive(Debug)]
pub struct Declaration {
    /// The type and its qualifiers.
    pub specifiers: Run,
    pub declarators: SmallVec<[Declarator; 2]>,
}

impl Code<'_> {
    pub fn declaration(self, run: Run) -> Option<Declaration> {
        self.declaration_or_parameter(run, false)
    }

    /// Unlike a statement, `a && b` in a parameter list declares `b`.
    pub fn parameter(self, run: Run) -> Option<Declaration> {
        self.declaration_or_parameter(run, true)
    }

    fn declaration_or_parameter(self, run: Run, is_parameter: bool) -> Option<Declaration> {
        let first = self.first_declarator(run, is_parameter)?;
        // Lowering refuses a declaration that gets to the limit.
        let declarators = self
            .split_commas(run.from(first))
            .into_iter()
            .take(limits::GRAPH_NODES)
            .filter_map(|part| self.declarator(part))
            .collect();
        Some(Declaration { specifiers: run.until(first), declarators })
    }

    /// The family of the status type in `specifiers`, unless it is a template argument.
    pub fn status_family(self, specifiers: Run) -> Option<FamilyId> {
        let mut family = None;
        for index in self.outermost(specifiers) {
            match self.kind(index) {
                Kind::Name => family = self.status_type_at(index).or(family),
                Kind::Less | Kind::Greater | Kind::Star => family = None,
                _ => {}
            }
        }
        family
    }

    /// The family of the status type whose last name is at `index`.
    pub fn status_type_at(self, index: usize) -> Option<FamilyId> {
        let scoped = self.is_qualified(index).then(|| api::get().status_type_in(self.text(index - 2))).flatten();
        match scoped {
            Some((name, family)) if name == self.text(index) => Some(family),
            _ => api::get().status_type(self.text(index)),
        }
    }

    /// The index after `[[...]]` or `__attribute__((...))` at `index`.
    pub fn attribute_end(self, index: usize) -> Option<usize> {
        match (self.kind(index), self.kind(index + 1)) {
            (Kind::OpenBracket, Kind::OpenBracket) => Some(self.after(index)),
            (Kind::Attribute, Kind::OpenParen) => Some(self.after(index + 1)),
            _ => None,
        }
    }

    /// The index after a name with its scopes and template arguments, in a place where a type can be.
    pub fn type_name_end(self, run: Run, start: usize) -> usize {
        let mut index = start + usize::from(self.kind(start) == Kind::Scope);
        while self.kind_in(run, index).is_name() {
            index = self.angle_end(run, index + 1).unwrap_or(index + 1);
            if self.kind_in(run, index) != Kind::Scope {
                break;
            }
            index += 1 + usize::from(self.kind(index + 1) == Kind::Template);
        }
        index
    }

    /// Where the type ends, if `run` is a type followed by a declarator.
    fn first_declarator(self, run: Run, is_parameter: bool) -> Option<usize> {
        let (mut index, mut has_type) = (run.start, false);
        loop {
            let next = self.kind_in(run, index + 1);
            index = match self.kind_in(run, index) {
                _ if index < run.end
                    && let Some(end) = self.attribute_end(index) =>
                {
                    end
                }
                Kind::Qualifier | Kind::Class => index + 1,
                Kind::Type => {
                    has_type = true;
                    index + 1
                }
                Kind::Unevaluated if next == Kind::OpenParen && !has_type => {
                    has_type = true;
                    self.type_name_end(run, self.after(index + 1)).min(self.after(index + 1))
                }
                kind if kind.is_name() && has_type && self.ends_declared_name(run, index) => return Some(index),
                kind if kind.is_name() || kind == Kind::Scope => {
                    has_type = true;
                    self.type_name_end(run, index)
                }
                // After any other name, `(*p)(x)` is a call.
                Kind::OpenParen if has_type && self.function_pointer_name(run, index).is_some() => {
                    let is_evident =
                        matches!(self.kind_before(index), Kind::Type) || self.status_family(run.until(index)).is_some();
                    return is_evident.then_some(index);
                }
                Kind::Star | Kind::Ampersand | Kind::And if has_type => {
                    let declarator = self.declarator(run.from(index))?;
                    // `a && b(c)` is an expression far more often than a declaration.
                    let is_logic =
                        self.kind(index) == Kind::And && (declarator.is_constructed || declarator.value.is_none());
                    return (is_parameter || !is_logic).then_some(index);
                }
                _ => return None,
            };
        }
    }

    fn ends_declared_name(self, run: Run, name: usize) -> bool {
        use Kind::*;
        match self.kind_in(run, name + 1) {
            OpenParen if api::get().status_type(self.text(name)).is_some() => false,
            End | Assign | Comma | Colon | OpenParen | OpenBrace | OpenBracket | Attribute => true,
            // In `int status UNUSED = ...` the macro comes last.
            Name => {
                is_upper_case(self.text(name + 1))
                    && !is_upper_case(self.text(name))
                    && self.kind_before(name) != Qualifier
            }
            _ => false,
        }
    }

    /// The name in the `(*name)(...)` that starts at `open`, which may also hold a calling convention or bounds.
    fn function_pointer_name(self, run: Run, open: usize) -> Option<usize> {
        (self.kind_in(run, open) == Kind::OpenParen && self.kind_in(run, self.after(open)) == Kind::OpenParen)
            .then_some(())?;
        let inside = self.inside(open);
        inside
            .from(self.find(inside, Kind::Star)?)
            .indices()
            .find(|&index| self.kind(index).is_name())
            .filter(|&name| self.kind(name + 1) != Kind::OpenParen)
    }

    fn declarator(self, run: Run) -> Option<Declarator> {
        if let Some(name) = self.function_pointer_name(run, run.start) {
            let value = self.find(run, Kind::Assign).map(|assign| run.from(assign + 1));
            let (is_constructed, is_reference, is_function_pointer) = (false, false, true);
            return Some(Declarator { name, run, value, is_constructed, layers: 1, is_reference, is_function_pointer });
        }
        let (mut layers, mut is_reference) = (0u8, false);
        let mut name = run.start;
        loop {
            match self.kind_in(run, name) {
                Kind::Star => layers = layers.saturating_add(1),
                Kind::Ampersand | Kind::And => is_reference = true,
                kind if kind.is_name() && self.ends_declared_name(run, name) => break,
                kind if kind.is_name() && self.kind_in(run, name + 1).is_name() => {}
                Kind::Qualifier => {}
                _ => return None,
            }
            name += 1;
        }
        let mut index = name + 1;
        let (value, is_constructed) = loop {
            match self.kind_in(run, index) {
                _ if index < run.end
                    && let Some(end) = self.attribute_end(index) =>
                {
                    index = end
                }
                Kind::OpenBracket => (index, layers) = (self.after(index), layers.saturating_add(1)),
                Kind::Name => index += 1,
                Kind::Assign | Kind::Colon => break (Some(run.from(index + 1)), false),
                Kind::OpenParen | Kind::OpenBrace => break (Some(self.inside(index)), true),
                _ => break (None, false),
            }
        };
        Some(Declarator { name, run, value, is_constructed, layers, is_reference, is_function_pointer: false })
    }
}
