//! What is kept of a finding, to know it again after its code was edited.

use serde::{Deserialize, Serialize};

use crate::report::fingerprint::{Context, Identity};

#[derive(Clone, Debug)]
pub struct Record {
    /// From the root.
    pub path: String,
    pub identity: Identity,
    pub context: Option<Context>,
    /// The first release's baselines have none.
    pub traits: Option<Traits>,
    /// How many findings it stands for. In those baselines it can be several.
    pub count: usize,
}

/// What outlasts a change of names and arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Traits {
    /// The function or kernel that the finding is about, if it is about a call.
    pub call: String,
    /// At how many exits, or for how many launches, the fault shows.
    pub ways: usize,
    /// A hash of its function, blind to every name that is not CUDA's.
    pub shape: u32,
    /// Hashes of the names that its function calls before it and after it, nearest first.
    pub near: [Vec<u16>; 2],
    /// Hashes of the nearest other calls of `call` in its function, with their arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kin: Vec<u16>,
    /// That hash for its own call. Only a present finding needs it.
    #[serde(skip)]
    pub text: Option<u16>,
    /// For a fault that shows at exits: hashes of its function's `return`s at which it does, and of the others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returns: Option<[Vec<u16>; 2]>,
}

impl Traits {
    /// Whether the fault shows in a way that it did not `before`. To mend one exit does not pay for another.
    pub fn exceeds(&self, before: &Self) -> bool {
        let mut mended = 0;
        if let (Some([faulty_before, sound_before]), Some([faulty, sound])) = (&before.returns, &self.returns) {
            let newly_sound = surplus(sound, sound_before);
            mended = newly_sound.len() - surplus(&newly_sound, &surplus(faulty_before, faulty)).len();
        }
        self.ways + mended > before.ways.max(1)
    }

    /// Whether its call stood beside the one that was a finding `before`, and so is not that one with other arguments.
    pub fn is_kin_of(&self, before: &Self) -> bool {
        self.text.is_some_and(|text| surplus(&before.kin, &self.kin).contains(&text))
    }

    /// On how many sides, at most two, both have a neighbour in common or none at all.
    pub fn sides_shared(&self, other: &Self) -> usize {
        let agree =
            |(ours, theirs): &(&Vec<u16>, &Vec<u16>)| ours == theirs || ours.iter().any(|it| theirs.contains(it));
        self.near.iter().zip(&other.near).filter(agree).count()
    }

    /// How many neighbours both have, and how many either has.
    pub fn overlap(&self, other: &Self) -> (usize, usize) {
        let shared = |(ours, theirs): (&Vec<u16>, &Vec<u16>)| ours.iter().filter(|it| theirs.contains(it)).count();
        let both: usize = self.near.iter().zip(&other.near).map(shared).sum();
        (both, self.near.iter().chain(&other.near).map(Vec::len).sum::<usize>().saturating_sub(both))
    }
}

/// What `left` holds more often than `right`.
fn surplus(left: &[u16], right: &[u16]) -> Vec<u16> {
    let mut rest = right.to_vec();
    left.iter()
        .copied()
        .filter(|it| rest.iter().position(|other| other == it).map(|at| rest.swap_remove(at)).is_none())
        .collect()
}
