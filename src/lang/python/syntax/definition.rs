//! Reads what gives names their meanings: functions, lambdas, classes and imports.

use tree_sitter::Node;

use super::builder::{Builder, children, fields, span};
use super::scope::Parameter;
use super::{ExpressionId, Import, Origin, Scope, ScopeId, ScopeKind, Statement, StatementKind};
use crate::source::Span;

impl Builder<'_> {
    pub fn definition(&mut self, whole: Node) -> StatementKind {
        let node = whole.child_by_field_name("definition").unwrap_or(whole);
        let Some(name) = node.child_by_field_name("name").map(span) else { return StatementKind::Nothing };
        let written = children(whole).into_iter().filter(|child| child.kind() == "decorator").flat_map(children);
        let decorators = self.expressions(&written.collect::<Vec<_>>());
        let mut scope = Scope { name, span: span(whole), decorators, ..Scope::default() };

        let mut evaluated = scope.decorators.clone();
        let mut receiver = None;
        if node.kind() == "class_definition" {
            let bases = node.child_by_field_name("superclasses").map(|list| self.arguments(list)).unwrap_or_default();
            scope.kind = ScopeKind::Class;
            scope.bases = bases.iter().filter(|base| base.keyword.is_none()).map(|base| base.value).collect();
        } else {
            let is_static = evaluated.iter().any(|&decorator| self.module.spelling(decorator) == "staticmethod");
            receiver = (self.current().kind == ScopeKind::Class && !is_static).then_some(self.scope);
            scope.kind = ScopeKind::Function;
            scope.is_async = node.child(0).is_some_and(|first| first.kind() == "async");
            scope.c_signature = self.cython.signatures.remove(&name.start);
            scope.parameters = self.parameters(node, &mut evaluated);
        }
        let (scope, ()) = self.in_scope(scope, |this| {
            this.assign_parameters(receiver);
            this.current().body = this.block(node.child_by_field_name("body"));
        });
        self.assign(self.scope, name, span(whole).end, Origin::Definition(scope));
        StatementKind::Define { scope, evaluated }
    }

    pub fn lambda(&mut self, node: Node) -> ScopeId {
        let parameters = self.parameters(node, &mut Vec::new());
        // A lambda can stand at the very start of a file, which is the module's own offset.
        let name = Span::at(span(node).start + "lambda".len() as u32);
        let scope = Scope { kind: ScopeKind::Lambda, name, span: span(node), parameters, ..Scope::default() };
        let read = |this: &mut Self| {
            this.assign_parameters(None);
            let value = this.field(node, "body");
            this.current().returns.push(Some(value));
            this.current().body = vec![Statement { kind: StatementKind::Return(Some(value)), span: span(node) }];
        };
        self.in_scope(scope, read).0
    }

    /// Their defaults are added to `defaults`.
    fn parameters(&mut self, function: Node, defaults: &mut Vec<ExpressionId>) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for node in function.child_by_field_name("parameters").map(children).unwrap_or_default() {
            let default = node.child_by_field_name("value").map(|value| self.expression(value));
            let is_starred = self.text_of(span(node)).starts_with('*');
            let mut inwards = std::iter::successors(Some(node), |outer| outer.named_child(0));
            let name = inwards.find(|inner| inner.kind() == "identifier").map(span);
            let is_required = default.is_none() && !is_starred;
            let c_type = name.and_then(|name| self.cython.parameter_types.remove(&name.start));
            parameters.extend(name.map(|name| Parameter { name, is_required, is_starred, c_type }));
            defaults.extend(default);
        }
        parameters
    }

    fn assign_parameters(&mut self, mut receiver: Option<ScopeId>) {
        let names: Vec<Span> = self.current().parameters.iter().map(|parameter| parameter.name).collect();
        for name in names {
            self.assign(self.scope, name, name.end, receiver.take().map_or(Origin::Unknown, Origin::Receiver));
        }
    }

    pub fn import(&mut self, node: Node) {
        let module = node.child_by_field_name("module_name");
        let (mut dots, mut from) = (0, Vec::new());
        for part in module.map(children).unwrap_or_default() {
            match part.kind() {
                "import_prefix" => dots = self.text_of(span(part)).matches('.').count(),
                "dotted_name" => from.extend(children(part).into_iter().map(span)),
                _ => from.push(span(part)),
            }
        }
        if children(node).iter().any(|child| child.kind() == "wildcard_import") {
            self.module.star_imports.push(Import { dots, parts: from.clone(), gives_first_part: false });
        }
        for item in fields(node, "name") {
            let alias = item.child_by_field_name("alias");
            let path = children(item.child_by_field_name("name").unwrap_or(item));
            let Some(name) = alias.or(path.first().copied()) else { continue };
            let parts = from.iter().copied().chain(path.into_iter().map(span)).collect();
            let import = Import { dots, parts, gives_first_part: module.is_none() && alias.is_none() };
            self.assign(self.scope, span(name), span(node).end, Origin::Import(import));
        }
    }
}
