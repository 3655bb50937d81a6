//! Child processes whose failures explain themselves.

use std::process::{Command, Output, Stdio};

use crate::Result;

pub fn output_of(command: &mut Command) -> Result<Output> {
    let output = command.stdin(Stdio::null()).output();
    output.map_err(|error| format!("cannot run {:?}: {error}", command.get_program()).into())
}

/// Gives the standard output of a command that must end with one of `exit_codes`.
pub fn stdout_of(command: &mut Command, exit_codes: &[i32]) -> Result<String> {
    let output = output_of(command)?;
    if !output.status.code().is_some_and(|code| exit_codes.contains(&code)) {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?} ended with {}\n{stderr}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
