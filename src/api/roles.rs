//! What a function does, what it does with each argument, and what it acquires.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Cleanup,
    Recoverable,
    Polls,
    /// It only affects speed, so the program is right without it.
    Advises,
    Synchronizes,
    Launches,
    CountsDevices,
    GetsDevice,
    SetsDevice,
    ReleasesAll,
    AttachesManaged,
    Releases,
    ReadsLastError,
    ClearsLastError,
    BeginsCapture,
    EndsCapture,
    ChangesCaptureMode,
    BreaksCapture,
    /// Allowed only in a relaxed capture.
    BreaksStrictCapture,
    UsesDefaultStream,
    MakesBlockingStream,
    PushesContext,
    PopsContext,
    StartsGroup,
    EndsGroup,
    RecordsEvent,
    /// It makes one stream wait for another's work.
    OrdersStreams,
    /// It runs a graph, which may allocate again what was freed.
    RunsGraph,
    MeasuresTime,
    Unregisters,
    /// Refused in a stream callback, and in a child forked after CUDA started.
    NeedsContext,
    /// A query that works before CUDA starts, and does not start it.
    LeavesCudaUnstarted,
    /// It makes a context current, without a pop to match.
    SetsContext,
    /// It acts on whatever device or context is current.
    NeedsDevice,
    /// What it sets holds for the current device alone.
    SetsForDevice,
    /// It gives a library's handle the stream to work on.
    BindsStream,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Roles(u64);

impl Roles {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    pub fn has(self, role: Role) -> bool {
        self.0 & 1 << role as u32 != 0
    }

    pub fn with(self, role: Role) -> Self {
        Self(self.0 | 1 << role as u32)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Argument {
    /// Used during the call, or by the work that it queues.
    #[serde(rename = "_")]
    Plain,
    /// The address that receives a new resource.
    New,
    /// The address of a `cudaPitchedPtr`, whose `ptr` receives it.
    NewPitched,
    /// What the resource is known by, as the host memory that becomes pinned, or the device of a primary context.
    Registered,
    Released,
    /// The address of the handle to release.
    ReleasedAt,
    /// The API stores it, or gives out another way to reach it.
    Kept,
    /// It may be stale on purpose.
    Inspected,
    Callback,
    Destination,
    Source,
    HostDestination,
    HostSource,
    DeviceDestination,
    DeviceSource,
    Direction,
    Stream,
    Event,
    Mode,
    /// The address that receives a device pointer which the caller does not own.
    DeviceAddress,
    /// The memory that a memset writes.
    Filled,
    /// The byte that it writes.
    Value,
    Bytes,
    Flags,
    /// A `dim3`, or one of three numbers in a row.
    Grid,
    Block,
    Shared,
}

impl Argument {
    pub(super) fn named(word: &str) -> Self {
        Self::deserialize(StrDeserializer::<Error>::new(word)).expect("the embedded argument roles are valid")
    }

    pub fn is_destination(self) -> bool {
        matches!(self, Self::Destination | Self::HostDestination | Self::DeviceDestination)
    }

    pub fn is_copied(self) -> bool {
        self.is_destination() || matches!(self, Self::Source | Self::HostSource | Self::DeviceSource)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ConstantMeaning {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    HostToHost,
    RelaxedCapture,
    StrictCapture,
    Blocking,
    NonBlocking,
    NoTiming,
    Interprocess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Memory {
    Device,
    Pinned,
    Managed,
    Pageable,
}

#[derive(Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Resource {
    pub what: String,
    pub acquire: Vec<String>,
    /// The first is the one that a fix uses.
    pub release: Vec<String>,
    pub memory: Option<Memory>,
    pub survives_reset: bool,
    /// It counts its references, so two releases of one value can be right.
    pub counted: bool,
    /// To open one handle again gives the same value, which then needs one more release.
    pub reopens: bool,
    /// Programs often keep it until they end.
    pub lasting: bool,
    /// It belongs to the device that was current when it was made.
    pub per_device: bool,
    /// Its release fails on a null handle.
    pub refuses_null: bool,
}

impl Resource {
    /// A build for AMD renames `cudaFree` to `hipFree`, so it also frees what only a HIP call can make.
    pub fn is_released_by(&self, function: &str) -> bool {
        fn without_runtime(name: &str) -> &str {
            name.strip_prefix("cuda").or(name.strip_prefix("hip")).unwrap_or(name)
        }
        self.release.iter().any(|name| without_runtime(name) == without_runtime(function))
    }

    /// Whether its preferred release takes nothing but the handle.
    pub fn has_plain_release(&self) -> bool {
        !self.counted
            && !self.lasting
            && self
                .release
                .first()
                .and_then(|name| super::get().function(name))
                .is_some_and(|it| it.read_handle() == Some(0))
    }
}
