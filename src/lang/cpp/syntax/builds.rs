//! Which `#if` conditions hold in a plain release build, where `NDEBUG` is defined and no other flag is.

use crate::api::{Hint, Hints};
use crate::ir::BuildFlags;

/// The flags that code under these conditions needs. `is_defined` tells the names that the project itself defines.
pub fn needed_flags<'a>(
    requirements: impl Iterator<Item = (&'a str, bool)>,
    is_defined: &dyn Fn(&str) -> bool,
) -> BuildFlags {
    let unmet = requirements.filter(|&(condition, holds)| truth(condition, is_defined) == Some(!holds));
    unmet.fold(BuildFlags::NONE, |flags, (condition, _)| flags.and(BuildFlags::of(condition)))
}

/// `None` where it depends on the compiler, the platform or the project. A condition has lost its parentheses.
fn truth(condition: &str, is_defined: &dyn Fn(&str) -> bool) -> Option<bool> {
    let (separator, decisive) = match (condition.contains("||"), condition.contains("&&")) {
        (true, true) => return None,
        (true, false) => ("||", true),
        (false, _) => ("&&", false),
    };
    let terms: Vec<_> = condition.split(separator).map(|term| truth_of_term(term, is_defined)).collect();
    if terms.contains(&Some(decisive)) { Some(decisive) } else { (!terms.contains(&None)).then_some(!decisive) }
}

fn truth_of_term(term: &str, is_defined: &dyn Fn(&str) -> bool) -> Option<bool> {
    if let Some(negated) = term.strip_prefix('!') {
        return truth_of_term(negated, is_defined).map(|truth| !truth);
    }
    let (name, comparison) = term.split_at(term.find(['=', '!', '<', '>']).unwrap_or(term.len()));
    let hints = Hints::of(name);
    let is_given_by_compiler = name.starts_with('_') && !hints.has(Hint::Debugging);
    match name {
        "NDEBUG" => comparison.is_empty().then_some(true),
        _ if !matches!(comparison, "" | "==1" | "!=0" | ">0" | ">=1" | ">1") => None,
        _ if is_given_by_compiler || hints.chooses_platform() || hints.has(Hint::Version) || is_defined(name) => None,
        _ => Some(false),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_build_sets_no_flag() {
        let truth = |condition| truth(condition, &|name| name == "OURS");
        for condition in ["DEBUG", "_DEBUG", "!NDEBUG", "CUDA_ERROR_CHECK", "DEBUG||VERBOSE>0", "_WIN32&&DEBUG"] {
            assert_eq!(truth(condition), Some(false), "{condition}");
        }
        for condition in ["NDEBUG", "!SKIP_CHECKS", "NDEBUG||_WIN32"] {
            assert_eq!(truth(condition), Some(true), "{condition}");
        }
        for condition in ["OURS", "__CUDACC__", "HAVE_CUDA==1", "LIB_VERSION>1", "DEBUG||_WIN32", "LEVEL<2"] {
            assert_eq!(truth(condition), None, "{condition}");
        }
    }
}
