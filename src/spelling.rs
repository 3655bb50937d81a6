//! Suggestions for mistyped names.

/// The candidate that `typed` most likely stands for, unless none comes close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 80;
    const CLOSE_ENOUGH: f64 = 0.5;
    let comparable = |name: &str| name.chars().take(LONGEST_NAME).collect::<String>().to_lowercase().replace('_', "-");
    let typed = comparable(typed);
    let scored = candidates.into_iter().map(|candidate| {
        let name = comparable(candidate);
        let similarity = strsim::normalized_damerau_levenshtein(&typed, &name);
        let is_part = typed.len() >= 3 && (name.contains(&typed) || typed.contains(&name));
        (if is_part { similarity.max(CLOSE_ENOUGH) } else { similarity }, candidate)
    });
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    (best.0 >= CLOSE_ENOUGH).then_some(best.1)
}

/// Like [`nearest`] for so many candidates that only a slip of the fingers makes a likely match.
pub fn mistyped<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const CHARACTERS_PER_SLIP: usize = 8;
    let slips = |candidate: &&str| strsim::damerau_levenshtein(&typed.to_lowercase(), &candidate.to_lowercase());
    candidates.into_iter().min_by_key(slips).filter(|best| slips(best) <= 1 + typed.len() / CHARACTERS_PER_SLIP)
}

/// "; did you mean `x`?", or nothing.
pub fn hint<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, candidates).map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_only_a_close_name() {
        let names = ["select", "include-dirs", "allow-void-cast"];
        assert_eq!(nearest("selcet", names), Some("select"));
        assert_eq!(nearest("INCLUDE_DIRS", names), Some("include-dirs"));
        assert_eq!(nearest("void", names), Some("allow-void-cast"));
        assert_eq!(nearest("banana", names), None);
    }
}
