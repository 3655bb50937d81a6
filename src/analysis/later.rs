//! What may become of a recorded error within one function.

use super::caller::Head;
use crate::vfs::FileId;

/// What follows some code in its own function.
#[derive(Clone, Copy)]
pub struct Later {
    pub within: Head,
    pub may_be_read: bool,
    /// A check gets the error on every path.
    pub is_always_read: bool,
    /// The error can get to the function's callers.
    pub(super) is_left: bool,
    pub(super) passes_launch: bool,
    /// A call through a variable follows, or a handler of an exception.
    pub(super) may_run_anything: bool,
}

/// Whether any code near a file reads the last error. If none does, code that runs unseen cannot either.
pub type HasReader<'a> = &'a dyn Fn(FileId) -> bool;

impl Later {
    pub(super) fn is_read_here(self, has_reader: HasReader) -> bool {
        self.may_be_read || (self.may_run_anything && has_reader(self.within.id.file))
    }

    /// With every build flag set, and before any launch.
    pub fn is_read_at_once(self) -> bool {
        self.is_always_read && !self.passes_launch
    }

    /// For a failure with which the function returns.
    pub fn on_return(within: Head) -> Self {
        Self {
            within,
            may_be_read: false,
            is_always_read: false,
            is_left: true,
            passes_launch: false,
            may_run_anything: false,
        }
    }
}
