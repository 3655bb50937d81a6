//! What a module keeps in a dictionary, or in an attribute of an object that is not its `self`.

use super::meaning::{Library, Meaning};
use super::resolve::{Need, Resolver};
use super::syntax::{ExpressionId, ExpressionKind, Index, Module};

/// Their attributes and items are the libraries of those names.
const LIBRARY_SHELVES: [&str; 3] = ["ctypes.cdll", "ctypes.pydll", "ctypes.windll"];

/// As in `ctypes.windll.nvcuda`.
pub fn shelved<'a>(module: &'a Module, shelf: &Meaning, name: &str) -> Option<Meaning<'a>> {
    (shelf.is_one_of(&LIBRARY_SHELVES) && name.contains("cuda")).then_some(Meaning::Library(Library::Ctypes(module)))
}

impl<'a> Resolver<'a> {
    /// What `object[key]` means: whatever all the values agree on that may be stored under that key.
    pub(super) fn item(&self, module: &'a Module, object: ExpressionId, key: ExpressionId) -> Meaning<'a> {
        let text = |module: &'a Module, key: ExpressionId| match self.meaning(module, key) {
            Meaning::Text(text) => Some(text),
            _ => None,
        };
        let (owner, wanted) = (self.meaning(module, object), text(module, key));
        let Meaning::Dictionary(home, written) = owner else {
            return wanted.and_then(|name| shelved(module, &owner, name)).unwrap_or(Meaning::Unknown);
        };
        let may_match = |module, key| wanted.zip(text(module, key)).is_none_or(|(wanted, key)| wanted == key);
        let mut found = Meaning::Nothing;
        let ExpressionKind::Other(pairs) = &home[written].kind else { return Meaning::Unknown };
        for &pair in pairs {
            found = match &home[pair].kind {
                ExpressionKind::Other(parts) if let [key, value] = parts[..] => {
                    if may_match(home, key) {
                        found.or(self.meaning(home, value))
                    } else {
                        found
                    }
                }
                _ => return Meaning::Unknown,
            };
        }
        for writer in std::iter::once(home).chain((module != home).then_some(module)) {
            for &(target, value) in &writer.item_stores {
                if let ExpressionKind::Subscript { object, index: Index::Other(keys) } = &writer[target].kind
                    && self.meaning(writer, *object) == owner
                    && keys.iter().all(|&key| may_match(writer, key))
                {
                    found = found.or(self.meaning(writer, value));
                }
            }
        }
        if found == Meaning::Nothing { Meaning::Unknown } else { found }
    }

    /// What the module assigns to `object.name`, where it names the same variable. Only CUDA's calls are worth the search.
    pub(super) fn assigned_attribute(
        &self,
        module: &'a Module,
        object: ExpressionId,
        name: &str,
    ) -> Option<Meaning<'a>> {
        let variable = |id: ExpressionId| Some((module.variable_of(id)?.0, module.spelling(id)));
        let wanted = variable(object).filter(|_| self.need == Need::Any)?;
        let stores = module.attribute_stores.iter().filter(|&&(target, _)| {
            matches!(module[target].kind, ExpressionKind::Attribute { object, name: stored }
                if module.text(stored) == name && variable(object) == Some(wanted))
        });
        let found = stores.fold(Meaning::Nothing, |all, &(_, value)| all.or(self.meaning(module, value)));
        Some(found).filter(|found| *found != Meaning::Nothing)
    }
}
