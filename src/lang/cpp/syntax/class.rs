//! Reads the bases, fields and type aliases of one class.

use super::token::{Code, Kind, Run};
use super::types::{Type, with_code};
use crate::ir::Name;
use crate::source::Span;

#[derive(Debug, Default)]
pub struct ClassBody {
    pub bases: Vec<Name>,
    pub fields: Vec<(Name, Type)>,
    pub aliases: Vec<(Name, Type)>,
    /// The private fields that each object has for itself.
    pub private: Vec<Name>,
    /// The fields whose declarations give them a value other than null.
    pub initialized: Vec<Name>,
    /// A list in braces fills `fields`, one by one.
    pub is_filled_in_order: bool,
}

impl ClassBody {
    /// A template's value parameters count as fields, and its type parameters as aliases of an unknown type.
    pub fn read(text: &str, span: Span) -> Self {
        with_code(text, span, |code| {
            let mut class = Self::default();
            let Some(open) = code.find(code.all(), Kind::OpenBrace) else { return class };
            if let Some(colon) = code.find(Run::new(0, open), Kind::Colon) {
                let bases = code.split_declared(Run::new(colon + 1, open)).into_iter();
                class.bases.extend(bases.map(|base| code.spelled_type(base).class));
            }
            let parameters = code.template_parameters(Run::new(0, open));
            let types = parameters.iter().filter_map(|&parameter| code.type_parameter(parameter));
            class.aliases.extend(types.map(|name| (Name::of(code.text(name)), Type::default())));
            let mut is_private =
                code.has_word(Run::new(0, open).from(parameters.last().map_or(0, |last| last.end)), &["class"]);
            for run in parameters.into_iter().chain(member_declarations(code, code.inside(open))) {
                class.fields.extend(field_of_inner_class(code, run));
                for declared in code.declared(run) {
                    let list = if declared.is_alias { &mut class.aliases } else { &mut class.fields };
                    list.push((Name::of(code.text(declared.name)), code.type_of(&declared)));
                    class.initialized.extend(code.has_value(&declared).then(|| Name::of(code.text(declared.name))));
                    let is_own = is_private && !declared.is_alias && !code.has_word(run, &["static"]);
                    class.private.extend(is_own.then(|| Name::of(code.text(declared.name))));
                }
                is_private =
                    if code.kind(run.end) == Kind::Colon { code.text(run.end - 1) == "private" } else { is_private };
            }
            let is_other = |at: usize| {
                matches!(code.text(at), "static" | "union" | "template" | "#") || code.kind(at) == Kind::OpenBracket
            };
            class.is_filled_in_order = !code.all().indices().any(is_other);
            class
        })
    }
}

/// The field that `struct Inner { ... } name` declares.
fn field_of_inner_class(code: Code, run: Run) -> Option<(Name, Type)> {
    let (class, open, name) = (run.start + 1, run.start + 2, run.end.checked_sub(1)?);
    let has_shape = [(run.start, Kind::Class), (class, Kind::Name), (open, Kind::OpenBrace), (name, Kind::Name)]
        .iter()
        .all(|&(index, kind)| code.kind_in(run, index) == kind);
    (has_shape && code.after(open) == name)
        .then(|| (Name::of(code.text(name)), Type::of_class(Name::of(code.text(class)))))
}

/// What lies before each `;`, back to the last one, access label or method body. A label gives an empty run.
fn member_declarations(code: Code<'_>, body: Run) -> impl Iterator<Item = Run> {
    let (mut start, mut has_parameters) = (body.start, false);
    code.outermost(body).filter_map(move |index| {
        let is_label =
            code.kind(index) == Kind::Colon && matches!(code.text(index - 1), "public" | "protected" | "private");
        let declaration = match code.kind(index) {
            Kind::Semicolon => Some(Run::new(start, index)),
            _ => is_label.then(|| Run::new(index, index)),
        };
        let ends = match code.kind(index) {
            Kind::Semicolon => true,
            Kind::Colon => is_label,
            Kind::OpenBrace => has_parameters && code.kind(code.after(index)) != Kind::Semicolon,
            kind => {
                has_parameters |= kind == Kind::OpenParen;
                false
            }
        };
        if ends {
            (start, has_parameters) = (code.after(index), false);
        }
        declaration
    })
}
