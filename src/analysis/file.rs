//! The functions of one file together: who uses its macros and helpers.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::body::Body;
use super::callers::Callers;

use crate::index::File;
use crate::ir::{Event, NodeId};

type InBodies<'a, T> = Vec<(&'a Body<'a>, T)>;

pub struct FileAnalysis<'a> {
    pub file: &'a File,
    pub bodies: &'a [Body<'a>],
    pub callers: &'a Callers<'a>,
    /// By the offset of a wrapper's name, or of a launch in a macro.
    wrapper_uses: OnceCell<FxHashMap<u32, InBodies<'a, NodeId>>>,
}

impl<'a> FileAnalysis<'a> {
    pub fn new(file: &'a File, bodies: &'a [Body<'a>], callers: &'a Callers<'a>) -> Self {
        Self { file, bodies, callers, wrapper_uses: OnceCell::new() }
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
}
