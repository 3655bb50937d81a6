//! The command line.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ColorChoice, Parser, Subcommand, ValueHint, value_parser};

use crate::output::Format;
use crate::settings::{Level, Origin, Priority};

const EXIT_CODES: &str = "\
Exit codes:
  0  Nothing at or above --fail-on remains
  1  Something does, or --diff would change a file
  2  Bad usage, or a file could not be read, analysed or written";

#[derive(Parser)]
#[command(version, about, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report, and optionally fix, faults in CUDA error handling
    #[command(after_help = EXIT_CODES)]
    Lint(Box<Lint>),
    /// Explain a rule, or a CUDA error by name or number
    Explain {
        /// For example uncleared-error, cudaErrorIllegalAddress or 704
        #[arg(value_name = "RULE|ERROR", allow_negative_numbers = true)]
        topic: String,
    },
    /// List the rules
    Rules,
    /// Show what each check macro and helper was understood to do
    Macros {
        /// Files and directories
        #[arg(value_name = "PATH", default_value = ".")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        scope: Scope,
    },
    /// Print a file's flow graphs and summaries, to debug a finding; the format is not stable
    Dump {
        /// The source file
        file: PathBuf,
        /// Print only the functions and macros of this name
        #[arg(long, value_name = "NAME")]
        function: Option<String>,
        /// Print the fuller graphs that the rules on values see
        #[arg(long)]
        memory: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Run the language server on standard input and output
    Server {
        /// Changes nothing; some editors add it
        #[arg(long)]
        stdio: bool,
    },
    /// Write a cudacheck.toml that fits this tree
    Init,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(group(ArgGroup::new("fixing").args(["fix", "diff"]).multiple(true)))]
pub struct Lint {
    /// Files and directories, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// The path that standard input stands for
    #[arg(long, value_name = "FILE")]
    pub stdin_filename: Option<PathBuf>,

    /// Run only these rules, whatever the settings say; a glob such as 'unchecked-*' names several
    #[arg(long, value_name = "RULE,...", value_delimiter = ',', help_heading = "Findings")]
    pub select: Vec<String>,
    /// Turn off these rules
    #[arg(long, value_name = "RULE,...", value_delimiter = ',', help_heading = "Findings")]
    pub ignore: Vec<String>,
    /// The lowest level that makes the exit code 1 [default: the settings' one, or warning]
    #[arg(long, value_name = "LEVEL", help_heading = "Findings")]
    pub fail_on: Option<Level>,
    /// Exit 0 in place of 1
    #[arg(long, help_heading = "Findings")]
    pub exit_zero: bool,
    /// Leave out the findings below this level
    #[arg(long, value_name = "LEVEL", help_heading = "Findings")]
    pub min_level: Option<Level>,
    /// Leave out the findings below this priority; `low` prints them all
    #[arg(long, value_name = "PRIORITY", help_heading = "Findings")]
    pub min_priority: Option<Priority>,
    /// Leave out the findings in files of any other origin
    #[arg(long, value_name = "ORIGIN,...", value_delimiter = ',', help_heading = "Findings")]
    pub origin: Vec<Origin>,
    /// Exit 2 if a call or a file was not analysed
    #[arg(long, help_heading = "Findings")]
    pub fail_on_unanalysed: bool,

    /// Leave out the findings that this baseline accepts
    #[arg(long, value_name = "FILE", help_heading = "Old findings")]
    pub baseline: Option<PathBuf>,
    /// Do not use the baseline that the settings name
    #[arg(long, conflicts_with_all = ["baseline", "prune_baseline"], help_heading = "Old findings")]
    pub no_baseline: bool,
    /// Accept all present findings into a baseline [default: the settings' one, or cudacheck-baseline.json]
    #[arg(long, value_name = "FILE", help_heading = "Old findings")]
    #[arg(conflicts_with_all = ["baseline", "changed_since", "fixing", "min_level", "min_priority", "origin", "prune_baseline"])]
    pub write_baseline: Option<Option<PathBuf>>,
    /// Remove from the baseline what is no longer found; it never adds
    #[arg(long, conflicts_with_all = ["diff", "stdin_filename"], help_heading = "Old findings")]
    pub prune_baseline: bool,
    /// Report only the findings that are new since your branch left this git commit
    #[arg(long, value_name = "REF", value_hint = ValueHint::Other, help_heading = "Old findings")]
    pub changed_since: Option<String>,
    /// Keep only the findings that the staged change brings, in any file; if a named file is not staged, all those of the named files
    #[arg(long, help_heading = "Old findings")]
    #[arg(conflicts_with_all = ["changed_since", "write_baseline", "prune_baseline", "stdin_filename"])]
    pub hook: bool,

    /// Apply the safe fixes, then report what remains
    #[arg(long, help_heading = "Fixes")]
    pub fix: bool,
    /// Print the fixes as a patch and write nothing
    #[arg(long, conflicts_with = "format", help_heading = "Fixes")]
    pub diff: bool,
    /// With --fix or --diff, also use the fixes that can change behaviour
    #[arg(long, requires = "fixing", help_heading = "Fixes")]
    pub unsafe_fixes: bool,

    /// How to print the findings
    #[arg(long, default_value = "human", help_heading = "Output")]
    pub format: Format,
    /// Write the findings here in place of standard output
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub output_file: Option<PathBuf>,
    /// When to use colour; auto respects NO_COLOR
    #[arg(long, value_name = "WHEN", default_value = "auto", help_heading = "Output")]
    pub color: ColorChoice,
    /// Count the findings by rule, and name each function that reached a limit
    #[arg(long, help_heading = "Output")]
    pub statistics: bool,

    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Files and settings")]
pub struct Scope {
    /// Read these settings in place of cudacheck.toml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Read neither cudacheck.toml nor compile_commands.json
    #[arg(long, conflicts_with = "config")]
    pub no_config: bool,
    /// Skip the files and directories that match
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Apply excludes also to the paths on the command line
    #[arg(long)]
    pub force_exclude: bool,
    /// Look for included headers here
    #[arg(short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub include_dirs: Vec<PathBuf>,
    /// The number of threads [default: one for each core, up to 8]
    #[arg(short, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
}
