//! Rules out, without a search, most of the words that a text does not hold.

use crate::ir::name_key;
use crate::lang::cpp::syntax::is_name_byte;

/// Shorter words are left out: they are most of a text, and few functions have such a name.
const SHORTEST_WORD: usize = 4;

/// One bit for each byte of text, of which each word sets one.
pub struct WordFilter(Vec<u64>);

impl WordFilter {
    pub fn of(text: &[u8]) -> Self {
        let mut filter = Self(vec![0; (text.len() / 64 + 1).next_power_of_two()]);
        for word in text.split(|&byte| !is_name_byte(byte)).filter(|word| word.len() >= SHORTEST_WORD) {
            let (at, bit) = filter.place_of(word);
            filter.0[at] |= bit;
        }
        filter
    }

    pub fn may_hold(&self, word: &[u8]) -> bool {
        let (at, bit) = self.place_of(word);
        word.len() < SHORTEST_WORD || self.0[at] & bit != 0
    }

    fn place_of(&self, word: &[u8]) -> (usize, u64) {
        let key = name_key(word);
        ((key >> 6) as usize & (self.0.len() - 1), 1 << (key & 63))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_every_word_and_rules_out_most_others() {
        let text: String = (0..500).map(|number| format!("a.step{number}(x);\n")).collect();
        let filter = WordFilter::of(text.as_bytes());
        let held = |numbers: std::ops::Range<u32>| {
            numbers.filter(|at| filter.may_hold(format!("step{at}").as_bytes())).count()
        };
        assert_eq!(held(0..500), 500);
        assert!(held(500..1000) < 100 && filter.may_hold(b"x"));
    }
}
