//! Bounds on work. They count bytes and steps, never seconds, so results do not depend on the machine.

/// The largest file that is read at all.
pub const READ_BYTES: usize = 128 << 20;
/// The largest file that is lexed. A larger one passes only if it has nothing to do with CUDA.
pub const LEXED_BYTES: usize = 16 << 20;
/// The text that a run keeps in memory. Past this it reads files again, which changes no result.
pub const HELD_BYTES: usize = 32 << 20;
/// The fewest files that are linted before text is let go again.
pub const BATCH_FILES: usize = 128;
/// Searches of a text that cost as much as a filter of its words. This changes no result.
pub const SEARCHES_PER_FILTER: u32 = 24;
/// Files that include a header, and are searched for a use of its macro. With more, it counts as used.
pub const MACRO_USER_FILES: usize = 64;
/// The top of a file, in which its copyright and a generator's mark are sought.
pub const NOTICE_BYTES: usize = 4096;
/// Symbolic links in a row, in a commit.
pub const LINKS: usize = 40;
/// Macros that only rename one another, followed from one use. One with several definitions counts twice.
pub const MACRO_ALIASES: u8 = 8;
/// The `return`s of the Python helpers that hand one status on to each other.
pub const PYTHON_RETURNS: usize = 24;
/// NUL characters in a text file.
pub const STRAY_NULS: usize = 4;
/// Nested brackets, statements and operators in a function.
pub const NESTING: usize = 256;
/// Nested `#if`s.
pub const IF_NESTING: usize = 256;
/// Levels of operators in an `#if` whose value is worked out.
pub const CONDITION_DEPTH: usize = 32;
/// Passes that keep `#if MODE == 1` from `#if MODE == 2`. Later ones take both, so that they are enough.
pub const EXCLUSIVE_CONFIGURATIONS: usize = 12;
/// Passes over a file, each with one arm of every `#if`.
pub const CONFIGURATIONS: usize = 128;
/// Macros and helpers that hand an argument on to each other, followed from one use.
pub const WRAPPER_DEPTH: u8 = 24;
/// Events in a function that is spliced into its callers although nothing shows that it is given a status.
pub const SHORT_HELPER_NODES: usize = 200;
/// Definitions of one name that are read in one file. For a macro, they are the last ones before its use.
pub const DEFINITIONS: usize = 256;
/// Definitions that one call may mean, if what it does with a pointer is to be read from them.
pub const OVERLOADS: usize = 16;
/// Functions and macros that name one field, if all its uses are to be read.
pub const USERS_OF_A_NAME: usize = 200;
/// Other fields that a field's value is followed into.
pub const FIELD_COPIES: usize = 2;
/// Fields of one class that are searched for one that is freed.
pub const SIBLING_FIELDS: usize = 64;
/// Functions above one, if all of them are to be read.
pub const CALLERS_ABOVE: usize = 32;
/// Helpers of a destructor that its first CUDA call is looked for in.
pub const DESTRUCTOR_HELPERS: u8 = 3;
/// Operands of one chain of arithmetic whose value is worked out.
pub const COMPUTED_OPERANDS: usize = 16;
/// Entries of a list in braces that are followed into their elements or fields.
pub const LISTED_ENTRIES: usize = 32;
/// Levels of fields, offsets and operations in a value. A deeper one is unknown.
pub const TERM_DEPTH: u8 = 32;
/// Paths that are kept apart at one event. More are merged, and what they disagree on is doubtful.
pub const PATHS_APART: usize = 6;
/// Branches in a row whose other arm may still rejoin the path.
pub const OPEN_GUESSES: usize = 8;
/// Copies, launches and event records that one path remembers as unfinished.
pub const UNFINISHED_WORK: usize = 32;
/// Buffers that one path remembers as in use on a stream. The oldest give way.
pub const QUEUED_ACCESSES: usize = 24;
/// Named constants that are defined by one another, and levels of operators in each.
pub const CONSTANT_DEPTH: u8 = 24;
/// Events on the failing side of a check, if that side is to be passed over as one that only reports.
pub const REPORTING_NODES: usize = 64;
/// Entries that a path gains before those of dead variables are dropped. This changes no result.
pub const UNTIDY_ENTRIES: usize = 48;
/// Cases in a summary. More are merged.
pub const SUMMARY_CASES: usize = 4;
/// Uses, CUDA calls and conditions in one case, each.
pub const SUMMARY_USES: usize = 12;
/// Stores, releases and escapes in one case. Past this, an object is only said to have changed.
pub const SUMMARY_EFFECTS: usize = 64;
/// Tokens in a function without CUDA that is run for every caller. A longer one is run only if it is given a resource.
pub const SHORT_FUNCTION_TOKENS: usize = 64;
/// Steps of the executor for each event of a function.
pub const EXECUTION_STEPS_PER_NODE: usize = 4_000;
/// Events and places in the graphs that are kept for later questions: those of functions, and as many of macros. Twice
/// as many can be in memory. This changes no result.
pub const KEPT_GRAPHS: usize = 200_000;
/// Events and places in a macro that is looked up anew at each use, so that no file holds on to it. This changes no result.
pub const LARGE_MACRO: usize = 2_000;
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

// Reading the syntax

