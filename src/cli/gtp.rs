//! `hayago gtp`.

use std::{
    hash::{BuildHasher, RandomState},
    io,
};

use crate::{
    engine::{Player, Strategy},
    go::Size,
    gtp::{self, Equipment, Session},
    setup::Stable,
};
use anyhow::{Result, bail};
use clap::Args;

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
    #[arg(long, value_name = "N", value_parser = super::options::visits)]
    visits: Option<u32>,
    /// Search on the opponent's time too
    #[arg(long)]
    ponder: bool,
    /// What to answer to `name`; Lizzie shows the lead and the ownership only for KataGo
    #[arg(long, value_name = "TEXT", default_value = "hayago")]
    gtp_name: String,
    /// What to answer to `version`; under any other name, Lizzie wants 0.15 or more
    #[arg(long, value_name = "TEXT", default_value = env!("CARGO_PKG_VERSION"))]
    gtp_version: String,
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
    // A blank line would end the reply early.
    let [name, version] = [&arguments.gtp_name, &arguments.gtp_version]
        .map(|text| text.lines().next().unwrap_or_default());
    let equipment = Equipment {
        evaluator: &evaluator,
        models,
        threads: options.threads(),
        tree_bytes: options.tree_bytes(),
        seed,
        ponders: arguments.ponder,
        name,
        version,
        log: |message| log(message),
    };
    let mut session = Session::new(arguments.rules.game(Size::FULL), player, settings, equipment)?;
    Ok(gtp::serve(&mut session, io::BufReader::new(io::stdin()), io::stdout())?)
}
