//! The options that commands share.

use std::{
    fmt::Display,
    num::NonZero,
    ops::{Deref, RangeInclusive},
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum, value_parser};

use super::log;
use crate::{
    go::{Game, KoRule, Komi, Scoring, Size},
    net::{MAX_BATCH, Network, Precision},
    search::MAX_VISITS,
    setup::{Config, Source, Target},
    sgf::{self, Record},
};

/// The evaluation cache's share of `--memory`. The trees have the rest.
const CACHE_SHARE: usize = 16;

#[derive(Clone, Copy, ValueEnum)]
enum PrecisionChoice {
    /// Int8 if the weights passed their int8 check, else floating point
    Auto,
    Int8,
    /// CUDA only
    Fp16,
    /// CPU only
    Fp32,
}

#[derive(Args)]
pub struct Common {
    /// A weights file [default: the embedded network]
    #[arg(long, global = true, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// A patterns file for the rollout and tree policies [default: the embedded one]
    #[arg(long, global = true, value_name = "FILE")]
    patterns: Option<PathBuf>,
    /// Where the network runs: auto (a GPU if one is usable, else the CPU), cuda, cpu, or the
    /// http:// URL of a `hayago serve`
    #[arg(long, global = true, value_name = "WHERE", default_value = "auto")]
    backend: Target,
    /// The tower's arithmetic
    #[arg(long, global = true, value_enum, default_value = "auto")]
    precision: PrecisionChoice,
    /// Force a kernel, of those that `verify` lists; or on a GPU, `portable` or `mixed`
    #[arg(long, global = true, value_name = "NAME")]
    kernel: Option<String>,
    /// Threads to use [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Memory for the search trees and the evaluation cache
    #[arg(long, global = true, value_name = "MIB", default_value = "1024",
        value_parser = value_parser!(u32).range(1..=1 << 20))]
    memory: u32,
    /// Seeds all chance [default: 0, but fresh each time for gtp]
    #[arg(long, global = true, value_name = "N")]
    seed: Option<u64>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

/// The common options, as the commands use them.
pub struct Options {
    config: Config,
    memory: u32,
    pub seed: Option<u64>,
    pub json: bool,
}

impl From<Common> for Options {
    fn from(common: Common) -> Self {
        let Common { weights, patterns, backend, kernel, memory, seed, json, .. } = common;
        let precision = match common.precision {
            PrecisionChoice::Auto => None,
            PrecisionChoice::Int8 => Some(Precision::Int8),
            PrecisionChoice::Fp16 => Some(Precision::Fp16),
            PrecisionChoice::Fp32 => Some(Precision::Fp32),
        };
        let (threads, log) =
            (common.threads.map_or(0, usize::from), Some((|text| log(text)) as fn(&str)));
        let config = Config { weights, patterns, backend, precision, kernel, threads, log };
        Self { config, memory, seed, json }
    }
}

impl Deref for Options {
    type Target = Config;

    fn deref(&self) -> &Config {
        &self.config
    }
}

#[derive(Args)]
pub struct Rules {
    /// Points for White [default: 7.5]
    #[arg(long, allow_negative_numbers = true)]
    pub komi: Option<Komi>,
    /// How the game is counted
    #[arg(long, value_enum, default_value_t)]
    pub rules: Scoring,
    /// Which repetitions are forbidden
    #[arg(long, value_enum, default_value_t)]
    pub ko: KoRule,
}

impl Rules {
    pub fn game(&self, size: Size) -> Game {
        let mut game = Game::with_rules(size, self.ko, self.komi.unwrap_or_default());
        game.set_scoring(self.rules);
        game
    }
}

#[derive(Args)]
pub struct GameFile {
    /// An SGF file or collection, plain or .bz2
    file: PathBuf,
    /// Which of its games, counted from 1
    #[arg(long, value_name = "N", default_value = "1")]
    game: NonZero<usize>,
}

impl GameFile {
    /// What `replay` makes of the game. An error names the file.
    pub fn read<T>(&self, replay: impl FnOnce(Record) -> Result<T>) -> Result<T> {
        let read = || {
            let record = sgf::records(&sgf::read_text(&self.file)?).nth(self.game.get() - 1);
            ensure!(record.is_some() || self.game.get() == 1, "it has no game {}", self.game);
            replay(record.ok_or(sgf::Error::NoGame)??)
        };
        read().with_context(|| format!("cannot load {}", self.file.display()))
    }

    /// Refuses to have the game's own file written over.
    pub fn check_is_not(&self, output: &Path) -> Result<()> {
        let is_same = output
            .canonicalize()
            .is_ok_and(|at| self.file.canonicalize().is_ok_and(|own| own == at));
        ensure!(!is_same, "{} is the game itself, and would be lost", output.display());
        Ok(())
    }
}

#[derive(Args)]
pub struct RandomNetwork {
    /// Use a seeded random network of this width: 64, 128, 192, 256 or 384
    #[arg(long, value_name = "K", conflicts_with = "weights")]
    pub filters: Option<usize>,
    /// Its number of layers
    #[arg(long, value_name = "N", default_value = "12", requires = "filters")]
    layers: usize,
}

impl RandomNetwork {
    /// The random network if one was asked for, else the usual one.
    pub fn or_weights(&self, options: &Options, value_head: bool) -> Result<Network> {
        match self.filters {
            Some(filters) => Ok(Network::random(filters, self.layers, value_head, options.seed())?),
            None => options.network(None),
        }
    }

    /// The same, but the usual one may be a server's.
    pub fn or_source(&self, options: &Options) -> Result<Source> {
        match self.filters {
            Some(_) => self.or_weights(options, false).map(Source::from),
            None => options.source(None),
        }
    }
}

/// Reads a number in `range`.
pub fn within<T: FromStr + PartialOrd + Display>(
    text: &str,
    range: RangeInclusive<T>,
) -> Result<T, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("not from {} to {}", range.start(), range.end()))
}

pub fn batch_size(text: &str) -> Result<usize, String> {
    within(text, 1..=MAX_BATCH)
}

pub fn seconds(text: &str) -> Result<f64, String> {
    within(text, 0.0..=3600.0)
}

pub fn visits(text: &str) -> Result<u32, String> {
    within(text, 1..=MAX_VISITS)
}

impl Options {
    /// For data-parallel work, so that it keeps to `--threads`.
    pub fn pool(&self) -> Result<rayon::ThreadPool> {
        Ok(rayon::ThreadPoolBuilder::new().num_threads(self.threads()).build()?)
    }

    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    pub fn cache_bytes(&self) -> usize {
        ((self.memory as usize) << 20) / CACHE_SHARE
    }

    pub fn tree_bytes(&self) -> usize {
        self.cache_bytes() * (CACHE_SHARE - 1)
    }
}