/// Names and operators in one expression. A longer one is left opaque.
pub const EXPRESSION_PIECES: usize = 2048;
/// Containers and smart pointers around a class.
pub const TYPE_DEPTH: usize = 8;
/// Tokens in template arguments. This keeps a run of comparisons from being scanned once for each `<`.
pub const TEMPLATE_TOKENS: usize = 512;
/// Nested template arguments.
pub const TEMPLATE_DEPTH: usize = 32;
/// Bytes from a keyword to the name that it declares.
pub const HEAD_BYTES: usize = 200;
/// Bytes in a `typedef`.
pub const TYPEDEF_BYTES: usize = 32 << 10;
/// Levels of a table of functions.
pub const TABLE_DEPTH: usize = 4;
/// Functions that one variable may hold.
pub const HELD_FUNCTIONS: usize = 1024;
/// Events in which a macro builds the exception that it throws.
pub const THROW_NODES: usize = 16;
/// Pieces that a macro pastes into one name.
pub const NAME_PIECES: usize = 16;
/// Tokens in the template arguments of a class that qualifies a name.
pub const QUALIFIER_TOKENS: usize = 48;
/// Links of a chain like `a.b().c[0]` whose class is worked out.
pub const RECEIVER_LINKS: usize = 12;
/// Aliases, attributes, calls and imports that are followed from one Python name.
pub const PYTHON_LINKS: usize = 128;
/// Modules that are read to learn whether an import before a fork starts CUDA.
pub const PYTHON_IMPORTS: usize = 32;
/// Cython files that share their names with one, through its `.pxd` and through `include`.
pub const CYTHON_FELLOWS: usize = 256;
/// Events in a Cython helper that is spliced into its callers. A longer one may do anything with a status.
pub const CYTHON_HELPER_NODES: usize = 600;
/// The largest Python file. The parser's tree can take 250 times as much.
pub const PYTHON_BYTES: usize = 2 << 20;
/// Bytes that the Python lexer may look at. It reads a run of comment lines again for each of them.
pub const PYTHON_BYTES_READ: usize = 256 << 20;
/// Hundreds of steps that the Python parser may spend on errors, which takes far longer than parsing.
pub const PYTHON_RECOVERY_REPORTS: usize = 2000;

// Resolving names

/// Files that may define one name and are read: those in the nearest directories.
pub const DEFINERS: usize = 24;
/// Classes of one name in sight, such as a template's specialisations. With more, none is read.
pub const CLASS_NAMESAKES: usize = 4;
/// Bases of one class.
pub const ANCESTORS: usize = 64;
/// Aliases between a name and its type.
pub const TYPE_ALIASES: usize = 8;

// Following statuses

/// Times that a recursive function's summary changes. Past this it may do anything.
pub const SUMMARY_CHANGES: u8 = 16;
/// Outcomes of one status. More tell nothing new.
pub const OUTCOMES: usize = 64;
/// Macros and variables through which a function's callers are sought.
pub const OTHER_NAMES: usize = 64;
/// Parameters of one function that are tried as a switch for its launch.
pub const SWITCHES: usize = 4;
/// Functions above a launch that are searched for a check. One beyond them is no habit.
pub const HABIT_FUNCTIONS: usize = 6;
/// Releases after which a path counts as having carried on, wherever it ends.
pub const CLEAN_UP_CALLS: usize = 48;
/// Paths that agree on their state and are kept apart, for what else they know.
pub const STATUS_PATHS_APART: usize = 8;
/// Variables whose values a path knows. The oldest are forgotten.
pub const KNOWN_VARIABLES: usize = 24;
/// Codes that the tests of one status rule out.
pub const EXCLUDED_CODES: usize = 8;
/// Helpers between a check and its read of the last error.
pub const CHECK_HELPERS: u8 = 3;
/// Calls of unread code between a status and the test of its verdict.
pub const DERIVATIONS: usize = 8;
/// Events after a call in which a branch on its answer is looked for.
pub const NODES_BEFORE_BRANCH: usize = 128;
/// Events in the arm that may be a fallback, and before a read of the last error that are searched for its cause.
pub const NEARBY_NODES: usize = 2048;
/// Copies that a status is followed through.
pub const STATUS_COPIES: usize = 64;
/// Events between a launch and the wait that belongs to it.
pub const NODES_BEFORE_WAIT: usize = 8;
/// Calls between a finding and its launch that its trace shows.
pub const TRACED_CALLS: usize = 8;

// Writing fixes. Past one of these a finding gets a plainer fix, or none and a reason.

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
/// Ways to spell a check that a fix looks at in its own file, on each side of it.
pub const FIX_HABITS: usize = 128;
/// Uses of one check that a fix looks at on each side of it.
pub const FIX_USES: usize = 8;
/// Macros inside each other that a fix follows to the one that it edits.
pub const FIX_EDITED_MACROS: usize = 4;
/// Macros whose needs are worked out for one check.
pub const FIX_NEEDED_MACROS: usize = 64;
/// Files that include a header, and show which runtime it is built with.
pub const FIX_PORTABLE_INCLUDERS: usize = 4;
/// Folders above a file in which a new header may lie, unless an include directory leads to it.
pub const FIX_STEPS_UP: usize = 2;
/// Macros of one header that are tried as a check.
pub const FIX_CANDIDATES: usize = 256;
/// Lines around a fix that show how the file is indented.
pub const FIX_LAYOUT_LINES: usize = 32;
/// Bytes of C declarations that a clear is put after.
pub const FIX_DECLARATION_BYTES: u32 = 1024;
/// Python functions that are tried as a check.
pub const FIX_PYTHON_HELPERS: usize = 64;
/// Tokens between a lambda's parameters and its body.
pub const FIX_LAMBDA_TOKENS: usize = 24;
/// Bytes of a failing branch that are searched for a `throw` or an `exit`.
pub const FIX_BRANCH_BYTES: usize = 1024;
/// Tokens in the qualified name of a check.
pub const FIX_NAME_TOKENS: usize = 8;
/// Bytes in one use of a macro.
pub const FIX_USE_BYTES: u32 = 4096;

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
