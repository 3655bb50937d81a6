//! The parameters of a function or lambda, and those of its template.

use super::Lowering;
use super::places::Local;
use crate::api::FamilyId;
use crate::ir::{Name, PlaceKind};
use crate::lang::cpp::syntax::{Code, Declarator, Kind, Run, Type};

pub struct ParameterSyntax {
    pub name: Option<usize>,
    pub family: Option<FamilyId>,
    pub declared: Type,
    pub is_pointer: bool,
    /// A reference through which the function can write.
    pub is_output: bool,
    pub is_const: bool,
    pub default: Option<Run>,
    /// Its specifiers and declarator.
    declaration: Option<(Run, Declarator)>,
}

pub fn parameters(code: Code, list: Run) -> Vec<ParameterSyntax> {
    let parameter = |run: Run| {
        let declaration = code.parameter(run);
        let declarator = declaration.as_ref().and_then(|declaration| declaration.declarators.first());
        let specifiers = declaration.as_ref().map_or(run, |declaration| declaration.specifiers);
        let is_pointer = declarator.is_some_and(|declarator| declarator.is_pointer());
        ParameterSyntax {
            name: declarator.map(|declarator| declarator.name),
            family: code.status_family(specifiers).filter(|_| !is_pointer),
            declared: declarator.map_or(Type::default(), |declarator| code.declared_type(specifiers, declarator)),
            is_pointer,
            is_output: declarator.is_some_and(|declarator| declarator.is_reference)
                && !code.has_word(specifiers, &["const", "auto"]),
            is_const: code.has_word(specifiers, &["const"]),
            default: declarator.and_then(|declarator| declarator.value),
            declaration: declarator.map(|&declarator| (specifiers, declarator)),
        }
    };
    let is_void = list.len() == 1 && code.text(list.start) == "void";
    if is_void { Vec::new() } else { code.split_declared(list).into_iter().map(parameter).collect() }
}

impl Lowering<'_> {
    pub(super) fn declare_parameters(&mut self, subject: Option<u32>) {
        self.declare_template_parameters(subject.is_some());
        self.understand_defaults(self.unit.parameters);
        for (position, parameter) in (0..).zip(parameters(self.code, self.unit.parameters)) {
            let Some(name) = parameter.name else { continue };
            let place = self.declare(name, PlaceKind::Parameter(position));
            self.describe(place, Local::of_type(parameter.declared));
            let is_subject = subject == Some(position);
            self.graph[place].declared = parameter.family;
            self.graph[place].is_aliased = parameter.is_output && !is_subject;
            if let Some((specifiers, declarator)) = parameter.declaration {
                self.shape_variable(place, specifiers, &declarator, self.resolved(parameter.declared));
            }
            if parameter.family.is_some() || is_subject {
                self.carry_status(place);
                self.keeps_prints = true;
            }
        }
    }

    /// A call in a default argument runs, and is judged, where the function is called.
    pub(super) fn understand_defaults(&mut self, list: Run) {
        if let Some(first) = self.code.find(list, Kind::Assign) {
            self.understand_all(list.from(first));
        }
    }

    fn declare_template_parameters(&mut self, is_check: bool) {
        let code = self.code;
        for parameter in code.template_parameters(self.unit.before_name) {
            self.scopes.type_parameters.extend(code.type_parameter(parameter).map(|name| Name::of(code.text(name))));
            for declared in code.declared(parameter) {
                // In `check<true>(status)` such a flag decides what a failure leads to.
                if is_check && code.text(parameter.start) == "bool" {
                    let place = self.variable(declared.name);
                    self.graph[place].is_template_flag = true;
                }
                self.scopes.captures.push((self.token_key(declared.name), Local::of_type(code.type_of(&declared))));
            }
        }
    }
}
