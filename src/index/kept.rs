//! The keys and values of what the index and a scope keep.

use crate::ir::Name;
use crate::ir::Wrapper;
use crate::ir::{Constant, FunctionId};
use crate::lang::cpp::syntax::ClassBody;
use crate::vfs::FileId;
use rustc_hash::FxHashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub file: FileId,
    pub offset: u32,
    /// A macro's number of arguments, or the position of a helper's status.
    pub variant: Option<u32>,
    /// The position of a macro's argument that is a status code, and that code.
    pub given_code: Option<(u32, Constant)>,
    pub is_surely_status: bool,
    /// Set for a wrapper that reaches the limit on depth from here, so that it does not depend on who asked first.
    pub depth: Option<u8>,
}

#[derive(Clone)]
pub enum Expansion {
    Wrapper(Arc<Wrapper>),
    /// A macro that is one name.
    Alias(Name),
    TooLarge,
    /// It does not fit the use, or is a fragment.
    Unusable,
}

/// Names a test of a file whose answer is the same whoever asks. The number tells tests of one kind apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Question(pub &'static str, pub u64);

/// A function or macro, by its file and the offset of its name, and the file in which its own names are looked up.
pub type Lead = (FunctionId, FileId);

/// What the tokens of one function or macro show.
#[derive(Default)]
pub struct Mentioned {
    pub has_cuda: bool,
    pub queues_callback: bool,
    pub is_short: bool,
    /// Those that may be a function, a macro or a class. Empty if it has CUDA itself.
    pub names: Vec<Name>,
}

/// For one file name: each path that it resolves to, and the files that include that.
pub type Includers = FxHashMap<PathBuf, Vec<PathBuf>>;

/// A class and then its bases, nearest first, each with the definitions of its name.
pub type Ancestry = Rc<[(Name, Vec<Arc<ClassBody>>)]>;

/// Where one file has one word.
pub struct Mentions {
    pub macros: Vec<Name>,
    /// The methods that have it bare, under their class and under each of its bases.
    pub in_methods: FxHashMap<Name, Vec<FunctionId>>,
    pub elsewhere: Vec<FunctionId>,
}
