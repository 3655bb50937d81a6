//! What the words of a name suggest, by the lists in `rules/words.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

/// No run of listed words is longer, in bytes.
const LONGEST_COMPOUND: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hint {
    Logs,
    Fatal,
    Error,
    Outcome,
    Check,
    Clear,
    Gpu,
    Waits,
    Device,
    Status,
    Text,
    Conversion,
    Negation,
    Guard,
    Unfinished,
    Context,
    Switches,
    Repeats,
    Setup,
    Bookkeeping,
    Default,
    Host,
    Platform,
    Debugging,
    Version,
    Neutral,
}

static WORDS: LazyLock<FxHashMap<Box<[u8]>, u32>> = LazyLock::new(|| {
    let lists: BTreeMap<Hint, String> =
        toml::from_str(include_str!("../../rules/words.toml")).expect("the embedded word lists are valid");
    let mut words = FxHashMap::default();
    for (hint, list) in lists {
        for word in list.split_ascii_whitespace() {
            *words.entry(word.as_bytes().into()).or_default() |= 1 << hint as u32;
        }
    }
    words
});

#[derive(Clone, Copy, Default)]
pub struct Hints(u32);

impl Hints {
    pub fn of(name: &str) -> Self {
        Self(words(name.as_bytes()).filter_map(hints_of_word).fold(0, |all, hints| all | hints))
    }

    pub fn has(self, hint: Hint) -> bool {
        self.0 & 1 << hint as u32 != 0
    }

    pub fn is_about_errors(self) -> bool {
        self.has(Hint::Error) || self.has(Hint::Outcome) || self.has(Hint::Check)
    }

    pub fn is_fatal(self) -> bool {
        self.has(Hint::Fatal) && !self.has(Hint::Negation)
    }

    /// Like `errorString` or `to_str`.
    pub fn describes(self) -> bool {
        self.has(Hint::Text) && (self.has(Hint::Error) || self.has(Hint::Status) || self.has(Hint::Conversion))
    }

    pub fn only_logs(self) -> bool {
        self.describes() || (self.has(Hint::Logs) && !self.is_fatal())
    }

    /// Like `DeviceGuard`, `setContext` or `use_gpu`.
    pub fn may_select_device(self) -> bool {
        self.has(Hint::Device) || self.has(Hint::Context) || (self.has(Hint::Gpu) && self.has(Hint::Guard))
    }

    /// The same for a class, of which a `DeviceBuffer` is none.
    pub fn is_device_guard(self) -> bool {
        self.may_select_device() && [Hint::Guard, Hint::Switches, Hint::Context].iter().any(|&hint| self.has(hint))
    }

    /// For a condition that chooses whether to use a GPU at all, rather than how to debug it.
    pub fn chooses_platform(self) -> bool {
        self.has(Hint::Platform) && !self.has(Hint::Debugging) && !self.has(Hint::Waits) && !self.is_about_errors()
    }
}

pub fn lower_case(name: &str) -> Vec<String> {
    words(name.as_bytes()).map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()).collect()
}

/// `CUDAGetLast_error2` gives `CUDA`, `Get`, `Last` and `error`.
fn words(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(u8::is_ascii_alphabetic)?..];
        let capitals = rest.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        let small = rest[capitals..].iter().take_while(|byte| byte.is_ascii_lowercase()).count();
        let length = if capitals > 1 && small > 0 { capitals - 1 } else { capitals + small };
        rest.split_off(..length)
    })
}

fn hints_of_word(word: &[u8]) -> Option<u32> {
    let mut small = [0; LONGEST_COMPOUND];
    let small = small.get_mut(..word.len())?;
    small.copy_from_slice(word);
    small.make_ascii_lowercase();
    // For each length, the hints of that start of the word, if it is made of listed words.
    let mut starts = [None; LONGEST_COMPOUND + 1];
    starts[0] = Some(0);
    for start in 0..small.len() {
        let Some(before) = starts[start] else { continue };
        for end in start + 2..=small.len() {
            starts[end] = starts[end].or_else(|| WORDS.get(&small[start..end]).map(|hints| before | hints));
        }
    }
    starts[small.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_count() {
        for name in ["die", "Die", "must_die", "logAndDIE", "GPUFatal", "CUDAFATAL", "exit2"] {
            assert!(Hints::of(name).is_fatal(), "{name}");
        }
        for name in ["compute_gradient", "diet", "kNonFatal", "quite", "EXITED_BLOCKS"] {
            assert!(!Hints::of(name).is_fatal(), "{name}");
        }
        assert!(Hints::of("gpuErrchk").is_about_errors() && Hints::of("CUDACHECK").has(Hint::Gpu));
        assert!(!Hints::of("terrain_ship").is_about_errors() && !Hints::of("terrain_ship").has(Hint::Gpu));
    }
}
