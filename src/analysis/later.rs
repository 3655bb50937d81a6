//! What may become of a recorded error within one function.

use super::caller::Head;

/// What follows some code in its own function, on any path.
#[derive(Clone, Copy)]
pub struct Later {
    pub within: Head,
    pub(super) ahead: Ahead,
}

/// "At once" is before any launch. A read that follows a launch is there for that launch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Ahead {
    pub is_read: bool,
    pub is_read_at_once: bool,
    /// The error can get to the function's callers.
    pub is_left: bool,
    pub is_left_at_once: bool,
}

impl Ahead {
    pub const READ: Self = Self { is_read: true, is_read_at_once: true, is_left: false, is_left_at_once: false };
    pub const LEFT: Self = Self { is_read: false, is_read_at_once: false, is_left: true, is_left_at_once: true };

    pub fn or(self, other: Self) -> Self {
        Self {
            is_read: self.is_read | other.is_read,
            is_read_at_once: self.is_read_at_once | other.is_read_at_once,
            is_left: self.is_left | other.is_left,
            is_left_at_once: self.is_left_at_once | other.is_left_at_once,
        }
    }

    pub fn after_launch(self) -> Self {
        Self { is_read_at_once: false, is_left_at_once: false, ..self }
    }
}

impl Later {
    /// For a failure with which the function returns.
    pub fn on_return(within: Head) -> Self {
        Self { within, ahead: Ahead::LEFT }
    }

    pub fn is_read_here(self, only_at_once: bool) -> bool {
        if only_at_once { self.ahead.is_read_at_once } else { self.ahead.is_read }
    }

    pub(super) fn is_left(self, only_at_once: bool) -> bool {
        if only_at_once { self.ahead.is_left_at_once } else { self.ahead.is_left }
    }
}
