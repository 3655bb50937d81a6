//! Decides where a file's generated header lives, and where its `#include` goes.

use std::path::{Path, PathBuf};

use super::header::FILE_NAME;
use super::{Fixer, Refusal, insert};
use crate::report::Edit;
use crate::source::Source;
use crate::syntax::{ArmId, Parsed, WHOLE_FILE};

impl Fixer<'_> {
    pub(super) fn header_path(&self) -> PathBuf {
        let (settings, path) = (&self.scope.library.settings, &self.source.path);
        if let Some(header) = &settings.fix.header {
            return crate::paths::absolute(&settings.root, header);
        }
        let is_installable = |inside: &Path| {
            inside.parent().is_some_and(|folder| folder.iter().any(|name| name.eq_ignore_ascii_case("include")))
        };
        match path.strip_prefix(&settings.root) {
            Ok(inside) if !is_installable(inside) && !self.is_linked() => settings.root.join(FILE_NAME),
            _ => path.with_file_name(FILE_NAME),
        }
    }

    /// Through a link, `..` may lead somewhere else.
    fn is_linked(&self) -> bool {
        let root = &self.scope.library.settings.root;
        self.source.path.ancestors().take_while(|part| part != root).any(Path::is_symlink)
    }

    /// `None` if the file includes the header already, or is that header.
    pub(super) fn include_edit(&self, header: &Path) -> Result<Option<Edit>, Refusal> {
        let relative = self.source.path.parent().and_then(|folder| pathdiff::diff_paths(header, folder));
        let parts: Option<Vec<&str>> =
            relative.as_deref().and_then(|relative| relative.iter().map(|part| part.to_str()).collect());
        let spelled = parts
            .map(|parts| parts.join("/"))
            .filter(|spelled| !spelled.contains(|c: char| c == '"' || c == '\\' || c.is_control()));
        let spelled = spelled.ok_or("the header's path cannot be written in an `#include`")?;
        let (text, (at, arm)) = (&self.source.text, after_preamble(self.source, self.parsed));
        let is_there = self.parsed.conditionals.directives.iter().any(|(line, within)| {
            line.span.start < at
                && (*within == arm || *within == WHOLE_FILE)
                && line.included(text).is_some_and(|(path, _)| path == spelled)
        });
        Ok((!is_there && header != self.source.path)
            .then(|| lines_at(self.source, at, &format!("#include \"{spelled}\"\n"))))
    }
}

/// Inserts whole lines, with the file's line ends.
pub fn lines_at(source: &Source, at: u32, lines: &str) -> Edit {
    let opening = if at == 0 || source.text[..at as usize].ends_with('\n') { "" } else { "\n" };
    insert(at, format!("{opening}{lines}").replace('\n', source.newline()))
}

/// The line after the file's leading includes, so that feature macros and a precompiled header still come first.
/// It lies in the innermost `#if` arm that holds all the code.
pub fn after_preamble(source: &Source, parsed: &Parsed) -> (u32, ArmId) {
    let (text, conditionals) = (&source.text, &parsed.conditionals);
    let mut code = conditionals.code_starts.iter().copied().peekable();
    let first_code = code.peek().copied().unwrap_or(text.len() as u32);
    let defines = conditionals
        .directives
        .iter()
        .filter(|(line, _)| line.word(text) == "define" && text[line.span.range()].contains('('));
    let mut users = code.chain(defines.map(|(line, _)| line.span.start));
    let innermost = users.next().map_or(WHOLE_FILE, |first| conditionals.arm_at(first));
    let arm = users.fold(innermost, |arm, user| {
        conditionals
            .enclosing(arm)
            .find(|&arm| conditionals.arms[arm].span.range().contains(&(user as usize)))
            .unwrap_or(WHOLE_FILE)
    });

    // A line inside a nested `#if` counts as ending where that whole `#if` does.
    let end_in_arm = |end: u32, within: ArmId| match conditionals
        .enclosing(within)
        .find(|&inner| conditionals.arms[inner].parent == arm)
    {
        Some(nested) => Some(conditionals.group_end(nested)),
        None => (within == arm).then_some(end),
    };
    let leading = |wanted: &[&str]| {
        let lines = conditionals
            .directives
            .iter()
            .take_while(|(line, _)| line.span.start < first_code)
            .filter(|(line, _)| wanted.contains(&line.word(text)));
        lines.filter_map(|(line, within)| end_in_arm(line.span.end, *within)).filter(|&end| end <= first_code).max()
    };
    let opening_line = || (arm != WHOLE_FILE).then_some(conditionals.arms[arm].opening_end);
    let end = leading(&["include", "import"])
        .or_else(|| leading(&["define", "pragma"]))
        .or_else(opening_line)
        .or_else(|| leading_comment_end(source, parsed));
    (
        end.map_or(0, |end| text[end as usize..].find('\n').map_or(text.len() as u32, |found| end + found as u32 + 1)),
        arm,
    )
}

fn leading_comment_end(source: &Source, parsed: &Parsed) -> Option<u32> {
    let (mut end, mut last_whole_line) = (0, None);
    for comment in &parsed.comments {
        let gap = &source.text[end as usize..comment.start as usize];
        if !gap.trim().is_empty() || (end > 0 && gap.matches('\n').count() > 1) {
            break;
        }
        end = comment.end;
        if source.text[end as usize..].split('\n').next().is_some_and(|rest| rest.trim().is_empty()) {
            last_whole_line = Some(end);
        }
    }
    last_whole_line
}
