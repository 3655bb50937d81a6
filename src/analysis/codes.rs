//! The error codes that a failed status can still have on a path.

use crate::limits;

/// Zero is never among them: the value is a failure, or a valid handle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Codes {
    pub only: Option<i64>,
    /// Zero marks a free slot.
    excluded: [i32; limits::EXCLUDED_CODES],
}

impl Codes {
    fn allows(&self, code: i64) -> bool {
        code != 0 && self.only.is_none_or(|only| only == code) && !self.excluded.contains(&(code as i32))
    }

    /// Narrows by a test, and returns whether any code is left.
    pub fn narrow(&mut self, code: i64, is_equal: bool) -> bool {
        let is_possible = self.allows(code);
        if is_equal {
            *self = Self { only: Some(code), ..Self::default() };
            return is_possible;
        }
        if is_possible && self.only.is_none() {
            self.excluded.iter_mut().filter(|slot| **slot == 0).take(1).for_each(|slot| *slot = code as i32);
        }
        self.only != Some(code)
    }

    /// The codes of both. Two single codes give the first, since no form holds exactly two.
    pub fn or(self, other: Self) -> Self {
        let (wider, narrower) = if self.only.is_some() && other.only.is_none() { (other, self) } else { (self, other) };
        Self { excluded: wider.excluded.map(|code| if narrower.allows(code.into()) { 0 } else { code }), ..wider }
    }
}
