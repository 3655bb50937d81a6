//! Turns Cython into Python of the same length, so that the Python front end reads it and every position holds.
//!
//! ```text
//! cdef int wait(size_t stream) except -1 nogil:        def      wait(       stream)                :
//!     cdef int status = cudaEventQuery(<Event>e)           0;       status = cudaEventQuery(       e)
//!     cdef int device                                      0
//!     check(cudaGetDevice(&device))                        check(cudaGetDevice(+device))
//! ```
//!
//! What the analysis needs of the erased text is kept in [`Declarations`]. A line that is not understood stays as it
//! is, so the Python parser rejects it and its function is named as not analysed.

mod declarator;
mod expressions;
mod externs;
mod statements;
mod tokens;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::{FamilyId, Word};
use crate::source::Span;
use tokens::Token;

/// What Cython says and Python cannot. Each key is an offset in the text.
#[derive(Default)]
pub struct Declarations {
    /// The C names that a statement declares, by its start.
    pub c_names: FxHashMap<u32, Vec<CName>>,
    /// By the function's name.
    pub signatures: FxHashMap<u32, Signature>,
    /// The type of each parameter that is no pointer, by its name.
    pub parameter_types: FxHashMap<u32, Box<str>>,
    /// The names after a `&`: variables whose address is taken, and parameters that are references.
    pub addresses: FxHashSet<u32>,
    /// The paths after `include`.
    pub includes: Vec<Box<str>>,
}

pub struct CName {
    pub name: Box<str>,
    pub span: Span,
    pub kind: CKind,
}

#[derive(Clone)]
pub enum CKind {
    /// One of CUDA's functions, codes or status types.
    Cuda(&'static Word),
    /// Any other function, with the dotted name of the type that it returns. That is empty for a type without one.
    Function(Box<str>),
}

/// Of a `cdef` or `cpdef` function.
#[derive(Clone, Copy)]
pub struct Signature {
    /// The family of its return type, if that is a status type.
    pub returns: Option<FamilyId>,
    /// An exception in it is printed, and its caller carries on.
    pub is_noexcept: bool,
    /// It has a clause such as `except -1`.
    pub declares_exception: bool,
    pub is_nogil: bool,
}

struct Respelling<'a> {
    text: &'a str,
    python: Vec<u8>,
    declarations: Declarations,
}

pub fn respell(text: &str) -> (String, Declarations) {
    let mut respelling = Respelling { text, python: text.into(), declarations: Declarations::default() };
    respelling.module(&tokens::lines(text, 0..text.len()));
    (String::from_utf8(respelling.python).expect("only whole characters are replaced"), respelling.declarations)
}

impl Respelling<'_> {
    /// Line ends go too, since only offsets have to hold.
    fn blank(&mut self, from: usize, to: usize) {
        self.python[from..to].fill(b' ');
    }

    /// Puts `word` at the start of the text from `from` to `to`, and blanks the rest. It must fit.
    fn replace(&mut self, from: usize, to: usize, word: &str) {
        self.blank(from, to);
        self.python[from..][..word.len()].copy_from_slice(word.as_bytes());
    }

    fn replace_token(&mut self, token: Token, word: &str) {
        self.replace(token.start, token.end(), word);
    }
}
