//! What one function does with a field or a global.

use super::fault::{Acquired, Released};
use super::field::Field;
use crate::vfs::Location;

#[derive(Clone, Debug)]
pub enum FieldUse {
    /// It gets a new resource, or its memory is registered.
    Filled(Box<Acquired>),
    /// It gets a value of unknown origin.
    Written,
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
