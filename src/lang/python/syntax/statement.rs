//! Reads statements.

use tree_sitter::Node;

use super::builder::{Builder, Declared, children, fields, span};
use super::{
    Arm, Block, Case, ExpressionId, ExpressionKind, Handler, Origin, Pattern, Statement, StatementKind, Try, WithItem,
};
use crate::source::Span;

/// Up to the colon that opens its block, if it has one.
fn header(node: Node) -> Span {
    let colon = node.children(&mut node.walk()).find(|child| child.kind() == ":");
    Span::new(node.start_byte(), colon.unwrap_or(node).end_byte())
}

/// The block of a clause such as `else`.
fn block_of(clause: Node) -> Option<Node> {
    children(clause).into_iter().find(|child| child.kind() == "block")
}

impl Builder<'_> {
    pub fn statements(&mut self, block: Node) -> Block {
        let statement = |node| Some(Statement { kind: self.nested(|this| this.statement(node))?, span: header(node) });
        children(block).into_iter().filter_map(statement).collect()
    }

    /// One that may be skipped, or left midway.
    pub fn block(&mut self, block: Option<Node>) -> Block {
        block.map_or(Vec::new(), |block| self.optional(block, |this| this.statements(block)))
    }

    fn else_block(&mut self, statement: Node) -> Block {
        self.block(children(statement).into_iter().find(|child| child.kind() == "else_clause").and_then(block_of))
    }

    fn statement(&mut self, node: Node) -> StatementKind {
        self.declare_c_names(node);
        let parts = children(node);
        match (node.kind(), parts.as_slice()) {
            ("expression_statement", &[only]) if only.kind() == "assignment" => self.assignment(only),
            ("expression_statement", &[only]) if only.kind() == "augmented_assignment" => {
                let operands = self.expressions(&children(only));
                let value = self.add(ExpressionKind::Other(operands), span(only));
                let name = only.child_by_field_name("left").filter(|left| left.kind() == "identifier");
                let targets = name.map(|name| self.target(name, span(node).end, Origin::Unknown));
                StatementKind::Assign { targets: Vec::from_iter(targets), value }
            }
            ("expression_statement", _) => {
                let value = self.one_or_sequence(&parts, node);
                self.module.dropped.push(value);
                StatementKind::Expression(value)
            }
            ("print_statement" | "exec_statement", _) => {
                let operands = self.expressions(&parts);
                StatementKind::Expression(self.add(ExpressionKind::Other(operands), span(node)))
            }
            ("return_statement", _) => {
                let value = parts.first().map(|&value| self.expression(value));
                self.unit().returns.push(value);
                StatementKind::Return(value)
            }
            ("raise_statement", _) => {
                self.unit().raises = true;
                StatementKind::Raise(self.expressions(&parts))
            }
            ("assert_statement", [condition, rest @ ..]) => {
                self.unit().raises = true;
                StatementKind::Assert {
                    keyword: node.child(0).map_or(span(node), span),
                    condition: self.expression(*condition),
                    message: rest.first().map(|&message| self.expression(message)),
                }
            }
            ("if_statement", _) => self.conditional(node),
            ("while_statement", _) => self.looping(node, |this| StatementKind::While {
                condition: this.field(node, "condition"),
                body: this.block(block_of(node)),
                otherwise: this.else_block(node),
            }),
            ("for_statement", [target, ..]) => {
                let iterable = self.field(node, "right");
                self.looping(node, |this| StatementKind::For {
                    iterable,
                    target: this.target(*target, header(node).end, Origin::Unknown),
                    body: this.block(block_of(node)),
                    otherwise: this.else_block(node),
                })
            }
            ("try_statement", _) => StatementKind::Try(self.attempt(node)),
            ("with_statement", [clause, ..]) => StatementKind::With {
                items: children(*clause).into_iter().flat_map(children).map(|item| self.with_item(item)).collect(),
                body: block_of(node).map_or(Vec::new(), |body| self.statements(body)),
            },
            ("match_statement", _) => StatementKind::Match {
                subject: self.one_or_sequence(&fields(node, "subject"), node),
                cases: block_of(node).into_iter().flat_map(children).map(|case| self.case(case)).collect(),
            },
            ("function_definition" | "class_definition" | "decorated_definition", _) => self.definition(node),
            ("break_statement", _) => StatementKind::Break,
            ("continue_statement", _) => StatementKind::Continue,
            ("import_statement" | "import_from_statement", _) => {
                self.import(node);
                StatementKind::Nothing
            }
            (kind @ ("global_statement" | "nonlocal_statement"), _) => {
                let declared = if kind == "global_statement" { Declared::Global } else { Declared::Nonlocal };
                for &name in &parts {
                    self.declared.insert((self.scope, self.text_of(span(name))), declared);
                }
                StatementKind::Nothing
            }
            _ => StatementKind::Nothing,
        }
    }

    fn assignment(&mut self, node: Node) -> StatementKind {
        let (mut written, mut rest) = (Vec::new(), Some(node));
        while let Some(inner) = rest.filter(|inner| inner.kind() == "assignment") {
            written.extend(inner.child_by_field_name("left"));
            rest = inner.child_by_field_name("right");
        }
        // An annotation alone assigns nothing.
        let Some(value) = rest.map(|value| self.expression(value)) else { return StatementKind::Nothing };
        let targets = written.into_iter().map(|target| self.target(target, span(node).end, Origin::Value(value)));
        StatementKind::Assign { targets: targets.collect(), value }
    }

    fn conditional(&mut self, node: Node) -> StatementKind {
        let arm = |this: &mut Self, clause: Node| Arm {
            header: header(clause),
            condition: this.field(clause, "condition"),
            body: this.block(block_of(clause)),
        };
        let mut arms = vec![arm(self, node)];
        for clause in children(node).into_iter().filter(|child| child.kind() == "elif_clause") {
            arms.push(self.optional(node, |this| arm(this, clause)));
        }
        StatementKind::If { arms, otherwise: self.else_block(node) }
    }

    fn attempt(&mut self, node: Node) -> Try {
        let mut attempt = Try::default();
        for clause in children(node) {
            match clause.kind() {
                "block" => attempt.body = self.block(Some(clause)),
                "else_clause" => attempt.otherwise = self.block(block_of(clause)),
                "finally_clause" => attempt.finally = self.block(block_of(clause)),
                _ => attempt.handlers.push(self.optional(clause, |this| this.handler(clause))),
            }
            if matches!(clause.kind(), "except_clause" | "finally_clause") {
                self.module.recovery_blocks.push(span(clause));
            }
        }
        attempt
    }

    fn handler(&mut self, clause: Node) -> Handler {
        let mut caught = Vec::new();
        for value in fields(clause, "value") {
            let classes = self.with_item(value).manager;
            match &self.module[classes].kind {
                ExpressionKind::Sequence(several) => caught.extend(several),
                _ => caught.push(classes),
            }
        }
        if let Some(alias) = clause.child_by_field_name("alias") {
            self.target(alias, span(alias).end, Origin::Unknown);
        }
        Handler { caught, body: self.block(block_of(clause)) }
    }

    /// `value` or `value as target`.
    fn with_item(&mut self, mut node: Node) -> WithItem {
        while let ("parenthesized_expression", &[inner]) = (node.kind(), children(node).as_slice()) {
            node = inner;
        }
        match (node.kind(), children(node).as_slice()) {
            ("as_pattern", &[value, target]) => WithItem {
                manager: self.expression(value),
                target: Some(self.target(target, span(node).end, Origin::Unknown)),
            },
            _ => WithItem { manager: self.expression(node), target: None },
        }
    }

    fn case(&mut self, clause: Node) -> Case {
        let patterns: Vec<Node> = children(clause).into_iter().filter(|child| child.kind() == "case_pattern").collect();
        let pattern = match *patterns {
            [only] if self.text_of(span(only)) == "_" => Pattern::Anything,
            [only] => self.pattern_values(only).map_or(Pattern::Other, Pattern::Values),
            _ => Pattern::Other,
        };
        self.optional(clause, |this| Case {
            header: header(clause),
            pattern,
            captures: this.captures(patterns),
            guard: clause.child_by_field_name("guard").map(|guard| this.one_or_sequence(&children(guard), guard)),
            body: this.block(block_of(clause)),
        })
    }

    fn pattern_values(&mut self, pattern: Node) -> Option<Vec<ExpressionId>> {
        // A minus sign and `_` are no nodes of their own.
        let is_plain =
            |node: Node| node.children(&mut node.walk()).all(|child| child.is_named() || child.kind() == "|");
        let (mut values, mut pending) = (Vec::new(), vec![pattern]);
        while let Some(node) = pending.pop() {
            match (node.kind(), children(node).as_slice()) {
                ("case_pattern" | "union_pattern", alternatives) if is_plain(node) => pending.extend(alternatives),
                ("integer", _) => values.push(self.expression(node)),
                ("dotted_name", [first, names @ ..]) if (1..=8).contains(&names.len()) => {
                    let mut object = self.expression(*first);
                    for &name in names {
                        let whole = Span::new(node.start_byte(), name.end_byte());
                        object = self.add(ExpressionKind::Attribute { object, name: span(name) }, whole);
                    }
                    values.push(object);
                }
                _ => return None,
            }
        }
        Some(values)
    }

    fn captures(&mut self, mut pending: Vec<Node>) -> Vec<ExpressionId> {
        let mut captures = Vec::new();
        while let Some(node) = pending.pop() {
            match (node.kind(), children(node).as_slice()) {
                ("identifier", _) => captures.push(self.target(node, span(node).end, Origin::Unknown)),
                ("dotted_name", [_, _, ..]) | ("string" | "concatenated_string", _) => {}
                // The first name is that of a class or of an attribute.
                ("class_pattern" | "keyword_pattern", [_, inner @ ..]) | (_, inner) => pending.extend(inner),
            }
        }
        captures
    }
}
