//! Turns a file's bytes into text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{Source, Stored};
use crate::limits;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("is not a regular file")]
    NotRegular,
    #[error(
        "is a binary file, or UTF-16 without a byte order mark: it holds NUL bytes; save it as UTF-8, \
         or if all sources are UTF-16, set `encoding = \"utf-16le\"` or \"utf-16be\" in cudacheck.toml"
    )]
    Nuls,
    #[error("is not valid {}, which its byte order mark or the `encoding` setting says it is", .0.name())]
    NotUtf16(&'static Encoding),
    #[error("is larger than the limit of {} MiB", limits::READ_BYTES >> 20)]
    TooLarge,
}

impl Source {
    /// For settings, baselines and build files, to which the `encoding` setting does not apply.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        Self::read_as(path, UTF_8)
    }

    pub fn read_as(path: &Path, encoding: &'static Encoding) -> Result<Self, ReadError> {
        // Opening a FIFO would block, so the type is checked first.
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(ReadError::NotRegular);
        }
        if metadata.len() > limits::READ_BYTES as u64 {
            return Err(ReadError::TooLarge);
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        File::open(path)?.take(limits::READ_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Self::decode(path.to_owned(), bytes, encoding)
    }

    /// A byte order mark wins over `encoding`. Malformed bytes become U+FFFD.
    pub fn decode(path: PathBuf, bytes: Vec<u8>, encoding: &'static Encoding) -> Result<Self, ReadError> {
        if bytes.len() > limits::READ_BYTES {
            return Err(ReadError::TooLarge);
        }
        let (text, encoding, is_malformed) = encoding.decode(&bytes);
        if has_more_than_stray_nuls(&text) {
            return Err(ReadError::Nuls);
        }
        // Nearly any bytes are valid UTF-16, but only the right reading has ASCII in it.
        let lacks_ascii = || !text.is_empty() && !text.bytes().any(|byte| byte.is_ascii());
        if [UTF_16LE, UTF_16BE].contains(&encoding) && (is_malformed || lacks_ascii()) {
            return Err(ReadError::NotUtf16(encoding));
        }
        let lines_end_in_cr = !text.contains('\n') && text.contains('\r');
        let (text, bytes) = match text {
            _ if lines_end_in_cr => (text.replace('\r', "\n"), Some(bytes)),
            Cow::Borrowed(text) if text.len() == bytes.len() => {
                (String::from_utf8(bytes).expect("the text was borrowed from these bytes"), None)
            }
            text => (text.into_owned(), Some(bytes)),
        };
        Ok(Self { stored: Stored { encoding, bytes, is_malformed, lines_end_in_cr }, ..Self::new(path, text) })
    }
}

/// Compilers read a stray NUL as a blank, and some tools pad the end of a file with them.
fn has_more_than_stray_nuls(text: &str) -> bool {
    let mut nuls = memchr::memchr_iter(0, text.trim_end_matches('\0').as_bytes());
    text.starts_with('\0') || nuls.nth(limits::STRAY_NULS).is_some()
}
