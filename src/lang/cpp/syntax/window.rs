//! The lexer's fast path. It classifies 64 bytes at once, and reads names, integers and punctuators off the bits.

use wide::i8x16;

use super::token::{Kind, Token};
use super::vocabulary;
use crate::source::Span;

const WIDTH: usize = 64;

/// One bit for each byte of a name or number, and one for each byte that is not blank.
fn classify(window: &[u8]) -> (u64, u64) {
    let (mut in_word, mut visible) = (0, 0);
    for (index, chunk) in window.as_chunks::<16>().0.iter().enumerate() {
        let bytes = wide::bytemuck::cast::<_, i8x16>(*chunk);
        let all = |byte: u8| i8x16::splat(byte.cast_signed());
        let within = |bytes: i8x16, low: u8, high: u8| bytes.simd_gt(all(low - 1)) & bytes.simd_lt(all(high + 1));
        let is_wide = bytes.simd_lt(all(0));
        let is_word = within(bytes | all(0x20), b'a', b'z')
            | within(bytes, b'0', b'9')
            | bytes.simd_eq(all(b'_'))
            | bytes.simd_eq(all(b'$'))
            | is_wide;
        in_word |= u64::from(is_word.to_bitmask()) << (16 * index);
        visible |= u64::from((bytes.simd_gt(all(b' ')) | is_wide).to_bitmask()) << (16 * index);
    }
    (in_word, visible)
}

/// Adds the tokens from `at` on, until one needs a closer look. Returns where the last of them ends.
pub fn plain_tokens(bytes: &[u8], mut at: usize, tokens: &mut Vec<Token>) -> usize {
    while let Some(window) = bytes[at..].first_chunk::<{ WIDTH + 1 }>() {
        let (in_word, visible) = classify(&window[..WIDTH]);
        let mut starts = visible & !(in_word & (in_word << 1));
        let mut end = 0;
        while starts != 0 {
            let start = starts.trailing_zeros() as usize % WIDTH;
            let first = window[start];
            starts &= starts - 1;
            let (kind, length) = if in_word >> start & 1 == 1 {
                let length = (in_word >> start).trailing_ones() as usize;
                if start + length >= WIDTH {
                    break;
                }
                let next = window[start + length];
                if first.is_ascii_digit() {
                    if matches!(next, b'.' | b'+' | b'-' | b'\'') || is_in_table(tokens) {
                        return at + end;
                    }
                    (Kind::Number, length)
                } else if !first.is_ascii() || matches!(next, b'"' | b'\'') {
                    return at + end;
                } else {
                    (vocabulary::word(&window[start..start + length]), length)
                }
            } else {
                let (kind, length) = vocabulary::plain_punctuator(first, window[start + 1]);
                if length == 0 {
                    return at + end;
                }
                starts &= !(u64::from(length & 2) << start);
                (kind, usize::from(length))
            };
            end = start + length;
            tokens.push(Token { span: Span::new(at + start, at + end), kind, link: 0 });
        }
        if end == 0 {
            break;
        }
        at += end;
    }
    at
}

/// No call has so many numbers in a row, so they are data.
pub fn is_in_table(tokens: &[Token]) -> bool {
    let recent = tokens.last_chunk::<64>();
    recent.is_some_and(|recent| {
        recent.iter().rev().all(|token| matches!(token.kind, Kind::Number | Kind::Comma | Kind::Sign))
    })
}
