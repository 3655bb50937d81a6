//! The libraries through which Python reaches CUDA, and the few other names that the analysis knows.

use super::meaning::{Library, Meaning};
use crate::api::{self, FamilyId, Role, Word};
use crate::ir::Binding;

/// The modules whose functions return a tuple, with the family of each.
const TUPLE_MODULES: [(&str, &str); 6] = [
    ("cuda.bindings.driver", "driver"),
    ("cuda.bindings.runtime", "runtime"),
    ("cuda.bindings.nvrtc", "nvrtc"),
    ("cuda.cuda", "driver"),
    ("cuda.cudart", "runtime"),
    ("cuda.nvrtc", "nvrtc"),
];
/// The older names of `cuda.bindings.cydriver` and its like.
const OLD_CYTHON_MODULES: [&str; 3] = ["cuda.ccuda", "cuda.ccudart", "cuda.cnvrtc"];
/// Those of `torch.cuda.cudart()` that return a status. Its `cudaMemGetInfo` raises.
const TORCH_FUNCTIONS: [&str; 6] = [
    "cudaHostRegister",
    "cudaHostUnregister",
    "cudaStreamCreate",
    "cudaStreamDestroy",
    "cudaProfilerStart",
    "cudaProfilerStop",
];
/// Packages that are known by name, even in their own source trees. None has other calls that return a status.
pub const KNOWN_PACKAGES: [&str; 10] =
    ["cuda", "torch", "ctypes", "cupy", "cupy_backends", "numba", "pycuda", "os", "sys", "multiprocessing"];

pub const LIBRARY_LOADERS: [&str; 6] = [
    "ctypes.CDLL",
    "ctypes.PyDLL",
    "ctypes.WinDLL",
    "ctypes.cdll.LoadLibrary",
    "ctypes.pydll.LoadLibrary",
    "ctypes.windll.LoadLibrary",
];
/// Decorators after which a call still gives what the function returns.
pub const PLAIN_DECORATORS: [&str; 6] = [
    "builtins.staticmethod",
    "builtins.classmethod",
    "builtins.property",
    "functools.cache",
    "functools.lru_cache",
    "functools.cached_property",
];

/// The binding with this dotted name.
pub fn module<'a>(path: &str) -> Option<Library<'a>> {
    // NVIDIA names all of its modules for `cimport` alike, as in `nvmath.bindings.cycublas`.
    let is_for_cython = path.split_once(".bindings.cy").is_some_and(|(_, library)| !library.contains('.'));
    if is_for_cython || OLD_CYTHON_MODULES.contains(&path) {
        return Some(Library::Cython);
    }
    let (_, family) = TUPLE_MODULES.iter().find(|(module, _)| *module == path)?;
    api::get().family(family).map(Library::Tuples)
}

/// What the dotted name of something outside the project means.
pub fn external<'a>(path: String) -> Meaning<'a> {
    match module(&path) {
        Some(library) => Meaning::Library(library),
        None if path == "torch._C._cudart" => Meaning::Library(Library::Torch),
        None if path == "torch.multiprocessing" => Meaning::External("multiprocessing".into()),
        None => Meaning::External(path),
    }
}

/// An attribute of a library. Whether ctypes was told to check it is for the caller to find out.
pub fn member<'a>(library: Library<'a>, name: &str) -> Meaning<'a> {
    let has_family = |family: FamilyId| match library {
        Library::Tuples(own) => family == own,
        Library::Cython => true,
        Library::Torch => family.name == "runtime",
        Library::Ctypes(_) => matches!(family.name, "runtime" | "driver"),
    };
    let binding = match library {
        Library::Tuples(_) => Binding::CudaPython,
        Library::Cython => Binding::CudaCython,
        Library::Torch => Binding::Torch,
        Library::Ctypes(_) => Binding::Ctypes,
    };
    match api::get().word(name) {
        Some(Word::Function(function)) if has_family(function.family) => {
            // PyTorch has no way to read the last error, and a rule reports each attempt.
            let exists = binding != Binding::Torch || TORCH_FUNCTIONS.contains(&name);
            if exists || function.is(Role::ReadsLastError) { Meaning::Api(function, binding) } else { Meaning::Other }
        }
        Some(&Word::Decoder(family)) if has_family(family) => Meaning::Decoder(family),
        Some(&Word::StatusType(family)) if has_family(family) => Meaning::StatusType(family, binding),
        Some(&Word::Code(family, number)) if library == Library::Cython => Meaning::Code(family, number),
        _ => Meaning::Other,
    }
}

