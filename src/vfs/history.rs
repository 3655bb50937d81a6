//! Finds the commit that a change started from.

use anyhow::{Result, anyhow};

use super::git::Git;

/// What to compare a branch with.
pub struct Base {
    pub commit: String,
    /// Set if this is the other branch's tip, for want of a merge base. It says so, and how to get one.
    pub doubt: Option<String>,
}

impl Git {
    /// The commit at which `HEAD` left `reference`.
    pub fn base(&self, reference: &str) -> Result<Base> {
        let is_shallow = self.text(&["rev-parse", "--is-shallow-repository"])? == "true";
        let tip = self.commit(reference).ok_or_else(|| anyhow!(self.how_to_fetch(reference, is_shallow)))?;
        let shared = self.text(&["merge-base", &tip, "HEAD"]).ok();
        if let Some(commit) = shared.or_else(|| self.base_past_the_cut(&tip)) {
            return Ok(Base { commit, doubt: None });
        }
        let cure = if is_shallow { " in this shallow clone; `git fetch --unshallow` gets it" } else { "" };
        Ok(Base { commit: tip, doubt: Some(format!("`{reference}` and HEAD have no merge base{cure}")) })
    }

    /// The commits that the next one will follow: several in a merge, and the empty tree before the first.
    pub fn parents_to_be(&self) -> Result<Vec<String>> {
        match self.commit("HEAD") {
            Some(head) => Ok([head].into_iter().chain(self.commit("MERGE_HEAD")).collect()),
            None => Ok(vec![self.text(&["hash-object", "-t", "tree", "--stdin"])?]),
        }
    }

    /// A shallow clone hides the parents of its oldest commits, even those that it has since fetched. So it is with
    /// a pull request's merge commit and the branch that it targets.
    fn base_past_the_cut(&self, tip: &str) -> Option<String> {
        let (ours, theirs) = (self.with_hidden_parents("HEAD"), self.with_hidden_parents(tip));
        theirs.iter().find_map(|commit| {
            let commits = ["merge-base", commit].into_iter().chain(ours.iter().map(String::as_str));
            self.text(&commits.collect::<Vec<_>>()).ok()
        })
    }

    fn with_hidden_parents(&self, commit: &str) -> Vec<String> {
        let mut commits = vec![commit.to_owned()];
        for oldest in self.text(&["rev-list", "--max-parents=0", commit]).unwrap_or_default().lines() {
            let object = self.text(&["cat-file", "commit", oldest]).unwrap_or_default();
            let parents = object.lines().skip(1).map_while(|line| line.strip_prefix("parent "));
            commits.extend(parents.filter_map(|parent| self.commit(parent)));
        }
        commits
    }

    fn how_to_fetch(&self, reference: &str, is_shallow: bool) -> String {
        let remotes = self.text(&["remote"]).unwrap_or_default();
        let deepen = if is_shallow { " --unshallow" } else { "" };
        let fetch = match (reference.split_once('/'), remotes.lines().next()) {
            (_, None) => return format!("git knows no commit `{reference}`"),
            _ if reference.contains(['~', '^']) => format!("git fetch{deepen}"),
            (Some((remote, branch)), _) if remotes.lines().any(|known| known == remote) => {
                format!("git fetch{deepen} {remote} {branch}:refs/remotes/{reference}")
            }
            (_, Some(remote)) if reference.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                format!("git fetch{deepen} {remote} {reference}")
            }
            (_, Some(remote)) => format!("git fetch{deepen} {remote} {reference}:{reference}"),
        };
        format!("git knows no commit `{reference}`; if this clone lacks it, `{fetch}` gets it")
    }
}
