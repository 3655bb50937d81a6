//! What a rule sees around a finding that makes it more or less urgent. None of it decides whether there is a finding.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Body;
use crate::api::{FamilyId, Role};
use crate::ir::{Call, Event, Name, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clue {
    /// Its function checks most of its other calls or launches, or other callers check this one.
    AmongChecked,
    OutputIsUsed,
    /// It runs only after something else has failed.
    AfterFailure,
    /// It only asks how much scratch memory the real call needs.
    OnlyAsksSize,
    /// The grid and block of the launch are constants.
    FixedSize,
    /// The launch asks for an amount of shared memory that is worked out at run time.
    SizesSharedMemory,
    /// A checked wait follows the launch, and was probably meant as its check.
    WaitIsChecked,
    MeantToBeFatal,
    /// The check that throws is in a callee, such as a device guard, and is not that of a release.
    ThrowsInPassing,
    /// It leaks only by an early `return`.
    OnEarlyReturn,
    InUnusedMacro,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    clues: u16,
    /// What goes unchecked here, which the project may or may not check elsewhere.
    pub unchecked: Option<Subject>,
}

impl Evidence {
    pub fn of(unchecked: Subject) -> Self {
        Self { clues: 0, unchecked: Some(unchecked) }
    }

    pub fn with(self, clue: Clue, holds: bool) -> Self {
        Self { clues: self.clues | u16::from(holds) << clue as u16, ..self }
    }

    pub fn has(self, clue: Clue) -> bool {
        self.clues & 1 << clue as u16 != 0
    }
}

/// Something that a project can be in the habit of checking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Launches,
    /// Without a `function`, all those of the family that are releases, or all that are not.
    Calls {
        family: FamilyId,
        is_release: bool,
        function: Option<&'static str>,
    },
    /// The calls of one of the project's own functions.
    Own(Name),
}

impl Subject {
    pub fn of(call: &Call) -> Self {
        match call.target {
            Target::Api(api) => {
                Self::Calls { family: api.family, is_release: api.is(Role::Cleanup), function: Some(api.name) }
            }
            Target::Project(callee) => Self::Own(callee.name),
        }
    }

    /// The whole of which it is a part, and then itself.
    pub fn widest_first(self) -> impl DoubleEndedIterator<Item = Self> {
        let whole = match self {
            Self::Calls { family, is_release, function: Some(_) } => {
                Some(Self::Calls { family, is_release, function: None })
            }
            _ => None,
        };
        whole.into_iter().chain([self])
    }
}

/// What one file does with CUDA, checked or not.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub counts: Vec<(Subject, u32)>,
}

impl Usage {
    pub fn of(bodies: &[Body]) -> Self {
        let (mut seen, mut counts) = (FxHashSet::default(), FxHashMap::default());
        for Body { function, graph, .. } in bodies.iter().filter(|body| !body.function.is_device) {
            for node in &graph.nodes {
                let subject = match &node.event {
                    Event::Launch(launch) if !node.is_spliced || launch.written.file != function.id.file => {
                        Some(Subject::Launches)
                    }
                    Event::Call(call) if call.family.is_some() && !node.is_spliced => {
                        (!call.is(Role::ReadsLastError)).then(|| Subject::of(call))
                    }
                    _ => None,
                };
                // Each choice of `#if` arms has a body of its own.
                if let Some(subject) = subject.filter(|_| seen.insert(node.span.start)) {
                    *counts.entry(subject).or_default() += 1;
                }
            }
        }
        Self { counts: counts.into_iter().collect() }
    }
}

/// Whether the unchecked ones look like slips.
pub fn is_mostly_checked(checked: usize, unchecked: usize) -> bool {
    checked >= 2 * unchecked.max(1)
}
