//! The functions of one file together: who uses its macros, and what its classes acquire.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::body::Body;
use super::callers::Callers;
use super::resources::Acquisition;
use crate::index::File;
use crate::ir::{Event, Name, NodeId};

type InBodies<'a, T> = Vec<(&'a Body<'a>, T)>;

pub struct FileAnalysis<'a> {
    pub file: &'a File,
    pub bodies: &'a [Body<'a>],
    pub callers: &'a Callers<'a>,
    /// By the offset of a wrapper's name, or of a launch in a macro.
    wrapper_uses: OnceCell<FxHashMap<u32, InBodies<'a, NodeId>>>,
    /// By class and the field's key.
    field_sources: OnceCell<FxHashMap<(Name, u64), InBodies<'a, Acquisition>>>,
}

impl<'a> FileAnalysis<'a> {
    pub fn new(file: &'a File, bodies: &'a [Body<'a>], callers: &'a Callers<'a>) -> Self {
        Self { file, bodies, callers, wrapper_uses: OnceCell::new(), field_sources: OnceCell::new() }
    }

    /// Where this file gives a status to the wrapper whose name is at `offset`, or expands the launch written there.
    pub fn uses_of(&self, offset: u32) -> &[(&'a Body<'a>, NodeId)] {
        let uses = self.wrapper_uses.get_or_init(|| {
            let mut uses: FxHashMap<u32, Vec<_>> = FxHashMap::default();
            for (body, (id, node)) in
                self.bodies.iter().flat_map(|body| body.graph.iter().map(move |node| (body, node)))
            {
                let origin = match &node.event {
                    Event::Launch(launch) if node.is_spliced => launch.written,
                    Event::Delegate { wrapper, .. } => wrapper.defined_at,
                    _ => continue,
                };
                if origin.file == self.file.id {
                    uses.entry(origin.span.start).or_default().push((body, id));
                }
            }
            uses
        });
        uses.get(&offset).map_or(&[], Vec::as_slice)
    }

    /// What the methods of `class` acquire for the field with this key, in the file's order.
    pub fn field_sources(&self, class: Name, key: u64) -> &[(&'a Body<'a>, Acquisition)] {
        let sources = self.field_sources.get_or_init(|| {
            let mut by_field: FxHashMap<_, Vec<(&Body, Acquisition)>> = FxHashMap::default();
            for method in self.bodies.iter().filter(|body| body.function.is_member) {
                for acquired in method.flow.acquisitions() {
                    let copies =
                        method.flow.copies_of(acquired.place).into_iter().take(3).map(|copy| &method.graph[copy]);
                    for field in copies.filter(|copy| copy.kind.is_outside()) {
                        by_field.entry((method.function.scope, field.key)).or_default().push((method, acquired));
                    }
                }
            }
            for sources in by_field.values_mut() {
                sources.sort_by_key(|(method, acquired)| method.graph[acquired.node].span);
                sources.dedup_by_key(|(method, acquired)| method.graph[acquired.node].span);
            }
            by_field
        });
        sources.get(&(class, key)).map_or(&[], Vec::as_slice)
    }
}