/// What a name means that Cython code declares as one of CUDA's.
pub fn declared<'a>(word: &'static Word) -> Meaning<'a> {
    match *word {
        Word::Function(ref function) => Meaning::Api(function, Binding::Extern),
        Word::Decoder(family) => Meaning::Decoder(family),
        Word::StatusType(family) => Meaning::StatusType(family, Binding::Extern),
        Word::Code(family, number) => Meaning::Code(family, number),
        _ => Meaning::Other,
    }
}

/// An attribute of a status type, such as `CUresult.CUDA_SUCCESS`.
pub fn code<'a>(family: FamilyId, name: &str) -> Meaning<'a> {
    match api::get().word(name) {
        Some(&Word::Code(own, number)) if own == family => Meaning::Code(family, number),
        _ if name == "success" => Meaning::Code(family, 0),
        _ => Meaning::Other,
    }
}

/// Whether some binding has a function of this name that returns a status. Cython can declare any library's.
pub fn is_call_name(name: &str, in_cython: bool) -> bool {
    let has_binding = |family: FamilyId| TUPLE_MODULES.iter().any(|&(_, bound)| bound == family.name);
    api::get().function(name).is_some_and(|function| in_cython || has_binding(function.family))
}

fn in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// The names that begin at any of `starts`, with their offsets.
fn names_at(text: &str, starts: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, &str)> {
    let bytes = text.as_bytes();
    starts
        .filter(move |&start| in_name(&bytes[start]) && !bytes[..start].last().is_some_and(in_name))
        .map(move |start| (start, &text[start..][..bytes[start..].iter().take_while(|byte| in_name(byte)).count()]))
}

/// Each name of a call in `text` with its offset, in comments and strings too.
pub fn call_names(text: &str, in_cython: bool) -> impl Iterator<Item = (usize, &str)> {
    names_at(text, 0..text.len()).filter(move |(_, name)| is_call_name(name, in_cython))
}

/// The search that decides whether a Python file is worth parsing.
pub fn names_a_call(text: &str) -> bool {
    let starts = ["cu", "nvrtc"].into_iter().flat_map(|start| memchr::memmem::find_iter(text.as_bytes(), start));
    names_at(text, starts).any(|(_, name)| is_call_name(name, false))
}

/// The profiler's switches, and the text of a compiler's errors. Nobody checks these, and nothing comes of it.
pub fn is_left_alone(function: &api::Function) -> bool {
    ["ProfilerStart", "ProfilerStop", "GetProgramLog", "GetProgramLogSize", "GetErrorLog", "GetErrorLogSize"]
        .iter()
        .any(|end| function.name.ends_with(end))
}

/// Whether to drop the result of a binding's function of this name is a fault.
pub fn is_worth_checking(name: &str, in_cython: bool) -> bool {
    let is_exempt = |function| is_left_alone(function) || function.is(Role::ClearsLastError);
    is_call_name(name, in_cython) && !api::get().function(name).is_some_and(is_exempt)
}

/// Whether a call does nothing but answer, so that it is not missed where it does not run.
pub fn only_answers(function: &api::Function, binding: Binding) -> bool {
    const ASKING_WORDS: [&str; 6] = ["get", "can", "is", "occupancy", "version", "total"];
    let asks = || api::words::lower_case(function.name).iter().any(|word| ASKING_WORDS.contains(&word.as_str()));
    // Through ctypes and in Cython the answer arrives in an argument, which later code reads.
    function.is(Role::Polls) || function.is(Role::ReadsLastError) || (binding == Binding::CudaPython && asks())
}
