//! `hayago analysis`.

use std::{io, panic::resume_unwind, thread};

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::{Options, log};
use crate::{
    analysis::{self, Resources, Surveyor},
    engine::{Player, Strategy},
    setup::Stable,
};

#[derive(Args)]
pub struct Searching {
    /// Visits for each position, unless a query says
    #[arg(long, value_name = "N", default_value = "500", value_parser = super::options::visits)]
    visits: u32,
    /// How to search: paper or key=value,..., as in a match
    #[arg(long, value_name = "PLAYER")]
    player: Option<Player>,
}

impl Searching {
    pub fn resources(&self, options: &Options) -> Result<(Resources, u32)> {
        let player = self.player.clone().unwrap_or_default();
        let Strategy::Engine(settings, files) = &player.strategy else {
            bail!("{} cannot analyse", player.name)
        };
        ensure!(!player.is_timed(), "an analysis is limited by visits, not by a player's time");
        let (mut stable, threads, seed) = (Stable::new(options), options.threads(), options.seed());
        let models = stable.models(settings, files)?;
        // Each packs a network, which is most of the time to start.
        let (hardware, surveyor) = thread::scope(|scope| {
            let surveyor = scope.spawn(|| Surveyor::new(models.patterns.clone()));
            (stable.open(), surveyor.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        let resources = Resources {
            evaluator: hardware?.evaluator(threads, options.cache_bytes(), seed)?,
            surveyor: surveyor?,
            method: settings.method,
            models,
            threads,
            tree_bytes: options.tree_bytes(),
            seed,
        };
        Ok((resources, settings.visits.unwrap_or(self.visits)))
    }
}

pub fn serve(searching: &Searching, options: &Options) -> Result<()> {
    let (resources, visits) = searching.resources(options)?;
    // KaTrain shows that an engine is up when it logs this word.
    log("ready for queries");
    Ok(analysis::serve(&resources, visits, io::stdin().lock(), io::stdout())?)
}
