//! Bounds on work. They count bytes and steps, never seconds, so results do not depend on the machine.

/// The largest file that is read at all.
pub const READ_BYTES: usize = 128 << 20;
/// The largest file that is lexed. A larger one passes only if it has nothing to do with CUDA.
pub const LEXED_BYTES: usize = 16 << 20;
/// The text that a run keeps in memory. Past this it reads files again, which changes no result.
pub const HELD_BYTES: usize = 32 << 20;
/// The files that are linted between two chances to let go of text.
pub const BATCH_FILES: usize = 128;
/// Includes between a file and a header whose macros a fix may use.
pub const FIX_INCLUDE_DEPTH: u32 = 16;
/// Functions above a failure that an unsafe fix searches for a read of the last error, and uses of one macro.
pub const FIX_CALLERS: usize = 256;
/// Files that include a header, whose own names a fix compares with those that it would bring.
pub const FIX_INCLUDERS: usize = 256;
/// Macros and functions that a check is followed through.
pub const FIX_MACRO_DEPTH: usize = 6;
/// Files on each side of a fixed one that show what the project does about a failure.
pub const FIX_NEIGHBOURS: usize = 16;
/// Folders near a fixed file, besides those above it, whose build files are read.
pub const FIX_FOLDERS: usize = 48;
/// Build files and scripts that are read in one folder, and the size of each.
pub const FIX_SCRIPTS: usize = 48;
pub const FIX_SCRIPT_BYTES: u64 = 512 << 10;
/// Symbolic links in a row, in a commit.
pub const LINKS: usize = 40;
/// NUL characters in a text file.
pub const STRAY_NULS: usize = 4;
/// Nested brackets, statements and operators in a function.
pub const NESTING: usize = 256;
/// Nested `#if`s.
pub const IF_NESTING: usize = 256;
/// Passes over a file, each with one arm of every `#if`.
pub const CONFIGURATIONS: usize = 128;
/// Macros and helpers that hand an argument on to each other, followed from one use.
pub const WRAPPER_DEPTH: u8 = 24;
/// Events in a function that is spliced into its callers although nothing shows that it is given a status.
pub const SHORT_HELPER_NODES: usize = 200;
/// Definitions of one name that are read in one file. For a macro, they are the last ones before its use.
pub const DEFINITIONS: usize = 256;
/// Functions that a pointer or handle is followed down through.
pub const OWNERSHIP_DEPTH: u8 = 8;
/// Definitions that one call may mean, if what it does with a pointer is to be read from them.
pub const OVERLOADS: usize = 16;
/// Functions and macros that name one field, if all its uses are to be read.
pub const USERS_OF_A_NAME: usize = 200;
/// Events in one function's flow graph, with its macros expanded.
pub const GRAPH_NODES: usize = 1_000_000;
/// Events in one macro, with its own macros expanded.
pub const MACRO_NODES: usize = 20_000;
/// Dataflow steps for one function.
pub const SOLVER_STEPS: usize = 20_000_000;

/// Functions, declarations and initializers in one file.
pub const UNITS: usize = 1_000_000;
/// Events in all of a file's functions together.
pub const FILE_NODES: usize = 4 * GRAPH_NODES;
/// What a function costs beyond its own events.
pub const NODES_PER_UNIT: usize = 32;
/// Dataflow steps in all of a file's functions together.
pub const FILE_STEPS: usize = 3 * SOLVER_STEPS;
/// Tokens in all of a file's passes together.
pub const CONFIGURED_TOKENS: usize = 16_000_000;
/// The stack that a thread needs to reach every nesting limit at once.
pub const STACK_BYTES: usize = 24 << 20;

/// A bound that a file or function went past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("is larger than the limit of {} MiB for a file that uses CUDA", LEXED_BYTES >> 20)]
    FileSize,
    #[error("nests deeper than the limit of {NESTING} levels")]
    Nesting,
    #[error("nests `#if` deeper than the limit of {IF_NESTING} levels")]
    IfNesting,
    #[error("needs more than the limit of {CONFIGURATIONS} passes to see every `#if` arm")]
    Configurations,
    #[error(
        "gives a CUDA call to a macro that expands past the limit of {MACRO_NODES} events or {WRAPPER_DEPTH} levels"
    )]
    MacroExpansion,
    #[error("is longer than the limit of {GRAPH_NODES} events")]
    GraphSize,
    #[error("needs more than the limit of {SOLVER_STEPS} analysis steps")]
    Work,
    #[error("has more than the limit of {UNITS} declarations")]
    Units,
    #[error("has more than the limit of {FILE_NODES} events in all")]
    FileNodes,
    #[error("needs more than the limit of {FILE_STEPS} analysis steps in all")]
    FileWork,
}
