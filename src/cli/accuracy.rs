//! `hayago accuracy`.

use std::{num::NonZero, path::PathBuf};

use anyhow::Result;
use clap::Args;
use hayago::accuracy::Accuracy;
use serde_json::json;

use super::{Options, print, progress_bar, read_games};

#[derive(Args)]
pub struct Arguments {
    /// SGF files or collections, plain or .bz2
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Take this many positions, spread over the games [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<NonZero<usize>>,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let network = options.network()?;
    let corpus = read_games(&arguments.files, options)?;
    let indices = corpus.spread(arguments.limit.map_or(usize::MAX, NonZero::get));
    let (backend, bar) = (options.backend(&network)?, progress_bar(indices.len())?);
    let progress = |done: usize| bar.set_position(done as u64);
    let sums = options
        .pool()?
        .install(|| Accuracy::measure(backend.as_ref(), &corpus, &indices, progress))?;
    drop(bar);

    let top1 = network.heads().policy.as_ref().map(|_| sums.top1());
    let value_mse = network.heads().value.as_ref().and(sums.value_mse());
    let lines = [
        Some(format!("positions  {}", sums.positions)),
        top1.map(|top1| format!("top-1      {:.2}%", 100.0 * top1)),
        value_mse.map(|mse| format!("value MSE  {mse:.4} over the {} with a result", sums.decided)),
    ];
    let json = json!({ "positions": sums.positions, "top1": top1, "value_mse": value_mse });
    print(options, &json, lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
}
