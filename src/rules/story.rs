//! The steps that the rules about memory and handles share: made here, freed here, used here.

use std::borrow::Cow;

use super::context::Context;
use super::draft::Draft;
use crate::execution::{Acquired, Reuse, Site, Subject, Trail};
use crate::source::Span;

/// How a message names a variable.
pub fn name(context: &Context, subject: Subject) -> String {
    match spelling(context, subject) {
        _ if subject.name.is_none() => "the result".into(),
        Some(span) => format!("`{}`", context.quote(span)),
        None => format!("`{}`", subject.name),
    }
}

/// Where the source spells the variable out. In a macro's use, the span is that of the whole use.
pub fn spelling(context: &Context, Subject { name, spelling }: Subject) -> Option<Span> {
    let is_its_spelling =
        |text: &str| text.ends_with(name.text()) || (text.ends_with(']') && text.contains(name.text()));
    spelling.filter(|&span| !name.is_none() && is_its_spelling(context.text(span)))
}

/// The advice's name for the right release.
pub fn release_of(context: &Context, Acquired { site, allocator, .. }: Acquired) -> String {
    match allocator.resource.release.first() {
        Some(release) if allocator.at == context.location(site.span) => format!("`{release}`"),
        _ => "the matching function".into(),
    }
}

pub fn freed(Acquired { allocator, .. }: Acquired) -> &'static str {
    if allocator.resource.release.first().is_some_and(|it| it.contains("Destroy")) { "destroyed" } else { "freed" }
}

impl Draft {
    pub fn of_site(site: Site, message: String) -> Self {
        Self { called: site.called, ..Self::new(site.span, site.statement, message) }
    }

    /// Labels the event, and then the one inside the function that it calls, if that is another place.
    pub fn through(self, context: &Context, Trail { site, at }: Trail, label: impl Into<Cow<'static, str>>) -> Self {
        let draft = self.label(site.span, label);
        if context.location(site.span) == at { draft } else { draft.step(at, "by this") }
    }

    pub fn acquired(self, context: &Context, Acquired { site, allocator, .. }: Acquired) -> Self {
        self.through(context, Trail { site, at: allocator.at }, "created here")
    }

    /// With the acquisition before it, where the function shows that.
    pub fn released(self, context: &Context, reuse: &Reuse, label: impl Into<Cow<'static, str>>) -> Self {
        let draft = reuse.acquired.into_iter().fold(self, |draft, acquired| draft.acquired(context, acquired));
        draft.through(context, reuse.released.trail(), label)
    }
}

/// Two `#if`s often each have the code for one platform, so that no build has both.
pub fn is_in_one_build(context: &Context, reuse: &Reuse) -> bool {
    context.facts.are_compiled_together(reuse.released.site.span, reuse.again.site.span)
}

/// Narrows an access from its whole event to the part that is spelled like `spelling`.
pub fn narrowed(context: &Context, mut access: Trail, spelling: Option<Span>) -> Trail {
    let (start, whole) = (access.site.span.start as usize, context.text(access.site.span));
    let is_name = |character: char| character.is_alphanumeric() || character == '_';
    let stands_alone =
        |&(at, part): &(usize, &str)| !whole[..at].ends_with(is_name) && !whole[at + part.len()..].starts_with(is_name);
    let wanted = spelling.map(|it| context.text(it)).filter(|it| !it.is_empty());
    if let Some((at, part)) = wanted.and_then(|it| whole.match_indices(it).find(stands_alone)) {
        access.site.span = Span::new(start + at, start + at + part.len());
        access.at.span = access.site.span;
    }
    access
}
