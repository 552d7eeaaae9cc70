//! `hayago bench`.

use std::{hint::black_box, path::PathBuf, time::Instant};

use crate::{
    cuda::{Device, Products},
    features,
    go::{Game, KoRule, Position, Size},
    net::{Input, Network, Precision, Runner},
    rollout::Playout,
    sampling,
    setup::{Source, Stable},
};
use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use super::{
    bench_search, bench_serve,
    options::{Options, RandomNetwork, batch_size, seconds},
    peak_memory_mib, play, print, read_games,
};

#[derive(Subcommand)]
pub enum Part {
    /// Evaluations a second, from packed planes to probabilities in host memory
    Net {
        #[command(flatten)]
        network: RandomNetwork,
        /// Positions in a batch [default: what suits the back end]
        #[arg(long, value_name = "N", value_parser = batch_size)]
        batch: Option<usize>,
        #[command(flatten)]
        time: Time,
    },
    /// Positions a second on one thread: legal moves and all planes, ladders included
    Features {
        /// SGF files to take the positions from [default: seeded games of the embedded network]
        files: Vec<PathBuf>,
        #[command(flatten)]
        time: Time,
    },
    /// Whole games a second that one thread rolls out from the empty 19x19 board
    Rollout(Time),
    /// Visits a second in a middle game, with features and the queue but a constant-time evaluator
    Search(bench_search::Arguments),
    /// Evaluations a second in a match
    Match {
        #[command(flatten)]
        arguments: play::Arguments,
        /// Use a constant-time evaluator with a GPU's batches, which shows the host's own ceiling
        #[arg(long)]
        constant: bool,
    },
    /// Positions a second through a server on loopback, and the time that a request takes
    Serve(bench_serve::Arguments),
    /// Operations a second in bare wgmma products on an H100, and whether shifted ones are exact
    Wgmma(Time),
}

#[derive(Args, Clone, Copy)]
pub struct Time {
    /// How long to measure
    #[arg(long, default_value = "2", value_parser = seconds)]
    pub seconds: f64,
}

/// Positions from the embedded network's games, whichever network is being timed.
pub fn sample_positions(count: usize, options: &Options) -> Result<Vec<Game>> {
    Ok(sampling::positions(&Network::embedded()?, count, options.threads(), options.seed())?)
}

/// What a back end is timed on.
pub fn sample_inputs(options: &Options) -> Result<Vec<Input>> {
    Ok(sample_positions(64, options)?.iter().map(Input::of).collect())
}

pub fn run(part: &Part, options: &Options) -> Result<()> {
    match part {
        Part::Net { network, batch, time } => {
            net(&network.or_source(options)?, *batch, time, options)
        }
        Part::Features { files, time } => planes(files, time, options),
        Part::Search(arguments) => bench_search::run(arguments, options),
        Part::Serve(arguments) => bench_serve::run(arguments, options),
        Part::Rollout(time) => rollout(time, options),
        Part::Wgmma(time) => wgmma(time, options),
        Part::Match { arguments, constant } => {
            let open = |stable: &Stable| {
                if *constant { Ok(stable.open_constant()) } else { stable.open() }
            };
            play::play(arguments, options, open, |json, text| {
                json["per_second"] = json["evaluations_per_second"].clone();
                json["peak_memory_mib"] = json!(peak_memory_mib());
                text.extend(peak_memory_mib().map(|most| format!(", in at most {most} MiB")));
            })
        }
    }
}

fn net(source: &Source, batch: Option<usize>, time: &Time, options: &Options) -> Result<()> {
    let (backend, network) = (options.backend(source)?, source.summary());
    let capabilities = backend.capabilities();
    let batch = batch.unwrap_or(capabilities.bulk_batch);
    let positions = sample_inputs(options)?;
    let rate = Runner::with_batch(backend.as_ref(), batch)?.throughput(&positions, time.seconds)?;
    let operations = rate * network.operations as f64;
    let json = json!({
        "per_second": rate,
        "batch": batch,
        "filters": network.filters,
        "operations_per_second": operations,
        "backend": capabilities,
    });
    let text = format!(
        "{rate:.0} evaluations/s at batch {batch}, worth {:.0} GOP/s of plain convolution",
        operations / 1e9
    );
    print(options, &json, text)
}

fn planes(files: &[PathBuf], time: &Time, options: &Options) -> Result<()> {
    // Far too many for the branch predictor to learn.
    const COUNT: usize = 2048;
    let positions: Vec<Position> = if files.is_empty() {
        sample_positions(COUNT / 4, options)?.iter().map(|game| game.position().clone()).collect()
    } else {
        let corpus = read_games(files, options)?;
        corpus
            .spread(COUNT)
            .into_iter()
            .filter_map(|index| Some(corpus.sample(index)?.position))
            .collect()
    };
    let (started, mut done) = (Instant::now(), 0);
    while done == 0 || started.elapsed().as_secs_f64() < time.seconds {
        for position in &positions {
            black_box(features::encode(position, position.legal_points(KoRule::Simple, |_| false)));
        }
        done += positions.len();
    }
    let rate = done as f64 / started.elapsed().as_secs_f64();
    let json =
        json!({ "per_second": rate, "microseconds": 1e6 / rate, "positions": positions.len() });
    print(options, &json, format!("{rate:.0} positions/s, {:.2} microseconds each", 1e6 / rate))
}

fn rollout(time: &Time, options: &Options) -> Result<()> {
    let (patterns, empty) = (options.patterns(None)?, Position::new(Size::FULL));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(options.seed());
    let (started, mut games, mut moves) = (Instant::now(), 0, 0);
    while games == 0 || started.elapsed().as_secs_f64() < time.seconds {
        let mut playout = Playout::new(&patterns, &empty);
        moves += playout.finish(&mut random);
        black_box(playout.areas());
        games += 1;
    }
    let (rate, length) =
        (f64::from(games) / started.elapsed().as_secs_f64(), moves as f64 / f64::from(games));
    let text = format!(
        "{rate:.0} games/s of {length:.0} moves, {:.0} nanoseconds a move",
        1e9 / (rate * length)
    );
    print(options, &json!({ "per_second": rate, "moves_per_game": length }), text)
}

fn wgmma(time: &Time, options: &Options) -> Result<()> {
    let precision = options.precision.unwrap_or(Precision::Int8);
    ensure!(precision != Precision::Fp32, "wgmma is timed in int8 or fp16");
    let products = Products::measure(&Device::first()?, precision, time.seconds)?;
    let mut json = json!(products);
    json["per_second"] = json!(products.sustained_operations);
    let slowest = products.clocks_per_product.iter().copied().fold(0.0, f64::max);
    let text = format!(
        "{:.0} TOP/s sustained in {precision}; a product takes {:.1} clocks unshifted, and at most {slowest:.1} shifted",
        products.sustained_operations / 1e12,
        products.clocks_per_product[0],
    );
    let printed = print(options, &json, text);
    ensure!(
        products.inexact_shifts.is_empty(),
        "these shifts are not exact: {:?}",
        products.inexact_shifts
    );
    printed
}
