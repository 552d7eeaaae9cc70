//! `hayago bench search`.

use std::time::Instant;

use crate::{
    constant::ConstantBackend,
    engine::{Player, Strategy},
    eval::Evaluator,
    net::MAX_BATCH,
    search::{Method, Models, Search},
    setup::Stable,
};
use anyhow::{Context, Result, bail};
use clap::{Args, value_parser};
use serde_json::json;

use super::{
    bench::sample_positions,
    options::{Options, batch_size},
    peak_memory_mib, print,
};

#[derive(Args)]
pub struct Arguments {
    /// Visits to make
    #[arg(long, value_name = "N", default_value = "200000",
        value_parser = super::options::visits)]
    visits: u32,
    /// Positions in a batch
    #[arg(long, value_name = "N", default_value = "8", value_parser = batch_size)]
    batch: usize,
    /// Keep this many leaves in flight, in batches that all threads share, as for a GPU
    #[arg(long, value_name = "N", conflicts_with = "batch",
        value_parser = value_parser!(u16).range(4..=4 * MAX_BATCH as i64))]
    leaves: Option<u16>,
    /// Search as this player would, on the real back end
    #[arg(long, value_name = "PLAYER", conflicts_with_all = ["batch", "leaves"])]
    player: Option<Player>,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let game = sample_positions(1, options)?.pop().context("no position was sampled")?;
    let (threads, cache_bytes, seed) = (options.threads(), options.cache_bytes(), options.seed());
    let (method, models, evaluator) = match arguments.player.as_ref().map(|player| &player.strategy)
    {
        Some(Strategy::Engine(settings, files)) => {
            let mut stable = Stable::new(options);
            let models = stable.models(settings, files)?;
            (settings.method, models, stable.open()?.evaluator(threads, cache_bytes, seed)?)
        }
        Some(_) => bail!("that player does not use this search"),
        None => {
            let backend = match arguments.leaves {
                // Three batches in the lanes, and one being gathered.
                Some(leaves) => ConstantBackend::new(usize::from(leaves) / 4, 3).like_a_gpu(),
                None => ConstantBackend::new(arguments.batch, threads),
            };
            let evaluator = Evaluator::new(&backend, cache_bytes, seed)?;
            (Method::default().with_lambda(0.0), Models::new(options.patterns(None)?), evaluator)
        }
    };
    let mut search = Search::new(method, models, options.tree_bytes(), seed)?;
    let started = Instant::now();
    // A player searches as it does on a clock, where it sets its own pace.
    let limit = arguments.player.is_none().then_some(arguments.visits);
    search.start(&game, None, limit);
    search
        .run(&evaluator, threads, |search| limit.is_some() || search.visits() < arguments.visits)?;
    let (seconds, visits) = (started.elapsed().as_secs_f64(), f64::from(search.visits()));

    let (rate, evaluation_rate) = (visits / seconds, evaluator.computed() as f64 / seconds);
    let collided = search.collisions() as f64 / (search.collisions() as f64 + visits);
    let json = json!({
        "per_second": rate,
        "evaluations_per_second": evaluation_rate,
        "visits": search.visits(),
        "threads": threads,
        "collisions": collided,
        "longest_pause_seconds": search.longest_pause().as_secs_f64(),
        "tree_bytes": search.bytes(),
        "peak_memory_mib": peak_memory_mib(),
    });
    let text = format!(
        "{rate:.0} visits/s and {evaluation_rate:.0} evaluations/s; {:.1}% of descents collided; the tree holds {} MiB",
        100.0 * collided,
        search.bytes() >> 20,
    );
    print(options, &json, text)
}
