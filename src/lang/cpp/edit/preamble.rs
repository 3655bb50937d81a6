//! Where an `#include` can go without changing what any build sees before it.

use super::super::syntax::{ArmId, Directive, Parsed, WHOLE_FILE, include_guard};
use crate::source::{Source, Span};
use crate::vfs;

/// A condition with one of these may keep host code from a compiler that has no system headers.
const COMPILER_WORDS: [&str; 4] = ["RTC", "JIT", "__CUDA", "__OPENCL"];

pub struct Preamble<'a> {
    source: &'a Source,
    parsed: &'a Parsed,
    is_header: bool,
    /// The namespaces, classes and functions outside all others.
    braces: Vec<Span>,
    /// The innermost `#if` arm that holds all the code.
    arm: ArmId,
}

impl<'a> Preamble<'a> {
    pub fn of(source: &'a Source, parsed: &'a Parsed) -> Self {
        let (text, conditionals) = (&source.text, &parsed.conditionals);
        let lines = conditionals.directives.iter().map(|(line, _)| line);
        let defines = lines.filter(|line| line.word(text) == "define" && text[line.span.range()].contains('('));
        let mut users = conditionals.code_starts.iter().copied().chain(defines.map(|line| line.span.start));
        let innermost = users.next().map_or(WHOLE_FILE, |first| conditionals.arm_at(first));
        let arm = users.fold(innermost, |arm, user| {
            let holds = |&arm: &ArmId| conditionals.arms[arm].span.range().contains(&(user as usize));
            conditionals.enclosing(arm).find(holds).unwrap_or(WHOLE_FILE)
        });
        Self { source, parsed, is_header: vfs::is_header(&source.path), braces: parsed.outer_braces(text), arm }
    }

    fn is_nested(&self, offset: u32) -> bool {
        self.braces[..self.braces.partition_point(|it| it.start < offset)].last().is_some_and(|it| offset < it.end)
    }

    /// Where the line goes for code at `user`, and whether it must be hidden from NVRTC there.
    /// `None` in a module that includes nothing before its declaration.
    pub fn include_place(&self, user: u32, is_system: bool) -> Option<(u32, bool)> {
        let (text, conditionals) = (&self.source.text, &self.parsed.conditionals);
        let chooses_compiler = |&arm: &ArmId| {
            let mut conditions = conditionals.own_requirements(arm);
            conditions.any(|(condition, _)| COMPILER_WORDS.iter().any(|word| condition.contains(word)))
                && !self.is_nested(conditionals.arms[arm].span.start)
        };
        let host_arm = conditionals.enclosing(conditionals.arm_at(user)).find(chooses_compiler);
        // A source file is given to a compiler without system headers only where it says so.
        let may_lack_headers = self.is_header || text.contains("__CUDACC_RTC__");
        let arm = host_arm.filter(|_| may_lack_headers).map_or(self.arm, |arm| arm.max(self.arm));
        let end = self.end_of_includes(arm, user, is_system);
        let at = end.map_or(0, |end| self.source.next_line(end));
        let is_after_module = self.parsed.module_declaration(text).is_some_and(|module| at == 0 || module < at);
        let is_read_by_nvrtc = host_arm.is_none() && text.contains("__CUDACC_RTC__");
        (!is_after_module).then_some((at, is_read_by_nvrtc))
    }

