//! `hayago gtp`.

use std::{
    hash::{BuildHasher, RandomState},
    io,
};

use anyhow::Result;
use clap::{Args, value_parser};
use hayago::{
    engine::Settings,
    go::{Game, Size},
    gtp::{self, Session},
    search::MAX_VISITS,
};

use super::options::{Options, Rules, require_heads};

#[derive(Args)]
pub struct Arguments {
    /// Visits for each move
    #[arg(long, value_name = "N", default_value_t = Settings::default().visits,
        value_parser = value_parser!(u32).range(1..=i64::from(MAX_VISITS)))]
    visits: u32,
    #[command(flatten)]
    rules: Rules,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let network = options.network()?;
    require_heads(&network, arguments.visits)?;
    // An opponent could otherwise replay one winning game for ever.
    let seed = options.seed.unwrap_or_else(|| RandomState::new().hash_one(0));
    let evaluator = options.evaluator(options.backend(&network)?.as_ref(), seed)?;
    let game = Game::with_rules(Size::FULL, arguments.rules.ko, arguments.rules.komi);
    let settings = Settings { visits: arguments.visits, ..Settings::default() };
    let mut session =
        Session::new(&evaluator, game, settings, options.threads(), options.tree_bytes())?;
    Ok(gtp::serve(&mut session, io::stdin().lock(), io::stdout().lock())?)
}
