//! `hayago gtp`.

use std::{
    hash::{BuildHasher, RandomState},
    io,
};

use anyhow::{Result, bail};
use clap::{Args, value_parser};
use crate::{
    setup::Stable,
    engine::{Player, Strategy},
    go::Size,
    gtp::{self, Equipment, Session},
    search::MAX_VISITS,
};

use super::{
    log,
    options::{Options, Rules},
};

#[derive(Args)]
pub struct Arguments {
    /// How to play: paper, policy or key=value,..., as in a match
    #[arg(value_name = "PLAYER")]
    player: Option<Player>,
    /// The most visits for each move [default: 1600, or no limit on a clock]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_VISITS)))]
    visits: Option<u32>,
    /// Search on the opponent's time too
    #[arg(long)]
    ponder: bool,
    #[command(flatten)]
    rules: Rules,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let player = arguments.player.clone().unwrap_or_default();
    let Strategy::Engine(mut settings, files) = player.strategy.clone() else {
        bail!("{} plays only in matches", player.name);
    };
    settings.visits = arguments.visits.or(settings.visits);
    let mut stable = Stable::new(options);
    let models = stable.models(&settings, &files)?;
    // An opponent could otherwise replay one winning game for ever.
    let seed = options.seed.unwrap_or_else(|| RandomState::new().hash_one(0));
    let evaluator = stable.open()?.evaluator(options.threads(), options.cache_bytes(), seed)?;
    let equipment = Equipment {
        evaluator: &evaluator,
        models,
        threads: options.threads(),
        tree_bytes: options.tree_bytes(),
        seed,
        ponders: arguments.ponder,
        log: |message| log(message),
    };
    let mut session = Session::new(arguments.rules.game(Size::FULL), player, settings, equipment)?;
    Ok(gtp::serve(&mut session, io::BufReader::new(io::stdin()), io::stdout().lock())?)
}
