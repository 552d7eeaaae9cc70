//! The `hayago` command.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    match cli::run() {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has gone, as with `| head`, and wants no more.
        Err(error) if cli::is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            cli::log(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