    /// After the first run of includes that follows the feature macros, so that a precompiled header still comes first.
    fn end_of_includes(&self, arm: ArmId, user: u32, is_system: bool) -> Option<u32> {
        let (text, conditionals) = (&self.source.text, &self.parsed.conditionals);
        // A line inside a nested `#if` counts as ending where that whole `#if` does.
        let end_in_arm = |end: u32, within: ArmId| match conditionals
            .enclosing(within)
            .find(|&inner| conditionals.arms[inner].parent == arm)
        {
            Some(nested) => Some(conditionals.group_end(nested)),
            None => (within == arm).then_some(end),
        };
        let before = conditionals.directives.iter().take_while(|(line, _)| line.span.start < user);
        let lines: Vec<_> = before
            .filter_map(|(line, within)| Some((line, end_in_arm(line.span.end, *within)?)))
            .filter(|&(_, end)| end <= user && !self.is_nested(end))
            .collect();
        let last_include = lines.iter().rposition(|(line, _)| line.included(text).is_some()).unwrap_or(0);
        let is_feature = |name: &str| name.starts_with('_') || name.starts_with("WIN32") || name == "NOMINMAX";
        let feature = lines[..last_include]
            .iter()
            .rposition(|(line, _)| line.word(text) == "define" && is_feature(&text[line.name(text).range()]));
        let mut includes =
            lines[feature.unwrap_or(0)..].iter().filter(|(line, _)| line.included(text).is_some()).peekable();
        let start = includes.peek().map_or(conditionals.arms[arm].span.start, |(line, _)| line.span.start);
        let next_code = conditionals.code_starts.iter().copied().find(|&code| code > start).unwrap_or(u32::MAX);
        let run: Vec<_> = includes.filter(|&&(_, end)| end <= next_code).collect();
        let alike = run.iter().rfind(|(line, _)| is_system && line.included(text).is_some_and(|(_, quoted)| !quoted));
        let is_setting = |line: &Directive| {
            line.word(text) == "pragma" || (line.word(text) == "define" && !text[line.span.range()].contains('('))
        };
        let first_code =
            conditionals.code_starts.iter().copied().find(|&code| code >= conditionals.arms[arm].span.start);
        let settings =
            lines.iter().take_while(|(line, end)| is_setting(line) && *end <= first_code.unwrap_or(u32::MAX));
        (alike.or(run.last()).map(|&&(_, end)| end))
            .or_else(|| settings.last().map(|&(_, end)| end))
            .or_else(|| (arm != WHOLE_FILE).then_some(conditionals.arms[arm].opening_end))
            .or_else(|| leading_comments(self.source, self.parsed, false).last().map(|comment| comment.end))
    }

    /// The end of the file, inside its include guard.
    pub fn end(&self) -> u32 {
        let (source, conditionals) = (self.source, &self.parsed.conditionals);
        let closing = |guard: ArmId| source.text[..conditionals.arms[guard].span.end as usize].rfind("endif");
        let closing = include_guard(&source.text, conditionals).and_then(closing);
        closing.map_or(source.text.len() as u32, |at| source.line_span(source.line_of(at as u32)).start)
    }

    /// The line after `offset`, or after the outermost `#if` around it other than the include guard.
    pub fn unconditional_after(&self, offset: u32) -> u32 {
        let conditionals = &self.parsed.conditionals;
        let guard = include_guard(&self.source.text, conditionals);
        let outermost = conditionals.enclosing(conditionals.arm_at(offset)).filter(|&arm| Some(arm) != guard).last();
        self.source.next_line(outermost.map_or(offset, |arm| conditionals.group_end(arm)))
    }
}

/// The comments on lines of their own that the file starts with.
fn leading_comments(source: &Source, parsed: &Parsed, spans_blank_lines: bool) -> Vec<Span> {
    let (mut end, mut found) = (0, Vec::new());
    for &comment in &parsed.comments {
        let gap = &source.text[end as usize..comment.start as usize];
        if !gap.trim().is_empty() || (end > 0 && !spans_blank_lines && gap.matches('\n').count() > 1) {
            break;
        }
        end = comment.end;
        if source.text[end as usize..].split('\n').next().is_some_and(|rest| rest.trim().is_empty()) {
            found.push(comment);
        }
    }
    found
}

/// The file's licence comment, without the lines that describe the file itself.
pub fn licence_comment(source: &Source, parsed: &Parsed) -> String {
    let is_legal = |comment: &Span| {
        let text = source.slice(*comment).to_lowercase();
        ["copyright", "licen", "rights reserved"].iter().any(|word| text.contains(word))
    };
    let comments = leading_comments(source, parsed, true);
    let is_adjacent =
        |pair: &[Span]| source.text[pair[0].end as usize..pair[1].start as usize].matches('\n').count() < 2;
    let (Some(first), Some(last)) = (comments.iter().position(is_legal), comments.iter().rposition(is_legal)) else {
        return String::new();
    };
    let last = last + comments[last..].windows(2).take_while(|pair| is_adjacent(pair)).count();
    let first = first - comments[..=first].windows(2).rev().take_while(|pair| is_adjacent(pair)).count();
    let name = source.path.file_name().unwrap_or_default().to_string_lossy();
    let describes_file = |line: &str| {
        [&*name, "@file", "\\file", "@brief", "\\brief"].iter().any(|word| line.contains(word))
            && !line.contains("/*")
            && !line.contains("*/")
    };
    let lines = source.slice(Span { start: comments[first].start, end: comments[last].end }).lines();
    lines.filter(|line| !describes_file(line)).flat_map(|line| [line, "\n"]).chain(["\n"]).collect()
}
