//! The commands.

mod args;
mod dump;
mod init;
mod lint;
mod macros;
mod progress;
mod terminal;
mod workspace;

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use crate::output::explain;
use crate::output::text::inert_path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Clean = 0,
    Findings = 1,
    Trouble = 2,
}

/// Runs the `cudacheck` command with this process's arguments.
pub fn run() -> ExitCode {
    let exit = match Cli::try_parse() {
        Ok(cli) => run_guarded(cli.command).unwrap_or_else(|error| {
            terminal::error(&format!("{error:#}"));
            Exit::Trouble
        }),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(mistake) => {
            // It quotes the arguments, which a shell's `*` may have filled with any file's name.
            mistake.to_string().lines().for_each(|line| terminal::tell(&format!("{}\n", inert_path(line))));
            Exit::Trouble
        }
    };
    ExitCode::from(exit as u8)
}

fn run_guarded(command: Command) -> Result<Exit> {
    // A panic in one file's analysis is reported as that file's failure.
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|value| value == "0") {
        panic::set_hook(Box::new(|_| {}));
    }
    panic::catch_unwind(AssertUnwindSafe(|| dispatch(command)))
        .unwrap_or_else(|_| Err(anyhow!("internal error; run again with RUST_BACKTRACE=1 and report it as a bug")))
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Lint(arguments) => return lint::run(&arguments),
        Command::Macros { paths, scope } => return macros::run(&paths, &scope),
        Command::Dump { file, function, memory, scope } => {
            return dump::run(&file, function.as_deref(), memory, &scope);
        }
        Command::Server { .. } => return Ok(if crate::server::run()? { Exit::Clean } else { Exit::Findings }),
        Command::Init => init::run()?,
        Command::Explain { topic } => terminal::print(explain::topic(&topic)?.as_bytes())?,
        Command::Rules => terminal::print(explain::rule_list().as_bytes())?,
        Command::Completions { shell } => {
            // clap_complete panics when a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cudacheck", &mut script);
            terminal::print(&script)?;
        }
    }
    Ok(Exit::Clean)
}
