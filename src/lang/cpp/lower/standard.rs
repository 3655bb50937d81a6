//! The functions of the C and C++ libraries that matter to the analysis.

use crate::api::Hints;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    EndsProcess,
    Throws,
    Prints,
    /// Reads the memory that it is given, and keeps no pointer.
    Reads,
    /// The same, but it writes through its first argument.
    Writes,
    Forks,
    Allocates,
    Frees,
    /// Yields its argument.
    Forwards,
    /// The same, and the argument may be emptied.
    Moves,
    /// Writes to what it is given.
    Swaps,
    /// Stores its second argument in its first, and yields the old value.
    Exchanges,
    /// Has no bearing on CUDA.
    Inert,
}

#[rustfmt::skip]
pub fn standard(name: &str) -> Option<Standard> {
    Some(match name {
        "abort" | "exit" | "_exit" | "_Exit" | "quick_exit" | "terminate" | "unreachable" | "ExitProcess" | "errx" | "pthread_exit"
        | "__builtin_trap" | "__builtin_abort" | "__builtin_unreachable" | "__assert_fail" | "__trap"
        | "execl" | "execle" | "execlp" | "execv" | "execve" | "execvp" | "execvpe" => Standard::EndsProcess,
        "rethrow_exception" | "throw_with_nested" | "longjmp" => Standard::Throws,
        "printf" | "fprintf" | "sprintf" | "snprintf" | "sprintf_s" | "vprintf" | "vfprintf" | "vsnprintf" | "wprintf" | "puts" | "fputs"
        | "perror" | "syslog" | "to_string" | "format" | "print" | "println" => Standard::Prints,
        "memcmp" | "fwrite" => Standard::Reads,
        "memset" | "memcpy" | "memmove" | "fread" => Standard::Writes,
        "fork" => Standard::Forks,
        "malloc" | "calloc" | "realloc" | "aligned_alloc" | "strdup" => Standard::Allocates,
        "free" => Standard::Frees,
        "swap" => Standard::Swaps,
        "exchange" => Standard::Exchanges,
        "__builtin_expect" => Standard::Forwards,
        "move" | "forward" => Standard::Moves,
        "fflush" | "fclose" | "fopen" | "strerror" | "strlen" | "strcmp" | "strncmp" | "strcpy" | "strncpy" | "atoi" | "atof" | "getenv"
        | "sleep" | "usleep" | "close" | "munmap" | "getpid" | "rand" | "srand" | "min" | "max" | "abs" | "fabs" | "ceil" | "floor"
        | "sqrt" | "pow" | "exp" | "log" | "dim3" | "c_str" | "size" | "data" | "count" | "begin" | "end" => Standard::Inert,
        // The last error of Windows is not CUDA's.
        "GetLastError" | "SetLastError" | "WSAGetLastError" => Standard::Inert,
        _ if ["__atomic_", "__builtin_", "__sync_", "_Interlocked"].iter().any(|prefix| name.starts_with(prefix)) => Standard::Inert,
        _ => return None,
    })
}

/// The argument that makes a logging macro end the process, as in `LOG(FATAL)`.
pub fn is_fatal_severity(name: &str) -> bool {
    name.len() >= 5 && (name.contains("FATAL") || name.contains("Fatal")) && Hints::of(name).is_fatal()
}
