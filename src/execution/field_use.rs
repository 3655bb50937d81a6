//! What one function does with a field or a global.

use super::field::Field;
use super::site::{Acquired, Released};
use crate::vfs::Location;

#[derive(Clone, Debug)]
pub enum FieldUse {
    /// It gets a new resource, or its memory is registered.
    Filled(Box<Acquired>),
    /// It gets a value of unknown origin.
    Written,
    /// It gets a constant: `true` for any but zero.
    Set(bool),
    Released {
        released: Box<Released>,
        /// That only makes room for a new resource.
        is_renewal: bool,
    },
    /// Its value goes where it is not followed, so something else may free it.
    HandedOn,
    CopiedTo(Field),
    Returned,
    Used,
    /// It is an event, and is recorded here.
    Recorded(Location),
}
