//! Arguments and printing. Results go to standard output; progress and logs to standard error.

mod accuracy;
mod analysis;
mod bench;
mod bench_search;
mod bench_serve;
mod eval;
mod gtp;
mod merge;
mod options;
mod patterns;
mod plan;
mod play;
mod profile;
mod ratings;
mod review;
mod serve;
mod standings;
mod verify;
mod views;

use std::{
    ffi::OsString,
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicBool},
};

use crate::{corpus::Corpus, sgf::Skipped, storage};
use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, Parser, Subcommand};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use options::{Common, Options};
use signal_hook::{consts::TERM_SIGNALS, flag};

/// AlphaGo in Rust, on hand-written CUDA and CPU kernels.
#[derive(Parser)]
#[command(name = "hayago", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Common options")]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Play a match, a gauntlet or a round robin
    Match(play::Arguments),
    /// Join the folders of one match, and show its results
    Merge(merge::Arguments),
    /// Rate the players of several matches on one scale
    Ratings(ratings::Arguments),
    /// Run as a GTP 2 engine
    Gtp(gtp::Arguments),
    /// Show the network's policy and value for a position
    Eval(eval::Arguments),
    /// Answer queries in KataGo's JSON analysis protocol
    Analysis(analysis::Searching),
    /// Analyse a game, and write a report of it
    Review(review::Arguments),
    /// Share the network with other processes, by the Open Inference Protocol
    Serve(serve::Arguments),
    /// Score the network against recorded games
    Accuracy(accuracy::Arguments),
    /// Harvest patterns from games, and train the rollout and tree policies
    Patterns(patterns::Arguments),
    /// Time one part of the engine
    #[command(subcommand)]
    Bench(bench::Part),
    /// Check every kernel and precision against the reference
    Verify(verify::Arguments),
    /// Show where a batch's time goes, and sweep the batch size
    Profile(profile::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs a whole command line, the program's name included, and returns its exit status.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let Arguments { command, common } = Arguments::parse_from(words);
    match run(command, common.into()) {
        // A reader that has gone, as with `| head`, wants no more.
        Err(error) if !is_broken_pipe(&error) => {
            log(format_args!("error: {error:#}"));
            1
        }
        _ => 0,
    }
}

fn run(command: Command, options: Options) -> Result<()> {
    match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "hayago", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
        Command::Analysis(arguments) => analysis::serve(&arguments, &options),
        Command::Review(arguments) => review::run(&arguments, &options),
        Command::Serve(arguments) => serve::run(&arguments, &options),
        Command::Match(arguments) => play::run(&arguments, &options),
        Command::Merge(arguments) => merge::run(&arguments, &options),
        Command::Ratings(arguments) => ratings::run(&arguments, &options),
        Command::Gtp(arguments) => gtp::run(&arguments, &options),
        Command::Eval(arguments) => eval::run(&arguments, &options),
        Command::Accuracy(arguments) => accuracy::run(&arguments, &options),
        Command::Patterns(arguments) => patterns::run(&arguments, &options),
        Command::Bench(part) => bench::run(&part, &options),
        Command::Profile(arguments) => profile::run(&arguments, &options),
        Command::Verify(arguments) => verify::run(&arguments, &options),
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// The prefix keeps a GUI that merges both streams from taking a log line for a reply. Standard error
/// has no buffer, so the line goes in one write, which a reply from another thread cannot split.
fn log(message: impl Display) {
    // With standard error closed there is nowhere left to complain.
    let _ = io::stderr().write_all(format!("hayago: {message}\n").as_bytes());
}

/// Prints a command's result in the form that was asked for.
fn print(options: &Options, json: &serde_json::Value, text: impl Display) -> Result<()> {
    if options.json {
        writeln!(io::stdout(), "{json}")?
    } else {
        // It takes the colours out where they are not wanted.
        writeln!(anstream::stdout(), "{text}")?
    }
    Ok(())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Fails before some long work, if its result could not be saved.
fn check_writable(path: &Path) -> Result<()> {
    storage::check_writable(path).with_context(|| cannot_write(path))
}

fn save(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    storage::write_whole(path, contents.as_ref()).with_context(|| cannot_write(path))
}

/// Set by Ctrl-C or a polite kill. A second one ends the process at once.
fn stop_on_signals() -> Result<Arc<AtomicBool>> {
    let (stop, signalled) = (Arc::<AtomicBool>::default(), Arc::<AtomicBool>::default());
    for &signal in TERM_SIGNALS {
        flag::register_conditional_default(signal, signalled.clone())?;
        flag::register(signal, signalled.clone())?;
        flag::register(signal, stop.clone())?;
    }
    Ok(stop)
}

/// Drawn only on a terminal.
fn progress_bar(length: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg} {eta} left")?;
    Ok(ProgressBar::new(length as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}

/// The most that this process has held, where the system says.
fn peak_memory_mib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? >> 10)
}

/// Names a game that is left out.
fn or_skip<T>(game: Result<T, Skipped>) -> Option<T> {
    game.inspect_err(|game| log(format_args!("skipped {game}"))).ok()
}

/// Reads games, and names those that are left out.
fn read_games(files: &[PathBuf], options: &Options) -> Result<Corpus> {
    let corpus = options.pool()?.install(|| Corpus::from_files(files))?;
    corpus.skipped().iter().for_each(|game| log(format_args!("skipped {game}")));
    ensure!(!corpus.is_empty(), "the files hold no 19x19 game with a move in it");
    Ok(corpus)
}
