//! Decides where a file's generated header lives, and where its `#include` goes.

use std::path::{Path, PathBuf};

use super::header::FILE_NAME;
use super::{Fixer, Refusal, insert};
use crate::lang::cpp::edit::after_preamble;
use crate::lang::cpp::syntax::WHOLE_FILE;
use crate::report::Edit;
use crate::source::Source;

impl Fixer<'_> {
    pub(super) fn header_path(&self) -> PathBuf {
        let (settings, path) = (&self.scope.index.settings, &self.source.path);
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
        let root = &self.scope.index.settings.root;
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
