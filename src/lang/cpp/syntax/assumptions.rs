//! The conditions that one pass over a file takes to hold, and which others those exclude.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::decided::{number, range};
use super::lexer::is_name_byte;

/// No build has two flags that differ only in these, such as `USE_CUDA` and `USE_HIP`.
const BACK_ENDS: [&str; 3] = ["CUDA", "HIP", "SYCL"];

#[derive(Default)]
pub struct Assumptions<'a> {
    truths: FxHashMap<&'a str, bool>,
    /// The lowest and the highest value of each name that is compared. `None` where only like conditions must agree.
    ranges: Option<FxHashMap<Cow<'a, str>, (i64, i64)>>,
}

impl<'a> Assumptions<'a> {
    pub fn new(compares: bool) -> Self {
        Self { ranges: compares.then(FxHashMap::default), ..Self::default() }
    }

    pub fn allows(&self, (condition, holds): (&'a str, bool)) -> bool {
        let is_in_range = |ranges: &FxHashMap<_, (i64, i64)>| {
            let overlaps = |(name, low, high)| ranges.get(&name).is_none_or(|known| low <= known.1 && known.0 <= high);
            ranges.is_empty() || demand(condition, holds).is_none_or(overlaps)
        };
        self.truths.get(condition).map_or_else(|| self.ranges.as_ref().is_none_or(is_in_range), |&known| known == holds)
    }

    pub fn add(&mut self, (condition, holds): (&'a str, bool)) {
        if self.truths.insert(condition, holds).is_none()
            && let Some(ranges) = &mut self.ranges
            && let Some((name, low, high)) = demand(condition, holds)
        {
            let known = ranges.entry(name).or_insert((low, high));
            *known = (known.0.max(low), known.1.min(high));
        }
    }
}

/// The range in which a condition needs one name to be. A flag for a back end needs that back end's number.
fn demand(condition: &str, holds: bool) -> Option<(Cow<'_, str>, i64, i64)> {
    let (name, rest) = condition.split_at(condition.bytes().take_while(|&byte| is_name_byte(byte)).count());
    if rest.is_empty() {
        let (position, back_end) = (0..).zip(BACK_ENDS).find(|(_, back_end)| holds && name.contains(back_end))?;
        return Some((name.replace(back_end, "*").into(), position, position));
    }
    let bound = rest.trim_start_matches(['=', '!', '<', '>']);
    let (low, high) = match range(&rest[..rest.len() - bound.len()], number(bound)?)? {
        (low, high, is_inside) if is_inside == holds => (low, high),
        (i64::MIN, high, _) => (high.checked_add(1)?, i64::MAX),
        (low, i64::MAX, _) => (i64::MIN, low.checked_sub(1)?),
        _ => return None,
    };
    Some((name.into(), low, high))
}
