//! Makes edits to the text in the file's own bytes, so that no other byte changes.

use std::borrow::Cow;

use encoding_rs::{Decoder, Encoding, UTF_16BE, UTF_16LE};

use super::{Source, Span};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the new text cannot be written in {}; check `encoding` in cudacheck.toml", .0.name())]
pub struct SpliceError(&'static Encoding);

impl Source {
    /// The same file with each span replaced. The spans are sorted and disjoint.
    pub fn spliced(&self, edits: &[(Span, &str)]) -> Result<Self, SpliceError> {
        let error = || SpliceError(self.stored.encoding);
        let (mut bytes, mut text) = (Vec::new(), String::new());
        let (mut copied_bytes, mut copied_text) = (0, 0);
        let mut offsets = ByteOffsets::new(self);
        for &(span, new) in edits {
            let (start, end) = (offsets.of(span.start), offsets.of(span.end));
            bytes.extend(self.bytes().get(copied_bytes..start).ok_or_else(error)?);
            bytes.extend(self.encode(new).ok_or_else(error)?);
            text.extend([&self.text[copied_text..span.start as usize], new]);
            (copied_bytes, copied_text) = (end, span.end as usize);
        }
        bytes.extend(&self.bytes()[copied_bytes..]);
        text += &self.text[copied_text..];
        // New bytes can join a malformed neighbour, and then read as something else.
        let spliced = Self::decode(self.path.clone(), bytes, self.stored.encoding);
        spliced.ok().filter(|spliced| spliced.text == text).ok_or_else(error)
    }

    fn encode(&self, text: &str) -> Option<Vec<u8>> {
        // Text that a fix copied from the file has lost its malformed bytes.
        if self.is_malformed() && text.contains(char::REPLACEMENT_CHARACTER) {
            return None;
        }
        let text: Cow<str> = if self.stored.lines_end_in_cr { text.replace('\n', "\r").into() } else { text.into() };
        // encoding_rs has no encoder for UTF-16.
        let utf16 = |order: fn(u16) -> [u8; 2]| Some(text.encode_utf16().flat_map(order).collect());
        match self.stored.encoding {
            encoding if encoding == UTF_16LE => utf16(u16::to_le_bytes),
            encoding if encoding == UTF_16BE => utf16(u16::to_be_bytes),
            encoding => {
                let (bytes, _, lacks_a_character) = encoding.encode(&text);
                (!lacks_a_character).then(|| bytes.into_owned())
            }
        }
    }
}

/// Maps ascending offsets in the text to offsets in the bytes, by decoding up to each.
struct ByteOffsets<'a> {
    /// `None` when the two are the same.
    bytes: Option<&'a [u8]>,
    decoder: Decoder,
    bytes_read: usize,
    text_written: usize,
}

impl<'a> ByteOffsets<'a> {
    fn new(source: &'a Source) -> Self {
        Self {
            bytes: source.stored.bytes.as_deref(),
            decoder: source.stored.encoding.new_decoder_without_bom_handling(),
            bytes_read: Encoding::for_bom(source.bytes()).map_or(0, |(_, length)| length),
            text_written: 0,
        }
    }

    fn of(&mut self, offset: u32) -> usize {
        let offset = offset as usize;
        let Some(bytes) = self.bytes else { return offset };
        while self.text_written < offset && self.bytes_read < bytes.len() {
            let is_last = self.bytes_read + 1 == bytes.len();
            let (_, read, written, _) =
                self.decoder.decode_to_utf8(&bytes[self.bytes_read..][..1], &mut [0; 32], is_last);
            self.bytes_read += read;
            self.text_written += written;
        }
        // A character proves to be cut short only at the ASCII byte after it, and the two come out together.
        self.bytes_read.saturating_sub(self.text_written.saturating_sub(offset))
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, SHIFT_JIS, UTF_8, WINDOWS_1252};

    use super::*;

    fn source(bytes: &[u8], encoding: &'static Encoding) -> Source {
        Source::decode("a.cu".into(), bytes.to_vec(), encoding).unwrap()
    }

    #[test]
    fn an_edit_lands_on_its_bytes_among_any_others() {
        let mut random = fastrand::Rng::with_seed(1);
        for encoding in [UTF_8, WINDOWS_1252, GBK, SHIFT_JIS] {
            for _ in 0..2000 {
                let mut noise = || -> Vec<u8> { (0..random.usize(..6)).map(|_| random.u8(b'0'..)).collect() };
                let (before, after) = ([b" ", &*noise()].concat(), [&*noise(), b" \xE9"].concat());
                let original = source(&[&before, &b"!"[..], &after].concat(), encoding);
                let at = original.text.find('!').unwrap();
                let edits = [(Span::new(at, at + 1), "(!)"), (Span::at(original.text.len() as u32), "\n")];
                assert_eq!(original.spliced(&edits).unwrap().bytes(), [&before, &b"(!)"[..], &after, b"\n"].concat());
            }
        }
    }

    #[test]
    fn text_that_the_file_cannot_hold_is_refused() {
        let append = |source: Source, text| source.spliced(&[(Span::at(source.text.len() as u32), text)]).err();
        assert_eq!(append(source(b"a", WINDOWS_1252), "能"), Some(SpliceError(WINDOWS_1252)));
        assert_eq!(append(source(b"\xE9 ", UTF_8), "\u{fffd}"), Some(SpliceError(UTF_8)));
        assert_eq!(append(source(b"\x94", SHIFT_JIS), "C"), Some(SpliceError(SHIFT_JIS)));
    }

    #[test]
    fn plain_utf8_is_held_once() {
        assert_eq!(source("// é\r\n".as_bytes(), UTF_8).stored.bytes, None);
    }
}
