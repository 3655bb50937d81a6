//! Finds the calls whose names a template builds, such as `cublas{{ precision }}gemm`. No rule can tell what they are.

use crate::api;
use crate::lang::cpp::syntax::{Kind, lex};
use crate::report::SkippedSite;
use crate::source::{Source, Span, TAG_MARK};

pub fn built_calls(source: &Source) -> Vec<SkippedSite> {
    if !source.is_template() {
        return Vec::new();
    }
    let code = source.code();
    let is_built = |name: Span| {
        code[name.range()]
            .split_once(TAG_MARK)
            .is_some_and(|(start, _)| api::get().starts_like_a_name(start.as_bytes()))
    };
    let tokens = lex(code, Span::new(0, code.len())).tokens;
    let calls = tokens.windows(2).filter(|pair| (pair[0].kind, pair[1].kind) == (Kind::Name, Kind::OpenParen));
    let built = calls.map(|pair| pair[0].span).filter(|&name| is_built(name));
    built.map(|span| SkippedSite { span, reason: "a template's tag is part of its name" }).collect()
}
