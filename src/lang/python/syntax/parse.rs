//! Runs tree-sitter-python, within limits.

use std::cell::Cell;
use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use super::Module;
use super::builder::span;
use crate::limits;

const CHUNK_BYTES: usize = 256;

/// Why a whole file is not analysed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("is larger than the limit of {} MiB for a Python or Cython file that uses CUDA", limits::PYTHON_BYTES >> 20)]
    TooLarge,
    #[error("is indented to more than the limit of {} different depths", limits::NESTING)]
    Indentation,
    #[error("has more syntax errors, or longer runs of comments, than the Python parser can get through")]
    Work,
    #[error("has an unresolved merge conflict")]
    MergeConflict { line: usize },
}

pub fn tree(text: &str) -> Result<Tree, Unreadable> {
    // The grammar's scanner keeps its indents in a buffer of a fixed size, and ends the process if that overflows.
    if indentations(text).len() > limits::NESTING {
        return Err(Unreadable::Indentation);
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).expect("the grammar fits the pinned parser");

    let bytes_read = Cell::new(0);
    let mut read = |offset: usize, _| {
        let rest =
            text.as_bytes().get(offset..).filter(|_| bytes_read.get() <= limits::PYTHON_BYTES_READ).unwrap_or_default();
        bytes_read.update(|count| count + CHUNK_BYTES);
        &rest[..rest.len().min(CHUNK_BYTES)]
    };
    let mut recovery_reports = 0;
    let mut progress = |state: &ParseState| {
        recovery_reports += usize::from(state.has_error());
        if recovery_reports > limits::PYTHON_RECOVERY_REPORTS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    tree.filter(|_| bytes_read.get() <= limits::PYTHON_BYTES_READ).ok_or(Unreadable::Work)
}

/// The widths that lines are indented by, as the scanner counts them.
fn indentations(text: &str) -> FxHashSet<usize> {
    let (mut widths, mut width, mut rest) = (FxHashSet::default(), Some(0), text.as_bytes());
    loop {
        (width, rest) = match (width, rest) {
            (_, []) => return widths,
            (Some(_), [b'\\', b'\n', rest @ ..] | [b'\\', b'\r', b'\n', rest @ ..]) => (width, rest),
            (_, [b'\n', rest @ ..]) | (Some(_), [b'\r' | b'\x0c', rest @ ..]) => (Some(0), rest),
            (Some(so_far), [b' ', rest @ ..]) => (Some(so_far + 1), rest),
            (Some(so_far), [b'\t', rest @ ..]) => (Some(so_far + 8), rest),
            (_, [_, rest @ ..]) => {
                widths.extend(width);
                (None, rest)
            }
        };
    }
}

/// Lists the comments, strings and errors. It does not recurse, so the tree may have any depth.
pub fn list_trivia(tree: &Tree, module: &mut Module) {
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        match node.kind() {
            _ if node.is_error() || node.is_missing() => module.errors.push(span(node)),
            // A token that the grammar hides is missing.
            _ if node.has_error() && !node.children(&mut node.walk()).any(|child| child.has_error()) => {
                module.errors.push(span(node))
            }
            "comment" => module.comments.push(span(node)),
            "string_content" => module.strings.push(span(node)),
            _ => {}
        }
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

pub fn refuse_merge_conflict(module: &Module) -> Result<(), Unreadable> {
    let marker = || module.source.text.lines().position(|line| line.starts_with("<<<<<<< "));
    match module.errors.first().and_then(|_| marker()) {
        Some(index) => Err(Unreadable::MergeConflict { line: index + 1 }),
        None => Ok(()),
    }
}
