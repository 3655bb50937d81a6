//! The attributes by which GitHub's Linguist is told whose code a file is.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use crate::settings::Origin;
use crate::source::Source;

const ATTRIBUTES: [(&str, Origin); 3] = [
    ("linguist-generated", Origin::Generated),
    ("linguist-vendored", Origin::Vendored),
    ("linguist-documentation", Origin::Example),
];

/// One directory's `.gitattributes`: each pattern, the origin that it is about, and whether it sets or unsets that.
#[derive(Default)]
pub struct Attributes(Vec<(GlobMatcher, Origin, bool)>);

impl Attributes {
    pub fn read(directory: &Path) -> Self {
        let Ok(source) = Source::read(&directory.join(".gitattributes")) else { return Self::default() };
        let mut found = Vec::new();
        for line in source.text.lines().map(str::trim).filter(|it| it.contains("linguist-") && !it.starts_with('#')) {
            let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
            let Some((pattern, words)) = quoted.or_else(|| line.split_once(char::is_whitespace)) else { continue };
            let any_depth = if pattern.contains('/') { "" } else { "**/" };
            let glob = format!("{any_depth}{}", pattern.trim_start_matches('/'));
            // Git passes over a line that is no pattern, too.
            let Ok(glob) = GlobBuilder::new(&glob).literal_separator(true).build() else { continue };
            for word in words.split_whitespace() {
                let (name, value) =
                    word.trim_start_matches('-').split_once('=').unwrap_or((word.trim_start_matches('-'), ""));
                let origin = ATTRIBUTES.iter().find(|(known, _)| *known == name);
                let is_set = !word.starts_with('-') && value != "false";
                found.extend(origin.map(|&(_, origin)| (glob.compile_matcher(), origin, is_set)));
            }
        }
        Self(found)
    }

    /// For a path from this directory. The last line that speaks of it decides.
    pub fn say(&self, origin: Origin, relative: &Path) -> Option<bool> {
        let line = self.0.iter().rfind(|(glob, about, _)| *about == origin && glob.is_match(relative));
        line.map(|&(.., is_set)| is_set)
    }
}
