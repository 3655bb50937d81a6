//! Pairs each release with what it releases, and keeps the pairs that do not fit.

use super::found::{Acquisition, Release};
use super::touch::Holders;
use super::tracked::Tracked;
use super::treatment::Allocator;
use crate::analysis::{Next, Start, Step, Typestate};
use crate::ir::PlaceKind;

#[derive(Clone, Copy)]
pub struct Mismatch {
    pub release: Release,
    pub allocator: Allocator,
    /// `None` where other functions fill the field.
    pub acquired: Option<Acquisition>,
}

impl Tracked<'_> {
    pub fn mismatches(&self) -> Vec<Mismatch> {
        let mut found = Vec::new();
        for &acquired in self.acquisitions().iter().filter(|_| !self.releases().is_empty()) {
            let fits = |release: &Release| acquired.allocator.fits(release.deallocator);
            let copies = self.local_copies(acquired.place).into_iter().chain([self.home_of(acquired)]);
            if copies.flat_map(|copy| self.mentions(copy)).flat_map(|node| self.releases_at(node)).all(fits) {
                continue;
            }
            let reached = self.releases_reached(acquired);
            // With a right release on another path, the branches may be correlated in a way that does not show.
            let is_sure = |release: &Release| !reached.iter().any(fits) || self.has_one_source(release);
            let wrong = reached.iter().filter(|release| !fits(release) && is_sure(release));
            found.extend(wrong.map(|&release| Mismatch {
                release,
                allocator: acquired.allocator,
                acquired: Some(acquired),
            }));
        }
        let of_fields = self.releases().iter().filter(|release| self.acquisition_before(**release).is_none());
        found.extend(of_fields.filter_map(|&release| {
            let allocator = self.project.field_source(self.field(release.place)?, self.depth)?;
            (!allocator.fits(release.deallocator)).then_some(Mismatch { release, allocator, acquired: None })
        }));
        found
    }

    fn has_one_source(&self, release: &Release) -> bool {
        self.graph[release.place].kind == PlaceKind::Local
            && self.common_allocator(&self.sources(release.place)).is_some_and(|all| !all.varies)
    }

    /// The releases that some path gives this acquisition to.
    fn releases_reached(&self, acquired: Acquisition) -> Vec<Release> {
        let mut rule = Reaches { tracked: self, acquired };
        let outcomes = self.flow.follow(Start::after(acquired.node, Some(acquired.place), ()), &mut rule);
        let reached = outcomes.iter().filter(|outcome| outcome.is_sure);
        reached.filter_map(|outcome| self.releases_at(outcome.at).get(outcome.verdict).copied()).collect()
    }
}

struct Reaches<'a> {
    tracked: &'a Tracked<'a>,
    acquired: Acquisition,
}

impl Typestate for Reaches<'_> {
    type State = ();
    /// Which of the node's releases it is.
    type Verdict = usize;
    const CALLS_SUCCEED: bool = false;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<usize> {
        let (tracked, is_registration) = (self.tracked, self.acquired.allocator.is_registration());
        let is_ours = |it: &Release| step.holds_subject(it.place) && it.deallocator.unregisters() == is_registration;
        if let Some(index) = tracked.releases_at(step.node).iter().position(is_ours) {
            return Next::End(index);
        }
        let is_call = tracked.graph[step.node].event.call().is_some();
        let may_replace = || is_call && tracked.touch(step.node, &Holders::of(step.holders())).may_replace;
        if step.is_subject_lost() || may_replace() { Next::Stop } else { Next::Go }
    }
}
