//! One line for each finding, as compilers print them.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::text::{inert, inert_path};
use super::{Listing, Located, Run};
use crate::settings::Level;

pub fn write(out: &mut dyn Write, run: &Run, color: bool) -> io::Result<()> {
    let listing = Listing::new(run.report, run.working_directory);
    super::write_each(out, &listing.findings(), "", |out, Located { path, source, finding }| {
        let place = source.position(finding.span.start);
        let style = if color { style(finding.level) } else { Style::new() };
        write!(out, "{}:{}:{}: ", inert_path(path), place.line, place.column)?;
        writeln!(out, "{style}{}{style:#}: {} [{}]", finding.level.name(), inert(&finding.message), finding.rule)
    })
}

fn style(level: Level) -> Style {
    let color = match level {
        Level::Note => AnsiColor::Cyan,
        Level::Warning => AnsiColor::Yellow,
        Level::Error => AnsiColor::Red,
    };
    color.on_default().bold()
}
