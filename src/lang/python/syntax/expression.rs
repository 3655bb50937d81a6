//! Reads expressions, and the targets of assignments.

use tree_sitter::Node;

use super::builder::{Builder, children, fields, span};
use super::{Argument, Clause, Comparison, ExpressionId, ExpressionKind, Index, Origin, Scope, ScopeKind};
use crate::source::Span;

impl Builder<'_> {
    pub fn expression(&mut self, node: Node) -> ExpressionId {
        let read = self.nested(|this| match (node.kind(), children(node).as_slice()) {
            ("parenthesized_expression", &[inner]) => this.expression(inner),
            (_, parts) => {
                let kind = this.expression_kind(node, parts);
                this.add(kind, span(node))
            }
        });
        read.unwrap_or_else(|| self.unknown(node))
    }

    pub fn expressions(&mut self, nodes: &[Node]) -> Vec<ExpressionId> {
        nodes.iter().map(|&node| self.expression(node)).collect()
    }

    /// A field is missing only after a syntax error.
    pub fn field(&mut self, node: Node, name: &str) -> ExpressionId {
        match node.child_by_field_name(name) {
            Some(child) => self.expression(child),
            None => self.unknown(node),
        }
    }

    pub fn unknown(&mut self, node: Node) -> ExpressionId {
        self.add(ExpressionKind::Other(Vec::new()), span(node))
    }

    /// `a, b` without brackets.
    pub fn one_or_sequence(&mut self, nodes: &[Node], whole: Node) -> ExpressionId {
        match nodes {
            &[only] => self.expression(only),
            _ => {
                let items = self.expressions(nodes);
                self.add(ExpressionKind::Sequence(items), span(whole))
            }
        }
    }

    fn expression_kind(&mut self, node: Node, parts: &[Node]) -> ExpressionKind {
        match (node.kind(), parts) {
            ("identifier", _) => ExpressionKind::Name,
            ("none", _) => ExpressionKind::None,
            ("integer" | "true" | "false" | "unary_operator", _) if let Some(number) = self.number(node) => {
                ExpressionKind::Number(number)
            }
            ("string", _) => self.string(parts),
            ("attribute", &[object, name]) => {
                ExpressionKind::Attribute { object: self.expression(object), name: span(name) }
            }
            ("subscript", [object, indices @ ..]) => {
                ExpressionKind::Subscript { object: self.expression(*object), index: self.index(indices) }
            }
            ("call", &[callee, list]) => {
                ExpressionKind::Call { callee: self.expression(callee), arguments: self.arguments(list) }
            }
            ("tuple" | "list" | "set" | "expression_list" | "pattern_list", _) => {
                ExpressionKind::Sequence(self.expressions(parts))
            }
            ("list_splat" | "dictionary_splat", &[inner]) => ExpressionKind::Starred(self.expression(inner)),
            ("not_operator", &[operand]) => ExpressionKind::Not(self.expression(operand)),
            ("await", &[operand]) => ExpressionKind::Await(self.expression(operand)),
            ("boolean_operator", [_, _]) => self.logic(node),
            ("binary_operator", [_, _]) => self.arithmetic(node),
            ("comparison_operator", &[left, right]) if let Some(operator) = comparison(node) => {
                ExpressionKind::Compare { left: self.expression(left), operator, right: self.expression(right) }
            }
            ("conditional_expression", &[then, condition, otherwise]) => ExpressionKind::Conditional {
                condition: self.expression(condition),
                then: self.optional(then, |this| this.expression(then)),
                otherwise: self.optional(otherwise, |this| this.expression(otherwise)),
            },
            ("named_expression", &[name, value]) => {
                let value = self.expression(value);
                self.assign(self.enclosing_non_comprehension(), span(name), span(node).end, Origin::Value(value));
                ExpressionKind::Walrus { target: self.add(ExpressionKind::Target, span(name)), value }
            }
            ("lambda", _) => ExpressionKind::Lambda(self.lambda(node)),
            (
                "list_comprehension" | "set_comprehension" | "dictionary_comprehension" | "generator_expression",
                [element, clauses @ ..],
            ) => self.comprehension(node, *element, clauses),
            (kind, _) => {
                self.unit().is_generator |= kind == "yield";
                ExpressionKind::Other(self.expressions(parts))
            }
        }
    }

    pub fn number(&self, node: Node) -> Option<i64> {
        match node.kind() {
            "true" => Some(1),
            "false" => Some(0),
            "integer" | "unary_operator" => {
                let digits = self.text_of(span(node));
                digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| i64::from_str_radix(hex, 16)).ok()
            }
            _ => None,
        }
    }

    fn string(&mut self, parts: &[Node]) -> ExpressionKind {
        let interpolations = parts.iter().filter(|part| part.kind() == "interpolation");
        let values: Vec<Node> = interpolations.flat_map(|&part| children(part)).collect();
        match parts {
            [open, .., close] if values.is_empty() => {
                ExpressionKind::Text(Span::new(open.end_byte(), close.start_byte()))
            }
            _ => ExpressionKind::Formatted(self.expressions(&values)),
        }
    }

    fn index(&mut self, indices: &[Node]) -> Index {
        match *indices {
            [only] if let Some(position) = self.number(only) => Index::At(position),
            [only]
                if only.kind() == "slice"
                    && children(only).iter().all(|&bound| self.number(bound).is_some())
                    && let Some(start) =
                        only.child(0).filter(|_| only.child_count() <= 3).and_then(|start| self.number(start)) =>
            {
                Index::From(start)
            }
            _ => Index::Other(self.expressions(indices)),
        }
    }

    pub fn arguments(&mut self, list: Node) -> Vec<Argument> {
        let written = if list.kind() == "argument_list" { children(list) } else { vec![list] };
        let argument = |node: Node| match node.kind() {
            "keyword_argument" => {
                Argument { keyword: node.child_by_field_name("name").map(span), value: self.field(node, "value") }
            }
            _ => Argument { keyword: None, value: self.expression(node) },
        };
        written.into_iter().map(argument).collect()
    }

    fn logic(&mut self, node: Node) -> ExpressionKind {
        let operands = chain(node, |inner| operator(inner) == operator(node));
        let read = |(position, &operand): (usize, &Node)| match position {
            0 => self.expression(operand),
            _ => self.optional(node, |this| this.expression(operand)),
        };
        ExpressionKind::Logic {
            is_and: operator(node) == "and",
            operands: operands.iter().enumerate().map(read).collect(),
        }
    }

    fn arithmetic(&mut self, node: Node) -> ExpressionKind {
        let operands = chain(node, |_| true);
        let is_message = operands.first().is_some_and(|first| matches!(first.kind(), "string" | "concatenated_string"));
        let operands = self.expressions(&operands);
        if is_message { ExpressionKind::Formatted(operands) } else { ExpressionKind::Other(operands) }
    }

    fn comprehension(&mut self, node: Node, element: Node, written: &[Node]) -> ExpressionKind {
        // The first iterable is evaluated outside, as in `[x for x in x]`.
        let mut first_iterable = written.first().map(|&first| self.one_or_sequence(&fields(first, "right"), first));
        let read = |this: &mut Self| {
            let mut clauses = Vec::new();
            for &clause in written {
                clauses.push(match clause.child_by_field_name("left") {
                    Some(left) => Clause::For {
                        iterable: first_iterable
                            .take()
                            .unwrap_or_else(|| this.one_or_sequence(&fields(clause, "right"), clause)),
                        target: this.target(left, span(node).start, Origin::Unknown),
                    },
                    None => Clause::If(this.one_or_sequence(&children(clause), clause)),
                });
            }
            let is_lazy = node.kind() == "generator_expression";
            ExpressionKind::Comprehension { clauses, element: this.expression(element), is_lazy }
        };
        self.in_scope(Scope { kind: ScopeKind::Comprehension, span: span(node), ..Scope::default() }, read).1
    }

    /// What is assigned to. It has its new value from the offset `done` on.
    pub fn target(&mut self, node: Node, done: u32, origin: Origin) -> ExpressionId {
        let read = self.nested(|this| match (node.kind(), children(node).as_slice()) {
            ("identifier", _) | ("as_pattern_target", []) => {
                this.assign(this.scope, span(node), done, origin);
                this.add(ExpressionKind::Target, span(node))
            }
            ("as_pattern_target" | "parenthesized_expression", &[inner]) => this.target(inner, done, origin),
            ("tuple_pattern", &[inner]) if !has_comma(node) => this.target(inner, done, origin),
            ("list_splat_pattern" | "list_splat", &[inner]) => {
                let inner = this.target(inner, done, Origin::Unknown);
                this.add(ExpressionKind::Starred(inner), span(node))
            }
            ("pattern_list" | "tuple_pattern" | "list_pattern" | "expression_list" | "tuple" | "list", parts) => {
                let is_fixed = parts.iter().all(|part| !part.kind().starts_with("list_splat"));
                let origins = (0..).map(|position| match origin {
                    Origin::Value(whole) if is_fixed => Origin::Part(whole, position),
                    _ => Origin::Unknown,
                });
                let parts = parts.iter().zip(origins).map(|(&part, origin)| this.target(part, done, origin)).collect();
                let targets = this.add(ExpressionKind::Sequence(parts), span(node));
                if let Origin::Value(value) = origin {
                    this.module.unpackings.push((targets, value));
                }
                targets
            }
            _ => {
                let target = this.expression(node);
                if let ExpressionKind::Attribute { object, name } = this.module[target].kind {
                    if let Origin::Value(value) = origin {
                        this.module.attribute_stores.push((target, value));
                    }
                    this.assign_attribute(object, name, origin);
                } else if let Origin::Value(value) = origin {
                    this.module.item_stores.push((target, value));
                }
                target
            }
        });
        read.unwrap_or_else(|| self.unknown(node))
    }
}

fn has_comma(node: Node) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == ",")
}

fn operator<'tree>(node: Node<'tree>) -> &'tree str {
    node.child_by_field_name("operator").map_or("", |operator| operator.kind())
}

/// The operands of `a + b + c`, which the grammar nests to the left. So its length is no depth.
fn chain(whole: Node, belongs: impl Fn(Node) -> bool) -> Vec<Node> {
    let (mut operands, mut rest) = (Vec::new(), Some(whole));
    while let Some(node) = rest.filter(|&node| node.kind() == whole.kind() && belongs(node)) {
        operands.extend(node.child_by_field_name("right"));
        rest = node.child_by_field_name("left");
    }
    operands.extend(rest);
    operands.reverse();
    operands
}

fn comparison(node: Node) -> Option<Comparison> {
    match node.child_by_field_name("operators")?.kind() {
        "==" | "is" => Some(Comparison::Equal),
        "!=" | "is not" => Some(Comparison::NotEqual),
        "in" => Some(Comparison::In),
        "not in" => Some(Comparison::NotIn),
        _ => None,
    }
}
