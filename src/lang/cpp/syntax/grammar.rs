//! Parses skeletons with tree-sitter-cpp. Real code has few distinct ones, so each is parsed once.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{LazyLock, Mutex};

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Parser};

use super::repair::Skeleton;
use crate::limits;

const PREFIX: &[u8] = b"return ";
const MOST_CACHED: usize = 1 << 14;

/// An expression tree over the pieces of a skeleton.
#[derive(Clone, Debug)]
pub struct Shape {
    pub kind: ShapeKind,
    pub first_piece: usize,
    pub last_piece: usize,
    pub children: Vec<Shape>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeKind {
    Atom,
    Prefix,
    /// A call, launch, subscript, member or `++` after the one child.
    Postfix,
    Assignment,
    Conditional,
    Equality,
    /// These four hold any number of operands.
    And,
    Or,
    Comma,
    Arithmetic,
}

struct Grammar {
    parser: Parser,
    /// This thread's copies, which it reads without a lock.
    parsed: Parses<Rc<Shape>>,
}

type Parses<S> = FxHashMap<Box<[u8]>, Option<S>>;

static SHARED: LazyLock<Mutex<Parses<Shape>>> = LazyLock::new(Mutex::default);

thread_local! {
    static GRAMMAR: RefCell<Grammar> = RefCell::new(Grammar::new());
}

/// `None` when the grammar rejects it.
pub fn parse(skeleton: &Skeleton) -> Option<Rc<Shape>> {
    GRAMMAR.with_borrow_mut(|grammar| {
        let text = skeleton.text.as_slice();
        if let Some(known) = grammar.parsed.get(text) {
            return known.clone();
        }
        let shared = || SHARED.lock().expect("no code panics under this lock");
        let known = shared().get(text).cloned();
        let shape = known.unwrap_or_else(|| {
            let shape = grammar.parse(text);
            remember(&mut shared(), text, shape)
        });
        remember(&mut grammar.parsed, text, shape.map(Rc::new))
    })
}

fn remember<S: Clone>(parses: &mut Parses<S>, text: &[u8], shape: Option<S>) -> Option<S> {
    if parses.len() == MOST_CACHED {
        parses.clear();
    }
    parses.insert(text.into(), shape.clone());
    shape
}

impl Grammar {
    fn new() -> Self {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("the pinned grammar fits the pinned runtime");
        Self { parser, parsed: FxHashMap::default() }
    }

    fn parse(&mut self, text: &[u8]) -> Option<Shape> {
        let tree = self.parser.parse([PREFIX, text, b";"].concat(), None)?;
        let root = Some(tree.root_node()).filter(|root| !root.has_error())?;
        let expression = root.named_child(0)?.named_child(0)?;
        shape(expression, 0)
    }
}

fn kind_of(node: Node) -> Option<ShapeKind> {
    Some(match node.kind() {
        "identifier" => ShapeKind::Atom,
        "pointer_expression" => ShapeKind::Prefix,
        "call_expression" | "subscript_expression" | "field_expression" | "update_expression" => ShapeKind::Postfix,
        "assignment_expression" => ShapeKind::Assignment,
        "conditional_expression" => ShapeKind::Conditional,
        "comma_expression" => ShapeKind::Comma,
        "binary_expression" => match node.child(1)?.kind() {
            "==" => ShapeKind::Equality,
            "&&" => ShapeKind::And,
            "||" => ShapeKind::Or,
            _ => ShapeKind::Arithmetic,
        },
        _ => return None,
    })
}

fn shape(node: Node, depth: usize) -> Option<Shape> {
    let kind = kind_of(node).filter(|_| depth < limits::NESTING / 2)?;
    let is_chain = matches!(kind, ShapeKind::And | ShapeKind::Or | ShapeKind::Comma | ShapeKind::Arithmetic);
    let mut children = Vec::new();
    let mut pending = operands(node, kind);
    while let Some(operand) = pending.pop() {
        match kind_of(operand) {
            Some(same) if is_chain && same == kind => pending.extend(operands(operand, kind)),
            _ => children.push(shape(operand, depth + 1)?),
        }
    }
    let piece = |offset: usize| (offset - PREFIX.len()) / Skeleton::WIDTH;
    Some(Shape { kind, first_piece: piece(node.start_byte()), last_piece: piece(node.end_byte() - 1), children })
}

/// Last first, as a stack wants them.
fn operands(node: Node, kind: ShapeKind) -> Vec<Node> {
    let count = if kind == ShapeKind::Postfix { 1 } else { 3 };
    let mut operands: Vec<Node> = node.named_children(&mut node.walk()).take(count).collect();
    operands.reverse();
    operands
}
