//! Finds the class of an object from the look of its declaration.

use std::sync::Arc;

use memchr::memmem;
use rustc_hash::FxHashSet;

use super::scope::Scope;
use crate::source::Span;
use crate::syntax::{is_name_byte, name_key};

/// In bytes. A larger file is read once for all classes, rather than searched for each.
const LARGEST_SEARCHED: usize = 256 << 10;
const LONGEST_TEMPLATE: usize = 512;

/// The keys of a class and of an object that is declared with it.
pub type Objects = FxHashSet<(u64, u64)>;

impl Scope<'_> {
    /// Whether this file declares `object` with the type `class`, as a value, pointer, reference or smart pointer.
    pub(super) fn is_declared_as(&self, object: Span, class: &str) -> bool {
        let (text, object) = (self.file.text().as_bytes(), self.file.source.slice(object));
        if object.is_empty() || class.is_empty() {
            return false;
        }
        let class_key = name_key(class.as_bytes());
        let searched = (text.len() <= LARGEST_SEARCHED).then_some(class_key);
        let objects = self.library.objects.get_or((self.file.id, searched), || {
            Arc::new(match searched {
                Some(_) => memmem::find_iter(text, class).filter_map(|at| declared_at(text, at)).collect(),
                None => (0..text.len()).filter_map(|at| declared_at(text, at)).collect(),
            })
        });
        objects.contains(&(class_key, name_key(object.as_bytes())))
    }
}

fn declared_at(text: &[u8], at: usize) -> Option<(u64, u64)> {
    fn split_name(text: &[u8]) -> Option<(u64, &[u8])> {
        let length = text.iter().take_while(|&&byte| is_name_byte(byte)).count();
        (length > 0).then(|| (name_key(&text[..length]), &text[length..]))
    }
    if at > 0 && is_name_byte(text[at - 1]) {
        return None;
    }
    let (class, mut rest) = split_name(&text[at..])?;
    if rest.starts_with(b"<") {
        rest = &rest[memchr::memchr(b'>', &rest[..rest.len().min(LONGEST_TEMPLATE)])?..];
    }
    let marks = rest.iter().take_while(|byte| b" *&>".contains(byte)).count();
    Some((class, split_name(&rest[marks..])?.0))
}
