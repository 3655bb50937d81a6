//! Standard output and standard error. A reader that went away is no error.

use std::io::{self, BufWriter, Write};

use anstream::AutoStream;
use anyhow::{Context, Result};
use clap::ColorChoice;

use crate::output::text::inert;

const BUFFER_BYTES: usize = 64 << 10;

pub fn print(bytes: &[u8]) -> Result<()> {
    to_stdout(|out| out.write_all(bytes))
}

pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    buffered(io::stdout(), write).context("standard output cannot be written")
}

pub fn buffered(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// `to_stdout` is false when the text goes anywhere else.
pub fn use_color(choice: ColorChoice, to_stdout: bool) -> bool {
    match choice {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        // Making the stream is what turns on escape sequences in a Windows console.
        ColorChoice::Auto => {
            to_stdout && AutoStream::auto(io::stdout()).current_choice() == anstream::ColorChoice::AlwaysAnsi
        }
    }
}

/// Writes `text`, which must be inert already, to standard error.
pub fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn inform(message: &str) {
    tell(&format!("{}\n", inert(message)));
}

pub fn warning(message: &str) {
    inform(&format!("warning: {message}"));
}

pub fn error(message: &str) {
    inform(&format!("error: {message}"));
}
