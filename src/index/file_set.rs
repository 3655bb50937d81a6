//! Sets of files. Neighbours have neighbouring ids, so a word of bits holds many.

use crate::vfs::FileId;

/// Up to 64 files: which word of an endless bit set they are in, and its bits.
pub type Word = (u32, u64);

/// Its words are sorted, and none is zero.
#[derive(Default)]
pub struct FileSet(Box<[Word]>);

impl FileSet {
    pub fn from_words(mut words: Vec<Word>) -> Self {
        // This sort is quick on runs that are sorted already.
        words.sort_by_key(|&(position, _)| position);
        words.dedup_by(|later, first| {
            let is_same = later.0 == first.0;
            first.1 |= if is_same { later.1 } else { 0 };
            is_same
        });
        Self(words.into())
    }

    pub fn words(&self) -> &[Word] {
        &self.0
    }

    pub fn contains(&self, file: FileId) -> bool {
        let (position, bit) = word_of(file);
        self.0.binary_search_by_key(&position, |&(position, _)| position).is_ok_and(|at| self.0[at].1 & bit != 0)
    }
}

pub fn word_of(file: FileId) -> Word {
    (file.0 / u64::BITS, 1 << (file.0 % u64::BITS))
}

pub fn files_in((position, bits): Word) -> impl Iterator<Item = FileId> {
    let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(move |rest| FileId(position * u64::BITS + rest.trailing_zeros()))
}
