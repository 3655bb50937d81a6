//! Picks names out of the declarations that have no code: `cdef extern` blocks, types and pointers to functions.

use super::declarator::{Declarator, declarator};
use super::tokens::{Kind, Line, Token, find};
use super::{CKind, CName};
use crate::api::{self, Word};
use crate::source::Span;

fn c_name(name: Token, kind: CKind) -> CName {
    CName { name: name.text.into(), span: Span::new(name.start, name.end()), kind }
}

fn callable(name: &str) -> Option<&'static Word> {
    api::get().word(name).filter(|word| matches!(word, Word::Function(_) | Word::Decoder(_)))
}

/// The status codes and types that a block mentions. It cannot do so unless it declares them or has them in sight.
pub fn codes_and_types(lines: &[Line]) -> Vec<CName> {
    let names = lines.iter().flat_map(|line| &line.tokens).filter(|token| token.kind == Kind::Name);
    let is_code_or_type = |word: &&Word| matches!(word, Word::Code(..) | Word::StatusType(_));
    names
        .filter_map(|&name| Some(c_name(name, CKind::Cuda(api::get().word(name.text).filter(is_code_or_type)?))))
        .collect()
}

/// The names that `ctypedef` gives to status types, as in `ctypedef int Status "cublasStatus_t"`.
pub fn status_types(lines: &[Line]) -> Vec<CName> {
    let status_type = |line: &Line| {
        let declared = declarator(&line.tokens).filter(|it| it.parameters.is_none() && !it.points_to_function)?;
        let spellings = [declared.c_name.unwrap_or(declared.name.text), declared.plain_type.rsplit('.').next()?];
        let word =
            spellings.into_iter().filter_map(|it| api::get().word(it)).find(|it| matches!(it, Word::StatusType(_)))?;
        Some(c_name(declared.name, CKind::Cuda(word)))
    };
    lines.iter().filter(|line| line.tokens[0].text == "ctypedef").filter_map(status_type).collect()
}

/// The functions of a `cdef extern` statement with its block.
pub fn functions(lines: &[Line]) -> Vec<CName> {
    let header = &lines[0].tokens;
    let namespace = find(header, "namespace").and_then(|word| header.get(word + 1));
    let is_global = namespace.is_none_or(|name| name.content().is_empty());
    let mut found = Vec::from_iter(prototype(&header[find(header, ":").map_or(0, |colon| colon + 1)..], is_global));
    // The members of a struct or class are no functions of the module.
    let mut type_indent = None;
    for line in &lines[1..] {
        type_indent = type_indent.filter(|&indent| line.indent > indent);
        match line.tokens[0].text {
            _ if type_indent.is_some() => {}
            "IF" | "ELIF" | "ELSE" => {}
            _ if find(&line.tokens, ":").is_some() => type_indent = Some(line.indent),
            "ctypedef" => {}
            _ => found.extend(prototype(&line.tokens, is_global)),
        }
    }
    found
}

fn prototype(tokens: &[Token], is_global: bool) -> Option<CName> {
    let declared = declarator(tokens).filter(|it| it.parameters.is_some() || it.points_to_function)?;
    let word = callable(declared.c_name.unwrap_or(declared.name.text)).filter(|_| is_global);
    Some(c_name(declared.name, word.map_or(CKind::Function(declared.plain_type.into()), CKind::Cuda)))
}

/// A C variable that holds one of CUDA's functions, by its own name or by its type's, as in `cdef PFN_cuInit start`.
pub fn pointer(declared: &Declarator) -> Option<CName> {
    let is_c = declared.points_to_function || !matches!(declared.plain_type.as_str(), "" | "object");
    let word = callable(declared.name.text).or_else(|| declared.plain_type.split(['_', '.']).find_map(callable));
    word.filter(|_| is_c).map(|word| c_name(declared.name, CKind::Cuda(word)))
}
