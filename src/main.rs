//! The `hayago` command.

fn main() -> std::process::ExitCode {
    hayago::cli::main(std::env::args_os()).into()
}
