//! `hayago patterns`.

use std::{path::PathBuf, time::Instant};

use crate::rollout::Recipe;
use anyhow::Result;
use clap::{Args, value_parser};
use serde_json::json;

use super::{Options, check_writable, print, progress_bar, read_games, save};

#[derive(Args)]
pub struct Arguments {
    /// SGF files or collections, plain or .bz2, or folders of them
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The patterns file to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// Positions to learn from [default: as many as the games have, up to 16 million]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    positions: Option<u32>,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let (corpus, out) = (read_games(&arguments.files, options)?, &arguments.out);
    check_writable(out)?;
    let positions = arguments.positions.map_or(corpus.len().min(16_000_000), |n| n as usize);
    let (bar, started) = (progress_bar(3 * positions)?, Instant::now());
    let recipe = Recipe { positions, seed: options.seed() };
    let patterns = options.pool()?.install(|| recipe.train(&corpus, |seen| bar.inc(seen as u64)));
    drop(bar);
    save(out, patterns.to_bytes()?)?;
    let seconds = started.elapsed().as_secs_f64();
    let text = format!("wrote {}, from {positions} positions in {seconds:.0} s", out.display());
    print(options, &json!({ "positions": positions, "seconds": seconds }), text)
}
